package modelio

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/parallel"
	"github.com/crlkit/lab/internal/table"
)

const problemFormat = "crlkit-problem"

// document is crlkit's JSON file for a whole problem.
type document struct {
	Format problemMark `json:"format"`
	statement
	States      []string      `json:"states,omitzero"`
	Actions     []string      `json:"actions,omitzero"`
	Episodes    *mdp.Episodes `json:"episodes,omitzero"`
	Transitions transitions   `json:"transitions,omitzero"`
}

// documentOpeners are the members that a document starts with, as written or with its keys sorted or reversed.
var documentOpeners = []string{"format", "version", "actions", "states", "signals", "transitions", "uniform_start", "until"}

type problemMark string

func (m *problemMark) UnmarshalText(text []byte) error {
	*m = problemMark(text)
	return checkFormat(string(text), problemFormat)
}

func checkFormat(got, want string) error {
	if got != want {
		return fmt.Errorf("the format is %.40q where %q is needed: give a file of that kind", got, want)
	}
	return nil
}

// transitions holds rows of the form [step, state, action, next, probability, amounts...].
type transitions struct{ rows *mdp.Rows }

const leadingNumbers = 5

func (t *transitions) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	rows := &mdp.Rows{}
	t.rows = rows
	var numbers []float64
	return eachItem(d, "a list of transitions", func(row int) error {
		list, err := d.ReadValue()
		if err != nil {
			return err
		}
		if numbers = appendNumbers(numbers[:0], list); row == 0 && len(numbers) >= leadingNumbers {
			rows.Amounts = make([][]float64, len(numbers)-leadingNumbers)
		}
		notIndex := func(x float64) bool { return x != float64(int32(x)) }
		if len(numbers) != leadingNumbers+len(rows.Amounts) || slices.ContainsFunc(numbers[:leadingNumbers-1], notIndex) {
			return fmt.Errorf("%.60s is not [step, state, action, next, probability, amounts...], with four whole numbers and an amount for each signal", []byte(list))
		}
		rows.Step = push(rows.Step, int32(numbers[0]))
		addRow(rows, int32(numbers[1]), int32(numbers[2]), int32(numbers[3]), numbers[4], numbers[leadingNumbers:]...)
		return nil
	})
}

// appendNumbers appends the items of a valid JSON value, or returns nil unless it is a list of numbers.
func appendNumbers(numbers []float64, list jsontext.Value) []float64 {
	if list.Kind() != '[' {
		return nil
	}
	for item := range bytes.SplitSeq(list[1:len(list)-1], []byte(",")) {
		x, ok := table.ParseNumber(item)
		if !ok || len(numbers) > table.MaxColumns {
			return nil
		}
		numbers = append(numbers, x)
	}
	return numbers
}

func readJSON(path string, text io.Reader) (mdp.Problem, error) {
	file := openJSON(path, text)
	if !slices.Contains(documentOpeners, strings.ToLower(file.firstMember())) {
		return readGymnasium(file)
	}
	var doc document
	if err := file.decode(&doc); err != nil {
		return mdp.Problem{}, err
	}
	problem, err := doc.build()
	if err != nil {
		return mdp.Problem{}, fault.Input("%s: %w", path, err)
	}
	return problem, nil
}

func (doc *document) build() (mdp.Problem, error) {
	rows := doc.Transitions.rows
	if doc.Format == "" || doc.Version == 0 || rows == nil || doc.States == nil || doc.Actions == nil {
		return mdp.Problem{}, fmt.Errorf(`a problem needs "format": %q, "version", "states", "actions", "signals" and "transitions"`, problemFormat)
	}
	if len(rows.State) == 0 {
		rows.Amounts = make([][]float64, len(doc.Signals))
	}
	if len(rows.Amounts) != len(doc.Signals) {
		return mdp.Problem{}, fmt.Errorf(`each transition has %d amounts, but "signals" names %d`, len(rows.Amounts), len(doc.Signals))
	}
	var statesErr, actionsErr error
	rows.States, statesErr = distinct("state", doc.States)
	rows.Actions, actionsErr = distinct("action", doc.Actions)
	if err := cmp.Or(statesErr, actionsErr); err != nil {
		return mdp.Problem{}, err
	}
	rows.Signals, rows.Rescale = doc.Signals, table.Rescale
	rows.Where = func(row int) string { return fmt.Sprintf("at /transitions/%d", row) }
	m, err := rows.Build()
	if err != nil {
		return mdp.Problem{}, err
	}
	if m.Episodes = doc.Episodes; m.Episodes != nil {
		if _, err := m.Episodes.Counts(m); err != nil {
			return mdp.Problem{}, err
		}
	}
	return doc.problem(m)
}

// writeJSON writes a member on each line, and then a transition on each.
func writeJSON(out io.Writer, p mdp.Problem) error {
	m := p.Model
	if err := holdsSteps(m); err != nil {
		return err
	}
	head := document{Format: problemFormat, statement: statementOf(p), States: m.States.All(), Actions: m.Actions.All()}
	if err := openObject(out, head, "transitions"); err != nil {
		return err
	}
	line, separator := []byte{}, "\n  ["
	for c := range choices(m) {
		for o := c.lo; o < c.hi; o++ {
			line, separator = append(line[:0], separator...), ",\n  ["
			for _, n := range [...]int{c.step, c.state, c.action, int(m.Next[o])} {
				line = append(strconv.AppendInt(line, int64(n), 10), ',')
			}
			line = table.AppendNumber(line, m.Prob[o])
			for _, amounts := range m.Amounts {
				line = table.AppendNumber(append(line, ','), amounts[o])
			}
			line = append(line, ']')
			if _, err := out.Write(line); err != nil {
				return err
			}
		}
	}
	if m.Episodes == nil {
		return closeObject(out)
	}
	fmt.Fprint(out, "\n ],\n \"episodes\": ")
	if err := writeEpisodes(out, *m.Episodes); err != nil {
		return err
	}
	_, err := io.WriteString(out, "}\n")
	return err
}

// writeEpisodes writes a batch on each line.
func writeEpisodes(out io.Writer, e mdp.Episodes) error {
	lines, errs := make([][]byte, len(e.Batches)), make([]error, len(e.Batches))
	parallel.Each(len(lines), func(g int) { lines[g], errs[g] = json.Marshal(e.Batches[g], json.Deterministic(true)) })
	e.Batches = nil
	if err := cmp.Or(cmp.Or(errs...), openObject(out, e, "batches")); err != nil {
		return err
	}
	separator := "\n  "
	for _, line := range lines {
		fmt.Fprint(out, separator)
		if _, err := out.Write(line); err != nil {
			return err
		}
		separator = ",\n  "
	}
	return closeObject(out)
}

// openObject writes the members of head, one on each line, and opens a last one that is a long list.
func openObject(out io.Writer, head any, list string) error {
	compact, err := json.Marshal(head, json.Deterministic(true))
	if err != nil {
		return fault.Input("it cannot be written as JSON: %w", err)
	}
	members := jsontext.NewDecoder(bytes.NewBuffer(compact))
	if _, err := members.ReadToken(); err != nil {
		return err
	}
	fmt.Fprint(out, "{\n")
	for members.PeekKind() != '}' {
		for _, format := range []string{" %s: ", "%s,\n"} {
			value, err := members.ReadValue()
			if err != nil {
				return err
			}
			fmt.Fprintf(out, format, []byte(value))
		}
	}
	_, err = fmt.Fprintf(out, " %q: [", list)
	return err
}

func closeObject(out io.Writer) error {
	_, err := io.WriteString(out, "\n ]\n}\n")
	return err
}
