package occupancy

import (
	"fmt"
	"math"
	"runtime"
	"testing"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/colgen"
	"github.com/crlkit/lab/internal/families"
	"github.com/crlkit/lab/internal/linprog"
	"github.com/crlkit/lab/internal/oracle"
	"github.com/crlkit/lab/internal/testkit"
)

// generateManyConstraints returns a problem whose budgets are feasible before they are multiplied by factor.
func generateManyConstraints(t *testing.T, f families.Family, config families.Config, problem mdp.Problem, factor float64) mdp.Problem {
	t.Helper()
	config.Terminating = problem.Discount == 1
	problem.Model = f.Generate(config)
	problem, err := families.AddBudgets(t.Context(), problem, 0.5, plan.Solve)
	if err != nil {
		t.Fatal(err)
	}
	for k := range problem.Constraints {
		problem.Constraints[k].Budget *= factor
	}
	return problem
}

// solveWithoutFallback reports whether the interior-point method alone proves a result.
func solveWithoutFallback(t *testing.T, problem mdp.Problem) (solution, bool) {
	t.Helper()
	in, err := compile(problem)
	if err != nil {
		t.Fatal(err)
	}
	s, err := newSearch(t.Context(), in, true)
	if err != nil {
		t.Fatal(err)
	}
	v := newInteriorSearch(s, colgen.Goal{Objective: s.unit(0), Rows: s.limitsExcept(s.forbidden...)})
	v.countViolations(t.Context())
	isSolved := v.solve(t.Context(), 1e6)
	return v.best, isSolved
}

// replaceWithWeightedCost makes a program minimize a weighted sum of its constraints, and returns that sum of their budgets.
func replaceWithWeightedCost(program *linprog.Program, weights []float64) (budget float64) {
	for k, weight := range weights {
		if weight > 0 {
			budget += weight * program.Rows[k].Upper
			program.Rows[k] = linprog.AtMost(math.Inf(1))
		}
	}
	program.Maximize = false
	for j, column := range program.Columns {
		program.Columns[j].Objective = 0
		for _, entry := range column.Entries {
			if entry.Row < len(weights) {
				program.Columns[j].Objective += weights[entry.Row] * entry.Value
			}
		}
	}
	return budget
}

func TestInteriorPointMatchesHiGHS(t *testing.T) {
	variants := []struct {
		problem      mdp.Problem
		config       families.Config
		budgetFactor float64
	}{
		{mdp.Problem{Discount: 0.99}, families.Config{StateCount: 150, CostCount: 24}, 1.001},
		{mdp.Problem{Discount: 0.95}, families.Config{StateCount: 60, CostCount: 70, CostStyle: families.Dense}, 1.001},
		{mdp.Problem{Discount: 0.999}, families.Config{StateCount: 100, CostCount: 16}, 0.6},
		{mdp.Problem{Discount: 1}, families.Config{StateCount: 100, CostCount: 12}, 1.001},
		{mdp.Problem{Discount: 1, Horizon: 8}, families.Config{StateCount: 30, CostCount: 12, CostStyle: families.Dense}, 1.001},
	}
	var names, unsolved []string
	var solutions []solution
	var programs []*linprog.Program
	for seed := range uint64(testkit.Count(1, 5)) {
		for _, f := range families.All {
			for i, variant := range variants {
				if f.Name == families.Overflow.Name && variant.problem.Discount == 1 {
					continue // 1e10 steps or more are beyond both solvers
				}
				variant.config.Seed, variant.problem.Start = seed, mdp.Uniform()
				problem := generateManyConstraints(t, f, variant.config, variant.problem, variant.budgetFactor)
				name := fmt.Sprintf("%s, variant %d, seed %d", f.Name, i, seed)
				program, err := linprog.OccupancyOf(problem)
				if err != nil {
					t.Fatal(err)
				}
				found, isSolved := solveWithoutFallback(t, problem)
				if !isSolved { // column generation must then finish
					unsolved = append(unsolved, name)
					result, err := Solve(t.Context(), problem, nil)
					if err != nil || result.Status != mdp.StatusOptimal {
						t.Fatalf("%s: result %v with error %v, expected an optimum", name, result, err)
					}
					found.Value = result.Value
				}
				if found.Farkas != nil {
					found.Value = replaceWithWeightedCost(&program.Program, found.Farkas)
				}
				names, solutions, programs = append(names, name), append(solutions, found), append(programs, &program.Program)
			}
		}
	}
	if len(unsolved) > len(names)/100 {
		t.Errorf("the interior-point method alone leaves %q unsolved, expected at most 1%% of %d problems", unsolved, len(names))
	}
	for i, answer := range oracle.Solve(t, programs...) {
		switch {
		case answer.Status != oracle.Optimal:
			t.Errorf("%s: HiGHS reports %s", names[i], answer.Status)
		case solutions[i].Farkas != nil:
			if answer.Value <= solutions[i].Value {
				t.Errorf("%s: the least weighted cost is %v, expected more than %v", names[i], answer.Value, solutions[i].Value)
			}
		default:
			testkit.Close(t, names[i], solutions[i].Value, answer.Value, 1e-7)
		}
	}
}

// A single start state gives distant regions budgets that are many orders of magnitude below any solver's tolerance.
func TestInteriorPointSatisfiesTinyBudgets(t *testing.T) {
	for _, f := range []families.Family{families.Queue, families.Tandem, families.Chain, families.FatalGrid4} {
		problem := generateManyConstraints(t, f, families.Config{StateCount: 400, CostCount: 30}, mdp.Problem{Discount: 0.9}, 1)
		if found, isSolved := solveWithoutFallback(t, problem); !isSolved || found.Farkas != nil {
			t.Errorf("%s: value %v, bound %v and Farkas weights %v, expected an optimum", f.Name, found.Value, found.Bound, found.Farkas)
		}
	}
}

// Budgets within 1e-6 of what the optimum spends make many active constraints nearly dependent on each other and on the flow equations.
func TestInteriorPointRepairsIllConditioning(t *testing.T) {
	for _, c := range []struct {
		family  families.Family
		problem mdp.Problem
		seed    uint64
	}{
		{families.FavorableGambler, mdp.Problem{Discount: 0.9}, 11},
		{families.UnfavorableGambler, mdp.Problem{Discount: 0.9}, 11},
		{families.Machine, mdp.Problem{Discount: 0.9999, Start: mdp.Uniform()}, 8},
	} {
		problem := generateManyConstraints(t, c.family, families.Config{StateCount: 300, CostCount: 100, Seed: c.seed}, c.problem, 1)
		if found, isSolved := solveWithoutFallback(t, problem); !isSolved || found.Farkas != nil {
			t.Errorf("%s: value %v, bound %v and Farkas weights %v, expected an optimum", c.family.Name, found.Value, found.Bound, found.Farkas)
		}
	}
}

func TestSolveManyConstraintsMatchesEqualities(t *testing.T) {
	config := families.Config{StateCount: 200, CostCount: 12}
	problem := generateManyConstraints(t, families.Queue, config, mdp.Problem{Discount: 0.99, Start: mdp.Uniform()}, 1)
	expected, err := Solve(t.Context(), problem, nil)
	if err != nil {
		t.Fatal(err)
	}
	problem.Constraints = nil
	for _, verdict := range expected.Constraints {
		cost := mdp.Expected(verdict.Constraint.Signal)
		problem.Constraints = append(problem.Constraints, cost.AtMost(verdict.Achieved), cost.AtLeast(verdict.Achieved))
	}
	found, isSolved := solveWithoutFallback(t, problem)
	if !isSolved || !testkit.Near(found.Value, expected.Value, 1e-9) {
		t.Errorf("value %v and bound %v, expected %v", found.Value, found.Bound, expected.Value)
	}
}

func TestSolveManyConstraintsRandomizesLittle(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	const stateCount, costCount = 900, 40
	config := families.Config{StateCount: stateCount, CostCount: costCount}
	problem := generateManyConstraints(t, families.Tandem, config, mdp.Problem{Discount: 0.99, Start: mdp.Uniform()}, 1)
	var values []float64
	for _, threads := range []int{1, 4} {
		runtime.GOMAXPROCS(threads)
		result, err := Solve(t.Context(), problem, nil)
		if err != nil || result.Status != mdp.StatusOptimal {
			t.Fatalf("result %v with error %v, expected an optimum", result, err)
		}
		randomizedCount := 0
		for state := range stateCount {
			if len(result.Policy.Rule.(*mdp.Markov).Played(state, nil)) > 1 {
				randomizedCount++
			}
		}
		if randomizedCount > costCount {
			t.Errorf("%d states randomize, expected at most %d", randomizedCount, costCount)
		}
		for _, verdict := range result.Constraints {
			if verdict.Price > 0 {
				testkit.Close(t, "binding cost", verdict.Achieved/verdict.Constraint.Budget, 1, 1e-9)
			}
		}
		values = append(values, result.Value)
	}
	if values[0] != values[1] {
		t.Errorf("the values on 1 and 4 threads are %v, expected the same bits", values)
	}
}

func TestSolveCancelledInteriorPointKeepsBound(t *testing.T) {
	config := families.Config{StateCount: 400, CostCount: 20}
	problem := generateManyConstraints(t, families.Tandem, config, mdp.Problem{Discount: 0.99, Start: mdp.Uniform()}, 1)
	optimum, err := Solve(t.Context(), problem, nil)
	if err != nil {
		t.Fatal(err)
	}
	stoppedWithPolicy := 0
	for callCount := 8; ; callCount += callCount / 8 {
		result, err := Solve(testkit.CancelAfter(t.Context(), callCount), problem, nil)
		if err != nil {
			t.Fatal(err)
		}
		if result.Status == mdp.StatusOptimal {
			break
		}
		if result.Status != mdp.StatusLimit || result.Bound < optimum.Value || result.Value > optimum.Bound {
			t.Fatalf("%s with [%v, %v], expected limit around %v", result.Status, result.Value, result.Bound, optimum.Value)
		}
		if result.Policy != nil {
			stoppedWithPolicy++
		}
	}
	if stoppedWithPolicy == 0 {
		t.Error("no cancelled run returned a policy")
	}
}
