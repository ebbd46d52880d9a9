package anytime

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/augment"
	"github.com/crlkit/lab/internal/progress"
)

// A solution is a claim, with what is needed to compare it with another and to report it.
type solution struct {
	mdp.Claim
	value  float64   // of the policy, in the instance's units; NaN until it is evaluated
	prices []float64 // by limit, in the user's units; nil if none is known
}

var (
	noSolution         = solution{Claim: unknown, value: math.Inf(-1)}
	infeasibleSolution = solution{Bound: math.Inf(-1), value: math.Inf(-1)}
)

func newSolution(claim mdp.Claim) solution {
	if claim.Policy == nil {
		return solution{Claim: claim, value: math.Inf(-1)}
	}
	return solution{Claim: claim, value: math.NaN()}
}

// getValue returns an evaluation's value in the units of the instance.
func getValue(in *mdp.Instance, e *mdp.Evaluation) float64 { return in.Sign * e.Value / in.Unit }

// isWithin reports whether the instance is proven infeasible, or the policy is proven within eps of the optimum.
func (s solution) isWithin(in *mdp.Instance, eps mdp.Tolerance) bool {
	const margin = 0.999 // for the rounding of the final comparison
	if s.Policy == nil || math.IsInf(s.Bound, 0) {
		return math.IsInf(s.Bound, -1)
	}
	allowed := margin * eps.Of(in.Unit*s.Bound)
	if s.Evaluation != nil {
		allowed = max(allowed, columnTolerance*s.Evaluation.AbsoluteTotal)
	}
	return in.Unit*(s.Bound-s.value) <= allowed
}

// merge returns the better policy and the better bound of two evaluated solutions of one instance.
func (s solution) merge(other solution) solution {
	if other.value > s.value {
		s.Policy, s.Evaluation, s.Guess, s.value = other.Policy, other.Evaluation, other.Guess, other.value
	}
	if other.Bound < s.Bound {
		s.Bound, s.prices = other.Bound, other.prices
	}
	return s
}

// evaluateWithGrace evaluates a policy, which may take long. Soon after ctx ends, it returns neither a result nor an error.
func evaluateWithGrace(ctx context.Context, in *mdp.Instance, policy *mdp.Policy) (*mdp.Evaluation, error) {
	late, cancel := progress.Grace(ctx)
	defer cancel()
	e, err := in.Evaluate(late, policy)
	if err != nil && late.Err() != nil {
		return nil, nil
	}
	return e, err
}

// evaluate returns the solution with its policy evaluated on an instance, or without it if ctx ends first.
func (s solution) evaluate(ctx context.Context, in *mdp.Instance) (_ solution, err error) {
	if s.Policy == nil {
		return s, nil
	}
	if s.Evaluation == nil || !slices.Equal(s.Evaluation.Problem.Constraints, in.Problem.Constraints) {
		s.Evaluation, err = evaluateWithGrace(ctx, in, s.Policy)
	}
	if s.Evaluation == nil {
		s.Policy, s.value, s.Notes = nil, math.Inf(-1), append(s.Notes, "a policy was found, but there was no time left to verify it")
		return s, err
	}
	s.value = getValue(in, s.Evaluation)
	return s, nil
}

// withConstraints returns the instance with other constraints, and the same horizon.
func withConstraints(in *mdp.Instance, constraints []mdp.Constraint) (*mdp.Instance, error) {
	if slices.Equal(constraints, in.Problem.Constraints) {
		return in, nil
	}
	problem := in.Problem
	problem.Horizon, problem.Constraints = in.Horizon, constraints
	return problem.Compile()
}

// tighten returns a chance constraint as one on every path, and any other constraint as it is.
func tighten(c mdp.Constraint) mdp.Constraint {
	switch c.Kind {
	case mdp.KindChance:
		c.Kind, c.Risk = mdp.KindAlmostSure, 0
	case mdp.KindAnytimeChance:
		c.Kind, c.Risk = mdp.KindAnytime, 0
	}
	return c
}

// relaxation solves an instance under subsets of its path limits. Each gives a bound, and a policy that may satisfy the rest.
type relaxation struct {
	in       *mdp.Instance
	settings mdp.Settings
	accounts [][]int
	best     solution
}

// solveLazily solves an instance, and enforces a budget only once a policy has violated it.
// Two budgets cost far more than one, so each violated budget is tried by itself first.
func solveLazily(ctx context.Context, in *mdp.Instance, settings mdp.Settings) (solution, error) {
	r := &relaxation{in: in, settings: settings, accounts: augment.Accounts(in), best: noSolution}
	if len(r.accounts) == 1 && in.Horizon > 0 && !slices.ContainsFunc(in.Limits, isPriced) {
		return solveEnforced(ctx, in, settings) // which starts from the unconstrained plan
	}
	_, candidates, err := r.solveSubset(ctx, nil)
	var enforced, violated []int
	tightest := math.Inf(1)
	for _, account := range candidates {
		bound, rest, err := r.solveSubset(ctx, []int{account})
		if err != nil || len(rest) == 0 {
			return r.best, err
		}
		if bound < tightest || enforced == nil {
			tightest, enforced, violated = bound, []int{account}, rest
		}
	}
	for len(violated) > 0 && err == nil {
		enforced = append(enforced, violated[0])
		_, violated, err = r.solveSubset(ctx, enforced)
	}
	return r.best, err
}

// solveSubset solves the instance under its expectation limits and the enforced accounts. It returns the bound, and the other accounts
// that the policy violates, the most violated first. There are none if the search is over.
func (r *relaxation) solveSubset(ctx context.Context, enforced []int) (bound float64, violated []int, err error) {
	in := r.in
	var indices []int
	var constraints []mdp.Constraint
	for i, c := range in.Problem.Constraints {
		if c.Kind == mdp.KindExpected || slices.ContainsFunc(enforced, func(k int) bool { return slices.Contains(r.accounts[k], i) }) {
			if c.Risk == 0 {
				c = tighten(c)
			}
			indices, constraints = append(indices, i), append(constraints, c)
		}
	}
	subset, err := withConstraints(in, constraints)
	if err != nil {
		return 0, nil, err
	}
	found, err := solveEnforced(ctx, subset, r.settings)
	if err != nil && ctx.Err() == nil {
		return 0, nil, err
	}
	if found, err = found.evaluate(ctx, in); err != nil {
		return 0, nil, err
	}
	found.prices = r.spreadPrices(found.prices, indices)
	if violated = r.findViolated(found.Evaluation, enforced); len(violated) > 0 {
		found.Policy, found.value = nil, math.Inf(-1)
	}
	if r.best = found.merge(r.best); len(violated) > 0 {
		r.best.Stopped = true
	}
	if ctx.Err() != nil || math.IsInf(found.Bound, -1) {
		return found.Bound, nil, ctx.Err()
	}
	return found.Bound, violated, nil
}

// findViolated returns the accounts, other than the enforced ones, that an evaluation shows violated. Without one, that is all of them.
func (r *relaxation) findViolated(e *mdp.Evaluation, enforced []int) (violated []int) {
	severities := make([]float64, len(r.accounts))
	for k, account := range r.accounts {
		if slices.Contains(enforced, k) || e != nil && !slices.ContainsFunc(account, func(i int) bool { return !e.Constraints[i].Met }) {
			continue
		}
		if violated, severities[k] = append(violated, k), math.Inf(1); e != nil && r.in.Limits[account[0]].Risk > 0 {
			severities[k] = e.Constraints[account[0]].Achieved / r.in.Limits[account[0]].Risk
		}
	}
	slices.SortStableFunc(violated, func(a, b int) int { return cmp.Compare(severities[b], severities[a]) })
	return violated
}

// spreadPrices converts the prices of the limits with the given indices to prices by limit. A chance limit that is left out costs nothing.
func (r *relaxation) spreadPrices(prices []float64, indices []int) []float64 {
	byLimit := make([]float64, len(r.in.Limits))
	for i, limit := range r.in.Limits {
		if k := slices.Index(indices, i); k >= 0 && prices != nil {
			byLimit[i] = prices[k]
		} else if k >= 0 || !limit.Kind.IsChance() {
			byLimit[i] = math.NaN()
		}
	}
	return byLimit
}
