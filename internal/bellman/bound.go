package bellman

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/crlkit/lab/internal/linear"
)

// Slack is the most by which any optimal value can exceed Value, as of the last backup. It is +Inf at discount 1.
func (p *Planner) Slack() float64 {
	if p.discount == 1 {
		return math.Inf(1)
	}
	// A backup's terms, and so its rounding error, are at most a few times the largest value.
	return (p.Residual + 2*p.getRelativeRoundoff()*p.scale) / (1 - p.discount)
}

// getRelativeRoundoff bounds the relative error of a sum over one choice's outcomes, with that of its probabilities.
func (p *Planner) getRelativeRoundoff() float64 {
	if p.maxOutcomes == 0 {
		for choice, end := range p.graph.FirstOutcome[1:] {
			p.maxOutcomes = max(p.maxOutcomes, int(end-p.graph.FirstOutcome[choice]))
		}
	}
	return float64(p.maxOutcomes+4) * epsilon
}

// ProveBound returns an upper bound on the value of every policy from a start distribution, by node, for a solved planner.
// It tries ever costlier proofs until one is within tolerance of the policy held, which it may improve on the way.
// The error may be a *Cycle whose gain was too small for Solve to see.
func (p *Planner) ProveBound(ctx context.Context, reward, start []float64, tolerance float64) (float64, error) {
	reward = p.Allowed(reward)
	value, roundoff := linear.SumWeighted(start, p.Value)
	bound := value + roundoff + p.Slack()
	if bound <= value+tolerance {
		return bound, nil
	}
	if bound = min(bound, p.getConstantBound(reward)); bound <= value+tolerance {
		return bound, nil
	}
	if bound = min(bound, p.boundByPlateaus(ctx, reward, start, value, tolerance)); bound <= value+tolerance {
		return bound, nil
	}
	q := newCollapsed(p, reward, start)
	initial := slices.Clone(q.Choice)
	verified, err := q.findSupersolution(ctx, value, tolerance)
	q.release()
	bound = min(bound, verified)
	if cycle, ok := errors.AsType[*Cycle](err); ok {
		return bound, q.expandCycle(ctx, reward, cycle)
	}
	if err != nil && !errors.Is(err, linear.ErrSingular) {
		return bound, err
	}
	if bound <= value+tolerance || slices.Equal(initial, q.Choice) {
		return bound, nil
	}
	return bound, p.tryPolicy(ctx, reward, q.expandPolicy(), func([]float64) bool {
		improved, _ := linear.SumWeighted(start, p.Value)
		return improved > value+roundoff
	})
}

// boundByPlateaus returns a bound from the graph with its plateaus merged, or +Inf. It is tight unless a plateau lies between
// two exits that are both very unlikely to be reached.
func (p *Planner) boundByPlateaus(ctx context.Context, reward, start []float64, value, tolerance float64) float64 {
	if p.discount < 1 {
		return math.Inf(1)
	}
	plateaus := p.findPlateaus(reward)
	if plateaus == nil {
		return math.Inf(1)
	}
	merged := newQuotient(p, reward, start, plateaus)
	bound, _ := newCollapsed(merged.Planner, merged.reward, merged.start).findSupersolution(ctx, value, tolerance)
	return bound // which is +Inf after an error, unless proven before it
}

// tryPolicy adopts and evaluates a policy, and undoes that unless accept, given the values before, approves.
func (p *Planner) tryPolicy(ctx context.Context, reward []float64, policy []int32, accept func(before []float64) bool) error {
	held, values := slices.Clone(p.Choice), slices.Clone(p.Value)
	p.Adopt(policy)
	err := p.Evaluate(ctx, reward, 0)
	if err != nil || !accept(values) {
		p.Adopt(held)
		copy(p.Value, values)
	}
	if errors.Is(err, linear.ErrSingular) {
		return nil
	}
	return err
}

// getConstantBound returns the least constant c ≥ 0 that no backup raises. It is 1 for a probability, and 0 for a cost.
func (p *Planner) getConstantBound(reward []float64) float64 {
	var bound float64
	for choice, amount := range reward {
		if amount <= 0 {
			continue
		}
		leak := 1 - p.discount
		to, probabilities := p.graph.Outcomes(int32(choice))
		for o, next := range to {
			if p.isAbsorbing(next, reward) {
				leak += p.discount * probabilities[o]
			}
		}
		if bound = max(bound, amount/leak); leak == 0 {
			break
		}
	}
	return bound * (1 + p.getRelativeRoundoff())
}

// isAbsorbing reports whether a node can neither be left nor gain.
func (p *Planner) isAbsorbing(node int32, reward []float64) bool {
	for choice := p.graph.FirstChoice[node]; choice < p.graph.FirstChoice[node+1]; choice++ {
		if reward[choice] > 0 || !p.graph.isSelfLoop(node, choice) {
			return false
		}
	}
	return true
}
