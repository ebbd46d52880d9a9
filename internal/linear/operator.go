package linear

import (
	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/parallel"
)

// Above this many entries, each half of the rows is swept on a thread of its own, at the price of slower convergence.
const halveEntries = 1 << 18

// sweeps is the number of Gauss–Seidel sweeps to a step of BiCGSTAB, whose own arithmetic costs as much as a sweep of short rows.
func (s *Solver) sweeps() int { return min(max(16*s.q.Len()/(len(s.q.Entry)+1), 1), 3) }

// apply turns a vector into a direction for the correction, which it returns, and sets
// image to the change that this makes in the residual. The direction is valid until the next call.
func (s *Solver) apply(transposed bool, x, image []float64) (direction []float64) {
	direction = s.conditioned
	switch {
	case s.level == 0 && transposed:
		copy(image, x)
		clear(direction)
		for range s.sweeps() {
			s.push(image, direction)
		}
		floats.SubTo(image, x, image)
		return direction
	case s.level == 0:
		// Here the residual is that of the sweeps' own fixed point.
		copy(image, x)
		s.sweep(s.zeros, image)
		floats.SubTo(image, x, image)
		return x
	case transposed:
		s.rowwise.SolveTransposed(x, direction)
	default:
		s.rowwise.Solve(x, direction)
	}
	s.flow(transposed, s.zeros, direction, image)
	floats.SubTo(image, direction, image)
	return direction
}

// flow sets y = b + Qx, or b + Qᵀx.
func (s *Solver) flow(transposed bool, b, x, y []float64) {
	q, n := s.q.Rows, len(x)
	if !transposed {
		parallel.Ranges(n, s.pieceRows(), func(_, lo, hi int) { q.Slice(lo, hi).Multiply(b[lo:], x, y[lo:]) })
		return
	}
	// Drain takes its source with it, and fills a record that is not needed here.
	copy(y, b)
	copy(s.spare, x)
	q.Drain(s.spare, s.zeros, y)
	clear(s.zeros)
}

// sweep applies x = b + Qx in place, several times.
func (s *Solver) sweep(b, x []float64) {
	q, n := s.q.Rows, len(x)
	if len(q.Entry) < halveEntries {
		for range s.sweeps() {
			q.Multiply(b, x, x)
		}
		return
	}
	copy(s.spare, x)
	for range s.sweeps() {
		parallel.Each(2, func(half int) {
			lo, hi, own := half*n/2, (half+1)*n/2, [2][]float64{x, s.spare}[half]
			q.Slice(lo, hi).Multiply(b[lo:], own, own[lo:])
		})
		copy(s.spare[:n/2], x)
		copy(x[n/2:], s.spare[n/2:])
	}
}

// push moves each state's mass on to its successors, in place, and adds it to moved.
func (s *Solver) push(mass, moved []float64) {
	q, n := s.q.Rows, len(mass)
	if len(q.Entry) < halveEntries {
		q.Drain(mass, moved, mass)
		return
	}
	clear(s.spare[:n/2])
	copy(s.spare[n/2:], mass[n/2:])
	clear(mass[n/2:])
	parallel.Each(2, func(half int) {
		lo, hi, own := half*n/2, (half+1)*n/2, [2][]float64{mass, s.spare}[half]
		q.Slice(lo, hi).Drain(own[lo:], moved[lo:], own)
	})
	floats.Add(mass, s.spare)
}

func (s *Solver) pieceRows() int { return max(1, s.q.Len()*(1<<15)/(len(s.q.Entry)+1)) }
