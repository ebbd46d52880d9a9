package bellman

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/crlkit/lab/internal/linear"
)

// Margins are in multiples of a choice's own roundoff.
const (
	// provingMargin is added to each reward. Of it, all but one roundoff may go to the error of the solution.
	provingMargin = 8
	// maxMargin leaves room for errors that add up along the paths between near ties.
	maxMargin = 64
	// minMargin ends the search for a negative margin at about the gain that Cycle.Total counts as 0.
	minMargin = -4096
)

// findSupersolution looks for values U with U ≥ reward + γPU at every choice, verified in extended precision, and returns
// their mean at the start, or +Inf. U is the optimal value when each reward is raised by a margin of a few rounding errors.
// The precision rises while those margins add more than tolerance to the value, which is at least minValue.
//
// No such U has room for rounding on a cycle whose rewards cancel. If there is one, the margin turns
// negative, and the bound holds but for that many rounding errors in the rewards of another policy.
func (q *quotient) findSupersolution(ctx context.Context, minValue, tolerance float64) (float64, error) {
	const maxRounds = 60
	margin, precisions, hasProgressed := float64(provingMargin), linear.Precisions[:], true
	initial := slices.Clone(q.Value)
	values := linear.NewExtended(initial, precisions[0])
	advantages := make([]float64, len(q.reward))
	bound, previous := math.Inf(1), minValue
	for round := range maxRounds {
		if err := q.evaluateWithMargin(ctx, values, margin); errors.Is(err, linear.ErrSingular) && len(precisions) > 1 {
			precisions = precisions[1:] // the margins have overflowed
			values = linear.NewExtended(initial, precisions[0])
			continue
		} else if err != nil {
			return bound, err
		}
		sum, roundoff := values.SumWeighted(q.start)
		isLoose := sum > minValue+tolerance && q.sumResolution(ctx, values, margin) > max(tolerance/2, roundoff)
		// Margins come from the values before, whose errors can inflate them.
		isStale := sum > minValue+tolerance && math.Abs(sum-previous) > max(tolerance, 1e3*roundoff)
		if previous = sum; round == 0 && isStale && !isLoose {
			continue
		}
		isVerified := q.computeAdvantages(values, margin, advantages)
		if !isVerified && round > 1 && !isStale && q.liftValues(values, margin) {
			sum, roundoff = values.SumWeighted(q.start)
			isVerified = sum-previous <= roundoff
		}
		if isVerified && margin < 0 { // the policy found gets back what the margins took, and as much again
			err := q.evaluateWithMargin(ctx, values, -margin)
			if sum, roundoff = values.SumWeighted(q.start); err != nil {
				return bound, err
			}
		}
		if isVerified {
			bound = min(bound, sum+roundoff)
		}
		if len(precisions) > 1 && (isLoose || !isVerified && !hasProgressed) {
			precisions, hasProgressed = precisions[1:], true
			values = values.WithLimbs(precisions[0])
			continue
		}
		if isVerified && isStale {
			continue
		} else if isVerified {
			break
		}
		if round > 1 && margin > 0 {
			margin = min(2*margin, maxMargin)
		}
		// With the advantages as rewards, the values are the remaining gains, which float64 resolves however small they are.
		before := slices.Clone(q.Choice)
		clear(q.Value)
		err := q.Solve(ctx, advantages, nil)
		hasProgressed = round < 4 || !slices.Equal(before, q.Choice)
		if cycle, ok := errors.AsType[*Cycle](err); ok {
			if gain := cycle.Total(q.reward); gain > 0 {
				return bound, cycle
			} else if gain < 0 && len(precisions) > 1 { // it loses less than the resolution
				precisions = precisions[1:]
				values = values.WithLimbs(precisions[0])
			} else if margin = 8 * min(-1, margin); margin < minMargin {
				break
			}
		} else if err != nil {
			return bound, err
		}
	}
	return bound, nil
}

// sumResolution returns the part of the policy's total margin that more limbs would remove.
func (q *quotient) sumResolution(ctx context.Context, values linear.Extended, margin float64) float64 {
	totals := make([]float64, len(q.start))
	for node := range totals {
		q.earned[node] = math.Abs(margin) * values.GetResolution(node)
	}
	if err := q.solver.Solve(ctx, q.earned, totals, 0); err != nil {
		return math.Inf(1)
	}
	sum, _ := linear.SumWeighted(q.start, totals)
	return sum
}

// getAdvantage returns a choice's reward plus the expected change in values, and a bound on its rounding error.
func (q *quotient) getAdvantage(values linear.Extended, node int, choice int32) (advantage, roundoff float64) {
	to, probabilities := q.graph.Outcomes(choice)
	leak := 1 - q.discount
	if len(to) == 0 {
		leak = 1
	}
	return values.Residual(int32(node), to, probabilities, q.discount, leak, q.reward[choice])
}

// evaluateWithMargin sets values to those of the policy held, with margins computed from the values given.
func (q *quotient) evaluateWithMargin(ctx context.Context, values linear.Extended, margin float64) error {
	q.write()
	q.eachPiece(q.phases[0], func(_, lo, hi int) {
		for node := lo; node < hi; node++ {
			if q.earned[node] = 0; q.Choice[node] != None {
				choice := q.graph.FirstChoice[node] + q.Choice[node]
				_, roundoff := q.getAdvantage(values, node, choice)
				q.earned[node] = q.reward[choice] + margin*roundoff
			}
		}
	})
	return q.solver.SolveExtended(ctx, q.earned, values)
}

// computeAdvantages sets each choice's advantage with its margin, and reports whether the values are a supersolution.
func (q *quotient) computeAdvantages(values linear.Extended, margin float64, advantages []float64) bool {
	var violated atomic.Bool
	q.eachPiece(q.phases[0], func(_, lo, hi int) {
		for node := lo; node < hi; node++ {
			for choice := q.graph.FirstChoice[node]; choice < q.graph.FirstChoice[node+1]; choice++ {
				advantage, roundoff := q.getAdvantage(values, node, choice)
				advantage += margin * roundoff
				if isViolation(advantage, roundoff, margin) {
					violated.Store(true)
				}
				advantages[choice] = advantage - 2*roundoff // so that rounding alone changes no choice
				if choice == q.graph.FirstChoice[node]+q.Choice[node] {
					advantages[choice] = 0 // its residual would add up over the steps, and hide the gains
				}
			}
		}
	})
	return !violated.Load()
}

// isViolation reports whether an advantage, which includes its margin, may be positive without it.
func isViolation(advantage, roundoff, margin float64) bool {
	return !(advantage <= (math.Abs(margin)-1)*roundoff+linear.Negligible)
}

// liftValues raises the value of each node with a violation, and reports whether a few such sweeps leave none.
// That settles exact ties between successors whose own errors exceed the node's margin.
func (q *quotient) liftValues(values linear.Extended, margin float64) bool {
	const maxSweeps = 4
	for range maxSweeps {
		isLifted := false
		for node := range q.Choice {
			for choice := q.graph.FirstChoice[node]; choice < q.graph.FirstChoice[node+1]; choice++ {
				advantage, roundoff := q.getAdvantage(values, node, choice)
				if advantage += margin * roundoff; isViolation(advantage, roundoff, margin) {
					values.Add(node, advantage)
					isLifted = true
				}
			}
		}
		if !isLifted {
			return true
		}
	}
	return false
}
