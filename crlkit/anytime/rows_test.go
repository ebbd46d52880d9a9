package anytime

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/augment"
	"github.com/crlkit/lab/internal/brute"
	"github.com/crlkit/lab/internal/linprog"
	"github.com/crlkit/lab/internal/oracle"
	"github.com/crlkit/lab/internal/testkit"
)

// hideRule returns the policy with its rule in a type that only the general evaluator knows.
func hideRule(policy *mdp.Policy) *mdp.Policy {
	return &mdp.Policy{Model: policy.Model, Rule: struct{ mdp.Rule }{policy.Rule}, Steps: policy.Steps}
}

// drawOneBudget returns the tiny problem of a seed with its expectation constraints and its first path constraint, if it has one.
func drawOneBudget(seed int) (mdp.Problem, bool) {
	problem := brute.Draw(uint64(seed))
	first := slices.IndexFunc(problem.Constraints, func(c mdp.Constraint) bool { return c.Kind != mdp.KindExpected })
	if first < 0 {
		return problem, false
	}
	path := problem.Constraints[first]
	problem.Constraints = slices.DeleteFunc(problem.Constraints, func(c mdp.Constraint) bool { return c.Kind != mdp.KindExpected })
	problem.Constraints = append(problem.Constraints, path)
	return problem, true
}

// checkByGeneralWalk compares the evaluation of a solution with that of the general evaluator.
func checkByGeneralWalk(t *testing.T, seed int, in *mdp.Instance, found solution) {
	t.Helper()
	e, err := in.Evaluate(t.Context(), hideRule(found.Policy))
	if err != nil {
		t.Fatal(err)
	}
	if !e.Feasible() || !testkit.Near(e.Value, found.Evaluation.Value, 1e-9) {
		t.Errorf("seed %d: by rows\n%v\nand by the general walk\n%v", seed, found.Evaluation, e)
	}
}

// The explicit product, which other tests compare with brute force, is exact on these problems.
func TestSolveByRowsBracketsTheExactOptimum(t *testing.T) {
	closedCount, solvedCount := 0, 0
	for seed := range testkit.Count(400, 5000) {
		problem, ok := drawOneBudget(seed)
		if !ok {
			continue
		}
		in := compiled(t, problem)
		expected, err := solveExplicit(t.Context(), in, (&mdp.Settings{}).OrDefault())
		if err != nil {
			t.Fatal(err)
		}
		actual, err := solveByRows(t.Context(), in, mdp.Settings{MemoryLimit: 1 << 20})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if actual.Bound < expected.value-1e-9 || actual.value > expected.Bound+1e-9 {
			t.Errorf("seed %d, %v: [%v, %v] does not hold the optimum %v", seed, problem.Constraints, actual.value, actual.Bound, expected.value)
		}
		if actual.Policy != nil {
			checkByGeneralWalk(t, seed, in, actual)
		}
		if solvedCount++; !actual.Stopped {
			closedCount++
		} else if in.Discount == 1 {
			t.Errorf("seed %d, %v: decimal costs leave [%v, %v]", seed, problem.Constraints, actual.value, actual.Bound)
		}
	}
	if closedCount < solvedCount*9/10 {
		t.Errorf("only %d of %d gaps were closed", closedCount, solvedCount)
	}
}

// At a discount of 0.4, the steps after the 26th change a total by less than 1e-9.
func TestSolveByRowsWithoutHorizonAgreesWithLongHorizon(t *testing.T) {
	for seed := range testkit.Count(100, 2000) {
		problem, ok := drawOneBudget(seed)
		if !ok || len(problem.Model.Stepped) > 0 {
			continue
		}
		for i := range problem.Constraints {
			problem.Constraints[i].Budget += 0.0123456 // avoids the ties that a truncated tail would decide otherwise
		}
		var solutions []solution
		for _, horizon := range []int{0, 26} {
			problem.Discount, problem.Horizon = 0.4, horizon
			in := compiled(t, problem)
			found, err := solveByRows(t.Context(), in, mdp.Settings{MemoryLimit: 1 << 20, Eps: mdp.Percent(0.5)})
			if err != nil {
				t.Fatalf("seed %d: %v", seed, err)
			}
			if solutions = append(solutions, found); found.Policy != nil {
				checkByGeneralWalk(t, seed, in, found)
			}
		}
		infinite, finite := solutions[0], solutions[1]
		if infinite.value > finite.Bound+1e-7 || finite.value > infinite.Bound+1e-7 {
			t.Errorf("seed %d, %v: [%v, %v] without a horizon, [%v, %v] with one",
				seed, problem.Constraints, infinite.value, infinite.Bound, finite.value, finite.Bound)
		}
	}
}

// newInventory returns a lost-sales inventory. Its signals are the reward, the units "lost" times lostCost, and the "orders" placed.
func newInventory(t *testing.T, capacity int, lostCost float64, extend func(b *mdp.Builder)) *mdp.Model {
	t.Helper()
	b, getName := mdp.NewBuilder("lost", "orders"), func(stock int) string { return "s" + strings.Repeat("+", stock) }
	for stock := range capacity + 1 {
		for order := 0; stock+order <= capacity && order <= 4; order += 2 {
			var outcomes []mdp.Outcome
			for demand, probability := range []float64{0.2, 0.3, 0.3, 0.2} {
				sold, placed := min(demand, stock+order), float64(min(order, 1))
				outcomes = append(outcomes, mdp.Outcome{
					Next: getName(stock + order - sold), Probability: probability,
					Reward: 3*float64(sold) - float64(order) - 2*placed - 0.6*float64(stock),
					Costs:  []float64{float64(demand-sold) * math.Pow(lostCost, float64(demand)), placed},
				})
			}
			b.Add(getName(stock), "order"+getName(order), outcomes...)
		}
	}
	if extend != nil {
		extend(b)
	}
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	m.Start = mdp.From("s")
	return m
}

func TestSolveMixMatchesHiGHSOnTheExplicitProduct(t *testing.T) {
	problem := mdp.Problem{Model: newInventory(t, 6, 1, nil), Horizon: 10}
	for _, path := range []mdp.Constraint{
		mdp.Chance("lost", 0.05).AtMost(3), mdp.AnytimeChance("reward", 0.3).AtLeast(-3), mdp.AlmostSure("lost").AtMost(7),
	} {
		problem.Constraints = []mdp.Constraint{mdp.Expected("orders").AtMost(4), path}
		product, err := augment.Build(t.Context(), compiled(t, problem), augment.Options{})
		if err != nil {
			t.Fatal(err)
		}
		program, err := linprog.OccupancyOf(product.Problem)
		if err != nil {
			t.Fatal(err)
		}
		actual, expected := solved(t, problem, nil), oracle.Solve(t, &program.Program)[0]
		if actual.Status != mdp.StatusOptimal || !testkit.Near(actual.Value, expected.Value, 1e-6) {
			t.Errorf("HiGHS gives %v, but the result is\n%v", expected.Value, actual)
		}
	}
}

// The optimum is concave in a budget or risk, so its price lies between the difference quotients on either side.
func TestSolveMixReportsShadowPrices(t *testing.T) {
	const delta = 1e-3
	for _, constraints := range [][]mdp.Constraint{
		{mdp.Expected("orders").AtMost(7.5), mdp.Chance("lost", 0.05).AtMost(4)},
		{mdp.Expected("orders").AtMost(7.5), mdp.Anytime("lost").AtMost(9)},
		{mdp.Chance("orders", 0.2).AtMost(8), mdp.Chance("lost", 0.05).AtMost(4), mdp.Chance("lost", 0.5).AtMost(50)},
	} {
		problem := mdp.Problem{Model: newInventory(t, 8, 1, nil), Horizon: 20, Constraints: constraints}
		result := solved(t, problem, nil)
		for i, c := range constraints {
			price := result.Constraints[i].Price
			if !isSoft(c) {
				continue
			}
			for _, change := range []float64{delta, -delta} {
				if problem.Constraints = slices.Clone(constraints); c.Kind.IsChance() {
					problem.Constraints[i].Risk += change
				} else {
					problem.Constraints[i].Budget += change
				}
				if gain := solved(t, problem, nil).Value - result.Value; !(gain <= price*change+1e-8) || math.Abs(gain/change-price) > 0.1*price {
					t.Errorf("%v has the price %v, but a change of %v gains %v", c, price, change, gain)
				}
			}
		}
	}
}

// The slow action is safe. Each fast step gains 1 and fails with probability 0.01, so they all come first.
func TestSolveDiscountedZeroThreshold(t *testing.T) {
	m := model(t, "s fast s 0.99 2 0; s fast dead 0.01 2 1; s slow s 1 1 0")
	const discount = 0.99
	getValue := func(fastSteps float64) float64 {
		return 2*(1-math.Pow(0.99*discount, fastSteps))/(1-0.99*discount) + math.Pow(0.99*discount, fastSteps)/(1-discount)
	}
	for _, fastSteps := range []float64{0, 10} {
		risk := 1 - math.Pow(0.99, fastSteps)
		actual := solved(t, mdp.Problem{Model: m, Discount: discount, Constraints: []mdp.Constraint{mdp.Chance("cost", risk).AtMost(0)}}, nil)
		if actual.Status != mdp.StatusOptimal || !testkit.Near(actual.Value, getValue(fastSteps), 1e-8) {
			t.Errorf("expected %v, actual\n%v", getValue(fastSteps), actual)
		}
	}
}

func TestSolveIsNoWorseThanTheStricterProblem(t *testing.T) {
	problem := mdp.Problem{Model: newInventory(t, 8, 1, nil), Discount: 0.9, Constraints: []mdp.Constraint{mdp.AlmostSure("lost").AtMost(2)}}
	for _, settings := range []*mdp.Settings{nil, {MemoryLimit: 400_000}} {
		strict := solved(t, problem, settings)
		for _, risk := range []float64{0, 1e-9, 0.1} {
			relaxed := problem
			relaxed.Constraints = []mdp.Constraint{mdp.Chance("lost", risk).AtMost(2)}
			actual := solved(t, relaxed, settings)
			if !actual.Feasible() || actual.Value < strict.Value || settings == nil && actual.Gap > 1e-3 {
				t.Errorf("the stricter problem gives %v, but the result is\n%v", strict.Value, actual)
			}
		}
	}
}

func TestSolveLeavesOutSlackConstraints(t *testing.T) {
	for _, problem := range []mdp.Problem{{Horizon: 30}, {Discount: 0.95}} {
		problem.Model, problem.Constraints = newInventory(t, 8, 1.01, nil), []mdp.Constraint{mdp.Expected("orders").AtMost(6)}
		expected, err := solveExpectations(t.Context(), compiled(t, problem), mdp.Settings{})
		if err != nil {
			t.Fatal(err)
		}
		problem.Constraints = append(problem.Constraints,
			mdp.Chance("lost", 0.05).AtMost(40), mdp.AnytimeChance("reward", 0.05).AtLeast(-20), mdp.Anytime("lost").AtMost(100))
		actual := solved(t, problem, nil)
		if actual.Status != mdp.StatusOptimal || !actual.Policy.IsMarkov() || !testkit.Near(actual.Value, expected.Bound, 1e-9) ||
			actual.Constraints[0].Price != expected.prices[0] || actual.Constraints[1].Price != 0 {
			t.Errorf("the relaxation gives %v, but the result is\n%v", expected.Bound, actual)
		}
	}
}

func TestSolveIgnoresAmountsThatAreNeverCollected(t *testing.T) {
	addOutcome := func(b *mdp.Builder, state, action string, reward, cost float64) {
		b.Add(state, action, mdp.Outcome{Next: state, Probability: 1, Reward: reward, Costs: []float64{cost, cost}})
	}
	variants := map[string]func(b *mdp.Builder, size float64){
		"a penalty": func(b *mdp.Builder, size float64) { addOutcome(b, "s", "penalized", -size, 3*1.1*1.1*1.1+1) },
		"a cost":    func(b *mdp.Builder, size float64) { addOutcome(b, "s+", "costly", -size, size) },
		"unreachable states": func(b *mdp.Builder, size float64) {
			addOutcome(b, "island", "gain", size, -size)
			addOutcome(b, "island", "lose", -size, size)
			addOutcome(b, "trap", "lose", -size, size)
		},
	}
	chance, orders := mdp.Chance("lost", 0.1).AtMost(2), mdp.Expected("orders").AtMost(5)
	for _, problem := range []mdp.Problem{
		{Horizon: 12, Constraints: []mdp.Constraint{chance, orders}},
		{Horizon: 12, Constraints: []mdp.Constraint{mdp.Anytime("lost").AtMost(4)}},
		{Horizon: 12, Constraints: []mdp.Constraint{mdp.Chance("reward", 0.1).AtLeast(2)}},
		{Discount: 0.8, Constraints: []mdp.Constraint{chance}},
		{Discount: 0.5, Constraints: []mdp.Constraint{mdp.Chance("lost", 0.3).AtMost(0.5), mdp.Anytime("orders").AtMost(1.6)}},
		{Discount: 0.8, Constraints: []mdp.Constraint{mdp.Anytime("lost").AtMost(2), orders}},
	} {
		problem.Model = newInventory(t, 6, 1.1, nil)
		settings := &mdp.Settings{MemoryLimit: 100e6}
		isExplicit := len(augment.Accounts(compiled(t, problem))) > 1
		if isExplicit { // explicit products close the gap slowly
			settings.Eps = mdp.Absolute(0.3)
		}
		expected := solved(t, problem, settings)
		for name, extend := range variants {
			if isExplicit && name == "a cost" {
				continue // a known limit: a stationary product counts each budget up to the worst total of any policy
			}
			for _, size := range []float64{1e9, 1e30} {
				problem.Model = newInventory(t, 6, 1.1, func(b *mdp.Builder) { extend(b, size) })
				actual := solved(t, problem, settings)
				if actual.Status != expected.Status || expected.Status == mdp.StatusLimit ||
					actual.Value > expected.Bound+1e-8 || expected.Value > actual.Bound+1e-8 {
					t.Errorf("with %s of %g, expected\n%v\nactual\n%v", name, size, expected, actual)
				}
			}
		}
	}
}

func TestSolveNamesTheLimitThatItReaches(t *testing.T) {
	problem := mdp.Problem{Model: newInventory(t, 8, 1.01, nil), Discount: 0.95}
	problem.Constraints = []mdp.Constraint{mdp.Chance("lost", 0.1).AtMost(3)}
	expected := solved(t, problem, &mdp.Settings{Eps: mdp.Percent(1)})
	for note, settings := range map[string]mdp.Settings{"memory limit": {MemoryLimit: 1 << 20}, "time limit": {TimeLimit: 300e6}} {
		settings.Eps = mdp.Absolute(1e-7)
		actual := solved(t, problem, &settings)
		if actual.Status != mdp.StatusLimit || !strings.Contains(strings.Join(actual.Notes, " "), note) || actual.Bound < expected.Value ||
			settings.TimeLimit == 0 && !actual.Feasible() {
			t.Errorf("expected a note on the %s, actual\n%v", note, actual)
		}
	}
}

// The first policy tracks a fine grid, so the other risk cannot be evaluated one situation at a time.
func TestSolveBoundsASlackRiskOfAnotherSignal(t *testing.T) {
	problem := mdp.Problem{Model: newInventory(t, 8, 1.01, nil), Discount: 0.9}
	problem.Constraints = []mdp.Constraint{mdp.Chance("lost", 0.1).AtMost(2)}
	expected := solved(t, problem, nil)
	problem.Constraints = append(problem.Constraints, mdp.Chance("reward", 0.1).AtLeast(-10), mdp.Anytime("orders").AtMost(10))
	actual := solved(t, problem, nil)
	if !testkit.Near(actual.Value, expected.Value, 1e-13) || actual.Status != expected.Status {
		t.Fatalf("expected\n%v\nactual\n%v", expected, actual)
	}
	const episodeCount = 4000
	simulation, err := mdp.Simulate(t.Context(), problem, actual.Policy, &mdp.SimulationSettings{Episodes: episodeCount})
	if err != nil {
		t.Fatal(err)
	}
	for _, verdict := range actual.Constraints[:2] {
		c := verdict.Constraint
		totals, _ := simulation.Totals(c.Signal)
		violations := slices.DeleteFunc(totals, func(total float64) bool { return total == c.Budget || total < c.Budget != c.Lower })
		frequency, margin := float64(len(violations))/episodeCount, 4*math.Sqrt(verdict.Achieved/episodeCount)
		if frequency > verdict.Achieved+margin || !c.Lower && frequency < verdict.Achieved-margin {
			t.Errorf("%v: the risk is at most %v, and the simulated frequency is %v", c, verdict.Achieved, frequency)
		}
	}
}
