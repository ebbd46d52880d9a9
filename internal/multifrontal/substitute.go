package multifrontal

import (
	"github.com/crlkit/lab/internal/dense"
	"github.com/crlkit/lab/internal/vector"
)

// minVectorLength is the shortest row for which a call to a dense kernel is faster than a scalar loop.
const minVectorLength = 12

// substituteForward solves in place with the transpose of a triangular factor, whose negated off-diagonal entries are in panel.
// Its diagonal is that of p.upper if hasDiagonal is set, and otherwise 1.
func (p *panels) substituteForward(panel []float64, hasDiagonal bool, x []float64) {
	a := p.analysis
	buffer := make([]float64, a.maxFront)
	for i := range a.supernodes {
		s := &a.supernodes[i]
		pivots, m := int(s.pivots), int(s.size)
		nodes, local := a.nodes[s.index:][:m-1], buffer[:m-1]
		for j, v := range nodes {
			local[j] = x[v]
		}
		scalarEnd := m - 1
		if m-pivots > minVectorLength {
			scalarEnd = pivots
		}
		for k := range pivots {
			row, value := s.panel+k*m, local[k]
			if hasDiagonal {
				value /= p.upper[row+k]
			}
			local[k] = dense.Flush(value)
			if entries := panel[row+k+1 : row+scalarEnd]; len(entries) > 2*minVectorLength {
				vector.Add(local[k+1:], entries, local[k])
			} else {
				addScaled(local[k+1:], local[k], entries)
			}
		}
		if scalarEnd < m-1 {
			dense.AddProduct(1, m-1-pivots, pivots, local, 1, panel[s.panel+pivots:], m, local[pivots:], m)
		}
		for j, v := range nodes {
			x[v] = local[j]
		}
	}
}

// substituteBackward solves in place with the triangular factor that substituteForward transposes.
func (p *panels) substituteBackward(panel []float64, hasDiagonal bool, x []float64) {
	a := p.analysis
	buffer := make([]float64, a.maxFront)
	for i := len(a.supernodes) - 1; i >= 0; i-- {
		s := &a.supernodes[i]
		m := int(s.size)
		nodes, local := a.nodes[s.index:][:m-1], buffer[:m-1]
		for j, v := range nodes {
			local[j] = x[v]
		}
		// The products with a long border are independent, and come first so that they overlap and read memory in order.
		pivots, end := int(s.pivots), m-1
		if m-pivots > minVectorLength {
			for k := range pivots {
				local[k] += dense.Dot(local[pivots:], panel[s.panel+k*m+pivots:])
			}
			end = pivots
		}
		for k := pivots - 1; k >= 0; k-- {
			row, value := panel[s.panel+k*m:][:end], local[k]
			scalarEnd := end
			if end-k > 2*minVectorLength {
				scalarEnd = k + minVectorLength/2
				value += dense.Dot(row[scalarEnd:], local[scalarEnd:])
			}
			for j := scalarEnd - 1; j > k; j-- {
				value += row[j] * local[j]
			}
			if hasDiagonal {
				value /= p.upper[s.panel+k*m+k]
			}
			value = dense.Flush(value)
			local[k], x[nodes[k]] = value, value
		}
	}
}

// addScaled adds scale × x to y.
func addScaled(y []float64, scale float64, x []float64) {
	y = y[:len(x)]
	for i, entry := range x {
		y[i] += scale * entry
	}
}
