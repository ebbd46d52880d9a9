package plan_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/crlkit/lab/crlkit/envs"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/brute"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/testkit"
)

func optimal(t *testing.T, p mdp.Problem) *mdp.Result {
	t.Helper()
	result, err := plan.Solve(t.Context(), p, nil)
	if err != nil {
		t.Fatal(err)
	}
	if result.Status != mdp.StatusOptimal {
		t.Fatalf("%s: value %v, bound %v", result.Status, result.Value, result.Bound)
	}
	return result
}

// played returns the action of a deterministic policy at step 1, or "" at a terminal state.
func played(t *testing.T, result *mdp.Result, state string) string {
	t.Helper()
	actions, err := result.Policy.Probabilities(1, state)
	if err != nil || len(actions) > 1 {
		t.Fatal(actions, err)
	}
	for action := range actions {
		return action
	}
	return ""
}

func TestHorizonAgreesWithBruteForce(t *testing.T) {
	for seed := range uint64(testkit.Count(80, 2000)) {
		p := brute.Draw(seed, mdp.KindExpected)
		p.Constraints = nil
		want, _ := brute.Optimum(p)
		result := optimal(t, p)
		testkit.Close(t, fmt.Sprint("seed ", seed, ": value"), result.Value, want, 1e-12)
		testkit.Close(t, fmt.Sprint("seed ", seed, ": bound"), result.Bound, want, 1e-12)
	}
}

func pick[T any](rng *rand.Rand, options ...T) T { return options[rng.IntN(len(options))] }

// drawLoops makes a tiny model full of ties, idle loops and traps, whose numbers are exact in binary.
func drawLoops(t *testing.T, rng *rand.Rand) *mdp.Model {
	states, b := 2+rng.IntN(4), mdp.NewBuilder()
	rewards := pick(rng, []float64{0, 0, 0, -1, -1, -2, 1}, []float64{0, 0, -1}, []float64{0, 0, 0, 0, 1, -1}, []float64{-1, -1, 1}, []float64{0, 1, -1, -1e12})
	b.Declare(mdp.Numbered(states + 1).All()...)
	for state := range states {
		for action := range 1 + rng.IntN(3) {
			reward := pick(rng, rewards...)
			for _, p := range pick(rng, []float64{1}, []float64{1}, []float64{0.5, 0.5}, []float64{0.25, 0.75}) {
				b.Add(strconv.Itoa(state), strconv.Itoa(action), mdp.Outcome{Next: strconv.Itoa(rng.IntN(states + 1)), Probability: p, Reward: reward})
			}
		}
	}
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestNoHorizonAgreesWithBruteForce(t *testing.T) {
	refusals, seeds := 0, testkit.Count(500, 15_000)
	for seed := range uint64(seeds) {
		rng := rand.New(rand.NewPCG(seed, 1))
		p := mdp.Problem{Model: drawLoops(t, rng), Start: mdp.From("0"), Discount: pick(rng, 1, 1, 1, 1, 0.5, 1-0x1p-14)}
		optimum := exactOptimum(p.Model, p.Discount)
		result, err := plan.Solve(t.Context(), p, nil)
		if optimum == nil {
			if refusals++; !errors.Is(err, fault.ErrInput) {
				t.Errorf("seed %d: the optimum is not finite, but got %v", seed, err)
			}
			continue
		}
		want, _ := optimum.Float64()
		if err == nil && want == 0 && result.Status == mdp.StatusApproximate { // no relative gap can be proven at 0
			result.Status = mdp.StatusOptimal
		}
		if err == nil && math.Abs(result.Bound-result.Value) <= 1e-13*result.AbsoluteTotal { // the proof's allowance for amounts that cancel
			result.Bound = result.Value
		}
		if err != nil {
			t.Errorf("seed %d: the optimum is %v, but got %v", seed, want, err)
		} else if result.Status != mdp.StatusOptimal || !testkit.Near(result.Value, want, 1e-10) || !testkit.Near(result.Bound, want, 1e-10) {
			t.Errorf("seed %d, γ %v: %s %v with bound %v, want %v", seed, p.Discount, result.Status, result.Value, result.Bound, want)
		}
	}
	if refusals < seeds/10 || refusals > seeds/2 {
		t.Errorf("%d of %d are not finite", refusals, seeds)
	}
}

func TestGridPolicy(t *testing.T) {
	// The 4×3 world of "Artificial Intelligence: A Modern Approach", whose values and arrows are printed there.
	const world = `
		...G
		.#.X
		S...`
	for _, c := range []struct {
		step, value float64
		arrows      string
	}{
		{-0.04, 0.7053, `
			→→→G
			↑#↑X
			↑←←←`},
		{-0.01, 0.9232, `
			→→→G
			↑#←X
			↑←←↓`},
		{-2, -10.8153, `
			→→→G
			↑#→X
			→→→↑`},
	} {
		m := envs.Grid(world, envs.GridConfig{Slip: 0.2, StepReward: c.step, Tiles: map[rune]envs.Tile{'X': {Reward: -1, Terminal: true}}})
		result := optimal(t, mdp.Problem{Model: m, Discount: 1})
		testkit.Close(t, "value", result.Value, c.value, 1e-4)
		arrows := map[rune]string{'↑': "up", '↓': "down", '←': "left", '→': "right"}
		for row, line := range strings.Fields(c.arrows) {
			for column, arrow := range []rune(line) {
				if cell := fmt.Sprintf("r%dc%d", row, column); arrow != '#' && played(t, result, cell) != arrows[arrow] {
					t.Errorf("step reward %v: %s plays %q, want %c", c.step, cell, played(t, result, cell), arrow)
				}
			}
		}
	}
}

// model reads outcomes written as "state action next reward [probability]", parted by semicolons.
func model(t *testing.T, text string) *mdp.Model {
	b := mdp.NewBuilder()
	for row := range strings.SplitSeq(text, ";") {
		var state, action string
		var o mdp.Outcome
		if _, err := fmt.Sscan(row+" 1", &state, &action, &o.Next, &o.Reward, &o.Probability); err != nil {
			t.Fatal(row, err)
		}
		b.Add(state, action, o)
	}
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestFirstListedActionWinsATie(t *testing.T) {
	for name, c := range map[string]struct {
		model    string
		discount float64
		horizon  int
		want     string // in the states a and b
	}{
		"late against soon":       {"a late b 0; a soon end 1; b go end 2", 0.5, 0, "late go"},
		"soon against late":       {"a soon end 1; a late b 0; b go end 2", 0.5, 0, "soon go"},
		"with a horizon":          {"a late b 0; a soon end 2; b go end 2", 1, 2, "late go"},
		"total reward":            {"a late b 0; a soon end 2; b go end 2", 1, 0, "late go"},
		"0.3 against 0.1 + 0.2":   {"a once end 0.3; a twice b 0.1; b go end 0.2", 1, 0, "once go"},
		"the same, with horizon":  {"a once end 0.3; a twice b 0.1; b go end 0.2", 1, 2, "once go"},
		"a tie that would loop":   {"a wait a 0; a late b 0; a soon end 1; b go end 1", 1, 0, "late go"},
		"one loop spares another": {"a late b 0; a soon end 1; b wait b 0; b go end 1", 1, 0, "late go"},
		"a loop that is as good":  {"a wait a 0; a leave b 0; b go end 0", 1, 0, "wait go"},
		"leaving is as good":      {"a leave b -1; a wait a 0; b go end 1", 1, 0, "leave go"},
		"leaving, but for 1e-17":  {"a leave b -0.3; a wait a 0; b go c 0.1; c go end 0.2", 1, 0, "leave go"},
		"leaving, but for -1e-17": {"a leave b 0.3; a wait a 0; b go c -0.1; c go end -0.2", 1, 0, "leave go"},
		"a long way round":        {"a wait a 0; a far c 0; a near end 1; c on b 0; b go end 1", 1, 0, "far go"},
	} {
		result := optimal(t, mdp.Problem{Model: model(t, c.model), Start: mdp.From("a"), Discount: c.discount, Horizon: c.horizon})
		if got := played(t, result, "a") + " " + played(t, result, "b"); got != c.want {
			t.Errorf("%s: plays %s, want %s", name, got, c.want)
		}
	}
}

func TestTotalReward(t *testing.T) {
	for name, c := range map[string]struct {
		model string
		want  float64
	}{
		"staying beats paying":         {"a pay end -1; a stay a 0", 0},
		"an idle loop is an end":       {"a go b 2; b on c 0; c on b 0", 2},
		"a fair bet accrues nothing":   {"a bet a 1 0.5; a bet a -1 0.5", 0},
		"a trap is avoided":            {"a risk end 9 0.999; a risk trap 0 0.001; a safe end -5; trap pay trap -1", -5},
		"a gaining cycle out of reach": {"a go end 1; x spin x 1; x out a 0", 1},
		"a gaining trap out of reach":  {"a go end 1; x spin x 1", 1},
		"a cycle that sums to 0":       {"a up b 1; a out end 0; b down a -1; b out end 0", 1},
		"the same but for rounding":    {"a on b 0.1; b on c 0.2; c on a -0.3; a out end 0; c out end 0", 0.3},
		"a rare exit":                  {"a try a -1 0.999999; a try end -1 0.000001", -1e6},
		"big M beside small rewards":   {"a never end -1e18; a poor end 1e-9; a on b 0; b never a -1e18; b good end 2e-9", 2e-9},
	} {
		result := optimal(t, mdp.Problem{Model: model(t, c.model), Start: mdp.From("a"), Discount: 1})
		if math.Abs(result.Value-c.want) > 1e-9*math.Abs(c.want) {
			t.Errorf("%s: %v, want %v", name, result.Value, c.want)
		}
	}
}

func TestEndlessTotalsAreRefusedWithAStateOnTheCycle(t *testing.T) {
	for _, text := range []string{
		"a out end 5; a on loop 0; loop spin loop 1e-9; loop out end 0",
		"a out end 5; a on loop 0; loop spin loop 1",
		"a on b 0; b on loop 0; loop pay loop -1",
		"a on end 0 0.999; a on loop 0 0.001; loop pay loop -1",
		"a on loop 0; loop up loop2 1; loop2 down loop -1",
		"a on loop -9; loop up loop2 2; loop2 down loop -1; loop out end 0",
	} {
		_, err := plan.Solve(t.Context(), mdp.Problem{Model: model(t, text), Start: mdp.From("a"), Discount: 1}, nil)
		if !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), `state "loop`) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestBigMChangesNothing(t *testing.T) {
	m := envs.Garnet(envs.GarnetConfig{States: 200})
	forbidding := func(penalty float64) *mdp.Model {
		rewards := append([]float64(nil), m.Amounts[0]...)
		for c := 0; c < len(m.Action); c += 4 {
			for o, end := m.Outcomes(c); o < end; o++ {
				rewards[o] = -penalty
			}
		}
		return m.WithSignal(mdp.RewardSignal, rewards)
	}
	for _, p := range []mdp.Problem{{Discount: 0.95}, {Horizon: 20}} {
		p.Model = forbidding(100)
		want := optimal(t, p).Value
		for _, penalty := range []float64{1e9, 1e18, 1e99} {
			p.Model = forbidding(penalty)
			testkit.Close(t, fmt.Sprint("value with M = ", penalty), optimal(t, p).Value, want, 1e-11)
		}
	}
}

func slowProblems() []mdp.Problem {
	field := "S" + strings.Repeat(strings.Repeat(".", 20)+"\n.", 19) + strings.Repeat(".", 19) + "G"
	grid := envs.Grid(field, envs.GridConfig{Slip: 0.3, StepReward: -0.01})
	garnet := envs.Garnet(envs.GarnetConfig{States: 200, Outcomes: 2})
	return []mdp.Problem{
		{Model: garnet, Discount: 0.99}, {Model: garnet, Discount: 0.9, Minimize: true, Normalize: true},
		{Model: grid, Discount: 0.99}, {Model: grid, Discount: 1}, {Model: grid, Horizon: 60},
	}
}

// brackets reports whether the optimum lies between a result's value, if it has one, and its bound.
func brackets(result *mdp.Result, optimum float64) bool {
	sign := 1.0
	if result.Problem.Minimize {
		sign = -1
	}
	return sign*(result.Bound-optimum) >= -1e-10 && (result.Policy == nil || sign*(optimum-result.Value) >= -1e-10)
}

func TestEpsIsKept(t *testing.T) {
	for i, p := range slowProblems() {
		optimum := optimal(t, p).Value
		for _, eps := range []mdp.Tolerance{mdp.Absolute(1), mdp.Absolute(0.01), mdp.Percent(20), mdp.Percent(0.1)} {
			result, err := plan.Solve(t.Context(), p, &mdp.Settings{Eps: eps})
			if err != nil {
				t.Fatal(err)
			}
			if result.Status == mdp.StatusLimit || !brackets(result, optimum) || math.Abs(result.Value-result.Bound) > eps.Of(result.Bound) {
				t.Errorf("problem %d, eps %v: %s %v with bound %v; the optimum is %v", i, eps, result.Status, result.Value, result.Bound, optimum)
			}
		}
	}
}

func TestAnInterruptedPlanKeepsAValidBound(t *testing.T) {
	for i, p := range slowProblems() {
		optimum, stopped := optimal(t, p).Value, 0
		for looks := 0; looks < 300; looks += 1 + looks/4 {
			result, err := plan.Solve(testkit.CancelAfter(t.Context(), looks), p, nil)
			if err != nil {
				t.Fatalf("problem %d, after %d looks: %v", i, looks, err)
			}
			if result.Status == mdp.StatusLimit {
				stopped++
			}
			if !brackets(result, optimum) || result.Status == mdp.StatusApproximate {
				t.Errorf("problem %d, after %d looks: %s %v with bound %v; the optimum is %v", i, looks, result.Status, result.Value, result.Bound, optimum)
			}
		}
		if stopped == 0 {
			t.Errorf("problem %d was never stopped", i)
		}
	}
}
