package linear

import (
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/internal/parallel"
)

// Precisions are the numbers of limbs that are tried in turn. The last spans the exponent range of float64.
var Precisions = [...]int{2, 6, 20}

// Negligible is the magnitude below which a residual is taken for the effect of underflow, and counts as 0.
const Negligible = 1e-250

// Extended is a vector in extended precision: each entry is the exact sum of its limbs, which descend in magnitude.
// A chain that takes T steps has values that differ by about 1/T of themselves, and a residual needs those differences.
type Extended struct {
	limbCount int
	limbs     []float64
	// resolution is the relative difference between entries that always counts as rounding error. It is 0 for a single limb.
	resolution float64
}

// wrap returns x as a vector of one limb, in the same memory.
func wrap(x []float64) Extended { return Extended{limbCount: 1, limbs: x} }

// NewExtended returns a copy of x with the given number of limbs.
func NewExtended(x []float64, limbCount int) Extended { return wrap(x).WithLimbs(limbCount) }

// WithLimbs returns a copy of x with at least as many limbs.
func (x Extended) WithLimbs(limbCount int) Extended {
	n := len(x.limbs) / x.limbCount
	const headroom = 1 << 12 // for the errors of a solve
	wider := Extended{limbCount, make([]float64, n*limbCount), headroom * math.Pow(epsilon, float64(limbCount))}
	for i := range int32(n) {
		copy(wider.entry(i), x.entry(i))
	}
	return wider
}

func (x Extended) entry(i int32) []float64 { return x.limbs[int(i)*x.limbCount:][:x.limbCount] }

// At returns entry i, rounded to float64.
func (x Extended) At(i int) float64 { return x.limbs[i*x.limbCount] }

// Add adds an amount to entry i.
func (x Extended) Add(i int, amount float64) { addTo(x.entry(int32(i)), amount) }

// GetResolution returns the part of row i's roundoff that more limbs would remove.
func (x Extended) GetResolution(i int) float64 { return x.resolution * math.Abs(x.At(i)) }

// twoSum returns the rounded sum and its exact error.
func twoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	taken := sum - a
	return sum, (a - (sum - taken)) + (b - taken)
}

// addTo adds an amount to an entry's limbs. Afterward, entries that are close agree in their leading limbs.
func addTo(limbs []float64, amount float64) {
	for l := 0; l < len(limbs) && amount != 0; l++ {
		limbs[l], amount = twoSum(limbs[l], amount)
	}
	for l := 1; l < len(limbs); l++ {
		limbs[l-1], limbs[l] = twoSum(limbs[l-1], limbs[l])
	}
}

// subtractCompensated returns a − b as if summed in twice the precision.
func subtractCompensated(a, b []float64) float64 {
	var sum, lost float64
	for l := range a {
		difference, lostInDifference := twoSum(a[l], -b[l])
		var lostInSum float64
		sum, lostInSum = twoSum(sum, difference)
		lost += lostInDifference + lostInSum
	}
	return sum + lost
}

// Residual returns b − leak·x[i] + scale·Σ weights[e]·(x[columns[e]] − x[i]), and a bound on its error.
// The bound covers rounding, both here and in the data, which makes each row an exact distribution.
func (x Extended) Residual(i int32, columns []int32, weights []float64, scale, leak, b float64) (residual, roundoff float64) {
	own := x.entry(i)
	var sum, magnitude float64
	for e, j := range columns {
		var difference, size float64
		for l, limb := range x.entry(j) {
			difference += limb - own[l]
			size += math.Abs(limb - own[l])
		}
		if size > 2*math.Abs(difference) { // the entries lie on either side of a limb's rounding boundary
			difference = subtractCompensated(x.entry(j), own)
			size = math.Abs(difference) + float64(4*x.limbCount)*epsilon*size
		}
		sum += weights[e] * difference
		magnitude += weights[e] * size
	}
	residual = b - leak*own[0] + scale*sum
	magnitude = math.Abs(b) + leak*math.Abs(own[0]) + scale*magnitude
	return residual, float64(len(columns)+x.limbCount+4)*epsilon*magnitude + x.resolution*math.Abs(own[0])
}

// visitResiduals calls visit with the residual and roundoff of each row of x = b + Qx, on all cores.
func (s *Solver) visitResiduals(b []float64, x Extended, visit func(row int, residual, roundoff float64)) {
	parallel.Ranges(len(b), s.pieceRows(), func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			columns, weights := s.q.Row(i)
			residual, roundoff := x.Residual(int32(i), columns, weights, 1, s.q.Leak[i], b[i])
			visit(i, residual, roundoff)
		}
	})
}

// SolveExtended improves x by iterative refinement until the residual of x = b + Qx is within
// its own roundoff in every row, or for a few passes.
func (s *Solver) SolveExtended(ctx context.Context, b []float64, x Extended) (err error) {
	const maxPasses = 6
	if err := s.factorIfDirect(ctx); err != nil {
		return err
	}
	if s.exact != nil { // the rounding error in a guess would grow with the number of steps
		if err := s.substituteExtended(b, x); err != nil {
			return err
		}
	}
	residuals, correction := make([]float64, len(b)), make([]float64, len(b))
	for pass := 0; ; pass++ {
		s.visitResiduals(b, x, func(row int, residual, roundoff float64) {
			if residuals[row] = residual; math.Abs(residual) <= roundoff+Negligible {
				residuals[row] = 0
			}
		})
		largest := max(slices.Max(residuals), -slices.Min(residuals))
		if largest == 0 || pass == maxPasses {
			return nil
		}
		step := wrap(correction)
		if s.exact != nil {
			step = NewExtended(correction, x.limbCount)
			err = s.substituteExtended(residuals, step)
		} else {
			clear(correction)
			err = s.Solve(ctx, residuals, correction, 1e-8*largest)
		}
		if err != nil {
			return err
		}
		for i := range int32(len(b)) {
			for _, limb := range step.entry(i) {
				if limb != 0 {
					addTo(x.entry(i), limb)
				}
			}
		}
	}
}

// substituteExtended sets x to the solution for b. Each entry is computed as an offset from its likeliest successor.
func (s *Solver) substituteExtended(b []float64, x Extended) error {
	constants := make([]float64, len(b))
	s.exact.Forward(b, constants)
	for row := range s.exact.UpperRows() {
		clear(x.entry(row.Node))
		likeliest := row.Exit
		base := row.Node
		for e, weight := range row.Entries {
			if weight > likeliest {
				likeliest, base = weight, row.Columns[e]
			}
		}
		offset, _ := x.Residual(base, row.Columns, row.Entries, 1, row.Exit, constants[row.Node])
		copy(x.entry(row.Node), x.entry(base))
		addTo(x.entry(row.Node), flush(offset))
	}
	return checkFinite(x.limbs)
}
