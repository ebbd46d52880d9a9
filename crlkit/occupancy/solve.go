package occupancy

import (
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/colgen"
	"github.com/crlkit/lab/internal/fault"
)

const method = "occupancy"

// Solve returns an optimal policy, which may randomise, under any number of expectation constraints.
// Each constraint's Price is its multiplier.
func Solve(ctx context.Context, problem mdp.Problem, settings *mdp.Settings) (*mdp.Result, error) {
	s := settings.OrDefault()
	if err := s.Check(); err != nil {
		return nil, err
	}
	ctx, cancel := s.Limit(ctx)
	defer cancel()
	in, err := compile(problem)
	if err != nil {
		return nil, err
	}
	optimum, err := Optimize(ctx, in, s.Eps)
	if err != nil {
		return nil, err
	}
	if optimum.Proof != nil {
		result := in.Infeasible(method, optimum.Least)
		result.Proof = optimum.Proof
		return result, nil
	}
	result, err := in.Certify(ctx, optimum.Claim, &s)
	if err != nil {
		return nil, err
	}
	for k, price := range optimum.Multipliers {
		result.Constraints[k].Price = price
	}
	return result, nil
}

func compile(problem mdp.Problem) (*mdp.Instance, error) {
	if problem.HasPathConstraints() || problem.Deterministic && len(problem.Constraints) > 0 {
		return nil, fault.Input("occupancy measures serve randomised policies under expectation constraints only: for this problem, let Solve pick the method")
	}
	return problem.Compile()
}

// Optimum is the solution of the occupancy program, in the instance's units, for methods that build on it.
type Optimum struct {
	mdp.Claim
	// Multipliers prove the bound, one for each limit. They are nil if there is no bound yet,
	// and NaN for a budget of 0 that was met by ruling out actions.
	Multipliers []float64
	// Pure is the best deterministic policy met on the way that keeps all limits, if any.
	Pure *mdp.Policy

	// Proof is set only if the limits cannot be met: under these weights every policy overshoots them.
	Proof []float64
	Least []float64 // with Proof: the least that each limit can be by itself
}

// Optimize solves an instance whose limits are all expectations, to within eps.
// If ctx ends it returns the best so far, as a stopped claim.
func Optimize(ctx context.Context, in *mdp.Instance, eps mdp.Tolerance) (*Optimum, error) {
	s, err := newSearch(ctx, in, true)
	if err != nil {
		return nil, err
	}
	if s.pricer == nil {
		return certifyInfeasibility(ctx, in, s.forbiddenWeights())
	}
	s.seed(ctx)
	allowedGap := func(value float64) float64 { return eps.Of(in.Unit*value) / in.Unit / (1 + eps.Of(1) - eps.Of(0)) }
	master, found, err := s.maximizeHybrid(ctx, colgen.Goal{Objective: s.unit(0), Rows: s.limitsExcept(s.forbidden...), AllowedGap: allowedGap})
	if err == nil && slices.ContainsFunc(found.Mixture, func(part weightedColumn) bool { return part.IsRay }) {
		err = s.connect(ctx, master, &found)
	}
	stopped := err != nil && ctx.Err() != nil
	if err != nil && !stopped {
		return nil, plan.Explain(in, err)
	}
	if found.Farkas != nil {
		for _, k := range s.forbidden {
			found.Farkas[k] = math.Inf(1)
		}
		return certifyInfeasibility(ctx, in, found.Farkas)
	}
	optimum := &Optimum{Method: method, Bound: found.Bound, Stopped: stopped, Multipliers: found.Multipliers}
	for _, k := range s.forbidden {
		if optimum.Multipliers != nil {
			optimum.Multipliers[k] = math.NaN()
		}
	}
	if len(found.Mixture) == 0 {
		return optimum, nil
	}
	if pure := s.bestPure(); pure != nil {
		optimum.Pure = s.pricer.policy(pure)
	}
	if !stopped && !slices.ContainsFunc(found.Multipliers, func(price float64) bool { return price > 0 }) {
		if first := s.firstListed(ctx); first != nil {
			optimum.Policy, optimum.Pure = first, first
			return optimum, nil
		}
	}
	if evaluation := found.Mixture[0].Policy.evaluation; evaluation != nil {
		optimum.Policy, optimum.Evaluation = evaluation.Policy, evaluation
		return optimum, nil
	}
	optimum.Policy, optimum.Guess, err = s.pricer.mix(context.WithoutCancel(ctx), found.Mixture)
	return optimum, err
}

// firstListed returns the unconstrained optimum that takes the first of tied actions, if it keeps the limits.
func (s *search) firstListed(ctx context.Context) *mdp.Policy {
	first := s.pricer.firstBest(ctx)
	if first == nil {
		return nil
	}
	if e, err := s.in.Evaluate(ctx, first); err != nil || !e.Feasible() {
		return nil
	}
	return first
}
