package mdp

import (
	"math"
	"slices"

	"github.com/crlkit/lab/internal/fault"
)

// sumTolerance is how far probabilities may miss 1 and still count as rounding.
const sumTolerance = 1e-9

// maxAmount keeps sums and squares of amounts finite.
const maxAmount = 1e100

// Check reports the first fault in a model whose arrays were filled in by hand.
// Until a model has passed, each problem that uses it checks it anew.
func (m *Model) Check() error {
	err := m.check()
	if err == nil && m.checked != m {
		m.Prob = m.withNormalizedRows().Prob
		m.checked = m
	}
	return err
}

func (m *Model) check() error {
	if err := m.checkShape(); err != nil || m.checked == m {
		return err
	}
	if !slices.IsSorted(m.FirstChoice) || !slices.IsSorted(m.FirstOutcome) || !slices.IsSortedFunc(m.Stepped, StepState.compare) {
		return fault.Input("the model's FirstChoice, FirstOutcome and Stepped must be sorted")
	}
	for _, at := range m.Stepped {
		if at.Step < 1 || !within(at.State, m.States.Len()) {
			return fault.Input("the model has no state number %d at step %d: steps count from 1", at.State, at.Step)
		}
	}
	for tag, states := range m.Tags {
		if slices.ContainsFunc(states, func(s int32) bool { return !within(s, m.States.Len()) }) {
			return fault.Input("label %q is on a state that the model lacks", tag)
		}
	}
	return firstError(len(m.FirstChoice)-1, 1<<12, func(lo, hi int) error {
		for node := lo; node < hi; node++ {
			for c := int(m.FirstChoice[node]); c < int(m.FirstChoice[node+1]); c++ {
				if err := m.checkChoice(node, c); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// checkShape is the part of Check that takes no pass over the outcomes.
func (m *Model) checkShape() error {
	if m.broken != nil {
		return m.broken
	}
	if m.States == nil || m.Actions == nil || m.States.Len() == 0 {
		return fault.Input("the model has no states: add at least one transition")
	}
	nodes, choices, outcomes := m.States.Len()+len(m.Stepped), len(m.Action), len(m.Next)
	fits := len(m.FirstChoice) == nodes+1 && m.FirstChoice[0] == 0 && int(m.FirstChoice[nodes]) == choices &&
		len(m.FirstOutcome) == choices+1 && m.FirstOutcome[0] == 0 && int(m.FirstOutcome[choices]) == outcomes &&
		len(m.Prob) == outcomes && len(m.Amounts) == len(m.Signals) &&
		!slices.ContainsFunc(m.Amounts, func(a []float64) bool { return len(a) != outcomes })
	if !fits {
		return fault.Input("the lengths of the model's arrays do not agree: make it with a Builder")
	}
	for i, name := range m.Signals {
		if slices.Index(m.Signals, name) != i {
			return fault.Input("two signals are called %q: rename one", name)
		}
	}
	return nil
}

func (m *Model) checkChoice(node, choice int) error {
	if !within(m.Action[choice], m.Actions.Len()) {
		return fault.Input("the model has no action number %d", m.Action[choice])
	}
	lo, hi := m.Outcomes(choice)
	var sum float64
	for o := lo; o < hi; o++ {
		if !within(m.Next[o], m.States.Len()) {
			return fault.Input("%s: the model has no state number %d", m.describe(node, choice), m.Next[o])
		}
		if !(m.Prob[o] > 0) {
			return fault.Input("%s: a probability is %v: it must be above 0", m.describe(node, choice), m.Prob[o])
		}
		for k, amounts := range m.Amounts {
			if !usable(amounts[o]) {
				return fault.Input("%s: %s", m.describe(node, choice), unusable(m.Signals[k], amounts[o]))
			}
		}
		sum += m.Prob[o]
	}
	if math.Abs(sum-1) > sumTolerance {
		return fault.Input("%s: the probabilities sum to %.12g: make them sum to 1", m.describe(node, choice), sum)
	}
	return nil
}

func within(i int32, count int) bool { return 0 <= i && int(i) < count }

func usable(amount float64) bool { return math.Abs(amount) <= maxAmount }

func unusable(name string, amount float64) string {
	return name + " is " + formatNumber(amount) + ": give a finite number of size at most 1e100"
}
