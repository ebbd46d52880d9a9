package game

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/augment"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/minimax"
	"github.com/crlkit/lab/internal/parallel"
	"github.com/crlkit/lab/internal/progress"
	"github.com/crlkit/lab/internal/stage"
)

const constrainedMethod = "coarse correlated equilibrium"

// Equilibrium is a way of playing together that keeps every budget, and that no
// player gains by leaving safely.
type Equilibrium struct {
	// Result is from player 1's side. Its Policy draws a pair of actions, and remembers
	// what is left of the budgets. Its Bound is the most that player 1 gets, by
	// following the policy or by any safe deviation.
	*mdp.Result
	// Values holds both players' payoffs, or NaN where there is no policy.
	Values [2]float64
}

// Constrained finds a subgame-perfect coarse correlated equilibrium under anytime
// and almost-sure constraints, which may be on any of the costs or rewards.
//
// It adds the remaining budgets to the state, and calls a pair of actions safe if
// after it the players can still keep every budget on every path. Going backward,
// it then picks at each stage the equilibrium of greatest total payoff on the safe pairs.
//
// The problem needs a horizon, or a game without cycles. Of the settings, the limits
// and Slack apply. Slack rounds the costs, which keeps the states few where they are
// real numbers, and lets a path overshoot a budget by that much.
func Constrained(ctx context.Context, problem Problem, settings *mdp.Settings) (*Equilibrium, error) {
	s := settings.OrDefault()
	in, err := stage.Compile(problem.Joint(1))
	if err = cmp.Or(s.Check(), checkBudgets(problem.Constraints), err); err != nil {
		return nil, err
	}
	if in.Horizon == 0 {
		return nil, fault.Input("a constrained equilibrium is found backward from the end: give --horizon H (Problem.Horizon)")
	}
	limited, cancel := s.Limit(ctx)
	defer cancel()
	claim := mdp.Claim{Method: constrainedMethod, Bound: math.Inf(1)}
	product, err := augment.Build(limited, in, rounding(in, s))
	if err == nil {
		claim.Policy, claim.Bound, err = correlate(limited, problem.Game, in, product)
	}
	e := &Equilibrium{Values: [2]float64{math.NaN(), math.NaN()}}
	switch {
	case errors.Is(err, augment.ErrInfeasible):
		least, _ := augment.Least(limited, in) // the proof stands without it
		e.Result = in.Infeasible(constrainedMethod, least, "no way of playing together keeps every budget on every path")
		return e, nil
	case errors.Is(err, augment.ErrTooLarge):
		claim.Notes = []string{"the remaining budgets take too many values for the memory limit: allow some --slack (Settings.Slack)"}
	case err != nil && limited.Err() == nil:
		return nil, err
	}
	if e.Result, err = in.Certify(limited, claim, &s); err != nil || e.Policy == nil {
		return e, err
	}
	if product.Rounded && e.Status == mdp.StatusOptimal {
		e.Status = mdp.StatusApproximate
	}
	second := problem.Joint(2)
	second.Horizon, second.Constraints = in.Horizon, nil
	other, err := mdp.Evaluate(context.WithoutCancel(ctx), second, e.Policy)
	if err != nil {
		return nil, err
	}
	e.Values = [2]float64{e.Value, other.Value}
	return e, nil
}

func checkBudgets(constraints []mdp.Constraint) error {
	for _, c := range constraints {
		if c.Kind != mdp.KindAnytime && c.Kind != mdp.KindAlmostSure {
			return fault.Input("constraint %s: a game takes only anytime and almost-sure constraints, such as %s", c, mdp.Anytime(c.Signal).AtMost(c.Budget))
		}
	}
	return nil
}

func rounding(in *mdp.Instance, s mdp.Settings) augment.Options {
	options := augment.Options{MemoryLimit: s.MemoryLimit}
	if s.Slack.Amount > 0 {
		options.Rounding = augment.Down
		for _, c := range in.Problem.Constraints {
			options.Drift = append(options.Drift, s.Slack.Of(c.Budget)/in.Unit)
		}
	}
	return options
}

// correlator solves the stage games of a product, whose states are in the order of their steps.
type correlator struct {
	*augment.Product
	game   *Game
	in     *mdp.Instance
	values [2][]float64 // by player, then state of the product
	sigma  []float64    // by choice of the product
}

// correlate returns the equilibrium and player 1's value in it.
func correlate(ctx context.Context, g *Game, in *mdp.Instance, product *augment.Product) (*mdp.Policy, float64, error) {
	const piece = 256
	states := len(product.State)
	c := correlator{Product: product, game: g, in: in, sigma: make([]float64, len(product.Choice))}
	for player := range c.values {
		c.values[player] = make([]float64, states)
	}
	for end := states; end > 0; {
		first, _ := slices.BinarySearch(product.Step, product.Step[end-1])
		failures := make([]error, parallel.Pieces(end-first, piece))
		parallel.Ranges(end-first, piece, func(at, lo, hi int) {
			var w workspace
			for x := first + lo; x < first+hi && failures[at] == nil; x++ {
				failures[at] = cmp.Or(ctx.Err(), c.solve(ctx, &w, x))
			}
		})
		if err := cmp.Or(failures...); err != nil {
			return nil, math.Inf(1), err
		}
		end = first
		progress.Count(ctx, "equilibrium", states-end, states)
	}
	value := 0.0
	for x, start := range in.Start {
		value += start.Probability * c.values[0][x]
	}
	return product.Lift(mdp.Stationary(product.Model, c.sigma)), value, nil
}

type workspace struct {
	stage.Worker
	safe  []bool
	sigma []float64
}

// solve finds the equilibrium at state x of the product.
func (c *correlator) solve(ctx context.Context, w *workspace, x int) error {
	m, state := c.Model, int(c.State[x])
	lo, hi := m.Choices(0, x)
	if lo == hi {
		return nil
	}
	first, end := c.in.Model.Choices(0, state)
	cells, columns := end-first, c.game.columns(state)
	w.safe, w.sigma = append(w.safe[:0], make([]bool, cells)...), append(w.sigma[:0], make([]float64, cells)...)
	for player, values := range c.values {
		w.Q[player].Resize(cells/columns, columns)
		for choice := lo; choice < hi; choice++ {
			cell, q := int(c.Choice[choice])-first, minimax.Sum{}
			for o, last := m.Outcomes(choice); o < last; o++ {
				q = q.Add(m.Prob[o] * m.Amounts[player][o]).Add(m.Prob[o] * c.in.Discount * values[m.Next[o]])
			}
			w.Q[player].Data[cell], w.safe[cell] = q.Round(), true
		}
	}
	if err := w.Correlated(ctx, &w.Q[0], &w.Q[1], w.safe, w.sigma); err != nil {
		return err
	}
	for choice := lo; choice < hi; choice++ {
		cell := int(c.Choice[choice]) - first
		c.sigma[choice] = w.sigma[cell]
		for player, values := range c.values {
			values[x] += w.sigma[cell] * w.Q[player].Data[cell]
		}
	}
	return nil
}
