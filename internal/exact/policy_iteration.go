package exact

import (
	"cmp"
	"context"
	"errors"
	"math/big"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
)

// ErrUnbounded reports that a cycle makes the objective arbitrarily large.
var ErrUnbounded = errors.New("exact: the objective is unbounded")

// sweepCount is the number of Gauss–Seidel sweeps, in alternating directions, after each policy evaluation.
const sweepCount = 4

// Planner optimizes weighted sums of a problem's signals by policy iteration.
//
// At discount 1 it considers the policies that terminate with probability 1, where a policy may also stop in a state
// from which it can keep the objective and every constrained signal at 0, except in a shortest path problem.
// Every reachable state must have such a policy.
type Planner struct {
	*unroller
	objective   int   // a signal
	constrained []int // by constraint: its signal
	choices     [][]*transition
	policy      []int // by node: a position in choices
}

// NewPlanner returns a planner for problem. initial, which may be nil, affects only the running time.
func NewPlanner(problem mdp.Problem, initial *mdp.Policy) (*Planner, error) {
	u, err := newUnroller(problem, func(int) []mdp.Weight { return []mdp.Weight{{Probability: 1}} })
	if err != nil {
		return nil, err
	}
	p := &Planner{unroller: u, objective: slices.Index(problem.Model.Signals, cmp.Or(problem.Reward, mdp.RewardSignal))}
	for _, constraint := range problem.Constraints {
		p.constrained = append(p.constrained, slices.Index(problem.Model.Signals, constraint.Signal))
	}
	if p.objective < 0 || slices.Contains(p.constrained, -1) {
		return nil, errors.New("exact: the model lacks the objective or a constrained signal")
	}
	for len(p.choices) < len(u.nodes) {
		situation := u.nodes[len(p.choices)]
		begin, end := problem.Model.Choices(situation.Step, situation.State)
		rows := make([]*transition, end-begin)
		for position := range rows {
			rows[position] = u.newTransition()
			u.addAction(rows[position], situation, entry{position, newNumber(1)}, nil)
		}
		p.choices = append(p.choices, rows)
		p.policy = append(p.policy, findLikeliestAction(initial, situation))
	}
	isShortestPath := problem.Until != "" && problem.Minimize
	if problem.Horizon == 0 && problem.Discount == 1 && !isShortestPath {
		p.addStopChoices()
	}
	return p, p.makePolicyProper()
}

// findLikeliestAction returns the position of the likeliest action of policy in situation, or −1 if it has none.
func findLikeliestAction(policy *mdp.Policy, situation mdp.Situation) int {
	if policy == nil {
		return -1
	}
	actions, err := policy.Rule.Act(situation, nil)
	if err != nil || len(actions) == 0 {
		return -1
	}
	return slices.MaxFunc(actions, func(a, b mdp.Weight) int { return cmp.Compare(a.Probability, b.Probability) }).Index
}

// addStopChoices adds a terminating choice to the greatest set of nodes that each have a choice
// with zero amounts and with all of its successors in the set.
func (p *Planner) addStopChoices() {
	signals := append([]int{p.objective}, p.constrained...)
	isExcluded := make([]bool, len(p.nodes))
	isIdle := func(row *transition) bool {
		return !slices.ContainsFunc(row.successors, func(successor entry) bool { return isExcluded[successor.index] }) &&
			!slices.ContainsFunc(signals, func(signal int) bool { return row.amounts[signal].Sign() != 0 })
	}
	for hasChanged := true; hasChanged; {
		hasChanged = false
		for node, rows := range slices.Backward(p.choices) {
			if !isExcluded[node] && !slices.ContainsFunc(rows, isIdle) {
				isExcluded[node], hasChanged = true, true
			}
		}
	}
	stop := p.newTransition()
	stop.exit.SetInt64(1)
	for node := range p.choices {
		if !isExcluded[node] {
			p.choices[node] = append(p.choices[node], stop)
		}
	}
}

// makePolicyProper keeps the action of each node from which the policy can terminate.
// It gives each other node the action that is likeliest to exit or to enter a node that is already proper.
func (p *Planner) makePolicyProper() error {
	isProper := make([]bool, len(p.nodes))
	predecessors := make([][]int, len(p.nodes))
	for node, rows := range p.choices {
		for _, row := range rows {
			for _, successor := range row.successors {
				predecessors[successor.index] = append(predecessors[successor.index], node)
			}
		}
	}
	for _, mayChange := range []bool{false, true} {
		queue := make([]int, len(p.nodes))
		for node := range queue {
			queue[node] = node
		}
		for ; len(queue) > 0; queue = queue[1:] {
			node := queue[0]
			if isProper[node] {
				continue
			}
			best := 0.0
			for position, row := range p.choices[node] {
				if probability := computeProgress(row, isProper); probability > best && (mayChange || position == p.policy[node]) {
					best, p.policy[node] = probability, position
				}
			}
			if best > 0 {
				isProper[node] = true
				queue = append(queue, predecessors[node]...)
			}
		}
	}
	if slices.Contains(isProper, false) {
		return errors.New("exact: no policy terminates from some reachable state")
	}
	return nil
}

// computeProgress returns the probability that row exits or enters a proper node.
func computeProgress(row *transition, isProper []bool) float64 {
	probability := toFloat(row.exit)
	for _, successor := range row.successors {
		if isProper[successor.index] {
			probability += toFloat(successor.value)
		}
	}
	return probability
}

// Maximize returns, by signal and rounded up, the totals of a policy that maximizes the sum of weights[signal] × total.
// It ignores the budgets, and returns ErrUnbounded if a cycle has a positive weighted mean.
func (p *Planner) Maximize(ctx context.Context, weights []float64) ([]float64, error) {
	vector := newVector(len(weights))
	for signal, weight := range weights {
		vector[signal].SetFloat64(weight)
	}
	if err := p.warmStartPolicy(vector); err != nil {
		return nil, err
	}
	totals, isRay, err := p.iteratePolicy(ctx, vector)
	if err != nil {
		return nil, err
	}
	if isRay {
		return nil, ErrUnbounded
	}
	rounded := make([]float64, len(totals))
	for signal, total := range totals {
		rounded[signal] = roundUp(total)
	}
	return rounded, nil
}

// weightedReward is the weighted sum of a choice's amounts, with the largest binary exponent among its terms.
type weightedReward struct {
	value    *big.Float
	exponent int
}

// iteratePolicy returns the totals, by signal, of a policy that is optimal for weights.
// If it finds recurrent classes with a positive weighted mean, it returns their totals under an invariant measure, and isRay.
func (p *Planner) iteratePolicy(ctx context.Context, weights []*big.Float) (totals []*big.Float, isRay bool, err error) {
	rewards := make([][]weightedReward, len(p.nodes))
	for node, rows := range p.choices {
		for _, row := range rows {
			reward := weightedReward{value: p.computeDot(weights, row.amounts), exponent: getExponent(newNumber(0))}
			for signal, weight := range weights {
				reward.exponent = max(reward.exponent, getExponent(weight)+getExponent(row.amounts[signal]))
			}
			rewards[node] = append(rewards[node], reward)
		}
	}
	rows, values := make([]*transition, len(p.nodes)), newVector(len(p.nodes))
	for ctx.Err() == nil {
		for node, position := range p.policy {
			rows[node] = p.choices[node][position]
			values[node].Set(rewards[node][position].value)
		}
		factors := factorize(rows)
		if factors.hasRecurrentClass() {
			totals, _ = p.sumAmounts(rows, factors.solveStationary())
			return totals, true, p.makePolicyProper()
		}
		factors.solveValues(values)
		if !p.improvePolicy(rewards, values, true) {
			totals, _ = p.sumAmounts(rows, factors.solveOccupancy(p.start))
			return totals, false, nil
		}
		for sweep := 1; sweep < sweepCount; sweep++ {
			p.improvePolicy(rewards, values, sweep%2 == 0)
		}
	}
	return nil, false, ctx.Err()
}

// improvePolicy runs one Gauss–Seidel sweep on values, and reports whether an action changed.
// An action changes only for a gain that exceeds the rounding error.
func (p *Planner) improvePolicy(rewards [][]weightedReward, values []*big.Float, isBackward bool) (hasChanged bool) {
	best, candidate, gain := newNumber(0), newNumber(0), newNumber(0)
	for node := range p.nodes {
		if isBackward {
			node = len(p.nodes) - 1 - node
		}
		computeBackup := func(result *big.Float, position int) (exponent int) {
			result.Set(rewards[node][position].value)
			exponent = rewards[node][position].exponent
			for _, successor := range p.choices[node][position].successors {
				p.addProduct(result, successor.value, values[successor.index])
				exponent = max(exponent, getExponent(&p.product))
			}
			return exponent
		}
		current := p.policy[node]
		bestExponent := computeBackup(best, current)
		for position := range p.choices[node] {
			if position == current {
				continue
			}
			exponent := computeBackup(candidate, position)
			if gain.Sub(candidate, best).Sign() > 0 && getExponent(gain) > max(exponent, bestExponent)-significantBits {
				best, candidate, bestExponent = candidate, best, exponent
				p.policy[node], hasChanged = position, true
			}
		}
		values[node].Set(best)
	}
	return hasChanged
}
