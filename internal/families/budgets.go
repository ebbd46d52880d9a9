package families

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
)

// Solver solves an unconstrained problem. Both plan.Solve and crlkit.Solve are Solvers.
type Solver func(context.Context, mdp.Problem, *mdp.Settings) (*mdp.Result, error)

// referencePenalty is the total penalty on each natural cost that defines the reference policy,
// as a multiple of the magnitude of the unconstrained optimum.
const referencePenalty = 3

// budgetMargin is the relative slack on each budget, which keeps the problem strictly feasible despite rounding.
const budgetMargin = 1e-6

// AddBudgets returns problem, which must maximize the reward of a generated model, with an upper bound on each expected cost.
//
// The budgets are the costs of a mixture of two policies, so they are jointly feasible. The mixture gives probability tightness, in (0, 1],
// to a reference policy that is optimal with penalized costs, and the rest to the unconstrained optimum. It calls solve twice.
func AddBudgets(ctx context.Context, problem mdp.Problem, tightness float64, solve Solver) (mdp.Problem, error) {
	problem.Constraints = nil
	optimum, err := evaluateOptimum(ctx, problem, problem.Model, solve)
	if err != nil {
		return problem, err
	}
	reference, err := evaluateOptimum(ctx, problem, penalizeCosts(problem.Model, optimum), solve)
	if err != nil {
		return problem, err
	}
	for index, verdict := range reference.Constraints {
		budget := tightness*verdict.Achieved + (1-tightness)*optimum.Constraints[index].Achieved
		if !optimum.Feasible() { // a cost is infinite, and so is that of every mixture
			budget = verdict.Achieved / tightness
		}
		problem.Constraints = append(problem.Constraints, mdp.Expected(verdict.Constraint.Signal).AtMost(budget*(1+budgetMargin)))
	}
	return problem, nil
}

// evaluateOptimum solves problem with the reward of objectiveModel, and evaluates the policy on the signals of problem.Model.
// The evaluation is feasible if every cost is finite.
func evaluateOptimum(ctx context.Context, problem mdp.Problem, objectiveModel *mdp.Model, solve Solver) (*mdp.Evaluation, error) {
	unconstrained := problem
	unconstrained.Model = objectiveModel
	result, err := solve(ctx, unconstrained, nil)
	if err != nil {
		return nil, err
	}
	if result.Policy == nil {
		return nil, fmt.Errorf("model %s: the unconstrained problem has status %s and no policy", problem.Model.Name, result.Status)
	}
	for _, cost := range problem.Model.Signals[1:] {
		problem.Constraints = append(problem.Constraints, mdp.Expected(cost).AtMost(1e100))
	}
	policy := *result.Policy
	policy.Model = problem.Model
	return mdp.Evaluate(ctx, problem, &policy)
}

// penalizeCosts returns a copy of model whose reward has a multiple of each cost subtracted.
// The costs that derive from one natural cost have the same multiplier.
func penalizeCosts(model *mdp.Model, optimum *mdp.Evaluation) *mdp.Model {
	var totals [naturalCostCount]float64
	for index, verdict := range optimum.Constraints {
		totals[index%naturalCostCount] += verdict.Achieved
	}
	penalized := *model
	penalized.Amounts = slices.Clone(model.Amounts)
	penalized.Amounts[0] = slices.Clone(model.Amounts[0])
	for index, cost := range model.Amounts[1:] {
		// The clamp keeps the multiplier positive and finite where a total is infinite or nearly 0.
		total := min(max(totals[index%naturalCostCount], 1e-3), 1e50)
		floats.AddScaled(penalized.Amounts[0], -referencePenalty*math.Abs(optimum.Value)/total, cost)
	}
	return &penalized
}
