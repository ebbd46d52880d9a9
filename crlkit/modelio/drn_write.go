package modelio

import (
	"encoding/json/v2"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/table"
)

// drnWriter writes a model as Storm would, with remarks for the rest.
type drnWriter struct {
	*mdp.Model
	means [][]float64
	text  []byte
	err   error
}

func writeDRN(out io.Writer, p mdp.Problem) error {
	m := p.Model
	if err := holdsMatrix("DRN", m); err != nil {
		return err
	}
	w := drnWriter{Model: m}
	stated := statementOf(p)
	labels, err := w.placeLabels(startIn(p), &stated)
	if err != nil {
		return err
	}
	names := slices.Clone(m.Signals)
	for k, name := range names {
		if w.means = append(w.means, m.Means(k)); !isWord(name, "") {
			names[k] = unusedName("signal"+strconv.Itoa(k), mdp.Named(m.Signals...))
		}
	}
	w.text = append(w.text, "// Exported by crlkit\n"...)
	w.remark(stated)
	w.text = fmt.Appendf(w.text, "@type: MDP\n@parameters\n\n@reward_models\n%s\n@nr_states\n%d\n@nr_choices\n%d\n@model\n",
		strings.Join(names, " "), m.States.Len(), len(m.Action)+len(m.Terminals()))
	for state := 0; state < m.States.Len() && w.err == nil; state++ {
		if w.state(state, labels[int32(state)]); w.err == nil {
			_, w.err = out.Write(w.text)
		}
		w.text = w.text[:0]
	}
	return w.err
}

// placeLabels returns the labels on each state's line, and leaves in the statement only those that DRN cannot spell.
func (w *drnWriter) placeLabels(start mdp.Start, stated *statement) (byState map[int32]string, err error) {
	tags := map[string][]int32{}
	maps.Copy(tags, w.Tags)
	if !start.IsZero() {
		weights, err := start.Weights(w.Model)
		if err != nil {
			return nil, err
		}
		tags[drnStart] = nil
		for _, weight := range weights {
			tags[drnStart] = append(tags[drnStart], int32(weight.Index))
		}
		if len(weights) == 1 {
			stated.Start = nil // the label says it
		}
	}
	byState, stated.Labels = map[int32]string{}, map[string][]int32{}
	for _, label := range slices.Sorted(maps.Keys(tags)) {
		plain := isWord(label, "")
		if own, has := w.Tags[label]; has && (!plain || len(own) == 0 || !slices.Equal(own, tags[label])) {
			stated.Labels[label] = own
		}
		for _, state := range tags[label] {
			if plain {
				byState[state] += " " + label
			}
		}
	}
	return byState, nil
}

func (w *drnWriter) state(state int, labels string) {
	number := strconv.Itoa(state)
	w.text = append(append(w.text, "state "...), number...)
	w.rewards(func(int) float64 { return 0 })
	w.text = append(append(w.text, labels...), '\n')
	lo, hi := w.Choices(0, state)
	if name := w.States.Name(state); name != number {
		w.remark(remark{Name: &name, Terminal: lo == hi})
	} else if lo == hi {
		w.remark(remark{Terminal: true})
	}
	if lo == hi {
		w.text = append(w.text, "\taction __NOLABEL__"...)
		w.rewards(func(int) float64 { return 0 })
		w.text = fmt.Appendf(w.text, "\n\t\t%d : 1\n", state)
	}
	for c := lo; c < hi; c++ {
		w.action(c)
	}
}

func (w *drnWriter) action(c int) {
	name, spelled := w.ActionName(c), "__NOLABEL__"
	plain := isWord(name, "()-.#") && name != spelled
	if plain {
		spelled = name
	}
	lo, hi := w.Outcomes(c)
	varies := choice{lo: lo, hi: hi}.varies
	w.text = append(append(w.text, "\taction "...), spelled...)
	w.rewards(func(k int) float64 {
		if varies(w.Amounts[k]) {
			return w.means[k][c]
		}
		return w.Amounts[k][lo]
	})
	if w.text = append(w.text, '\n'); !plain {
		w.remark(remark{Name: &name})
	}
	itemised := slices.ContainsFunc(w.Amounts, varies)
	for o := lo; o < hi; o++ {
		w.text = append(strconv.AppendInt(append(w.text, "\t\t"...), int64(w.Next[o]), 10), " : "...)
		w.text = append(table.AppendNumber(w.text, w.Prob[o]), '\n')
		if itemised {
			w.text = append(w.text, drnRemark+`{"amounts":`...)
			w.rewards(func(k int) float64 { return w.Amounts[k][o] })
			w.text = append(w.text, "}\n"...)
		}
	}
}

// rewards writes " [1, 0]", unless there is no signal.
func (w *drnWriter) rewards(amount func(signal int) float64) {
	separator := " ["
	for k := range w.Signals {
		w.text, separator = table.AppendNumber(append(w.text, separator...), amount(k)), ", "
	}
	if len(w.Signals) > 0 {
		w.text = append(w.text, ']')
	}
}

func (w *drnWriter) remark(value any) {
	text, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		w.err = err
	} else if len(drnRemark)+len(text) >= maxDRNLine {
		w.err = fault.Input("DRN cannot hold a start or labels this large: write .json")
	}
	w.text = append(append(append(w.text, drnRemark...), text...), '\n')
}
