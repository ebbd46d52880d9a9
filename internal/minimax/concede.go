package minimax

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/lp"
)

// floor is a linear condition on the victim's mix x: Σ xᵢ payoff(i) ≥ level.
type floor struct {
	payoffs *Matrix
	col     int
	level   float64
	price   float64 // set by concede
}

// getExcess returns by how much row i exceeds the level, and the tolerance for a tie between the two.
func (f *floor) getExcess(i int) (excess, tolerance float64) {
	payoff := f.payoffs.At(i, f.col)
	return payoff - f.level, Tie * (math.Abs(payoff) + math.Abs(f.level))
}

// concede returns min over x of max over j of (xᵀB)ⱼ, for mixes x of the replies
// that meet the floors. It is the dual of the attacker's program, and y is that
// program's solution. The floors are lowered by their tolerance so that rounding
// cannot break a tie, and their prices then take that allowance back out of the value.
func (s *Solver) concede(ctx context.Context, b *Matrix, x, y []float64) (float64, error) {
	s.objective.Resize(len(s.replies), b.Cols)
	for r, i := range s.replies {
		floats.ScaleTo(s.objective.Row(r), -1, b.Row(i))
	}
	s.selectActiveFloors()
	p := &s.maximin
	s.loadFloors(true)
	lower, upper := p.getPayoffRange()
	if err := p.solve(ctx, lower, upper); err != nil {
		return 0, err
	}
	s.spread(x, p.x)
	copy(y, p.y)
	allowance := 0.0
	for k, f := range s.activeFloors {
		f.price = p.multipliers[k]
		for r, i := range s.replies {
			_, tolerance := f.getExcess(i)
			allowance += f.price * p.x[r] * tolerance
		}
	}
	value := allowance - p.getValue()
	if allowance == 0 {
		return value, nil
	}
	// Where rounding broke no tie, the floors as they stand give the same value, and an exact x.
	s.loadFloors(false)
	err := p.solve(ctx, lower, upper)
	if errors.Is(err, lp.ErrNumerical) { // infeasible
		return value, nil
	}
	if err == nil && math.Abs(p.getValue()+value) <= allowance/2+Tie*math.Abs(value) {
		s.spread(x, p.x)
		value = 0 - p.getValue()
	}
	return value, err
}

// spread makes x the mix with the given weights on the replies.
func (s *Solver) spread(x, weights []float64) {
	clear(x)
	for r, i := range s.replies {
		x[i] = weights[r]
	}
}

// selectActiveFloors lists the floors that some reply falls short of.
func (s *Solver) selectActiveFloors() {
	s.activeFloors = s.activeFloors[:0]
	for k := range s.floors {
		f := &s.floors[k]
		f.price = 0
		for _, i := range s.replies {
			if excess, tolerance := f.getExcess(i); excess < -tolerance {
				s.activeFloors = append(s.activeFloors, f)
				break
			}
		}
	}
}

// loadFloors starts a program in which the active floors are lowered by their tolerances if relaxed is set.
func (s *Solver) loadFloors(relaxed bool) {
	p := &s.maximin
	p.reset(&s.objective, len(s.activeFloors))
	for r, i := range s.replies {
		for k, f := range s.activeFloors {
			excess, tolerance := f.getExcess(i)
			if relaxed {
				excess += tolerance
			} else if math.Abs(excess) <= tolerance {
				excess = 0
			}
			p.constraints.Row(r)[k], p.tolerances.Row(r)[k] = excess, tolerance/2
		}
	}
}
