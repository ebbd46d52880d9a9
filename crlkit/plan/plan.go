package plan

import (
	"context"
	"math"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
)

// Solve returns an optimal deterministic Markov policy for a problem without constraints.
func Solve(ctx context.Context, problem mdp.Problem, settings *mdp.Settings) (*mdp.Result, error) {
	s := settings.OrDefault()
	if err := s.Check(); err != nil {
		return nil, err
	}
	if len(problem.Constraints) > 0 {
		return nil, fault.Input("planning takes no constraints: leave out --method, and they will choose one")
	}
	ctx, cancel := s.Limit(ctx)
	defer cancel()
	in, err := problem.Compile()
	if err != nil {
		return nil, err
	}
	planner, err := NewPlanner(ctx, in)
	if err != nil {
		return nil, err
	}
	if planner.timeline != nil && 4*int64(planner.timeline.Slots()) > s.MemoryLimit {
		reason := "the table of actions by step and state exceeds the memory limit: raise --memory-limit, or shorten the horizon"
		return in.Certify(ctx, mdp.Claim{Method: "plan", Bound: math.Inf(1), Stopped: true, StopReason: reason}, &s)
	}
	planner.Eps = s.Eps
	found, err := planner.Plan(ctx, Reward(in))
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	if math.IsInf(found.Bound, -1) {
		return in.Infeasible("plan", nil), nil
	}
	claim := mdp.Claim{Method: "plan", Bound: found.Bound, Guess: mdp.Guess{Values: found.Values}, Stopped: err != nil}
	if found.Table != nil {
		claim.Policy = found.Table.Policy(problem.Model)
	}
	return in.Certify(ctx, claim, &s)
}

// Reward returns what the instance maximises, by choice. The caller must not change it.
func Reward(in *mdp.Instance) []float64 { return in.SignedMeans(in.Reward, in.Sign) }

// Plan is the answer for one reward.
type Plan struct {
	Table  *mdp.Markov // nil if planning stopped before any policy was known
	Values []float64   // by state, at step 1
	Bound  float64     // proven, on the best value from the start; −Inf if no policy reaches the instance's Target
}

// Planner plans on one instance for one reward after another. Without a horizon each plan starts from the last.
type Planner struct {
	// Eps lets a discounted plan stop once it is proven that close to the optimum.
	Eps mdp.Tolerance

	in         *mdp.Instance
	timeline   *mdp.Timeline
	stationary *Stationary
}

// NewPlanner prepares to plan on an instance. Its constraints only tell where something accrues.
func NewPlanner(ctx context.Context, in *mdp.Instance) (*Planner, error) {
	p := &Planner{in: in}
	var err error
	if in.Horizon > 0 {
		p.timeline, err = in.Timeline()
	} else {
		p.stationary, err = NewStationary(ctx, in, nil)
	}
	return p, err
}

// Plan maximises a reward given by choice. If ctx ends, it returns the best so far with the error.
func (p *Planner) Plan(ctx context.Context, reward []float64) (Plan, error) {
	if p.timeline == nil {
		return p.stationary.plan(ctx, reward, p.Eps)
	}
	table := mdp.NewMarkov(p.in.Model, p.timeline)
	values, err := Backward(ctx, p.in, table, reward, nil)
	if err != nil {
		return Plan{Bound: math.Inf(1)}, err
	}
	return Plan{table, values, p.in.AtStart(values)}, nil
}
