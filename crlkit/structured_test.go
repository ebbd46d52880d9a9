package crlkit_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/modelio"
	"github.com/crlkit/lab/internal/exact"
	"github.com/crlkit/lab/internal/linprog"
	"github.com/crlkit/lab/internal/oracle"
	"github.com/crlkit/lab/internal/testkit"
)

// The TestStructured tests run on generated problems, one for each seed. For a long run, and to reproduce one seed:
//
//	go test ./crlkit -run Structured -timeout 0 -structured.seed 1000000 -structured.count 10000
//	go test ./crlkit -run StructuredSolve -v -structured.seed 17 -structured.count 1 -structured.output DIRECTORY
var (
	firstSeed       = flag.Uint64("structured.seed", 0, "the first seed of the structured tests")
	seedCount       = flag.Int("structured.count", 0, "the number of seeds of each structured test; 0 for the test's default")
	outputDirectory = flag.String("structured.output", "", "write each structured problem and its command line to this `directory`")
)

// runCases runs check, in parallel subtests, on the cases of the selected seeds. quickCount and longCount are the default counts.
func runCases(t *testing.T, quickCount, longCount int, check func(*testing.T, *structuredCase) error) {
	count := cmp.Or(*seedCount, testkit.Count(quickCount, longCount))
	t.Run("seed", func(t *testing.T) {
		for offset := range uint64(count) {
			seed := *firstSeed + offset
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				t.Parallel()
				defer func() {
					if cause := recover(); cause != nil {
						t.Errorf("seed %d: panic: %v\n%s", seed, cause, debug.Stack())
					}
				}()
				c, err := generateCase(t.Context(), seed)
				if err != nil {
					t.Fatalf("seed %d: generator: %v", seed, err)
				}
				t.Log(c.description)
				if err := check(t, c); err != nil {
					t.Errorf("seed %d: %v", seed, err)
				}
			})
		}
	})
}

// writeCase writes problem, policy unless it is nil, and the command line to the output directory, if one is set.
func writeCase(t *testing.T, problem mdp.Problem, policy *mdp.Policy) {
	if *outputDirectory == "" {
		return
	}
	prefix := filepath.Join(*outputDirectory, strings.ReplaceAll(t.Name(), "/", "-"))
	command := fmt.Sprintf("crlkit solve %s.json", prefix)
	_, modelError := modelio.Write(t.Context(), prefix+".json", problem)
	var policyError error
	if policy != nil {
		command = fmt.Sprintf("crlkit evaluate %s.json --policy %[1]s-policy.json", prefix)
		policyError = modelio.WritePolicy(t.Context(), prefix+"-policy.json", problem, policy)
	}
	if err := errors.Join(modelError, policyError, os.WriteFile(prefix+".sh", []byte(command+"\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	t.Log(command)
}

func TestStructuredSolve(t *testing.T) {
	runCases(t, 96, 640, func(t *testing.T, c *structuredCase) error {
		writeCase(t, c.problem, nil)
		result, err := solveWithTimeout(t.Context(), c.problem)
		if result != nil {
			t.Logf("status %s, value %v, bound %v, method %s, %.3f s", result.Status, result.Value, result.Bound, result.Method, result.Seconds)
		}
		return verifyResult(t.Context(), c.problem, result, err)
	})
}

// TestStructuredTotalReward restates each total-reward case with absorbing states, with reward shaping, or as a shortest path problem.
func TestStructuredTotalReward(t *testing.T) {
	runCases(t, 48, 96, func(t *testing.T, c *structuredCase) error {
		if !isTotalReward(c.base) {
			return nil
		}
		variant, objective := pickRandom(c.random, "absorbing", "shaping", "shortest path"), findSignal(c.base, c.base.Reward)
		t.Logf("variant: %s", variant)
		problem := transformProblem(c.base, func(e *editableModel) {
			switch {
			case variant == "absorbing":
				e.makeTerminalsAbsorbing()
			case variant == "shaping":
				e.addShaping(c.random, objective)
			case !c.base.Minimize:
				e.scaleSignal(objective, -1)
			}
		})
		if variant == "shortest path" {
			problem.Until, problem.Model.Tags = "end", map[string][]int32{}
			for _, state := range problem.Model.Terminals() {
				problem.Model.Tags["end"] = append(problem.Model.Tags["end"], int32(state))
			}
		}
		writeCase(t, problem, nil)
		result, err := solveWithTimeout(t.Context(), problem)
		if err := verifyResult(t.Context(), problem, result, err); err != nil {
			return err
		}
		if problem.Until != "" && result != nil && result.Policy != nil {
			return verifyTermination(problem, result.Policy)
		}
		return nil
	})
}

// verifyTermination checks that policy takes a finite expected number of steps.
func verifyTermination(problem mdp.Problem, policy *mdp.Policy) error {
	model := *problem.Model
	model.Amounts = slices.Clone(model.Amounts)
	model.Amounts[0] = slices.Repeat([]float64{1}, len(model.Next))
	problem.Model = &model
	totals, err := exact.Evaluate(problem, policy)
	if err == nil && math.IsInf(totals[0].Value, 0) {
		return errors.New("improper policy: it does not reach the target with probability 1")
	}
	return err
}

// TestStructuredEvaluate evaluates arbitrary policies, which may terminate very slowly or never.
func TestStructuredEvaluate(t *testing.T) {
	runCases(t, 48, 320, func(t *testing.T, c *structuredCase) error {
		model := c.problem.Model
		preferred := int32(c.random.IntN(model.Actions.Len()))
		preference := pickRandom(c.random, 1, 10, 1e6, math.Inf(1)) // the weight of the preferred action, relative to another
		weights := make([]float64, len(model.Action))
		for choice, action := range model.Action {
			weights[choice] = 1 / preference
			if action == preferred {
				weights[choice] = 1
			}
		}
		t.Logf("action %s has relative weight %g", model.Actions.Name(int(preferred)), preference)
		policy := mdp.Stationary(model, weights)
		writeCase(t, c.problem, policy)
		return verifyPolicyEvaluation(t.Context(), c.problem, policy)
	})
}

// TestStructuredMetamorphic applies a transformation that does not change the optimum, and compares the two results.
func TestStructuredMetamorphic(t *testing.T) {
	runCases(t, 48, 320, func(t *testing.T, c *structuredCase) error {
		expected, expectedError := solveWithTimeout(t.Context(), c.base)
		transformed, valueFactor := applyInvariance(t, c, expected)
		writeCase(t, transformed, nil)
		actual, actualError := solveWithTimeout(t.Context(), transformed)
		difference := "an error"
		if expectedError == nil && actualError == nil {
			if haveSameOptimum(expected, actual, valueFactor) {
				return nil
			}
			difference = fmt.Sprintf("from %v (%s) to %v (%s)", expected.Value, expected.Status, actual.Value/valueFactor, actual.Status)
		}
		// Where a budget is within rounding of the least cost, two different results can both be correct.
		err := cmp.Or(
			verifyResult(t.Context(), c.base, expected, expectedError),
			verifyResult(t.Context(), transformed, actual, actualError),
		)
		if err != nil || len(c.base.Constraints) == 0 {
			return fmt.Errorf("changed result: %s; %w", difference, cmp.Or(err, errors.New("no constraint explains it")))
		}
		t.Logf("both results are correct: %s", difference)
		return nil
	})
}

// haveSameOptimum reports whether both results are infeasible, or the value of actual is valueFactor times that of expected.
func haveSameOptimum(expected, actual *mdp.Result, valueFactor float64) bool {
	if expected.Status == mdp.StatusInfeasible {
		return actual.Status == mdp.StatusInfeasible
	}
	tolerance := 2*mdp.OptimalGap*math.Abs(expected.Value) + nearZeroOptimum
	isSolved := expected.Status != mdp.StatusLimit && actual.Status != mdp.StatusLimit
	return isSolved && math.Abs(actual.Value/valueFactor-expected.Value) <= tolerance
}

// applyInvariance returns a random transformation of c.base, and the factor by which it multiplies the optimum.
// result, which may be nil, is the result of c.base.
func applyInvariance(t *testing.T, c *structuredCase, result *mdp.Result) (transformed mdp.Problem, valueFactor float64) {
	valueFactor = 1
	objective := findSignal(c.base, c.base.Reward)
	transformed = transformProblem(c.base, func(e *editableModel) {
		switch kind := c.random.IntN(5); {
		case kind == 0:
			signal, penalty := drawPenalty(c.random, c.base)
			t.Logf("transformation: dominated actions with %s %g", c.base.Model.Signals[signal], penalty)
			e.addDominatedActions(c.random, signal, penalty)
		case kind == 1:
			t.Log("transformation: unreachable states")
			e.addUnreachableStates(c.random)
		case kind == 2 && result != nil && result.Policy != nil:
			constraint := mdp.Constraint{Signal: c.base.Reward, Lower: !c.base.Minimize}
			constraint.Budget = result.Value - toSign(c.base.Minimize)*(math.Abs(result.Value)+1)*drawLogUniform(c.random, 0.01, 1e6)
			t.Logf("transformation: slack constraint %s", constraint)
			e.problem.Constraints = append(e.problem.Constraints, constraint)
		case kind == 3:
			for signal, name := range c.base.Model.Signals {
				factor := math.Ldexp(pickRandom(c.random, -1.0, 1), c.random.IntN(121)-60) // exact, so a least budget stays feasible
				t.Logf("transformation: %s times %g", name, factor)
				e.scaleSignal(signal, factor)
				if signal == objective {
					valueFactor = factor
				}
			}
		default:
			t.Log("transformation: permutation")
			e.permute(c.random)
		}
	})
	return transformed, valueFactor
}

// TestStructuredHiGHS compares with HiGHS, which gets the problem without its penalties, where HiGHS is accurate:
// with a horizon or a discount of at most 0.999, and with budgets that are not within its tolerance of the least cost.
func TestStructuredHiGHS(t *testing.T) {
	const highsTolerance = 1e-6
	testkit.Python(t)
	var lock sync.Mutex
	var names []string
	var results []*mdp.Result
	var programs []*linprog.Program
	runCases(t, 48, 320, func(t *testing.T, c *structuredCase) error {
		if c.base.Horizon == 0 && c.base.Discount > 0.999 || c.hasAvoidableState || c.base.Model.States.Len() > 500 ||
			c.budgetKind == leastBudget || c.budgetKind == infeasibleBudget ||
			slices.ContainsFunc(c.base.Constraints, func(constraint mdp.Constraint) bool { return constraint.Budget < 1e-3 }) {
			return nil
		}
		result, err := solveWithTimeout(t.Context(), c.problem)
		if err != nil {
			return fmt.Errorf("solver error: %w", err)
		}
		lock.Lock()
		defer lock.Unlock()
		names, results = append(names, t.Name()), append(results, result)
		programs = append(programs, &must(linprog.OccupancyOf(c.base)).Program)
		return nil
	})
	comparedCount := 0
	for index, answer := range oracle.Solve(t, programs...) {
		if result := results[index]; answer.Status == oracle.Optimal {
			comparedCount++
			if !testkit.Near(result.Value, answer.Value, highsTolerance) {
				t.Errorf("%s: status %s, value %v; HiGHS has %v", names[index], result.Status, result.Value, answer.Value)
			}
		}
	}
	if 2*comparedCount < len(programs) {
		t.Errorf("HiGHS solved %d of %d programs, expected at least half", comparedCount, len(programs))
	}
}
