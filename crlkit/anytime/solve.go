package anytime

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/occupancy"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/augment"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/memlimit"
	"github.com/crlkit/lab/internal/reach"
)

// Method is the name by which Settings.Method asks for this package.
const Method = "anytime"

const (
	tinyBytes          = 1 << 20 // the memory in which an exact explicit product is tried first
	minEvaluationBytes = 4 << 20 // less than the runtime itself takes
)

// unknown is the claim of a search that has been stopped before it found anything.
var unknown = mdp.Claim{Bound: math.Inf(1), Stopped: true}

// Solve returns the best policy under anytime and almost-sure constraints, which is deterministic.
// It also takes constraints on chances and expectations, under which the policy may randomise and whose Price it reports.
//
// An infeasible result gives the least feasible budget of each constraint. A problem that
// outgrows the memory limit ends with its best safe policy, and a note on the Eps or Slack that would fit.
func Solve(ctx context.Context, problem mdp.Problem, settings *mdp.Settings) (*mdp.Result, error) {
	return reach.SolveShortestPath(ctx, problem, settings, solvePruned)
}

// solvePruned is Solve on a model in which every policy reaches the target of a shortest path problem.
func solvePruned(ctx context.Context, problem mdp.Problem, settings *mdp.Settings) (*mdp.Result, error) {
	s := settings.OrDefault()
	if err := s.Check(); err != nil {
		return nil, err
	}
	in, err := problem.Compile()
	if err != nil {
		return nil, err
	}
	onEveryPath := !slices.ContainsFunc(problem.Constraints, isSoft)
	switch {
	case !problem.HasPathConstraints():
		return nil, fault.Input("the method %s needs an anytime, almost-sure or chance constraint: add one, or leave out --method", Method)
	case problem.Deterministic && !onEveryPath:
		return nil, fault.Input("the method %s may randomise under expectation and chance constraints: "+
			"leave out --method or --deterministic", Method)
	}
	ctx, cancel := s.Limit(ctx)
	defer cancel()
	ctx = memlimit.Attach(ctx, max(s.MemoryLimit, minEvaluationBytes))
	found, err := solveLazily(ctx, in, s)
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	if math.IsInf(found.Bound, -1) {
		return infeasible(ctx, in)
	}
	if found.Method = Method; !found.Stopped || ctx.Err() != nil {
		found.StopReason = ""
	}
	result, err := in.Certify(ctx, found.Claim, &s)
	for i := 0; i < len(found.prices) && err == nil && result.Policy != nil; i++ {
		result.Constraints[i].Price = found.prices[i]
	}
	return result, err
}

// solveEnforced solves an instance under all of its limits.
func solveEnforced(ctx context.Context, in *mdp.Instance, settings mdp.Settings) (solution, error) {
	accounts, hasPrices := augment.Accounts(in), slices.ContainsFunc(in.Limits, isPriced)
	switch {
	case len(accounts) == 0:
		return solveExpectations(ctx, in, settings)
	case in.Horizon > 0 && !hasPrices && len(accounts) == 1:
		claim, err := solveSingle(ctx, in, accounts[0], settings)
		return newSolution(claim), err
	case in.Horizon > 0 && !hasPrices:
		return solveSeveral(ctx, in, accounts, settings)
	}
	// Chance limits that must hold on every path give a feasible policy, often the best one, for far less work.
	var stricter []mdp.Constraint
	for _, c := range in.Problem.Constraints {
		stricter = append(stricter, tighten(c))
	}
	strict, err := withConstraints(in, stricter)
	if err != nil {
		return noSolution, err
	}
	if strict == in {
		return solveProducts(ctx, in, settings)
	}
	rough := settings // for the first policy found
	rough.Eps, rough.Slack = mdp.Absolute(maxAmount), mdp.Tolerance{}
	incumbent, strictBound, err := solveStricter(ctx, in, strict, rough)
	if err != nil {
		return incumbent, err
	}
	found, err := solveProducts(ctx, in, settings)
	// The multipliers that prove a bound prove a lower one for risks of 0.
	if bound := found.Bound; found.prices != nil {
		for i, limit := range in.Limits {
			if limit.Kind.IsChance() {
				bound -= found.prices[i] * limit.Risk / in.Unit
			}
		}
		if bound < strictBound {
			strictBound = bound
		}
	}
	found = found.merge(incumbent)
	if err == nil && found.value < strictBound && !found.isWithin(in, mdp.Tolerance{Amount: mdp.OptimalGap, Relative: true}) {
		incumbent, _, err = solveStricter(ctx, in, strict, settings)
		found = found.merge(incumbent)
	}
	found.Stopped = found.Stopped && !found.isWithin(in, settings.EpsOrDefault())
	return found, err
}

// solveStricter returns a policy for an instance from a stricter one, and the bound of the stricter one.
func solveStricter(ctx context.Context, in, strict *mdp.Instance, settings mdp.Settings) (_ solution, bound float64, err error) {
	found, err := solveEnforced(ctx, strict, settings)
	if err != nil && ctx.Err() == nil {
		return noSolution, 0, err
	}
	bound, found.Bound, found.Stopped, found.Notes, found.StopReason = found.Bound, math.Inf(1), true, nil, ""
	if found, err = found.evaluate(ctx, in); found.Policy == nil || !found.Evaluation.Feasible() {
		found = noSolution
	}
	return found, bound, cmp.Or(err, ctx.Err())
}

// solveProducts solves an instance with path limits on the implicit product if they are in one account, and else on explicit ones.
// The solution is evaluated.
func solveProducts(ctx context.Context, in *mdp.Instance, settings mdp.Settings) (solution, error) {
	if len(augment.Accounts(in)) > 1 {
		return solveExplicit(ctx, in, settings)
	}
	// Rounding cannot tell whether a total that is very near the budget exceeds it, which matters if there are few totals.
	if exact, err := solveExactProduct(ctx, in, settings, tinyBytes); err != nil || !exact.Stopped {
		return exact, err
	}
	found, err := solveByRows(ctx, in, settings)
	if err != nil || !found.Stopped || found.Policy != nil && found.StopReason != "" {
		return found, err
	}
	explicit, err := solveExplicit(ctx, in, settings)
	return explicit.merge(found), err
}

// solveExactProduct solves an instance on its explicit product without rounding, if that fits in maxBytes. The solution is evaluated.
func solveExactProduct(ctx context.Context, in *mdp.Instance, settings mdp.Settings, maxBytes int64) (solution, error) {
	settings.MemoryLimit = max(1, min(maxBytes, augment.GetExactBytes(in, settings)))
	if product, err := augment.Build(ctx, in, augment.Options{MemoryLimit: settings.MemoryLimit}); err != nil || product.Rounded {
		return noSolution, ctx.Err()
	}
	return solveExplicit(ctx, in, settings)
}

// solveExplicit solves an instance on its explicit products. The solution is evaluated.
func solveExplicit(ctx context.Context, in *mdp.Instance, settings mdp.Settings) (solution, error) {
	var last solution
	solveProduct := func(ctx context.Context, product *mdp.Instance, settings mdp.Settings) (mdp.Claim, error) {
		found, err := solveExpectations(ctx, product, settings)
		if found.prices != nil {
			last = found
		}
		return found.Claim, err
	}
	claim, err := augment.Bracket(ctx, in, settings, solveProduct)
	if err != nil {
		return noSolution, err
	}
	found := newSolution(claim)
	for _, limit := range in.Limits { // the product has one expectation for each priced limit, in order
		price := math.NaN()
		if isPriced(limit) && last.prices != nil {
			price, last.prices = last.prices[0], last.prices[1:]
		}
		found.prices = append(found.prices, price)
	}
	return found.evaluate(ctx, in)
}

// isSoft reports whether a constraint lets some paths pass its budget.
func isSoft(c mdp.Constraint) bool { return c.Kind != mdp.KindAnytime && c.Kind != mdp.KindAlmostSure }

func infeasible(ctx context.Context, in *mdp.Instance) (*mdp.Result, error) {
	least, err := augment.Least(ctx, in)
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	result, alone := in.Infeasible(Method, least), len(least) > 1
	for i, cost := range least {
		alone = alone && cost <= in.Limits[i].Budget
	}
	if alone {
		result.Notes = append(result.Notes, "each constraint can be met by itself, but no policy meets them all")
	}
	return result, nil
}

// solveExpectations solves an instance without path limits.
func solveExpectations(ctx context.Context, in *mdp.Instance, settings mdp.Settings) (solution, error) {
	if len(in.Limits) > 0 {
		optimum, err := occupancy.Optimize(ctx, in, settings.Eps)
		if err != nil {
			return noSolution, err
		}
		if optimum.Proof != nil {
			return infeasibleSolution, nil
		}
		found := newSolution(optimum.Claim)
		found.prices = optimum.Multipliers
		return found, nil
	}
	planner, err := plan.NewPlanner(ctx, in)
	if err != nil {
		return noSolution, err
	}
	planner.Eps = settings.Eps
	found, err := planner.Plan(ctx, plan.Reward(in))
	if err != nil && ctx.Err() == nil {
		return noSolution, err
	}
	claim := mdp.Claim{Bound: found.Bound, Stopped: err != nil}
	if found.Table != nil {
		claim.Policy = found.Table.Policy(in.Problem.Model)
	}
	return newSolution(claim), nil
}
