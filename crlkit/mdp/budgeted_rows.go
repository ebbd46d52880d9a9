package mdp

import (
	"math"
	"math/bits"
	"slices"

	"github.com/crlkit/lab/internal/parallel"
	"github.com/crlkit/lab/internal/vector"
)

const (
	mostRowCells = 1 << 27 // that one step holds
	rowGroups    = 16      // of states, each filled by one thread
	// A cell that may be reached keeps at least this probability, so that it cannot underflow to 0.
	leastMass = 1e-200
)

// row is the memories that a Budgeted rule may hold in a state. Cell i stands for need + i × grain.
type row struct {
	additionCount int // of the terms added to each of its probabilities, at most
	seen          bool
	need, enough  int64
	lo, hi        int64   // the cells lo ≤ i < hi may be reached
	offset        int64   // of cell 0 in the layer's arrays
	ample, lost   pathSet // the paths that have enough, and those whose memory is Lost
}

// pathSet is the probability of some paths, and their greatest running total, which is −Inf if there are none.
type pathSet struct{ mass, peak float64 }

var noPaths = pathSet{peak: math.Inf(-1)}

func (p *pathSet) add(other pathSet, share, cost float64) {
	if other.peak > noPaths.peak {
		p.mass, p.peak = p.mass+max(share*other.mass, leastMass), max(p.peak, other.peak+cost)
	}
}

// rowLayer is a layer laid out in rows.
type rowLayer struct {
	rows      []row // by state
	groupBits int
	// By group: its states, and the transfers that are to fill them.
	states    [rowGroups][]int32
	transfers [rowGroups][]transfer
	// By cell. There are no peaks where a cell's memory tells its total.
	mass, peak []float64
}

// transfer moves the cells from ≤ i < to of the layer before to a state, from its cell on.
type transfer struct {
	from, to, next int32
	cell           int64
	share, cost    float64
}

func newRowLayer(states int) *rowLayer {
	return &rowLayer{rows: make([]row, states), groupBits: bits.Len(uint((states - 1) / rowGroups))}
}

func (l *rowLayer) group(state int32) int { return int(state >> l.groupBits) }

func (l *rowLayer) isEmpty() bool {
	return !slices.ContainsFunc(l.states[:], func(states []int32) bool { return len(states) > 0 })
}

func (l *rowLayer) clear() {
	for g, states := range l.states {
		for _, state := range states {
			l.rows[state].seen = false
		}
		l.states[g], l.transfers[g] = states[:0], l.transfers[g][:0]
	}
}

// fill lays out the rows, carries out their transfers, and calls done on each group while it is in cache.
// A cell of the layer before is stride cells wide in this one. It reports false if the rows are too wide.
func (l *rowLayer) fill(before *rowLayer, stride int64, peaks bool, done func(group int)) bool {
	var first [rowGroups + 1]int64
	for g, states := range l.states {
		slices.Sort(states)
		cells := first[g]
		for _, state := range states {
			r := &l.rows[state]
			r.lo = min(r.lo, r.hi)
			if r.offset, cells = cells-r.lo, cells+r.hi-r.lo; cells > mostRowCells {
				return false
			}
		}
		first[g+1] = cells
	}
	cells := int(first[rowGroups])
	l.mass = resized(l.mass, cells)
	if peaks {
		l.peak = resized(l.peak, cells)
	}
	parallel.Ranges(rowGroups, 1+rowGroups<<12/(cells+1), func(_, lo, hi int) {
		for g := lo; g < hi; g++ {
			clear(l.mass[first[g]:first[g+1]])
			if peaks {
				vector.Fill(l.peak[first[g]:first[g+1]], math.Inf(-1))
			}
			for _, t := range l.transfers[g] {
				at := l.rows[t.next].offset + t.cell
				if stride == 1 {
					l.addCells(at, before, t, peaks)
					continue
				}
				for end := t.to; t.from < end; t.from, at = t.from+1, at+stride {
					t.to = t.from + 1
					l.addCells(at, before, t, peaks)
				}
			}
			done(g)
		}
	})
	return true
}

func (l *rowLayer) addCells(at int64, before *rowLayer, t transfer, peaks bool) {
	vector.Add(l.mass[at:], before.mass[t.from:t.to], t.share)
	if peaks {
		vector.Lift(l.peak[at:], before.peak[t.from:t.to], t.cost)
	}
}

// resized returns n entries with any contents. Layers mostly grow, so it leaves room.
func resized(x []float64, n int) []float64 {
	if n > cap(x) {
		return make([]float64, n, n+min(n, 1<<20)+n/8)
	}
	return x[:n]
}
