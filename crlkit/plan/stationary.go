package plan

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/linear"
	"github.com/crlkit/lab/internal/progress"
)

// Stationary is policy iteration on an instance without a horizon, for methods that steer it step by step.
type Stationary struct {
	*bellman.Planner
	Start  []float64 // the start distribution, by state
	in     *mdp.Instance
	narrow bool // states that the start cannot reach have been left out
}

// NewStationary prepares policy iteration among the usable choices, or all if that is nil. Under total reward it rejects
// a problem whose optimum is not finite because the start cannot be sure to end, or because reward can be gained for ever in a trap.
// In a shortest path problem it keeps to the policies that reach the target.
func NewStationary(ctx context.Context, in *mdp.Instance, usable func(choice int) bool) (*Stationary, error) {
	g, s := bellman.Graph(in.Model.Transitions), newStationary(in)
	switch {
	case in.Discount < 1:
		if s.Planner = bellman.NewPlanner(g, in.Discount, nil); usable != nil {
			s.Restrict(usable)
		}
		return s, nil
	case in.Target != nil:
		s.Planner = bellman.NewTotalPlanner(g, func(int) bool { return false }, func(choice int) bool {
			to, _ := g.Outcomes(int32(choice))
			return (usable == nil || usable(choice)) && !slices.ContainsFunc(to, s.isDeadEnd)
		})
		return s, nil
	}
	signals := [][]float64{in.Means(in.Reward)}
	for _, limit := range in.Limits {
		signals = append(signals, in.Means(limit.Signal))
	}
	idle := func(choice int) bool {
		return !slices.ContainsFunc(signals, func(means []float64) bool { return means[choice] != 0 })
	}
	if s.Planner = bellman.NewTotalPlanner(g, idle, usable); usable != nil {
		return s, nil
	}
	return s, s.checkTraps(ctx, g)
}

func newStationary(in *mdp.Instance) *Stationary {
	s := &Stationary{in: in, Start: make([]float64, in.Model.States.Len())}
	for _, start := range in.Start {
		s.Start[start.Index] = start.Probability
	}
	return s
}

// NewUnending prepares policy iteration under total reward that also lets a policy continue indefinitely while amounts
// accrue, as long as none of them counts against a limit. It returns nil if that allows no further policy.
func NewUnending(in *mdp.Instance) *Stationary {
	s := newStationary(in)
	isFree := func(choice int) bool {
		return !slices.ContainsFunc(in.Limits, func(limit mdp.Limit) bool { return limit.Sign*in.Means(limit.Signal)[choice] > 0 })
	}
	if s.Planner = bellman.NewTotalPlanner(bellman.Graph(in.Model.Transitions), isFree, nil); !s.HasStops() {
		return nil
	}
	return s
}

// isDeadEnd reports whether a state is terminal but not a target of a shortest path problem.
func (s *Stationary) isDeadEnd(state int32) bool {
	lo, hi := s.in.Model.Choices(0, int(state))
	return lo == hi && s.in.Target != nil && !s.in.Target[state]
}

// IsFeasible reports whether the planner has a policy from every start state.
func (s *Stationary) IsFeasible() bool {
	return !slices.ContainsFunc(s.in.Start, func(start mdp.Weight) bool { return s.LeftOut(start.Index) || s.isDeadEnd(int32(start.Index)) })
}

// checkTraps makes sure that nothing is lost by keeping out of the states from which no policy is sure to end.
func (s *Stationary) checkTraps(ctx context.Context, g bellman.Graph) error {
	in, traps := s.in, false
	for state := range in.Model.States.Len() {
		traps = traps || s.LeftOut(state)
	}
	if !traps {
		return nil
	}
	// A cycle that also runs up a limited cost for ever is no gain.
	reward := slices.Clone(Reward(in))
	for _, limit := range in.Limits {
		for c, mean := range in.Means(limit.Signal) {
			if limit.Sign*mean > 0 {
				reward[c] = math.Inf(-1)
			}
		}
	}
	if err := bellman.GainingCycle(ctx, g, reward, in.StartStates()); err != nil && ctx.Err() == nil {
		return Explain(s.in, err)
	}
	for _, start := range in.Start {
		if s.LeftOut(start.Index) {
			links := g.Digraph()
			reached := links.Postorder([]int32{int32(start.Index)})
			// The first trap to finish has a successor that is still open, so it is on a cycle.
			state := reached[slices.IndexFunc(reached, func(state int32) bool { return s.LeftOut(int(state)) })]
			return fault.Input("at discount 1 the total is not finite: no policy is sure to end, as it may go round a cycle through state %q for ever while amounts accrue; "+
				"give a discount below 1, a horizon, or --until LABEL", in.Model.States.Name(int(state)))
		}
	}
	return nil
}

// Narrow leaves out the states that the start cannot reach, if err is the first cycle or overflow met.
// It reports whether the call that failed is worth another try.
func (s *Stationary) Narrow(err error) bool {
	if _, cycle := errors.AsType[*bellman.Cycle](err); !cycle && !errors.Is(err, linear.ErrSingular) || s.narrow {
		return false
	}
	s.KeepTo(s.in.StartStates())
	s.narrow = true
	return true
}

// Explain turns a gaining cycle or an overflow into an error for the user, and passes on any other.
func Explain(in *mdp.Instance, err error) error {
	if cycle, ok := errors.AsType[*bellman.Cycle](err); ok {
		return fault.Input("at discount 1 the total is unbounded: a policy gains for ever on a cycle through state %q; "+
			"give a discount below 1, a horizon, or --until LABEL", in.Model.States.Name(int(cycle.Nodes[0])))
	}
	return linear.ExplainSingular(err)
}

// Bound returns a proven bound, as of the last backup, on the best value from the start. It is +Inf at discount 1.
func (s *Stationary) Bound() float64 {
	value, roundoff := linear.SumWeighted(s.Start, s.Value)
	return value + roundoff + s.Slack()
}

// boundTolerance is the relative gap that a plan's bound aims for: well inside mdp.OptimalGap.
const boundTolerance = 1e-10

func (s *Stationary) plan(ctx context.Context, reward []float64, eps mdp.Tolerance) (Plan, error) {
	if !s.IsFeasible() {
		return Plan{Bound: math.Inf(-1)}, nil
	}
	bound, isWithinEps := math.Inf(1), false
	enough := func() bool {
		bound = min(bound, s.Bound())
		progress.Send(ctx, progress.Report{Stage: "planning", Value: math.NaN(), Bound: s.in.UserValue(bound)})
		if eps.Amount == 0 || math.IsInf(bound, 1) {
			return false
		}
		// The policy held is worth at least the values less what a backup moved them, summed over all steps.
		gap := bound - (s.in.AtStart(s.Value) - s.Moved/(1-s.in.Discount))
		isWithinEps = s.in.Unit*gap <= eps.Of(s.in.Unit*bound)
		return isWithinEps
	}
	err := s.Solve(ctx, reward, enough)
	if s.Narrow(err) {
		err = s.Solve(ctx, reward, enough)
	}
	if err == nil && !isWithinEps {
		var proven float64
		proven, err = s.ProveBound(ctx, reward, s.Start, boundTolerance*math.Abs(s.in.AtStart(s.Value)))
		bound = min(bound, proven)
	}
	var actions []int32
	if err == nil && !isWithinEps {
		actions, err = s.BreakTies(ctx, reward)
	} else {
		actions = s.Playable(s.Choice)
	}
	if err != nil && ctx.Err() == nil {
		return Plan{}, Explain(s.in, err)
	}
	return Plan{&mdp.Markov{Action: actions}, slices.Clone(s.Value), bound}, err
}
