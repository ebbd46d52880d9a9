package interior

import (
	"math"
	"slices"

	"github.com/crlkit/lab/internal/arrays"
	"github.com/crlkit/lab/internal/dense"
	"github.com/crlkit/lab/internal/sparse"
)

// standardForm is the program: minimize c · x subject to Ax = b and x ≥ 0, scaled so that the initial point is x = 1.
// The rows are the states and then the working constraints. The columns are the choices and then the slacks.
type standardForm struct {
	*evaluator
	working                 []int // the sparse constraints come first
	b, c                    []float64
	columns, rows           sparse.Rows // the sparse rows of A, by column and by row
	denseRows               []float64   // the other rows of A, stored by column
	sparseCount, denseCount int         // of rows
	// scale is the occupancy or the slack that x = 1 stands for. The latter is also the divisor of the slack's row.
	scale []float64
	zeros []float64
}

func newStandardForm(e *evaluator, working []int, occupancy []float64, isAllDense bool) *standardForm {
	stateCount, choiceCount := len(e.Start), len(e.Source)
	columnCount := choiceCount + len(working)
	lp := &standardForm{
		evaluator: e, working: working, b: make([]float64, stateCount), c: make([]float64, columnCount),
		scale: slices.Clone(occupancy), zeros: make([]float64, columnCount),
	}
	for j, source := range e.Source {
		lp.c[j] = -e.Reward[source] * occupancy[j]
	}
	bySource := e.sumBySource(occupancy)
	for _, k := range working {
		_, magnitude := e.constraints[k].measureSlack(bySource)
		lp.scale, lp.b = append(lp.scale, magnitude), append(lp.b, e.constraints[k].budget/magnitude)
		if isAllDense || e.constraints[k].isDense {
			lp.denseCount++
		}
	}
	lp.sparseCount = len(lp.b) - lp.denseCount
	lp.buildSparseRows()
	lp.buildDenseRows()
	return lp
}

func (lp *standardForm) buildSparseRows() {
	stateCount, choiceCount := len(lp.Start), len(lp.Source)
	costs := sparse.Rows{First: []int32{0}}
	for _, k := range lp.working[:lp.sparseCount-stateCount] {
		c := &lp.constraints[k]
		for i, amount := range c.amounts {
			if amount != 0 {
				costs.Column, costs.Entry = append(costs.Column, int32(c.offset+i)), append(costs.Entry, amount)
			}
		}
		costs.First = append(costs.First, int32(len(costs.Column)))
	}
	costs = transpose(costs, len(lp.Reward))
	visits := make([]float64, stateCount) // the divisors of the states' rows
	for state := range visits {
		visits[state] = arrays.Sum(lp.getChoices(lp.scale, state))
		lp.b[state] = lp.Start[state] / visits[state]
	}
	size := len(lp.c) + len(lp.Transitions.Column) + len(costs.Column)
	a := sparse.Rows{First: make([]int32, 1, len(lp.c)+1), Column: make([]int32, 0, size), Entry: make([]float64, 0, size)}
	addEntry := func(row int, entry float64) {
		a.Column, a.Entry = append(a.Column, int32(row)), append(a.Entry, dropNegligible(entry))
	}
	for state := range stateCount {
		for j := int(lp.FirstChoice[state]); j < int(lp.FirstChoice[state+1]); j++ {
			next, probabilities := lp.Transitions.Row(j)
			addEntry(state, (lp.Exit[j]+arrays.Sum(probabilities))*lp.scale[j]/visits[state])
			for e, to := range next {
				addEntry(int(to), -probabilities[e]*lp.scale[j]/visits[to])
			}
			indices, amounts := costs.Row(int(lp.Source[j]))
			for e, i := range indices {
				addEntry(stateCount+int(i), amounts[e]*lp.scale[j]/lp.scale[choiceCount+int(i)])
			}
			a.First = append(a.First, int32(len(a.Column)))
		}
	}
	for row := stateCount; row < len(lp.b); row++ {
		if row < lp.sparseCount {
			addEntry(row, 1)
		}
		a.First = append(a.First, int32(len(a.Column)))
	}
	lp.columns, lp.rows = a, transpose(a, lp.sparseCount)
}

func (lp *standardForm) buildDenseRows() {
	width, firstSlack := lp.denseCount, len(lp.c)-lp.denseCount
	lp.denseRows = make([]float64, len(lp.c)*width)
	for j, source := range lp.Source {
		for i, k := range lp.working[len(lp.working)-width:] {
			lp.denseRows[j*width+i] = dropNegligible(lp.Costs[k][source] * lp.scale[j] / lp.scale[firstSlack+i])
		}
	}
	for i := range width {
		lp.denseRows[(firstSlack+i)*width+i] = 1
	}
}

// dropNegligible returns 0 for a scaled entry so small that products with it could be subnormal.
func dropNegligible(entry float64) float64 {
	if math.Abs(entry) < 1e-60 {
		return 0
	}
	return entry
}

// multiply sets y to Ax.
func (lp *standardForm) multiply(x, y []float64) {
	lp.rows.Multiply(lp.zeros, x, y)
	clear(y[lp.sparseCount:])
	addWeightedRows(y[lp.sparseCount:], x, lp.denseRows)
}

// multiplyTransposed sets x to Aᵀy.
func (lp *standardForm) multiplyTransposed(y, x []float64) {
	lp.columns.Multiply(lp.zeros, y, x)
	addRowProducts(x, lp.denseRows, y[lp.sparseCount:])
}

// addWeightedRows adds Mᵀx to y, for a row-major matrix M.
func addWeightedRows(y, x, matrix []float64) {
	const blockRows = 16
	for i := 0; i < len(x) && len(y) > 0; i += blockRows {
		dense.AddProduct(1, len(y), min(blockRows, len(x)-i), x[i:], 1, matrix[i*len(y):], len(y), y, len(y))
	}
}

// addRowProducts adds Mx to y, for a row-major matrix M.
func addRowProducts(y, matrix, x []float64) {
	for i := 0; i < len(y) && len(x) > 0; i++ {
		y[i] += dense.Dot(x, matrix[i*len(x):])
	}
}

func transpose(a sparse.Rows, columnCount int) sparse.Rows {
	first := make([]int32, columnCount+2)
	for _, j := range a.Column {
		first[j+2]++
	}
	for j := range columnCount {
		first[j+2] += first[j+1]
	}
	t := sparse.Rows{First: first[:columnCount+1], Column: make([]int32, len(a.Column)), Entry: make([]float64, len(a.Column))}
	for i := range len(a.First) - 1 {
		columns, entries := a.Row(i)
		for e, j := range columns {
			t.Column[first[j+1]], t.Entry[first[j+1]] = int32(i), entries[e]
			first[j+1]++
		}
	}
	return t
}
