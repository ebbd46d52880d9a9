package exact

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
)

// unroller numbers the reachable, non-terminal triples of step, state and memory as nodes, and converts choices to transitions.
// The step is 0 without a horizon.
type unroller struct {
	accumulator
	problem  mdp.Problem
	discount *big.Float
	nodes    []mdp.Situation
	indices  map[mdp.Situation]int
	start    []entry
}

// newUnroller numbers the start nodes. getMemories returns the distribution of the initial memory in a state.
func newUnroller(problem mdp.Problem, getMemories func(state int) []mdp.Weight) (*unroller, error) {
	if problem.Normalize || problem.Deterministic || problem.HasPathConstraints() {
		return nil, errors.New("exact: Normalize, Deterministic and path constraints are not supported")
	}
	isTerminal := func(tagged int32, terminal int) bool { return int(tagged) == terminal }
	if problem.Until != "" && !slices.EqualFunc(problem.Model.Tags[problem.Until], problem.Model.Terminals(), isTerminal) {
		return nil, errors.New("exact: Until must label exactly the terminal states")
	}
	if problem.Start.IsZero() {
		problem.Start = problem.Model.Start
	}
	states, err := problem.Start.Weights(problem.Model)
	if err != nil {
		return nil, err
	}
	u := &unroller{problem: problem, discount: newNumber(cmp.Or(problem.Discount, 1)), indices: map[mdp.Situation]int{}}
	for _, state := range normalizeWeights(states) {
		for _, memory := range normalizeWeights(getMemories(state.index)) {
			if node, ok := u.findNode(mdp.Situation{Step: min(problem.Horizon, 1), State: state.index, Memory: memory.index}); ok {
				u.start = append(u.start, entry{node, multiply(state.value, memory.value)})
			}
		}
	}
	return u, nil
}

// normalizeWeights returns the positive weights, divided by their sum.
func normalizeWeights(weights []mdp.Weight) []entry {
	var entries []entry
	sum := newNumber(0)
	for _, weight := range weights {
		if weight.Probability > 0 {
			probability := newNumber(weight.Probability)
			entries = append(entries, entry{weight.Index, probability})
			sum.Add(sum, probability)
		}
	}
	for _, normalized := range entries {
		normalized.value.Quo(normalized.value, sum)
	}
	return entries
}

// findNode returns the node of situation, and adds it if it is new. It returns false if the episode has ended.
func (u *unroller) findNode(situation mdp.Situation) (int, bool) {
	if begin, end := u.problem.Model.Choices(situation.Step, situation.State); begin == end || situation.Step > u.problem.Horizon {
		return 0, false
	}
	if _, exists := u.indices[situation]; !exists {
		u.indices[situation] = len(u.nodes)
		u.nodes = append(u.nodes, situation)
	}
	return u.indices[situation], true
}

// newTransition returns a transition with zero amounts and no probability mass.
func (u *unroller) newTransition() *transition {
	signalCount := len(u.problem.Model.Signals)
	return &transition{exit: newNumber(0), amounts: newVector(signalCount), absolute: newVector(signalCount)}
}

// addAction adds to row the action at position action.index of situation, with probability action.value.
// rule updates the memory, unless it is nil.
func (u *unroller) addAction(row *transition, situation mdp.Situation, action entry, rule mdp.Rule) {
	model := u.problem.Model
	firstChoice, _ := model.Choices(situation.Step, situation.State)
	var outcomes []mdp.Weight
	for outcome, end := model.Outcomes(firstChoice + action.index); outcome < end; outcome++ {
		outcomes = append(outcomes, mdp.Weight{Index: outcome, Probability: model.Prob[outcome]})
	}
	u.addProduct(row.exit, action.value, newNumber(0).Sub(newNumber(1), u.discount))
	move := mdp.Move{Action: action.index, Amounts: make([]float64, len(model.Signals))}
	amount := newNumber(0)
	for _, outcome := range normalizeWeights(outcomes) {
		probability := multiply(action.value, outcome.value)
		move.Next = int(model.Next[outcome.index])
		for signal, amounts := range model.Amounts {
			move.Amounts[signal] = amounts[outcome.index]
			if move.Amounts[signal] != 0 {
				u.addProduct(row.amounts[signal], probability, amount.SetFloat64(move.Amounts[signal]))
				u.addProduct(row.absolute[signal], probability, amount.Abs(amount))
			}
		}
		next := mdp.Situation{Step: situation.Step + min(u.problem.Horizon, 1), State: move.Next}
		if rule != nil {
			next.Memory = rule.Update(situation, move)
		}
		if node, ok := u.findNode(next); ok {
			row.successors = append(row.successors, entry{node, multiply(u.discount, probability)})
		} else {
			u.addProduct(row.exit, u.discount, probability)
		}
	}
}

// sumAmounts returns, by signal, the sums of the signed and of the absolute amounts of rows, weighted by measure.
func (u *unroller) sumAmounts(rows []*transition, measure []*big.Float) (signed, absolute []*big.Float) {
	sum := u.newTransition()
	for node, row := range rows {
		for signal := range sum.amounts {
			u.addProduct(sum.amounts[signal], measure[node], row.amounts[signal])
			u.addProduct(sum.absolute[signal], measure[node], row.absolute[signal])
		}
	}
	return sum.amounts, sum.absolute
}

// Total is the expected discounted total of a signal, and that of its absolute amounts.
type Total struct{ Value, Absolute float64 }

// Evaluate returns the totals of policy, by signal of problem.Model. A signal that is nonzero in a recurrent class has an
// infinite total, with the sign of its mean there. The policy must use the indices of problem.Model.
func Evaluate(problem mdp.Problem, policy *mdp.Policy) ([]Total, error) {
	u, err := newUnroller(problem, policy.Rule.Start)
	if err != nil {
		return nil, err
	}
	var rows []*transition
	for len(rows) < len(u.nodes) {
		situation := u.nodes[len(rows)]
		actions, err := policy.Act(situation, nil)
		if err != nil {
			return nil, err
		}
		row := u.newTransition()
		for _, action := range normalizeWeights(actions) {
			u.addAction(row, situation, action, policy.Rule)
		}
		rows = append(rows, row)
	}
	factors := factorize(rows)
	signed, absolute := u.sumAmounts(rows, factors.solveOccupancy(u.start))
	recurrentSigned, recurrentAbsolute := u.sumAmounts(rows, factors.solveStationary())
	totals := make([]Total, len(signed))
	for signal := range totals {
		totals[signal] = Total{toFloat(signed[signal]), toFloat(absolute[signal])}
		if recurrentAbsolute[signal].Sign() > 0 {
			totals[signal] = Total{math.Inf(recurrentSigned[signal].Sign()), math.Inf(1)}
		}
	}
	return totals, nil
}
