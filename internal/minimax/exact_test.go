package minimax

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/crlkit/lab/internal/testkit"
)

// drawMatrix returns small integers, of which about one in four is scaled by up to 10^maxExponent.
func drawMatrix(rng *rand.Rand, rows, cols, maxExponent int) *Matrix {
	m := &Matrix{Rows: rows, Cols: cols, Data: make([]float64, rows*cols)}
	for cell := range m.Data {
		m.Data[cell] = float64(rng.IntN(9) - 4)
		if rng.IntN(4) == 0 {
			m.Data[cell] *= math.Pow10(rng.IntN(maxExponent + 1))
		}
	}
	return m
}

// computeRationalDot returns the dot product of weights and entries, and that of their magnitudes.
func computeRationalDot(weights, entries []float64) (total, magnitude float64) {
	var sum, term big.Rat
	for i, weight := range weights {
		sum.Add(&sum, term.Mul(new(big.Rat).SetFloat64(weight), new(big.Rat).SetFloat64(entries[i])))
		magnitude += math.Abs(weight * entries[i])
	}
	total, _ = sum.Float64()
	return total, magnitude
}

func TestValueSatisfiesDualityAtAnyDynamicRange(t *testing.T) {
	for seed := range uint64(testkit.Count(2000, 50000)) {
		rng := rand.New(rand.NewPCG(seed, 1))
		a := drawMatrix(rng, 1+rng.IntN(6), 1+rng.IntN(6), []int{0, 6, 12, 30, 90}[seed%5])
		var solver Solver
		if _, err := solver.Value(t.Context(), a); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		var transposed Matrix
		transposed.Transpose(a)
		valueMagnitude := a.SumPayoff(solver.X, solver.Y).Magnitude
		for cell := range a.Data {
			upper, rowMagnitude := computeRationalDot(solver.Y, a.Row(cell/a.Cols))
			lower, columnMagnitude := computeRationalDot(solver.X, transposed.Row(cell%a.Cols))
			if !(upper-lower <= 3*Tie*(valueMagnitude+rowMagnitude+columnMagnitude)) {
				t.Fatalf("seed %d: a row earns %v and a column concedes %v in %v", seed, upper, lower, a.ToRows())
			}
		}
	}
}

func TestSolveExactMatchesSolveFloat(t *testing.T) {
	for seed := range uint64(500) {
		rng := rand.New(rand.NewPCG(seed, 2))
		var program maximin
		program.reset(drawMatrix(rng, 2+rng.IntN(6), 1+rng.IntN(6), 0), rng.IntN(3))
		program.constraints = *drawMatrix(rng, program.constraints.Rows, program.constraints.Cols, 0)
		clear(program.constraints.Row(0)) // feasible
		for cell := range program.tolerances.Data {
			program.tolerances.Data[cell] = Tie
		}
		if solved, err := program.solveFloat(t.Context(), -4, 4); !solved {
			t.Fatalf("seed %d: no floating-point solution; error %v", seed, err)
		}
		expected := program.getValue()
		err := program.solveExact(t.Context())
		if err != nil || !program.isOptimal() || !testkit.Near(program.getValue(), expected, 1e-12) {
			t.Fatalf("seed %d: value %v, expected %v; error %v", seed, program.getValue(), expected, err)
		}
	}
}

func TestCorrelatedHasNoRegretAtAnyDynamicRange(t *testing.T) {
	for seed := range uint64(testkit.Count(1000, 20000)) {
		rng := rand.New(rand.NewPCG(seed, 3))
		rows, cols, maxExponent := 1+rng.IntN(4), 1+rng.IntN(4), []int{0, 6, 12, 30}[seed%4]
		a, b := drawMatrix(rng, rows, cols, maxExponent), drawMatrix(rng, rows, cols, maxExponent)
		safe, sigma := make([]bool, rows*cols), make([]float64, rows*cols)
		for cell := range safe {
			safe[cell] = cell == 0 || rng.IntN(5) > 0
		}
		if err := new(Solver).Correlated(t.Context(), a, b, safe, sigma); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for deviation := range rows + cols {
			var obeying, deviating Sum
			for cell, probability := range sigma {
				payoffs, target := a, deviation*cols+cell%cols
				if deviation >= rows {
					payoffs, target = b, cell/cols*cols+deviation-rows
				}
				if safe[target] {
					obeying, deviating = obeying.Add(probability*payoffs.Data[cell]), deviating.Add(probability*payoffs.Data[target])
				}
			}
			if deviating.Total-obeying.Total > 4*Tie*(obeying.Magnitude+deviating.Magnitude) {
				t.Fatalf("seed %d: deviation %d earns %v, above %v", seed, deviation, deviating.Total, obeying.Total)
			}
		}
	}
}
