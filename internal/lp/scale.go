package lp

import (
	"cmp"
	"math"

	"github.com/crlkit/lab/internal/arrays"
)

// scaled is a program in the form a·x + slack = b, with entries of at most 2.
// Scales are powers of two, so scaling is exact. Variable i is the slack of row
// i, fixed at 0 for an equation, and variable rows+j is column j.
type scaled struct {
	rows, cols int
	a, b, c    []float64
	senses     []Sense

	rowScale, colScale []float64
	costScale          float64

	objectiveUnit float64
	rowUnits      []float64
}

// SetUnits states the magnitudes that the objective and each row have at the solution. Tolerances are then relative to
// these, however large the coefficients of unused columns are. A row whose unit is 0 is measured by its bound.
func (p *Program) SetUnits(objective float64, rows []float64) {
	p.simplex.objectiveUnit, p.simplex.rowUnits = objective, rows
}

func (s *scaled) original(j int) []float64 { return s.a[j*s.rows : (j+1)*s.rows] }

func (s *scaled) fixed(variable int) bool {
	return variable < s.rows && s.senses[variable] == Exactly
}

// load scales p, and reports whether all its numbers are finite.
func (s *scaled) load(p *Program) bool {
	s.rows, s.cols, s.senses = len(p.bounds), len(p.objective), p.senses
	s.a = append(s.a[:0], p.columns...)
	s.b, s.c = arrays.Resized(s.b, s.rows), arrays.Resized(s.c, s.cols)
	s.rowScale, s.colScale = arrays.Zeros(s.rowScale, s.rows), arrays.Resized(s.colScale, s.cols)

	poison := 0.0 // becomes NaN if multiplied by anything that is not finite
	for j := range s.cols {
		poison *= p.objective[j]
		for i, v := range s.original(j) {
			poison *= v
			s.rowScale[i] = larger(s.rowScale[i], v)
		}
	}
	for i, bound := range p.bounds {
		poison *= bound
		// Measuring a row by its bound keeps one huge column from hiding a violation.
		unit := s.rowScale[i]
		if size := math.Abs(bound); unit == 0 || 0 < size && size < unit {
			unit = max(size, unit*1e-6)
		}
		if s.rowUnits != nil {
			unit = cmp.Or(s.rowUnits[i], math.Abs(bound), unit)
		}
		s.rowScale[i] = reciprocal(unit)
		if p.senses[i] == AtLeast {
			s.rowScale[i] *= -1
		}
		s.b[i] = bound * s.rowScale[i]
	}
	for j := range s.cols {
		column := s.original(j)
		for i := range column {
			column[i] *= s.rowScale[i]
		}
		size := largest(column)
		if s.objectiveUnit > 0 {
			size = max(size, -p.objective[j]/s.objectiveUnit)
		}
		s.colScale[j] = reciprocal(size)
		for i := range column {
			column[i] *= s.colScale[j]
		}
		s.c[j] = p.objective[j] * s.colScale[j]
	}
	s.costScale = reciprocal(largest(s.c))
	for j := range s.c {
		s.c[j] *= s.costScale
	}
	return poison == 0
}

// reciprocal returns the power of two that brings size into [1, 2), or 1 for a
// size too near 0 or infinity to have one.
func reciprocal(size float64) float64 {
	const mantissaBits, bias = 52, 1023
	exponent := math.Float64bits(size) >> mantissaBits
	if exponent == 0 || exponent >= 2*bias {
		return 1
	}
	return math.Float64frombits((2*bias - exponent) << mantissaBits)
}
