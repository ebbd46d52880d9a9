package mdp

import (
	"context"

	"github.com/crlkit/lab/internal/linear"
)

// suffixRule is a step-dependent rule from the step at which it becomes stationary.
type suffixRule struct {
	rule     Rule
	step     int
	memories map[int][]Weight // by state: the undiscounted probability of that state with each memory at that step
}

// Start implements Rule.
func (r *suffixRule) Start(state int) []Weight { return r.memories[state] }

// Act implements Rule.
func (r *suffixRule) Act(at Situation, actions []Weight) ([]Weight, error) {
	at.Step = r.step
	return r.rule.Act(at, actions)
}

// Update implements Rule.
func (r *suffixRule) Update(at Situation, move Move) int {
	at.Step = r.step
	return r.rule.Update(at, move)
}

// propagatePrefix carries the distribution of state and memory through the horizon or, without one, through the steps
// that the policy tells apart. It counts each choice made in sums, and calls end for each state in
// which an episode may end. It returns a walker for the stationary rest, and its first states, each with weight 1.
func (w *walker) propagatePrefix(ctx context.Context, sums *expectations, end func(state int)) (*walker, []Weight, error) {
	const minMass = 1e-290 // subnormal arithmetic is slow
	in, m := w.in, w.in.Model
	current, next := &layer{index: newIndex(m.States.Len())}, &layer{index: newIndex(m.States.Len())}
	w.begin(in.Start, func(state, memory int, probability float64) { current.add(int32(state), memory, probability) })
	for step := 1; len(current.mass) > 0 && (in.Horizon > 0 || step <= w.policy.Steps); step++ {
		if len(current.mass) > MaxSituations {
			return nil, nil, errTooManySituations()
		} else if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		weight := in.Weight(step)
		for i := range current.mass {
			mass := current.mass[i].total()
			at := Situation{step, int(current.states[i]), current.memories[i]}
			first, actions, err := w.act(at)
			if err != nil {
				return nil, nil, err
			} else if len(actions) == 0 {
				end(at.State)
			}
			if mass < minMass {
				mass = 0
			}
			for _, a := range actions {
				probability := mass * a.Probability
				sums.count(first+a.Index, weight*probability)
				for o, last := m.Outcomes(first + a.Index); o < last; o++ {
					next.add(m.Next[o], w.update(at, a.Index, o), probability*m.Prob[o])
				}
			}
		}
		current, next = next, current
		next.clear()
		sums.advance(1)
	}
	rule := &suffixRule{rule: w.policy.Rule, step: w.policy.Steps + 1, memories: map[int][]Weight{}}
	var start []Weight
	for i, state := range current.states {
		memories := rule.memories[int(state)]
		if memories == nil {
			start = append(start, Weight{int(state), 1})
		}
		rule.memories[int(state)] = append(memories, Weight{current.memories[i], current.mass[i].total()})
	}
	return &walker{in: in, policy: &Policy{Model: w.policy.Model, Rule: rule}, amounts: w.amounts}, start, nil
}

// evaluateWithPrefix evaluates a step-dependent policy without a horizon or a worst-case limit. Only its stationary rest needs a chain.
func (w *walker) evaluateWithPrefix(ctx context.Context) (totals, error) {
	in, prefix := w.in, w.in.expectations()
	suffix, start, err := w.propagatePrefix(ctx, prefix, func(int) {})
	if err != nil || len(start) == 0 {
		return prefix.totals(), err
	}
	c, err := suffix.chain(ctx, start)
	if err != nil {
		return totals{}, err
	}
	weight := in.Weight(w.policy.Steps + 1)
	found := totals{limits: make([]measure, len(in.Limits))}
	for i, tracked := range prefix.tracked {
		signal, sign := in.Reward, in.Sign
		if i > 0 {
			signal, sign = in.Limits[tracked.limit].Signal, in.Limits[tracked.limit].Sign
		}
		rest, err := c.totalByValues(ctx, signal, sign, nil)
		if err != nil {
			return totals{}, linear.ExplainSingular(err)
		}
		roundoff := tracked.roundoff + prefix.massError*weight*rest.absolute
		e := estimate{sign*tracked.sum.total() + weight*rest.total, roundoff + weight*rest.errorBound, tracked.absolute + weight*rest.absolute}
		if i == 0 {
			found.value = e
		} else {
			found.limits[tracked.limit] = e.toMeasure(ChainRounding(prefix.steps, len(c.situations)))
		}
	}
	return found, nil
}
