package reach

import (
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/linear"
)

// pruning lists qualitative requirements on the policies of a model without a horizon.
type pruning struct {
	forbidden      [][]bool    // sets of states that no path may visit
	required       [][]bool    // sets of states, closed under transitions, that must be reached with probability 1
	forbiddenCosts [][]float64 // by choice: costs that must be 0
}

// findAllowedChoices returns, by choice, whether some policy that meets the requirements can make it.
// It returns errInfeasible if a start state has no such policy.
func findAllowedChoices(m *mdp.Model, start []mdp.Weight, requirements pruning) ([]bool, error) {
	p := newPruner(m)
	for _, mask := range requirements.forbidden {
		p.removeStates(func(state int) bool { return mask[state] })
	}
	for _, costs := range requirements.forbiddenCosts {
		for choice, cost := range costs {
			if cost != 0 {
				p.removeChoice(int32(choice))
			}
		}
	}
	for p.propagate(); ; {
		removedCount := len(p.removedStates)
		for _, mask := range requirements.required {
			canReach := p.findAncestors(mask)
			p.removeStates(func(state int) bool { return !canReach[state] })
			p.propagate()
		}
		if len(p.removedStates) == removedCount {
			break
		}
	}
	if slices.ContainsFunc(start, func(w mdp.Weight) bool { return p.isRemoved[w.Index] }) {
		return nil, errInfeasible
	}
	return p.isAllowed, nil
}

// pruner removes states, the choices that may lead to them, and the states that lose all of their choices.
type pruner struct {
	model        *mdp.Model
	predecessors linear.Digraph // from each state to the choices that may lead to it
	stateOf      []int32        // by choice
	isAllowed    []bool         // by choice
	allowedCount []int32        // by state
	isRemoved    []bool         // by state

	removedStates   []int32
	propagatedCount int // the prefix of removedStates whose consequences have been applied
}

func newPruner(m *mdp.Model) *pruner {
	stateCount := m.States.Len()
	p := &pruner{
		model: m, predecessors: linear.Digraph{First: m.FirstOutcome, To: m.Next}.Reverse(stateCount),
		isAllowed: slices.Repeat([]bool{true}, len(m.Action)), allowedCount: make([]int32, stateCount), isRemoved: make([]bool, stateCount),
	}
	for state := range int32(stateCount) {
		p.allowedCount[state] = m.FirstChoice[state+1] - m.FirstChoice[state]
		for range p.allowedCount[state] {
			p.stateOf = append(p.stateOf, state)
		}
	}
	return p
}

func (p *pruner) removeStates(isSelected func(state int) bool) {
	for state := range p.isRemoved {
		if isSelected(state) {
			p.removeState(int32(state))
		}
	}
}

func (p *pruner) removeState(state int32) {
	if !p.isRemoved[state] {
		p.isRemoved[state], p.removedStates = true, append(p.removedStates, state)
	}
}

func (p *pruner) removeChoice(choice int32) {
	if state := p.stateOf[choice]; p.isAllowed[choice] {
		p.isAllowed[choice] = false
		if p.allowedCount[state]--; p.allowedCount[state] == 0 {
			p.removeState(state)
		}
	}
}

func (p *pruner) propagate() {
	for ; p.propagatedCount < len(p.removedStates); p.propagatedCount++ {
		state := p.removedStates[p.propagatedCount]
		clear(p.isAllowed[p.model.FirstChoice[state]:p.model.FirstChoice[state+1]])
		for _, choice := range p.predecessors.From(state) {
			p.removeChoice(choice)
		}
	}
}

// findAncestors returns, by state, whether allowed choices may lead from it to a state of mask.
func (p *pruner) findAncestors(mask []bool) []bool {
	canReach := slices.Clone(mask)
	var queue []int32
	for state, isMember := range mask {
		if isMember {
			queue = append(queue, int32(state))
		}
	}
	for i := 0; i < len(queue); i++ {
		for _, choice := range p.predecessors.From(queue[i]) {
			if state := p.stateOf[choice]; p.isAllowed[choice] && !canReach[state] {
				canReach[state], queue = true, append(queue, state)
			}
		}
	}
	return canReach
}

// restrictModel returns the model with only the allowed choices. A state that has none becomes terminal.
func restrictModel(m *mdp.Model, isAllowed []bool) *mdp.Model {
	builder := newModelBuilder(m, m.Signals)
	for state := range m.States.Len() {
		builder.copyNode(m, state, func(choice int) bool { return isAllowed[choice] }, func(o int) (int32, []float64) {
			return m.Next[o], builder.getAmounts(m, o)
		})
	}
	return builder.model
}

// liftRestrictedPolicy converts a policy for restrictModel(m, isAllowed) to one for m. Tables stay tables.
func liftRestrictedPolicy(policy *mdp.Policy, m *mdp.Model, isAllowed []bool) *mdp.Policy {
	var actions []mdp.Weight
	var weights []float64
	liftSlot := func(table, lifted *mdp.Markov, slot, state int) {
		actions, weights = table.Played(slot, actions[:0]), weights[:0]
		position := 0
		for choice := m.FirstChoice[state]; choice < m.FirstChoice[state+1]; choice++ {
			weights = append(weights, 0)
			if !isAllowed[choice] {
				continue
			}
			if i := slices.IndexFunc(actions, func(a mdp.Weight) bool { return a.Index == position }); i >= 0 {
				weights[len(weights)-1] = actions[i].Probability
			}
			position++
		}
		lifted.Set(slot, weights)
	}
	liftTable := func(table *mdp.Markov) *mdp.Markov {
		lifted := mdp.NewMarkov(m, table.Timeline)
		for state := 0; table.Timeline == nil && state < len(table.Action); state++ {
			liftSlot(table, lifted, state, state)
		}
		for step := 1; table.Timeline != nil && step <= table.Timeline.Steps(); step++ {
			states, firstSlot := table.Timeline.At(step)
			for i, state := range states {
				liftSlot(table, lifted, firstSlot+i, int(state))
			}
		}
		return lifted
	}
	switch rule := policy.Rule.(type) {
	case *mdp.Markov:
		return liftTable(rule).Policy(m)
	case *mdp.Mixture:
		lifted := &mdp.Mixture{Coin: rule.Coin}
		for _, table := range rule.Tables {
			lifted.Tables = append(lifted.Tables, liftTable(table))
		}
		for _, table := range rule.Defaults {
			lifted.Defaults = append(lifted.Defaults, liftTable(table))
		}
		return &mdp.Policy{Model: m, Rule: lifted, Steps: policy.Steps, DescribeMemory: policy.DescribeMemory}
	}
	return policy.For(m)
}
