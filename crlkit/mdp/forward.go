package mdp

import (
	"context"
	"math"

	"github.com/crlkit/lab/internal/arrays"
)

// plus adds an amount to a running total.
func (m measure) plus(amount float64) measure {
	if amount == 0 {
		return m
	}
	least := m.least + amount
	return measure{m.found + amount, least - arrays.DecimalError*math.Abs(amount) - 2*epsilon*math.Abs(least)}
}

func (m measure) worst(other measure) measure {
	return measure{max(m.found, other.found), max(m.least, other.least)}
}

// layer is the distribution of state and memory at one step. It lists whatever is
// possible, even where the probability has underflowed to 0.
type layer struct {
	*index
	mass  []compensated
	worst []measure // by number, then path limit: the greatest running total that leads here
	paths int
}

var nothingYet = measure{math.Inf(-1), math.Inf(-1)}

func (l *layer) add(state int32, memory int, mass float64) (worst []measure) {
	i, fresh := l.find(state, memory)
	if fresh {
		l.mass = append(l.mass, compensated{})
		for range l.paths {
			l.worst = append(l.worst, nothingYet)
		}
	}
	l.mass[i].add(mass)
	return l.worst[int(i)*l.paths:][:l.paths]
}

func (l *layer) clear() {
	l.index.clear()
	l.mass, l.worst = l.mass[:0], l.worst[:0]
}

// forward evaluates a policy over the horizon, step by step. It tells count, if set, of each choice made.
func (w *walker) forward(ctx context.Context, count func(choice int, times float64)) (totals, error) {
	in, m := w.in, w.in.Model
	paths := in.worstCaseLimits()
	now := &layer{index: newIndex(m.States.Len()), paths: len(paths)}
	next := &layer{index: newIndex(m.States.Len()), paths: len(paths)}
	w.begin(in.Start, func(state, memory int, p float64) { clear(now.add(int32(state), memory, p)) })

	sums := in.expectations()
	worst := make([]measure, len(paths))
	for k := range worst {
		worst[k] = nothingYet
	}
	for step := 1; len(now.mass) > 0; step++ {
		if len(now.mass) > MaxSituations {
			return totals{}, errTooManySituations()
		}
		weight := in.Weight(step)
		for i := range now.mass {
			mass := now.mass[i].total()
			if i%4096 == 0 && ctx.Err() != nil {
				return totals{}, ctx.Err()
			}
			at := Situation{step, int(now.states[i]), now.memories[i]}
			first, actions, err := w.act(at)
			if err != nil {
				return totals{}, err
			}
			running := now.worst[i*len(paths):][:len(paths)]
			for k, limit := range paths {
				if len(actions) == 0 || step > 1 && in.Limits[limit].Kind == KindAnytime {
					worst[k] = worst[k].worst(running[k])
				}
			}
			if mass < 1e-290 {
				mass = 0 // subnormal arithmetic is slow
			}
			for _, a := range actions {
				choice, share := first+a.Index, mass*a.Probability
				sums.count(choice, weight*share)
				if count != nil {
					count(choice, weight*share)
				}
				for o, hi := m.Outcomes(choice); o < hi; o++ {
					after := next.add(m.Next[o], w.update(at, a.Index, o), share*m.Prob[o])
					for k := range after {
						limit := &in.Limits[paths[k]]
						after[k] = after[k].worst(running[k].plus(weight * limit.Sign * m.Amounts[limit.Signal][o]))
					}
				}
			}
		}
		now, next = next, now
		next.clear()
		sums.advance(1)
	}
	found := sums.totals()
	for k, limit := range paths {
		found.limits[limit] = worst[k]
	}
	return found, nil
}

// worstCaseLimits returns the indices of the almost-sure and anytime limits.
func (in *Instance) worstCaseLimits() []int {
	var indices []int
	for i, limit := range in.Limits {
		if limit.Kind == KindAlmostSure || limit.Kind == KindAnytime {
			indices = append(indices, i)
		}
	}
	return indices
}
