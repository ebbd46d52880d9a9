package saddle_test

import (
	"fmt"
	"testing"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/occupancy"
	"github.com/crlkit/lab/crlkit/saddle"
	"github.com/crlkit/lab/internal/families"
	"github.com/crlkit/lab/internal/testkit"
)

func TestFollowIgnoresUncollectedPenalties(t *testing.T) {
	for _, family := range []families.Family{families.Inventory, families.Storage, families.Ring} {
		plain := mdp.Problem{Model: family.Generate(families.Config{StateCount: 12, Seed: 1}), Discount: 0.9}
		plain, err := families.AddBudgets(t.Context(), plain, 0.5, occupancy.Solve)
		if err != nil {
			t.Fatal(err)
		}
		expected := follow(t, plain, saddle.FlowSettings{})
		for _, penalty := range families.Penalties {
			for _, amount := range []float64{1e7, 1e15, 1e30} {
				problem := plain
				problem.Model = penalty.AddTo(plain.Model, amount)
				actual := follow(t, problem, saddle.FlowSettings{Steps: 4 * steps(expected)})
				if actual.Status != mdp.StatusOptimal || !testkit.Near(actual.Value, expected.Value, 1e-8) {
					t.Errorf("%s, %s of %v: %s with value %v and bound %v after %d steps, expected %v after %d",
						family.Name, penalty, amount, actual.Status, actual.Value, actual.Bound,
						steps(actual), expected.Value, steps(expected))
				}
			}
		}
	}
}

func TestFollowPaysAnUnavoidablePenalty(t *testing.T) {
	for _, amount := range []float64{1e6, 1e15, 1e30} {
		b := mdp.NewBuilder("fuel")
		for _, risk := range []float64{0.01, 0.1} {
			b.Add("road", fmt.Sprint("risk ", risk),
				mdp.Outcome{Next: "road", Probability: 1 - risk, Reward: 1, Costs: []float64{0.01 / risk}},
				mdp.Outcome{Next: "crash", Probability: risk, Reward: 1, Costs: []float64{0.01 / risk}})
		}
		b.Add("crash", "repair", mdp.Outcome{Next: "road", Probability: 1, Reward: -amount, Costs: []float64{0}})
		model, err := b.Build()
		if err != nil {
			t.Fatal(err)
		}
		problem := mdp.Problem{Model: model, Start: mdp.From("road"), Discount: 0.9}
		problem.Constraints = []mdp.Constraint{mdp.Expected("fuel").AtMost(5)}
		agree(t, "unavoidable penalty", problem, 1e-8*amount)

	}
}
