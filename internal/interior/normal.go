package interior

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/dense"
	"github.com/crlkit/lab/internal/multifrontal"
	"github.com/crlkit/lab/internal/vector"
)

// regularization is the relative increase of the diagonal, which keeps the pivots of nearly dependent rows above their rounding error.
const regularization = 2 * 0x1p-52

// normalEquations solves systems with the matrix A·diag(weights)·Aᵀ.
// The sparse rows of A are factored first, and the dense rows through their Schur complement.
type normalEquations struct {
	lp                      *standardForm
	analysis, denseAnalysis *multifrontal.Analysis
	factor, denseFactor     multifrontal.Cholesky
	pairOffsets             []int32   // for each column and each pair of its entries: the index of their product in the factor
	coupling                []float64 // −L⁻¹ times the block of sparse rows and dense columns
	schur                   []float64 // the negated Schur complement
	isTrusted               bool      // one step has been found to suffice with the current factors
	weights                 []float64

	residual []float64
	searches []searchDirection
}

func newNormalEquations(ctx context.Context, lp *standardForm, maxWork float64) (*normalEquations, error) {
	// pairWork is the cost of assembling one product of two entries, in multiply-adds of the dense kernel.
	const pairWork = 20
	pairCount := 0
	for j := range lp.c {
		rows, _ := lp.columns.Row(j)
		pairCount += len(rows) * (len(rows) + 1) / 2
	}
	denseWork := float64(len(lp.denseRows)) * (pairWork + float64(lp.denseCount)/2)
	if maxWork -= pairWork*float64(pairCount) + denseWork; maxWork < 0 || pairCount > math.MaxInt32/2 {
		return nil, multifrontal.ErrTooDense
	}
	first, to := lp.buildNormalPattern()
	analysis, err := multifrontal.Analyze(ctx, first, to, 2*maxWork)
	if err != nil {
		return nil, err
	}
	if analysis.Entries > math.MaxInt32 {
		return nil, multifrontal.ErrTooDense
	}
	width := lp.denseCount
	e := &normalEquations{
		lp: lp, analysis: analysis, pairOffsets: make([]int32, 0, pairCount),
		coupling: make([]float64, lp.sparseCount*width), schur: make([]float64, width*width),
	}
	e.residual = make([]float64, len(lp.b))
	var previous []int32
	for j := range lp.c {
		rows, _ := lp.columns.Row(j)
		if slices.Equal(rows, previous) {
			e.pairOffsets = append(e.pairOffsets, e.pairOffsets[len(e.pairOffsets)-len(rows)*(len(rows)+1)/2:]...)
			continue
		}
		for i, row := range rows {
			for _, other := range rows[:i+1] {
				e.pairOffsets = append(e.pairOffsets, int32(analysis.Locate(row, other)))
			}
		}
		previous = rows
	}
	first, to = []int32{0}, nil
	for i := range int32(width) {
		for j := range i {
			to = append(to, j)
		}
		first = append(first, int32(len(to)))
	}
	e.denseAnalysis, err = multifrontal.Analyze(ctx, first, to, math.Inf(1))
	return e, err
}

// buildNormalPattern returns the strict lower triangle of the pattern of AAᵀ on the sparse rows.
func (lp *standardForm) buildNormalPattern() (first, to []int32) {
	first = make([]int32, 1, lp.sparseCount+1)
	lastSeen := make([]int32, lp.sparseCount)
	for i := range int32(lp.sparseCount) {
		columns, _ := lp.rows.Row(int(i))
		for _, j := range columns {
			rows, _ := lp.columns.Row(int(j))
			for _, other := range rows {
				if other < i && lastSeen[other] != i {
					lastSeen[other], to = i, append(to, other)
				}
			}
		}
		first = append(first, int32(len(to)))
	}
	return first, to
}

func (e *normalEquations) factorMatrix(ctx context.Context, weights []float64) error {
	e.weights, e.isTrusted = weights, false
	err := e.factor.Factor(ctx, e.analysis, func(negated []float64) {
		offsets := e.pairOffsets
		for j, weight := range weights {
			_, entries := e.lp.columns.Row(j)
			for i, entry := range entries {
				scaled := weight * entry
				for l, offset := range offsets[:i] {
					negated[offset] -= scaled * entries[l]
				}
				negated[offsets[i]] -= scaled * entry * (1 + regularization)
				offsets = offsets[i+1:]
			}
		}
	})
	if err != nil || e.lp.denseCount == 0 {
		return err
	}
	e.formSchurComplement(weights)
	return e.factorSchurComplement(ctx)
}

func (e *normalEquations) factorSchurComplement(ctx context.Context) error {
	return e.denseFactor.Factor(ctx, e.denseAnalysis, func(negated []float64) {
		width := int32(e.lp.denseCount)
		for i := range width {
			for j := i; j < width; j++ {
				negated[e.denseAnalysis.Locate(i, j)] = e.schur[i*width+j]
			}
		}
	})
}

func (e *normalEquations) formSchurComplement(weights []float64) {
	const blockRows = 64
	lp, width := e.lp, e.lp.denseCount
	clear(e.coupling)
	clear(e.schur)
	block := make([]float64, blockRows*width)
	for lo := 0; lo < len(weights); lo += blockRows {
		clear(block)
		count := min(blockRows, len(weights)-lo)
		for i, weight := range weights[lo:][:count] {
			costs := lp.denseRows[(lo+i)*width:][:width]
			vector.Add(block[i*width:], costs, math.Sqrt(weight))
			rows, entries := lp.columns.Row(lo + i)
			for l, row := range rows {
				dense.AddProduct(1, width, 1, []float64{-weight * entries[l]}, 1, costs, width, e.coupling[int(row)*width:], width)
			}
		}
		dense.AddUpperProduct(width, width, count, block, width, e.schur, width)
	}
	for i := range width {
		e.schur[i*width+i] *= 1 + regularization
	}
	floats.Scale(-1, e.schur)
	e.factor.SolveLowerMatrix(e.coupling, width)
	for lo := 0; lo < lp.sparseCount; lo += blockRows {
		dense.AddUpperProduct(width, width, min(blockRows, lp.sparseCount-lo), e.coupling[lo*width:], width, e.schur, width)
	}
}

// project adds weights·Aᵀy to d.x so that A·d.x = target within tolerance. It sets d.y to y, and d.z to Aᵀy.
//
// It runs up to maxSteps of preconditioned conjugate gradients. One usually suffices, but the factorization
// loses the pivot of a constraint that the flow equations nearly determine, and further steps recover it.
func (e *normalEquations) project(d *direction, target []float64, tolerance float64, maxSteps int) {
	// restartRatio is the reduction of the error after which rounding makes the earlier search directions stale.
	const restartRatio, trustedRatio = 1e-4, 1e-2
	clear(d.y)
	clear(d.z)
	basisSize, restartError := 0, math.Inf(1)
	for step := 0; ; step++ {
		if step == 1 && e.isTrusted {
			d.isAccurate = true
			return
		}
		e.lp.multiply(d.x, e.residual)
		floats.SubTo(e.residual, target, e.residual)
		maxError := findMaxMagnitude(e.residual)
		d.isAccurate, e.isTrusted = maxError <= tolerance, e.isTrusted || step == 1 && maxError <= trustedRatio*tolerance
		if step > 0 && d.isAccurate || step == maxSteps {
			return
		}
		if maxError < restartError {
			basisSize, restartError = 0, restartRatio*maxError
		}
		if basisSize == len(e.searches) {
			e.searches = append(e.searches, searchDirection{direction: newDirection(e.lp)})
		}
		earlierSearches, s := e.searches[:basisSize], &e.searches[basisSize]
		basisSize++
		copy(s.y, e.residual)
		e.solveFactored(s.y)
		e.lp.multiplyTransposed(s.y, s.z)
		for _, earlier := range earlierSearches {
			overlap := dense.Dot(earlier.x, s.z) / earlier.squaredNorm
			vector.Add(s.y, earlier.y, -overlap)
			vector.Add(s.z, earlier.z, -overlap)
		}
		for j, weight := range e.weights {
			s.x[j] = weight * s.z[j]
		}
		s.squaredNorm = dense.Dot(s.x, s.z)
		length := dense.Dot(e.residual, s.y) / s.squaredNorm
		if math.IsNaN(length) || math.IsInf(length, 0) {
			return
		}
		vector.Add(d.x, s.x, length)
		vector.Add(d.y, s.y, length)
		vector.Add(d.z, s.z, length)
	}
}

// findMaxMagnitude returns the largest |x[i]|, or NaN if there is one.
func findMaxMagnitude(x []float64) float64 {
	var bits uint64
	for _, entry := range x {
		bits = max(bits, math.Float64bits(entry)<<1)
	}
	return math.Float64frombits(bits >> 1)
}

// orthogonalize subtracts from each dense row its projection onto the sparse rows, under the weights last factored.
// That leaves the program equivalent, and removes the cancellation from the Schur complement.
func (e *normalEquations) orthogonalize() {
	lp, width := e.lp, e.lp.denseCount
	y, projection := make([]float64, lp.sparseCount), make([]float64, len(lp.c))
	for k := range width {
		for i := range y {
			y[i] = e.coupling[i*width+k]
		}
		e.factor.SolveUpper(y)
		lp.columns.Multiply(lp.zeros, y, projection)
		for j, entry := range projection {
			lp.denseRows[j*width+k] = dropNegligible(lp.denseRows[j*width+k] + entry)
		}
		lp.b[lp.sparseCount+k] += dense.Dot(y, lp.b)
	}
}

// decorrelate replaces the dense rows by combinations of them that are nearly orthogonal under the weights last factored,
// and have unit magnitude at x. It repairs the pivots of active constraints that nearly depend on each other.
func (e *normalEquations) decorrelate(ctx context.Context, x []float64) error {
	const safeRegularization = 1e-12 // keeps every pivot positive
	lp, width := e.lp, e.lp.denseCount
	for i := range width {
		e.schur[i*width+i] *= 1 + safeRegularization
	}
	if err := e.factorSchurComplement(ctx); err != nil {
		return err
	}
	magnitudes := make([]float64, width)
	for j := range x {
		column := lp.denseRows[j*width:][:width]
		e.denseFactor.SolveLower(column)
		for i, entry := range column {
			magnitudes[i] += math.Abs(entry) * x[j]
		}
	}
	floats.Scale(1/floats.Max(x), magnitudes)
	e.denseFactor.SolveLower(lp.b[lp.sparseCount:])
	floats.Div(lp.b[lp.sparseCount:], magnitudes)
	for column := range slices.Chunk(lp.denseRows, width) {
		floats.Div(column, magnitudes)
	}
	return nil
}

// searchDirection holds y, z = Aᵀy and x = weights·z.
type searchDirection struct {
	direction
	squaredNorm float64 // x · z
}

// solveFactored replaces the right-hand side y by the solution that the factors give.
func (e *normalEquations) solveFactored(y []float64) {
	sparsePart, densePart := y[:e.lp.sparseCount], y[e.lp.sparseCount:]
	e.factor.SolveLower(sparsePart)
	if len(densePart) > 0 {
		addWeightedRows(densePart, sparsePart, e.coupling)
		e.denseFactor.SolveLower(densePart)
		e.denseFactor.SolveUpper(densePart)
		addRowProducts(sparsePart, e.coupling, densePart)
	}
	e.factor.SolveUpper(sparsePart)
}
