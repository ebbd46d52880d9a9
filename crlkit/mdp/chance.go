package mdp

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/crlkit/lab/internal/arrays"
	"github.com/crlkit/lab/internal/memlimit"
)

// riskTolerance is the relative rounding error allowed in a probability, which is a sum of products of nonnegative numbers.
const riskTolerance = 1e-11

// Work is counted in grid nodes times transitions. The limits on it affect how tight a bound is, never whether it holds.
const (
	quickRiskWork  = 3e8       // for a bound that already satisfies the constraint
	maxRiskWork    = 1e11      // for one that decides it
	quickPathCount = 100_000   // transitions of an exact enumeration that is tried first
	maxPathCount   = 2_000_000 // transitions of one that is the last resort
	quickNodeCount = 2048      // for each situation, where the amounts have no common unit
)

var errTooManyPaths = errors.New("too many distinct totals to enumerate")

func measureRisk(probability float64) measure {
	probability = min(probability, 1)
	return measure{found: probability, least: probability * (1 - riskTolerance)}
}

// chance returns the probability that a limit's total exceeds its budget, or a proven upper bound if that is too costly to compute.
func (w *walker) chance(ctx context.Context, limit Limit) (measure, error) {
	if risk, ok := w.risks[limit]; ok {
		return measureRisk(risk), nil
	}
	e, err := w.newRiskEvaluator(ctx, limit)
	if err != nil {
		return measure{}, err
	}
	risk, err := e.computeRisk(ctx)
	return measureRisk(risk), err
}

// riskEvaluator evaluates one chance limit for any policy.
type riskEvaluator struct {
	*walker
	limit Limit
	// amounts (by outcome) and budget have the limit's sign. If isWhole, they are integer multiples of a decimal unit.
	amounts []float64
	budget  float64
	isWhole bool
	// With a horizon, the least and the greatest amount that the policy collects in one step, and 0 between them.
	minAmount, maxAmount float64
	// Without one, the range of the discounted total that the policy collects from each situation on.
	futures map[Situation]interval
	// transitionCount estimates the transitions that one pass visits.
	transitionCount float64
	// maxLayerNodeCount bounds the nodes of all situations of one step, and so the memory.
	maxLayerNodeCount float64
}

type interval struct{ low, high float64 }

func (w *walker) newRiskEvaluator(ctx context.Context, limit Limit) (*riskEvaluator, error) {
	m := w.in.Model
	e := &riskEvaluator{walker: w, limit: limit, budget: limit.Budget + 4*epsilon*math.Abs(limit.Budget)}
	e.maxLayerNodeCount = min(maxLayerBytes, memlimit.GetBytes(ctx)/2) / nodeBytes
	e.amounts = slices.Clone(m.Amounts[limit.Signal])
	for o := range e.amounts {
		e.amounts[o] *= limit.Sign
	}
	if w.in.Horizon == 0 {
		return e, e.findFutures(ctx)
	}
	collected := make([]float64, len(e.amounts))
	_, err := w.forward(ctx, func(choice int, _ float64) {
		lo, hi := m.Outcomes(choice)
		copy(collected[lo:hi], e.amounts[lo:hi])
		e.transitionCount += float64(hi - lo)
	})
	collected = append(collected, 0)
	e.minAmount, e.maxAmount = slices.Min(collected), slices.Max(collected)
	unit, ok := arrays.FindDecimalUnit(collected, max(e.maxAmount, -e.minAmount)*float64(w.in.Horizon))
	if e.isWhole = ok && w.in.Discount == 1; e.isWhole {
		for o, amount := range e.amounts {
			e.amounts[o] = math.Round(amount / unit)
		}
		e.budget, e.minAmount, e.maxAmount = math.Floor(e.budget/unit), math.Round(e.minAmount/unit), math.Round(e.maxAmount/unit)
	}
	return e, err
}

func (e *riskEvaluator) findFutures(ctx context.Context) error {
	c, err := e.chain(ctx, e.in.Start)
	if err != nil {
		return err
	}
	highs, err := c.worstTotals(ctx, e.limit)
	if err != nil {
		return err
	}
	negatedLows, err := c.worstTotals(ctx, Limit{Kind: KindAlmostSure, Signal: e.limit.Signal, Sign: -e.limit.Sign})
	if err != nil {
		return err
	}
	e.futures = make(map[Situation]interval, len(c.situations))
	for i, at := range c.situations {
		e.futures[at] = interval{e.in.discountRoundoff(-negatedLows[i]), e.in.discountRoundoff(highs[i])}
	}
	// The undecided probability falls by a factor of about e in each effective horizon.
	const effectiveHorizons = 10
	e.transitionCount = float64(len(c.moves.Column)) * max(1, effectiveHorizons/(1-e.in.Discount)/float64(e.policy.Steps+1))
	return nil
}

// discountRoundoff returns the least that a worst-case total over an infinite horizon could be without rounding error.
func (in *Instance) discountRoundoff(total float64) float64 {
	const maxRelativeError = 1e-10
	return total - min(16*epsilon/(1-in.Discount), maxRelativeError)*math.Abs(total)
}

// getUndecidedRange returns the running totals, on arrival in a situation at a step, whose outcome is open.
// A total of at most low satisfies the limit on every path, and one above high violates it on every path.
func (e *riskEvaluator) getUndecidedRange(step int, weight float64, at Situation) interval {
	var future interval
	if lo, hi := e.in.Model.Choices(at.Step, at.State); lo < hi && e.futures != nil {
		future = e.futures[at]
		future.low, future.high = weight*future.low, weight*future.high
	} else if remaining := float64(e.in.Horizon + 1 - step); lo < hi {
		remaining = weight * min(remaining, 1/(1-e.in.Discount))
		future = interval{remaining * e.minAmount, remaining * e.maxAmount}
	}
	undecided := interval{e.budget - future.high, e.budget - future.low}
	if e.limit.Kind == KindAnytimeChance && step > 1 {
		undecided.high = min(undecided.high, e.budget)
	}
	undecided.low = min(undecided.low, undecided.high)
	return undecided
}

// computeRisk tries ever more costly passes until one is exact, or until the verdict is clear.
func (e *riskEvaluator) computeRisk(ctx context.Context) (float64, error) {
	nodeCount := max(minNodeCount, quickRiskWork/max(e.transitionCount, 1))
	if !e.isWhole {
		nodeCount = min(nodeCount, quickNodeCount)
	}
	if !e.isWhole && e.transitionCount <= quickPathCount/8 {
		if found, err := e.propagate(ctx, 0, int(min(quickPathCount, memlimit.GetBytes(ctx)/pathBytes))); !errors.Is(err, errTooManyPaths) {
			return found.risk, err
		}
	}
	best := riskBound{risk: math.Inf(1)}
	for ; ; nodeCount *= 4 {
		found, err := e.propagate(ctx, nodeCount, math.MaxInt)
		improvement := best.risk - found.risk
		if improvement >= 0 {
			best = found
		}
		if err != nil || found.drift == 0 || measureRisk(best.risk).least <= e.limit.Risk {
			return best.risk, err
		}
		// The error falls at least in proportion to the node spacing, so what is left of it is below the last improvement.
		if best.risk-2*improvement > e.limit.Risk || 4*nodeCount*e.transitionCount > maxRiskWork || nodeCount > e.maxLayerNodeCount {
			break
		}
	}
	if e.in.Horizon == 0 || e.transitionCount > maxPathCount/8 {
		return best.risk, nil
	}
	// A total just below the budget looks like a violation on every grid that does not separate the two.
	// The bound for a budget that is higher by the drift is at most the true risk.
	shifted := *e
	shifted.budget += best.drift
	found, err := shifted.propagate(ctx, nodeCount, math.MaxInt)
	if err != nil || found.risk > e.limit.Risk {
		return best.risk, err
	}
	if found, err = e.propagate(ctx, 0, int(min(maxPathCount, memlimit.GetBytes(ctx)/pathBytes))); errors.Is(err, errTooManyPaths) {
		return best.risk, nil
	}
	return found.risk, err
}
