package multifrontal

import (
	"math"
	"testing"
)

// TestCholeskyMatchesElimination factors symmetric chains, which Factors solves by another algorithm.
func TestCholeskyMatchesElimination(t *testing.T) {
	var c Cholesky
	for name := range patterns {
		t.Run(name, func(t *testing.T) {
			const n, width = 1500, 3
			q, leak, b := generateSystem(name, n, 0.1)
			g := symmetrize(graph{q.First, q.Column})
			getWeight := func(i, j int32) float64 { return 1 + float64((i+j)%7) }
			q.First, q.Column, q.Entry = g.first, g.to, nil
			for i := range int32(n) {
				for _, j := range g.getNeighbors(i) {
					q.Entry = append(q.Entry, getWeight(i, j))
				}
			}
			var f Factors
			factorSystem(t, &f, q, leak)
			expected := make([]float64, n)
			f.Solve(b, expected)

			a := f.analysis
			err := c.Factor(t.Context(), a, func(negated []float64) {
				for i := range int32(n) {
					negated[a.Locate(i, i)] -= leak[i]
					for _, j := range g.getNeighbors(i) {
						negated[a.Locate(i, i)] -= getWeight(i, j)
						negated[a.Locate(i, j)] = getWeight(i, j)
					}
				}
			})
			if err != nil {
				t.Fatal(err)
			}
			matrix, column := make([]float64, n*width), make([]float64, n)
			for i := range b {
				matrix[i*width+1] = b[i]
			}
			c.SolveLowerMatrix(matrix, width)
			for i := range b {
				column[i] = matrix[i*width+1]
			}
			c.SolveLower(b)
			checkRelativeError(t, "SolveLowerMatrix", column, b, 1e-13)
			c.SolveUpper(b)
			checkRelativeError(t, "x", b, expected, 1e-11)
		})
	}
}

func TestCholeskyZeroesDependentRow(t *testing.T) {
	a, err := Analyze(t.Context(), []int32{0, 1, 1}, []int32{1}, math.Inf(1))
	if err != nil {
		t.Fatal(err)
	}
	var c Cholesky
	err = c.Factor(t.Context(), a, func(negated []float64) {
		negated[a.Locate(0, 0)], negated[a.Locate(0, 1)], negated[a.Locate(1, 1)] = -4, -4, -4
	})
	x := []float64{8, 8}
	c.SolveLower(x)
	c.SolveUpper(x)
	if err != nil || x[0] != 2 || x[1] != 0 {
		t.Errorf("x = %v with error %v, expected [2 0]", x, err)
	}
}
