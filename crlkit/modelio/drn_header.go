package modelio

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/table"
)

// readHeader reads up to @model. A section's value follows a colon or stands on the lines below.
func (d *drn) readHeader() error {
	section, typed := "", false
	for line, ok := d.next(); ok; line, ok = d.next() {
		value := string(line)
		if text, ok := strings.CutPrefix(value, drnRemark); ok {
			if err := json.Unmarshal([]byte(text), &d.stated, json.RejectUnknownMembers(true)); err != nil {
				return fmt.Errorf("the %scomment cannot be read (%w): mend or remove it", drnRemark, err)
			}
			continue
		}
		if value[0] == '@' {
			section, value, _ = strings.Cut(value, ":")
			section, value = strings.TrimSpace(section), strings.TrimSpace(value)
		}
		switch {
		case section == "@model" && typed && d.declaredStates >= 0:
			d.rows.Amounts = make([][]float64, len(d.rows.Signals))
			return nil
		case section == "@model":
			return errors.New("@type and @nr_states must come before @model")
		case value != "":
			if err := d.readSection(section, value); err != nil {
				return err
			}
			typed = typed || section == "@type"
		}
	}
	return errors.New("the file has no @model line: is it empty or cut short?")
}

func (d *drn) readSection(section, value string) (err error) {
	switch section {
	case "@type":
		if kind := strings.ToUpper(value); kind != "MDP" && kind != "DTMC" {
			return fmt.Errorf("the model's type is %.40q: only an MDP or a DTMC is read", value)
		}
	case "@value_type":
		if strings.Contains(value, "interval") || strings.Contains(value, "parametric") {
			return fmt.Errorf("the values are of type %.40q: export plain numbers", value)
		}
	case "@parameters":
		return fmt.Errorf("the model has parameters (%.40s): give them values before exporting it", value)
	case "@placeholders":
		name, number, _ := strings.Cut(value, ":")
		d.placeholders[strings.TrimSpace(name)], err = d.number([]byte(number))
	case "@reward_models":
		if d.rows.Signals = strings.Fields(value); len(d.rows.Signals) > table.MaxColumns {
			return fmt.Errorf("more than %d reward models, which is the limit", table.MaxColumns)
		}
		d.unnamedAt = min(max(0, slices.Index(strings.Split(d.scanner.Text(), " "), "")), len(d.rows.Signals))
	case "@nr_states":
		if d.declaredStates, err = strconv.Atoi(value); err != nil || d.declaredStates < 1 || d.declaredStates > MaxStates {
			return fmt.Errorf("@nr_states is %.40q: it must be from 1 to %d, which is the limit", value, MaxStates)
		}
	case "@nr_choices":
		if d.declaredChoices, err = strconv.Atoi(value); err != nil {
			return fmt.Errorf("@nr_choices is %.40q: write a whole number", value)
		}
	default:
		return fmt.Errorf("cannot read %.40q: a DRN file starts with sections such as \"@type: MDP\"", cmp.Or(section, value))
	}
	return err
}

// number reads a decimal, a fraction or a placeholder.
func (d *drn) number(text []byte) (float64, error) {
	text = bytes.TrimSpace(text)
	x, ok := table.ParseNumber(text)
	if !ok {
		x, ok = d.placeholders[string(text)]
	}
	if !ok {
		return 0, fmt.Errorf("%.40q is not a finite number: intervals and parameters are not read", text)
	}
	return x, nil
}

// readRewards reads "[1, 0]", if rest starts with it, as one reward for each reward model.
func (d *drn) readRewards(rest []byte, rewards []float64) (_ []float64, after []byte, err error) {
	rewards = rewards[:0]
	if len(rest) == 0 || rest[0] != '[' {
		return append(rewards, make([]float64, len(d.rows.Signals))...), rest, nil
	}
	list, after, closed := bytes.Cut(rest[1:], []byte("]"))
	if !closed {
		return nil, nil, errors.New(`the rewards lack their closing "]"`)
	}
	for more := len(bytes.TrimSpace(list)) > 0; more && len(rewards) <= len(d.rows.Signals)+1; {
		var item []byte
		item, list, more = bytes.Cut(list, []byte(","))
		x, bad := d.number(item)
		rewards, err = append(rewards, x), cmp.Or(err, bad)
	}
	if len(rewards) == len(d.rows.Signals)+1 && !d.bracketed && len(d.rows.Next) == 0 && !slices.Contains(d.rows.Signals, mdp.RewardSignal) {
		// A reward model may have the empty name, which Storm lists as a mere space.
		d.rows.Signals = slices.Insert(d.rows.Signals, d.unnamedAt, mdp.RewardSignal)
		d.rows.Amounts = append(d.rows.Amounts, nil)
	}
	if d.bracketed = true; err == nil && len(rewards) != len(d.rows.Signals) {
		err = fmt.Errorf("the brackets must hold one reward for each of the %d names under @reward_models", len(d.rows.Signals))
	}
	return rewards, bytes.TrimSpace(after), err
}
