package game

import (
	"cmp"
	"context"
	"math"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/stage"
)

// Guarantee is what a player can secure whatever the other does.
type Guarantee struct {
	Status mdp.Status
	Method string
	Player int
	// Value is what Strategy earns against its worst reply. It is NaN, and the
	// strategies are nil, if the solver was stopped before it had any.
	Value    float64
	Strategy *Strategy
	// Bound is the most that any strategy earns against Punisher, a strategy of the other player.
	Bound    float64
	Punisher *Strategy
	Seconds  float64
	Notes    []string
}

// Security finds the strategy with which player 1 or 2 earns most in the worst
// case. In a zero-sum game, Value is the value of the game, and Strategy and
// Punisher are a Nash equilibrium.
//
// With a horizon it solves Shapley's equation V = val(R + γPV) backward. Without
// one it uses Hoffman and Karp's strategy iteration, with the planner for replies.
// At discount 1 no strategy need attain the value, and the status may then be approximate.
// Of the settings, Eps and TimeLimit apply.
func Security(ctx context.Context, problem Problem, player int, settings *mdp.Settings) (*Guarantee, error) {
	s := settings.OrDefault()
	g, err := problem.unconstrained(player)
	if err = cmp.Or(err, s.Check()); err != nil {
		return nil, err
	}
	ctx, cancel := s.Limit(ctx)
	defer cancel()
	var proof *securityProof
	claim := mdp.Claim{Method: "backward induction", Bound: math.Inf(1)}
	if g.Horizon > 0 {
		proof, err = solveBackward(ctx, g, problem.Game)
	} else {
		claim.Method = "strategy iteration"
		proof, err = solveStationary(ctx, g, problem.Game, s.Eps)
	}
	if claim.Stopped = ctx.Err() != nil; err != nil && !claim.Stopped {
		return nil, plan.Explain(g.Instance, err)
	}
	guarantee := &Guarantee{Method: claim.Method, Player: player}
	if err == nil && proof != nil {
		if claim.Evaluation, err = proof.evaluate(context.WithoutCancel(ctx), g); err != nil {
			return nil, err
		}
		claim.Policy, claim.Bound = claim.Evaluation.Policy, proof.upper
		guarantee.Strategy, guarantee.Punisher = proof.strategy, proof.punisher
	}
	r, err := g.Certify(ctx, claim, settings)
	if err != nil {
		return nil, err
	}
	guarantee.Status, guarantee.Value, guarantee.Bound, guarantee.Seconds, guarantee.Notes = r.Status, r.Value, r.Bound, r.Seconds, r.Notes
	return guarantee, nil
}

// securityProof is a strategy and a punisher, and the bounds that best responses to them prove.
type securityProof struct {
	strategy, worstReply, punisher *Strategy
	lower, upper                   float64
}

// evaluate returns what the strategy earns against its worst reply, with an error that extends to the lower bound.
func (p *securityProof) evaluate(ctx context.Context, g *stage.Graph) (*mdp.Evaluation, error) {
	e, err := evaluatePair(ctx, g, p.strategy, p.worstReply)
	if err != nil {
		return nil, err
	}
	lower := g.UserValue(p.lower)
	if lower-g.UserValue(p.upper) > mdp.OptimalGap*e.AbsoluteTotal && g.Horizon == 0 && g.Discount == 1 {
		return nil, fault.Input("at discount 1 the total has no limit: play can go on for ever on a cycle whose rewards cancel; " +
			"give a discount below 1, a horizon, or --until LABEL")
	}
	if e.ValueError = max(e.ValueError, e.Value-lower); e.Value-lower > mdp.OptimalGap*e.AbsoluteTotal {
		e.Value, e.ValueError = lower, 0
	}
	return e, nil
}

// solveBackward solves every stage's zero-sum game, from the last step back.
func solveBackward(ctx context.Context, g *stage.Graph, game *Game) (*securityProof, error) {
	pair, values := [2]*Strategy{game.blank(g, 0), game.blank(g, 1)}, g.Values()
	err := g.Backward(ctx, "security", false, func(w *stage.Worker, st stage.Stage) error {
		x, y, value, err := secure(ctx, &w.Solver, g.Reward, g.Payoffs(&w.Q[0], st, g.Reward, values), &w.Spare[0])
		copy(pair[0].Mixes[st.Slot], x)
		copy(pair[1].Mixes[st.Slot], y)
		values[st.Slot] = value
		return err
	})
	if err != nil {
		return nil, err
	}
	proof := &securityProof{strategy: pair[g.Reward], punisher: pair[1-g.Reward]}
	if proof.worstReply, proof.lower, err = respond(ctx, g, proof.strategy, -1); err != nil {
		return nil, err
	}
	_, proof.upper, err = respond(ctx, g, proof.punisher, 1)
	return proof, err
}

// solveStationary runs strategy iteration. If ctx ends, it proves the best strategies so far, if any.
func solveStationary(ctx context.Context, g *stage.Graph, game *Game, eps mdp.Tolerance) (*securityProof, error) {
	iteration := newStrategyIteration(g, game)
	if err := iteration.run(ctx, eps); err != nil && ctx.Err() == nil {
		return nil, err
	}
	return iteration.prove(context.WithoutCancel(ctx))
}
