package modelio

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/table"
)

const policyFormat = "crlkit-policy"

var errAmounts = errors.New(`an update's "amounts" must hold one number for each of "signals"`)

// policyDocument is crlkit's JSON file for a policy of any kind.
type policyDocument struct {
	Format  policyMark    `json:"format"`
	Version version       `json:"version"`
	Signals []string      `json:"signals,omitempty"`
	Start   []firstMemory `json:"start,omitempty"`
	Rules   ruleReader    `json:"rules,omitzero"`
	Budget  *budgetHead   `json:"budget,omitzero"`
	Bands   bandReader    `json:"bands,omitzero"`
	Mixture mixtureReader `json:"mixture,omitzero"`
}

type policyMark string

func (m *policyMark) UnmarshalText(text []byte) error {
	*m = policyMark(text)
	return checkFormat(string(text), policyFormat)
}

type firstMemory struct {
	State       *string `json:"state,omitzero"` // any, if absent
	Memory      int     `json:"memory"`
	Probability float64 `json:"probability"`
}

// ruleReader hands over rules as they are read, so that a long list is never held as text.
type ruleReader struct{ add func(rule) error }

func (r *ruleReader) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	return eachItem(d, "a list of rules", func(int) error {
		var next rule
		if err := json.UnmarshalDecode(d, &next); err != nil {
			return err
		}
		return r.add(next)
	})
}

func (s *shares) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() != '{' {
		return errors.New("expected {action: probability}")
	}
	return eachEntry(d, "", func(label []byte) error {
		s.labels = append(s.labels, string(label))
		p, err := readNumber(d)
		s.probabilities = append(s.probabilities, p)
		return err
	})
}

// readJSON passes over states that the model lacks, so that a policy can be judged on another model.
func (d *draft) readJSON(file *jsonFile) error {
	var unknown error
	doc := policyDocument{Bands: bandReader{d.addBands}, Mixture: mixtureReader{d}, Rules: ruleReader{func(r rule) error {
		if r.Step < 0 || r.Step > mdp.MaxHorizon {
			return fmt.Errorf("the step is %d: it must be from 1 to %d", r.Step, mdp.MaxHorizon)
		}
		if state, known := d.model.States.Index(r.State); known {
			return d.add(state, r)
		} else if unknown == nil {
			_, unknown = d.model.States.Find("state", r.State)
		}
		return nil
	}}}
	if err := file.decode(&doc); err != nil {
		return err
	}
	err := d.readHead(doc)
	if err == nil && unknown != nil && len(d.table.Rows) == 0 {
		err = fmt.Errorf("the policy is for another model: %w", unknown)
	}
	if err != nil {
		return fault.Input("%s: %w", file.path, err)
	}
	return nil
}

func (d *draft) readHead(doc policyDocument) error {
	if doc.Format == "" || doc.Version == 0 {
		return fmt.Errorf(`a policy needs "format": %q, "version" and "rules"`, policyFormat)
	}
	if d.parts != nil {
		return d.readMixture(doc)
	}
	if doc.Budget != nil || d.slots != nil {
		return d.readBudget(doc.Budget)
	}
	if d.amountsIn > 0 && d.amountsIn != len(doc.Signals) {
		return errAmounts
	}
	for _, name := range doc.Signals[:d.amountsIn] {
		signal, err := d.model.FindSignal(name)
		if err != nil {
			return fmt.Errorf("the policy remembers a cost that the model lacks: %w", err)
		}
		d.signals = append(d.signals, signal)
	}
	starts := d.table.Starts
	for _, first := range doc.Start {
		state, known := anyOne, true
		if first.State != nil {
			state, known = d.model.States.Index(*first.State)
		}
		if d.memory = true; known && first.Probability != 0 {
			starts[state] = append(starts[state], mdp.Weight{Index: first.Memory, Probability: first.Probability})
		}
	}
	for _, state := range slices.Sorted(maps.Keys(starts)) {
		if err := d.rescaleStart(starts[state]); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) rescaleStart(memories []mdp.Weight) error {
	slices.SortFunc(memories, func(a, b mdp.Weight) int { return cmp.Compare(a.Index, b.Index) })
	probabilities := make([]float64, len(memories))
	for i, w := range memories {
		if probabilities[i] = w.Probability; i > 0 && w.Index == memories[i-1].Index {
			return fmt.Errorf(`"start" lists memory %d twice for one state: keep one`, w.Index)
		}
	}
	rescaled, err := table.Rescale(probabilities)
	if err != nil {
		return fmt.Errorf(`the probabilities in "start" %w`, err)
	}
	for i, p := range probabilities {
		memories[i].Probability = p
	}
	d.rescaled = d.rescaled || rescaled
	return nil
}

// writeJSON writes a rule on each line.
func (l *listing) writeJSON(out io.Writer) error {
	head := policyDocument{Format: policyFormat, Version: Version, Signals: l.model.Signals}
	for _, state := range slices.Sorted(maps.Keys(l.starts)) {
		for _, w := range l.starts[state] {
			first := firstMemory{Memory: w.Index, Probability: w.Probability}
			if state != anyOne {
				first.State = new(l.model.States.Name(state))
			}
			head.Start = append(head.Start, first)
		}
	}
	if err := openObject(out, head, "rules"); err != nil {
		return err
	}
	line, separator := []byte{}, "\n  "
	for at, row := range l.rules {
		line, separator = l.appendRule(append(line[:0], separator...), at, row), ",\n  "
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return closeObject(out)
}

func (l *listing) appendRule(text []byte, at mdp.Situation, row mdp.ControllerRow) []byte {
	text = appendString(append(text, `{"state":`...), l.model.States.Name(at.State))
	if at.Step != anyStep {
		text = strconv.AppendInt(append(text, `,"step":`...), int64(at.Step), 10)
	}
	if l.memory {
		text = strconv.AppendInt(append(text, `,"memory":`...), int64(at.Memory), 10)
	}
	text = appendList(text, `,"actions":{`, '}', row.Actions, func(text []byte, w mdp.Weight) []byte {
		return table.AppendNumber(append(appendString(text, l.actionName(at, w.Index)), ':'), w.Probability)
	})
	text = appendList(text, `,"updates":[`, ']', row.Updates, func(text []byte, u mdp.ControllerUpdate) []byte {
		text = appendString(append(text, `{"action":`...), l.actionName(at, u.Action))
		text = appendString(append(text, `,"next":`...), l.model.States.Name(u.Next))
		text = appendList(text, `,"amounts":[`, ']', u.Amounts, table.AppendNumber)
		return append(strconv.AppendInt(append(text, `,"memory":`...), int64(u.Memory), 10), '}')
	})
	return append(text, '}')
}

// appendList appends nothing for an empty list.
func appendList[T any](text []byte, open string, end byte, items []T, appendItem func([]byte, T) []byte) []byte {
	if len(items) == 0 {
		return text
	}
	text = append(text, open...)
	for _, item := range items {
		text = append(appendItem(text, item), ',')
	}
	text[len(text)-1] = end
	return text
}
