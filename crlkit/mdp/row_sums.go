package mdp

import (
	"math"
	"slices"

	"github.com/crlkit/lab/internal/arrays"
)

// getRowSumError returns the most by which the exact sum of a choice's probabilities differs from 1.
func (m *Model) getRowSumError() (largest float64) {
	for choice := range m.Action {
		sum := compensated{sum: -1}
		for _, probability := range m.Prob[m.FirstOutcome[choice]:m.FirstOutcome[choice+1]] {
			sum.add(probability)
		}
		if deviation := math.Abs(sum.total()); deviation > largest {
			largest = deviation
		}
	}
	return largest
}

// getMaxInDegree returns the most outcomes that lead to one state.
func (m *Model) getMaxInDegree() int {
	counts := make([]int32, m.States.Len())
	for _, next := range m.Next {
		counts[next]++
	}
	return int(slices.Max(counts))
}

// withNormalizedRows returns a model that was filled in by hand with each row scaled to sum to 1, or m itself if all do.
func (m *Model) withNormalizedRows() *Model {
	if m.checked == m {
		return m
	}
	normalized := m
	for choice := range m.Action {
		lo, hi := m.Outcomes(choice)
		if !isNormalized(arrays.Sum(m.Prob[lo:hi]), hi-lo) {
			if normalized == m {
				normalized = new(*m)
				normalized.Prob = slices.Clone(m.Prob)
			}
			normalize(normalized.Prob[lo:hi])
		}
	}
	return normalized
}

// isNormalized reports whether a sum of termCount probabilities is 1 but for the rounding of its additions.
func isNormalized(sum float64, termCount int) bool {
	return math.Abs(sum-1) <= epsilon*float64(termCount+1)
}
