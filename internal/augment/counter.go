package augment

import (
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
)

// counter follows one budget along a path. What is left is in a code of the counter's own.
type counter interface {
	// start returns what is left in a first state, and whether the limit can still be kept.
	start(state int) (left int64, ok bool)
	// after is start for the state that an outcome leads to, before rounding.
	after(step int, left int64, outcome int) (next int64, ok bool)
	// resume is start for a later step, by which the signal's discounted total has reached spent.
	resume(step, state int, spent float64) (left int64, ok bool)
	// round moves what is left on arrival to the grid.
	round(step, state int, left int64) int64
	// least is what must be left on arrival.
	least(step, state int) int64
	// ample is what is left once the budget can no longer run out.
	ample(step, state int) int64
	// amount is what is left in the instance's units.
	amount(left int64) float64
	// cheapest is the position of the action that needs the least.
	cheapest(step, state int) int
}

// newCounter returns the counter of one of the Accounts. The timeline is nil if there is no horizon.
func newCounter(ctx context.Context, in *mdp.Instance, timeline *mdp.Timeline, account []int, options Options) (counter, error) {
	var drift float64
	if options.Rounding != Exact {
		drift = math.Inf(1)
		for _, i := range account {
			drift = min(drift, options.Drift[i])
		}
	}
	if timeline == nil {
		return newRolling(ctx, in, in.Limits[account[0]], drift*(1-in.Discount), options.Rounding)
	}
	ledger, err := NewLedger(ctx, in, timeline, account, FineBits)
	if err != nil {
		return nil, err
	}
	enough, err := ledger.Enough(ctx, nil)
	return &ticking{ledger, enough, ledger.Grain(drift), options.Rounding}, err
}

// Grain returns the widest grid, in ticks, on which rounding at every step moves a total by at most drift.
func (l *Ledger) Grain(drift float64) int64 {
	ticks := drift / l.Unit
	// An amount that was cut down to MaxTicks must stay out of reach.
	if ticks > mdp.MaxTicks/4 && slices.ContainsFunc(l.in.Model.Amounts[l.Signal], func(amount float64) bool { return l.Ticks(amount) == mdp.MaxTicks }) {
		ticks = mdp.MaxTicks / 4
	}
	// One rounding moves a whole number of ticks by less than the grain.
	return 1 + int64(min(ticks/float64(l.Timeline.Steps())*(1-1e-9), mdp.MaxTicks))
}

// ticking is the counter of a problem with a horizon.
type ticking struct {
	*Ledger
	enough   []int64
	grain    int64
	rounding Rounding
}

func (t *ticking) start(state int) (int64, bool) { return t.arrive(1, state, t.Budget) }

func (t *ticking) after(step int, left int64, outcome int) (int64, bool) {
	return t.arrive(step+1, int(t.in.Model.Next[outcome]), left-t.Cost(step, outcome))
}

func (t *ticking) resume(step, state int, spent float64) (int64, bool) {
	// The caller's sum has been rounded at every step.
	return t.arrive(step, state, t.Budget-t.Ticks(spent-t.Sign*float64(step)*epsilon*math.Abs(spent)))
}

func (t *ticking) arrive(step, state int, left int64) (int64, bool) {
	slot, ok := t.Timeline.Slot(step, state)
	if !ok {
		return 0, left >= 0
	}
	return min(left, t.enough[slot]), left >= t.Need[slot]
}

func (t *ticking) round(step, state int, left int64) int64 {
	if t.grain == 1 {
		return left
	}
	return mdp.Snap(left, t.least(step, state), t.ample(step, state), t.grain, t.rounding == Down)
}

func (t *ticking) least(step, state int) int64 { return t.At(t.Need, step, state) }

func (t *ticking) ample(step, state int) int64 { return t.At(t.enough, step, state) }

func (t *ticking) amount(left int64) float64 { return float64(left) * t.Unit }

func (t *ticking) cheapest(step, state int) int {
	if slot, ok := t.Timeline.Slot(step, state); ok {
		return max(0, int(t.Cheapest[slot]))
	}
	return 0
}
