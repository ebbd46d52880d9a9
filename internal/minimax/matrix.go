package minimax

import (
	"math"
	"slices"

	"github.com/crlkit/lab/internal/arrays"

	"github.com/crlkit/lab/internal/fault"
)

// Matrix holds payoffs row after row.
type Matrix struct {
	Rows, Cols int
	Data       []float64
}

// FromRows copies rows of equal length, of which there is at least one.
func FromRows(rows [][]float64) *Matrix {
	return &Matrix{Rows: len(rows), Cols: len(rows[0]), Data: slices.Concat(rows...)}
}

// ToRows is the inverse of FromRows.
func (m *Matrix) ToRows() [][]float64 {
	return slices.Collect(slices.Chunk(slices.Clone(m.Data), m.Cols))
}

// Resize sets the shape and reuses the memory. The entries are then arbitrary.
func (m *Matrix) Resize(rows, cols int) {
	m.Rows, m.Cols, m.Data = rows, cols, arrays.Resized(m.Data, rows*cols)
}

// Row returns row i, not a copy.
func (m *Matrix) Row(i int) []float64 { return m.Data[i*m.Cols : (i+1)*m.Cols] }

// At returns one entry.
func (m *Matrix) At(i, j int) float64 { return m.Data[i*m.Cols+j] }

// Transpose makes m the transpose of a.
func (m *Matrix) Transpose(a *Matrix) {
	m.Resize(a.Cols, a.Rows)
	for i := range a.Rows {
		for j, v := range a.Row(i) {
			m.Data[j*a.Rows+i] = v
		}
	}
}

// Select makes m the given columns of a.
func (m *Matrix) Select(a *Matrix, cols []int) {
	m.Resize(a.Rows, len(cols))
	for i := range a.Rows {
		for k, j := range cols {
			m.Data[i*m.Cols+k] = a.At(i, j)
		}
	}
}

// Against makes m what each row of a earns against each mix of columns.
func (m *Matrix) Against(a *Matrix, mixes [][]float64) {
	m.Resize(a.Rows, len(mixes))
	for i := range a.Rows {
		for k, y := range mixes {
			m.Data[i*m.Cols+k] = a.RowPayoff(i, y)
		}
	}
}

// SumRow adds up what row i earns against the mix y of columns.
func (m *Matrix) SumRow(i int, y []float64) (payoff Sum) {
	row := m.Row(i)
	for j, p := range y[:len(row)] {
		if p != 0 { // the entry may be infinite
			payoff = payoff.Add(p * row[j])
		}
	}
	return payoff
}

// SumColumn adds up what the mix x of rows earns against column j.
func (m *Matrix) SumColumn(x []float64, j int) (payoff Sum) {
	for i, p := range x {
		if p != 0 {
			payoff = payoff.Add(p * m.At(i, j))
		}
	}
	return payoff
}

// RowPayoff is what row i earns against the mix y of columns.
func (m *Matrix) RowPayoff(i int, y []float64) float64 { return m.SumRow(i, y).Round() }

// ColPayoff is what the mix x of rows earns against column j.
func (m *Matrix) ColPayoff(x []float64, j int) float64 { return m.SumColumn(x, j).Round() }

// MinColPayoff is what the mix x of rows guarantees.
func (m *Matrix) MinColPayoff(x []float64) float64 {
	payoff := math.Inf(1)
	for j := range m.Cols {
		payoff = min(payoff, m.ColPayoff(x, j))
	}
	return payoff
}

// Payoff is xᵀMy.
func (m *Matrix) Payoff(x, y []float64) float64 { return m.SumPayoff(x, y).Round() }

// SumPayoff adds up xᵀMy.
func (m *Matrix) SumPayoff(x, y []float64) (payoff Sum) {
	for i, p := range x {
		if p != 0 {
			row := m.SumRow(i, y)
			payoff = Sum{payoff.Total + p*row.Total, payoff.Magnitude + p*row.Magnitude}
		}
	}
	return payoff
}

// pure makes x the pure strategy i.
func pure(x []float64, i int) {
	clear(x)
	x[i] = 1
}

// normalize makes x a distribution in proportion to the weights, without the
// specks that rounding leaves in place of zeros.
func normalize(x, weights []float64) {
	const speck = 1e-15
	total, kept := 0.0, 0.0
	for _, w := range weights {
		total += w
	}
	for i, w := range weights {
		if w <= speck*total {
			w = 0
		}
		x[i], kept = w, kept+w
	}
	for i := range x {
		x[i] /= kept
	}
}

// Support lists the actions that a mix uses.
func Support(x []float64) (actions []int) {
	for i, p := range x {
		if p > 0 {
			actions = append(actions, i)
		}
	}
	return actions
}

// CheckMix reports a mix that is not a distribution over n actions.
func CheckMix(name string, mix []float64, n int) error {
	if len(mix) != n {
		return fault.Input("%s has %d probabilities: give one for each of the %d actions", name, len(mix), n)
	}
	total := 0.0
	for _, p := range mix {
		if total += p; p < 0 {
			return fault.Input("%s has the negative probability %v", name, p)
		}
	}
	if sums := math.Abs(total-1) <= 1e-9; !sums {
		return fault.Input("the probabilities of %s sum to %.12g: make them sum to 1", name, total)
	}
	return nil
}
