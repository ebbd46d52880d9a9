package augment

import (
	"context"
	"math"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
)

// guardCells is the number of cells into which a Guard without a horizon cuts each budget, for each effective step.
const guardCells = 200

// mostDepth keeps the search within a goroutine's stack.
const mostDepth = 500_000

// Guard tells safe actions from unsafe ones under the anytime and almost-sure limits, in any situation.
//
// One budget is enough exactly when it meets the need. Several are enough together when a
// depth-first search of the product finds a safe policy. Without a horizon costs are rounded up.
// A Guard is for one goroutine at a time.
type Guard struct {
	in       *mdp.Instance
	accounts [][]int
	counters []counter
	room     int // for so many situations

	situations table
	verdicts   []verdict
	depth      int
	assumed    []int32 // safe so long as the situations being searched are
}

type verdict int8

const (
	undecided verdict = iota
	safe
	unsafe
)

// Broke is the situation after a budget has become too small.
const Broke = -1

// NewGuard returns the guard of an instance whose limits are all anytime or almost-sure ones.
// The timeline is nil if there is no horizon.
func NewGuard(ctx context.Context, in *mdp.Instance, timeline *mdp.Timeline, memoryLimit int64) (*Guard, error) {
	g := &Guard{in: in, accounts: Accounts(in)}
	g.situations.width = 1 + len(g.accounts)
	g.room = int(min(memoryLimit/int64(32+24*g.situations.width), math.MaxInt32/2))
	var options Options
	if timeline == nil {
		options.Rounding = Up
		for _, limit := range in.Limits {
			options.Drift = append(options.Drift, Scale(in, limit)/guardCells)
		}
	}
	for _, account := range g.accounts {
		c, err := newCounter(ctx, in, timeline, account, options)
		if err != nil {
			return nil, err
		}
		g.counters = append(g.counters, c)
	}
	return g, nil
}

// Scale is a magnitude against which to measure the rounding of a limit's total: its budget, or else a large amount.
func Scale(in *mdp.Instance, limit mdp.Limit) float64 {
	if limit.Budget != 0 {
		return math.Abs(limit.Budget)
	}
	return findLargeAmount(in, limit)
}

// Situation numbers a step and state by which each signal's discounted total has reached spent, or returns Broke.
func (g *Guard) Situation(step, state int, spent []float64) int {
	return g.number(step, state, func(k int) (int64, bool) {
		return g.counters[k].resume(step, state, spent[g.in.Limits[g.accounts[k][0]].Signal])
	})
}

// After returns the situation that an outcome leads to.
func (g *Guard) After(situation, outcome int) int {
	key := g.situations.key(situation)
	step, _ := placeOf(key)
	next := int(g.in.Model.Next[outcome])
	return g.number(step+1, next, func(k int) (int64, bool) {
		left, ok := g.counters[k].after(step, key[1+k], outcome)
		return g.counters[k].round(step+1, next, left), ok
	})
}

func (g *Guard) number(step, state int, left func(k int) (int64, bool)) int {
	if g.in.Horizon == 0 {
		step = 0
	}
	key := append(make([]int64, 0, 8), place(step, state))
	for k := range g.counters {
		code, ok := left(k)
		if !ok {
			return Broke
		}
		key = append(key, code)
	}
	x := int(g.situations.number(key))
	if x == len(g.verdicts) {
		g.verdicts = append(g.verdicts, undecided)
	}
	return x
}

// State returns the state of a situation.
func (g *Guard) State(situation int) int {
	_, state := placeOf(g.situations.key(situation))
	return state
}

// Cheapest returns the position of the action that needs the least of the first budget.
func (g *Guard) Cheapest(step, state int) int { return g.counters[0].cheapest(step, state) }

// Need returns the least of a limit's budget that must be left in a state at a step, other budgets aside.
func (g *Guard) Need(limit, step, state int) float64 {
	c := g.counters[accountOf(g.accounts, limit)]
	return c.amount(c.least(step, state))
}

// Describe says what is left of each budget in a situation.
func (g *Guard) Describe(situation int) string {
	key := g.situations.key(situation)
	step, state := placeOf(key)
	return describe(g.in, g.accounts, g.counters, step, state, key[1:])
}

// Safe returns the positions of the actions after which some policy keeps every limit on every path.
func (g *Guard) Safe(situation int) (positions []int, err error) {
	if situation == Broke {
		return nil, nil
	}
	first, end := g.choices(situation)
	for c := first; c < end; c++ {
		if g.allows(situation, c) {
			positions = append(positions, c-first)
		}
		g.assumed = g.assumed[:0]
	}
	if len(g.verdicts) > g.room {
		return nil, fault.Input("deciding what is safe has outgrown the memory limit, or %d steps ahead: raise Settings.MemoryLimit, "+
			"round the costs to fewer digits, or shorten the horizon", mostDepth)
	}
	return positions, nil
}

func (g *Guard) choices(situation int) (first, end int) {
	step, state := placeOf(g.situations.key(situation))
	if g.in.Horizon > 0 && step > g.in.Horizon {
		return 0, 0
	}
	return g.in.Model.Choices(step, state)
}

func (g *Guard) allows(situation, choice int) bool {
	for o, hi := g.in.Model.Outcomes(choice); o < hi; o++ {
		if next := g.After(situation, o); next == Broke || len(g.counters) > 1 && !g.viable(next) {
			return false
		}
	}
	return true
}

// viable reports whether a situation has a safe action or needs none. A cycle counts as safe until shown otherwise.
func (g *Guard) viable(x int) bool {
	defer func() { g.depth-- }()
	if g.depth++; g.depth > mostDepth {
		g.room = 0
	}
	if g.verdicts[x] != undecided || len(g.verdicts) > g.room {
		return g.verdicts[x] == safe
	}
	before := len(g.assumed)
	if g.verdicts[x] = safe; g.in.Horizon == 0 {
		g.assumed = append(g.assumed, int32(x))
	}
	first, end := g.choices(x)
	if first == end || g.allows(x, first+g.Cheapest(placeOf(g.situations.key(x)))) {
		return true
	}
	for c := first; c < end; c++ {
		if g.allows(x, c) {
			return true
		}
	}
	for _, y := range g.assumed[before:] {
		if g.verdicts[y] == safe {
			g.verdicts[y] = undecided
		}
	}
	g.assumed, g.verdicts[x] = g.assumed[:before], unsafe
	return false
}
