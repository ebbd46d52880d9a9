package minimax

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/lp"
)

// Correlated finds the coarse correlated equilibrium of greatest total payoff
// among those that use only safe cells, and writes the chance of each cell to
// sigma. A deviation that would make a cell unsafe is not carried out there, so
// for each player and action d
//
//	Σₐ σ(a) · 1[(d, a₋ᵢ) is safe] · (Qᵢ(d, a₋ᵢ) − Qᵢ(a)) ≤ 0.
//
// Some cell must be safe. A solution then exists: against any mix of deviations,
// the stationary distribution of the chain that they make on the safe cells has no regret.
func (s *Solver) Correlated(ctx context.Context, a, b *Matrix, safe []bool, sigma []float64) error {
	s.replies, s.objective.Data = s.replies[:0], s.objective.Data[:0]
	for cell, allowed := range safe {
		if allowed {
			s.replies = append(s.replies, cell)
			s.objective.Data = append(s.objective.Data, a.Data[cell]+b.Data[cell])
		}
	}
	s.objective.Resize(len(s.replies), 1)
	p := &s.maximin
	p.reset(&s.objective, a.Rows+a.Cols)
	for r, cell := range s.replies {
		i, j := cell/a.Cols, cell%a.Cols
		losses, tolerances := p.constraints.Row(r), p.tolerances.Row(r)
		for d := range a.Rows {
			losses[d], tolerances[d] = getDeviationLoss(a, safe, cell, d*a.Cols+j)
		}
		for d := range a.Cols {
			losses[a.Rows+d], tolerances[a.Rows+d] = getDeviationLoss(b, safe, cell, i*a.Cols+d)
		}
	}
	lower, upper := p.getPayoffRange()
	err := p.solve(ctx, lower, upper)
	if errors.Is(err, lp.ErrNumerical) { // rounding in the losses has made the program infeasible
		floats.AddScaled(p.constraints.Data, 2, p.tolerances.Data)
		err = p.solve(ctx, lower, upper)
	}
	if err != nil {
		return err
	}
	s.spread(sigma, p.x)
	return nil
}

// getDeviationLoss returns what a player loses by a deviation between two cells, and the tolerance for a tie between them.
func getDeviationLoss(payoffs *Matrix, safe []bool, from, to int) (loss, tolerance float64) {
	if !safe[to] {
		return 0, 0
	}
	before, after := payoffs.Data[from], payoffs.Data[to]
	return Difference(before, after), Tie * (math.Abs(before) + math.Abs(after))
}
