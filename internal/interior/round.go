package interior

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/dense"
)

// feasibilityTolerance is the fraction of a cost's magnitude by which a policy may exceed a budget: a part of the rounding error.
const feasibilityTolerance = 4e-13

// roundToPolicy returns a policy near the iterate that satisfies the working constraints, and its occupancy, or nil.
// It drops the choices whose occupancies tend to 0. If that fails and isLastAttempt is set, it keeps them all.
func (it *iterate) roundToPolicy(ctx context.Context, isLastAttempt bool) (policy, occupancy []float64) {
	weights := it.getOccupancy()
	for state := range it.lp.Start {
		first, choices := int(it.lp.FirstChoice[state]), it.lp.getChoices(weights, state)
		likeliest := floats.MaxIdx(choices)
		for i := range choices {
			if i != likeliest && !it.isBasic(first+i) {
				choices[i] = 0
			}
		}
	}
	policy, occupancy, gap := it.restoreFeasibility(ctx, weights)
	if gap <= 2*max(it.gap, targetGap) {
		return policy, occupancy
	}
	if !isLastAttempt {
		return nil, nil
	}
	if fullPolicy, fullOccupancy, fullGap := it.restoreFeasibility(ctx, it.getOccupancy()); fullGap < gap && gap > acceptableGap {
		return fullPolicy, fullOccupancy
	}
	return policy, occupancy
}

// restoreFeasibility starts from the policy in proportion to choiceWeights, and returns the best feasible policy
// that it finds, with its occupancy and its relative gap. The gap is +Inf if it finds none.
//
// It alternates exact evaluation with a Levenberg–Marquardt step toward the active constraints,
// which minimizes the relative change in the occupancies. It overwrites the factorization.
func (it *iterate) restoreFeasibility(ctx context.Context, choiceWeights []float64) (bestPolicy, bestOccupancy []float64, bestGap float64) {
	const (
		maxProjections, maxSteps = 7, 4
		tightSlack, tightMargin  = 1e-9, 1e-13 // a smaller relative slack than the first is reduced to the second
		minDamping, maxDamping   = 1e-9, 1e-2  // the relative slack that weighs as much as doubling an occupancy
	)
	lp, choiceCount := it.lp, len(it.lp.Source)
	policy := make([]float64, choiceCount)
	weights, residual, change := make([]float64, len(lp.c)), make([]float64, len(lp.b)), &it.trial
	excess := make([]float64, len(lp.c)) // of each slack over its target
	bestGap = math.Inf(1)
	for projection := 0; ; projection++ {
		lp.normalizePolicy(policy, choiceWeights)
		occupancy, err := lp.computeOccupancy(ctx, policy, lp.Start, 0)
		if err != nil {
			break
		}
		bySource := lp.sumBySource(occupancy)
		var violation, deviation float64
		for i, k := range lp.working {
			slack, magnitude := lp.constraints[k].measureSlack(bySource)
			scale, isActive := lp.scale[choiceCount+i], !it.isBasic(choiceCount+i)
			slack, unit, target := slack/scale, magnitude/scale, it.x[choiceCount+i]
			if isActive && target < tightSlack*unit {
				target = min(target, tightMargin*unit)
			} else if slack > target/2 && (slack < 2*target || !isActive) {
				target = slack
			}
			distance := math.Abs(slack-target) / unit
			violation, deviation = max(violation, -slack/unit), max(deviation, distance)
			excess[choiceCount+i] = slack - target
			weights[choiceCount+i] = max(target, unit*min(max(distance, minDamping), maxDamping))
		}
		gap := (-it.dualValue - dense.Dot(lp.Reward, bySource)) / it.getValueScale()
		if violation <= feasibilityTolerance && gap < bestGap {
			bestPolicy, bestOccupancy, bestGap = slices.Clone(policy), occupancy, gap
		}
		if deviation <= tightMargin || projection == maxProjections || gap == bestGap && gap <= 2*it.gap && (projection > 0 || deviation <= targetGap/10) {
			break
		}
		floats.DivTo(weights[:choiceCount], occupancy, lp.scale[:choiceCount])
		for j, weight := range weights {
			weights[j] = dropNegligible(weight) * weight
		}
		if it.system.factorMatrix(ctx, weights) != nil {
			break
		}
		clear(change.x)
		lp.multiply(excess, residual)
		it.system.project(change, residual, 1e-6*findMaxMagnitude(residual), maxSteps)
		for j, count := range occupancy {
			choiceWeights[j] = max(0, count+change.x[j]*lp.scale[j])
		}
	}
	return bestPolicy, bestOccupancy, bestGap
}
