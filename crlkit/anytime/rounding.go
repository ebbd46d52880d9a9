package anytime

import (
	"context"
	"errors"

	"github.com/crlkit/lab/internal/augment"
)

// byRounding brackets the optimum on ever finer grids. Costs rounded up give a safe rule, and costs
// rounded down a bound. With Slack, the rule for costs rounded down is itself the answer.
func (s *single) byRounding(ctx context.Context) error {
	const firstCells = 64 // for each slot
	grain := max(s.fitting(s.exact), int64(s.exact.cells/max(firstCells*float64(len(s.Need)), 1e5)))
	for !s.settled() {
		g, err := s.bracket(ctx, grain)
		if errors.Is(err, augment.ErrTooLarge) && s.finest == 0 && float64(grain) < s.exact.widest {
			grain *= 2
			continue
		}
		if err != nil || s.settled() {
			return err
		}
		if s.finest == 0 && s.drift > 0 {
			if err := s.sweepAt(ctx, s.Grain(s.drift), true, true); !errors.Is(err, augment.ErrTooLarge) {
				return err
			}
			s.drift = 0
		}
		// The gap is about proportional to the grain.
		wanted := s.settings.EpsOrDefault().Of(s.in.Unit*s.best.bound) / (s.in.Unit * (s.best.bound - s.best.value))
		s.finest, grain = grain, max(s.fitting(g), int64(float64(grain)*min(max(0.85*wanted, 1.0/32), 0.5)))
		if float64(grain) > 0.8*float64(s.finest) {
			return nil
		}
	}
	return nil
}

// bracket sweeps with both roundings, and returns the grid of one.
func (s *single) bracket(ctx context.Context, grain int64) (*grid, error) {
	g, err := newGrid(ctx, s.budget, resolution{grain: grain})
	if err == nil {
		err = s.sweep(ctx, g, true)
	}
	if err == nil && !s.settled() {
		err = s.sweepAt(ctx, grain, true, false)
	}
	return g, err
}

func (s *single) sweepAt(ctx context.Context, grain int64, generous, record bool) error {
	g, err := newGrid(ctx, s.budget, resolution{grain: grain, generous: generous})
	if err != nil {
		return err
	}
	return s.sweep(ctx, g, record)
}

// fitting estimates, from one grid, the finest grain that fits in the limits on memory and work.
func (s *single) fitting(g *grid) int64 {
	share := max(g.bytes()/(0.6*s.room), g.work/(0.8*mostWork))
	return 1 + int64(min(share*float64(g.grain), augment.Never))
}
