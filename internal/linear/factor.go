package linear

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/crlkit/lab/internal/arrays"
	"github.com/crlkit/lab/internal/multifrontal"
	"github.com/crlkit/lab/internal/sparse"
)

var errTooDense = errors.New("the factors exceed their work limit")

// factors is a complete or incomplete LU factorization of I − Q, computed row by row.
//
// States are eliminated in depth-first postorder, so an acyclic chain, a long cycle and a walk on a line
// all factor with no fill. Each pivot is a sum of probabilities, so nothing cancels.
type factors struct {
	order, rank []int32
	// Row r belongs to state order[r]. lower holds what it sends to states eliminated before it,
	// upper where it next lands among those after it, and stay its expected visits until then.
	lower, upper Matrix
	stay         []float64

	mass           []float64 // by rank, of the row being eliminated
	earlier, later []int32   // the ranks with mass; earlier is in descending order
	work           int
}

// fill says how much a factorization keeps.
type fill struct {
	drop  float64 // smaller probabilities are dropped from crowded rows
	width int     // the most entries in a row of upper
}

// sparseRow is the length up to which a row keeps every entry.
const sparseRow = 4

// factor fails with errTooDense once it has made more than maxWork updates.
func (f *factors) factor(ctx context.Context, q *Matrix, keep fill, maxWork int) error {
	n := q.Len()
	f.order = q.Digraph().Postorder(nil)
	f.rank, f.stay, f.mass = arrays.Resized(f.rank, n), arrays.Resized(f.stay, n), arrays.Zeros(f.mass, n)
	for r, state := range f.order {
		f.rank[state] = int32(r)
	}
	f.lower.Reset()
	f.upper.Reset()
	f.work = 0
	for r, state := range f.order {
		if r%256 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		column, entry := q.Row(int(state))
		f.spread(int32(r), column, entry, 1)
		if !f.finishRow(r, f.eliminateEarlier(int32(r), q.Leak[state], keep), keep) {
			return ErrSingular
		}
		if f.work > maxWork {
			return errTooDense
		}
	}
	return nil
}

// eliminateEarlier passes the mass of row r through the states eliminated before it, and returns the row's leak.
func (f *factors) eliminateEarlier(r int32, leak float64, keep fill) float64 {
	drop := keep.drop * (1 - f.mass[r])
	for taken := 0; len(f.earlier) > 0; taken++ {
		k := f.earlier[len(f.earlier)-1]
		f.earlier = f.earlier[:len(f.earlier)-1]
		mass := f.mass[k]
		f.mass[k] = 0
		columns, weights := f.upper.Row(int(k))
		if mass < drop && taken >= sparseRow && len(columns) > 0 {
			leak += mass
			continue
		}
		leak += mass * f.upper.Leak[k]
		f.lower.Add(f.order[k], mass)
		f.spread(r, columns, weights, mass)
	}
	f.lower.First = append(f.lower.First, int32(len(f.lower.Column)))
	return leak
}

// finishRow writes row r of upper, and reports whether its pivot is in range.
func (f *factors) finishRow(r int, leak float64, keep fill) bool {
	outflow := leak
	for _, k := range f.later {
		outflow += f.mass[k]
	}
	f.stay[r], f.mass[r] = 1/outflow, 0
	if len(f.later) > keep.width {
		slices.SortFunc(f.later, func(a, b int32) int { return cmp.Compare(f.mass[b], f.mass[a]) })
	}
	for i, k := range f.later {
		if weight := f.mass[k] / outflow; i < keep.width && (weight >= keep.drop || len(f.later) <= sparseRow) {
			f.upper.Add(f.order[k], weight)
		} else {
			leak += f.mass[k]
		}
		f.mass[k] = 0
	}
	f.later = f.later[:0]
	f.upper.EndRow(flush(leak / outflow))
	return outflow > underflow
}

// spread adds scale × a row to the row of rank r.
func (f *factors) spread(r int32, column []int32, entry []float64, scale float64) {
	f.work += len(column)
	for e, state := range column {
		k, mass := f.rank[state], scale*entry[e]
		if mass < underflow {
			continue
		}
		if f.mass[k] == 0 && k > r {
			f.later = append(f.later, k)
		} else if f.mass[k] == 0 && k < r {
			i := len(f.earlier)
			for f.earlier = append(f.earlier, k); i > 0 && f.earlier[i-1] < k; i-- {
				f.earlier[i] = f.earlier[i-1]
			}
			f.earlier[i] = k
			f.work += len(f.earlier) - i - 1
		}
		f.mass[k] += mass
	}
}

func (f *factors) Forward(b, c []float64) {
	for r, state := range f.order {
		column, entry := f.lower.Row(r)
		c[state] = flush(f.stay[r] * (b[state] + sparse.Dot(column, entry, c)))
	}
}

func (f *factors) UpperRows() iter.Seq[multifrontal.UpperRow] {
	return func(yield func(multifrontal.UpperRow) bool) {
		for r, state := range slices.Backward(f.order) {
			columns, weights := f.upper.Row(r)
			if !yield(multifrontal.UpperRow{Node: state, Columns: columns, Entries: weights, Exit: f.upper.Leak[r]}) {
				return
			}
		}
	}
}

func (f *factors) Solve(b, x []float64) {
	f.Forward(b, x)
	for r, state := range slices.Backward(f.order) {
		column, entry := f.upper.Row(r)
		x[state] = flush(x[state] + sparse.Dot(column, entry, x))
	}
}

func (f *factors) SolveTransposed(b, x []float64) {
	copy(x, b)
	for r, state := range f.order {
		column, entry := f.upper.Row(r)
		scatter(column, entry, flush(x[state]), x)
	}
	for r, state := range slices.Backward(f.order) {
		x[state] = flush(x[state] * f.stay[r])
		column, entry := f.lower.Row(r)
		scatter(column, entry, x[state], x)
	}
}

// scatter adds scale × entry[e] to y[column[e]].
func scatter(column []int32, entry []float64, scale float64, y []float64) {
	entry = entry[:len(column)]
	for e, j := range column {
		y[j] += scale * entry[e]
	}
}

// underflow is the magnitude below which a number is flushed to 0, since subnormal arithmetic is slow.
const underflow = 1e-290

func flush(x float64) float64 {
	if math.Abs(x) < underflow {
		return 0
	}
	return x
}
