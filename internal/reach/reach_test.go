package reach_test

import (
	"math"
	"strings"
	"testing"

	"github.com/crlkit/lab/crlkit/anytime"
	"github.com/crlkit/lab/crlkit/fptas"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/solve"
	"github.com/crlkit/lab/internal/reach"
	"github.com/crlkit/lab/internal/testkit"
)

// buildModel builds a model with the cost fuel from rows of state, action, next, probability, reward and fuel.
func buildModel(t *testing.T, rows ...[]any) *mdp.Model {
	t.Helper()
	builder := mdp.NewBuilder("fuel")
	for _, row := range rows {
		outcome := mdp.Outcome{Next: row[2].(string), Probability: row[3].(float64), Reward: row[4].(float64), Costs: []float64{row[5].(float64)}}
		builder.Add(row[0].(string), row[1].(string), outcome)
	}
	m, err := builder.Build()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func solveProblem(t *testing.T, problem mdp.Problem, expected mdp.Status) *mdp.Result {
	t.Helper()
	result, err := solve.Solve(t.Context(), problem, nil)
	if err != nil || result.Status != expected {
		t.Fatalf("expected the status %s, actual error %v and result:\n%v", expected, err, result)
	}
	return result
}

// newCrossing returns a problem in which the fast route pays 10 and falls with probability 0.2, and the slow one pays 4.
func newCrossing(t *testing.T, constraints ...mdp.Constraint) mdp.Problem {
	m := buildModel(t,
		[]any{"home", "wait", "bank", 1.0, 0.0, 0.0},
		[]any{"bank", "fast", "goal", 0.8, 10.0, 1.0}, []any{"bank", "fast", "hole", 0.2, 10.0, 1.0},
		[]any{"bank", "slow", "goal", 1.0, 4.0, 3.0})
	return mdp.Problem{Model: m, Start: mdp.From("home"), Discount: 1, Constraints: constraints}
}

func TestSolveNeitherDiscountsNorNormalizesTheProbability(t *testing.T) {
	for name, test := range map[string]struct {
		discount   float64
		horizon    int
		normalize  bool
		valueScale float64
	}{
		"total reward":           {1, 0, false, 1},
		"horizon":                {0, 3, false, 1},
		"discounted":             {0.5, 0, false, 0.5},
		"normalized":             {0.5, 0, true, 0.25},
		"discounted horizon":     {0.5, 3, true, 0.25},
		"underflowing discounts": {0.5, 2000, true, 0.25},
	} {
		t.Run(name, func(t *testing.T) {
			problem := newCrossing(t, mdp.Reach("hole").AtMost(0.05))
			problem.Discount, problem.Horizon, problem.Normalize = test.discount, test.horizon, test.normalize
			result := solveProblem(t, problem, mdp.StatusOptimal)
			testkit.Close(t, "value", result.Value, 5.5*test.valueScale, 1e-9)
			testkit.Close(t, "probability", result.Constraints[0].Achieved, 0.05, 1e-9)
			testkit.Close(t, "price", result.Constraints[0].Price, 30*test.valueScale, 1e-7)
			if isMixedDiscount := test.discount < 1 && test.horizon == 0; !isMixedDiscount && !result.Policy.IsMarkov() {
				t.Errorf("expected a Markov policy for a terminal label, actual:\n%v", result)
			}
		})
	}
}

func TestSolveReportsTheBestProbabilityIfInfeasible(t *testing.T) {
	for _, discount := range []float64{1, 0.9} {
		for _, bound := range []float64{0.5, 1} {
			problem := newCrossing(t, mdp.Reach("hole").AtLeast(bound), mdp.Reach("goal").AtMost(1))
			problem.Discount = discount
			result := solveProblem(t, problem, mdp.StatusInfeasible)
			testkit.Close(t, "greatest probability of hole", result.Constraints[0].Least, 0.2, 1e-12)
			testkit.Close(t, "least probability of goal", result.Constraints[1].Least, 0.8, 1e-12)
		}
	}
}

func TestSolveSettlesTheBounds0And1Exactly(t *testing.T) {
	m := buildModel(t,
		[]any{"home", "fast", "goal", 1.0, 10.0, 0.0}, []any{"home", "fast", "hole", 1e-30, 10.0, 0.0},
		[]any{"home", "slow", "goal", 1.0, 4.0, 0.0})
	for _, c := range []mdp.Constraint{mdp.Reach("hole").AtMost(0), mdp.Reach("goal").AtLeast(1)} {
		for _, problem := range []mdp.Problem{{Discount: 1}, {Discount: 0.9}, {Horizon: 2}} {
			problem.Model, problem.Start = m, mdp.From("home")
			risky := solveProblem(t, problem, mdp.StatusOptimal).Policy
			problem.Constraints = []mdp.Constraint{c}
			testkit.Close(t, c.String(), solveProblem(t, problem, mdp.StatusOptimal).Value, 4, 1e-12)
			if e, err := mdp.Evaluate(t.Context(), problem, risky); err != nil || e.Feasible() {
				t.Errorf("expected the fast route to violate %s, actual %v, error %v", c, e, err)
			}
		}
	}
}

// No policy attains the supremum 10, since the reward is earned only before leaving.
func TestSolveDelaysARequiredVisit(t *testing.T) {
	m := buildModel(t, []any{"home", "stay", "home", 1.0, 1.0, 0.0}, []any{"home", "leave", "goal", 1.0, 0.0, 0.0})
	for _, bound := range []float64{0.9, 1} {
		problem := mdp.Problem{Model: m, Start: mdp.From("home"), Discount: 0.9, Constraints: []mdp.Constraint{mdp.Reach("goal").AtLeast(bound)}}
		testkit.Close(t, "value", solveProblem(t, problem, mdp.StatusOptimal).Value, 10, mdp.OptimalGap)
		limited, err := solve.Solve(t.Context(), problem, &mdp.Settings{MemoryLimit: 2000})
		if err != nil || limited.Status != mdp.StatusLimit || !limited.Feasible() || !strings.Contains(limited.String(), "memory limit") {
			t.Errorf("expected a feasible policy at the memory limit, actual %v, error %v", limited, err)
		}
	}
}

func TestSolveRejectsAPathConstraintOnACyclicDiscountedModel(t *testing.T) {
	m := buildModel(t, []any{"home", "stay", "home", 1.0, 1.0, 0.0}, []any{"home", "leave", "goal", 1.0, 20.0, 0.0})
	problem := mdp.Problem{Model: m, Start: mdp.From("home"), Discount: 0.9}
	problem.Constraints = []mdp.Constraint{mdp.Reach("goal").AtMost(0.5), mdp.Anytime("fuel").AtMost(1)}
	if _, err := solve.Solve(t.Context(), problem, nil); err == nil || !strings.Contains(err.Error(), "give --horizon") {
		t.Errorf("expected an error that suggests a horizon, actual %v", err)
	}
	problem.Constraints[0].Budget = 0
	testkit.Close(t, "value under the bound 0", solveProblem(t, problem, mdp.StatusOptimal).Value, 10, 1e-8)
}

func TestSolveShortestPath(t *testing.T) {
	m := buildModel(t,
		[]any{"home", "crash", "wreck", 1.0, 1.0, 0.0},
		[]any{"home", "gamble", "goal", 0.5, 2.0, 0.0}, []any{"home", "gamble", "wreck", 0.5, 2.0, 0.0},
		[]any{"home", "drive", "town", 1.0, 3.0, 4.0}, []any{"town", "drive", "goal", 1.0, 3.0, 0.0},
		[]any{"home", "walk", "goal", 1.0, 10.0, 0.0})
	for name, test := range map[string]struct {
		until         string
		constraint    string
		deterministic bool
		value         float64 // NaN if infeasible
		probability   float64
	}{
		"unconstrained":                {"goal", "", false, 6, 1},
		"expectation":                  {"goal", "E[fuel] <= 2", false, 8, 1},
		"deterministic":                {"goal", "E[fuel] <= 2", true, 10, 1},
		"anytime":                      {"goal", "anytime[fuel] <= 3", false, 10, 1},
		"chance":                       {"goal", "P[fuel > 3] <= 0.25", false, 9, 1},
		"reach of another label":       {"goal", "P[reach town] <= 0.5", false, 8, 1},
		"reach of the target":          {"goal", "P[reach goal] >= 0.5", false, 2, 0.5},
		"two labels":                   {mdp.AnyOf("goal", "wreck"), "", false, 1, 1},
		"upper bound on a part":        {mdp.AnyOf("goal", "wreck"), "P[reach wreck] <= 0.5", false, 2, 1},
		"infeasible constraint":        {"goal", "E[fuel] >= 5", false, math.NaN(), 1},
		"constraint blocks the target": {"town", "anytime[fuel] <= 3", false, math.NaN(), 1},
	} {
		t.Run(name, func(t *testing.T) {
			problem := mdp.Problem{Model: m, Start: mdp.From("home"), Discount: 1, Minimize: true, Until: test.until}
			problem.Deterministic = test.deterministic
			if c, err := mdp.ParseConstraint(test.constraint); err == nil {
				problem.Constraints = []mdp.Constraint{c}
			}
			var result *mdp.Result
			if math.IsNaN(test.value) {
				result = solveProblem(t, problem, mdp.StatusInfeasible)
			} else {
				result = solveProblem(t, problem, mdp.StatusOptimal)
				testkit.Close(t, "value", result.Value, test.value, 1e-9)
			}
			testkit.Close(t, "probability", result.ReachProbability, test.probability, 1e-9)
		})
	}
}

func TestSolveShortestPathWithoutProperPolicy(t *testing.T) {
	for _, constraints := range [][]mdp.Constraint{nil, {mdp.Expected("fuel").AtMost(9)}, {mdp.Anytime("fuel").AtMost(9)}} {
		problem := newCrossing(t, constraints...)
		problem.Minimize, problem.Until = true, "hole"
		testkit.Close(t, "best probability", solveProblem(t, problem, mdp.StatusInfeasible).ReachProbability, 0.2, 1e-12)
	}
}

func TestSolveShortestPathByMethod(t *testing.T) {
	m := buildModel(t, []any{"home", "crash", "wreck", 1.0, 1.0, 0.0}, []any{"home", "walk", "goal", 1.0, 10.0, 1.0})
	problem := mdp.Problem{Model: m, Start: mdp.From("home"), Discount: 1, Minimize: true, Until: "goal"}
	problem.Constraints = []mdp.Constraint{mdp.Anytime("fuel").AtMost(1)}
	for name, solver := range map[string]reach.Solver{"anytime": anytime.Solve, "fptas": fptas.Solve} {
		if result, err := solver(t.Context(), problem, nil); err != nil || result.Status != mdp.StatusOptimal || result.Value != 10 {
			t.Errorf("%s: expected the optimum 10, actual %v, error %v", name, result, err)
		}
	}
}
