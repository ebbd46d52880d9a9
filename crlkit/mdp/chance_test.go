package mdp_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/crlkit/lab/crlkit/mdp"
)

// evaluateCoinRisk evaluates a chance constraint where each step costs heads or tails, with equal probability.
// The model also has an action with huge costs of either sign, which the policy does not play.
func evaluateCoinRisk(t *testing.T, problem mdp.Problem, heads, tails float64, c mdp.Constraint) mdp.Verdict {
	t.Helper()
	b := mdp.NewBuilder("cost")
	for action, costs := range [][]float64{{heads, tails}, {1e30, -1e30}} {
		b.Add("s", []string{"gamble", "other"}[action],
			mdp.Outcome{Next: "s", Probability: 0.5, Costs: costs[:1]}, mdp.Outcome{Next: "s", Probability: 0.5, Costs: costs[1:]})
	}
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	policy, err := mdp.PolicyOf(m, func(string) string { return "gamble" })
	if err != nil {
		t.Fatal(err)
	}
	problem.Model, problem.Start, problem.Constraints = m, mdp.From("s"), []mdp.Constraint{c}
	e, err := mdp.Evaluate(t.Context(), problem, policy)
	if err != nil {
		t.Fatal(err)
	}
	return e.Constraints[0]
}

func checkRisk(t *testing.T, actual mdp.Verdict, expected, maxExcess float64) {
	t.Helper()
	if actual.Achieved < expected*(1-1e-9) || actual.Achieved > expected*(1+1e-10)+maxExcess {
		t.Errorf("%v: the risk is %v, expected %v or at most %v more", actual.Constraint, actual.Achieved, expected, maxExcess)
	}
}

// At discount 0.5, a total of fair bits is uniform on [0, 2].
func TestEvaluateDiscountedRiskOfUniformTotal(t *testing.T) {
	for _, budget := range []float64{0, 0.3, 1.2345, 1.999, 2} {
		checkRisk(t, evaluateCoinRisk(t, mdp.Problem{Discount: 0.5}, 1, 0, mdp.Chance("cost", 1).AtMost(budget)), 1-budget/2, 2e-3)
		checkRisk(t, evaluateCoinRisk(t, mdp.Problem{Discount: 0.5}, 1, 0, mdp.Chance("cost", 1).AtLeast(budget)), budget/2, 2e-3)
	}
}

// A symmetric total exceeds its mean with probability 0.5.
func TestEvaluateDiscountedRiskOfSymmetricTotal(t *testing.T) {
	for _, discount := range []float64{0.9, 0.98} {
		mean := 0.5 / (1 - discount)
		actual := evaluateCoinRisk(t, mdp.Problem{Discount: discount}, 1, 0, mdp.Chance("cost", 0.501).AtMost(mean))
		checkRisk(t, actual, 0.5, 1e-3)
		if violated := evaluateCoinRisk(t, mdp.Problem{Discount: discount}, 1, 0, mdp.Chance("cost", 0.49).AtMost(mean)); violated.Met {
			t.Errorf("%+v is met", violated)
		}
	}
}

func TestEvaluateRiskOfBinomialTotal(t *testing.T) {
	const steps = 400
	problem := mdp.Problem{Horizon: steps}
	getTail := func(count float64) float64 { return distuv.Binomial{N: steps, P: 0.5}.CDF(steps - count - 1) } // of more heads than count
	for _, count := range []float64{200, 230, 300} {
		checkRisk(t, evaluateCoinRisk(t, problem, 0.1, 0, mdp.Chance("cost", 1).AtMost(count/10)), getTail(count), 0)
		irrational := evaluateCoinRisk(t, problem, math.Pi, 0, mdp.Chance("cost", 1).AtMost(math.Pi*(count+0.5)))
		checkRisk(t, irrational, getTail(count), 1e-2*getTail(count))
	}
	// By reflection, a random walk reaches 21 twice as often as it ends above it.
	checkRisk(t, evaluateCoinRisk(t, problem, 1, -1, mdp.AnytimeChance("cost", 1).AtMost(20)), 2*getTail(210), 0)
}
