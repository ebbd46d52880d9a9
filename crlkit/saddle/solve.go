package saddle

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/occupancy"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/lagrangian"
	"github.com/crlkit/lab/internal/progress"
)

// Method is the name of the flow among the solvers.
const Method = "flow"

// patience is a number of steps in which most flows come near their end.
const patience = 5_000

// FlowSettings steer [Follow]. The zero value derives everything from the problem.
type FlowSettings struct {
	mdp.Settings // of which Eps and TimeLimit apply

	Literal bool    // the paper's unit gains, and ρ = 1 unless Rho is set
	Step    float64 // default 0.95, or 0.01 if Literal
	Rho     float64 // a fixed ρ; by default it grows with time
	Steps   int     // the most steps to take
}

// A Point is where a flow or a learner stands, in the paper's terms.
type Point struct {
	Lambda []float64 // by choice: the normalised occupancy
	V      []float64 // by state: the value, not normalised, of the maximised reward with the constraints priced in
	Mu     []float64 // by constraint: its price
}

// A Path is the course of the flow on a problem, and the judgement of its last iterate.
type Path struct {
	*mdp.Result
	Last        Point
	Checkpoints []Checkpoint
}

// A Checkpoint is the exact standing of the policy that the flow held after some steps.
type Checkpoint struct {
	Steps                   int
	Value, Bound, Violation float64
}

// Solve follows flow (7) on a discounted problem with expectation constraints,
// and returns the policy of its last iterate.
//
// It stops when that policy meets the constraints and its value is proven to be
// within Eps of the optimum, by default within 1e-9 of the smaller of the optimum's size
// and the range of values. Otherwise it stops at the time limit or, if there is none, after
// some ten seconds' worth of steps, and the status is unverified.
func Solve(ctx context.Context, problem mdp.Problem, settings *mdp.Settings) (*mdp.Result, error) {
	path, err := follow(ctx, problem, FlowSettings{Settings: settings.OrDefault()}, false)
	if err != nil {
		return nil, err
	}
	return path.Result, nil
}

// Follow is [Solve] with the flow's own settings, and a record of its course.
func Follow(ctx context.Context, problem mdp.Problem, settings *FlowSettings) (*Path, error) {
	return follow(ctx, problem, *cmp.Or(settings, &FlowSettings{}), true)
}

// A follower drives a flow until there is a reason to stop.
type follower struct {
	*exactFlow
	in       *mdp.Instance
	settings FlowSettings
	caution  float64 // the share of the tolerance spent on aiming inside the constraints
	asked    bool    // the exact solver, whether the problem is infeasible
}

func follow(ctx context.Context, problem mdp.Problem, s FlowSettings, record bool) (*Path, error) {
	in, err := problem.Compile()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(lagrangian.Check(in, "the flow", "use crlkit solve without --method, which picks occupancy or anytime"), s.check()); err != nil {
		return nil, err
	}
	ctx, cancel := s.Limit(ctx)
	defer cancel()
	f := &follower{exactFlow: newExactFlow(lagrangian.New(in).ClipUnreachable(), s), in: in, settings: s, caution: 0.25}
	path, limit := &Path{}, f.stepLimit()
	for {
		f.run(ctx, min(lagrangian.NextRescale(f.steps), limit))
		if f.Diverged() {
			return nil, fault.Input("the flow diverged after %d steps: take shorter steps, or rescale rewards and costs of extreme size", f.steps)
		}
		bound, value := f.bound(), floats.Dot(f.Lambda, f.Reward)
		progress.Send(ctx, progress.Report{Stage: "following the flow", Done: float64(f.steps), Value: f.userValue(value), Bound: f.userValue(bound)})
		if proof, err := f.infeasible(ctx, bound); proof != nil || err != nil {
			return &Path{Result: proof, Checkpoints: path.Checkpoints}, err
		}
		tolerance, last := f.tolerance(bound), f.steps == limit || ctx.Err() != nil
		f.aim(f.caution * tolerance)
		if near := math.Abs(bound-value) < 10*tolerance; !near && !last && !record {
			continue
		}
		var proven bool
		if path.Result, proven, err = f.judge(ctx, bound, tolerance); err != nil {
			return nil, err
		}
		path.Checkpoints = append(path.Checkpoints, Checkpoint{f.steps, path.Value, path.Bound, path.Violation()})
		if proven || last {
			path.Last = Point(f.Report(f.Point, f.advantage))
			path.Notes = append(path.Notes, f.ending(proven))
			return path, nil
		}
	}
}

func (s FlowSettings) check() error {
	if s.Steps < 0 {
		return fault.Input("Steps must be at least 0, not %d", s.Steps)
	}
	return cmp.Or(s.Check(), checkPositive("Step", cmp.Or(s.Step, 1)), checkPositive("Rho", cmp.Or(s.Rho, 1)))
}

// stepLimit counts work and not time by default, so that a result does not depend on the machine.
func (f *follower) stepLimit() int {
	const work = 10_000_000_000
	switch {
	case f.settings.Steps > 0:
		return f.settings.Steps
	case f.settings.TimeLimit > 0:
		return math.MaxInt
	}
	return max(patience, work/(len(f.Model.Next)+(6+len(f.Margin))*f.Pairs()+500))
}

func (f *follower) userValue(normalised float64) float64 {
	return f.in.UserValue(normalised / (1 - f.Discount))
}

// tolerance is the gap at which to stop, normalised.
func (f *follower) tolerance(bound float64) float64 {
	const relativeRounding, defaultGap = 1e-13, 1e-9
	span := f.Span()
	rounding := relativeRounding * max(span, math.Abs(bound))
	if eps := f.settings.Eps; eps.Amount > 0 {
		return max(rounding, eps.Of(f.userValue(bound))*(1-f.Discount)/f.in.Unit)
	}
	return max(rounding, defaultGap*min(math.Abs(bound), max(span, floats.Max(f.Reward)-bound)))
}

// infeasible returns the exact solver's proof, with the least achievable costs,
// if the flow suggests that there is one: then μ grows without end and the bound
// falls with it, though so slowly for a near miss that lasting violation must do.
func (f *follower) infeasible(ctx context.Context, bound float64) (*mdp.Result, error) {
	outside := f.steps >= patience && slices.ContainsFunc(f.Margin, func(m []float64) bool { return floats.Dot(m, f.Lambda) < 0 })
	if f.asked || !outside && !f.Strained() && bound >= floats.Min(f.Reward)-f.tolerance(bound) {
		return nil, nil
	}
	exact, err := occupancy.Solve(progress.Silence(ctx), f.in.Problem, nil)
	if f.asked = true; err != nil || exact.Status != mdp.StatusInfeasible {
		return nil, err
	}
	exact.Method = Method
	exact.Notes = append(exact.Notes, "the flow could not meet the constraints, and the exact solver proved why")
	return exact, nil
}

// judge evaluates the present policy, and reports whether it is proven good enough.
func (f *follower) judge(ctx context.Context, bound, tolerance float64) (result *mdp.Result, proven bool, err error) {
	claim := mdp.Claim{Method: Method, Policy: f.Policy(f.Lambda, f.advantage), Bound: bound / (1 - f.Discount), Iterate: true}
	result, err = f.in.Certify(ctx, claim, &f.settings.Settings)
	if err != nil || math.Abs(result.Bound-result.Value) > math.Abs(f.userValue(tolerance)) {
		return result, false, err
	}
	if !result.Feasible() {
		f.caution /= 2 // constraints that leave no room have no inside
		return result, false, nil
	}
	claim.Iterate = false
	result, err = f.in.Certify(ctx, claim, &f.settings.Settings)
	return result, true, err
}

func (f *follower) ending(proven bool) string {
	switch {
	case proven:
		return fmt.Sprintf("the flow closed its gap in %d steps", f.steps)
	case f.Strained() && f.settings.Step > 1:
		return fmt.Sprintf("the flow was diverging when it stopped after %d steps: take shorter steps", f.steps)
	}
	return fmt.Sprintf("the flow was stopped after %d steps with its gap still open: a longer --time-limit lets it go on", f.steps)
}
