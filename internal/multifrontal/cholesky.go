package multifrontal

import (
	"context"
	"math"

	"github.com/crlkit/lab/internal/arrays"
	"github.com/crlkit/lab/internal/dense"
	"github.com/crlkit/lab/internal/parallel"
)

// Cholesky is the factorization LLᵀ of a symmetric positive semidefinite matrix. The zero value is ready for Factor.
// A pivot that is not positive marks a dependent row, whose unknown the solves set to 0.
type Cholesky struct{ panels }

// Locate returns the index of the entries (i, j) and (j, i) in the slice that Cholesky.Factor passes to load,
// or −1 if they are outside the filled pattern.
func (a *Analysis) Locate(i, j int32) int {
	return a.locateEntry(min(a.rank[i], a.rank[j]), max(a.rank[i], a.rank[j]))
}

// Factor factors a matrix, reusing c's memory. load receives zeros, from which it must subtract the matrix's entries.
// The only error is the context's.
func (c *Cholesky) Factor(ctx context.Context, a *Analysis, load func(negated []float64)) error {
	c.analysis, c.upper = a, arrays.Zeros(c.upper, a.Entries/2)
	load(c.upper)
	return c.eliminateAll(ctx, nil, eliminateSymmetricFront)
}

func eliminateSymmetricFront(f front) error {
	p, m, upper := f.pivots, f.size, f.upper
	for block := 0; block < p; block += blockPivots {
		rows := min(blockPivots, p-block)
		dense.AddProduct(rows, m-1-block, block, upper[block:], m, upper[block:], m, upper[block*m+block:], m)
		for k := block; k < block+rows; k++ {
			row, above := upper[k*m+k:(k+1)*m-1], upper[block*m+k:]
			dense.AddProduct(1, len(row), k-block, above, m, above, m, row, m)
			root := math.Inf(1)
			if row[0] < 0 {
				root = math.Sqrt(-row[0])
			}
			dense.Divide(row, root)
			row[0] = root
		}
	}
	border := m - p
	if border*border*p < 8*minTaskWork {
		dense.AddUpperProduct(border-1, border-1, p, upper[p:], m, f.update, border)
		return nil
	}
	update := f.update
	parallel.Ranges(border-1, rowsPerPiece, func(_, lo, hi int) {
		dense.AddUpperProduct(hi-lo, border-1-lo, p, upper[p+lo:], m, update[lo*border+lo:], border)
	})
	return nil
}

// SolveLower replaces x by L⁻¹x.
func (c *Cholesky) SolveLower(x []float64) { c.substituteForward(c.upper, true, x) }

// SolveUpper replaces x by L⁻ᵀx.
func (c *Cholesky) SolveUpper(x []float64) { c.substituteBackward(c.upper, true, x) }

// SolveLowerMatrix is SolveLower for each column of a row-major matrix x of the given width.
func (c *Cholesky) SolveLowerMatrix(x []float64, width int) {
	a := c.analysis
	local := make([]float64, a.maxFront*width)
	for _, s := range a.supernodes {
		p, m, upper := int(s.pivots), int(s.size), c.upper[s.panel:]
		nodes := a.nodes[s.index:][:m-1]
		for i, v := range nodes {
			copy(local[i*width:], x[int(v)*width:][:width])
		}
		for block := 0; block < p; block += blockPivots {
			rows := min(blockPivots, p-block)
			dense.AddProduct(rows, width, block, upper[block:], m, local, width, local[block*width:], width)
			for k := block; k < block+rows; k++ {
				row := local[k*width:][:width]
				dense.AddProduct(1, width, k-block, upper[block*m+k:], m, local[block*width:], width, row, width)
				dense.Divide(row, upper[k*m+k])
			}
		}
		dense.AddProduct(m-1-p, width, p, upper[p:], m, local, width, local[p*width:], width)
		for i, v := range nodes {
			copy(x[int(v)*width:], local[i*width:][:width])
		}
	}
}
