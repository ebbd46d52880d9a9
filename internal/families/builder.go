package families

import (
	"math/rand/v2"
	"strconv"

	"github.com/crlkit/lab/crlkit/mdp"
)

// amounts holds the reward and the natural costs of one outcome.
type amounts [1 + naturalCostCount]float64

// builder appends states, choices and outcomes to a model's arrays, in order.
type builder struct {
	Config
	random     *rand.Rand
	model      mdp.Model
	startState int
}

// drawUniform returns a random number in [low, high).
func (b *builder) drawUniform(low, high float64) float64 {
	return low + (high-low)*b.random.Float64()
}

// allocate sets the action names, and reserves memory for stateCount states with outcomeCount outcomes for each action.
func (b *builder) allocate(stateCount, outcomeCount int, actions ...string) {
	m := &b.model
	choiceCount := stateCount * len(actions)
	m.Actions = mdp.Named(actions...)
	m.FirstChoice = make([]int32, 0, stateCount+2)
	m.FirstOutcome = make([]int32, 0, choiceCount+1)
	m.Action = make([]int32, 0, choiceCount)
	m.Next = make([]int32, 0, choiceCount*outcomeCount)
	m.Prob = make([]float64, 0, choiceCount*outcomeCount)
	for range len(amounts{}) {
		m.Amounts = append(m.Amounts, make([]float64, 0, choiceCount*outcomeCount))
	}
}

// addState begins the next state, which is terminal unless a choice follows.
func (b *builder) addState() {
	b.model.FirstChoice = append(b.model.FirstChoice, int32(len(b.model.Action)))
}

// addChoice begins a choice of the current state.
func (b *builder) addChoice(action int) {
	b.model.Action = append(b.model.Action, int32(action))
	b.model.FirstOutcome = append(b.model.FirstOutcome, int32(len(b.model.Next)))
}

// addOutcome adds an outcome to the current choice, unless probability is 0. It merges equal consecutive outcomes.
func (b *builder) addOutcome(next int, probability float64, values amounts) {
	m := &b.model
	if probability == 0 {
		return
	}
	if last := len(m.Next) - 1; last >= int(m.FirstOutcome[len(m.Action)-1]) && int(m.Next[last]) == next &&
		values == (amounts{m.Amounts[0][last], m.Amounts[1][last], m.Amounts[2][last]}) {
		m.Prob[last] += probability
		return
	}
	m.Next = append(m.Next, int32(next))
	m.Prob = append(m.Prob, probability)
	for signal, value := range values {
		m.Amounts[signal] = append(m.Amounts[signal], value)
	}
}

// finishModel closes the arrays and returns the model, unchecked.
func (b *builder) finishModel(name string) *mdp.Model {
	m := &b.model
	m.Name = name
	m.States = mdp.Numbered(len(m.FirstChoice))
	m.Signals = []string{mdp.RewardSignal, FormatCostName(0), FormatCostName(1)}
	m.Start = mdp.From(strconv.Itoa(b.startState))
	m.FirstChoice = append(m.FirstChoice, int32(len(m.Action)))
	m.FirstOutcome = append(m.FirstOutcome, int32(len(m.Next)))
	return m
}

// toIndicator returns 1 if condition holds, and otherwise 0.
func toIndicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
