package anytime

import (
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/augment"
)

// slotBytes is the memory that a pair of step and state takes, in all the tables kept by slot.
const slotBytes = 96

// ledgerBytes is the part of it that a safe policy needs.
const ledgerBytes = 12

// budget is a problem with a horizon whose limits all draw on one budget.
type budget struct {
	*augment.Ledger
	in     *mdp.Instance
	reward []float64 // by choice
	// By slot: the unconstrained plan's action, its value, and the budget that it needs.
	ample  []int32
	free   []float64
	enough []int64
	// A chance limit is absorbing: a path may fall below the need, once, for a penalty that is not discounted.
	absorbing bool
	penalty   float64
}

func newBudget(ctx context.Context, in *mdp.Instance, ledger *augment.Ledger, reward []float64) (*budget, error) {
	table := mdp.NewMarkov(in.Model, ledger.Timeline)
	b := &budget{Ledger: ledger, in: in, reward: reward, ample: table.Action, free: make([]float64, len(table.Action))}
	_, err := plan.Backward(ctx, in, table, b.reward, func(step int, values []float64) {
		states, first := b.Timeline.At(step)
		for i, state := range states {
			b.free[first+i] = values[state]
		}
	})
	if err == nil {
		b.enough, err = b.Enough(ctx, b.ample)
	}
	return b, err
}

// timelineOf covers pairs that the start cannot reach only where that is cheap. In a chain, as of items, nearly all are such.
func timelineOf(in *mdp.Instance, memoryLimit int64) (*mdp.Timeline, error) {
	const few, mostWaste = 20_000, 50
	timeline, err := in.Timeline()
	if err != nil {
		return nil, err
	}
	tight := int64(timeline.Slots())*slotBytes > memoryLimit/4
	if !tight && timeline.Slots() <= few {
		return timeline, nil
	}
	reached, err := in.Reachable()
	if err != nil || tight || mostWaste*reached.Slots() < timeline.Slots() {
		return reached, err
	}
	return timeline, nil
}

// suffices reports whether the budget reaches a table's entry in every start state.
func suffices(in *mdp.Instance, l *augment.Ledger, bySlot []int64) bool {
	return !slices.ContainsFunc(in.Start, func(start mdp.Weight) bool { return l.Budget < l.At(bySlot, 1, start.Index) })
}

// unconstrained is the best value if the budget did not matter.
func (b *budget) unconstrained() (value float64) {
	for _, start := range b.in.Start {
		slot, _ := b.Timeline.Slot(1, start.Index)
		value += start.Probability * b.free[slot]
	}
	return value
}

// rule returns the rule that plays the given bands, on an exact memory.
func (b *budget) rule(bands []mdp.Bands) *mdp.Budgeted {
	rule := &mdp.Budgeted{
		Gauge: b.Gauge, Model: b.in.Model, Discount: b.in.Discount, Timeline: b.Timeline, Budget: b.Budget,
		Need: b.Need, Enough: b.enough, Cheapest: b.Cheapest, Ample: b.ample, Bands: bands, Grain: 1, Absorbing: b.absorbing,
	}
	if b.absorbing {
		rule.Cheapest = b.ample
	}
	return rule
}

// slotsAt notes in byState the slot of each state at a step, which is −1 after the last.
func (b *budget) slotsAt(step int, byState []int32) {
	if step > b.Timeline.Steps() {
		for state := range byState {
			byState[state] = -1
		}
		return
	}
	states, first := b.Timeline.At(step)
	for i, state := range states {
		byState[state] = int32(first + i)
	}
}

// An answer is a rule and what is known about it.
type answer struct {
	rule       *mdp.Budgeted
	evaluation *mdp.Evaluation // of the rule, if it was slow enough to be done at once
	value      float64         // the rule is worth at least this
	bound      float64         // on the optimum
}

var noAnswer = answer{value: math.Inf(-1), bound: math.Inf(1)}

// with returns the better rule and the better bound of two answers.
func (a answer) with(other answer) answer {
	if other.value > a.value {
		a.rule, a.evaluation, a.value = other.rule, other.evaluation, other.value
	}
	a.bound = min(a.bound, other.bound)
	return a
}
