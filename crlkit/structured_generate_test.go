package crlkit_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/exact"
	"github.com/crlkit/lab/internal/families"
)

// budgetKind is the way in which the budgets of a generated problem relate to the achievable costs.
type budgetKind string

const (
	noBudget         budgetKind = "no"
	slackBudget      budgetKind = "slack"
	bindingBudget    budgetKind = "binding"
	equalityBudget   budgetKind = "equality"    // the first cost has equal upper and lower bounds
	lowerBudget      budgetKind = "lower-bound" // the first cost has a lower bound
	leastBudget      budgetKind = "least"       // the first budget is the least achievable cost, rounded up
	infeasibleBudget budgetKind = "infeasible"
)

// structuredCase is a generated problem. It depends on the seed and on package exact, and not on the solver under test.
type structuredCase struct {
	problem mdp.Problem
	// base is problem without penalties and unreachable states. Its optimum is the same unless hasAvoidableState.
	base              mdp.Problem
	hasAvoidableState bool
	budgetKind        budgetKind
	description       string
	random            *rand.Rand // for further draws
}

func pickRandom[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

func drawLogUniform(random *rand.Rand, low, high float64) float64 {
	return low * math.Pow(high/low, random.Float64())
}

// generateCase returns the case of seed. One case in 50 has 500 to 5,000 states, and the others have 5 to 500.
func generateCase(ctx context.Context, seed uint64) (*structuredCase, error) {
	random := rand.New(rand.NewPCG(seed, 0))
	c := &structuredCase{random: random}
	family := families.All[seed%uint64(len(families.All))]
	config := families.Config{Seed: seed, StateCount: int(drawLogUniform(random, 5, 500))}
	config.CostStyle = pickRandom(random, families.Regional, families.Dense)
	constraintCount := pickRandom(random, 1, 1, 1, 1, 2, 2, 3, 5)
	problem := mdp.Problem{Reward: mdp.RewardSignal, Discount: pickRandom(random, 0.9, 0.95, 0.99, 0.999, 0.9999, 1-1e-6, 1, 1, 1, 1)}
	switch draw := random.Float64(); {
	case draw < 0.02:
		config.StateCount, constraintCount = int(drawLogUniform(random, 500, 5000)), min(constraintCount, 2)
	case draw < 0.12:
		config.StateCount, problem.Horizon = min(config.StateCount, 60), 1+random.IntN(30)
	case draw < 0.16:
		config.StateCount, constraintCount = min(config.StateCount, 100), pickRandom(random, 10, 20, 40)
	}
	config.Terminating = isTotalReward(problem) || random.IntN(4) == 0
	config.CostCount = constraintCount + random.IntN(2)
	problem.Model = family.Generate(config)
	problem.Start = pickRandom(random, problem.Model.Start, mdp.Uniform())
	signals := slices.Clone(problem.Model.Signals[1:])
	shuffleSlice(random, signals)
	if len(signals) > constraintCount && random.IntN(3) == 0 {
		problem.Reward, problem.Minimize = signals[constraintCount], true
	}
	c.budgetKind = pickRandom(random,
		noBudget, slackBudget, bindingBudget, bindingBudget, bindingBudget, equalityBudget, lowerBudget, leastBudget, infeasibleBudget)
	if c.budgetKind != noBudget {
		for _, signal := range signals[:constraintCount] {
			problem.Constraints = append(problem.Constraints, mdp.Expected(signal).AtMost(0))
		}
		if err := c.setBudgets(ctx, &problem); err != nil {
			return nil, err
		}
	}
	if random.IntN(4) == 0 {
		problem = transformProblem(problem, func(e *editableModel) { e.scaleSignal(findSignal(problem, problem.Reward), -1) })
	}
	c.description = fmt.Sprintf("%s, %d states, discount %v, horizon %d, uniform start %t, objective %s, minimize %t, %s budgets (%d)",
		family.Name, problem.Model.States.Len(), problem.Discount, problem.Horizon, problem.Start.Uniform, problem.Reward, problem.Minimize,
		c.budgetKind, len(problem.Constraints))
	c.base = problem
	c.problem = transformProblem(problem, c.addPenalties)
	return c, nil
}

func isTotalReward(problem mdp.Problem) bool { return problem.Discount == 1 && problem.Horizon == 0 }

func findSignal(problem mdp.Problem, name string) int {
	return slices.Index(problem.Model.Signals, name)
}

// toSign returns −1 if isNegative, and otherwise 1.
func toSign(isNegative bool) float64 {
	if isNegative {
		return -1
	}
	return 1
}

// maxReferenceTotal excludes reference policies whose totals approach 1e100, the largest valid budget.
const maxReferenceTotal = 1e90

// setBudgets replaces the budgets of problem's upper bounds by those of c.budgetKind.
// Feasible budgets are the costs of a mixture of the unconstrained optimum and a reference policy.
func (c *structuredCase) setBudgets(ctx context.Context, problem *mdp.Problem) error {
	random, constraints := c.random, problem.Constraints
	planner, err := exact.NewPlanner(*problem, nil)
	if err != nil {
		return err
	}
	objective, firstSignal := findSignal(*problem, problem.Reward), findSignal(*problem, constraints[0].Signal)
	weights := make([]float64, len(problem.Model.Signals))
	weights[objective] = toSign(problem.Minimize)
	optimum, err := planner.Maximize(ctx, weights)
	if err != nil {
		return err
	}
	for _, constraint := range constraints {
		signal := findSignal(*problem, constraint.Signal)
		weights[signal] = -drawLogUniform(random, 0.1, 10) * (math.Abs(optimum[objective]) + 1e-3) / (optimum[signal] + 1e-3)
	}
	tightness, margin := 0.05+0.9*random.Float64(), pickRandom(random, 1e-6, 1e-3, 0.1)
	switch c.budgetKind {
	case slackBudget:
		tightness, margin = 0, drawLogUniform(random, 1e-6, 1e6)
	case lowerBudget, equalityBudget:
		constraints[0].Lower = true
		weights[firstSignal] *= toSign(c.budgetKind == lowerBudget || random.IntN(2) == 0)
	case leastBudget:
		clear(weights)
		weights[firstSignal], tightness = -1, 1
	case infeasibleBudget:
		weights[objective], tightness, margin = 0, 1, -margin
	}
	reference, err := planner.Maximize(ctx, weights)
	if errors.Is(err, exact.ErrUnbounded) { // a cycle accrues the first cost
		reference, err = slices.Clone(optimum), nil
		reference[firstSignal] = 3*optimum[firstSignal] + 1
	}
	if err != nil {
		return err
	}
	if slices.ContainsFunc(reference, func(total float64) bool { return math.Abs(total) > maxReferenceTotal }) {
		reference = optimum
	}
	for index := range constraints {
		signal := findSignal(*problem, constraints[index].Signal)
		budget := tightness*reference[signal] + (1-tightness)*optimum[signal]
		switch {
		case c.budgetKind == infeasibleBudget && budget == 0 && index == 0:
			budget = margin
		case index > 0 || c.budgetKind == slackBudget || c.budgetKind == infeasibleBudget:
			budget *= 1 + margin
		}
		constraints[index].Budget = budget
	}
	if c.budgetKind == equalityBudget {
		problem.Constraints = append(constraints, mdp.Expected(constraints[0].Signal).AtMost(constraints[0].Budget))
	}
	return nil
}

// drawPenalty returns the objective or a cost that has only an upper bound, and an amount of up to 1e30 that makes that signal worse.
func drawPenalty(random *rand.Rand, problem mdp.Problem) (signal int, penalty float64) {
	penalty = math.Pow(10, float64(6+random.IntN(25)))
	if len(problem.Constraints) > 0 && random.IntN(2) == 0 {
		name := pickRandom(random, problem.Constraints...).Signal
		if !slices.ContainsFunc(problem.Constraints, func(other mdp.Constraint) bool { return other.Lower && other.Signal == name }) {
			return findSignal(problem, name), penalty
		}
	}
	return findSignal(problem, problem.Reward), -toSign(problem.Minimize) * penalty
}

// addPenalties adds, each to some cases, dominated actions or an avoidable state, and unreachable states.
func (c *structuredCase) addPenalties(e *editableModel) {
	signal, penalty := drawPenalty(c.random, e.problem)
	switch c.random.IntN(6) {
	case 0:
		e.addDominatedActions(c.random, signal, penalty)
		c.description += fmt.Sprintf(", dominated actions with %s %g", e.problem.Model.Signals[signal], penalty)
	case 1:
		e.addAvoidableState(c.random, signal, penalty)
		c.hasAvoidableState = true
		c.description += fmt.Sprintf(", avoidable state with %s %g", e.problem.Model.Signals[signal], penalty)
	}
	if c.random.IntN(6) == 0 {
		e.addUnreachableStates(c.random)
		c.description += ", unreachable states"
	}
}
