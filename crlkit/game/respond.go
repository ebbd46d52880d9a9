package game

import (
	"cmp"
	"context"
	"math"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/minimax"
	"github.com/crlkit/lab/internal/stage"
)

// Evaluation is what a pair of strategies earns. Its arrays hold player 1 first.
type Evaluation struct {
	Strategies [2]*Strategy
	Values     [2]float64
	Gains      [2]float64 // what a best response would add
}

// Exploitability is the sum of the gains. It is 0 exactly at a Nash equilibrium.
func (e *Evaluation) Exploitability() float64 { return e.Gains[0] + e.Gains[1] }

// Evaluate finds exactly what each player earns, and what it would gain by a best response.
func Evaluate(ctx context.Context, problem Problem, first, second *Strategy) (*Evaluation, error) {
	e := &Evaluation{Strategies: [2]*Strategy{first, second}}
	for player := range 2 {
		g, err := problem.unconstrained(player + 1)
		if err = cmp.Or(err, first.Fits(problem.Game, 1), second.Fits(problem.Game, 2)); err != nil {
			return nil, err
		}
		reply, bound, err := respond(ctx, g, e.Strategies[1-player], 1)
		if err != nil {
			return nil, err
		}
		actual, err := evaluatePair(ctx, g, first, second)
		if err != nil {
			return nil, err
		}
		best, err := evaluatePair(ctx, g, reply, e.Strategies[1-player])
		if err != nil {
			return nil, err
		}
		if bound = g.UserValue(bound); bound-best.Value > mdp.OptimalGap*best.AbsoluteTotal { // the reply is not proven to be best
			best.Value = bound
		}
		e.Values[player] = actual.Value
		if gain := best.Value - actual.Value; gain > minimax.Tie*(best.AbsoluteTotal+actual.AbsoluteTotal) {
			e.Gains[player] = gain
		}
	}
	return e, nil
}

// BestResponse returns the pure strategy that earns the other player most against a strategy.
func BestResponse(ctx context.Context, problem Problem, against *Strategy) (*Strategy, error) {
	if against == nil {
		return nil, fault.Input("there is no strategy to respond to")
	}
	g, err := problem.unconstrained(3 - against.Player)
	if err = cmp.Or(err, against.Fits(problem.Game, against.Player)); err != nil {
		return nil, err
	}
	reply, _, err := respond(ctx, g, against, 1)
	return reply, err
}

// evaluatePair evaluates the graph's own reward under two strategies, in either order.
func evaluatePair(ctx context.Context, g *stage.Graph, a, b *Strategy) (*mdp.Evaluation, error) {
	if a.Player == 2 {
		a, b = b, a
	}
	policy, err := Together(a, b)
	if err != nil {
		return nil, err
	}
	return g.Evaluate(ctx, policy)
}

// respond returns the reply to a strategy that raises (sign 1) or lowers (sign −1)
// the graph's reward most, and a bound on what any reply achieves from the start.
func respond(ctx context.Context, g *stage.Graph, against *Strategy, sign float64) (reply *Strategy, bound float64, err error) {
	if g.Horizon == 0 {
		r, err := planResponse(ctx, g, against, sign)
		if err == nil {
			reply, bound, err = r.prove(ctx)
		}
		return reply, bound, plan.Explain(g.Instance, err)
	}
	reply = against.Game.blank(g, 2-against.Player)
	values := g.Values()
	err = g.Backward(ctx, "best response", false, func(w *stage.Worker, st stage.Stage) error {
		mix, err := against.Mix(st.Step, st.State)
		if err != nil {
			return err
		}
		q := g.Payoffs(&w.Q[0], st, g.Reward, values)
		if reply.Player == 2 {
			w.Spare[0].Transpose(q)
			q = &w.Spare[0]
		}
		best, action := math.Inf(-1), 0
		for own := range q.Rows {
			if v := sign * q.RowPayoff(own, mix); v > best {
				best, action = v, own
			}
		}
		reply.Mixes[st.Slot][action], values[st.Slot] = 1, sign*best
		return nil
	})
	return reply, g.Opening(values), err
}
