package reach

import (
	"context"
	"math"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
)

// addBestProbabilities completes an infeasible result with the best probability for each reach constraint alone and,
// in a shortest path problem, with the maximum probability of reaching the target. If ctx ends, they stay unknown.
func addBestProbabilities(ctx context.Context, result *mdp.Result) error {
	in, err := result.Problem.CompileWithoutReach()
	if err != nil {
		return err
	}
	for i, c := range result.Problem.Constraints {
		if c.Kind == mdp.KindReach {
			result.Constraints[i].Least = optimizeProbability(ctx, in, getLabelMask(in.Model, c.Signal), c.Lower)
		}
	}
	if in.Target == nil {
		return nil
	}
	result.ReachProbability = 1
	if _, err := findAllowedChoices(in.Model, in.Start, pruning{required: [][]bool{in.Target}}); err != nil {
		result.ReachProbability = min(optimizeProbability(ctx, in, in.Target, true), math.Nextafter(1, 0))
		result.Notes = append(result.Notes, "no policy reaches "+in.Problem.Until+" with probability 1, as a shortest path must: "+
			"make the other outcomes terminal with a further --until, or accept a lower probability with a P[reach L] constraint")
	}
	return nil
}

// optimizeProbability returns the maximum or minimum probability of visiting a state of mask, or NaN if planning fails.
func optimizeProbability(ctx context.Context, in *mdp.Instance, mask []bool, maximize bool) float64 {
	builder := newModelBuilder(in.Model, []string{"entry"})
	for node := range len(in.Model.FirstChoice) - 1 {
		step, state := in.Model.NodeAt(node)
		builder.copyNode(in.Model, node, func(int) bool { return !mask[state] }, func(o int) (int32, []float64) {
			return in.Model.Next[o], builder.setAmounts(getIndicator(mask[in.Model.Next[o]]))
		})
		builder.setStep(step, state)
	}
	problem := mdp.Problem{Model: builder.model, Discount: 1, Horizon: in.Problem.Horizon, Minimize: !maximize}
	absorbing, err := compileWithStart(problem, in.Start)
	if err != nil {
		return math.NaN()
	}
	planner, err := plan.NewPlanner(ctx, absorbing)
	if err != nil {
		return math.NaN()
	}
	optimum, err := planner.Plan(ctx, plan.Reward(absorbing))
	if err != nil {
		return math.NaN()
	}
	return min(1, sumStartProbability(in.Start, mask)+absorbing.UserValue(absorbing.AtStart(optimum.Values)))
}

// compileWithStart compiles a problem for a start distribution that is given by index.
func compileWithStart(problem mdp.Problem, start []mdp.Weight) (*mdp.Instance, error) {
	problem.Start = mdp.From(problem.Model.States.Name(0))
	in, err := problem.Compile()
	if err == nil {
		in.Start = start
	}
	return in, err
}

func sumStartProbability(start []mdp.Weight, mask []bool) (probability float64) {
	for _, w := range start {
		probability += w.Probability * getIndicator(mask[w.Index])
	}
	return probability
}

func getIndicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// getLabelMask returns, by state, whether it has a label that CompileWithoutReach has validated.
func getLabelMask(m *mdp.Model, label string) []bool {
	states, _ := m.Tagged(label)
	mask := make([]bool, m.States.Len())
	for _, state := range states {
		mask[state] = true
	}
	return mask
}
