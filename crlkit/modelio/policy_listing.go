package modelio

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
)

// anyStep is the step of a rule that holds at every step for which the same state and memory have no other.
const anyStep = 0

// listing is a policy as files list it, whatever its kind.
type listing struct {
	model  *mdp.Model
	starts map[int][]mdp.Weight // by first state, or anyOne: the first memory; 0 if empty
	memory bool
	steps  bool
	rules  iter.Seq2[mdp.Situation, mdp.ControllerRow] // a row without updates keeps its memory
}

func listingOf(ctx context.Context, problem mdp.Problem, policy *mdp.Policy) (*listing, error) {
	var mixture *mdp.Mixture
	switch rule := policy.Rule.(type) {
	case *mdp.Markov:
		mixture = &mdp.Mixture{Tables: []*mdp.Markov{rule}}
	case *mdp.Mixture:
		mixture = rule
	}
	// Where actions depend on the step, a stationary table's positions may not keep their labels.
	stationary := func(t *mdp.Markov) bool { return t.Timeline == nil }
	if mixture != nil && (len(policy.Model.Stepped) == 0 || !slices.ContainsFunc(mixture.Tables, stationary)) {
		l := &listing{model: policy.Model, memory: len(mixture.Tables) > 1, rules: markovRules(mixture)}
		l.steps = slices.ContainsFunc(mixture.Tables, func(t *mdp.Markov) bool { return !stationary(t) })
		if l.memory {
			l.starts = map[int][]mdp.Weight{anyOne: mixture.Coin}
		}
		return l, nil
	}
	in, err := problem.CompileWithoutReach()
	if err != nil {
		return nil, err
	}
	if policy, err = in.Tabulate(ctx, policy); err != nil {
		return nil, err
	}
	return controllerListing(policy.Model, policy.Rule.(*mdp.Controller)), nil
}

func markovRules(mixture *mdp.Mixture) iter.Seq2[mdp.Situation, mdp.ControllerRow] {
	return func(yield func(mdp.Situation, mdp.ControllerRow) bool) {
		var row mdp.ControllerRow
		for i, t := range slices.Concat(mixture.Tables, mixture.Defaults) {
			memory := i % len(mixture.Tables)
			offer := func(step, state, slot int) bool {
				row.Actions = t.Played(slot, row.Actions[:0])
				return len(row.Actions) == 0 || yield(mdp.Situation{Step: step, State: state, Memory: memory}, row)
			}
			for state := 0; t.Timeline == nil && state < len(t.Action); state++ {
				if !offer(anyStep, state, state) {
					return
				}
			}
			for step := 1; t.Timeline != nil && step <= t.Timeline.Steps(); step++ {
				states, first := t.Timeline.At(step)
				for i, state := range states {
					if !offer(step, int(state), first+i) {
						return
					}
				}
			}
		}
	}
}

// controllerListing numbers memories from 0, since a solver's may be too large for a JSON reader.
func controllerListing(m *mdp.Model, c *mdp.Controller) *listing {
	situations := slices.SortedFunc(maps.Keys(c.Rows), func(a, b mdp.Situation) int {
		return cmp.Or(cmp.Compare(a.Step, b.Step), cmp.Compare(a.State, b.State), cmp.Compare(a.Memory, b.Memory))
	})
	numbers := map[int]int{}
	number := func(memory int) int {
		if _, known := numbers[memory]; !known {
			numbers[memory] = len(numbers)
		}
		return numbers[memory]
	}
	for _, at := range situations {
		number(at.Memory)
	}
	l := &listing{model: m, memory: len(numbers) > 1, steps: c.Steps > 0, starts: map[int][]mdp.Weight{}}
	for _, state := range slices.Sorted(maps.Keys(c.Starts)) {
		for _, w := range c.Starts[state] {
			if l.memory {
				l.starts[state] = append(l.starts[state], mdp.Weight{Index: number(w.Index), Probability: w.Probability})
			}
		}
	}
	l.rules = func(yield func(mdp.Situation, mdp.ControllerRow) bool) {
		for _, at := range situations {
			row := mdp.ControllerRow{Actions: c.Rows[at].Actions}
			if l.memory {
				row.Updates = fewestUpdates(c.Rows[at].Updates, number)
			}
			if at.Memory = number(at.Memory); at.Step > c.Steps {
				at.Step = anyStep
			}
			if !yield(at, row) {
				return
			}
		}
	}
	return l
}

// fewestUpdates keeps amounts only where the action and the next state leave the memory open.
func fewestUpdates(updates []mdp.ControllerUpdate, number func(int) int) (kept []mdp.ControllerUpdate) {
	updates = slices.Clone(updates)
	byMove := func(a, b mdp.ControllerUpdate) int {
		return cmp.Or(cmp.Compare(a.Action, b.Action), cmp.Compare(a.Next, b.Next))
	}
	slices.SortStableFunc(updates, byMove)
	for lo, hi := 0, 0; lo < len(updates); lo = hi {
		open := false
		for ; hi < len(updates) && byMove(updates[lo], updates[hi]) == 0; hi++ {
			open = open || updates[hi].Memory != updates[lo].Memory
		}
		for _, u := range updates[lo:hi] {
			if u.Memory = number(u.Memory); open {
				kept = append(kept, u)
				continue
			}
			u.Amounts = nil
			kept = append(kept, u)
			break
		}
	}
	return kept
}

// actionName is the label of the action at a position.
func (l *listing) actionName(at mdp.Situation, position int) string {
	first, _ := l.model.Choices(at.Step, at.State)
	return l.model.ActionName(first + position)
}
