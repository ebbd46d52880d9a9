package linear_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/crlkit/lab/internal/linear"
	"github.com/crlkit/lab/internal/testkit"
)

// A shape lists where a state of a chain of order n goes, each as likely. Going outside the chain ends it.
type shape func(i, n int, rng *rand.Rand) []int

var shapes = map[string]shape{
	"line":     func(i, _ int, _ *rand.Rand) []int { return []int{i + 1} },
	"backward": func(i, _ int, _ *rand.Rand) []int { return []int{i - 1, i} },
	"walk":     func(i, _ int, _ *rand.Rand) []int { return []int{max(i-1, 0), i + 1} },
	"cycle":    func(i, n int, _ *rand.Rand) []int { return []int{(i + 1) % n} },
	"strides":  func(i, n int, _ *rand.Rand) []int { return []int{(i + 37) % n} },
	"star":     func(i, n int, rng *rand.Rand) []int { return []int{0, 0, i, rng.IntN(n)} },
	"random":   func(_, n int, rng *rand.Rand) []int { return []int{rng.IntN(n), rng.IntN(n), rng.IntN(n)} },
	"halves": func(i, n int, rng *rand.Rand) []int {
		return []int{min(rng.IntN(n)&^1|i&1, n-1), min(rng.IntN(n)&^1|i&1, n-1)}
	},
	"grid": func(i, n int, _ *rand.Rand) []int {
		side := int(math.Sqrt(float64(n)))
		return []int{max(i-1, 0), i + 1, max(i-side, i%side), min(i+side, n-1)}
	},
}

var ends = map[string]bool{"line": true, "backward": true, "walk": true, "grid": true}

// write fills q with a chain, and returns I − Q as a dense matrix.
func write(q *linear.Matrix, next shape, n int, discount float64, rng *rand.Rand) *mat.Dense {
	dense := mat.NewDense(n, n, nil)
	q.Reset()
	for i := range n {
		dense.Set(i, i, 1)
		to, leak := next(i, n, rng), 1-discount
		for _, j := range to {
			if entry := discount / float64(len(to)); 0 <= j && j < n {
				q.Add(int32(j), entry)
				dense.Set(i, j, dense.At(i, j)-entry)
			} else {
				leak += entry
			}
		}
		q.EndRow(leak)
	}
	return dense
}

// compare solves both systems from a poor guess, for a spread right side and for one that is all in one state.
func compare(t *testing.T, s *linear.Solver, dense *mat.Dense, rng *rand.Rand) {
	n, _ := dense.Dims()
	var lu mat.LU
	lu.Factorize(dense)
	magnified := max(lu.Cond()/dense.Norm(math.Inf(1)), 10) // what the inverse makes of rounding in Q
	spread, single := make([]float64, n), make([]float64, n)
	for i := range spread {
		spread[i] = rng.Float64() - 0.3
	}
	single[n/2] = 1
	for transposed, solve := range map[bool]func(context.Context, []float64, []float64, float64) error{false: s.Solve, true: s.SolveTransposed} {
		for _, b := range [][]float64{spread, single} {
			var want mat.VecDense
			if err := lu.SolveVecTo(&want, transposed, mat.NewVecDense(n, b)); err != nil {
				t.Fatal(err)
			}
			x := floats.ScaleTo(make([]float64, n), 100, spread)
			if err := solve(t.Context(), b, x, 0); err != nil {
				t.Fatal(err)
			}
			if miss := floats.Distance(x, want.RawVector().Data, math.Inf(1)) / want.Norm(math.Inf(1)); !(miss <= 1e-14*magnified) {
				t.Errorf("transposed %v: off by a share of %g, where errors grow %g times", transposed, miss, magnified)
			}
		}
	}
}

func TestAgreesWithADenseSolve(t *testing.T) {
	for name, next := range shapes {
		for _, n := range []int{1, 2, 25, testkit.Count(200, 900)} {
			for _, discount := range []float64{0.5, 0.99, 0.9999, 1 - 1e-9, 1} {
				if discount == 1 && !ends[name] {
					continue
				}
				t.Run(fmt.Sprint(name, " ", n, " ", discount), func(t *testing.T) {
					var q linear.Matrix
					rng := rand.New(rand.NewPCG(1, 2))
					dense := write(&q, next, n, discount, rng)
					compare(t, linear.NewSolver(&q, discount), dense, rng)
				})
			}
		}
	}
}

func TestASolverFollowsItsMatrix(t *testing.T) {
	var q linear.Matrix
	s, rng := linear.NewSolver(&q, 0.9999), rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"random", "strides", "grid", "random", "line"} {
		dense := write(&q, shapes[name], 150, 0.9999, rng)
		s.Changed()
		t.Run(name, func(t *testing.T) { compare(t, s, dense, rng) })
	}
}

func TestAToleranceBoundsTheResidual(t *testing.T) {
	const n, tolerance = 150, 1e-4
	for name, next := range shapes {
		var q linear.Matrix
		dense := write(&q, next, n, 0.999, rand.New(rand.NewPCG(1, 2)))
		b, x := floats.Span(make([]float64, n), 0, 1), make([]float64, n)
		if err := linear.NewSolver(&q, 0.999).Solve(t.Context(), b, x, tolerance); err != nil {
			t.Fatal(name, err)
		}
		var image mat.VecDense
		image.MulVec(dense, mat.NewVecDense(n, x))
		if residual := floats.Distance(image.RawVector().Data, b, math.Inf(1)); !(residual <= tolerance) {
			t.Errorf("%s: the residual is %g", name, residual)
		}
	}
}

func TestASolveThatCannotFinishSaysSo(t *testing.T) {
	const n = 100
	var q linear.Matrix
	write(&q, shapes["cycle"], n, 1, nil)
	b := floats.Span(make([]float64, n), 1, 2)
	if err := linear.NewSolver(&q, 1).Solve(testkit.CancelAfter(t.Context(), 0), b, make([]float64, n), 0); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled: %v", err)
	}
	if err := linear.NewSolver(&q, 1).Solve(t.Context(), b, make([]float64, n), 0); !errors.Is(err, linear.ErrSingular) {
		t.Errorf("when singular: %v", err)
	}
}
