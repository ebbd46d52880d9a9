package learn_test

import (
	"math"
	"testing"

	"github.com/crlkit/lab/crlkit/learn"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/occupancy"
	"github.com/crlkit/lab/internal/families"
	"github.com/crlkit/lab/internal/testkit"
)

func TestLearnIgnoresUncollectedPenalties(t *testing.T) {
	plain := mdp.Problem{Model: families.Inventory.Generate(families.Config{StateCount: 8, Seed: 1, CostCount: 1}), Discount: 0.9}
	plain, err := families.AddBudgets(t.Context(), plain, 0.5, occupancy.Solve)
	if err != nil {
		t.Fatal(err)
	}
	avoidable := []families.Penalty{families.PenalizedAction, families.CostlyAction, families.AvoidableState}
	for _, c := range []struct {
		method      string
		penalties   []families.Penalty
		maxDistance float64 // the optimum is about 11
	}{
		{"sgda", avoidable, 0.1},
		{"primal-dual", []families.Penalty{families.PenalizedAction, families.AvoidableState}, 2},
		{"empirical", families.Penalties, 0.1},
		{"lagrangian-q", []families.Penalty{families.UnreachableState}, 0.5},
	} {
		settings := learn.Settings{Method: c.method, Samples: 200_000, Checkpoints: 1}
		optimum := mustLearn(t, plain, settings).Bound
		for _, penalty := range c.penalties {
			for _, amount := range []float64{1e7, 1e30} {
				problem := plain
				problem.Model = penalty.AddTo(plain.Model, amount)
				actual := mustLearn(t, problem, settings)
				distance := max(math.Abs(actual.Value-optimum), actual.Violation())
				if !testkit.Near(actual.Bound, optimum, 1e-8) || distance > c.maxDistance {
					t.Errorf("%s, %s of %v: value %v, violation %v and bound %v, expected the optimum %v",
						c.method, penalty, amount, actual.Value, actual.Violation(), actual.Bound, optimum)
				}
			}
		}
	}
}
