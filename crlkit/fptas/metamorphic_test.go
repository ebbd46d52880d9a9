package fptas_test

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/crlkit/lab/crlkit/fptas"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/brute"
	"github.com/crlkit/lab/internal/families"
	"github.com/crlkit/lab/internal/testkit"
)

var amounts = []float64{1e9, 1e15, 1e30}

func addPenalty(problem mdp.Problem, penalty families.Penalty, amount float64) mdp.Problem {
	problem.Model = penalty.AddTo(problem.Model, amount)
	return problem
}

func TestSolveIgnoresPenaltyOnCheapestAction(t *testing.T) {
	for _, penalty := range amounts {
		b := mdp.NewBuilder("c")
		for i, pair := range [][2]float64{{10, 10}, {8, 5}, {1, 1}, {-penalty, 0}} {
			b.Add("s", fmt.Sprint(i), mdp.Outcome{Next: "end", Probability: 1, Reward: pair[0], Costs: pair[1:]})
		}
		problem := mdp.Problem{Model: must(b.Build()), Start: mdp.From("s"), Horizon: 1, Deterministic: true}
		for budget, expected := range map[float64]float64{7: 8, 4: 1, 0.5: -penalty} {
			problem.Constraints = []mdp.Constraint{mdp.Expected("c").AtMost(budget)}
			if r := must(fptas.Solve(t.Context(), problem, nil)); r.Status != mdp.StatusOptimal || r.Value != expected {
				t.Errorf("penalty %v, budget %v: %s with value %v, expected %v", penalty, budget, r.Status, r.Value, expected)
			}
		}
	}
}

func TestSolveMatchesBruteForceDespitePenalties(t *testing.T) {
	for seed := range uint64(testkit.Count(150, 3000)) {
		problem := brute.Draw(seed, mdp.KindExpected, mdp.KindAlmostSure, mdp.KindAnytime)
		problem.Deterministic, problem.Minimize = true, false
		expected, feasible := brute.Optimum(problem)
		hasLowerLimit := slices.ContainsFunc(problem.Constraints, func(c mdp.Constraint) bool { return c.Lower })
		if !feasible || len(problem.Model.Stepped) > 0 {
			continue
		}
		for _, penalty := range families.Penalties {
			if penalty == families.CostlyAction && hasLowerLimit {
				continue
			}
			amount := amounts[seed%3]
			r, err := fptas.Solve(t.Context(), addPenalty(problem, penalty, amount), nil)
			if err != nil {
				t.Fatalf("seed %d, %s of %v: %v", seed, penalty, amount, err)
			}
			if r.Status != mdp.StatusOptimal || !testkit.Near(r.Value, expected, 1e-9) {
				t.Errorf("seed %d, %s of %v: %s %q with value %v and bound %v, expected %v",
					seed, penalty, amount, r.Status, r.Notes, r.Value, r.Bound, expected)
			}
		}
	}
}

func TestSolveIsInvariantOnStructuredModels(t *testing.T) {
	settings := &mdp.Settings{Eps: mdp.Percent(0.1), TimeLimit: 3 * time.Second}
	for _, family := range []families.Family{families.Queue, families.Inventory, families.Machine, families.HarmlessGrid3} {
		for _, problem := range []mdp.Problem{{Horizon: 20}, {Discount: 0.9}, {Discount: 0.999}} {
			problem.Model = family.Generate(families.Config{StateCount: 16, Seed: 1, CostCount: 1})
			problem = must(families.AddBudgets(t.Context(), problem, 0.5, fptas.Solve))
			problem.Deterministic = true
			expected := must(fptas.Solve(t.Context(), problem, settings))
			for _, penalty := range families.Penalties {
				for _, amount := range amounts {
					r := must(fptas.Solve(t.Context(), addPenalty(problem, penalty, amount), settings))
					slack := 1e-9 * math.Abs(expected.Value)
					if r.Gap > 1e-3 || r.Bound < expected.Value-slack || r.Value > expected.Bound+slack || !r.Feasible() {
						t.Errorf("%s, discount %v, %s of %v: %s in [%v, %v], expected [%v, %v]",
							family.Name, problem.Discount, penalty, amount, r.Status, r.Value, r.Bound, expected.Value, expected.Bound)
					}
				}
			}
		}
	}
}
