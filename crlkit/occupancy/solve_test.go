package occupancy_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/envs"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/occupancy"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/brute"
	"github.com/crlkit/lab/internal/testkit"
)

// getStatus returns a result's status, but optimal for an approximate value of 0 with a bound within rounding of it.
// No relative gap can be proven there.
func getStatus(result *mdp.Result) mdp.Status {
	if result.Status == mdp.StatusApproximate && math.Abs(result.Value) < 1e-12 && math.Abs(result.Bound) < 1e-12 {
		return mdp.StatusOptimal
	}
	return result.Status
}

func solved(t *testing.T, p mdp.Problem, want ...mdp.Status) *mdp.Result {
	t.Helper()
	result, err := occupancy.Solve(t.Context(), p, nil)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(want, getStatus(result)) {
		t.Fatalf("%v: %s %v with bound %v, %q; want %s", p.Constraints, result.Status, result.Value, result.Bound, result.Notes, want)
	}
	return result
}

func queue(discount, service, flow float64) mdp.Problem {
	return mdp.Problem{
		Model: envs.Queue(envs.QueueConfig{}), Discount: discount, Normalize: true,
		Constraints: []mdp.Constraint{mdp.Expected("service").AtLeast(service), mdp.Expected("flow").AtLeast(flow)},
	}
}

// The values are those of the same programs in HiGHS.
func TestQueue(t *testing.T) {
	for want, p := range map[float64]mdp.Problem{
		2.9944786678: queue(0.9, 0, 0), 2.9945261451: queue(0.9, -1, 1), 2.9976272735: queue(0.5, 0, 0), 2.9865893191: queue(0.99, 0, 0),
	} {
		testkit.Close(t, "value", solved(t, p, mdp.StatusOptimal).Value, want, 3e-11)
	}
	p := queue(0.9, 0, 0)
	result := solved(t, p, mdp.StatusOptimal)
	testkit.Close(t, "price of service", result.Constraints[0].Price, 0.899268, 1e-6)
	testkit.Close(t, "price of flow", result.Constraints[1].Price, 0.899186, 1e-6)
	margin, err := occupancy.SlaterMargin(t.Context(), p)
	if err != nil {
		t.Fatal(err)
	}
	testkit.Close(t, "Slater margin", margin, 0.7319, 1e-4)
	measure, err := occupancy.MeasureOf(t.Context(), p, result.Policy)
	if err != nil {
		t.Fatal(err)
	}
	testkit.Close(t, "mass of the measure", floats.Sum(measure.Times), 1, 1e-12)
	testkit.Close(t, "reward under the measure", floats.Dot(measure.Times, p.Model.Means(0)), result.Value, 1e-12)
}

// sense is −1 if flipped, and else 1.
func sense(flipped bool) float64 {
	if flipped {
		return -1
	}
	return 1
}

// Under one constraint, the optimum mixes at most two deterministic policies.
func TestOneConstraintAgreesWithBruteForce(t *testing.T) {
	for seed := range uint64(testkit.Count(80, 1500)) {
		p := brute.Draw(seed, mdp.KindExpected)
		p.Constraints = p.Constraints[:1]
		policies, sign, best := brute.Policies(p), sense(p.Minimize), math.Inf(-1)
		for _, within := range policies {
			for _, other := range policies {
				share := 1.0
				if !other.Met[0] {
					share = (p.Constraints[0].Budget - within.Achieved[0]) / (other.Achieved[0] - within.Achieved[0])
				}
				if within.Met[0] {
					best = max(best, sign*(within.Value+share*(other.Value-within.Value)))
				}
			}
		}
		if math.IsInf(best, -1) {
			solved(t, p, mdp.StatusInfeasible)
		} else {
			testkit.Close(t, fmt.Sprint("seed ", seed), solved(t, p, mdp.StatusOptimal).Value, sign*best, 1e-9)
		}
	}
}

func withBudget(p mdp.Problem, k int, budget float64) mdp.Problem {
	p.Constraints = slices.Clone(p.Constraints)
	p.Constraints[k].Budget = budget
	return p
}

// finiteProblems calls check on drawn problems that have constraints and a discount or a horizon.
func finiteProblems(t *testing.T, count int, check func(t *testing.T, p mdp.Problem)) {
	for seed := range uint64(count) {
		if p := drawProblem(t, seed); len(p.Constraints) > 0 && p.Discount < 1 {
			t.Run(fmt.Sprint(seed), func(t *testing.T) { check(t, p) })
		}
	}
}

// The optimum is concave in a budget, so a price lies between the slopes to either side.
func TestPricesAreSlopes(t *testing.T) {
	finiteProblems(t, testkit.Count(60, 600), func(t *testing.T, p mdp.Problem) {
		result := solved(t, p, mdp.StatusOptimal, mdp.StatusInfeasible)
		for k, v := range result.Constraints[:min(2, len(p.Constraints))] {
			if math.IsNaN(v.Price) {
				continue
			}
			for _, loosened := range []float64{1e-4, -1e-4} {
				moved := solved(t, withBudget(p, k, v.Constraint.Budget+sense(v.Constraint.Lower)*loosened), mdp.StatusOptimal, mdp.StatusInfeasible)
				if gain := sense(p.Minimize) * (moved.Value - result.Value); gain > v.Price*loosened+1e-9 || v.Price < 0 {
					t.Errorf("%v loosened by %v gains %v, at the price %v", v.Constraint, loosened, gain, v.Price)
				}
			}
		}
	})
}

// least plans for the least weighted sum of the constraints' costs, each turned to be an upper limit.
func least(t *testing.T, p mdp.Problem, weights []float64) float64 {
	sum := make([]float64, len(p.Model.Next))
	for k, c := range p.Constraints {
		floats.AddScaled(sum, sense(c.Lower)*weights[k], p.Model.Amounts[slices.Index(p.Model.Signals, c.Signal)])
	}
	p.Model, p.Reward, p.Minimize, p.Constraints = p.Model.WithSignal("sum", sum), "sum", true, nil
	result, err := plan.Solve(t.Context(), p, nil)
	if err != nil {
		t.Fatal(err)
	}
	return result.Value
}

func TestInfeasibilityComesWithAProof(t *testing.T) {
	proofs := 0
	finiteProblems(t, testkit.Count(150, 1500), func(t *testing.T, p mdp.Problem) {
		result := solved(t, p, mdp.StatusOptimal, mdp.StatusInfeasible)
		if result.Status != mdp.StatusInfeasible {
			return
		}
		proofs++
		var budgets float64
		for k, v := range result.Constraints {
			budgets += result.Proof[k] * sense(v.Constraint.Lower) * v.Constraint.Budget
			alone := make([]float64, len(p.Constraints))
			alone[k] = 1
			testkit.Close(t, fmt.Sprint("least for ", v.Constraint), v.Least, sense(v.Constraint.Lower)*least(t, p, alone), 1e-9)
		}
		if spent := least(t, p, result.Proof); !(spent > budgets) || floats.Min(result.Proof) < 0 || result.Policy != nil {
			t.Errorf("under the weights %v a policy spends %v of %v", result.Proof, spent, budgets)
		}
	})
	if proofs < 10 {
		t.Errorf("only %d problems were infeasible", proofs)
	}
}

func TestABudgetOfZeroAllowsNoRiskHoweverSmall(t *testing.T) {
	for _, risk := range []float64{1e-3, 1e-12, 1e-30, 1e-300} {
		hole := fmt.Sprintf("b cross end 1 0 %v; b cross hole 0 1 %v; a dash b 0 0", 1-risk, risk)
		for _, when := range []mdp.Problem{{Discount: 1}, {Discount: 0.9}, {Horizon: 5}} {
			p := fuelled(t, hole+"; a walk end 0.25 0", 0)
			p.Discount, p.Horizon = when.Discount, when.Horizon
			testkit.Close(t, fmt.Sprint("value at risk ", risk), solved(t, p, mdp.StatusOptimal).Value, 0.25, 1e-12)
			p.Model = fuelled(t, hole, 0).Model
			want := risk * math.Max(p.Discount, float64(min(p.Horizon, 1)))
			testkit.Close(t, fmt.Sprint("least at risk ", risk), solved(t, p, mdp.StatusInfeasible).Constraints[0].Least/want, 1, 1e-12)
		}
	}
}

func TestFrozenLakeWithoutRisk(t *testing.T) {
	// On the small lake only the top row is safe. On the large one a way round the edge gets to the goal for sure.
	for lake, want := range map[string]float64{
		"S...\n.H.H\n...H\nH..G": 0,
		"S.......\n........\n...H....\n.....H..\n...H....\n.HH...H.\n.H..H.H.\n...H...G": 1,
	} {
		p := mdp.Problem{Model: envs.Grid(lake, envs.GridConfig{Slip: 2.0 / 3}), Discount: 1, Constraints: []mdp.Constraint{mdp.Expected("risk").AtMost(0)}}
		result := solved(t, p, mdp.StatusOptimal)
		testkit.Close(t, "chance of the goal", result.Value, want, 1e-10)
		testkit.Close(t, "risk", result.Constraints[0].Achieved, 0, 0)
	}
	// The best chance of the goal is 14/17, at a risk of 3/17. A third of that risk buys a third of it.
	p := mdp.Problem{Model: envs.Grid("S...\n.H.H\n...H\nH..G", envs.GridConfig{Slip: 2.0 / 3}), Discount: 1}
	p.Constraints = []mdp.Constraint{mdp.Expected("risk").AtMost(1.0 / 17)}
	testkit.Close(t, "chance of the goal", solved(t, p, mdp.StatusOptimal).Value, 14.0/17/3, 1e-10)
}

func TestFirstListedActionWinsATie(t *testing.T) {
	for _, when := range []mdp.Problem{{Discount: 1}, {Discount: 0.9}, {Horizon: 3}} {
		for name, c := range map[string]struct {
			model  string
			budget float64
			want   map[string]float64
		}{
			"slack":    {"a first end 1 2; a second end 1 1", 3, map[string]float64{"first": 1}},
			"twins":    {"a poor end 0 0; a first end 1 1; a second end 1 1", 0.5, map[string]float64{"poor": 0.5, "first": 0.5}},
			"too dear": {"a first end 1 2; a second end 1 1; a third end 1 1", 1, map[string]float64{"second": 1}},
		} {
			p := fuelled(t, c.model, c.budget)
			p.Discount, p.Horizon = when.Discount, when.Horizon
			got, err := solved(t, p, mdp.StatusOptimal).Policy.Probabilities(1, "a")
			if err != nil || fmt.Sprintf("%.9v", got) != fmt.Sprintf("%.9v", c.want) {
				t.Errorf("%s, γ %v: plays %v, %v", name, p.Discount, got, err)
			}
		}
	}
}

func largerProblems() []mdp.Problem {
	garnet := envs.Garnet(envs.GarnetConfig{States: 60, Costs: 2})
	within := func(budget float64) []mdp.Constraint {
		return []mdp.Constraint{mdp.Expected("cost1").AtMost(budget), mdp.Expected("cost2").AtMost(budget)}
	}
	river := envs.Grid("S..~...\n...~...\n.H.~.H.\n...~..G", envs.GridConfig{Slip: 0.2, StepReward: -0.01})
	return []mdp.Problem{
		{Model: garnet, Discount: 0.95, Normalize: true, Constraints: within(0.4)},
		{Model: garnet, Horizon: 10, Minimize: true, Constraints: within(4)},
		{Model: river, Discount: 1, Constraints: []mdp.Constraint{mdp.Expected("risk").AtMost(1.1)}},
		{Model: garnet, Horizon: 10, Constraints: within(0)},
		{Model: garnet, Discount: 0.9, Constraints: within(2.5)},
	}
}

// sound reports whether a result claims nothing that the full answer refutes.
func sound(result, full *mdp.Result) bool {
	if full.Status == mdp.StatusInfeasible || result.Status == mdp.StatusInfeasible {
		return result.Policy == nil && full.Policy == nil
	}
	sign := sense(full.Problem.Minimize)
	return sign*(result.Bound-full.Value) >= -1e-9 && (result.Policy == nil || result.Feasible() && sign*(full.Value-result.Value) >= -1e-9)
}

func TestAnInterruptedSearchKeepsAFeasiblePolicyAndAValidBound(t *testing.T) {
	partial := 0
	for i, p := range largerProblems() {
		full := solved(t, p, mdp.StatusOptimal, mdp.StatusInfeasible)
		for looks := 0; looks < 1500; looks += 1 + looks/8 {
			result, err := occupancy.Solve(testkit.CancelAfter(t.Context(), looks), p, nil)
			if err != nil {
				t.Fatalf("problem %d, after %d looks: %v", i, looks, err)
			}
			if !sound(result, full) || result.Status != mdp.StatusLimit && result.Status != full.Status {
				t.Errorf("problem %d, after %d looks: %s %v with bound %v; the optimum is %v", i, looks, result.Status, result.Value, result.Bound, full.Value)
			}
			if result.Status == mdp.StatusLimit && result.Policy != nil {
				partial++
			}
		}
	}
	if partial == 0 {
		t.Error("no stopped search had a policy")
	}
}

func TestEpsIsKept(t *testing.T) {
	for i, p := range largerProblems()[:3] {
		full := solved(t, p, mdp.StatusOptimal)
		for _, eps := range []mdp.Tolerance{mdp.Absolute(1), mdp.Absolute(0.01), mdp.Percent(50), mdp.Percent(0.1)} {
			result, err := occupancy.Solve(t.Context(), p, &mdp.Settings{Eps: eps})
			if err != nil {
				t.Fatal(err)
			}
			if !sound(result, full) || result.Status == mdp.StatusLimit || math.Abs(result.Value-result.Bound) > eps.Of(result.Bound) {
				t.Errorf("problem %d, eps %v: %s %v with bound %v; the optimum is %v", i, eps, result.Status, result.Value, result.Bound, full.Value)
			}
		}
	}
}
