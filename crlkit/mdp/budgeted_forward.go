package mdp

import (
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/internal/arrays"
	"github.com/crlkit/lab/internal/vector"
)

// rowWalk is walker.forward for a Budgeted rule: one band of memories at a time, in place of one memory.
type rowWalk struct {
	in        *Instance
	rule      *Budgeted
	continued *Continued // nil if nothing follows the rule
	share     float64    // the rule's probability in a mixture
	now, next *rowLayer
	plays     [rowGroups][]rowPlay
	last      int // the last step at which the rule acts
	// ticks is set, by outcome, if the rule counts every amount exactly, so that a memory tells its total.
	ticks []int64
	// tailWorst is, by table of continued, limit and state, the worst total that follows the last step.
	tailWorst [2][][]float64

	*rowPass
	step               int
	grain              int64 // of the current layer
	weight, ruleWeight float64
	maxWidth           int64   // of the spans so far
	maxCost            float64 // of the tracked signal at this step
	astray             bool    // the rule has left its timeline or its budget
}

// span is some neighbouring cells of the current layer, or else the paths that have enough, or those whose memory is Lost.
type span struct {
	from, to int64
	left     int64 // the memory of the first cell
	pathSet
}

// rowPlay is the choice made in a span, or one of these.
type rowPlay struct {
	span
	state, choice int32
}

const (
	episodeOver = -1
	offTimeline = -2
)

// newRowWalk returns nil if rows cannot evaluate the rule.
func newRowWalk(in *Instance, rule Rule) *rowWalk {
	r := &rowWalk{in: in, last: in.Horizon}
	if c, ok := rule.(*Continued); ok && in.Horizon == 0 && (in.Discount < 1 || len(in.Limits) == 0) && c.Tail.Timeline == nil {
		rule, r.last, r.continued = c.Head, c.Steps, c
	}
	r.rule, _ = rule.(*Budgeted)
	if r.rule == nil || !r.rule.Dense || r.last == 0 || r.continued == nil && r.rule.Timeline.Steps() > r.last ||
		slices.ContainsFunc(in.Model.Prob, func(p float64) bool { return p*leastMass < 1e-300 }) {
		return nil
	}
	r.ticks = r.exactTicks()
	return r
}

// run adds the rule's paths to a pass. It reports false if the rule needs the general walk.
func (r *rowWalk) run(ctx context.Context, pass *rowPass) (bool, error) {
	r.rowPass, r.now, r.next, r.step, r.grain = pass, pass.layers[0], pass.layers[1], 0, r.rule.Grain
	r.next.clear()
	r.now.mass, r.now.peak = r.now.mass[:0], r.now.peak[:0]
	for i, start := range r.in.Start {
		paths := pathSet{max(r.share*start.Probability, leastMass), 0}
		r.now.mass, r.now.peak = append(r.now.mass, paths.mass), append(r.now.peak, 0)
		r.send(span{int64(i), int64(i + 1), r.rule.Budget, paths}, int32(start.Index), 1, 0, 0)
	}
	for r.step = 1; !r.next.isEmpty(); r.step++ {
		stride := r.grain / r.getGrain(r.step)
		r.now, r.next, r.grain = r.next, r.now, r.getGrain(r.step)
		if ctx.Err() != nil || r.astray || !r.now.fill(r.next, stride, r.hasPeakRows(), r.decide) {
			return false, ctx.Err()
		}
		r.next.clear()
		r.recordAdditions()
		r.weight, r.ruleWeight, r.maxCost = r.in.Weight(r.step), r.rule.weight(r.step), 0
		if r.continued != nil && r.step > r.last {
			if err := r.evaluateTails(ctx); err != nil {
				return false, err
			}
		}
		running := math.Inf(-1)
		for _, plays := range r.plays {
			for _, p := range plays {
				running = max(running, p.peak)
				if r.astray = r.astray || p.choice == offTimeline; p.choice == episodeOver {
					r.recordEnd(p)
				} else if p.choice >= 0 {
					r.play(int(p.choice), p.span)
				}
				r.recordRunning(p)
			}
		}
		r.recordRoundoff(max(math.Abs(running), r.maxCost))
	}
	return !r.astray, nil
}

// recordAdditions accounts for the rounding error in the probabilities of the current layer.
func (r *rowWalk) recordAdditions() {
	if r.sums == nil {
		return
	}
	additionCount, width := 0, r.maxWidth
	for _, plays := range r.plays {
		for _, p := range plays {
			additionCount, width = max(additionCount, r.now.rows[p.state].additionCount), max(width, p.to-p.from)
		}
	}
	// A probability passes through two sums over a span at most: when it leaves the cells, and when it is counted.
	r.sums.advance(additionCount + 2*int(width-r.maxWidth))
	r.maxWidth = width
}

func (r *rowWalk) getGrain(step int) int64 { return HalveGrain(r.rule.Grain, r.rule.HalfLife, step) }

// counts reports whether the rule's memory counts the total that a limit bounds.
func (r *rowWalk) counts(limit Limit) bool {
	return limit.Signal == r.rule.Signal && limit.Sign == r.rule.Sign && r.rule.Discount == r.in.Discount
}

// hasPeakRows reports whether each cell needs its own greatest total of the tracked signal.
func (r *rowWalk) hasPeakRows() bool {
	return r.tracked != nil && r.tilt == 0 && (r.ticks == nil || !r.counts(*r.tracked))
}

// exactTicks returns the ticks by outcome, unless some amount is not a whole number of them.
func (r *rowWalk) exactTicks() []int64 {
	rule := r.rule
	if !rule.Whole || rule.Grain != 1 || rule.Discount != 1 || r.in.Discount != 1 {
		return nil
	}
	ticks := make([]int64, len(r.in.Model.Next))
	for o, amount := range r.in.Model.Amounts[rule.Signal] {
		ticks[o] = rule.Ticks(amount)
		if math.Abs(float64(ticks[o])*rule.Unit-rule.Sign*amount) > arrays.DecimalError*math.Abs(amount) {
			return nil
		}
	}
	return ticks
}

// span sums up the cells from ≤ i < to, the first of which has the given memory, less those at its ends that are not reached.
func (r *rowWalk) span(from, to, left int64) span {
	mass := r.now.mass
	for ; from < to && mass[from] == 0; from++ {
		left += r.grain
	}
	for from < to && mass[to-1] == 0 {
		to--
	}
	s := span{from, to, left, pathSet{vector.Floor(mass[from:to], leastMass), math.Inf(-1)}}
	if r.hasPeakRows() {
		s.peak = vector.Max(r.now.peak[from:to])
	} else if from < to {
		s.peak = float64(r.rule.Budget-left) * r.rule.Unit
	}
	return s
}

// decide lists what the rule plays in a group of the current layer.
func (r *rowWalk) decide(group int) {
	rule, plays := r.rule, r.plays[group][:0]
	for _, state := range r.now.states[group] {
		add := func(choice int, s span) {
			if !math.IsInf(s.peak, -1) {
				plays = append(plays, rowPlay{s, state, int32(choice)})
			}
		}
		at := &r.now.rows[state]
		cells := func(lo, hi int64) span { return r.span(at.offset+lo, at.offset+hi, at.need+lo*r.grain) }
		ample, lost := span{left: at.enough, pathSet: at.ample}, span{left: Lost, pathSet: at.lost}
		first, end := r.in.Model.Choices(r.step, int(state))
		if first == end || r.step > r.last {
			add(episodeOver, ample)
			add(episodeOver, lost)
			add(episodeOver, cells(at.lo, at.hi))
			continue
		}
		slot, ok := rule.Timeline.Slot(r.step, int(state))
		if !ok {
			add(offTimeline, span{})
			continue
		}
		add(first+max(0, int(rule.Ample[slot])), ample)
		add(first+max(0, int(rule.Cheapest[slot])), lost)
		bands, actions := rule.BandsAt(r.step, slot)
		k, _ := slices.BinarySearch(bands, at.need+at.lo*r.grain+1)
		for lo := at.lo; lo < at.hi; k++ {
			hi, position := at.hi, rule.Cheapest[slot]
			if k < len(bands) {
				hi = max(lo, min(hi, CeilDiv(bands[k]-at.need, r.grain)))
			}
			if k > 0 {
				position = actions[k-1]
			}
			add(first+max(0, int(position)), cells(lo, hi))
			lo = hi
		}
	}
	r.plays[group] = plays
}

func (r *rowWalk) play(choice int, s span) {
	m := r.in.Model
	if r.sums != nil {
		r.sums.count(choice, r.weight*s.mass)
	}
	for o, hi := m.Outcomes(choice); o < hi; o++ {
		var ticks int64
		if r.ticks != nil {
			ticks = r.ticks[o]
		} else {
			ticks = r.rule.Ticks(r.ruleWeight * m.Amounts[r.rule.Signal][o])
		}
		share, cost := m.Prob[o], 0.0
		if r.tracked != nil {
			cost = r.weight * r.tracked.Sign * m.Amounts[r.tracked.Signal][o]
			r.maxCost = max(r.maxCost, cost)
		}
		if r.tilt != 0 {
			share *= r.getTiltFactor(cost)
		}
		r.transitionCount += max(1, s.to-s.from)
		r.send(s, m.Next[o], share, cost, ticks)
	}
}

// send moves a share of some paths to a state of the next layer.
func (r *rowWalk) send(s span, state int32, share, cost float64, ticks int64) {
	rule, into, group, grain := r.rule, &r.next.rows[state], r.next.group(state), r.getGrain(r.step+1)
	if !into.seen {
		*into = row{seen: true, lo: math.MaxInt64, ample: noPaths, lost: noPaths}
		if slot, ok := rule.Timeline.Slot(r.step+1, int(state)); ok {
			into.need, into.enough = rule.Need[slot], rule.Enough[slot]
		}
		r.next.states[group] = append(r.next.states[group], state)
	}
	if into.additionCount++; s.left == Lost {
		into.lost.add(s.pathSet, share, cost)
		return
	}
	left, isAmple := s.left-ticks, s.from == s.to
	if left < into.need && rule.Absorbing {
		count := min(CeilDiv(into.need-left, r.grain), s.to-s.from)
		if count == s.to-s.from {
			into.lost.add(s.pathSet, share, cost)
			return
		}
		into.lost.add(r.span(s.from, s.from+count, s.left).pathSet, share, cost)
		// The totals of the rest are summed below, only if they are needed.
		s.from, s.left, left, s.mass = s.from+count, s.left+count*r.grain, left+count*r.grain, math.NaN()
	}
	// Of the cells, the first short arrive with less than enough. A generous rule rounds up, so it has enough sooner.
	cell, threshold := -Shift(into.need-left, grain, rule.Generous), into.enough
	if rule.Generous {
		threshold = min(threshold, into.need+(CeilDiv(into.enough-into.need, grain)-1)*grain+1)
	}
	short := max(0, CeilDiv(threshold-left, r.grain))
	if left < into.need || short > 0 && isAmple || ticks == MaxTicks {
		r.astray = true
		return
	}
	split := s.from + min(short, s.to-s.from)
	if short > 0 {
		into.lo, into.hi = min(into.lo, cell), max(into.hi, cell+(split-s.from-1)*(r.grain/grain)+1)
		r.next.transfers[group] = append(r.next.transfers[group], transfer{int32(s.from), int32(split), state, cell, share, cost})
		if split == s.to {
			return
		}
	}
	if short > 0 || math.IsNaN(s.mass) {
		s = r.span(split, s.to, s.left+short*r.grain)
	}
	into.ample.add(s.pathSet, share, cost)
}
