package linear

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/parallel"
)

// spread describes the changes that a sweep made.
type spread struct{ sum, low, high float64 }

// shift iterates x = b + Qx for as long as that converges fast, and reports whether it got within tolerance.
//
// Where every row leaks alike and the chain mixes fast, the only slow part of the error is a
// constant, which can be read off the changes and removed. Nothing is cheaper, on any number of cores.
func (s *Solver) shift(ctx context.Context, b, x []float64, tolerance float64) bool {
	if s.unshiftable || s.level > 0 {
		return false
	}
	q, n, y := s.q.Rows, len(x), s.spare
	kept := floats.Sum(q.Entry[:q.First[1]])
	for i := 1; i < n && i < 64; i++ {
		// A sample is enough: if other rows leak more, convergence is slow and another method takes over.
		_, entry := q.Row(i * (n - 1) / min(n-1, 63))
		s.unshiftable = s.unshiftable || math.Abs(floats.Sum(entry)-kept) > 1e-12 || kept > 1-1e-9
	}
	spreads := make([]spread, parallel.Pieces(n, s.pieceRows()))
	for previous := math.Inf(1); !s.unshiftable && ctx.Err() == nil; {
		s.flow(false, b, x, y)
		parallel.Ranges(n, s.pieceRows(), func(piece, lo, hi int) {
			q.Slice(lo, hi).Multiply(b[lo:], y, x[lo:])
			spreads[piece] = changes(y[lo:hi], x[lo:hi])
		})
		all := spread{0, math.Inf(1), math.Inf(-1)}
		for _, part := range spreads {
			all = spread{all.sum + part.sum, min(all.low, part.low), max(all.high, part.high)}
		}
		mean, size := all.sum/float64(n), all.high-all.low
		done, slow := size <= tolerance, size > 0.6*previous
		rounded := size <= 16*epsilon*math.Abs(x[0]+mean/(1-kept))
		if previous = size; done || slow || rounded || size < 1e-3*math.Abs(mean) {
			floats.AddConst(mean*kept/(1-kept), x)
		}
		if done || slow || rounded {
			s.unshiftable = slow && !rounded && !done
			return done
		}
	}
	return false
}

func changes(before, after []float64) spread {
	c := spread{0, math.Inf(1), math.Inf(-1)}
	for i, old := range before {
		change := after[i] - old
		if c.sum += change; change < c.low {
			c.low = change
		}
		if change > c.high {
			c.high = change
		}
	}
	return c
}
