package attack_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/crlkit/lab/crlkit/attack"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/families"
	"github.com/crlkit/lab/internal/testkit"
)

// grantLastAction lets the attacker, in every third state, replace the victim's action by the last one that the state has.
func grantLastAction(model *mdp.Model) (powers attack.Powers) {
	for state := 0; state < model.States.Len(); state += 3 {
		if actions := model.ActionNames(0, state); len(actions) > 0 {
			last := actions[len(actions)-1]
			powers = append(powers, attack.Power{Surface: attack.Action, State: model.States.Name(state), From: "*", To: last})
		}
	}
	return powers
}

// computeValues returns the values of an attack and, where there is one, of a defense, and checks their statuses.
func computeValues(t *testing.T, name string, problem mdp.Problem, threat attack.Threat) []float64 {
	t.Helper()
	r := must(attack.Solve(t.Context(), problem, nil, threat, nil))
	values, statuses := []float64{r.Clean, r.Attacked, r.Attacker, r.Bound}, []mdp.Status{r.Status}
	if threat.MaxManipulations == 0 && (threat.Reward == "" || problem.Horizon > 0) {
		d := must(attack.Defend(t.Context(), problem, threat, nil))
		values, statuses = append(values, d.Defended, d.Bound), append(statuses, d.Status)
	}
	if slices.ContainsFunc(statuses, func(status mdp.Status) bool { return status != mdp.StatusOptimal }) {
		t.Errorf("%s: statuses %v with values %v and notes %q", name, statuses, values, r.Notes)
	}
	return values
}

func TestSolveAndDefendIgnoreUncollectedPenalties(t *testing.T) {
	for _, family := range []families.Family{families.Queue, families.Inventory, families.HarmlessGrid3} {
		model := family.Generate(families.Config{StateCount: 16, Seed: 2})
		powers := grantLastAction(model)
		for _, problem := range []mdp.Problem{{Horizon: 12}, {Discount: 0.9}, {Discount: 0.9999}, {Discount: 1 - 1e-8}} {
			for _, threat := range []attack.Threat{{}, {Reward: "c0"}, {MaxManipulations: 2}, {Reward: "c0", MaxManipulations: 2}} {
				problem.Model, threat.Powers = model, powers
				name := fmt.Sprintf("%s, discount %v, reward %q, limit %d",
					family.Name, problem.Discount, threat.Reward, threat.MaxManipulations)
				expected := computeValues(t, name, problem, threat)
				for _, penalty := range []families.Penalty{families.PenalizedAction, families.UnreachableState} {
					for _, amount := range []float64{1e12, 1e30} {
						problem.Model = penalty.AddTo(model, amount)
						variant := fmt.Sprintf("%s, %s of %v", name, penalty, amount)
						if actual := computeValues(t, variant, problem, threat); !slices.EqualFunc(actual, expected, isNear) {
							t.Errorf("%s: values %v, expected %v", variant, actual, expected)
						}
					}
				}
			}
		}
	}
}

func isNear(actual, expected float64) bool { return testkit.Near(actual, expected, 1e-8) }

// The attacker may replace the victim's action by one of three. The first is the best for it, the
// second ties with that but for rounding and harms the victim, and the third costs it a penalty.
func TestSolveBreaksRoundedTiesDespiteAPenalizedManipulation(t *testing.T) {
	for _, penalty := range []float64{1e6, 1e15, 1e30} {
		b := mdp.NewBuilder("gain")
		add := func(state, action, next string, reward, gain float64) {
			b.Add(state, action, mdp.Outcome{Next: next, Probability: 1, Reward: reward, Costs: []float64{gain}})
		}
		add("s", "clean", "end", 5, 0)
		add("s", "mild", "end", 4, 0.3)
		add("s", "harmful", "t", 1, 1000.3)
		add("s", "penalized", "end", -9, -penalty)
		add("t", "repay", "end", 0, -2000)
		model := must(b.Build())
		for _, horizon := range []int{0, 2} {
			problem := mdp.Problem{Model: model, Start: mdp.From("s"), Discount: 0.5, Horizon: horizon}
			victim := must(plan.Solve(t.Context(), problem, nil)).Policy
			threat := attack.Threat{Powers: attack.Region([]string{"s"}, attack.Action), Reward: "gain"}
			r := must(attack.Solve(t.Context(), problem, victim, threat, nil))
			if r.Status != mdp.StatusOptimal || !isNear(r.Attacker, 0.3) || !isNear(r.Attacked, 1) {
				t.Errorf("penalty %v, horizon %d: %s, attacker %v and victim %v, expected 0.3 and 1",
					penalty, horizon, r.Status, r.Attacker, r.Attacked)
			}
		}
	}
}
