package anytime

import (
	"context"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/augment"
)

// byFronts widens a beam over a route until it drops nothing that matters, or a sweep would be quicker.
func (s *single) byFronts(ctx context.Context) error {
	if !s.isRoute() || s.exact.work <= trivialWork {
		return nil
	}
	r, err := newRoute(ctx, s.budget)
	if err != nil {
		return err
	}
	const widening = 8
	s.best.bound = min(s.best.bound, r.bound)
	allowed := min(beamWork, s.exact.work/float64(s.Grain(s.drift)))
	for b := (&beam{route: r, width: 16}); ; b.width *= widening {
		b.known = s.best.value
		found, err := b.search(ctx, s.room/2, s.reporter(ctx, "searching fronts"))
		if s.best = s.best.with(found); err != nil || s.within(s.settings.Eps) || widening*b.work*cornerWork > allowed {
			return err
		}
	}
}

// byFewTotals solves exactly where the rows are wide but few of their cells are reached.
func (s *single) byFewTotals(ctx context.Context) error {
	if s.isRoute() || s.exact.work <= trivialWork || s.exact.cells <= wideRow*float64(len(s.Need)) && s.Whole {
		return nil
	}
	return s.byTotals(ctx, min(s.room, sparseBytes, s.exact.work/8))
}

// byAllTotals is the last resort, for an optimum that spends the budget too exactly for any rounding.
func (s *single) byAllTotals(ctx context.Context) error {
	if s.settled() {
		return nil
	}
	return s.byTotals(ctx, s.room)
}

func (s *single) byTotals(ctx context.Context, room float64) error {
	product, err := augment.Build(ctx, s.in, augment.Options{MemoryLimit: max(1, int64(room))})
	if err != nil {
		return err
	}
	in, err := product.Problem.Compile()
	if err != nil {
		return err
	}
	claim, err := solveExpectations(ctx, in, mdp.Settings{})
	if err == nil && !claim.Stopped {
		s.lifted, s.best = product.Lift(claim.Policy), answer{value: claim.Bound, bound: claim.Bound}
	}
	return err
}

func (s *single) byEveryCell(ctx context.Context) error {
	if s.exact.work > exactWork || s.exact.work > quickWork && (s.settings.Eps.Amount > 0 || s.Grain(s.drift) > 1) {
		return nil
	}
	return s.sweep(ctx, s.exact, true)
}

// sweep solves on a grid, and keeps what that adds to the best answer.
func (s *single) sweep(ctx context.Context, g *grid, record bool) error {
	// Half of what the rows leave is for the new rule, since the best so far is still held.
	room := (s.room - g.bytes()) / 2
	if room < 0 || g.work > mostWork {
		return augment.ErrTooLarge
	}
	rule, value, err := g.solve(ctx, record, room, s.reporter(ctx, "sweeping budgets"))
	if err != nil {
		return err
	}
	found := noAnswer
	if record {
		found.rule, found.value = rule, value
	}
	if g.generous || g.grain == 1 {
		found.bound = value
	}
	// Certifying cannot be interrupted, so a large rule counts only once it has been evaluated.
	if record && value > s.best.value && g.work > quickWork {
		if found.evaluation, err = s.in.Evaluate(ctx, s.policy(rule)); err != nil {
			found.value = noAnswer.value
		}
	}
	s.best = s.best.with(found)
	return err
}
