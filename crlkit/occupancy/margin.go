package occupancy

import (
	"context"
	"errors"
	"math"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/colgen"
	"github.com/crlkit/lab/internal/fault"
)

// SlaterMargin returns the largest ψ such that one policy keeps every constraint with ψ to spare,
// in the problem's units. It is negative if the problem is infeasible.
func SlaterMargin(ctx context.Context, problem mdp.Problem) (float64, error) {
	in, err := compile(problem)
	if err != nil {
		return 0, err
	}
	if len(in.Limits) == 0 {
		return 0, fault.Input("a Slater margin needs a constraint")
	}
	s, err := newSearch(ctx, in, false)
	if err != nil {
		return 0, err
	}
	_, found, err := s.maximize(ctx, colgen.Goal{Objective: make([]float64, len(s.signals)), Rows: s.limitsExcept(), Margin: true})
	if _, endless := errors.AsType[*bellman.Cycle](err); endless {
		return math.Inf(1), nil
	}
	return in.Unit * found.Value, err
}
