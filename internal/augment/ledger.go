package augment

import (
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
)

// Never is the need of a state from which no budget is enough. Larger needs are cut down to it.
const Never = 2 * mdp.MaxTicks

// Ledger counts one budget over a horizon, in ticks, and knows how much of it each step and state can use.
type Ledger struct {
	mdp.Gauge
	Timeline *mdp.Timeline
	Budget   int64
	// Need is, by slot, the least that must be left on arrival for some policy to keep the limit on every path.
	// For a chance limit it is the least with which some path does. After the last step it is 0.
	Need     []int64
	Cheapest []int32 // by slot: the position of the first action that gets by on Need, or NoAction

	in      *mdp.Instance
	floor   int64     // the least that may be left after any step
	ticks   []int64   // by outcome; if discounted, as last set by Costs
	weights []float64 // by step, if discounted
}

// Accounts groups the indices of an instance's path limits by the budget that they draw on:
// anytime and almost-sure limits on one side of one signal share one.
func Accounts(in *mdp.Instance) [][]int {
	var accounts [][]int
	shared := map[mdp.Limit]int{}
	for i, limit := range in.Limits {
		key := mdp.Limit{Signal: limit.Signal, Sign: limit.Sign}
		switch account, seen := shared[key]; {
		case limit.Kind == mdp.KindExpected:
		case limit.Kind.IsChance() || in.Horizon == 0:
			accounts = append(accounts, []int{i})
		case seen:
			accounts[account] = append(accounts[account], i)
		default:
			shared[key] = len(accounts)
			accounts = append(accounts, []int{i})
		}
	}
	return accounts
}

func accountOf(accounts [][]int, limit int) int {
	return slices.IndexFunc(accounts, func(account []int) bool { return slices.Contains(account, limit) })
}

// NewLedger returns the ledger of one of the Accounts, on a timeline that holds all that its pairs lead to.
// Its resolution is FineBits or CoarseBits.
func NewLedger(ctx context.Context, in *mdp.Instance, timeline *mdp.Timeline, account []int, bits int) (*Ledger, error) {
	final, running := math.Inf(1), math.Inf(1)
	for _, i := range account {
		final = min(final, in.Limits[i].Budget)
		if in.Limits[i].Kind.IsAnytime() {
			running = min(running, in.Limits[i].Budget)
		}
	}
	limit := in.Limits[account[0]]
	g := newGauge(in, limit, final, bits)
	l := &Ledger{Gauge: g, Timeline: timeline, Budget: g.Allowance(final), in: in, floor: -Never}
	if !math.IsInf(running, 1) {
		l.floor = l.Budget - g.Allowance(running)
	}
	if l.ticks = make([]int64, len(in.Model.Next)); in.Discount == 1 {
		for o, amount := range in.Model.Amounts[l.Signal] {
			l.ticks[o] = l.Ticks(amount)
		}
	} else {
		for step := range timeline.Steps() + 1 {
			l.weights = append(l.weights, in.Weight(step))
		}
	}
	l.Cheapest = mdp.NewMarkov(in.Model, timeline).Action
	var err error
	chance := limit.Kind.IsChance()
	l.Need, err = l.backward(ctx, func(slot, lo, hi int, after []int64) int64 {
		need, cheapest := int64(math.MaxInt64), lo
		for c := lo; c < hi; c++ {
			least, most := l.extremes(c, after)
			if !chance {
				least = most
			}
			if least < need {
				need, cheapest = least, c
			}
		}
		l.Cheapest[slot] = int32(cheapest - lo)
		return need
	})
	return l, err
}

// Cost returns what an outcome takes from the budget at a step.
func (l *Ledger) Cost(step, outcome int) int64 {
	if l.weights == nil {
		return l.ticks[outcome]
	}
	return l.Ticks(l.weights[step] * l.in.Model.Amounts[l.Signal][outcome])
}

// Costs is Cost by outcome, for the states that the timeline has at a step. It is valid until the next call.
func (l *Ledger) Costs(step int) []int64 {
	if l.weights == nil {
		return l.ticks
	}
	m := l.in.Model
	states, _ := l.Timeline.At(step)
	for _, state := range states {
		lo, hi := m.Choices(step, int(state))
		for o := m.FirstOutcome[lo]; o < m.FirstOutcome[hi]; o++ {
			l.ticks[o] = l.Cost(step, int(o))
		}
	}
	return l.ticks
}

// At reads a table by slot, such as Need, at a step and state. It is 0 after the last step.
func (l *Ledger) At(bySlot []int64, step, state int) int64 {
	if slot, ok := l.Timeline.Slot(step, state); ok {
		return bySlot[slot]
	}
	return 0
}

// Enough returns, by slot, the budget with which a table of actions on the ledger's timeline
// keeps the limit on every path. If actions is nil, it is the budget with which every policy does.
func (l *Ledger) Enough(ctx context.Context, actions []int32) ([]int64, error) {
	return l.backward(ctx, func(slot, lo, hi int, after []int64) int64 {
		if actions != nil {
			lo += int(actions[slot])
			hi = lo + 1
		}
		enough := int64(-Never)
		for c := lo; c < hi; c++ {
			_, most := l.extremes(c, after)
			enough = max(enough, most)
		}
		return enough
	})
}

// extremes returns the least and the most, over a choice's outcomes, of the cost plus the next state's entry in after.
func (l *Ledger) extremes(choice int, after []int64) (least, most int64) {
	m := l.in.Model
	least, most = Never, -Never
	for o := m.FirstOutcome[choice]; o < m.FirstOutcome[choice+1]; o++ {
		total := l.ticks[o] + after[m.Next[o]]
		least, most = min(least, total), max(most, total)
	}
	return least, min(most, Never)
}

// backward fills a table by slot from the last step back. For a slot with the choices lo ≤ c < hi,
// budget is given the next step's entries by state.
func (l *Ledger) backward(ctx context.Context, budget func(slot, lo, hi int, after []int64) int64) ([]int64, error) {
	m := l.in.Model
	table := make([]int64, l.Timeline.Slots())
	after := make([]int64, m.States.Len())
	for step := l.Timeline.Steps(); step >= 1; step-- {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		l.Costs(step)
		states, first := l.Timeline.At(step)
		for i, state := range states {
			if lo, hi := m.Choices(step, int(state)); lo < hi {
				table[first+i] = budget(first+i, lo, hi, after)
			}
			if step > 1 {
				table[first+i] = max(table[first+i], l.floor)
			}
		}
		for i, state := range states {
			after[state] = table[first+i]
		}
	}
	return table, nil
}
