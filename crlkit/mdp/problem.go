package mdp

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/fault"
)

// MaxHorizon is the longest horizon that a problem may have.
const MaxHorizon = 10_000_000

// Problem asks for the policy with the greatest expected sum of rewards that meets the constraints.
//
// It needs a Discount, a Horizon or both. Costs are discounted as rewards are.
// Discount 1 without a horizon is total reward, where staying for ever in states
// in which nothing accrues counts as ending.
//
// Total reward with Until and Minimize is a stochastic shortest path problem: only the policies that reach
// Until with probability 1 count, unless the reward is the indicator of entering Until or a [Reach] constraint bounds that probability.
type Problem struct {
	Model       *Model
	Start       Start   // the model's own if not stated
	Discount    float64 // γ in (0, 1]; 1 if only a horizon is stated
	Horizon     int     // the number of steps; none if 0
	Reward      string  // the signal to optimise; by default "reward", or the only one
	Minimize    bool
	Normalize   bool   // multiply values and costs by 1−γ, and read budgets in those units
	Until       string // make the states with this label terminal; AnyOf joins several labels
	Constraints []Constraint
	// Deterministic rules out policies that toss coins. They may still depend on the history.
	Deterministic bool
}

// Compile checks a problem and puts it in the form that solvers work with.
// It rejects P[reach L] constraints, which package solve first reduces to other kinds.
func (p Problem) Compile() (*Instance, error) {
	if p.Model == nil {
		return nil, fault.Input("the problem has no model: set Problem.Model")
	}
	if err := cmp.Or(p.Model.check(), p.checkTime()); err != nil {
		return nil, err
	}
	in := &Instance{
		Problem: p, Model: p.Model.withNormalizedRows(), Discount: cmp.Or(p.Discount, 1), Horizon: p.Horizon,
		Sign: signOf(p.Minimize), Unit: 1, began: time.Now(), means: make([][]float64, len(p.Model.Signals)),
	}
	if p.Normalize {
		in.Unit = 1 - in.Discount
	}
	var err error
	if p.Until != "" {
		if in.untilMask, err = p.Model.getLabelMask(p.Until); err != nil {
			return nil, err
		}
		in.Model = in.Model.withTerminals(in.untilMask)
	}
	if in.Start, err = p.start().Weights(in.Model); err != nil {
		return nil, err
	}
	if in.Reward, err = p.rewardSignal(); err != nil {
		return nil, err
	}
	for _, c := range p.Constraints {
		limit, err := in.limit(c)
		if err != nil {
			return nil, fault.Input("constraint %s: %w", c, err)
		}
		in.Limits = append(in.Limits, limit)
	}
	if in.isShortestPath() {
		in.Target = in.untilMask
	}
	if in.Horizon == 0 && in.Discount == 1 && (p.HasPathConstraints() || p.Deterministic && len(p.Constraints) > 0) {
		if in.Horizon, err = in.longestPath(); err != nil {
			return nil, err
		}
	}
	return in, nil
}

// HasPathConstraints reports whether some constraint is on the totals of single paths: almost-sure, anytime or chance.
func (p Problem) HasPathConstraints() bool {
	return slices.ContainsFunc(p.Constraints, func(c Constraint) bool { return c.Kind != KindExpected && c.Kind != KindReach })
}

// start returns the start that applies.
func (p Problem) start() Start {
	if p.Start.IsZero() {
		return p.Model.Start
	}
	return p.Start
}

func (p Problem) checkTime() error {
	switch {
	case p.Discount == 0 && p.Horizon == 0:
		return fault.Input("neither a discount nor a horizon is stated: give --discount G or --horizon H (Problem.Discount, Problem.Horizon)")
	case !(p.Discount >= 0 && p.Discount <= 1):
		return fault.Input("the discount is %v: it must be above 0 and at most 1", p.Discount)
	case p.Horizon < 0 || p.Horizon > MaxHorizon:
		return fault.Input("the horizon is %d: it must be from 1 to %d", p.Horizon, MaxHorizon)
	case p.Normalize && cmp.Or(p.Discount, 1) == 1:
		return fault.Input("normalising multiplies by 1−γ: give a discount below 1, or leave out --normalize")
	case p.Horizon == 0 && len(p.Model.Stepped) > 0:
		return fault.Input("the model's dynamics depend on the step: give --horizon H (Problem.Horizon)")
	}
	return nil
}

func (p Problem) rewardSignal() (int, error) {
	signals := p.Model.Signals
	switch i, err := p.Model.findSignal("reward", cmp.Or(p.Reward, RewardSignal)); {
	case err == nil || p.Reward != "" || p.Model.Unreadable[RewardSignal] != nil:
		return i, err
	case len(signals) == 1:
		return 0, nil
	case len(signals) == 0:
		return 0, fault.Input("the model has no reward: attach one")
	}
	return 0, fault.Input("no signal is called %q: choose one of %s with --reward (Problem.Reward)", RewardSignal, strings.Join(signals, ", "))
}

// longestPath is the horizon that an acyclic model has of itself.
func (in *Instance) longestPath() (int, error) {
	steps, cycle := bellman.Graph(in.Model.Transitions).Depth(in.StartStates())
	if cycle >= 0 {
		return 0, fault.Input("at discount 1, path constraints and constrained deterministic policies need a horizon or an acyclic model, "+
			"and state %q is on a cycle: give --horizon H or a discount below 1", in.Model.States.Name(cycle))
	}
	return max(steps, 1), nil
}
