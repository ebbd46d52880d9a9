package mdp_test

import (
	"strings"
	"testing"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/testkit"
)

// newLoop returns a problem with one policy. From home, it ends or visits the pond with equal probability, and the pond leads back.
func newLoop(t *testing.T) (mdp.Problem, *mdp.Policy) {
	builder := mdp.NewBuilder()
	builder.Add("home", "go", mdp.Outcome{Next: "pond", Probability: 0.5, Reward: 1}, mdp.Outcome{Next: "end", Probability: 0.5, Reward: 1})
	builder.Add("pond", "go", mdp.Outcome{Next: "home", Probability: 1})
	m, err := builder.Build()
	if err != nil {
		t.Fatal(err)
	}
	problem := mdp.Problem{Model: m, Start: mdp.From("home"), Discount: 0.5, Normalize: true, Until: "end"}
	problem.Constraints = []mdp.Constraint{mdp.Reach("pond").AtMost(0.5), mdp.Expected("reward").AtMost(9), mdp.Reach("home").AtMost(0.9)}
	return problem, mdp.Stationary(m, make([]float64, len(m.Action)))
}

func TestEvaluateCountsAVisitOnceAndUndiscounted(t *testing.T) {
	problem, policy := newLoop(t)
	for horizon, expected := range map[int]float64{0: 1, 1: 0.5, 3: 0.75} {
		problem.Horizon = horizon
		e, err := mdp.Evaluate(t.Context(), problem, policy)
		if err != nil {
			t.Fatal(err)
		}
		testkit.Close(t, "probability of Until", e.ReachProbability, expected, 1e-15)
		testkit.Close(t, "probability of pond", e.Constraints[0].Achieved, 0.5, 1e-15)
		testkit.Close(t, "probability of the start", e.Constraints[2].Achieved, 1, 0)
		if !e.Constraints[0].Met || e.Constraints[1].Constraint.Kind != mdp.KindExpected || e.Constraints[2].Met {
			t.Errorf("horizon %d: expected only the last constraint to be violated, actual:\n%v", horizon, e)
		}
	}
}

func TestEvaluateStepDependentPolicyWithoutHorizon(t *testing.T) {
	problem, stationary := newLoop(t)
	for _, discount := range []float64{0.5, 1} {
		problem.Discount, problem.Normalize = discount, false
		e, err := mdp.Evaluate(t.Context(), problem, &mdp.Policy{Model: stationary.Model, Rule: stationary.Rule, Steps: 5})
		if err != nil {
			t.Fatal(err)
		}
		expected := 1 / (1 - discount*discount/2)
		testkit.Close(t, "value", e.Value, expected, 1e-14)
		testkit.Close(t, "expectation", e.Constraints[1].Achieved, expected, 1e-14)
		testkit.Close(t, "probability of Until", e.ReachProbability, 1, 1e-14)
	}
}

func TestSimulateReportsReachFrequencies(t *testing.T) {
	problem, policy := newLoop(t)
	simulation, err := mdp.Simulate(t.Context(), problem, policy, &mdp.SimulationSettings{Episodes: 4000})
	if err != nil {
		t.Fatal(err)
	}
	frequency, err := simulation.ReachFrequency("pond")
	if err != nil || !testkit.Near(frequency, 0.5, 0.03) || !strings.Contains(simulation.String(), "reached pond") {
		t.Errorf("expected a frequency near 0.5, actual %v, error %v, summary:\n%v", frequency, err, simulation)
	}
}

func TestCompileRejectsReach(t *testing.T) {
	problem, _ := newLoop(t)
	_, err := problem.Compile()
	refused(t, err, "does not support P[reach L]")
	problem.Constraints[0].Signal = "pnod"
	_, err = problem.CompileWithoutReach()
	refused(t, err, `did you mean "pond"`)
}
