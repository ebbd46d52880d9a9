// Package interior solves the occupancy linear program of a constrained MDP by a primal-dual interior-point method.
//
// The method is the predictor-corrector of Mehrotra, "On the Implementation of a Primal-Dual Interior Point Method", with the
// correctors of Gondzio, "Multiple Centrality Corrections in a Primal-Dual Method for Linear Programming".
// Its results are candidates: the caller proves them by evaluating the policy, and by planning at the multipliers.
package interior

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/dense"
	"github.com/crlkit/lab/internal/progress"
)

const (
	maxIterations = 120
	// targetGap is the relative gap below which an iterate is rounded to a policy, so that ten digits of the value are right.
	targetGap = 1e-10
	// acceptableGap replaces targetGap once convergence is slow, as when occupancies span many orders of magnitude.
	acceptableGap = 2e-9
	// maxAttempts limits the roundings of iterates, and separately the candidate proofs of infeasibility.
	maxAttempts = 4
	// maxMuGrowth is the growth of x·z at which the method has broken down.
	maxMuGrowth = 1e20
	// minWorkingSet is the number of dense constraints that cost about as much as the rest of an iteration.
	minWorkingSet = 20
)

// Problem is to maximize the total reward subject to a budget on each total cost, over the policies of a pruned graph.
type Problem struct {
	Graph
	Source  []int32     // by choice: the index of its amounts in Reward and Costs
	Reward  []float64   // by source
	Costs   [][]float64 // by constraint, then source
	Budgets []float64
	// Priorities ranks the constraints by how likely they are to be active, such as by their violation without constraints.
	Priorities []float64
	// RewardScale is a typical expected total of |Reward| under a good policy, or 0 if none is known.
	RewardScale float64
}

// Candidate is a nearly optimal feasible policy with its multipliers, or evidence of infeasibility.
type Candidate struct {
	// Policy holds each choice's probability in its state. It is nil if the problem appears infeasible.
	Policy []float64
	// Multipliers are the Lagrange multipliers of the constraints or, without a Policy, Farkas weights.
	Multipliers []float64
	// IsActive marks the constraints whose multipliers do not tend to 0.
	IsActive []bool
}

// solver holds what the programs of all working sets share.
type solver struct {
	*evaluator
	initialOccupancy []float64
	maxWork          float64
	accept           func(Candidate) bool
}

// Solve passes ever more accurate candidates to accept, until that returns true or the method stalls.
// If ctx ends, it passes the last iterate if that is feasible. It returns multifrontal.ErrTooDense
// if an iteration would take more than maxWork multiply-adds.
func Solve(ctx context.Context, p *Problem, maxWork float64, accept func(Candidate) bool) (err error) {
	s := &solver{maxWork: maxWork, accept: accept}
	if s.evaluator, err = newEvaluator(ctx, p, maxWork); err != nil {
		return err
	}
	if s.initialOccupancy, err = s.findInitialOccupancy(ctx); err != nil {
		return err
	}
	// A dense constraint is expensive, so it joins the working set only when it is nearly violated.
	var working, omitted []int
	bySource := s.sumBySource(s.initialOccupancy)
	for k, c := range s.constraints {
		if _, magnitude := c.measureSlack(bySource); magnitude < dense.FlushThreshold {
			continue // it reads 0 ≤ 0
		}
		if c.isDense {
			omitted = append(omitted, k)
		} else {
			working = append(working, k)
		}
	}
	sparseCount := len(working)
	for priorities := p.Priorities; priorities != nil && err == nil; {
		slices.SortStableFunc(omitted, func(a, b int) int { return cmp.Compare(priorities[b], priorities[a]) })
		count := max(minWorkingSet, len(working)-sparseCount)
		if 2*count > len(omitted) {
			count = len(omitted)
		}
		working, omitted = append(working, omitted[:count]...), omitted[count:]
		priorities, err = s.solveWorkingSet(ctx, working, omitted)
	}
	return err
}

// solveWorkingSet runs the method with the working constraints only. If it
// approaches a point that violates an omitted one, it returns the relative violations by constraint.
func (s *solver) solveWorkingSet(ctx context.Context, working, omitted []int) (violations []float64, err error) {
	it, err := newIterate(ctx, newStandardForm(s.evaluator, working, s.initialOccupancy, false), s.maxWork)
	if err != nil {
		return nil, err
	}
	// The omitted constraints are checked at ever smaller gaps, and infeasibility at ever larger divergences.
	checkGap, divergence := 1e-2, 10.0
	var roundings, refutations int
	for i := 0; i < maxIterations && roundings < maxAttempts && refutations < maxAttempts; i++ {
		progress.Count(ctx, "interior-point iterations", i, 0)
		previousGap := it.gap
		if err := it.takeStep(ctx); err != nil {
			if ctx.Err() != nil {
				s.offerIterate(context.WithoutCancel(ctx), it)
			}
			return nil, err
		}
		switch {
		case !(it.mu < maxMuGrowth*it.initialMu):
			return nil, nil
		case it.measureDivergence() > divergence:
			refutations, divergence = refutations+1, 100*it.measureDivergence()
			if s.accept(it.makeCandidate(nil)) {
				return nil, nil
			}
		case roundings > 0 || it.gap <= targetGap || it.gap <= acceptableGap && 4*it.gap > previousGap:
			roundings++
			policy, occupancy := it.roundToPolicy(ctx, roundings == maxAttempts)
			if policy == nil {
				continue
			}
			violations := s.findViolations(occupancy, omitted, feasibilityTolerance)
			if violations != nil || s.accept(it.makeCandidate(policy)) {
				return violations, nil
			}
		case it.gap < checkGap && len(omitted) > 0:
			checkGap = it.gap / 30
			if violations := s.findViolations(it.getOccupancy(), omitted, 0); violations != nil {
				return violations, nil
			}
		}
	}
	return nil, nil
}

// findViolations returns the relative violations by constraint if one of the listed constraints exceeds tolerance, and otherwise nil.
func (s *solver) findViolations(occupancy []float64, listed []int, tolerance float64) []float64 {
	bySource, violations := s.sumBySource(occupancy), make([]float64, len(s.constraints))
	for _, k := range listed {
		slack, magnitude := s.constraints[k].measureSlack(bySource)
		violations[k] = -slack / magnitude
	}
	if floats.Max(violations) <= tolerance {
		return nil
	}
	return violations
}

// offerIterate passes the policy of an unfinished iterate to accept, if it is feasible.
func (s *solver) offerIterate(ctx context.Context, it *iterate) {
	policy := it.getOccupancy()
	s.normalizePolicy(policy, policy)
	occupancy, err := s.computeOccupancy(ctx, policy, s.Start, 0)
	if err == nil && s.findViolations(occupancy, it.lp.working, 0) == nil {
		s.accept(it.makeCandidate(policy))
	}
}
