package attack

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/progress"
)

// rollback is backward induction on the meta-MDP of a victim without memory, whose nodes are never written out.
// Any decision is found again, when it is asked for, from the values of the next step.
type rollback struct {
	*game
	timeline  *mdp.Timeline
	defending bool // the victim's table is filled in on the way
	pass      *pass

	// A large problem keeps the first step of each stride, and one stride in full: O(√H) steps in all.
	stride  int
	kept    []columns // by step: the values on arriving
	tenants []int     // by place in a stride: the step that is kept

	worstOff []int32     // by step: the state that the attacker likes best
	gaps     atomic.Bool // the table fails to cover some pair

	step   int32
	next   columns // by state, at step+1
	spread columns // holds next where the timeline leaves states out
	row    []int32 // the table's entries, by state
	lures  []lure
	worker *duel
}

// columns holds the victim's values and, unless the game is zero-sum, the values of both sides.
type columns struct {
	victim []float64
	both   []worth
}

func (a *arena) newColumns(length int) columns {
	if a.gains == nil {
		return columns{victim: make([]float64, length)}
	}
	return columns{make([]float64, length), make([]worth, length)}
}

func (c columns) at(i int) worth {
	if c.both == nil {
		return newWorth(-c.victim[i], c.victim[i])
	}
	return c.both[i]
}

func (c columns) set(i int, w worth) {
	if c.victim[i] = w.victim; c.both != nil {
		c.both[i] = w
	}
}

func (c columns) slice(lo, hi int) columns {
	if c.victim = c.victim[lo:hi]; c.both != nil {
		c.both = c.both[lo:hi]
	}
	return c
}

// keepAll is the most pairs of step and state whose values are all kept.
var keepAll = 1 << 21

// rollBack solves a game with a horizon, from the last step to the first.
func rollBack(ctx context.Context, g *game, timeline *mdp.Timeline, defending bool) (*rollback, error) {
	steps, count := timeline.Steps(), g.model.States.Len()
	r := &rollback{
		game: g, timeline: timeline, defending: defending, stride: 1,
		kept: make([]columns, steps+2), worstOff: make([]int32, steps+1), spread: g.newColumns(count),
	}
	if timeline.Slots() > keepAll {
		r.stride = int(math.Sqrt(float64(steps)))
	}
	r.worker, r.pass = &duel{rollback: r}, newPass(r)
	work := 0
	for step := steps; step >= 1; step-- {
		if err := r.backUp(step); err != nil {
			return nil, err
		}
		if work -= len(r.kept[step].victim); work < 0 {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			progress.Count(ctx, "rolling back", steps-step, steps)
			work = pieceStates
		}
	}
	r.defending, r.step = false, 0
	return r, nil
}

// backUp finds the values of a step from those of the next.
func (r *rollback) backUp(step int) error {
	r.load(int32(step))
	layer, _ := r.timeline.At(step)
	var room columns
	if place := (step - 1) % r.stride; place > 0 {
		if r.tenants == nil {
			r.tenants = make([]int, r.stride)
		}
		room, r.kept[r.tenants[place]], r.tenants[place] = r.kept[r.tenants[place]], columns{}, step
	}
	if cap(room.victim) < len(layer) {
		room = r.newColumns(len(layer))
	}
	r.kept[step] = room.slice(0, len(layer))
	return r.pass.backUp(r.kept[step])
}

// values returns those of a step, in the timeline's order. If they were not kept it finds them again, with their stride.
func (r *rollback) values(step int) columns {
	if r.kept[step].victim == nil {
		first := step - (step-1)%r.stride
		for again := min(first+r.stride-1, r.timeline.Steps()); again > first; again-- {
			_ = r.backUp(again) // it did not fail the first time
		}
		r.step = 0
	}
	return r.kept[step]
}

// load prepares to decide at a step.
func (r *rollback) load(step int32) {
	if r.step == step {
		return
	}
	if int(step) >= r.timeline.Steps() {
		r.next = r.spread
		clear(r.next.victim)
		clear(r.next.both)
	} else if r.next = r.values(int(step) + 1); len(r.next.victim) < len(r.spread.victim) {
		states, _ := r.timeline.At(int(step) + 1)
		for i, state := range states {
			r.spread.set(int(state), r.next.at(i))
		}
		r.next = r.spread
	}
	if r.step, r.row = step, r.entries(step); r.observation.used() {
		r.lures = r.game.lures(step)
	}
}

// value returns what a state is worth on arriving at a step.
func (r *rollback) value(step, state int32) worth {
	slot, ok := r.timeline.Slot(int(step), int(state))
	if !ok {
		return worth{}
	}
	_, first := r.timeline.At(int(step))
	return r.values(int(step)).at(slot - first)
}

func (r *rollback) decide(n node) int32 {
	r.load(n.step)
	d, to := r.worker, int32(leave)
	switch {
	case n.stage == arriving && r.state.covers(n.state):
		landed := func(state int32) worth { w, _ := d.observe(state); return w }
		_, to = d.arrive(n.state, landed)
	case n.stage == observing && r.observation.covers(n.state):
		_, to = d.observe(n.state)
	case n.stage == choosing:
		d.weigh(n.state)
		_, to = d.favourite(d.overridden)
	case n.stage == overriding && r.action.covers(n.state):
		d.weigh(n.state)
		to = d.replacements[n.item]
	}
	return to
}

func (r *rollback) unattacked(ctx context.Context) (func(node) float64, error) {
	peace, err := rollBack(ctx, newGame(r.unarmed(), r.policy), r.timeline, false)
	return func(n node) float64 { return peace.value(n.step, n.state).victim }, err
}
