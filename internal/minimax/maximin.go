package minimax

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/arrays"
	"github.com/crlkit/lab/internal/lp"
)

// maximin is the linear program behind every method of a Solver:
//
//	maximise minⱼ (xᵀA)ⱼ over distributions x with xᵀF ≥ 0.
//
// A floating-point solution is accepted only if it is optimal relative to the magnitudes of the entries that it
// uses. Otherwise, as where entries span many orders of magnitude, the program is solved in exact arithmetic.
type maximin struct {
	payoffs     *Matrix // A
	constraints Matrix  // F, with a row for each row of A
	tolerances  Matrix  // by entry of F: its rounding error, at most

	x, y        []float64 // the solution, and the dual distribution over the columns of A
	multipliers []float64 // by column of F

	program lp.Program
	column  []float64
}

// reset starts a program with the given number of constraints, which the caller fills in.
func (p *maximin) reset(payoffs *Matrix, constraintCount int) {
	p.payoffs = payoffs
	p.constraints.Resize(payoffs.Rows, constraintCount)
	p.tolerances.Resize(payoffs.Rows, constraintCount)
	p.x, p.y = arrays.Resized(p.x, payoffs.Rows), arrays.Resized(p.y, payoffs.Cols)
	p.multipliers = arrays.Resized(p.multipliers, constraintCount)
}

// solve solves a program whose value lies between lower and upper. It returns lp.ErrNumerical if there is no feasible x.
func (p *maximin) solve(ctx context.Context, lower, upper float64) error {
	if solved, err := p.solveFloat(ctx, lower, upper); solved || err != nil {
		return err
	}
	return p.solveExact(ctx)
}

// getPayoffRange returns the least and the greatest payoff.
func (p *maximin) getPayoffRange() (lower, upper float64) {
	return slices.Min(p.payoffs.Data), slices.Max(p.payoffs.Data)
}

// solveFloat reports whether the simplex method finds a solution of
//
//	maximise 1ᵀx  subject to  Mᵀx ≤ 1, Fᵀx ≥ 0, x ≥ 0
//
// that passes isOptimal. M is a decreasing affine function of A with a value between 1 and 2.
func (p *maximin) solveFloat(ctx context.Context, lower, upper float64) (bool, error) {
	// Payoffs further than this many times upper − lower from the value are clipped: the optimum rarely uses them.
	const clipRatio = 1e5
	a := p.payoffs
	unit := upper - lower
	if unit == 0 {
		unit = 1
	}
	p.column = arrays.Resized(p.column, a.Cols+p.constraints.Cols)
	p.program.Reset()
	for range a.Cols {
		p.program.AddRow(lp.AtMost, 1)
	}
	for range p.constraints.Cols {
		p.program.AddRow(lp.AtMost, 0)
	}
	for i := range a.Rows {
		for j, payoff := range a.Row(i) {
			entry := 1 + (upper-payoff)/unit
			if math.Abs(entry) > clipRatio {
				entry = math.Copysign(clipRatio, entry)
			}
			p.column[j] = entry
		}
		for k, entry := range p.constraints.Row(i) {
			p.column[a.Cols+k] = -entry
		}
		p.program.AddColumn(1, p.column)
	}
	solution, err := p.program.Solve(ctx)
	if errors.Is(err, lp.ErrNumerical) {
		return false, nil
	}
	if err != nil || solution.Status != lp.Optimal || solution.Value <= 0 {
		return false, err
	}
	normalize(p.x, solution.X)
	normalize(p.y, solution.Dual[:a.Cols])
	floats.ScaleTo(p.multipliers, unit/solution.Value, solution.Dual[a.Cols:])
	return p.isOptimal(), nil
}

// isOptimal checks that x and (y, multipliers) are feasible and have the same value.
func (p *maximin) isOptimal() bool {
	a := p.payoffs
	value := a.SumPayoff(p.x, p.y)
	if math.IsNaN(value.Total) {
		return false
	}
	for j := range a.Cols {
		if value.Exceeds(a.SumColumn(p.x, j)) {
			return false
		}
	}
	for k := range p.constraints.Cols {
		if p.constraints.ColPayoff(p.x, k) < -p.tolerances.ColPayoff(p.x, k) {
			return false
		}
	}
	for i := range a.Rows {
		row := a.SumRow(i, p.y)
		for k, multiplier := range p.multipliers {
			row.Total += multiplier * (p.constraints.At(i, k) - p.tolerances.At(i, k))
		}
		if row.Exceeds(value) {
			return false
		}
	}
	return true
}

// getValue returns what x guarantees.
func (p *maximin) getValue() float64 { return p.payoffs.MinColPayoff(p.x) }
