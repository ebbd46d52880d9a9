package linear

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// eliminationSlack covers the relative error of elimination on a non-negative right side, which
// is at most a small multiple of epsilon for each update (O'Cinneide), with many orders of magnitude to spare.
const eliminationSlack = 1.01

// ComputeTotal returns start·x, where x = b + Qx, with a proven bound on its error. start must be non-negative.
// It raises the precision until the bound is at most getTolerance(total), or can fall no further. It overwrites guess.
func (s *Solver) ComputeTotal(ctx context.Context, start, b, guess []float64, getTolerance func(total float64) float64) (total, errorBound float64, err error) {
	// With few steps, a float64 solution is mostly enough, and the guess is often one.
	for attempt := range 2 {
		if attempt > 0 {
			if err := s.Solve(ctx, b, guess, 0); err != nil {
				return 0, 0, err
			}
		}
		if steps := s.boundSteps(); !math.IsInf(steps, 1) {
			total, errorBound = SumWeighted(start, guess)
			errorBound += sumProducts(start, nil) * floats.Max(s.boundResiduals(b, wrap(guess))) * steps
			if errorBound <= getTolerance(total)/[...]float64{100, 1}[attempt] {
				return total, errorBound, nil
			}
		}
	}
	previous := math.Inf(1)
	for _, limbCount := range Precisions {
		total, errorBound, err = s.computeExtendedTotal(ctx, start, b, NewExtended(guess, limbCount))
		if errors.Is(err, ErrSingular) { // the errors of too few limbs may have overflowed
			continue
		}
		if err != nil || errorBound <= getTolerance(total) || errorBound > previous/2 {
			break
		}
		previous = errorBound
	}
	return total, errorBound, err
}

func (s *Solver) computeExtendedTotal(ctx context.Context, start, b []float64, x Extended) (total, errorBound float64, err error) {
	if err := s.SolveExtended(ctx, b, x); err != nil {
		return 0, 0, err
	}
	accumulated, err := s.boundTotal(ctx, start, s.boundResiduals(b, x))
	total, roundoff := x.SumWeighted(start)
	return total, roundoff + accumulated, err
}

// SumWeighted returns weights·x for non-negative weights, and a bound on its rounding error.
func SumWeighted(weights, x []float64) (sum, roundoff float64) {
	return wrap(x).SumWeighted(weights)
}

// SumWeighted is the function of that name for the rounded entries of x.
func (x Extended) SumWeighted(weights []float64) (sum, roundoff float64) {
	var lost float64
	for i, weight := range weights {
		if weight != 0 {
			term := float64(weight * x.At(i))
			roundoff += 2 * epsilon * math.Abs(term)
			sum, term = twoSum(sum, term)
			lost += term
		}
	}
	return sum + lost, roundoff
}

// boundSteps returns an upper bound on the expected number of steps from any row, or +Inf if none is at hand.
func (s *Solver) boundSteps() float64 {
	if s.stepsKnown {
		return floats.Max(s.steps) / (1 - stepsTolerance) * eliminationSlack
	}
	return 1 / floats.Min(s.q.Leak)
}

// boundResiduals returns, by row, an upper bound on the magnitude of the residual of x = b + Qx.
func (s *Solver) boundResiduals(b []float64, x Extended) []float64 {
	bounds := make([]float64, len(b))
	s.visitResiduals(b, x, func(row int, residual, roundoff float64) { bounds[row] = math.Abs(residual) + roundoff })
	return bounds
}

// boundTotal returns an upper bound on start·x, where x = b + Qx and b is non-negative.
func (s *Solver) boundTotal(ctx context.Context, start, b []float64) (float64, error) {
	total, shortfall, err := s.estimateTotal(ctx, start, b)
	if err != nil || shortfall == 0 {
		return total, err
	}
	// What the estimate misses accrues at most once a step.
	steps, stepShortfall, err := s.estimateTotal(ctx, start, slices.Repeat([]float64{1}, len(b)))
	if stepShortfall >= 1 {
		return math.Inf(1), err
	}
	return total + shortfall*steps/(1-stepShortfall), err
}

// estimateTotal returns start·y for a vector y with y + shortfall ≥ b + Qy in every row.
func (s *Solver) estimateTotal(ctx context.Context, start, b []float64) (total, shortfall float64, err error) {
	y := make([]float64, len(b))
	if err := s.Solve(ctx, b, y, 1e-10*floats.Max(b)); err != nil {
		return 0, 0, err
	}
	floats.Scale(eliminationSlack, y)
	if s.exact == nil {
		shortfalls := make([]float64, len(b))
		s.visitResiduals(b, wrap(y), func(row int, residual, roundoff float64) { shortfalls[row] = residual + roundoff })
		shortfall = max(0, floats.Max(shortfalls))
	}
	total, roundoff := SumWeighted(start, y)
	return total + roundoff, shortfall, nil
}

// EstimateFromBelow returns a lower bound on start·x, where x = b + Qx and b is non-negative. It is close unless the iteration fails.
func (s *Solver) EstimateFromBelow(ctx context.Context, start, b []float64) (float64, error) {
	const looseness = 1e-4
	y := make([]float64, len(b))
	if err := s.Solve(ctx, b, y, looseness*floats.Sum(b)/float64(len(b))); err != nil {
		return 0, err
	}
	total, _ := SumWeighted(start, y)
	if s.exact != nil {
		return total / eliminationSlack, nil
	}
	if lower := total - s.boundSteps()*floats.Max(s.boundResiduals(b, wrap(y))); lower > total/2 {
		return lower, nil
	}
	total, errorBound, err := s.ComputeTotal(ctx, start, b, y, func(total float64) float64 { return total / 2 })
	return max(0, total-errorBound), err
}

// BoundVisitErrors bounds the error of visits as the solution of x = start + Qᵀx. The error
// in row i is at most byRow[i] plus that row's part of a further error whose sum over the rows is at most remainder.
func (s *Solver) BoundVisitErrors(ctx context.Context, start, visits []float64) (byRow []float64, remainder float64, err error) {
	s.allocate()
	s.flow(true, start, visits, s.residual)
	termCounts, maxLength := make([]int32, len(visits)), int32(0)
	for _, column := range s.q.Column {
		termCounts[column]++
	}
	for i := range visits {
		maxLength = max(maxLength, s.q.First[i+1]-s.q.First[i])
	}
	for i, inflow := range s.residual {
		s.residual[i] = math.Abs(inflow-visits[i]) + float64(termCounts[i]+2*maxLength+4)*epsilon/2*inflow
	}
	byRow = make([]float64, len(visits))
	if s.exact == nil {
		return byRow, eliminationSlack * floats.Sum(s.residual) * s.boundSteps(), nil
	}
	err = s.SolveTransposed(ctx, s.residual, byRow, 0)
	floats.Scale(eliminationSlack, byRow)
	return byRow, 0, err
}
