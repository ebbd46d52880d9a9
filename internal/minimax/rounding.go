package minimax

import "math"

const (
	// Tie is the difference, relative to the magnitudes of two payoffs, below which they count as equal.
	Tie = 1e-12
	// cancellation is the rounding error of a sum relative to the magnitudes of its terms: some dozens of ulps.
	cancellation = Tie / 100
)

// Difference is a − b, or 0 if they tie.
func Difference(a, b float64) float64 {
	if math.Abs(a-b) <= Tie*(math.Abs(a)+math.Abs(b)) {
		return 0
	}
	return a - b
}

// Sum is a running total together with the total magnitude of its terms, which bounds its rounding error.
type Sum struct{ Total, Magnitude float64 }

// Add returns the sum with one more term.
func (s Sum) Add(term float64) Sum { return Sum{s.Total + term, s.Magnitude + math.Abs(term)} }

// Scale returns the sum times a factor of at least 0.
func (s Sum) Scale(factor float64) Sum { return Sum{factor * s.Total, factor * s.Magnitude} }

// Round returns the total, or exactly 0 if the terms cancel to within rounding error.
// Such a sum then ties with 0, and no comparison needs an absolute tolerance.
func (s Sum) Round() float64 {
	if math.Abs(s.Total) < cancellation*s.Magnitude {
		return 0
	}
	return s.Total
}

// Exceeds reports whether s is above other by more than a tie in the magnitudes of their terms.
func (s Sum) Exceeds(other Sum) bool { return s.Total-other.Total > Tie*(s.Magnitude+other.Magnitude) }
