package game

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/linear"
	"github.com/crlkit/lab/internal/minimax"
	"github.com/crlkit/lab/internal/stage"
)

// boundTolerance is the relative gap that proofs and iterations aim for: well inside mdp.OptimalGap.
const boundTolerance = mdp.OptimalGap / 1000

// response is a best response to a stationary strategy, in a game without a horizon.
type response struct {
	graph     *stage.Graph
	against   *Strategy
	sign      float64 // 1 if it maximizes the graph's reward, and −1 if it minimizes it
	planner   *bellman.Planner
	rewards   []float64 // by choice of the responder, times sign
	unbounded []bool    // by state: the responder can gain without limit; nil if it never can
	values    []float64 // of the graph's reward, by state; at discount 1 they may be infinite
}

// planResponse plans, from every state, in the MDP that a stationary strategy leaves to the other player.
func planResponse(ctx context.Context, g *stage.Graph, against *Strategy, sign float64) (*response, error) {
	if against.Timeline != nil {
		return nil, fault.Input("player %d's strategy depends on the step: use the horizon that it was made for", against.Player)
	}
	for st := range g.Stages {
		if _, err := against.Mix(1, st.State); err != nil {
			return nil, err
		}
	}
	var mixes [2][][]float64
	mixes[against.Player-1] = against.Mixes
	transitions, rewards := induce(g, mixes, sign)
	r := &response{graph: g, against: against, sign: sign, rewards: rewards}
	var err error
	if g.Discount < 1 {
		r.planner = bellman.NewPlanner(transitions, g.Discount, nil)
		err = r.planner.Solve(ctx, rewards, nil)
	} else {
		r.unbounded, err = r.planTotal(ctx, transitions)
	}
	if err != nil {
		return nil, err
	}
	r.readValues()
	return r, nil
}

// readValues sets values to those of the planner's policy.
func (r *response) readValues() {
	r.values = r.graph.Values()
	for state, value := range r.planner.Value {
		if r.unbounded != nil && r.unbounded[state] {
			value = math.Inf(1)
		} else if r.planner.LeftOut(state) {
			value = math.Inf(-1)
		}
		r.values[state] = r.sign * value
	}
}

// refine improves the response by the gains that are too small to see in one step but add up over many.
// It reports whether the values are then proven, on average over the states and relative to each one's total of absolute rewards.
func (r *response) refine(ctx context.Context) (isProven bool, err error) {
	const tolerance = 10 * boundTolerance
	if r.planner.Slack() <= tolerance*math.Abs(r.graph.Opening(r.values)) && r.graph.Discount < 1 {
		return true, nil
	}
	absoluteRewards, weights := make([]float64, len(r.rewards)), r.graph.Values()
	for choice, reward := range r.rewards {
		absoluteRewards[choice] = math.Abs(reward)
	}
	if err := r.planner.ValueOf(ctx, absoluteRewards, weights, 0); err != nil {
		return false, err
	}
	var count float64
	for state, magnitude := range weights {
		if weights[state] = 0; magnitude > linear.Negligible {
			weights[state], count = 1/magnitude, count+1
		}
	}
	if count == 0 {
		return true, nil
	}
	total := floats.Sum(weights)
	floats.Scale(1/total, weights)
	meanMagnitude := count / total
	bound, err := r.planner.ProveBound(ctx, r.rewards, weights, tolerance*meanMagnitude)
	r.readValues()
	return bound-floats.Dot(weights, r.planner.Value) <= mdp.OptimalGap*meanMagnitude, err
}

// planTotal plans at discount 1. It returns, by state, whether the responder can gain without limit, or nil if it never can.
func (r *response) planTotal(ctx context.Context, transitions bellman.Graph) (unbounded []bool, err error) {
	r.planner = bellman.NewTotalPlanner(transitions, func(choice int) bool { return r.rewards[choice] == 0 }, nil)
	hasTrap := false
	for state := range transitions.Nodes() {
		hasTrap = hasTrap || r.planner.LeftOut(state)
	}
	if !hasTrap {
		err = r.planner.Solve(ctx, r.rewards, nil)
		if _, isCycle := errors.AsType[*bellman.Cycle](err); !isCycle {
			return nil, err
		}
	}
	if unbounded, err = bellman.FindUnbounded(ctx, transitions, r.rewards); err != nil {
		return nil, err
	}
	var usable []bool
	for state, isUnbounded := range unbounded {
		choiceCount := int(transitions.FirstChoice[state+1] - transitions.FirstChoice[state])
		usable = append(usable, slices.Repeat([]bool{!isUnbounded}, choiceCount)...)
	}
	isIdle := func(choice int) bool { return usable[choice] && r.rewards[choice] == 0 }
	r.planner = bellman.NewTotalPlanner(transitions, isIdle, func(choice int) bool { return usable[choice] })
	return unbounded, r.planner.Solve(ctx, r.rewards, nil)
}

// findInfiniteStart returns a start state whose value is not finite, or −1.
func (r *response) findInfiniteStart() int {
	for _, start := range r.graph.Start {
		if math.IsInf(r.values[start.Index], 0) {
			return start.Index
		}
	}
	return -1
}

// prove returns the response as a strategy, and a proven bound on what any response achieves from the start.
func (r *response) prove(ctx context.Context) (reply *Strategy, bound float64, err error) {
	g := r.graph
	if state := r.findInfiniteStart(); state >= 0 {
		return nil, 0, newInfiniteTotalError(g, state, r.against.Player, r.values[state])
	}
	start := g.Values()
	for _, weight := range g.Start {
		start[weight.Index] = weight.Probability
	}
	if bound, err = r.planner.ProveBound(ctx, r.rewards, start, boundTolerance*math.Abs(g.Opening(r.values))); err != nil {
		return nil, 0, err
	}
	actions, err := r.planner.BreakTies(ctx, r.rewards)
	if err != nil {
		return nil, 0, err
	}
	reply = r.against.Game.blank(g, 2-r.against.Player)
	for st := range g.Stages {
		reply.Mixes[st.Slot][actions[st.State]] = 1
	}
	return reply, r.sign * bound, nil
}

func newInfiniteTotalError(g *stage.Graph, state, player int, total float64) error {
	return fault.Input("at discount 1 the total is not finite: from state %q, play against player %d's strategy can go on for ever, "+
		"and the total of %s is then %v; give a discount below 1, a horizon, or --until LABEL",
		g.Model.States.Name(state), player, rewardSignals[g.Reward], total)
}

// induce returns the MDP that is left when the players follow mixes, by player and then state, and the graph's reward times sign.
// Its choices are the actions of the player whose mixes are nil. If neither's are, each state has one choice.
func induce(g *stage.Graph, mixes [2][][]float64, sign float64) (transitions bellman.Graph, rewards []float64) {
	m := g.Model
	transitions.FirstChoice, transitions.FirstOutcome = []int32{0}, []int32{0}
	var reward minimax.Sum
	addCell := func(st stage.Stage, cell int, probability float64) {
		for o, end := m.Outcomes(st.First + cell); o < end && probability > 0; o++ {
			transitions.Next = append(transitions.Next, m.Next[o])
			transitions.Prob = append(transitions.Prob, probability*m.Prob[o])
		}
		reward = reward.Add(probability * g.Rewards(st, g.Reward)[cell])
	}
	endChoice := func() {
		transitions.FirstOutcome = append(transitions.FirstOutcome, int32(len(transitions.Next)))
		rewards, reward = append(rewards, sign*reward.Round()), minimax.Sum{}
	}
	for state := range m.States.Len() {
		switch st := g.At(state, 1, state); {
		case st.Rows == 0:
		case mixes[0] == nil:
			for i := range st.Rows {
				for j, probability := range mixes[1][state] {
					addCell(st, i*st.Cols+j, probability)
				}
				endChoice()
			}
		case mixes[1] == nil:
			for j := range st.Cols {
				for i, probability := range mixes[0][state] {
					addCell(st, i*st.Cols+j, probability)
				}
				endChoice()
			}
		default:
			for cell := range st.Rows * st.Cols {
				addCell(st, cell, mixes[0][state][cell/st.Cols]*mixes[1][state][cell%st.Cols])
			}
			endChoice()
		}
		transitions.FirstChoice = append(transitions.FirstChoice, int32(len(rewards)))
	}
	return transitions, rewards
}
