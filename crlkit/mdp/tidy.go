package mdp

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"

	"github.com/crlkit/lab/internal/arrays"
)

// tidy sorts each choice's outcomes, merges identical ones, drops impossible ones and makes
// the probabilities sum to 1, all in place. It returns how many choices rescale mended.
func (m *Model) tidy(rescale func([]float64) (bool, error), badSum func(choice int, sum float64) error) (int, error) {
	var rescaled, emptied atomic.Int64
	choicesAtOnce := 1 + int(rowsAtOnce*float64(len(m.Action))/float64(len(m.Next)+1))
	err := firstError(len(m.Action), choicesAtOnce, func(from, to int) error {
		sorter := outcomeSorter{model: m}
		mended, empty := 0, 0
		for choice := from; choice < to; choice++ {
			lo, hi := m.Outcomes(choice)
			prob := m.Prob[lo:hi]
			if given := arrays.Sum(prob); math.Abs(given-1) > sumTolerance {
				if rescale == nil {
					return badSum(choice, given)
				}
				if _, err := rescale(prob); err != nil {
					return badSum(choice, given)
				}
				mended++
			}
			sorter.sortAndMerge(lo, hi)
			empty += normalize(prob)
		}
		rescaled.Add(int64(mended))
		emptied.Add(int64(empty))
		return nil
	})
	if err == nil && emptied.Load() > 0 {
		m.dropImpossible()
	}
	return int(rescaled.Load()), err
}

// normalize scales probabilities to sum to 1, and counts those that are 0. Leaving a sum
// that is 1 but for rounding alone keeps a model the same when saved and read again.
func normalize(prob []float64) (zeros int) {
	sum := 0.0
	for _, p := range prob {
		if sum += p; p == 0 {
			zeros++
		}
	}
	if !isNormalized(sum, len(prob)-zeros) {
		for i := range prob {
			prob[i] /= sum
		}
	}
	return zeros
}

// outcomeSorter sorts one choice's outcomes after another, reusing its memory.
type outcomeSorter struct {
	model *Model
	keys  []uint64 // the next state, then the outcome's place
	moved []float64
}

// sortAndMerge orders outcomes by next state, then amounts. Of identical ones, the last gets all the probability.
func (s *outcomeSorter) sortAndMerge(lo, hi int) {
	m := s.model
	next := m.Next[lo:hi]
	if ascending(next) {
		return
	}
	s.keys = s.keys[:0]
	for i, state := range next {
		s.keys = append(s.keys, uint64(state)<<32|uint64(i))
	}
	slices.Sort(s.keys)
	for i, key := range s.keys {
		next[i] = int32(key >> 32)
	}
	repeats := !ascending(next)
	if repeats {
		slices.SortFunc(s.keys, func(a, b uint64) int {
			return cmp.Or(cmp.Compare(a>>32, b>>32), m.compareAmounts(lo+int(uint32(a)), lo+int(uint32(b))), cmp.Compare(a, b))
		})
	}
	s.move(m.Prob[lo:hi])
	for _, amounts := range m.Amounts {
		s.move(amounts[lo:hi])
	}
	for o := lo + 1; repeats && o < hi; o++ {
		if m.Next[o-1] == m.Next[o] && m.compareAmounts(o-1, o) == 0 {
			m.Prob[o-1], m.Prob[o] = 0, m.Prob[o-1]+m.Prob[o]
		}
	}
}

func (s *outcomeSorter) move(column []float64) {
	s.moved = append(s.moved[:0], column...)
	for i, key := range s.keys {
		column[i] = s.moved[uint32(key)]
	}
}

func ascending(states []int32) bool {
	for i := 1; i < len(states); i++ {
		if states[i-1] >= states[i] {
			return false
		}
	}
	return true
}

func (m *Model) compareAmounts(a, b int) int {
	for _, amounts := range m.Amounts {
		if amounts[a] != amounts[b] {
			return cmp.Compare(amounts[a], amounts[b])
		}
	}
	return 0
}

func (m *Model) dropImpossible() {
	kept, o := 0, 0
	for choice := range m.Action {
		for ; o < int(m.FirstOutcome[choice+1]); o++ {
			if m.Prob[o] == 0 {
				continue
			}
			m.Next[kept], m.Prob[kept] = m.Next[o], m.Prob[o]
			for _, amounts := range m.Amounts {
				amounts[kept] = amounts[o]
			}
			kept++
		}
		m.FirstOutcome[choice+1] = int32(kept)
	}
	m.Next, m.Prob = m.Next[:kept], m.Prob[:kept]
	for k := range m.Amounts {
		m.Amounts[k] = m.Amounts[k][:kept]
	}
}
