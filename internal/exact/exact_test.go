package exact

import (
	"errors"
	"math"
	"math/big"
	"slices"
	"testing"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/families"
	"github.com/crlkit/lab/internal/linprog"
	"github.com/crlkit/lab/internal/oracle"
	"github.com/crlkit/lab/internal/testkit"
)

// TestEvaluateMatchesRationalRecurrence compares with the first-passage recurrence of a birth-death chain, in rationals.
func TestEvaluateMatchesRationalRecurrence(t *testing.T) {
	for seed := range uint64(10) {
		model := families.Overflow.Generate(families.Config{StateCount: 40, Seed: seed})
		expected, passageTime := new(big.Rat), new(big.Rat)
		for state := range model.States.Len() - 1 {
			rates := map[int]*big.Rat{-1: new(big.Rat), 0: new(big.Rat), 1: new(big.Rat)}
			for outcome, end := model.Outcomes(2*state + 1); outcome < end; outcome++ {
				rates[int(model.Next[outcome])-state].SetFloat64(model.Prob[outcome])
			}
			passageTime.Mul(passageTime, rates[-1])
			for _, rate := range rates {
				passageTime.Add(passageTime, rate)
			}
			expected.Add(expected, passageTime.Quo(passageTime, rates[1]))
		}
		alwaysFast := mdp.Stationary(model, slices.Repeat([]float64{0, 1}, model.States.Len()-1))
		totals, err := Evaluate(mdp.Problem{Model: model, Discount: 1}, alwaysFast)
		if err != nil {
			t.Fatal(err)
		}
		if stepCount, _ := expected.Float64(); totals[1].Value != stepCount || stepCount < 1e10 || stepCount > 1e40 {
			t.Errorf("seed %d: step count = %v, expected %v in [1e10, 1e40]", seed, totals[1].Value, stepCount)
		}
	}
}

func TestEvaluateRecurrentClass(t *testing.T) {
	model := families.RiverSwim.Generate(families.Config{StateCount: 5})
	weights := slices.Repeat([]float64{1, 0}, 5)
	weights[8], weights[9] = 0, 1 // swim right in state 4 only, which happens 1/retreatRate times
	totals, err := Evaluate(mdp.Problem{Model: model, Discount: 1, Start: mdp.From("4")}, mdp.Stationary(model, weights))
	if err != nil {
		t.Fatal(err)
	}
	testkit.Close(t, "reward", totals[0].Value, math.Inf(1), 0)
	testkit.Close(t, "transient cost", totals[1].Value, 1/model.Prob[model.FirstOutcome[9]], 1e-15)
}

func TestSolveUniformChainWithAnyHint(t *testing.T) {
	for _, hint := range []Hint{{}, {Multipliers: []float64{1}}, {Multipliers: []float64{1e9}, IsInfeasible: true}} {
		solution, err := Solve(t.Context(), families.NewUniformChain(100), hint)
		if expected := (Solution{Value: -175, Bound: -175}); solution != expected || err != nil {
			t.Errorf("hint %+v: solution = %+v, error = %v; expected %+v", hint, solution, err, expected)
		}
	}
}

func TestSolveUnbounded(t *testing.T) {
	model := families.HarmlessGrid3.Generate(families.Config{StateCount: 25})
	if _, err := Solve(t.Context(), mdp.Problem{Model: model, Discount: 1, Minimize: true}, Hint{}); !errors.Is(err, ErrUnbounded) {
		t.Errorf("error = %v, expected %v", err, ErrUnbounded)
	}
}

// TestSolveMatchesHiGHS uses small models, on which HiGHS is accurate. The budgets give feasible and infeasible problems.
func TestSolveMatchesHiGHS(t *testing.T) {
	var problems []mdp.Problem
	var programs []*linprog.Program
	for _, family := range families.All {
		for seed, problem := range []mdp.Problem{{Discount: 0.9}, {Discount: 1}, {Discount: 1, Start: mdp.Uniform()}, {Horizon: 6}} {
			if family.Name == families.Overflow.Name {
				continue
			}
			problem.Model = family.Generate(families.Config{StateCount: 16, Seed: uint64(seed), Terminating: true})
			planner, err := NewPlanner(problem, nil)
			if err != nil {
				t.Fatal(err)
			}
			totals, err := planner.Maximize(t.Context(), []float64{1, 0, 0})
			if err != nil {
				t.Fatal(err)
			}
			for _, constraints := range [][]mdp.Constraint{
				{mdp.Expected("c0").AtMost(0.9 * totals[1])},
				{mdp.Expected("c0").AtLeast(1.2 * totals[1]), mdp.Expected("c1").AtMost(1.5 * totals[2])},
				{mdp.Expected("c1").AtLeast(0.8 * totals[2]), mdp.Expected("c1").AtMost(0.8 * totals[2])},
			} {
				problem.Constraints = constraints
				occupancy, err := linprog.OccupancyOf(problem)
				if err != nil {
					t.Fatal(err)
				}
				problems, programs = append(problems, problem), append(programs, &occupancy.Program)
			}
		}
	}
	for index, answer := range oracle.Solve(t, programs...) {
		problem := problems[index]
		solution, err := Solve(t.Context(), problem, Hint{})
		isOptimal := answer.Status == oracle.Optimal
		if err != nil || solution.IsInfeasible == isOptimal ||
			isOptimal && !(testkit.Near(solution.Value, answer.Value, 1e-7) && testkit.Near(solution.Bound, solution.Value, 1e-15)) {
			t.Errorf("problem %d (%s): solution = %+v, error = %v; HiGHS has status %s and value %v",
				index, problem.Model.Name, solution, err, answer.Status, answer.Value)
		}
	}
}
