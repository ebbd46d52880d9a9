package linear_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/crlkit/lab/internal/linear"
)

// writeOverflowQueue fills q with a walk that terminates above its last state, numbered by a permutation.
// It returns the exact expected number of steps from the first state.
func writeOverflowQueue(q *linear.Matrix, numbers []int, up, down float64) float64 {
	q.Reset()
	for number := range numbers {
		level, leak := slices.Index(numbers, number), 0.0
		q.Add(int32(numbers[max(level-1, 0)]), down)
		if level+1 < len(numbers) {
			q.Add(int32(numbers[level+1]), up)
		} else {
			leak = up
		}
		q.EndRow(leak)
	}
	total, climb := new(big.Rat), new(big.Rat) // climb is the expected time from one level to the next
	for range numbers {
		climb.Mul(climb, new(big.Rat).SetFloat64(down))
		climb.Add(climb, big.NewRat(1, 1))
		total.Add(total, climb.Quo(climb, new(big.Rat).SetFloat64(up)))
	}
	steps, _ := total.Float64()
	return steps
}

func TestComputeTotalOnSlowChains(t *testing.T) {
	for _, n := range []int{5, 33, 45, 100, 400} { // up to 1e190 steps
		for seed := range uint64(4) {
			t.Run(fmt.Sprint(n, " states, seed ", seed), func(t *testing.T) {
				var q linear.Matrix
				numbers := rand.New(rand.NewPCG(seed, 1)).Perm(n)
				expected := writeOverflowQueue(&q, numbers, 0.25, 0.75)
				start := make([]float64, n)
				start[numbers[0]] = 1
				getTolerance := func(total float64) float64 { return 1e-11 * total }
				actual, errorBound, err := linear.NewSolver(&q, 1).ComputeTotal(
					t.Context(), start, slices.Repeat([]float64{1}, n), make([]float64, n), getTolerance)
				if err != nil || !(math.Abs(actual-expected) <= errorBound && errorBound <= getTolerance(expected)) {
					t.Errorf("total = %v ± %v, expected %v; error %v", actual, errorBound, expected, err)
				}
			})
		}
	}
}

// In a chain whose right side is built from a known integer solution, every number is exact.
func TestComputeTotalBoundsItsErrorOnExpanders(t *testing.T) {
	const n = 3000
	for _, discount := range []float64{0.5, 1 - 0x1p-10, 1 - 0x1p-30} {
		for _, largest := range []float64{1, 0x1p20} {
			var q linear.Matrix
			q.Reset()
			random := rand.New(rand.NewPCG(3, 1))
			solution, b := make([]float64, n), make([]float64, n)
			for i := range solution {
				solution[i] = float64(1 + random.IntN(8))
			}
			solution[n-1] *= largest
			for i := range b {
				b[i] = solution[i]
				for range 4 {
					j := random.IntN(n - 1)
					q.Add(int32(j), discount/4)
					b[i] -= discount / 4 * solution[j]
				}
				q.EndRow(1 - discount)
			}
			start := make([]float64, n)
			start[0] = 1
			actual, errorBound, err := linear.NewSolver(&q, discount).ComputeTotal(
				t.Context(), start, b, make([]float64, n), func(float64) float64 { return 0 })
			maxError := 1e-13 / (1 - discount) // the amounts, of both signs, total about 1/(1 − discount) in magnitude
			if err != nil || !(math.Abs(actual-solution[0]) <= errorBound && errorBound <= maxError) {
				t.Errorf("discount %v, largest %v: total = %v ± %v, expected %v; error %v", discount, largest, actual, errorBound, solution[0], err)
			}
		}
	}
}

func TestBoundVisitErrorsCoversAWrongSolution(t *testing.T) {
	const n, discount = 10, 0.5
	var q linear.Matrix
	q.Reset()
	for i := range n {
		q.Add(int32((i+1)%n), discount)
		q.EndRow(1 - discount)
	}
	start, visits := slices.Repeat([]float64{1}, n), make([]float64, n)
	solver := linear.NewSolver(&q, discount)
	if err := solver.SolveTransposed(t.Context(), start, visits, 0); err != nil {
		t.Fatal(err)
	}
	visits[3] += 0.125
	byRow, remainder, err := solver.BoundVisitErrors(t.Context(), start, visits)
	if err != nil || byRow[3]+remainder < 0.125 || byRow[3]+remainder > 0.25 {
		t.Errorf("the bound in row 3 is %v + %v, expected about 0.125; error %v", byRow[3], remainder, err)
	}
}
