package anytime

import (
	"cmp"
	"context"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/augment"
	"github.com/crlkit/lab/internal/parallel"
	"github.com/crlkit/lab/internal/vector"
)

const (
	stretchCells = 1024    // computed at once, within the first-level cache
	pieceCells   = 1 << 14 // worth handing to another thread
)

// A sweep is backward induction over the cells of a grid.
type sweep struct {
	*outlook
	record        bool // the actions are wanted, and not just the value
	step          int
	now, then     rows
	slopes, lifts []float64 // of then.values, if the grid interpolates
	final         []float64 // every state's row after the last step, from cell −stretchCells on
	pieces, order []*piece
	list          bandList
}

// rows are the values of one step's cells.
type rows struct {
	values []float64
	offset []int64 // by state: the place of cell 0
}

// A stretch is the cells lo ≤ i < hi of the timeline's index-th state at the step.
type stretch struct {
	index  int
	lo, hi int64
}

// A piece is one thread's share of a step, and the bands that it finds.
type piece struct {
	stretches []stretch
	labels    []int64
	options   []vector.Option
	terms     []vector.Term
	bands     []band
}

// solve returns the best value on the grid and, if record is set, the rule that attains it.
// The error is ErrTooLarge if the rule would take more than room bytes.
func (g *grid) solve(ctx context.Context, record bool, room float64, report func(done float64)) (*mdp.Budgeted, float64, error) {
	states, steps := g.in.Model.States.Len(), g.Timeline.Steps()
	s := &sweep{outlook: g.newOutlook(), record: record}
	s.now = rows{values: make([]float64, int(g.widest)), offset: make([]int64, states)}
	s.then = rows{values: make([]float64, int(g.widest)), offset: make([]int64, states)}
	if g.memoryGrain > 0 {
		s.slopes = make([]float64, int(g.widest))
	}
	if g.memoryGrain > 0 && g.generous {
		s.lifts = make([]float64, int(g.widest))
	}
	if g.absorbing {
		s.final = make([]float64, 2*stretchCells)
		vector.Fill(s.final[:stretchCells], -g.penalty)
	}
	bands := make([]mdp.Bands, steps)
	for s.step = steps; s.step >= 1; s.step-- {
		report(float64(steps-s.step) / float64(steps))
		s.advance()
		pieces := s.cut()
		// Like budgets read like budgets, so where rows are long this order finds them in cache.
		s.order = append(s.order[:0], pieces...)
		slices.SortStableFunc(s.order, func(a, b *piece) int { return cmp.Compare(a.stretches[0].lo/pieceCells, b.stretches[0].lo/pieceCells) })
		parallel.Each(len(pieces), func(i int) {
			if ctx.Err() == nil {
				s.compute(s.order[i])
			}
		})
		if err := ctx.Err(); err != nil {
			return nil, 0, err
		}
		if record {
			bands[s.step-1] = s.collect(pieces)
		}
		if room -= float64(bandBytes * len(bands[s.step-1].From)); room < 0 {
			return nil, 0, augment.ErrTooLarge
		}
	}
	s.advance()
	var value float64
	for _, start := range g.in.Start {
		next := &s.next[start.Index]
		shift, fraction := s.locate(next.need - g.Budget)
		if constant, ok := next.getConstant(-shift, 1-shift, g.penalty); ok {
			value += start.Probability * constant
			continue
		}
		for _, term := range s.appendTerms(nil, s.then.offset[start.Index]-shift, fraction, start.Probability) {
			value += term.Weight * term.Row[0]
		}
	}
	rule := g.rule(bands)
	rule.Grain, rule.HalfLife, rule.Generous, rule.Dense = cmp.Or(g.memoryGrain, g.grain), g.halfLife, g.generous, true
	return rule, value, nil
}

// advance makes the rows just computed those that s.step reads, on its own spacing and with their slopes.
func (s *sweep) advance() {
	s.now, s.then = s.then, s.now
	s.from(s.step)
	if s.memoryGrain == 0 || s.step == s.Timeline.Steps() {
		return
	}
	states, first := s.Timeline.At(s.step + 1)
	parallel.Ranges(len(states), 1+pieceCells*len(states)/(1+int(s.widest)), func(_, lo, hi int) {
		for i := lo; i < hi; i++ {
			state, computed := states[i], s.windows[first+i]
			at, read := s.then.offset[state]+computed.lo, s.next[state].window
			row := s.then.values[at:][:computed.end-computed.lo]
			if s.isCoarser && s.generous {
				vector.Coarsen(row)
			}
			row = row[:read.end-read.lo]
			for k := 0; s.isCoarser && !s.generous && k < len(row); k++ {
				row[k] = s.then.values[at+2*int64(k)]
			}
			s.then.offset[state] = at - read.lo
			if s.generous {
				vector.FitAbove(s.slopes[at:], s.lifts[at:], row)
			} else {
				vector.FitBelow(s.slopes[at:], row)
			}
		}
	})
}

// cut lays out the step's rows and shares them among pieces.
func (s *sweep) cut() []*piece {
	states, first := s.Timeline.At(s.step)
	used, held, room := 0, int64(0), int64(0)
	for i, state := range states {
		w := s.windows[first+i]
		s.now.offset[state], held = held-w.lo, held+w.end-w.lo
		for lo := w.lo; lo < w.end; lo += stretchCells {
			if room <= 0 {
				if used++; used > len(s.pieces) {
					s.pieces = append(s.pieces, &piece{labels: make([]int64, stretchCells)})
				}
				s.pieces[used-1].stretches, room = s.pieces[used-1].stretches[:0], pieceCells
			}
			p, hi := s.pieces[used-1], min(lo+stretchCells, w.end)
			p.stretches, room = append(p.stretches, stretch{i, lo, hi}), room-(hi-lo)-32
		}
	}
	return s.pieces[:used]
}

func (s *sweep) compute(p *piece) {
	m := s.in.Model
	states, first := s.Timeline.At(s.step)
	p.bands = p.bands[:0]
	for _, st := range p.stretches {
		state, slot := int(states[st.index]), first+st.index
		best := s.now.values[s.now.offset[state]+st.lo:][:st.hi-st.lo]
		if count := min(-st.lo, st.hi-st.lo); count > 0 {
			vector.Fill(best[:count], s.scale*s.free[slot]-s.penalty)
			best, st.lo = best[count:], st.lo+count
		}
		st.hi = max(st.lo, min(st.hi, s.windows[slot].top))
		vector.Fill(best[st.hi-st.lo:], s.scale*s.free[slot])
		best = best[:st.hi-st.lo]
		p.options, p.terms = p.options[:0], p.terms[:0]
		lo, hi := m.Choices(s.step, state)
		for c := lo; c < hi; c++ {
			if from := max(st.lo, s.leastCell(s.Need[slot], c)); from < st.hi {
				read := len(p.terms)
				base := s.gather(p, slot, c, from, st.hi)
				p.options = append(p.options, vector.Option{From: int(from - st.lo), Base: base, Label: int64(c - lo), Terms: p.terms[read:]})
			}
		}
		vector.Best(best, p.labels, p.options)
		for i := 0; i < len(best) && s.record; i += vector.Run(p.labels[i:len(best)]) {
			p.bands = append(p.bands, band{s.Need[slot] + (st.lo+int64(i))*s.grain, int32(st.index), int32(p.labels[i])})
		}
	}
}

// gather adds to the piece's terms the rows that a choice reads for the cells lo ≤ i < hi, and returns the rest of its value.
func (s *sweep) gather(p *piece, slot, choice int, lo, hi int64) (base float64) {
	m, need := s.model, s.Need[slot]
	base = s.scale * s.reward[choice]
	for o, end := m.Outcomes(choice); o < end; o++ {
		next, weight := &s.next[m.Next[o]], s.discount*m.Prob[o]
		shift, fraction := s.locate(s.costs[o] + next.need - need)
		if constant, ok := next.getConstant(lo-shift, hi-shift, s.penalty); ok {
			base += weight * constant
			continue
		}
		if s.step == s.Timeline.Steps() {
			p.terms = append(p.terms, vector.Term{Row: s.final[stretchCells+lo-shift:], Weight: weight})
			continue
		}
		p.terms = s.appendTerms(p.terms, s.then.offset[m.Next[o]]+lo-shift, fraction, weight)
	}
	return base
}

// appendTerms appends the terms that read the next step's values, a fraction of a cell away from an index.
func (s *sweep) appendTerms(terms []vector.Term, index int64, fraction, weight float64) []vector.Term {
	terms = append(terms, vector.Term{Row: s.then.values[index:], Weight: weight})
	if fraction != 0 {
		terms = append(terms, vector.Term{Row: s.slopes[index:], Weight: weight * fraction})
	}
	if fraction < 0 {
		terms = append(terms, vector.Term{Row: s.lifts[index:], Weight: -weight * fraction * (1 + fraction)})
	}
	return terms
}

// collect joins the bands that the pieces found.
func (s *sweep) collect(pieces []*piece) mdp.Bands {
	states, _ := s.Timeline.At(s.step)
	count := 0
	for _, p := range pieces {
		count += len(p.bands)
	}
	s.list.begin(len(states), count)
	for _, p := range pieces {
		for _, b := range p.bands {
			s.list.add(b)
		}
	}
	return s.list.done()
}
