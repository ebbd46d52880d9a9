package reach_test

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/modelio"
	"github.com/crlkit/lab/crlkit/solve"
	"github.com/crlkit/lab/internal/brute"
	"github.com/crlkit/lab/internal/linprog"
	"github.com/crlkit/lab/internal/oracle"
	"github.com/crlkit/lab/internal/testkit"
)

// drawBruteProblem returns a tiny problem with a horizon and reach constraints, and what each deterministic policy achieves.
// The brute force sees P[reach L] as the probability that the number of moves into L exceeds 0.
func drawBruteProblem(t *testing.T, seed uint64) (mdp.Problem, []brute.Policy) {
	rng, problem := rand.New(rand.NewPCG(seed, 1)), brute.Draw(seed)
	problem.Constraints = problem.Constraints[:rng.IntN(2)]
	otherCount, probe := len(problem.Constraints), problem
	probe.Constraints = slices.Clone(problem.Constraints)
	var labels []string
	for k := range 1 + rng.IntN(2) {
		label, name := problem.Model.States.Name(rng.IntN(problem.Model.States.Len())), "moves"+strconv.Itoa(k)
		if problem.Start.Probabilities[label] > 0 { // the probe does not count the start
			continue
		}
		var err error
		if probe.Model, err = modelio.WithLabelCost(probe.Model, name, label); err != nil {
			t.Fatal(err)
		}
		labels, probe.Constraints = append(labels, label), append(probe.Constraints, mdp.AnytimeChance(name, 1).AtMost(0))
	}
	policies := brute.Policies(probe)
	for k, label := range labels {
		bound := math.Round(policies[rng.IntN(len(policies))].Achieved[otherCount+k]*100) / 100
		c := mdp.Constraint{Kind: mdp.KindReach, Signal: label, Lower: rng.IntN(2) == 0, Budget: bound}
		problem.Constraints = append(problem.Constraints, c)
		for _, policy := range policies {
			probability := policy.Achieved[otherCount+k]
			policy.Met[otherCount+k] = probability == bound || probability > bound == c.Lower
		}
	}
	return problem, policies
}

func TestSolveDeterministicMatchesBruteForce(t *testing.T) {
	for seed := range uint64(testkit.Count(200, 1000)) {
		problem, policies := drawBruteProblem(t, seed)
		if problem.Deterministic = true; !problem.HasReachConstraints() {
			continue
		}
		expected := math.NaN()
		for _, policy := range policies {
			if policy.Feasible() && (math.IsNaN(expected) || policy.Value < expected == problem.Minimize) {
				expected = policy.Value
			}
		}
		checkOptimum(t, seed, problem, expected)
	}
}

func TestSolveRandomizedMatchesMixturesOfBruteForce(t *testing.T) {
	var problems []mdp.Problem
	var programs []*linprog.Program
	var seeds []uint64
	for seed := range uint64(testkit.Count(200, 1000)) {
		if problem, policies := drawBruteProblem(t, seed); problem.HasReachConstraints() {
			problems, programs, seeds = append(problems, problem), append(programs, buildMixtureProgram(problem, policies)), append(seeds, seed)
		}
	}
	for i, answer := range oracle.Solve(t, programs...) {
		checkOptimum(t, seeds[i], problems[i], getOptimum(answer))
	}
}

func buildMixtureProgram(problem mdp.Problem, policies []brute.Policy) *linprog.Program {
	program := &linprog.Program{Maximize: !problem.Minimize}
	program.AddRow(linprog.Exactly(1))
	for _, c := range problem.Constraints {
		program.AddRow(getRow(c))
	}
	for _, policy := range policies {
		entries, upper := []linprog.Entry{{Row: 0, Value: 1}}, 1.0
		for k, c := range problem.Constraints {
			entries = append(entries, linprog.Entry{Row: 1 + k, Value: policy.Achieved[k]})
			if (c.Kind == mdp.KindAnytime || c.Kind == mdp.KindAlmostSure) && !policy.Met[k] {
				upper = 0
			}
		}
		program.AddColumn(policy.Value, entries...).Upper = upper
	}
	return program
}

func getRow(c mdp.Constraint) linprog.Row {
	switch {
	case c.Kind.IsChance():
		return linprog.AtMost(c.Risk)
	case c.Lower:
		return linprog.AtLeast(c.Budget)
	}
	return linprog.AtMost(c.Budget)
}

// getOptimum returns the value of an answer, or NaN if the program is infeasible, or +Inf if it is unbounded.
func getOptimum(answer oracle.Answer) float64 {
	switch answer.Status {
	case oracle.Optimal:
		return answer.Value
	case oracle.Infeasible:
		return math.NaN()
	}
	return math.Inf(1)
}

// checkOptimum solves a problem, which is infeasible if expected is NaN, and saves, loads and evaluates the policy.
func checkOptimum(t *testing.T, seed uint64, problem mdp.Problem, expected float64) {
	t.Helper()
	const tolerance = 1e-7
	result, err := solve.Solve(t.Context(), problem, nil)
	if err != nil {
		t.Errorf("seed %d, %v: %v", seed, problem.Constraints, err)
		return
	}
	if math.IsNaN(expected) && result.Status == mdp.StatusInfeasible {
		return
	}
	// No relative gap can be proven at an optimum of 0.
	isSolved := result.Status == mdp.StatusOptimal || result.Status == mdp.StatusApproximate && math.Abs(expected) < tolerance
	if !isSolved || !testkit.Near(result.Value, expected, tolerance) || !testkit.Near(result.Bound, expected, tolerance) {
		t.Errorf("seed %d: expected %v, actual:\n%v", seed, expected, result)
		return
	}
	path := filepath.Join(t.TempDir(), "policy.json")
	if err := modelio.WritePolicy(t.Context(), path, problem, result.Policy); err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
	policy, _, err := modelio.ReadPolicy(t.Context(), path, problem.Model)
	if err != nil {
		t.Fatalf("seed %d: %v", seed, err)
	}
	e, err := mdp.Evaluate(t.Context(), problem, policy)
	if err != nil || !e.Feasible() || !testkit.Near(e.Value, expected, tolerance) {
		t.Errorf("seed %d: expected %v from the saved policy, actual %v, error %v", seed, expected, e, err)
	}
}
