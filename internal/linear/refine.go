package linear

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/parallel"
)

var errSlowConvergence = errors.New("the iteration converges too slowly")

// levels are the incomplete factorizations tried in turn, after none. The last is as full as memory allows.
var levels = [...]fill{1: {1e-2, 8}, {1e-4, 32}, {1e-7, 200}, {0, math.MaxInt}}

// factorEntries is the most entries in an incomplete upper factor.
const factorEntries = 1e8

// refine solves iteratively for corrections from the true residual, so that errors in the iteration do not stay.
// Rows whose residual is rounding error are left out of each correction, so small rows converge beside huge ones.
func (s *Solver) refine(ctx context.Context, transposed bool, b, x []float64, tolerance float64) error {
	s.allocate()
	if !transposed && s.steps == nil && s.shift(ctx, b, x, tolerance) && tolerance > 0 {
		return nil
	}
	var magnitudes []float64
	for previous := math.Inf(1); ; {
		size, scale, floor := s.measure(transposed, b, x, magnitudes)
		enough := max(tolerance, floor)
		if size <= enough {
			if tolerance == 0 && size > 0 && !transposed && !s.tooDense && !s.isAccurateByRow(b, x) {
				return errSlowConvergence
			}
			break
		}
		if size > previous/2 && size <= 1e3*epsilon*scale {
			if transposed || magnitudes != nil {
				break
			}
			// Terms that cancel leave more rounding error than their sum shows.
			magnitudes, previous = s.sumMagnitudes(b, x), math.Inf(1)
			continue
		}
		if size > previous/2 {
			if err := s.escalate(); err != nil {
				return err
			}
		}
		// Aiming well past the tolerance is cheaper than falling just short and starting again.
		goal := max(enough/size/8, min(epsilon*scale/size/2, 1e-2), 1e-15)
		floats.Scale(1/size, s.residual)
		reduced, err := s.correct(ctx, transposed, goal)
		if err != nil {
			return err
		}
		if reduced < 1 {
			floats.AddScaled(x, size, s.correction)
		}
		previous = size
		// After good progress, giving up marks only one of BiCGSTAB's plateaus, which a restart cures.
		if reduced > max(2*goal, 1e-4) {
			previous = math.Inf(1)
			if err := s.escalate(); errors.Is(err, errSlowConvergence) || err != nil && reduced > 0.5 {
				return err
			}
		}
	}
	// Rounding errors in visits mostly scale them all, by a factor that conservation of probability reveals.
	if transposed && tolerance == 0 && floats.Min(b) >= 0 {
		floats.Scale(sumProducts(b, nil)/sumProducts(x, s.q.Leak), x)
	}
	return nil
}

func (s *Solver) allocate() {
	n := s.q.Len()
	if len(s.residual) == n {
		return
	}
	s.residual, s.zeros, s.spare, s.correction = make([]float64, n), make([]float64, n), make([]float64, n), nil
	s.partial = make([][2]float64, parallel.Pieces(n, vectorPiece))
}

// escalate moves on to elimination or, where that is too expensive, to a fuller preconditioner.
// An expander has dense factors and mostly mixes fast after all, so it first gets more iterations.
func (s *Solver) escalate() error {
	switch {
	case !s.isExpander && !s.tooDense && s.q.Digraph().IsExpander():
		s.isExpander = true
		return nil
	case !s.tooDense:
		return errSlowConvergence
	case s.level == len(levels)-1:
		return ErrSingular
	}
	s.level, s.factored = s.level+1, false
	return nil
}

// sumMagnitudes returns |b| + Q|x|.
func (s *Solver) sumMagnitudes(b, x []float64) []float64 {
	sums, absolute := make([]float64, len(x)), make([]float64, len(x))
	for i := range x {
		sums[i], absolute[i] = math.Abs(b[i]), math.Abs(x[i])
	}
	s.flow(false, sums, absolute, sums)
	return sums
}

// isAccurateByRow reports whether the residual is small in each row beside that row's own terms.
func (s *Solver) isAccurateByRow(b, x []float64) bool {
	const maxRelativeResidual = 1e-12
	for i, magnitude := range s.sumMagnitudes(b, x) {
		if math.Abs(s.residual[i]) > maxRelativeResidual*magnitude {
			return false
		}
	}
	return true
}

// measure sets the residual, without the rows where it is only rounding error. It returns its norm, the norm of x
// in the other rows, and the norm below which the residual is negligible. The norm is the maximum or, if transposed, the sum.
func (s *Solver) measure(transposed bool, b, x, magnitudes []float64) (size, scale, floor float64) {
	s.flow(transposed, b, x, s.residual)
	smallest, largest := math.Inf(1), 0.0 // of the nonzero entries of b, and of the entries of x
	for i, flowed := range s.residual {
		residual, own, source := flowed-x[i], math.Abs(x[i]), math.Abs(b[i])
		if source < smallest && source > 0 {
			smallest = source
		}
		if own > largest {
			largest = own
		}
		miss := math.Abs(residual)
		if miss <= 4*epsilon*(own+source) || magnitudes != nil && miss <= 256*epsilon*magnitudes[i] {
			residual, miss = 0, 0
		}
		s.residual[i] = residual
		if transposed {
			size, scale = size+miss, scale+own
		} else if miss > 0 {
			if miss > size {
				size = miss
			}
			if own+source > scale {
				scale = own + source
			}
		}
	}
	if transposed {
		return size, scale, max(2*epsilon*scale, underflow)
	}
	// A row whose solution is 0 never reaches its own last digit.
	return size, scale, max(1e-4*epsilon*min(largest, 1e8*smallest), underflow)
}

// sumProducts returns the compensated sum of x[i]·y[i], or of x[i] if y is nil.
func sumProducts(x, y []float64) float64 {
	var sum, lost float64
	for i, term := range x {
		if y != nil {
			term = float64(term * y[i])
		}
		sum, term = twoSum(sum, term)
		lost += term
	}
	return sum + lost
}
