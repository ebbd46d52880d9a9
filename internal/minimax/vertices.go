package minimax

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/stat/combin"
)

// vertex is a mix of rows at a corner of the regions into which the column
// player's best responses cut the simplex.
type vertex struct {
	Mix []float64
	// Used has a bit for each row in the mix, and Best for each best response to it.
	Used, Best uint64
}

// maxSystems bounds the linear systems that verticesOf solves: enough for 11×11.
const maxSystems = 1e6

// Enumerable reports whether verticesOf and Nash can take a game of this shape.
func Enumerable(rows, cols int) bool {
	return max(rows, cols) <= 64 && combin.GeneralizedBinomial(float64(rows+cols), float64(rows)) <= maxSystems
}

// verticesOf lists the vertices for a column player with payoffs b, those with the
// fewest rows first. Each is the mix of some k rows that makes some k columns
// tie for best, so trying every such pair finds them all, degenerate or not.
func verticesOf(ctx context.Context, b *Matrix) ([]vertex, error) {
	var found []vertex
	seen := map[[2]uint64]bool{}
	mix := make([]float64, b.Rows)
	for k := 1; k <= min(b.Rows, b.Cols); k++ {
		system := newIndifferenceSystem(k)
		colSets := combin.Combinations(b.Cols, k)
		for _, rows := range combin.Combinations(b.Rows, k) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			for _, cols := range colSets {
				if system.load(b, rows, cols); !system.solve() {
					continue
				}
				clear(mix)
				for r, i := range rows {
					mix[i] = system.weights[r]
				}
				if v, ok := vertexAt(b, mix, cols[0]); ok && !seen[[2]uint64{v.Used, v.Best}] {
					seen[[2]uint64{v.Used, v.Best}], found = true, append(found, v)
				}
			}
		}
	}
	return found, nil
}

// indifferenceSystem holds the equations for a mix of k rows against which k columns tie.
// Unknowns and equations are scaled to magnitude 1, so that one huge payoff hides no other.
type indifferenceSystem struct {
	matrix          blas64.General
	scales, weights []float64 // by row of the game
	pivots          []int
}

func newIndifferenceSystem(k int) *indifferenceSystem {
	matrix := blas64.General{Rows: k, Cols: k, Stride: k, Data: make([]float64, k*k)}
	return &indifferenceSystem{matrix, make([]float64, k), make([]float64, k), make([]int, k)}
}

// load writes an equation that normalizes the weights, and one that ties each later column with the first.
func (s *indifferenceSystem) load(b *Matrix, rows, cols []int) {
	k, data := len(rows), s.matrix.Data
	for r, i := range rows {
		data[r], s.scales[r] = 1, 0
		for c := 1; c < k; c++ {
			data[c*k+r] = Difference(b.At(i, cols[c]), b.At(i, cols[0]))
			s.scales[r] = max(s.scales[r], math.Abs(data[c*k+r]))
		}
		s.scales[r] = 1 / cmp.Or(s.scales[r], 1)
	}
	for equation := range slices.Chunk(data[k:], k) {
		floats.Mul(equation, s.scales)
		floats.Scale(1/cmp.Or(floats.Norm(equation, math.Inf(1)), 1), equation)
	}
}

// solve sets weights to the mix, and reports whether it is unique and has full support.
func (s *indifferenceSystem) solve() bool {
	k := len(s.weights)
	lapack64.Getrf(s.matrix, s.pivots)
	for i := range k {
		if math.Abs(s.matrix.Data[i*k+i]) < Tie {
			return false
		}
	}
	pure(s.weights, 0)
	lapack64.Getrs(blas.NoTrans, s.matrix, blas64.General{Rows: k, Cols: 1, Stride: 1, Data: s.weights}, s.pivots)
	if !(slices.Min(s.weights) >= Tie/10) { // a smaller weight is the rounding error of a 0
		return false
	}
	floats.Mul(s.weights, s.scales)
	total := floats.Sum(s.weights)
	for r := range s.weights {
		s.weights[r] /= total
	}
	return true
}

// vertexAt labels a mix, unless some column earns more against it than the column best does.
func vertexAt(b *Matrix, mix []float64, best int) (v vertex, ok bool) {
	greatest := b.SumColumn(mix, best)
	for j := range b.Cols {
		payoff := b.SumColumn(mix, j)
		if payoff.Exceeds(greatest) {
			return v, false
		}
		if !greatest.Exceeds(payoff) {
			v.Best |= 1 << j
		}
	}
	for _, i := range Support(mix) {
		v.Used |= 1 << i
	}
	v.Mix = slices.Clone(mix)
	return v, true
}
