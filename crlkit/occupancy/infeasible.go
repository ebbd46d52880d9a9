package occupancy

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/colgen"
	"github.com/crlkit/lab/internal/fault"
)

// certifyInfeasibility completes the report on an instance that Farkas weights show to be infeasible.
func certifyInfeasibility(ctx context.Context, in *mdp.Instance, farkas []float64) (*Optimum, error) {
	optimum := &Optimum{Method: method, Bound: math.Inf(-1), Proof: farkas}
	s, err := newSearch(ctx, in, false)
	if err != nil || s.pricer == nil { // no policy reaches the target
		return optimum, err
	}
	if slices.Contains(farkas, math.Inf(1)) {
		// Ruling out actions gives a limit an infinite weight. Finite weights are of more use, where float64 can hold them.
		if found, err := s.findFeasible(ctx); err == nil && found.Farkas != nil {
			optimum.Proof = found.Farkas
		}
	}
	optimum.Least = slices.Repeat([]float64{math.NaN()}, len(in.Limits))
	for _, k := range selectLimitsToMinimize(in, optimum.Proof) {
		optimum.Least[k] = s.minimizeCost(ctx, k)
	}
	return optimum, s.rejectInfiniteTotals(ctx, optimum.Least)
}

// minimizeCost returns the least total of a limit's cost when the other limits are left out.
// It is NaN where that total can fall without limit, or time is up.
func (s *search) minimizeCost(ctx context.Context, limit int) float64 {
	if in := s.in; in.Horizon == 0 && in.Discount == 1 && len(in.Limits) > 1 { // a policy may then stay where only other costs accrue
		problem := in.Problem
		problem.Constraints = problem.Constraints[limit : limit+1]
		alone, err := problem.Compile()
		if err == nil {
			s, err = newSearch(ctx, alone, false)
		}
		if limit = 0; err != nil || s.pricer == nil {
			return math.NaN()
		}
	}
	weights := make([]float64, len(s.signals))
	weights[1+limit] = -1
	if c, _, err := s.price(ctx, weights, true); err == nil && !c.IsRay {
		return c.Totals[1+limit]
	}
	return math.NaN()
}

// selectLimitsToMinimize returns all limits or, of many, those that contribute most to the proof. Each takes a plan of its own.
func selectLimitsToMinimize(in *mdp.Instance, farkas []float64) []int {
	const maxCompleteCount, selectedCount = 20, 5
	contributions, indices := make([]float64, len(farkas)), make([]int, len(farkas))
	for k, weight := range farkas {
		contributions[k], indices[k] = weight, k
		if budget := in.Limits[k].Budget; budget != 0 {
			contributions[k] *= math.Abs(budget)
		}
	}
	if len(indices) <= maxCompleteCount {
		return indices
	}
	floats.Argsort(contributions, indices)
	return indices[len(indices)-selectedCount:]
}

func (s *search) findFeasible(ctx context.Context) (solution, error) {
	_, found, err := s.maximizeHybrid(ctx, colgen.Goal{Objective: make([]float64, len(s.signals)), Rows: s.limitsExcept()})
	return found, err
}

// rejectInfiniteTotals returns an error if the limits, which no policy with finite totals meets, are met by one that never ends.
// It leaves the search unusable.
func (s *search) rejectInfiniteTotals(ctx context.Context, least []float64) error {
	in := s.in
	if in.Horizon > 0 || in.Discount < 1 || in.Target != nil {
		return nil
	}
	planner := plan.NewUnending(in)
	if planner == nil {
		return nil
	}
	if s.pricer, s.Columns = newStationaryPricer(in, s.signals, planner), nil; s.pricer == nil {
		return nil
	}
	if found, err := s.findFeasible(ctx); err != nil || found.Mixture == nil {
		return nil
	}
	remedy := "loosen a constraint"
	for k, limit := range in.Limits {
		if least[k] > limit.Budget {
			remedy = fmt.Sprintf("loosen %s as far as %.10g", in.Problem.Constraints[k], in.UserCost(k, least[k]))
		}
	}
	return fault.Input("at discount 1 every policy that meets the constraints has an infinite total, as it never ends while amounts accrue; "+
		"give a discount below 1 or a horizon, or %s", remedy)
}
