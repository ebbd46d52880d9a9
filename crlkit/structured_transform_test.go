package crlkit_test

import (
	"math/rand/v2"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
)

// editableModel is a model in nested slices, with the problem that it belongs to. Transformations edit it in place.
type editableModel struct {
	problem mdp.Problem
	names   []string
	states  [][]editableChoice
}

type editableChoice struct {
	action   string
	outcomes []editableOutcome
}

type editableOutcome struct {
	next        int
	probability float64
	amounts     []float64 // by signal
}

// transformProblem returns a copy of problem after edit. States that edit adds are not start states.
func transformProblem(problem mdp.Problem, edit func(*editableModel)) mdp.Problem {
	model := problem.Model
	e := &editableModel{problem: problem, names: model.States.All(), states: make([][]editableChoice, model.States.Len())}
	e.problem.Constraints = slices.Clone(problem.Constraints)
	for state := range e.states {
		for choice, end := model.Choices(0, state); choice < end; choice++ {
			copied := editableChoice{action: model.ActionName(choice)}
			for outcome, end := model.Outcomes(choice); outcome < end; outcome++ {
				amounts := make([]float64, len(model.Signals))
				for signal := range amounts {
					amounts[signal] = model.Amounts[signal][outcome]
				}
				copied.outcomes = append(copied.outcomes, editableOutcome{int(model.Next[outcome]), model.Prob[outcome], amounts})
			}
			e.states[state] = append(e.states[state], copied)
		}
	}
	edit(e)
	if problem.Start.Uniform && len(e.states) > model.States.Len() {
		e.problem.Start = mdp.Start{Probabilities: map[string]float64{}}
		for _, weight := range must(problem.Start.Weights(model)) {
			e.problem.Start.Probabilities[model.States.Name(weight.Index)] = weight.Probability
		}
	}
	e.problem.Model = e.buildModel()
	return e.problem
}

func (e *editableModel) buildModel() *mdp.Model {
	original := e.problem.Model
	model := &mdp.Model{
		Name: original.Name, States: mdp.Named(e.names...), Signals: original.Signals, Start: original.Start, Tags: original.Tags,
		FirstChoice: []int32{0}, FirstOutcome: []int32{0}, Amounts: make([][]float64, len(original.Signals)),
	}
	var actions []string
	for _, choices := range e.states {
		for _, choice := range choices {
			if !slices.Contains(actions, choice.action) {
				actions = append(actions, choice.action)
			}
			for _, outcome := range choice.outcomes {
				model.Next = append(model.Next, int32(outcome.next))
				model.Prob = append(model.Prob, outcome.probability)
				for signal, amount := range outcome.amounts {
					model.Amounts[signal] = append(model.Amounts[signal], amount)
				}
			}
			model.Action = append(model.Action, int32(slices.Index(actions, choice.action)))
			model.FirstOutcome = append(model.FirstOutcome, int32(len(model.Next)))
		}
		model.FirstChoice = append(model.FirstChoice, int32(len(model.Action)))
	}
	model.Actions = mdp.Named(actions...)
	return model
}

// addState appends a state with one choice, and returns its index.
func (e *editableModel) addState(name string, outcomes ...editableOutcome) int {
	e.names = append(e.names, name)
	e.states = append(e.states, []editableChoice{{"continue", outcomes}})
	return len(e.states) - 1
}

// makeAmounts returns amounts that are 0, except for value in signal.
func (e *editableModel) makeAmounts(signal int, value float64) []float64 {
	amounts := make([]float64, len(e.problem.Model.Signals))
	amounts[signal] = value
	return amounts
}

// addModifiedActions adds to some non-terminal states a copy of one of their choices, after modify, at a random position.
func (e *editableModel) addModifiedActions(random *rand.Rand, action string, modify func([]editableOutcome) []editableOutcome) {
	share := pickRandom(random, 0, 0.1, 1)
	isFirst := true
	for _, state := range random.Perm(len(e.states)) {
		choices := e.states[state]
		if len(choices) == 0 || !isFirst && random.Float64() >= share {
			continue
		}
		isFirst = false
		outcomes := slices.Clone(pickRandom(random, choices...).outcomes)
		for index := range outcomes {
			outcomes[index].amounts = slices.Clone(outcomes[index].amounts)
		}
		e.states[state] = slices.Insert(choices, random.IntN(len(choices)+1), editableChoice{action, modify(outcomes)})
	}
}

// addDominatedActions adds copies of choices with penalty added to signal.
func (e *editableModel) addDominatedActions(random *rand.Rand, signal int, penalty float64) {
	e.addModifiedActions(random, "dominated", func(outcomes []editableOutcome) []editableOutcome {
		for _, outcome := range outcomes {
			outcome.amounts[signal] += penalty
		}
		return outcomes
	})
}

// addAvoidableState adds a state that pays penalty in signal and moves to state 0, and copies of choices that may enter it.
func (e *editableModel) addAvoidableState(random *rand.Rand, signal int, penalty float64) {
	risk := pickRandom(random, 0.001, 0.1, 0.5)
	added := len(e.states)
	e.addModifiedActions(random, "risky", func(outcomes []editableOutcome) []editableOutcome {
		for index := range outcomes {
			outcomes[index].probability *= 1 - risk
		}
		return append(outcomes, editableOutcome{added, risk, e.makeAmounts(signal, 0)})
	})
	e.addState("avoidable", editableOutcome{0, 1, e.makeAmounts(signal, penalty)})
}

// addUnreachableStates adds an absorbing state and a state that leads into the model, each with a large amount of either sign.
func (e *editableModel) addUnreachableStates(random *rand.Rand) {
	drawAmounts := func() []float64 {
		return e.makeAmounts(random.IntN(len(e.problem.Model.Signals)), pickRandom(random, -1.0, 1)*drawLogUniform(random, 1, 1e30))
	}
	absorbing := e.addState("unreachable-absorbing", editableOutcome{len(e.states), 1, drawAmounts()})
	e.addState("unreachable-source", editableOutcome{random.IntN(absorbing), 1, drawAmounts()})
}

// scaleSignal multiplies the amounts and the budgets of signal by factor. A negative factor reverses the objective and the constraints.
func (e *editableModel) scaleSignal(signal int, factor float64) {
	for _, choices := range e.states {
		for _, choice := range choices {
			for _, outcome := range choice.outcomes {
				outcome.amounts[signal] *= factor
			}
		}
	}
	name := e.problem.Model.Signals[signal]
	if name == e.problem.Reward && factor < 0 {
		e.problem.Minimize = !e.problem.Minimize
	}
	for index := range e.problem.Constraints {
		if constraint := &e.problem.Constraints[index]; constraint.Signal == name {
			constraint.Budget *= factor
			constraint.Lower = constraint.Lower != (factor < 0)
		}
	}
}

// makeTerminalsAbsorbing gives each terminal state a self-loop with zero amounts.
func (e *editableModel) makeTerminalsAbsorbing() {
	for _, state := range e.problem.Model.Terminals() {
		e.states[state] = []editableChoice{{"stay", []editableOutcome{{state, 1, e.makeAmounts(0, 0)}}}}
	}
}

// addShaping adds to signal the difference of a random integer potential that is 0 at terminal states. No cycle's total changes.
func (e *editableModel) addShaping(random *rand.Rand, signal int) {
	potentials := make([]float64, len(e.states))
	for state, choices := range e.states {
		if len(choices) > 0 {
			potentials[state] = float64(random.IntN(10))
		}
	}
	for state, choices := range e.states {
		for _, choice := range choices {
			for _, outcome := range choice.outcomes {
				outcome.amounts[signal] += potentials[outcome.next] - potentials[state]
			}
		}
	}
}

// permute reorders the states, the choices of each state and the constraints. The labels move with them.
func (e *editableModel) permute(random *rand.Rand) {
	newIndices := random.Perm(len(e.states))
	names, states := slices.Clone(e.names), slices.Clone(e.states)
	for state, choices := range states {
		shuffleSlice(random, choices)
		for _, choice := range choices {
			for index, outcome := range choice.outcomes {
				choice.outcomes[index].next = newIndices[outcome.next]
			}
		}
		e.names[newIndices[state]], e.states[newIndices[state]] = names[state], choices
	}
	shuffleSlice(random, e.problem.Constraints)
}

func shuffleSlice[T any](random *rand.Rand, items []T) {
	random.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}
