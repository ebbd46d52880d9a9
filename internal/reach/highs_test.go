package reach_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/linprog"
	"github.com/crlkit/lab/internal/oracle"
	"github.com/crlkit/lab/internal/testkit"
)

// drawCyclicProblem returns a small problem without a horizon, with free loops, terminal states and labels that can be re-entered.
// At discount 1, no cycle has a positive reward.
func drawCyclicProblem(t *testing.T, seed uint64, discount float64) mdp.Problem {
	rng := rand.New(rand.NewPCG(seed, 2))
	stateCount, builder := 3+rng.IntN(5), mdp.NewBuilder("fuel")
	drawState := func() string { return strconv.Itoa(rng.IntN(stateCount)) }
	for state := range stateCount {
		builder.Declare(strconv.Itoa(state))
	}
	for state := range stateCount - rng.IntN(3) {
		for action := range 2 + rng.IntN(2) {
			reward, fuel := -float64(rng.IntN(4)), float64(rng.IntN(3))
			if discount < 1 {
				reward += 2
			} else if reward == 0 {
				fuel = 0
			}
			var outcomes []mdp.Outcome
			for _, p := range [][]float64{{1}, {1}, {0.5, 0.5}, {0.75, 0.25}, {0.5, 0.375, 0.125}}[rng.IntN(5)] {
				outcomes = append(outcomes, mdp.Outcome{Next: drawState(), Probability: p, Reward: reward, Costs: []float64{fuel}})
			}
			builder.Add(strconv.Itoa(state), strconv.Itoa(action), outcomes...)
		}
		if discount == 1 && state%2 == 0 {
			builder.Add(strconv.Itoa(state), "idle", mdp.Outcome{Next: strconv.Itoa(state), Probability: 1})
		} else if discount == 1 {
			builder.Add(strconv.Itoa(state), "return", mdp.Outcome{Next: "0", Probability: 1, Reward: -3})
		}
	}
	builder.Tag("pair", strconv.Itoa(stateCount-1), strconv.Itoa(stateCount-2))
	m, err := builder.Build()
	if err != nil {
		t.Fatal(err)
	}
	problem := mdp.Problem{Model: m, Start: mdp.From("0"), Discount: discount, Normalize: discount < 1 && rng.IntN(4) == 0}
	if rng.IntN(4) == 0 {
		problem.Start = mdp.Uniform()
	}
	for range 1 + rng.IntN(3) {
		c := mdp.Reach([]string{"pair", drawState(), drawState()}[rng.IntN(3)]).AtMost([]float64{0, 0.1, 0.3, 0.5, 0.7, 0.9, 1}[rng.IntN(7)])
		c.Lower = rng.IntN(2) == 0
		problem.Constraints = append(problem.Constraints, c)
	}
	if rng.IntN(3) == 0 {
		problem.Constraints = append(problem.Constraints, mdp.Expected("fuel").AtMost(float64(rng.IntN(4))))
	}
	return problem
}

// flowNode is a step, a state and the set of the reach constraints whose labels have been visited.
type flowNode struct{ step, state, visited int }

// buildFlowProgram returns the occupancy program on all visited sets. The flow is undiscounted, and the steps up to
// stepCount carry the discounted amounts. In the stationary layer after them, amounts count only at discount 1.
func buildFlowProgram(t *testing.T, problem mdp.Problem, stepCount int) *linprog.Program {
	m, program, rows := problem.Model, &linprog.Program{Maximize: true}, map[flowNode]int{}
	labelBits := make([]int, m.States.Len())
	for k, c := range problem.Constraints {
		program.AddRow(getRow(c))
		if states, err := m.Tagged(c.Signal); err == nil {
			for _, state := range states {
				labelBits[state] |= 1 << k
			}
		}
	}
	var nodes []flowNode
	addNode := func(node flowNode) int {
		if _, ok := rows[node]; !ok {
			rows[node], nodes = program.AddRow(linprog.Exactly(0)), append(nodes, node)
		}
		return rows[node]
	}
	start, err := problem.Start.Weights(m)
	if err != nil {
		t.Fatal(err)
	}
	for _, w := range start {
		program.Rows[addNode(flowNode{0, w.Index, labelBits[w.Index]})] = linprog.Exactly(w.Probability)
	}
	addColumn := func(objective float64, coefficients map[int]float64) {
		column := program.AddColumn(objective)
		for _, row := range slices.Sorted(maps.Keys(coefficients)) {
			column.Entries = append(column.Entries, linprog.Entry{Row: row, Value: coefficients[row]})
		}
	}
	rewards, fuels := m.Means(0), m.Means(1)
	for i := 0; i < len(nodes); i++ {
		node := nodes[i]
		weight := math.Pow(problem.Discount, float64(node.step))
		if problem.Normalize {
			weight *= 1 - problem.Discount
		}
		if node.step == stepCount && problem.Discount < 1 {
			weight = 0
		}
		first, end := m.Choices(0, node.state)
		for choice := first; choice < end; choice++ {
			coefficients := map[int]float64{rows[node]: 1}
			if last := len(problem.Constraints) - 1; problem.Constraints[last].Kind == mdp.KindExpected {
				coefficients[last] = weight * fuels[choice]
				if problem.Constraints[last].Budget == 0 && fuels[choice] > 0 { // also after stepCount
					continue
				}
			}
			for o, end := m.Outcomes(choice); o < end; o++ {
				next := int(m.Next[o])
				coefficients[addNode(flowNode{min(node.step+1, stepCount), next, node.visited | labelBits[next]})] -= m.Prob[o]
			}
			addColumn(weight*rewards[choice], coefficients)
		}
		isFree := func(choice int) bool {
			if slices.Contains(problem.Constraints, mdp.Expected("fuel").AtMost(0)) && fuels[choice] > 0 {
				return false
			}
			return weight == 0 || rewards[choice] == 0 && fuels[choice] == 0
		}
		if first == end || node.step == stepCount && canStay(m, node, labelBits, isFree) {
			coefficients := map[int]float64{rows[node]: 1}
			for k := range problem.Constraints {
				coefficients[k] = float64(node.visited >> k & 1)
			}
			addColumn(0, coefficients)
		}
	}
	return program
}

// canStay reports whether free choices can keep a node's visited set unchanged indefinitely.
func canStay(m *mdp.Model, node flowNode, labelBits []int, isFree func(choice int) bool) bool {
	isLost := make([]bool, len(labelBits))
	for range len(labelBits) + 1 {
		for state := range isLost {
			first, end := m.Choices(0, state)
			hasSafeChoice := first == end
			for choice := first; choice < end; choice++ {
				firstOutcome, endOutcome := m.Outcomes(choice)
				isRisky := slices.ContainsFunc(m.Next[firstOutcome:endOutcome], func(next int32) bool { return isLost[next] })
				hasSafeChoice = hasSafeChoice || isFree(choice) && !isRisky
			}
			isLost[state] = !hasSafeChoice || labelBits[state]&^node.visited != 0
		}
	}
	return !isLost[node.state]
}

func TestSolveWithoutHorizonMatchesHiGHS(t *testing.T) {
	for name, test := range map[string]struct {
		discount  float64
		stepCount int
	}{"total reward": {1, 0}, "discounted": {0.5, 28}} {
		t.Run(name, func(t *testing.T) {
			var problems []mdp.Problem
			var programs []*linprog.Program
			for seed := range uint64(testkit.Count(100, 600)) {
				problem := drawCyclicProblem(t, seed, test.discount)
				problems, programs = append(problems, problem), append(programs, buildFlowProgram(t, problem, test.stepCount))
			}
			// The discounted programs have tiny coefficients, on which HiGHS may fail or stall.
			answers, err := oracle.HiGHS(t.Context(), testkit.Python(t), oracle.Options{
				"primal_feasibility_tolerance": "1e-10", "dual_feasibility_tolerance": "1e-10", "small_matrix_value": "1e-12",
				"simplex_iteration_limit": "20000", "time_limit": "2", "threads": "1",
			}, programs...)
			if err != nil {
				t.Fatal(err)
			}
			unsolvedCount := 0
			for seed, answer := range answers {
				if answer.Status == oracle.Optimal || answer.Status == oracle.Infeasible {
					checkOptimum(t, uint64(seed), problems[seed], getOptimum(answer))
				} else {
					unsolvedCount++
				}
			}
			if unsolvedCount > len(programs)/10 {
				t.Errorf("HiGHS did not solve %d of %d programs", unsolvedCount, len(programs))
			}
		})
	}
}
