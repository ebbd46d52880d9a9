package anytime

import (
	"context"
	"math"
	"math/bits"

	"github.com/crlkit/lab/crlkit/mdp"
)

// resolution is the spacing of a grid, and how it treats a budget between two cells.
type resolution struct {
	grain    int64
	generous bool // what is left is rounded up, so values are upper bounds
	// With a memoryGrain above 0, what is left is rounded down to that finer spacing, and values are interpolated between cells:
	// from above if generous, and otherwise from below. Both grains are then powers of two, and halve every halfLife steps.
	memoryGrain int64
	halfLife    int
}

// A grid cuts each slot's budgets into cells. Cell i stands for the slot's need plus i grains,
// all cells from the top one on stand for enough, and those below 0 for a violation.
type grid struct {
	*budget
	resolution
	windows []window // by slot

	work   float64 // the number of products that a sweep takes
	cells  float64 // to be computed
	widest float64 // the most cells that one step holds
}

// A window is the cells of a slot that are read: lo ≤ i < end. Those from 0 to below top have to be computed.
type window struct{ lo, end, top int64 }

// newGrid finds the cells that policies reach, as one interval for each slot. Unless the budget is absorbing, only safe policies count.
func newGrid(ctx context.Context, b *budget, r resolution) (*grid, error) {
	g := &grid{budget: b, resolution: r, windows: make([]window, len(b.Need))}
	for step := 1; step <= b.Timeline.Steps(); step++ {
		states, first := b.Timeline.At(step)
		grain := g.getGrain(step)
		for slot := first; slot < first+len(states); slot++ {
			g.windows[slot] = window{lo: math.MaxInt64, end: math.MinInt64, top: mdp.CeilDiv(b.enough[slot]-b.Need[slot], grain)}
		}
	}
	m, ahead := b.in.Model, g.newOutlook()
	ahead.from(0)
	for _, start := range b.in.Start {
		ahead.reach(&ahead.next[start.Index], -b.Budget, 0, 1)
	}
	for step := 1; step <= b.Timeline.Steps(); step++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		ahead.save(step)
		ahead.from(step)
		states, first := b.Timeline.At(step)
		held := 0.0
		for i, state := range states {
			w, need := g.windows[first+i], b.Need[first+i]
			w.lo, held = max(w.lo, 0), held+float64(w.end-w.lo)
			hi := max(w.lo, min(w.end, w.top))
			g.cells += float64(hi - w.lo)
			for c, end := m.Choices(step, int(state)); c < end && w.lo < hi; c++ {
				lo := max(w.lo, ahead.leastCell(need, c))
				if lo >= hi {
					continue
				}
				from, to := m.Outcomes(c)
				for o := from; o < to; o++ {
					ahead.reach(&ahead.next[m.Next[o]], ahead.costs[o]-need, lo, hi)
				}
				g.work += float64(hi-lo) * float64(to-from)
			}
		}
		g.widest = max(g.widest, held)
	}
	return g, nil
}

func (g *grid) getGrain(step int) int64 { return mdp.HalveGrain(g.grain, g.halfLife, max(step, 1)) }

// An outlook is what one step needs to know of the next, laid out by state.
type outlook struct {
	*grid
	model *mdp.Model
	costs []int64 // by outcome
	next  []prospect

	// The spacing of this step's cells, which the windows in next are in too, and of the next step's memory.
	grain, memoryGrain int64
	isCoarser          bool // than the next step's own
	// This step's rewards are multiplied by scale, and the next step's values by discount.
	scale, discount float64
}

type prospect struct {
	window
	need int64
	free float64
}

// getConstant returns the value of the cells lo ≤ i < hi, if they all have enough or all violate the limit.
func (p *prospect) getConstant(lo, hi int64, penalty float64) (value float64, ok bool) {
	if hi <= 0 {
		return p.free - penalty, true
	}
	return p.free, lo >= p.top
}

func (g *grid) newOutlook() *outlook {
	return &outlook{grid: g, model: g.in.Model, next: make([]prospect, g.in.Model.States.Len())}
}

// from looks ahead from a step, or from the start if that is 0.
// After the last, every budget that is not overdrawn is enough, and worth nothing.
func (o *outlook) from(step int) {
	o.grain, o.scale, o.discount = o.getGrain(step), 1, o.in.Discount
	o.isCoarser = o.grain > o.getGrain(step+1)
	if o.grid.memoryGrain > 0 {
		o.memoryGrain = mdp.HalveGrain(o.grid.memoryGrain, o.halfLife, step+1)
	}
	nextScale := 1.0
	if o.absorbing { // values are discounted to step 1, so that the penalty stays the same
		o.scale, nextScale, o.discount = o.in.Weight(step), o.in.Weight(step+1), 1
	}
	if step > 0 {
		o.costs = o.Costs(step)
	}
	if step == o.Timeline.Steps() {
		clear(o.next)
		return
	}
	states, first := o.Timeline.At(step + 1)
	for i, state := range states {
		w := o.windows[first+i]
		if o.isCoarser {
			w.top = mdp.CeilDiv(w.top, 2)
		}
		if o.isCoarser && w.lo < w.end {
			w.lo, w.end = w.lo/2, (w.end-1)/2
		}
		o.next[state] = prospect{w, o.Need[first+i], nextScale * o.free[first+i]}
	}
}

// save writes back the windows of the step looked at.
func (o *outlook) save(step int) {
	states, first := o.Timeline.At(step)
	for i, state := range states {
		w, read := &o.windows[first+i], o.next[state].window
		switch {
		case read.lo >= read.end:
			w.lo, w.end = 0, 0
		case o.isCoarser:
			w.lo, w.end = 2*read.lo, 2*read.end+1
		default:
			w.lo, w.end = read.lo, read.end
		}
	}
}

// reach extends a window to what the cells lo ≤ i < hi read of it, given a move's cost less the need where it starts.
func (o *outlook) reach(next *prospect, cost, lo, hi int64) {
	shift, fraction := o.locate(cost + next.need)
	lo, hi = lo-shift, hi-shift
	if _, ok := next.getConstant(lo, hi, 0); ok {
		return
	}
	if fraction != 0 { // interpolation reads the neighbors
		lo, hi = lo-2, hi+1
	}
	if !o.absorbing {
		lo = max(lo, 0)
	}
	next.lo, next.end = min(next.lo, lo), max(next.end, hi)
}

// leastCell is the first cell in which a choice may be played, at a slot with the given need.
func (o *outlook) leastCell(need int64, choice int) int64 {
	if o.absorbing {
		return 0
	}
	m, most := o.model, int64(math.MinInt64)
	for k := m.FirstOutcome[choice]; k < m.FirstOutcome[choice+1]; k++ {
		most = max(most, o.costs[k]+o.next[m.Next[k]].need)
	}
	if o.memoryGrain == 0 {
		return mdp.CeilDiv(most-need, o.grain)
	}
	shift, _ := o.locate(most - need)
	return shift
}

// locate returns the cells lost by a move that costs excess more than the need falls by, and the fraction of a slope to add there.
func (o *outlook) locate(excess int64) (shift int64, fraction float64) {
	if o.memoryGrain == 0 {
		return mdp.Shift(excess, o.grain, o.generous), 0
	}
	exponent := bits.TrailingZeros64(uint64(o.grain))
	excess = -(-excess &^ (o.memoryGrain - 1))
	if shift = -(-excess >> exponent); o.generous {
		shift = excess >> exponent
	}
	return shift, float64(shift<<exponent-excess) / float64(o.grain)
}

// bytes is the memory that a sweep, and then the evaluation of its rule, take for their rows.
func (g *grid) bytes() float64 { return 56 * g.widest }
