package anytime

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/augment"
	"github.com/crlkit/lab/internal/brute"
	"github.com/crlkit/lab/internal/testkit"
)

func tiny(seed int) mdp.Problem { return brute.Draw(uint64(seed), mdp.KindAnytime, mdp.KindAlmostSure) }

func solved(t *testing.T, problem mdp.Problem, settings *mdp.Settings) *mdp.Result {
	t.Helper()
	result, err := Solve(t.Context(), problem, settings)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func compiled(t *testing.T, problem mdp.Problem) *mdp.Instance {
	t.Helper()
	in, err := problem.Compile()
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func TestAgreesWithBruteForce(t *testing.T) {
	infeasible := 0
	for seed := range testkit.Count(2000, 10_000) {
		problem := tiny(seed)
		want, feasible := brute.Optimum(problem)
		got := solved(t, problem, nil)
		if !feasible {
			infeasible++
			checkLeast(t, seed, problem, got)
		} else if got.Status != mdp.StatusOptimal || !got.Feasible() || !testkit.Near(got.Value, want, 1e-9) {
			t.Fatalf("seed %d: the optimum is %v, but the result is\n%v", seed, want, got)
		}
	}
	if infeasible < 100 {
		t.Errorf("only %d problems were infeasible", infeasible)
	}
}

// So little memory forces rounding, and often a stop.
func TestNeverUnsafeOrOverconfidentUnderPressure(t *testing.T) {
	statuses := map[mdp.Status]int{}
	for seed := range testkit.Count(400, 10_000) {
		problem := tiny(seed)
		want, feasible := brute.Optimum(problem)
		settings := mdp.Settings{MemoryLimit: int64(1000 + seed%7*1500), Slack: mdp.Absolute(float64(seed%3) / 2)}
		got, sign := solved(t, problem, &settings), compiled(t, problem).Sign
		statuses[got.Status]++
		wrong := got.Policy != nil && got.Violation() > settings.Slack.Amount+1e-12 ||
			feasible && (got.Status == mdp.StatusInfeasible || sign*(want-got.Bound) > 1e-9) ||
			feasible && got.Status != mdp.StatusLimit && sign*(want-got.Value) > 1e-9+1e-3*math.Abs(got.Bound) ||
			slices.ContainsFunc(got.Notes, func(note string) bool { return strings.Contains(note, "withheld") })
		if wrong {
			t.Fatalf("seed %d: the optimum is %v, but the result is\n%v", seed, want, got)
		}
	}
	if len(statuses) < 3 {
		t.Errorf("the statuses met are %v", statuses)
	}
}

func checkLeast(t *testing.T, seed int, problem mdp.Problem, got *mdp.Result) {
	t.Helper()
	policies := brute.Policies(problem)
	for i, c := range problem.Constraints {
		achieved := make([]float64, len(policies))
		for k, p := range policies {
			achieved[k] = p.Achieved[i]
		}
		least := slices.Min(achieved)
		if c.Lower {
			least = slices.Max(achieved)
		}
		if got.Status != mdp.StatusInfeasible || !testkit.Near(got.Constraints[i].Least, least, 1e-9) {
			t.Fatalf("seed %d is infeasible, and %v can be at best %v, but the result is\n%v", seed, c, least, got)
		}
	}
}

// budgetOf returns the first constraint's budget problem, or nil if it is infeasible.
func budgetOf(t *testing.T, problem mdp.Problem) *budget {
	t.Helper()
	in := compiled(t, problem)
	timeline, err := in.Timeline()
	if err != nil {
		t.Fatal(err)
	}
	ledger, err := augment.NewLedger(t.Context(), in, timeline, []int{0}, augment.FineBits)
	if err != nil {
		t.Fatal(err)
	}
	if !suffices(in, ledger, ledger.Need) {
		return nil
	}
	b, err := newBudget(t.Context(), in, ledger, plan.Reward(in))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

// swept solves on a grid, and evaluates the rule both by rows and by the general walk.
func swept(t *testing.T, b *budget, grain int64, generous bool) (value float64, e *mdp.Evaluation) {
	t.Helper()
	g, err := newGrid(t.Context(), b, resolution{grain: grain, generous: generous})
	if err != nil {
		t.Fatal(err)
	}
	rule, value, err := g.solve(t.Context(), true, math.Inf(1), func(float64) {})
	if err != nil {
		t.Fatal(err)
	}
	policy := rule.Policy(b.in.Model, 1)
	byRows, err := b.in.Evaluate(t.Context(), policy)
	if err != nil {
		t.Fatal(err)
	}
	rule.Dense = false
	if e, err = b.in.Evaluate(t.Context(), policy); err != nil {
		t.Fatal(err)
	}
	testkit.Close(t, "the value by rows", byRows.Value, e.Value, 1e-11)
	for i, v := range e.Constraints {
		testkit.Close(t, "the total by rows", byRows.Constraints[i].Achieved, v.Achieved, 1e-11)
		if byRows.Constraints[i].Met != v.Met {
			t.Fatalf("the two evaluators differ on %+v", v)
		}
	}
	return value, e
}

func TestRoundingKeepsItsGuarantees(t *testing.T) {
	for seed := range testkit.Count(400, 10_000) {
		problem := tiny(seed)
		problem.Constraints = problem.Constraints[:1]
		b := budgetOf(t, problem)
		if b == nil {
			continue
		}
		optimum, _ := brute.Optimum(problem)
		in, drift := b.in, []float64{0.03, 0.7, 4}[seed%3]
		optimum *= in.Sign / in.Unit
		low, safe := swept(t, b, b.Grain(drift), false)
		high, loose := swept(t, b, b.Grain(drift), true)
		overshoot := in.Limits[0].Sign*loose.Constraints[0].Achieved/in.Unit - in.Limits[0].Budget
		if !safe.Feasible() || in.Sign*safe.Value/in.Unit < low-1e-9 || high < optimum-1e-9 || overshoot > drift || !testkit.Near(loose.Value, in.UserValue(high), 1e-9) {
			t.Fatalf("seed %d: optimum %v, bracket [%v, %v], overshoot %v\n%v\n%v", seed, optimum, low, high, overshoot, safe, loose)
		}
	}
}
