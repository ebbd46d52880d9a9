// Package reach reduces P[reach L] constraints, and shortest path problems with path constraints, to problems that other solvers take.
//
// A product with one visited bit for each label that can be re-entered turns the probability into the expected number of first
// entries. Without a horizon, the bounds 0 and 1 remove choices by graph analysis. With a discount below 1 and no horizon,
// the objective is discounted and the probability is not, which has a pricer of its own for column generation.
package reach

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/crlkit/lab/crlkit/mdp"
)

const methodName = "occupancy"

// Solver solves a problem without reach constraints.
type Solver func(context.Context, mdp.Problem, *mdp.Settings) (*mdp.Result, error)

var (
	errInfeasible  = errors.New("graph analysis proves the problem infeasible")
	errMemoryLimit = errors.New("the model for P[reach L] exceeds the memory limit: raise --memory-limit (Settings.MemoryLimit)")
)

// Solve solves any problem, by a reduction to solver if it has reach constraints or is a shortest path problem with a horizon of its own.
func Solve(ctx context.Context, problem mdp.Problem, settings *mdp.Settings, solver Solver) (*mdp.Result, error) {
	isShortestPath := problem.Until != "" && problem.Minimize && problem.Horizon == 0 && problem.Discount == 1
	if !problem.HasReachConstraints() && !isShortestPath {
		return solver(ctx, problem, settings)
	}
	s, startTime := settings.OrDefault(), time.Now()
	if err := s.Check(); err != nil {
		return nil, err
	}
	ctx, cancel := s.Limit(ctx)
	defer cancel()
	var result *mdp.Result
	var err error
	if problem.HasReachConstraints() || problem.HasPathConstraints() || problem.Deterministic && len(problem.Constraints) > 0 {
		result, err = solveReduced(ctx, problem, s, solver)
	} else {
		result, err = solver(ctx, problem, settings)
	}
	if err == nil && result.Status == mdp.StatusInfeasible {
		err = addBestProbabilities(ctx, result)
	}
	if err != nil {
		return nil, err
	}
	result.Seconds = time.Since(startTime).Seconds()
	return result, nil
}

// SolveShortestPath is Solve for a method that rejects reach constraints itself.
func SolveShortestPath(ctx context.Context, problem mdp.Problem, settings *mdp.Settings, solver Solver) (*mdp.Result, error) {
	if problem.HasReachConstraints() {
		return solver(ctx, problem, settings)
	}
	return Solve(ctx, problem, settings, solver)
}

func solveReduced(ctx context.Context, problem mdp.Problem, settings mdp.Settings, solver Solver) (*mdp.Result, error) {
	in, err := problem.CompileWithoutReach()
	if err != nil {
		return nil, err
	}
	var reduced *mdp.Result
	r, err := newReduction(ctx, problem, in, settings)
	if err == nil && r.isMixedDiscount {
		reduced, err = solveMixedDiscount(ctx, r, settings)
	} else if err == nil {
		reduced, err = solver(ctx, r.problem, &settings)
	}
	switch {
	case errors.Is(err, errInfeasible):
		return newEmptyResult(problem, mdp.StatusInfeasible, "graph analysis"), nil
	case errors.Is(err, errMemoryLimit) || err != nil && ctx.Err() != nil:
		claim := mdp.Claim{Method: methodName, Bound: math.Inf(1), Stopped: true}
		if ctx.Err() == nil {
			claim.StopReason = err.Error()
		}
		stopped, err := in.Certify(ctx, claim, &settings)
		if err == nil {
			stopped.Evaluation = newEmptyResult(problem, stopped.Status, methodName).Evaluation
		}
		return stopped, err
	case err != nil:
		return nil, err
	}
	return r.liftResult(context.WithoutCancel(ctx), reduced)
}

// newEmptyResult returns a result without a policy or a finite bound.
func newEmptyResult(problem mdp.Problem, status mdp.Status, method string) *mdp.Result {
	nan := math.NaN()
	result := &mdp.Result{
		Problem: problem, Value: nan, ReachProbability: nan, Status: status, Method: method, Bound: nan, Gap: math.Inf(1),
	}
	for _, c := range problem.Constraints {
		result.Constraints = append(result.Constraints, mdp.Verdict{Constraint: c, Achieved: nan, Price: nan, Least: nan})
	}
	return result
}

// liftResult converts a result of the reduced problem to one of the stated problem, whose constraints it evaluates again.
func (r *reduction) liftResult(ctx context.Context, reduced *mdp.Result) (*mdp.Result, error) {
	result := *reduced
	result.Evaluation = newEmptyResult(r.stated, reduced.Status, reduced.Method).Evaluation
	if reduced.Policy != nil {
		e, err := r.evaluateLifted(ctx, reduced.Policy)
		if err != nil {
			return nil, err
		}
		if reduced.Feasible() && !e.Feasible() {
			result.Status, result.Gap = mdp.StatusLimit, math.Inf(1)
			result.Notes = append(result.Notes, "rounding error: the policy found violates a constraint, so it is withheld")
		} else {
			result.Evaluation, result.Value = *e, reduced.Value
		}
	}
	if reduced.Proof != nil {
		result.Proof = make([]float64, len(r.stated.Constraints))
	}
	for i, c := range r.stated.Constraints {
		verdict, k := &result.Constraints[i], slices.Index(r.statedIndices, i)
		switch {
		case isVacuous(c) && result.Policy != nil:
			verdict.Price = 0
		case k >= 0 && !isQualitative(c):
			verdict.Price = reduced.Constraints[k].Price
			if c.Kind != mdp.KindReach && !r.isPruned {
				verdict.Least = reduced.Constraints[k].Least
			}
			if reduced.Proof != nil {
				result.Proof[i] = reduced.Proof[k]
			}
		case isQualitative(c) && !isVacuous(c): // no finite weight stands for removed choices
			reduced.Proof, result.Proof = nil, nil
		}
	}
	return &result, nil
}

// evaluateLifted evaluates the reduced problem's policy on the stated problem. Later calls return the first evaluation.
func (r *reduction) evaluateLifted(ctx context.Context, policy *mdp.Policy) (_ *mdp.Evaluation, err error) {
	if r.evaluation == nil {
		r.evaluation, err = mdp.Evaluate(ctx, r.stated, r.liftPolicy(policy))
	}
	return r.evaluation, err
}

// isQualitative reports whether c is a reach constraint with the bound 0 or 1.
func isQualitative(c mdp.Constraint) bool {
	return c.Kind == mdp.KindReach && (c.Budget == 0 || c.Budget == 1)
}

// isVacuous reports whether c is P[reach L] <= 1 or P[reach L] >= 0.
func isVacuous(c mdp.Constraint) bool { return isQualitative(c) && c.Lower == (c.Budget == 0) }
