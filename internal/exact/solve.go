package exact

import (
	"cmp"
	"context"
	"math"
	"math/big"

	"github.com/crlkit/lab/crlkit/mdp"
)

// Hint lets Solve verify an answer faster than it could find one. A wrong hint cannot make the Solution wrong.
type Hint struct {
	Policy *mdp.Policy
	// Multipliers, by constraint, are shadow prices or, with IsInfeasible, the weights of an infeasibility certificate.
	Multipliers  []float64
	IsInfeasible bool
	// IsSufficient, if set, ends Solve as soon as it accepts a proven bound.
	IsSufficient func(bound float64) bool
}

// Solution describes the optimum of a problem with its budgets exactly as written, in the problem's own sense.
type Solution struct {
	IsInfeasible bool
	Value        float64 // the best objective value found, or NaN; the optimum unless Hint.IsSufficient ended Solve
	Bound        float64 // no feasible policy is better
	// UsesRay reports that Value includes a circulation on a cycle, so it may be a supremum that no policy attains.
	UsesRay bool
}

// Solve solves problem by column generation, with [Planner] as the pricer.
func Solve(ctx context.Context, problem mdp.Problem, hint Hint) (Solution, error) {
	planner, err := NewPlanner(problem, hint.Policy)
	if err != nil {
		return Solution{}, err
	}
	constraintCount := len(problem.Constraints)
	scales, multipliers := make([]float64, constraintCount), newVector(constraintCount)
	for index, constraint := range problem.Constraints {
		scales[index] = cmp.Or(math.Abs(constraint.Budget), 1)
		if index < len(hint.Multipliers) && hint.Multipliers[index] > 0 && !math.IsInf(hint.Multipliers[index], 0) {
			multipliers[index].SetFloat64(hint.Multipliers[index])
		}
	}
	m := newMaster(scales)
	sign := toSign(problem.Minimize)
	solution := Solution{Value: math.NaN(), Bound: math.Inf(int(sign))}
	hasObjective := !hint.IsInfeasible
	if hint.Policy == nil {
		if err := planner.warmStartPolicy(planner.computeWeights(hasObjective, multipliers)); err != nil {
			return solution, err
		}
	}
	var center []*big.Float // the multipliers of solution.Bound
	for isAtDuals := false; ; {
		added, lagrangian, err := planner.generateColumn(ctx, hasObjective, multipliers)
		if err != nil {
			return solution, err
		}
		if !added.isRay && !hasObjective && lagrangian.Sign() < 0 {
			return Solution{IsInfeasible: true, Value: math.NaN(), Bound: math.Inf(-int(sign))}, nil
		}
		if !added.isRay && hasObjective && toFloat(lagrangian) < sign*solution.Bound {
			solution.Bound, center = sign*toFloat(lagrangian), multipliers
		}
		m.columns = append(m.columns, added)
		hasPivoted, err := m.optimize()
		if err != nil {
			return solution, err
		}
		duals := m.computeDuals()
		multipliers, hasObjective = duals[:constraintCount], m.isFeasible()
		if hasObjective {
			solution.Value, solution.UsesRay = sign*toFloat(duals[constraintCount]), m.usesRay()
		}
		if !hasPivoted && isAtDuals || solution.Value == solution.Bound || hint.IsSufficient != nil && hint.IsSufficient(solution.Bound) {
			return solution, nil
		}
		if isAtDuals = !hasPivoted || !hasObjective || center == nil; !isAtDuals {
			smoothMultipliers(multipliers, center)
		}
	}
}

// smoothMultipliers moves multipliers most of the way to center, which is Wentges's stabilization.
func smoothMultipliers(multipliers, center []*big.Float) {
	const centerWeight = 0.75
	for index, multiplier := range multipliers {
		multiplier.Mul(multiplier, newNumber(1-centerWeight))
		multiplier.Add(multiplier, multiply(center[index], newNumber(centerWeight)))
	}
}

// computeWeights returns the weight of each signal in the Lagrangian at multipliers, which includes the objective only if hasObjective.
func (p *Planner) computeWeights(hasObjective bool, multipliers []*big.Float) []*big.Float {
	weights := newVector(len(p.problem.Model.Signals))
	if hasObjective {
		weights[p.objective].SetFloat64(toSign(p.problem.Minimize))
	}
	for index, constraint := range p.problem.Constraints {
		p.addProduct(weights[p.constrained[index]], multipliers[index], newNumber(-toSign(constraint.Lower)))
	}
	return weights
}

// generateColumn returns the column that maximizes the Lagrangian of computeWeights, and that maximum.
func (p *Planner) generateColumn(ctx context.Context, hasObjective bool, multipliers []*big.Float) (column, *big.Float, error) {
	totals, isRay, err := p.iteratePolicy(ctx, p.computeWeights(hasObjective, multipliers))
	if err != nil {
		return column{}, nil, err
	}
	convexity := newNumber(1)
	if isRay {
		convexity.SetInt64(0)
	}
	result := column{objective: multiply(newNumber(toSign(p.problem.Minimize)), totals[p.objective]), isRay: isRay}
	for index, constraint := range p.problem.Constraints {
		sign := toSign(constraint.Lower)
		excess := multiply(newNumber(sign), totals[p.constrained[index]])
		p.addProduct(excess, convexity, newNumber(-sign*constraint.Budget))
		result.coefficients = append(result.coefficients, excess)
	}
	lagrangian := p.computeDot(multipliers, result.coefficients)
	lagrangian.Neg(lagrangian)
	if hasObjective {
		p.addProduct(lagrangian, newNumber(1), result.objective)
	}
	result.coefficients = append(result.coefficients, convexity)
	return result, lagrangian, nil
}

// toSign returns −1 if isNegative, and otherwise 1.
func toSign(isNegative bool) float64 {
	if isNegative {
		return -1
	}
	return 1
}
