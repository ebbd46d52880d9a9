package multifrontal

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/crlkit/lab/internal/arrays"
	"github.com/crlkit/lab/internal/dense"
	"github.com/crlkit/lab/internal/parallel"
	"github.com/crlkit/lab/internal/sparse"
)

const (
	// blockPivots is the number of pivot rows that are updated by one matrix product.
	blockPivots = 8
	// maxScalarFront is the largest front for which scalar loops are faster than calls to the dense kernels.
	maxScalarFront = 10
	// rowsPerPiece is the number of rows of a large update matrix that one goroutine computes.
	rowsPerPiece = 64
)

// Factors is the LU factorization of the system leak[i]·x[i] + Σ_{j≠i} q[i][j]·(x[i] − x[j]) = b[i].
// Solutions for b ≥ 0 have a small componentwise relative error, whatever the condition number.
// The zero value is ready for Factor. The solves may run concurrently, and their arguments may be the same slice.
type Factors struct {
	panels // upper holds each pivot, and after it the row divided by the pivot
	ones   []float64

	// The system last factored, if isValid, and by supernode whether the next one leaves its part of the factors unchanged.
	previous     sparse.Rows
	previousLeak []float64
	isValid      bool
	isCurrent    []bool
}

// Factor factors the system with q ≥ 0 and leak ≥ 0, reusing f's memory. It ignores the diagonal of q and sums duplicate entries.
// With the same analysis as last time, it skips the subtrees that no changed row touches, and gives the same bits.
// It returns ErrPattern, ErrSingular or the context's error, after which f is invalid until the next call.
func (f *Factors) Factor(ctx context.Context, a *Analysis, q sparse.Rows, leak []float64) error {
	if len(leak) != len(a.rank) || max(len(q.First), 1) != len(leak)+1 {
		return fmt.Errorf("%w: q has %d rows and leak has %d, expected %d", ErrPattern, len(q.First)-1, len(leak), len(a.rank))
	}
	f.clearStalePanels(a, q, leak)
	f.analysis, f.isValid = a, false
	for len(f.ones) < a.maxFront {
		f.ones = append(f.ones, 1)
	}
	var isOutside atomic.Bool
	parallel.Ranges(len(leak), 1<<14, func(_, lo, hi int) {
		if !f.loadRows(q, leak, lo, hi) {
			isOutside.Store(true)
		}
	})
	if isOutside.Load() {
		return ErrPattern
	}
	if err := f.eliminateAll(ctx, f.isCurrent, f.eliminateFront); err != nil || len(a.tasks) <= 1 {
		return err
	}
	end := q.First[len(leak)]
	f.previous.First, f.previous.Column = append(f.previous.First[:0], q.First...), append(f.previous.Column[:0], q.Column[:end]...)
	f.previous.Entry, f.previousLeak = append(f.previous.Entry[:0], q.Entry[:end]...), append(f.previousLeak[:0], leak...)
	f.isValid = true
	return nil
}

// clearStalePanels sets isCurrent for the tasks that hold no entry of a changed row, and zeroes the panels of all other supernodes.
func (f *Factors) clearStalePanels(a *Analysis, q sparse.Rows, leak []float64) {
	f.isCurrent = arrays.Zeros(f.isCurrent, len(a.supernodes))
	if !f.isValid || f.analysis != a {
		f.upper, f.lower = arrays.Zeros(f.upper, a.Entries/2), arrays.Zeros(f.lower, a.Entries/2)
		return
	}
	isChanged := make([]bool, len(a.supernodes))
	for i, row := range a.rank {
		columns, entries := q.Row(i)
		oldColumns, oldEntries := f.previous.Row(i)
		if leak[i] == f.previousLeak[i] && slices.Equal(entries, oldEntries) && slices.Equal(columns, oldColumns) {
			continue
		}
		isChanged[a.supernode[row]] = true
		for _, list := range [2][]int32{columns, oldColumns} {
			for _, j := range list {
				isChanged[a.supernode[min(row, a.rank[j])]] = true
			}
		}
	}
	for _, task := range a.tasks {
		isCurrent := !slices.Contains(isChanged[task[0]:task[1]], true)
		for s := task[0]; s < task[1]; s++ {
			f.isCurrent[s] = isCurrent
		}
	}
	for s, isCurrent := range f.isCurrent {
		if !isCurrent {
			stale := f.getFront(&a.supernodes[s])
			clear(stale.upper)
			clear(stale.lower)
		}
	}
}

// loadRows adds the rows lo ≤ i < hi to the panels, and reports whether their nonzero entries are in the pattern.
func (f *Factors) loadRows(q sparse.Rows, leak []float64, lo, hi int) bool {
	a := f.analysis
	for i := lo; i < hi; i++ {
		row := a.rank[i]
		if f.isCurrent[a.supernode[row]] {
			continue // the row is unchanged, and its entries lie in the same subtree
		}
		s := &a.supernodes[a.supernode[row]]
		f.upper[s.panel+int(row-s.firstRank+1)*int(s.size)-1] = leak[i]
		columns, entries := q.Row(i)
		for e, j := range columns {
			column, panel := a.rank[j], f.upper
			if column == row || entries[e] == 0 {
				continue
			}
			if column < row {
				if f.isCurrent[a.supernode[column]] {
					continue
				}
				panel = f.lower
			}
			offset := a.locateEntry(min(row, column), max(row, column))
			if offset < 0 {
				return false
			}
			panel[offset] += entries[e]
		}
	}
	return true
}

// eliminateFront is a blocked Crout elimination in which each pivot is the sum of the rest of its row.
func (f *Factors) eliminateFront(fr front) error {
	p, m, upper, lower := fr.pivots, fr.size, fr.upper, fr.lower
	if m <= maxScalarFront {
		return eliminateSmallFront(fr)
	}
	for block := 0; block < p; block += blockPivots {
		rows, corner := min(blockPivots, p-block), block*m+block
		dense.AddProduct(rows, m-block, block, lower[block:], m, upper[block:], m, upper[corner:], m)
		dense.AddProduct(rows, m-block-1, block, upper[block:], m, lower[block:], m, lower[corner:], m)
		for k := block; k < block+rows; k++ {
			row, column, above := upper[k*m+k+1:(k+1)*m], lower[k*m+k+1:(k+1)*m-1], block*m+k
			dense.AddProduct(1, len(row), k-block, lower[above:], m, upper[above+1:], m, row, m)
			dense.AddProduct(1, len(column), k-block, upper[above:], m, lower[above+1:], m, column, m)
			pivot := dense.Dot(row, f.ones)
			if !(pivot > 0) {
				return ErrSingular
			}
			upper[k*m+k] = pivot
			dense.Divide(row, pivot)
			dense.Divide(column, 1)
		}
	}
	border := m - p
	if border*border*p < 4*minTaskWork {
		dense.AddProduct(border-1, border, p, lower[p:], m, upper[p:], m, fr.update, border)
		return nil
	}
	update := fr.update
	parallel.Ranges(border-1, rowsPerPiece, func(_, lo, hi int) {
		dense.AddProduct(hi-lo, border, p, lower[p+lo:], m, upper[p:], m, update[lo*border:], border)
	})
	return nil
}

// eliminateSmallFront is a right-looking elimination that skips zeros.
func eliminateSmallFront(fr front) error {
	p, m := fr.pivots, fr.size
	for k := range p {
		row, column := fr.upper[k*m:][:m], fr.lower[k*m:][:m]
		pivot := 0.0
		for _, entry := range row[k+1:] {
			pivot += entry
		}
		if !(pivot > 0) {
			return ErrSingular
		}
		row[k] = pivot
		for j := k + 1; j < m; j++ {
			if row[j] != 0 {
				row[j] = dense.Flush(row[j] / pivot)
			}
		}
		for i := k + 1; i < m-1; i++ {
			if column[i] < dense.FlushThreshold {
				column[i] = 0
				continue
			}
			for j := k + 1; j < min(i, p); j++ {
				fr.lower[j*m+i] += column[i] * row[j]
			}
			if i < p {
				addScaled(fr.upper[i*m+i+1:], column[i], row[i+1:])
			} else {
				addScaled(fr.update[(i-p)*(m-p):], column[i], row[p:])
			}
		}
	}
	return nil
}

// Solve sets x to the solution for the right-hand side b.
func (f *Factors) Solve(b, x []float64) {
	f.Forward(b, x)
	f.substituteBackward(f.upper, false, x)
}

// SolveTransposed sets x to the solution of the transposed system for the right-hand side b.
func (f *Factors) SolveTransposed(b, x []float64) {
	copy(x, b)
	f.substituteForward(f.upper, false, x)
	f.substituteBackward(f.lower, true, x)
}

// Forward sets c so that the solution for b satisfies x[k] = c[k] + Σ_j u[k][j]·x[j], with the u of UpperRows.
func (f *Factors) Forward(b, c []float64) {
	copy(c, b)
	f.substituteForward(f.lower, true, c)
}

// UpperRow gives the probabilities with which the chain, started at Node, first reaches each node that is eliminated
// after Node, or leaks before it reaches any. They sum to 1 up to rounding. The slices are read-only.
type UpperRow struct {
	Node    int32
	Columns []int32
	Entries []float64 // may hold zeros
	Exit    float64
}

// UpperRows yields the rows of the upper factor in reverse order of elimination.
func (f *Factors) UpperRows() iter.Seq[UpperRow] {
	return func(yield func(UpperRow) bool) {
		for _, s := range slices.Backward(f.analysis.supernodes) {
			m := int(s.size)
			nodes := f.analysis.nodes[s.index:][:m-1]
			for k := int(s.pivots) - 1; k >= 0; k-- {
				row := f.upper[s.panel+k*m:][:m]
				if !yield(UpperRow{nodes[k], nodes[k+1:], row[k+1 : m-1], row[m-1]}) {
					return
				}
			}
		}
	}
}
