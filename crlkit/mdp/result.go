package mdp

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

// Status says how much of an answer is proven.
type Status string

// The statuses of a result.
const (
	StatusOptimal     Status = "optimal"     // feasible, with a gap of at most OptimalGap
	StatusApproximate Status = "approximate" // proven within Eps or Slack, or as closely as rounding allows
	StatusInfeasible  Status = "infeasible"  // proven to have no feasible policy
	StatusLimit       Status = "limit"       // stopped: the best feasible policy so far, if any, and the bound
	StatusUnverified  Status = "unverified"  // the last iterate of a flow or learner, which may break constraints
)

// OptimalGap is the largest gap, relative to the bound, of an optimal result.
const OptimalGap = 1e-8

// zeroShortfall is the fraction of a policy's expected total |reward| below which its shortfall counts as none.
const zeroShortfall = 1e-12

// Result is an answer with its evidence. Its value and costs come from the evaluator.
// Where there is no policy, they are NaN.
type Result struct {
	Evaluation
	Status Status
	Method string
	// Bound is proven: no policy that meets the constraints as written does better.
	// It is infinite if none is known, and NaN if the problem is infeasible.
	Bound float64
	// Gap is how far Value falls short of Bound, relative to the size of Bound.
	Gap     float64
	Seconds float64
	// Proof, for infeasible expectation constraints, weights them so that every policy
	// overshoots the weighted sum of the budgets.
	Proof []float64
	Notes []string
}

// Claim is what a solver has found, in the instance's units.
type Claim struct {
	Method string
	Policy *Policy // nil if none was found
	Bound  float64 // at least the instance's optimum; +Inf if nothing is known
	Guess  Guess
	// Evaluation, if set, is what Instance.Evaluate has already found for Policy. A solver whose
	// policies are slow to evaluate does so while it can still be interrupted.
	Evaluation *Evaluation
	// Stopped says that time, memory or an interrupt cut the solver short.
	Stopped bool
	// StopReason, if set, is the note that names the limit. By default the context tells.
	StopReason string
	// Iterate keeps a policy that breaks constraints, and marks a result that is not proven as unverified.
	Iterate bool
	Notes   []string
}

// Certify evaluates a claim's policy and returns the result that the evidence supports.
// A policy that overshoots a budget by more than the slack is withheld, unless it is an iterate.
// It runs even if ctx has ended, since a stopped solver's best answer must be evaluated too.
func (in *Instance) Certify(ctx context.Context, claim Claim, settings *Settings) (*Result, error) {
	reason := describeStop(ctx, claim)
	r, err := in.certify(context.WithoutCancel(ctx), claim, settings.OrDefault(), reason)
	if err == nil && r.Status == StatusLimit && reason != "" {
		r.Notes = append(r.Notes, reason)
	}
	return r, err
}

func (in *Instance) certify(ctx context.Context, claim Claim, s Settings, reason string) (*Result, error) {
	r := in.result(StatusLimit, claim.Method, claim.Notes)
	r.Bound = in.UserValue(claim.Bound)
	if claim.Policy == nil {
		return r, nil
	}
	e := claim.Evaluation
	if e == nil {
		var err error
		if e, err = in.evaluate(ctx, claim.Policy, claim.Guess); err != nil {
			return nil, err
		}
	}
	if err := in.addReachProbability(ctx, e); err != nil {
		return nil, err
	}
	if !e.Feasible() && !claim.Iterate {
		within, err := in.withinSlack(ctx, claim, s.Slack)
		if err != nil || !within {
			r.Notes = append(r.Notes, "the policy found breaks a constraint, so it is withheld")
			return r, err
		}
	}
	r.Evaluation = *e
	if err := in.setGap(r, claim.Bound); err != nil {
		return nil, err
	}
	isWithinEps := math.Abs(r.Bound-r.Value) <= s.EpsOrDefault().Of(r.Bound)*(1+zeroShortfall) && !math.IsInf(r.Bound, 0)
	switch {
	case claim.Iterate:
		r.Status = StatusUnverified
	case e.Feasible() && r.Gap <= OptimalGap:
		r.Status = StatusOptimal
	case r.Gap <= OptimalGap || isWithinEps && (s.Eps.Amount > 0 || !claim.Stopped):
		r.Status = StatusApproximate
	case !claim.Stopped && reason == "" || in.isRoundingError(r.Bound-r.Value):
		r.Status = StatusApproximate
		r.Notes = append(r.Notes, "the gap cannot be closed: the optimum is within rounding error of 0, or no policy attains the bound")
	}
	r.Seconds = time.Since(in.began).Seconds()
	return r, nil
}

// isRoundingError reports whether a gap, in the problem's units, is negligible even beside the least reward that is not 0.
func (in *Instance) isRoundingError(gap float64) bool {
	return !math.IsInf(gap, 0) && !slices.ContainsFunc(in.Model.Amounts[in.Reward], func(amount float64) bool {
		return amount != 0 && math.Abs(gap) > zeroShortfall*in.Unit*math.Abs(amount)
	})
}

// setGap compares the safe end of a result's value with a bound in the instance's units.
func (in *Instance) setGap(r *Result, bound float64) error {
	// maxExcess is far above any rounding error, relative to the policy's total of absolute rewards.
	const maxExcess = 1e-6
	excess := in.Sign * (r.Value - r.Bound)
	if r.Feasible() && excess > 0 {
		// A constraint that is met only within rounding may buy any amount of value.
		if excess > maxExcess*r.AbsoluteTotal+r.ValueError && r.AbsoluteTotal > 0 && !slices.ContainsFunc(r.Constraints, Verdict.exceedsBudget) {
			return fmt.Errorf("%s claimed the bound %v, which its own policy beats with %v: please report this", r.Method, r.Bound, r.Value)
		}
		r.Bound = r.Value
	}
	switch shortfall := r.ValueError - excess; {
	case shortfall <= zeroShortfall*r.AbsoluteTotal:
		r.Gap = 0
	case !math.IsInf(shortfall, 0):
		r.Gap = shortfall / math.Abs(in.Unit*bound)
	}
	return nil
}

// describeStop names the limit that ended a solver's run, or returns "" if only the solver's own notes can.
func describeStop(ctx context.Context, claim Claim) string {
	switch {
	case claim.StopReason != "":
		return claim.StopReason
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "the time limit was reached"
	case ctx.Err() != nil && context.Cause(ctx) != ctx.Err(): //nolint:errorlint // only the bare error says nothing more
		return context.Cause(ctx).Error()
	case ctx.Err() != nil:
		return "the run was interrupted"
	}
	return ""
}

// Infeasible returns the result for a problem proven infeasible. For each limit, least holds
// the least that any policy achieves, in the instance's units, or NaN. It may be nil.
func (in *Instance) Infeasible(method string, least []float64, notes ...string) *Result {
	r := in.result(StatusInfeasible, method, notes)
	for i, cost := range least {
		r.Constraints[i].Least = in.UserCost(i, cost)
	}
	return r
}

func (in *Instance) result(status Status, method string, notes []string) *Result {
	return &Result{
		Problem: in.Problem, Value: math.NaN(), Constraints: in.verdicts(), ReachProbability: math.NaN(),
		Status: status, Method: method, Bound: math.NaN(), Gap: math.Inf(1), Notes: notes,
		Seconds: time.Since(in.began).Seconds(),
	}
}

// Shortfall returns how far a value of the instance lies below a bound, or 0 if it does not.
func (in *Instance) Shortfall(value, bound float64) float64 { return max(0, bound-value) }

func (in *Instance) withinSlack(ctx context.Context, claim Claim, slack Tolerance) (bool, error) {
	if slack.Amount == 0 {
		return false, nil
	}
	loose := in.Problem
	loose.Constraints = nil
	for _, c := range in.Problem.Constraints {
		loose.Constraints = append(loose.Constraints, c.Loosened(slack))
	}
	e, err := Evaluate(ctx, loose, claim.Policy)
	return err == nil && e.Feasible(), err
}
