package fptas

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/lp"
)

// blend is the best way to finish a draft if a coin may pick the tail.
type blend struct {
	value   float64   // −Inf if no blend keeps the budgets
	tails   []int     // the kept tails in it
	weights []float64 // of the tail that would help most; nil if unknown
}

// blender solves the small linear program of a blend.
type blender struct {
	program lp.Program
	entries []float64
}

// solve solves the program of a blend, in which no column's value is less than floor.
func (b *blender) solve(ctx context.Context, t *task, columns [][]float64, budget func(*axis) float64, floor float64) (lp.Solution, error) {
	b.program.Reset()
	for i := 1; i < len(t.axes); i++ {
		b.program.AddRow(lp.AtMost, budget(&t.axes[i])+t.axes[i].noise/2)
	}
	b.program.AddRow(lp.Exactly, 1)
	for _, column := range columns {
		b.entries = append(append(b.entries[:0], column[1:]...), 1)
		b.program.AddColumn(max(-column[0], floor), b.entries)
	}
	t.work += int64(200 + 3*len(columns)*len(t.axes)*len(t.axes))
	return b.program.Solve(ctx)
}

// findValueFloor returns a value so far below a blend's that the columns under it are of no use, and whether there are any.
// The simplex method's tolerances are relative to the largest value, so such a penalty hides the differences between the others.
func findValueFloor(columns [][]float64, blendValue float64) (floor float64, isReached bool) {
	const penaltyRatio = 1e6
	lowest, highest := blendValue, blendValue
	for _, column := range columns {
		lowest, highest = min(lowest, -column[0]), max(highest, -column[0])
	}
	floor = -penaltyRatio * max(math.Abs(blendValue), math.Abs(highest))
	return floor, lowest < floor && floor < 0
}

func (b *blender) blend(ctx context.Context, t *task, columns [][]float64, budget func(*axis) float64) (blend, error) {
	solution, err := b.solve(ctx, t, columns, budget, math.Inf(-1))
	if floor, isReached := findValueFloor(columns, solution.Value); isReached && err == nil && solution.Status == lp.Optimal {
		solution, err = b.solve(ctx, t, columns, budget, floor)
	}
	found := blend{value: math.Inf(-1)}
	if errors.Is(err, lp.ErrNumerical) { // a blend only guides the search, so it can do without
		return found, nil
	} else if err != nil {
		return found, err
	}
	found.weights = make([]float64, len(t.axes))
	for i, price := range solution.Dual[:len(t.axes)-1] {
		found.weights[1+i] = max(price, 0)
	}
	if solution.Status != lp.Optimal {
		if sum := floats.Sum(found.weights); sum > 0 {
			floats.Scale(1/sum, found.weights)
		}
		return found, nil
	}
	found.value, found.weights[0] = solution.Value, 1
	for j, share := range solution.X {
		if share > 0 {
			found.tails = append(found.tails, j)
			t.tails.kept[j].used = t.work
		}
	}
	return found, nil
}

// relaxation is a draft's best blend, and a bound on every way to finish it.
type relaxation struct {
	blend
	bound float64
	proof *tail
}

// relax plans tails, by column generation, until the blend is close enough to the bound to tell what to do next.
func (s *search) relax(ctx context.Context, budget func(*axis) float64) (relaxation, error) {
	d := &s.draft
	for round, fresh := 0, true; ; round++ {
		if l, value := d.bestFinish(); value > s.value {
			d.finish(l)
		}
		r := relaxation{value: math.Inf(-1)}
		r.bound, r.proof = d.ceilingOf(d.columns, budget)
		if r.bound <= s.cutoff() {
			return r, nil
		}
		var err error
		if r.blend, err = s.blender.blend(ctx, s.task, d.columns, budget); err != nil {
			return r, err
		}
		enough := s.tolerance(r.bound) / 20
		if s.best != nil && len(d.decisions) > 0 {
			enough = max(enough, (r.value-s.cutoff())/4)
		}
		if r.weights == nil || r.bound-r.value <= enough || !fresh || round > 40*len(s.axes) {
			return r, nil
		}
		if fresh, err = s.plan(ctx, r.weights); err != nil {
			return r, err
		}
	}
}

// plan adds a tail and its column, and reports whether the column is a new one.
func (s *search) plan(ctx context.Context, weights []float64) (fresh bool, err error) {
	d := &s.draft
	j, fresh, err := s.tails.add(ctx, weights)
	if !fresh {
		return false, err
	}
	column := d.column(s.tails.kept[j])
	fresh = !slices.ContainsFunc(d.columns, func(old []float64) bool { return slices.Equal(old, column) })
	if j == len(d.columns) {
		d.columns = append(d.columns, nil)
	}
	d.columns[j] = column
	return fresh, nil
}
