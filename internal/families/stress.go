package families

import (
	"context"

	"github.com/crlkit/lab/crlkit/mdp"
)

// NewUniformChain returns a total-reward problem on length identical states, in which every state is tied at the optimal multiplier.
// The slow action advances with probability 0.5, and the budget allows length/4 fast actions. The optimum is −1.75 × length.
func NewUniformChain(length int) mdp.Problem {
	b := &builder{}
	addChainStates(b, length, func() (advanceRate, toll float64) { return 0.5, 0 })
	budget := mdp.Expected(FormatCostName(0)).AtMost(float64(length) / 4)
	return mdp.Problem{Model: mustCheck(b.finishModel("uniform-chain")), Discount: 1, Constraints: []mdp.Constraint{budget}}
}

// NewLongRiverSwim returns RiverSwim at discount 0.9999 with a uniform start and one binding constraint.
func NewLongRiverSwim(stateCount int) mdp.Problem {
	model := RiverSwim.Generate(Config{StateCount: stateCount, Seed: 1, CostCount: 1})
	budget := mdp.Expected(FormatCostName(0)).AtMost(3000)
	return mdp.Problem{Model: model, Discount: 0.9999, Start: mdp.Uniform(), Constraints: []mdp.Constraint{budget}}
}

// NewSlackMachine returns machine replacement at discount 0.999 with a uniform start and one slack constraint.
func NewSlackMachine(stateCount int) mdp.Problem {
	model := Machine.Generate(Config{StateCount: stateCount, Seed: 1, CostCount: 1})
	budget := mdp.Expected(FormatCostName(0)).AtMost(500)
	return mdp.Problem{Model: model, Discount: 0.999, Start: mdp.Uniform(), Constraints: []mdp.Constraint{budget}}
}

// NewSparseRandom returns a random model with 3 outcomes for each action, at discount 0.999 with one binding constraint.
func NewSparseRandom(stateCount int) mdp.Problem {
	model := Random.Generate(Config{StateCount: stateCount, Seed: 1, CostCount: 1})
	return mdp.Problem{Model: model, Discount: 0.999, Constraints: []mdp.Constraint{mdp.Expected(FormatCostName(0)).AtMost(350)}}
}

// NewInfeasibleGrid returns a slippery 20×20 grid at discount 0.99 with a uniform start and 100 regional constraints.
// The budgets are 80% of the reference policy's costs in AddBudgets, which is infeasible.
func NewInfeasibleGrid(ctx context.Context, solve Solver) (mdp.Problem, error) {
	model := HarmlessGrid3.Generate(Config{StateCount: 400, Seed: 1, CostCount: 100})
	problem, err := AddBudgets(ctx, mdp.Problem{Model: model, Discount: 0.99, Start: mdp.Uniform()}, 1, solve)
	for index := range problem.Constraints {
		problem.Constraints[index].Budget *= 0.8
	}
	return problem, err
}
