package augment

import (
	"context"
	"math"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/bellman"
)

// Reserve is the discounted cost still to come from each state of a problem without a horizon.
type Reserve struct {
	Amount []float64 // by state
	Action []int32   // by state: the position that attains it
}

// NewReserve plays out a limit's total between an agent, who picks actions, and chance, who picks
// outcomes. Each maximises the total unless told to be frugal. Under an anytime limit it is the running total's peak.
func NewReserve(ctx context.Context, in *mdp.Instance, limit mdp.Limit, frugalAgent, frugalChance bool) (Reserve, error) {
	return newReserve(ctx, in, limit, frugalAgent, frugalChance, nil)
}

// FindWorstTotals returns, by state, the greatest total of a limit under a stationary table of action positions.
func FindWorstTotals(ctx context.Context, in *mdp.Instance, limit mdp.Limit, actions []int32) ([]float64, error) {
	reserve, err := newReserve(ctx, in, limit, false, false, actions)
	return reserve.Amount, err
}

// newReserve is NewReserve for an agent who must follow a table of actions, unless that is nil.
func newReserve(ctx context.Context, in *mdp.Instance, limit mdp.Limit, frugalAgent, frugalChance bool, actions []int32) (Reserve, error) {
	m := in.Model
	states, choices := m.States.Len(), len(m.Action)
	// The nodes are the arrivals in each state, where a peak may be taken; the choices; the states; and the end.
	firstChoice, firstState, end := states, states+choices, 2*states+choices
	g := bellman.Graph{FirstChoice: []int32{0}, FirstOutcome: []int32{0}}
	var costs []float64
	offer := func(next int, cost float64) {
		g.Next, g.Prob, costs = append(g.Next, int32(next)), append(g.Prob, 1), append(costs, cost)
		g.FirstOutcome = append(g.FirstOutcome, int32(len(costs)))
	}
	endNode := func() { g.FirstChoice = append(g.FirstChoice, int32(len(costs))) }
	for state := range states {
		offer(firstState+state, 0)
		if limit.Kind.IsAnytime() {
			offer(end, 0)
		}
		endNode()
	}
	for c := range choices {
		for o, hi := m.Outcomes(c); o < hi; o++ {
			offer(int(m.Next[o]), limit.Sign*m.Amounts[limit.Signal][o])
		}
		endNode()
	}
	for state := range states {
		lo, hi := m.Choices(0, state)
		if actions != nil && lo < hi {
			lo += int(actions[state])
			hi = lo + 1
		}
		for c := lo; c < hi; c++ {
			offer(firstChoice+c, 0)
		}
		endNode()
	}
	endNode()
	planner := bellman.NewPlanner(g, in.Discount, []bellman.Phase{
		{Lo: end, Hi: end + 1},
		{Lo: firstChoice, Hi: firstState, Minimize: frugalChance},
		{Lo: firstState, Hi: end, Minimize: frugalAgent, Instant: true},
		{Lo: 0, Hi: states, Instant: true},
	})
	err := planner.Solve(ctx, costs, nil)
	return Reserve{planner.Value[firstState:end], planner.Choice[firstState:end]}, err
}

// Covers reports whether what is left meets a need, allowing for the rounding error of
// the linear solves behind it, in terms up to the given size.
func Covers(left, need, size float64) bool {
	return left >= need-32*epsilon*(math.Abs(need)+math.Abs(size))
}

// rolling is the counter of a problem without a horizon. What is left is a float64, in the money of the current step.
type rolling struct {
	in           *mdp.Instance
	limit        mdp.Limit
	need, enough Reserve
	grain        float64
	rounding     Rounding
}

func newRolling(ctx context.Context, in *mdp.Instance, limit mdp.Limit, grain float64, rounding Rounding) (*rolling, error) {
	r := &rolling{in: in, limit: limit, grain: grain, rounding: rounding}
	var err error
	if r.need, err = NewReserve(ctx, in, limit, true, limit.Kind.IsChance()); err != nil {
		return nil, err
	}
	r.enough, err = NewReserve(ctx, in, limit, false, false)
	return r, err
}

func encode(left float64) int64 { return int64(math.Float64bits(left + 0)) } // + 0 clears the sign of −0

func (r *rolling) amount(left int64) float64 { return math.Float64frombits(uint64(left)) }

// bounds returns the need on arrival in a state, and what is enough there.
func (r *rolling) bounds(state int) (need, enough float64) {
	need, enough = r.need.Amount[state], r.enough.Amount[state]
	if r.limit.Kind.IsAnytime() {
		need = max(need, 0)
	}
	return need, max(enough, need)
}

func (r *rolling) start(state int) (int64, bool) {
	left, need := r.limit.Budget, r.need.Amount[state]
	if !Covers(left, need, 0) {
		return encode(left), false
	}
	_, enough := r.bounds(state)
	return encode(min(max(left, need), enough)), true
}

func (r *rolling) after(_ int, left int64, outcome int) (int64, bool) {
	m := r.in.Model
	return r.arrive(int(m.Next[outcome]), r.amount(left), r.limit.Sign*m.Amounts[r.limit.Signal][outcome], r.in.Discount)
}

func (r *rolling) resume(step, state int, spent float64) (int64, bool) {
	if step == 1 && spent == 0 {
		return r.start(state)
	}
	return r.arrive(state, r.limit.Budget, r.limit.Sign*spent, r.in.Weight(step))
}

// arrive takes a cost from what is left, and puts the rest in the money of a step that is discounted by so much.
func (r *rolling) arrive(state int, left, cost, discount float64) (int64, bool) {
	need, enough := r.bounds(state)
	switch rest := left - cost; {
	case !Covers(rest, discount*need, cost):
		return 0, false
	case Covers(discount*need, rest, cost):
		return encode(need), true
	case Covers(rest, discount*enough, cost):
		return encode(enough), true
	default:
		return encode(rest / discount), true
	}
}

func (r *rolling) round(_, state int, left int64) int64 {
	need, enough := r.bounds(state)
	if r.grain == 0 || r.amount(left) >= enough {
		return left
	}
	cells := (r.amount(left) - need) / r.grain
	if r.rounding == Down {
		return encode(min(need+math.Ceil(cells)*r.grain, enough))
	}
	return encode(need + math.Floor(cells)*r.grain)
}

func (r *rolling) least(_, state int) int64 {
	need, _ := r.bounds(state)
	return encode(need)
}

func (r *rolling) ample(_, state int) int64 {
	_, enough := r.bounds(state)
	return encode(enough)
}

func (r *rolling) cheapest(_, state int) int { return max(0, int(r.need.Action[state])) }
