package occupancy

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/arrays"
	"github.com/crlkit/lab/internal/colgen"
	"github.com/crlkit/lab/internal/interior"
)

// wholeProgram is the occupancy program of an instance, over the slots of a Markov table.
type wholeProgram struct {
	interior.Problem
	base *mdp.Markov // has the slots, and the actions of those that the program does not cover
	// By choice of the program: its slot, and its position among the slot's actions.
	slots, positions []int32
}

// buildProgram returns the program over the policies that terminate with probability 1, or nil if there is none.
func (s *search) buildProgram(goal colgen.Goal, unconstrained *column) *wholeProgram {
	table := s.pricer.policy(unconstrained).Rule.(*mdp.Markov)
	m, p := s.in.Model, &wholeProgram{base: table}
	p.FirstChoice, p.Transitions.First, p.Start = []int32{0}, []int32{0}, make([]float64, len(table.Action))
	if table.Timeline == nil {
		for state := range m.States.Len() {
			s.addSlot(p, table, 0, state)
		}
	} else {
		for step := 1; step <= table.Timeline.Steps(); step++ {
			states, _ := table.Timeline.At(step)
			for _, state := range states {
				s.addSlot(p, table, step, int(state))
			}
		}
	}
	for _, start := range s.in.Start {
		if slot, ok := s.findSlot(table, min(s.in.Horizon, 1), start.Index); ok {
			p.Start[slot] = start.Probability
		}
	}
	kept := p.Prune()
	if kept == nil {
		return nil
	}
	p.slots, p.positions = arrays.Gather(p.slots, kept, nil), arrays.Gather(p.positions, kept, nil)
	p.Source, p.RewardScale = arrays.Gather(p.Source, kept, nil), unconstrained.Magnitudes[0]
	p.Reward = floats.ScaleTo(make([]float64, len(m.Action)), goal.Objective[0], s.signals[0])
	for _, k := range goal.Rows {
		p.Costs, p.Budgets = append(p.Costs, s.signals[1+k]), append(p.Budgets, s.Budgets[k])
		p.Priorities = append(p.Priorities, s.measureViolation(unconstrained, k))
	}
	return p
}

// measureViolation returns the amount by which a column exceeds the budget of limit k, relative to their magnitudes.
func (s *search) measureViolation(c *column, k int) float64 {
	return (c.Totals[1+k] - s.Budgets[k]) / max(c.Magnitudes[1+k], math.Abs(s.Budgets[k]), math.SmallestNonzeroFloat64)
}

// findSlot returns the slot of a state at a step, and false if the episode has terminated there.
// A terminal state that is not a target keeps its slot, which has no choice, so that pruning avoids it.
func (s *search) findSlot(table *mdp.Markov, step, state int) (int, bool) {
	slot, ok := table.Slot(step, state)
	if s.in.Target != nil {
		return slot, ok && !s.in.Target[state]
	}
	lo, hi := s.in.Model.Choices(step, state)
	return slot, ok && lo < hi && (s.in.Horizon > 0 || !s.isAbsorbing(state, lo, hi))
}

// isAbsorbing reports whether a state's choices lo ≤ c < hi all return to it and accrue nothing.
func (s *search) isAbsorbing(state, lo, hi int) bool {
	m := s.in.Model
	for _, next := range m.Next[m.FirstOutcome[lo]:m.FirstOutcome[hi]] {
		if int(next) != state {
			return false
		}
	}
	return !slices.ContainsFunc(s.signals, func(signal []float64) bool {
		return slices.ContainsFunc(signal[lo:hi], func(amount float64) bool { return amount != 0 })
	})
}

// addSlot appends a state at a step to the program's graph.
func (s *search) addSlot(p *wholeProgram, table *mdp.Markov, step, state int) {
	m, rows, slot := s.in.Model, &p.Transitions, len(p.FirstChoice)-1
	lo, hi := m.Choices(step, state)
	for choice := lo; choice < hi; choice++ {
		if slices.ContainsFunc(s.forbidden, func(k int) bool { return s.signals[1+k][choice] > 0 }) {
			continue
		}
		first, exit := len(rows.Column), 1-s.in.Discount
		for o, end := m.Outcomes(choice); o < end; o++ {
			probability := s.in.Discount * m.Prob[o]
			next, isLive := s.findSlot(table, step+min(step, 1), int(m.Next[o]))
			if !isLive {
				exit += probability
			} else if i := slices.Index(rows.Column[first:], int32(next)); i >= 0 {
				rows.Entry[first+i] += probability
			} else if next != slot {
				rows.Column, rows.Entry = append(rows.Column, int32(next)), append(rows.Entry, probability)
			}
		}
		rows.First, p.Exit = append(rows.First, int32(len(rows.Column))), append(p.Exit, exit)
		p.slots, p.positions = append(p.slots, int32(slot)), append(p.positions, int32(choice-lo))
		p.Source = append(p.Source, int32(choice))
	}
	p.FirstChoice = append(p.FirstChoice, int32(len(p.Exit)))
}

// makeTable converts a policy of the program, given as probabilities by choice.
func (p *wholeProgram) makeTable(policy []float64) *mdp.Markov {
	table := &mdp.Markov{Timeline: p.base.Timeline, Action: slices.Clone(p.base.Action)}
	var weights []float64
	for state := range p.Start {
		lo, hi := p.FirstChoice[state], p.FirstChoice[state+1]
		weights = arrays.Zeros(weights, int(p.positions[hi-1])+1)
		for j := lo; j < hi; j++ {
			weights[p.positions[j]] = policy[j]
		}
		table.Set(int(p.slots[lo]), weights)
	}
	return table
}
