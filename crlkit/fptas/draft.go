package fptas

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// draft is a policy that is decided on some histories and still open on the rest.
// Every axis must be an expectation.
type draft struct {
	*task
	histories []history   // a tree: first the start states, then the outcomes of each action taken
	decisions []decision  // in the order made
	fixed     []float64   // by axis: what the decided part adds up to
	columns   [][]float64 // by kept tail: the totals if every open history follows it
}

type history struct {
	step, state, slot int32
	open              bool
	mass              float64 // its discounted probability
}

// decision makes a history follow a tail or, if that is nil, take a choice.
type decision struct {
	history, choice int32
	tail            *tail
}

// replay starts the draft again, and makes the given decisions.
func (d *draft) replay(decisions []decision) {
	d.histories, d.decisions, d.columns = d.histories[:0], d.decisions[:0], d.columns[:0]
	d.fixed = make([]float64, len(d.axes))
	for _, start := range d.in.Start {
		d.reach(1, start.Index, start.Probability)
	}
	for _, made := range decisions {
		d.record(made)
	}
}

func (d *draft) reach(step, state int, mass float64) {
	slot := d.slot(step, state)
	d.histories = append(d.histories, history{int32(step), int32(state), int32(slot), slot != over, mass})
	d.work += 8
}

// record makes a decision without updating the columns.
func (d *draft) record(made decision) {
	d.histories[made.history].open = false
	d.decisions = append(d.decisions, made)
	m, h := d.in.Model, d.histories[made.history]
	if made.tail != nil {
		floats.AddScaled(d.fixed, h.mass, made.tail.at(int(h.slot)))
		return
	}
	for k := range d.fixed {
		d.fixed[k] += h.mass * d.axes[k].scale * d.tails.means[k][made.choice]
	}
	for o, hi := m.Outcomes(int(made.choice)); o < hi; o++ {
		d.reach(int(h.step)+1, int(m.Next[o]), h.mass*m.Prob[o]*d.in.Discount)
	}
}

// column returns the totals if every open history follows a tail.
func (d *draft) column(l *tail) []float64 {
	column := slices.Clone(d.fixed)
	for _, h := range d.histories {
		if h.open {
			for k, total := range l.at(int(h.slot)) {
				column[k] += h.mass * total
			}
		}
	}
	d.work += int64(16 + len(d.histories)*len(column)/2)
	return column
}

// refresh works out the columns of all kept tails.
func (d *draft) refresh() {
	d.columns = d.columns[:0]
	for _, l := range d.tails.kept {
		d.columns = append(d.columns, d.column(l))
	}
}

// suppose returns what the columns would be after a decision, in the memory of into.
func (d *draft) suppose(made decision, into [][]float64) [][]float64 {
	m, h := d.in.Model, d.histories[made.history]
	for len(into) < len(d.columns) {
		into = append(into, make([]float64, len(d.axes)))
	}
	into = into[:len(d.columns)]
	for _, instead := range into {
		if made.tail != nil {
			copy(instead, made.tail.at(int(h.slot)))
			continue
		}
		for k := range instead {
			instead[k] = d.axes[k].scale * d.tails.means[k][made.choice]
		}
	}
	for o, hi := m.Outcomes(int(made.choice)); o < hi && made.tail == nil; o++ {
		if slot := d.slot(int(h.step)+1, int(m.Next[o])); slot != over {
			for j, l := range d.tails.kept {
				for k, total := range l.at(slot) {
					into[j][k] += d.in.Discount * m.Prob[o] * total
				}
			}
		}
		d.work += int64(len(into) * len(d.axes))
	}
	for j, l := range d.tails.kept {
		for k, own := range l.at(int(h.slot)) {
			before, instead := d.columns[j][k], into[j][k]
			into[j][k] = before + h.mass*(instead-own)
			if math.Abs(into[j][k]) < minRemainder*math.Abs(before) {
				into[j][k] = d.sumOthers(l, k, made.history) + h.mass*instead
			}
		}
	}
	d.work += int64(len(into) * len(d.axes))
	return into
}

// minRemainder is the fraction of a total below which an update has cancelled too many digits, and it is summed again.
const minRemainder = 1e-3

// sumOthers returns the total on one axis if every open history but one follows a tail, and that one is left out.
func (d *draft) sumOthers(l *tail, axis int, excluded int32) float64 {
	total := d.fixed[axis]
	for i, h := range d.histories {
		if h.open && i != int(excluded) {
			total += h.mass * l.at(int(h.slot))[axis]
		}
	}
	d.work += int64(len(d.histories))
	return total
}

// ceilingOf returns the least bound that the kept tails put on a draft with these columns.
func (d *draft) ceilingOf(columns [][]float64, budget func(*axis) float64) (float64, *tail) {
	bound, proof := math.Inf(1), (*tail)(nil)
	for j, l := range d.tails.kept {
		if ceiling := d.ceiling(l, floats.Dot(l.weights, columns[j]), budget); ceiling < bound {
			bound, proof = ceiling, l
		}
	}
	if proof != nil {
		proof.used = d.work
	}
	return bound, proof
}

// bestFinish returns the kept tail that finishes the draft best within the allowed budgets, and the value.
func (d *draft) bestFinish() (best *tail, value float64) {
	value = math.Inf(-1)
	for j, column := range d.columns {
		if -column[0] > value && d.fits(column, loosened) {
			best, value = d.tails.kept[j], -column[0]
		}
	}
	return best, value
}

// finish offers the policy in which every open history follows a tail.
func (d *draft) finish(l *tail) {
	d.offer(d.column(l), func() *contract {
		c := &contract{}
		for i, h := range d.histories {
			c.promises = append(c.promises, promise{step: h.step, state: h.state, choice: none})
			if c.links = append(c.links, int32(i)); h.open {
				c.promises[i].tail = l
			}
		}
		c.starts = c.links[:len(d.in.Start)]
		next := len(c.starts)
		for _, made := range d.decisions {
			p := &c.promises[made.history]
			if p.tail = made.tail; p.tail == nil {
				lo, hi := d.in.Model.Outcomes(int(made.choice))
				p.choice, p.first, next = made.choice, int32(next), next+hi-lo
			}
		}
		d.work += 4 * int64(len(d.histories))
		return c
	})
}
