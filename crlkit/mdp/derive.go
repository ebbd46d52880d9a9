package mdp

import (
	"slices"

	"github.com/crlkit/lab/internal/fault"
)

// WithCost returns a model that also has the named cost, or has it in place of an old one.
func (m *Model) WithCost(name string, cost func(state, action, next string) float64) (*Model, error) {
	amounts := make([]float64, len(m.Next))
	for node := range len(m.FirstChoice) - 1 {
		_, state := m.NodeAt(node)
		for c := int(m.FirstChoice[node]); c < int(m.FirstChoice[node+1]); c++ {
			for o := m.FirstOutcome[c]; o < m.FirstOutcome[c+1]; o++ {
				amounts[o] = cost(m.States.Name(state), m.ActionName(c), m.States.Name(int(m.Next[o])))
				if !usable(amounts[o]) {
					return nil, fault.Input("%s: %s", m.describe(node, c), unusable(name, amounts[o]))
				}
			}
		}
	}
	return m.WithSignal(name, amounts), nil
}

// WithSignal is WithCost for amounts given by outcome, which are checked only when the model is used.
// The two models share their other arrays.
func (m *Model) WithSignal(name string, amounts []float64) *Model {
	derived := *m
	derived.Episodes = m.Episodes.without(name)
	derived.Signals, derived.Amounts = slices.Clone(m.Signals), slices.Clone(m.Amounts)
	if k := slices.Index(m.Signals, name); k >= 0 {
		derived.Amounts[k] = amounts
	} else {
		derived.Signals, derived.Amounts = append(derived.Signals, name), append(derived.Amounts, amounts)
	}
	return &derived
}

// withTerminals returns a model in which the states of a mask are terminal.
func (m *Model) withTerminals(isTerminal []bool) *Model {
	cut := *m
	cut.Episodes = nil // they count the outcomes of m
	cut.Transitions = Transitions{FirstChoice: []int32{0}, FirstOutcome: []int32{0}}
	cut.Action, cut.Amounts = nil, make([][]float64, len(m.Amounts))
	for node := range len(m.FirstChoice) - 1 {
		_, state := m.NodeAt(node)
		for c := int(m.FirstChoice[node]); c < int(m.FirstChoice[node+1]) && !isTerminal[state]; c++ {
			lo, hi := m.Outcomes(c)
			cut.Next, cut.Prob = append(cut.Next, m.Next[lo:hi]...), append(cut.Prob, m.Prob[lo:hi]...)
			for k, amounts := range m.Amounts {
				cut.Amounts[k] = append(cut.Amounts[k], amounts[lo:hi]...)
			}
			cut.Action, cut.FirstOutcome = append(cut.Action, m.Action[c]), append(cut.FirstOutcome, int32(len(cut.Next)))
		}
		cut.FirstChoice = append(cut.FirstChoice, int32(len(cut.Action)))
	}
	cut.checked = &cut
	return &cut
}
