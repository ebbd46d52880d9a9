package crlkit_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crlkit/lab/crlkit"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/exact"
	"github.com/crlkit/lab/internal/families"
)

// The first three tolerances are shares of the policy's expected total of absolute amounts.
const (
	// evaluationTolerance bounds the error of a reported total, and the excess over a budget that is reported as met.
	evaluationTolerance = 1e-9
	// shortfallTolerance is the shortfall that counts as none, in the gap and in the bound.
	shortfallTolerance = 1e-12
	// cancellationShare is the optimum below which shortfallTolerance exceeds the optimal gap.
	cancellationShare = shortfallTolerance / mdp.OptimalGap
	// nearZeroOptimum is the magnitude below which no relative gap is required. The families' amounts have magnitudes near 1.
	nearZeroOptimum = 1e-9
	// approximateGap is the largest relative gap of an approximate result, which is the default Eps.
	approximateGap = 1e-3
	// underflowTolerance is an absolute tolerance for totals near the least float64.
	underflowTolerance = 1e-290
	// solveTimeout ends a solver that does not converge.
	solveTimeout = 20 * time.Second
	// oracleTimeout ends a verification that does not converge, which then fails.
	oracleTimeout = 3 * time.Minute
)

func solveWithTimeout(ctx context.Context, problem mdp.Problem) (*mdp.Result, error) {
	return crlkit.Solve(ctx, problem, &mdp.Settings{TimeLimit: solveTimeout})
}

// verifyResult returns an error, whose text begins with the kind of fault, unless package exact confirms result or solverError.
func verifyResult(ctx context.Context, problem mdp.Problem, result *mdp.Result, solverError error) error {
	ctx, cancel := context.WithTimeout(ctx, oracleTimeout)
	defer cancel()
	switch {
	case solverError != nil:
		return verifySolverError(ctx, problem, solverError)
	case result.Status == mdp.StatusInfeasible:
		return verifyInfeasible(ctx, problem, result)
	case result.Status == mdp.StatusOptimal || result.Status == mdp.StatusApproximate:
		return verifyOptimum(ctx, problem, result)
	}
	return fmt.Errorf("status %s: value %v, bound %v, notes %q", result.Status, result.Value, result.Bound, result.Notes)
}

// verifySolverError accepts only the error for a problem whose feasible policies all have an infinite objective.
func verifySolverError(ctx context.Context, problem mdp.Problem, solverError error) error {
	if isTotalReward(problem) && strings.Contains(solverError.Error(), "infinite") {
		finite, err := exact.Solve(ctx, problem, exact.Hint{})
		if err != nil {
			return fmt.Errorf("oracle: %w", err)
		}
		if finite.IsInfeasible {
			if unrestricted, err := exact.Solve(ctx, removeObjective(problem), exact.Hint{}); err == nil && !unrestricted.IsInfeasible {
				return nil
			}
		}
	}
	return fmt.Errorf("solver error: %w", solverError)
}

// removeObjective returns problem with a zero objective, so that policies with an infinite objective count too.
func removeObjective(problem mdp.Problem) mdp.Problem {
	return transformProblem(problem, func(e *editableModel) { e.scaleSignal(findSignal(problem, problem.Reward), 0) })
}

// verifyInfeasible checks that no policy meets the budgets as written, and the least cost reported for the first constraint.
func verifyInfeasible(ctx context.Context, problem mdp.Problem, result *mdp.Result) error {
	solution, err := exact.Solve(ctx, removeObjective(problem), exact.Hint{Multipliers: result.Proof, IsInfeasible: true})
	if err != nil {
		return fmt.Errorf("oracle: %w", err)
	}
	if !solution.IsInfeasible {
		return fmt.Errorf("false infeasibility: notes %q", result.Notes)
	}
	verdict := result.Constraints[0]
	if math.IsNaN(verdict.Least) || verdict.Constraint.Lower {
		return nil
	}
	// At discount 1, the least cost may be over all policies or over those with a finite objective.
	problem.Constraints = problem.Constraints[:1]
	signal := findSignal(problem, verdict.Constraint.Signal)
	weights := make([]float64, len(problem.Model.Signals))
	weights[signal] = -1
	var candidates []float64
	for _, variant := range []mdp.Problem{problem, removeObjective(problem)} {
		totals, err := must(exact.NewPlanner(variant, nil)).Maximize(ctx, weights)
		if err != nil {
			return fmt.Errorf("oracle: %w", err)
		}
		if math.Abs(verdict.Least-totals[signal]) <= 2*mdp.OptimalGap*totals[signal]+nearZeroOptimum {
			return nil
		}
		candidates = append(candidates, totals[signal])
	}
	return fmt.Errorf("wrong least cost: %v for %s, expected one of %v", verdict.Least, verdict.Constraint, candidates)
}

// verifyEvaluation checks the totals of evaluation, and that each constraint which is reported as met is met.
// It returns the exact total of the objective.
func verifyEvaluation(problem mdp.Problem, evaluation *mdp.Evaluation) (exact.Total, error) {
	totals, err := exact.Evaluate(problem, evaluation.Policy)
	if err != nil {
		return exact.Total{}, fmt.Errorf("invalid policy: %w", err)
	}
	objective := totals[findSignal(problem, problem.Reward)]
	if !matchesTotal(evaluation.Value, objective) {
		return objective, fmt.Errorf("wrong value: %v, expected %+v", evaluation.Value, objective)
	}
	for _, verdict := range evaluation.Constraints {
		constraint := verdict.Constraint
		total := totals[findSignal(problem, constraint.Signal)]
		excess := toSign(constraint.Lower) * (total.Value - constraint.Budget)
		if verdict.Met && (math.IsInf(excess, 1) || excess > evaluationTolerance*total.Absolute+underflowTolerance) {
			return objective, fmt.Errorf("false met: %s, reported %v, exact %v", constraint, verdict.Achieved, total.Value)
		}
		if !matchesTotal(verdict.Achieved, total) {
			return objective, fmt.Errorf("wrong cost: %v for %s, expected %v", verdict.Achieved, constraint, total.Value)
		}
		if !verdict.Met && excess < -evaluationTolerance*total.Absolute-underflowTolerance {
			return objective, fmt.Errorf("false violation: %s, reported %v, exact %v", constraint, verdict.Achieved, total.Value)
		}
	}
	return objective, nil
}

func matchesTotal(actual float64, expected exact.Total) bool {
	return actual == expected.Value ||
		!math.IsInf(expected.Value, 0) && math.Abs(actual-expected.Value) <= evaluationTolerance*expected.Absolute+underflowTolerance
}

// verifyOptimum checks the policy, the bound and the status of an optimal or approximate result.
func verifyOptimum(ctx context.Context, problem mdp.Problem, result *mdp.Result) error {
	objective, err := verifyEvaluation(problem, &result.Evaluation)
	if err != nil {
		return err
	}
	if !result.Feasible() || math.IsInf(objective.Value, 0) {
		return fmt.Errorf("unusable policy: status %s, value %v, constraints %v", result.Status, result.Value, result.Constraints)
	}
	sign := toSign(problem.Minimize)
	rounding := shortfallTolerance*objective.Absolute + underflowTolerance
	isCovered := func(value float64) bool { return sign*(value-result.Bound) <= rounding }
	hint := exact.Hint{Policy: result.Policy}
	if result.Status == mdp.StatusOptimal {
		hint.IsSufficient = isCovered
	}
	for _, verdict := range result.Constraints {
		multiplier := math.Abs(verdict.Price)
		if math.IsNaN(multiplier) && verdict.Constraint.Budget == 0 {
			multiplier = 1e60 // the solver has removed the actions with this cost, and reports no price
		}
		hint.Multipliers = append(hint.Multipliers, multiplier)
	}
	solution, err := exact.Solve(ctx, problem, hint)
	if err != nil {
		return fmt.Errorf("oracle: %w", err)
	}
	summary := fmt.Sprintf("status %s, value %v, bound %v, exact %+v, notes %q",
		result.Status, result.Value, result.Bound, solution, result.Notes)
	shortfall := sign*(result.Bound-objective.Value) - rounding
	isNearZero := math.Abs(solution.Value) <= max(nearZeroOptimum, cancellationShare*objective.Absolute)
	switch {
	case !isCovered(solution.Bound):
		return fmt.Errorf("false bound: by %.2g of the absolute total; %s", math.Abs(solution.Bound-result.Bound)/objective.Absolute, summary)
	case result.Status == mdp.StatusOptimal:
		if !(shortfall <= mdp.OptimalGap*math.Abs(result.Bound)) || math.IsInf(result.Bound, 0) {
			return fmt.Errorf("false optimality: %s", summary)
		}
	case !isNearZero && !solution.UsesRay && !solution.IsInfeasible:
		return fmt.Errorf("needless approximation: gap %.2g; %s", result.Gap, summary)
	case !(shortfall <= approximateGap*math.Abs(result.Bound)+nearZeroOptimum):
		return fmt.Errorf("large gap: %s", summary)
	}
	return nil
}

// verifyPolicyEvaluation evaluates policy against budgets just above and just below each of its exact costs.
func verifyPolicyEvaluation(ctx context.Context, problem mdp.Problem, policy *mdp.Policy) error {
	totals, err := exact.Evaluate(problem, policy)
	if err != nil {
		return fmt.Errorf("oracle: %w", err)
	}
	if slices.ContainsFunc(totals, func(total exact.Total) bool { return total.Absolute > 1e100 && !math.IsInf(total.Value, 0) }) {
		return nil // no budget can be that large
	}
	problem.Constraints = nil
	for signal, total := range totals {
		for _, offset := range []float64{-2 * evaluationTolerance, 2 * evaluationTolerance} {
			budget := total.Value + offset*total.Absolute
			if math.IsInf(total.Value, 0) {
				budget = 0
			}
			expectation := mdp.Expected(problem.Model.Signals[signal])
			problem.Constraints = append(problem.Constraints, expectation.AtMost(budget), expectation.AtLeast(budget))
		}
	}
	evaluation, err := mdp.Evaluate(ctx, problem, policy)
	if err != nil && strings.Contains(err.Error(), "not finite") && math.IsInf(totals[findSignal(problem, problem.Reward)].Value, 0) {
		return nil // an infinite objective is an input error
	}
	if err != nil {
		return fmt.Errorf("evaluator error: %w; exact totals %v", err, totals)
	}
	_, err = verifyEvaluation(problem, evaluation)
	return err
}

// TestVerifyResultDetectsFaults corrupts a correct result in each of the ways that the structured tests must detect.
func TestVerifyResultDetectsFaults(t *testing.T) {
	problem := families.NewUniformChain(20) // the optimum is −35
	problem.Reward = mdp.RewardSignal
	allSlow := mdp.Stationary(problem.Model, slices.Repeat([]float64{1, 0}, 20))
	allFast := mdp.Stationary(problem.Model, slices.Repeat([]float64{0, 1}, 20))
	useSlowPolicy := func(r *mdp.Result) { r.Policy, r.Value, r.Constraints[0].Achieved = allSlow, -40, 0 }
	for kind, corrupt := range map[string]func(*mdp.Result){
		"wrong value":            func(r *mdp.Result) { r.Value *= 1 + 1e-8 },
		"wrong cost":             func(r *mdp.Result) { r.Constraints[0].Achieved *= 1 - 1e-8 },
		"false met":              func(r *mdp.Result) { r.Policy, r.Value = allFast, -20 },
		"false bound":            func(r *mdp.Result) { r.Bound = -35 * (1 + 1e-11) },
		"false optimality":       useSlowPolicy,
		"needless approximation": func(r *mdp.Result) { r.Status = mdp.StatusApproximate },
		"false infeasibility":    func(r *mdp.Result) { r.Status = mdp.StatusInfeasible },
		"status limit":           func(r *mdp.Result) { r.Status = mdp.StatusLimit },
	} {
		result := must(solveWithTimeout(t.Context(), problem))
		if err := verifyResult(t.Context(), problem, result, nil); err != nil {
			t.Fatal(err)
		}
		corrupt(result)
		if err := verifyResult(t.Context(), problem, result, nil); err == nil || !strings.HasPrefix(err.Error(), kind) {
			t.Errorf("error = %v, expected the kind %q", err, kind)
		}
	}
}
