// Package linear solves the systems of a Markov chain: x = b + Qx for its values and x = b + Qᵀx for its visits,
// where Q is sparse and non-negative, and the chain terminates from every state with probability 1.
//
// Chains that mix fast have dense factors, and are solved by sweeps and BiCGSTAB. Chains that mix slowly have sparse
// factors, and are solved by subtraction-free (Grassmann–Taksar–Heyman) elimination, which is accurate in every component
// however many steps the chain takes. Error bounds come from residuals computed on differences of values.
package linear

import "github.com/crlkit/lab/internal/sparse"

// Matrix is a square substochastic matrix by rows. Entries that share a row and column add up.
type Matrix struct {
	sparse.Rows
	// Leak holds, by row, 1 minus the sum of the entries. It is stated, since subtraction would lose a small one.
	Leak []float64
}

// Reset empties the matrix and keeps its memory.
func (m *Matrix) Reset() {
	m.First, m.Column, m.Entry, m.Leak = append(m.First[:0], 0), m.Column[:0], m.Entry[:0], m.Leak[:0]
}

// Add appends an entry to the row being written.
func (m *Matrix) Add(column int32, entry float64) {
	m.Column, m.Entry = append(m.Column, column), append(m.Entry, entry)
}

// EndRow finishes the row being written.
func (m *Matrix) EndRow(leak float64) {
	m.First, m.Leak = append(m.First, int32(len(m.Column))), append(m.Leak, leak)
}

// Len returns the number of rows.
func (m *Matrix) Len() int { return len(m.First) - 1 }
