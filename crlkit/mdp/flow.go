package mdp

import (
	"context"
	"math"
	"slices"
)

// Flow carries the discounted distribution of the state forward under a step-dependent Markov table.
// With one memory value there is nothing to look up, so it is several times faster than the general pass.
type Flow struct {
	Mass []float64 // by state, at the step to come
	// Choices were made at the last step, each the discounted number of Times.
	Choices []int32
	Times   []float64

	in     *Instance
	table  *Markov
	next   []float64
	placed int // the number of states with mass
	played []Weight
}

// NewFlow starts a share of the episodes. The table must be on a timeline.
func (in *Instance) NewFlow(table *Markov, share float64) *Flow {
	states := in.Model.States.Len()
	f := &Flow{in: in, table: table, Mass: make([]float64, states), next: make([]float64, states), placed: len(in.Start)}
	for _, start := range in.Start {
		f.Mass[start.Index] = share * start.Probability
	}
	return f
}

// Advance takes the next step. It reports false if the table does not cover all that it has reached.
func (f *Flow) Advance(step int) (covered bool) {
	m := f.in.Model
	states, first := f.table.Timeline.At(step)
	f.Choices, f.Times = f.Choices[:0], f.Times[:0]
	for i, state := range states {
		mass := f.Mass[state]
		if mass == 0 {
			continue
		}
		f.Mass[state] = 0
		node := m.Node(step, int(state))
		lo, hi := m.FirstChoice[node], m.FirstChoice[node+1]
		switch action := f.table.Action[first+i]; {
		case lo == hi || mass < 1e-280: // which is lost in rounding, and would soon be subnormal and slow
		case action >= 0:
			f.Choices, f.Times = append(f.Choices, lo+action), append(f.Times, mass)
		case action == NoAction:
			continue
		default:
			f.played = f.table.Played(first+i, f.played[:0])
			for _, a := range f.played {
				f.Choices, f.Times = append(f.Choices, lo+int32(a.Index)), append(f.Times, mass*a.Probability)
			}
		}
		f.placed--
	}
	covered, f.placed = f.placed <= 0, f.spread()
	f.Mass, f.next = f.next, f.Mass
	return covered
}

// spread moves the mass of the choices made to their next states, and counts those.
func (f *Flow) spread() (placed int) {
	m, next := f.in.Model, f.next
	for i, choice := range f.Choices {
		lo, hi := m.FirstOutcome[choice], m.FirstOutcome[choice+1]
		mass, prob := f.in.Discount*f.Times[i], m.Prob[lo:hi]
		for o, to := range m.Next[lo:hi] {
			before := next[to]
			next[to] = before + mass*prob[o]
			placed += int((math.Float64bits(before) - 1) >> 63) // 1 if it was 0, without a branch
		}
	}
	return placed
}

// forwardByFlow evaluates a step-dependent Markov policy where no limit looks at single paths.
// It leaves all else, and the error for a policy that falls short, to the general pass.
func (w *walker) forwardByFlow(ctx context.Context) (_ totals, done bool, err error) {
	in := w.in
	if w.markov == nil || w.markov.Timeline == nil || in.worstCaseLimits() != nil {
		return totals{}, false, nil
	}
	f, sums := in.NewFlow(w.markov, 1), in.expectations()
	additionCount := in.Model.getMaxInDegree()
	for step := 1; step <= in.Horizon && f.placed > 0; step++ {
		if err := ctx.Err(); err != nil {
			return totals{}, false, err
		}
		if step > w.markov.Timeline.Steps() || !f.Advance(step) {
			return totals{}, false, nil
		}
		sums.countAll(f.Choices, f.Times)
		sums.advance(additionCount)
	}
	// Where many outcomes lead to one state, the general pass's compensated sums prove a smaller error.
	isLoose := slices.ContainsFunc(sums.tracked, func(t expectation) bool { return t.roundoff > maxRounding/8*t.absolute })
	return sums.totals(), !isLoose, nil
}
