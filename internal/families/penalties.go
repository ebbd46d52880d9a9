package families

import (
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
)

// A Penalty is a way to add a large amount that no good policy collects, if it maximizes the reward under upper limits on the costs.
type Penalty string

// The penalties. Each added action is a variant of a state's first action.
const (
	PenalizedAction  Penalty = "penalized action"  // loses the amount, and costs nothing
	CostlyAction     Penalty = "costly action"     // costs the amount more
	AvoidableState   Penalty = "avoidable state"   // may enter a state that loses the amount at every step
	UnreachableState Penalty = "unreachable state" // has the amount, with both signs, in every signal
)

// Penalties lists the penalties.
var Penalties = []Penalty{PenalizedAction, CostlyAction, AvoidableState, UnreachableState}

// AddTo returns model with a penalty of the given amount. The model's actions must not depend on the step, nor its start be uniform.
func (p Penalty) AddTo(model *mdp.Model, amount float64) *mdp.Model {
	b := mdp.NewBuilder(model.Signals[1:]...)
	b.Declare(model.States.All()...)
	repeatCost := func(cost float64) []float64 { return slices.Repeat([]float64{cost}, len(model.Signals)-1) }
	for state, name := range model.States.All() {
		first, end := model.Choices(0, state)
		for choice := first; choice < end; choice++ {
			b.Add(name, model.ActionName(choice), copyOutcomes(model, choice)...)
		}
		if first == end || p == UnreachableState {
			continue
		}
		for _, outcome := range copyOutcomes(model, first) {
			switch p {
			case PenalizedAction:
				outcome.Reward, outcome.Costs = -amount, repeatCost(0)
			case CostlyAction:
				outcome.Costs = repeatCost(amount)
			default:
				outcome.Next = "trap"
			}
			b.Add(name, "banned", outcome)
		}
	}
	if p == AvoidableState {
		b.Add("trap", "stay", mdp.Outcome{Next: "trap", Probability: 1, Reward: -amount, Costs: repeatCost(0)})
	}
	if p == UnreachableState {
		b.Add("island", "gain", mdp.Outcome{Next: model.States.Name(0), Probability: 1, Reward: amount, Costs: repeatCost(amount)})
		b.Add("island", "refund", mdp.Outcome{Next: model.States.Name(0), Probability: 1, Reward: -amount, Costs: repeatCost(-amount)})
	}
	extended, err := b.Build()
	if err != nil {
		panic(err)
	}
	extended.Start = model.Start
	return extended
}

func copyOutcomes(model *mdp.Model, choice int) (outcomes []mdp.Outcome) {
	for index, end := model.Outcomes(choice); index < end; index++ {
		next := model.States.Name(int(model.Next[index]))
		outcome := mdp.Outcome{Next: next, Probability: model.Prob[index], Reward: model.Amounts[0][index]}
		for _, costs := range model.Amounts[1:] {
			outcome.Costs = append(outcome.Costs, costs[index])
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}
