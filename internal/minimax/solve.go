package minimax

import (
	"context"
	"math"

	"github.com/crlkit/lab/internal/arrays"
)

// Solver is a workspace. The zero value is ready, for one goroutine.
type Solver struct {
	maximin maximin
	column  []float64
	// X and Y are the mixes of rows and of columns that the last call found.
	X, Y []float64
	// Removed, if set, hears of each action that Eliminate removes.
	Removed func(Removal)

	replies      []int // the rows that the victim may use
	floors       []floor
	activeFloors []*floor
	objective    Matrix
	unique       bool // whether X is the victim's only best reply
	single       Matrix
	conceded     Matrix
}

// Value returns max over x of min over j of (xᵀA)ⱼ, as X guarantees it. Y holds the row player to that value.
func (s *Solver) Value(ctx context.Context, a *Matrix) (float64, error) {
	lower, upper := s.pureBounds(a)
	if lower >= upper {
		return lower, nil
	}
	s.maximin.reset(a, 0)
	if err := s.maximin.solve(ctx, lower, upper); err != nil {
		return 0, err
	}
	copy(s.X, s.maximin.x)
	copy(s.Y, s.maximin.y)
	return s.maximin.getValue(), nil
}

// pureBounds finds the best pure strategies, and what they secure.
func (s *Solver) pureBounds(a *Matrix) (lower, upper float64) {
	s.X, s.Y = arrays.Resized(s.X, a.Rows), arrays.Resized(s.Y, a.Cols)
	s.column = append(s.column[:0], a.Row(0)...)
	row := 0
	lower = math.Inf(-1)
	for i := range a.Rows {
		worst := math.Inf(1)
		for j, v := range a.Row(i) {
			worst, s.column[j] = min(worst, v), max(s.column[j], v)
		}
		if worst > lower {
			lower, row = worst, i
		}
	}
	col := 0
	for j, v := range s.column {
		if v < s.column[col] {
			col = j
		}
	}
	pure(s.X, row)
	pure(s.Y, col)
	return lower, s.column[col]
}
