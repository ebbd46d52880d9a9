package linear

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/parallel"
)

const vectorPiece = 1 << 15

// correct runs BiCGSTAB for the correction that removes the residual, until the residual
// has shrunk by the factor goal or stops shrinking. It returns the factor reached.
func (s *Solver) correct(ctx context.Context, transposed bool, goal float64) (reduced float64, err error) {
	if err := s.prepareIteration(ctx); err != nil {
		return 0, err
	}
	r, x, p, v, t, shadow := s.residual, s.correction, s.p, s.v, s.t, s.shadow
	if s.level == 0 && !transposed {
		clear(v)
		s.sweep(r, v)
		copy(r, v)
	}
	clear(x)
	copy(p, r)
	rho, first := s.dots(r, shadow)
	// A fuller factorisation costs more, so each level is given longer to gain a digit.
	maxStalledIterations := 12 / s.sweeps()
	if s.level > 0 {
		maxStalledIterations = 4 * int(math.Pow(3, float64(s.level)))
	} else if s.isExpander {
		maxStalledIterations *= 8
	}
	milestone, since := first, 0
	for {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		direction := s.apply(transposed, p, v)
		along, _ := s.dots(v, shadow)
		alpha := rho / along
		_, left := s.step(alpha, direction, v)
		if !(left > goal*goal*first) {
			return shrinkage(left, first), nil
		}

		direction = s.apply(transposed, r, t)
		overlap, length := s.dots(t, r)
		omega := overlap / length
		next, left := s.step(omega, direction, t)
		if since++; left <= milestone/100 {
			milestone, since = left, 0
		}
		if !(left > goal*goal*first) || since == maxStalledIterations {
			return shrinkage(left, first), nil
		}

		beta := next / rho * alpha / omega
		rho = next
		floats.AddScaled(p, -omega, v)
		floats.AddScaledTo(p, r, beta, p)
	}
}

func shrinkage(left, first float64) float64 {
	if math.IsNaN(left) {
		return math.Inf(1)
	}
	return math.Sqrt(left / first)
}

func (s *Solver) prepareIteration(ctx context.Context) error {
	n := s.q.Len()
	if s.correction == nil {
		for _, vector := range []*[]float64{&s.correction, &s.shadow, &s.p, &s.v, &s.t, &s.conditioned} {
			*vector = make([]float64, n)
		}
		// The usual shadow, the first residual, breaks down on a chain that starts in one state.
		rng := rand.New(rand.NewPCG(1, 1))
		for i := range s.shadow {
			s.shadow[i] = rng.Float64()
		}
	}
	if s.level == 0 || s.factored {
		return nil
	}
	keep := levels[s.level]
	keep.width = min(keep.width, max(factorEntries/n, sparseRow))
	err := s.rowwise.factor(ctx, s.q, keep, math.MaxInt)
	s.factored = err == nil
	return err
}

// step moves the correction along a direction whose image under the system is given,
// and returns the new residual's products with the shadow and with itself.
func (s *Solver) step(length float64, direction, image []float64) (float64, float64) {
	if len(image) <= vectorPiece { // a closure would cost a short vector more than its arithmetic
		return s.stepIn(0, len(image), length, direction, image)
	}
	return s.sums(func(lo, hi int) (float64, float64) { return s.stepIn(lo, hi, length, direction, image) })
}

func (s *Solver) stepIn(lo, hi int, length float64, direction, image []float64) (float64, float64) {
	floats.AddScaled(s.correction[lo:hi], length, direction[lo:hi])
	floats.AddScaled(s.residual[lo:hi], -length, image[lo:hi])
	return dots(s.residual[lo:hi], s.shadow[lo:hi])
}

// dots returns x·y and x·x.
func (s *Solver) dots(x, y []float64) (xy, xx float64) {
	if len(x) <= vectorPiece {
		return dots(x, y)
	}
	return s.sums(func(lo, hi int) (float64, float64) { return dots(x[lo:hi], y[lo:hi]) })
}

func dots(x, y []float64) (xy, xx float64) { return floats.Dot(x, y), floats.Dot(x, x) }

// sums adds up a pair of sums over the pieces of a vector, in an order that does not depend on the threads.
func (s *Solver) sums(piece func(lo, hi int) (float64, float64)) (a, b float64) {
	parallel.Ranges(len(s.residual), vectorPiece, func(i, lo, hi int) { s.partial[i][0], s.partial[i][1] = piece(lo, hi) })
	for _, pair := range s.partial {
		a, b = a+pair[0], b+pair[1]
	}
	return a, b
}
