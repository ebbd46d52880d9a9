package anytime

import (
	"context"
	"errors"
	"math"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/crlkit/lab/crlkit/envs"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/brute"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/testkit"
)

// model reads rows of state, action, next, probability, reward and cost. It starts in "s".
func model(t *testing.T, rows string) *mdp.Model {
	t.Helper()
	b := mdp.NewBuilder("cost")
	for row := range strings.SplitSeq(rows, ";") {
		fields := strings.Fields(row)
		var numbers [3]float64
		for i := range numbers {
			numbers[i], _ = strconv.ParseFloat(fields[3+i], 64)
		}
		b.Add(fields[0], fields[1], mdp.Outcome{Next: fields[2], Probability: numbers[0], Reward: numbers[1], Costs: numbers[2:]})
	}
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	m.Start = mdp.From("s")
	return m
}

// garnet is a random problem whose costs are made from uniform ones.
func garnet(states, horizon int, budget float64, cost func(uniform float64) float64) mdp.Problem {
	m := envs.Garnet(envs.GarnetConfig{States: states, Actions: 4, Outcomes: 3, Costs: 1, Seed: 1})
	for o, u := range m.Amounts[1] {
		m.Amounts[1][o] = cost(u)
	}
	return mdp.Problem{Model: m, Start: mdp.From("0"), Horizon: horizon, Constraints: []mdp.Constraint{mdp.Anytime("cost1").AtMost(budget)}}
}

func whole(u float64) float64      { return math.Floor(21 * u) }
func fractional(u float64) float64 { return 20 * u }

func TestCasesThatAreEasyToGetWrong(t *testing.T) {
	const (
		risky    = "s risky end 0.99 1 0; s risky trap 0.01 1 0; s safe end 1 0 0; trap go end 1 0 10"
		refund   = "s go t 1 1 5; t go end 1 0 -5"
		idle     = "s a t 1 0 2; s b t 1 0 1; t a end 1 0 0"
		free     = "s pay end 1 5 1; s pass end 1 1 0; s earn end 1 0 -1"
		never    = "s go end 1 1 1; s go trap 0 0 100; trap go end 1 0 100"
		decimals = "s go t 1 1 0.1; t go end 1 1 0.2; t stop end 1 0 0"
		barred   = "s go t 1 1 0.1; s cheat end 1 9 1e100; t go end 1 1 0.2; t stop end 1 0 0"
	)
	anytime, final, none := mdp.Anytime("cost"), mdp.AlmostSure("cost"), math.NaN()
	for _, c := range []struct {
		name, rows   string
		constraint   mdp.Constraint
		value, least float64
	}{
		{"a rare overdraft is not averaged away", risky, anytime.AtMost(1), 0, none},
		{"a refund meets an almost-sure limit", refund, final.AtMost(3), 1, none},
		{"a refund comes too late for an anytime limit", refund, anytime.AtMost(3), none, 5},
		{"all rewards are 0", idle, anytime.AtMost(1), 0, none},
		{"a budget of 0.9", free, anytime.AtMost(0.9), 1, none},
		{"a budget of 0", free, anytime.AtMost(0), 1, none},
		{"a budget of -1", free, anytime.AtMost(-1), 0, none},
		{"a budget below every cost", free, anytime.AtMost(-1.5), none, -1},
		{"a lower limit", free, final.AtLeast(2), none, 1},
		{"an outcome of probability 0", never, anytime.AtMost(1), 1, none},
		{"0.1 + 0.2 meets 0.3", decimals, anytime.AtMost(0.3), 2, none},
		{"0.1 + 0.2 misses a hair less", decimals, anytime.AtMost(0.3 - 1e-13), 1, none},
		{"a huge cost beside small ones", barred, anytime.AtMost(0.3), 2, none},
		{"a huge budget", barred, anytime.AtMost(1e99), 2, none},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := solved(t, mdp.Problem{Model: model(t, c.rows), Horizon: 2, Constraints: []mdp.Constraint{c.constraint}}, nil)
			if math.IsNaN(c.value) && (got.Status != mdp.StatusInfeasible || got.Constraints[0].Least != c.least) ||
				!math.IsNaN(c.value) && (got.Status != mdp.StatusOptimal || got.Value != c.value) {
				t.Errorf("want the value %v or the least budget %v, got\n%v", c.value, c.least, got)
			}
		})
	}
}

func TestASlackFarAboveTheBudgetIsKept(t *testing.T) {
	m := model(t, "s pay s 1 9 1; s dip s 1 1 0.01; s wait s 1 0 0")
	b := budgetOf(t, mdp.Problem{Model: m, Horizon: 2, Discount: 0.9, Constraints: []mdp.Constraint{mdp.Anytime("cost").AtMost(0.05)}})
	if _, e := swept(t, b, b.Grain(0.7), true); e.Violation() > 0.7 {
		t.Errorf("got\n%v", e)
	}
}

func TestWideRowsAgreeWithTheAugmentedModel(t *testing.T) {
	problem := garnet(20, 20, 170, whole)
	value, _ := swept(t, budgetOf(t, problem), 1, false)
	// A limit on an expectation, though it never binds, sends the problem through the explicit model.
	problem.Constraints = append(problem.Constraints, mdp.Expected("cost1").AtLeast(0))
	testkit.Close(t, "value", value, solved(t, problem, nil).Value, 1e-12)
}

func TestRealCostsComeWithinEps(t *testing.T) {
	problem := garnet(20, 30, 260, fractional)
	rough, fine := solved(t, problem, nil), solved(t, problem, &mdp.Settings{Eps: mdp.Percent(0.01)})
	if rough.Status != mdp.StatusApproximate || !rough.Feasible() || rough.Gap > 1e-3 || !fine.Feasible() || fine.Gap > 1e-4 || fine.Value > rough.Bound {
		t.Errorf("got\n%v\n%v", rough, fine)
	}
	for _, slack := range []mdp.Tolerance{mdp.Absolute(2), mdp.Percent(1)} {
		loose := solved(t, problem, &mdp.Settings{Slack: slack})
		if loose.Status != mdp.StatusApproximate || loose.Value < fine.Value || loose.Constraints[0].Achieved > 260+slack.Of(260) {
			t.Errorf("with slack %v, against %v:\n%v", slack, fine.Value, loose)
		}
	}
}

func TestTheLeastBudgetIsFeasible(t *testing.T) {
	forever := garnet(8, 0, 1, fractional)
	forever.Discount = 0.6
	for _, problem := range []mdp.Problem{garnet(20, 30, 1, fractional), forever} {
		problem.Constraints[0].Budget = solved(t, problem, nil).Constraints[0].Least
		if got := solved(t, problem, &mdp.Settings{Eps: mdp.Percent(1)}); got.Status != mdp.StatusApproximate && got.Status != mdp.StatusOptimal || !got.Feasible() {
			t.Errorf("got\n%v", got)
		}
	}
}

func TestNoHorizonAgreesWithALongOne(t *testing.T) {
	for seed := range testkit.Count(60, 1000) {
		problem := tiny(seed)
		if len(problem.Model.Stepped) > 0 {
			continue
		}
		problem.Discount, problem.Horizon = 0.4, 0
		for i := range problem.Constraints {
			problem.Constraints[i].Budget += 0.0123 // off the ties that a cut-off tail would decide otherwise
		}
		settings := &mdp.Settings{MemoryLimit: 20e6}
		got := solved(t, problem, settings)
		problem.Horizon = 25
		want := solved(t, problem, settings)
		sign := compiled(t, problem).Sign
		if got.Status == mdp.StatusInfeasible && want.Policy != nil || want.Status == mdp.StatusInfeasible && got.Policy != nil ||
			got.Policy != nil && !got.Feasible() || sign*(got.Value-want.Bound) > 1e-7 || sign*(want.Value-got.Bound) > 1e-7 ||
			got.Status == mdp.StatusLimit && len(problem.Constraints) == 1 {
			t.Errorf("seed %d: without a horizon\n%v\nand with one\n%v", seed, got, want)
		}
	}
}

func TestCutOffTailAgreesWithTheStationaryProduct(t *testing.T) {
	for seed := range testkit.Count(6, 30) {
		problem := garnet(4+seed, 0, 0, func(u float64) float64 { return 20*u - float64(seed%3*6) })
		problem.Discount, problem.Minimize, problem.Normalize = 0.6, seed%2 == 1, seed%4 == 2
		problem.Constraints[0] = []mdp.Constraint{mdp.Anytime("cost1").AtMost(-1e3), mdp.AlmostSure("cost1").AtLeast(1e3)}[seed/3%2]
		in := compiled(t, problem)
		problem.Constraints[0].Budget = solved(t, problem, nil).Constraints[0].Least + in.UserCost(0, 6)
		in = compiled(t, problem)
		got, loose := solved(t, problem, nil), solved(t, problem, &mdp.Settings{Slack: mdp.Absolute(0.1)})
		explicit, err := solveExplicit(t.Context(), in, (&mdp.Settings{Eps: mdp.Percent(0.5)}).OrDefault())
		if err != nil {
			t.Fatal(err)
		}
		want, err := in.Certify(t.Context(), explicit.Claim, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got.Gap > 1e-3 || !got.Feasible() || in.Sign*(got.Value-want.Bound) > 1e-9 || in.Sign*(want.Value-got.Bound) > 1e-9 ||
			loose.Violation() > 0.1 || !(in.Sign*(loose.Value-want.Value) > -1e-8) {
			t.Errorf("seed %d: got\n%v\n%v\nand the product gives\n%v", seed, got, loose, want)
		}
		// The rule is put in a type that only the general walk knows.
		hidden := &mdp.Policy{Model: problem.Model, Rule: struct{ mdp.Rule }{got.Policy.Rule}, Steps: got.Policy.Steps}
		general, err := in.Evaluate(t.Context(), hidden)
		if err != nil {
			t.Fatal(err)
		}
		testkit.Close(t, "the value by rows", got.Value, general.Value, 1e-10)
		testkit.Close(t, "the total by rows", got.Constraints[0].Achieved, general.Constraints[0].Achieved, 1e-10)
	}
}

// Under one expectation constraint the optimum mixes at most two deterministic policies that are safe.
func TestMixesWithAnExpectation(t *testing.T) {
	checked := 0
	for seed := 0; checked < testkit.Count(80, 2000); seed++ {
		problem := brute.Draw(uint64(seed), mdp.KindExpected, mdp.KindAnytime, mdp.KindAlmostSure)
		if len(problem.Constraints) != 2 || !isSoft(problem.Constraints[0]) || isSoft(problem.Constraints[1]) {
			continue
		}
		checked++
		policies, sign, budget := brute.Policies(problem), compiled(t, problem).Sign, problem.Constraints[0].Budget
		want := math.Inf(-1)
		for _, within := range policies {
			if !within.Feasible() {
				continue
			}
			want = max(want, sign*within.Value)
			for _, over := range policies {
				if over.Met[1] && !over.Met[0] {
					share := (budget - within.Achieved[0]) / (over.Achieved[0] - within.Achieved[0])
					want = max(want, sign*(within.Value+share*(over.Value-within.Value)))
				}
			}
		}
		got := solved(t, problem, nil)
		if got.Status == mdp.StatusApproximate && math.Abs(got.Bound) < 1e-12 { // no relative gap can be proven at 0
			got.Status = mdp.StatusOptimal
		}
		if math.IsInf(want, -1) != (got.Status == mdp.StatusInfeasible) || !math.IsInf(want, -1) && (got.Status != mdp.StatusOptimal || !testkit.Near(got.Value, sign*want, 1e-7)) {
			t.Fatalf("seed %d: the optimum is %v, but the result is\n%v", seed, sign*want, got)
		}
	}
}

func TestMemoryLimitLeavesASafePolicyAndAdvice(t *testing.T) {
	problem := garnet(20, 30, 240, fractional)
	settings := mdp.Settings{MemoryLimit: 300_000, Eps: mdp.Percent(0.001)}
	got := solved(t, problem, &settings)
	if got.Status != mdp.StatusLimit || !got.Feasible() || len(got.Notes) != 1 {
		t.Fatalf("got\n%v", got)
	}
	words := strings.Fields(got.Notes[0])
	for i, word := range words {
		settings := mdp.Settings{MemoryLimit: settings.MemoryLimit}
		if tolerance, ok := map[string]*mdp.Tolerance{"--eps": &settings.Eps, "--slack": &settings.Slack}[word]; ok {
			tolerance.Amount, _ = strconv.ParseFloat(words[i+1], 64)
			if again := solved(t, problem, &settings); again.Status != mdp.StatusApproximate || tolerance.Amount == 0 {
				t.Errorf("the advice %s %s gives\n%v", word, words[i+1], again)
			}
		}
	}
	if tight := solved(t, problem, &mdp.Settings{MemoryLimit: 10_000}); tight.Status != mdp.StatusLimit || tight.Policy == nil || !tight.Feasible() {
		t.Errorf("with room for the ledger alone:\n%v", tight)
	}
}

func TestStoppingLeavesASafePolicy(t *testing.T) {
	problem := garnet(20, 30, 240, fractional)
	got := solved(t, problem, &mdp.Settings{Eps: mdp.Absolute(1e-9), TimeLimit: 300 * time.Millisecond})
	if got.Status != mdp.StatusLimit || got.Policy != nil && !got.Feasible() {
		t.Errorf("got\n%v", got)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got, err := Solve(ctx, problem, nil); err != nil || got.Status != mdp.StatusLimit {
		t.Errorf("cancelled at once: %v, %v", got, err)
	}
}

func TestSameBitsOnAnyNumberOfThreads(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	problem := garnet(300, 30, 270, whole)
	want := solved(t, problem, nil)
	runtime.GOMAXPROCS(8)
	if got := solved(t, problem, nil); got.Value != want.Value || got.Bound != want.Bound || got.Status != mdp.StatusOptimal {
		t.Errorf("got %v and %v", got.Value, want.Value)
	}
}

func TestRefusesWhatItCannotSolve(t *testing.T) {
	plain, pure := garnet(3, 2, 1, whole), garnet(3, 2, 1, whole)
	plain.Constraints = nil
	pure.Constraints, pure.Deterministic = append(pure.Constraints, mdp.Expected("cost1").AtMost(1)), true
	for _, problem := range []mdp.Problem{plain, pure, {}} {
		if _, err := Solve(t.Context(), problem, nil); !errors.Is(err, fault.ErrInput) {
			t.Errorf("the error is %v", err)
		}
	}
}
