package occupancy_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/occupancy"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/testkit"
)

// fuelled reads outcomes written as "state action next reward fuel [probability]", parted by
// semicolons, into a problem of total reward from the state a.
func fuelled(t *testing.T, text string, budget float64) mdp.Problem {
	b := mdp.NewBuilder("fuel")
	for row := range strings.SplitSeq(text, ";") {
		var state, action string
		o := mdp.Outcome{Costs: make([]float64, 1)}
		if _, err := fmt.Sscan(row+" 1", &state, &action, &o.Next, &o.Reward, &o.Costs[0], &o.Probability); err != nil {
			t.Fatal(row, err)
		}
		b.Add(state, action, o)
	}
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return mdp.Problem{Model: m, Start: mdp.From("a"), Discount: 1, Constraints: []mdp.Constraint{mdp.Expected("fuel").AtMost(budget)}}
}

func TestTotalRewardByHand(t *testing.T) {
	for name, c := range map[string]struct {
		model        string
		budget, want float64
		markov       bool
	}{
		"a coin tossed once":           {"a stay a 0 0; a go end 1 1", 0.25, 0.25, false},
		"a coin before a long rest":    {"a on b 0 0; b back a 0 0; b go end 4 2", 1, 2, false},
		"no coin if it can end":        {"a stop end 0 0; a go end 1 1", 0.25, 0.25, true},
		"a cycle bounded by fuel":      {"a spin a 3 1; a stop end 0 0", 5, 15, true},
		"a cycle, and then a rest":     {"a spin a 3 1; a rest a 0 0", 5, 15, false},
		"a cycle along the idle loop":  {"a on b 0 0; b back a 0 0; b spin a 3 1", 5, 15, false},
		"fuel earned on the idle loop": {"a on b 0 0 0.5; a on a 0 0 0.5; b back a 0 0; b charge a -1 -1", -2, -2, false},
		"a rest at the far cycle":      {"a rest a 0 0; a on b 0 0; b rest b 0 0; b back a -1 0; b spin b 1 2", 3, 1.5, false},
		"a cycle behind a trap":        {"a go end 4 2; a stop end 0 0; a risk b 0 0 0.5; a risk trap 0 0 0.5; trap pay trap -1 0; b charge b 0 -1; b out a 0 0", 1, 2, true},
		"a cycle off the way":          {"a stop end 0 0; a on b 0 0; b spin b 3 1; b stop end 0 0", 5, 15, true},
		"a cycle that earns fuel":      {"a go end 10 7; a charge a -1 -2", 1, 7, true},
		"a trap that burns for ever":   {"a stop end 1 0; a on b 0 0; b spin b 3 1", 5, 1, true},
		"a loop that only burns":       {"a burn a 0 1; a pay end -2 0", 5, -2, true},
		"the dearer of two cycles":     {"a slow a 2 1; a fast a 3 2; a stop end 0 0", 4, 8, true},
		"a cycle that fuel 0 bars":     {"a spin a 3 1; a stop end 1 0", 0, 1, true},
		"a budget at the least fuel":   {"a x b 1 0.1; b y end 0 0.2; a z end 5 1", 0.3, 1, true},
		"an endless gain out of reach": {"a go end 1 1; a stop end 0 0; x spin x 1 0; x out a 0 0", 0.5, 0.5, true},
	} {
		t.Run(name, func(t *testing.T) {
			result := solved(t, fuelled(t, c.model, c.budget), mdp.StatusOptimal)
			testkit.Close(t, "value", result.Value, c.want, 1e-8)
			if result.Policy.IsMarkov() != c.markov {
				t.Errorf("the policy is Markov: %v", !c.markov)
			}
		})
	}
	for _, text := range []string{"a spin a 1 0; a stop end 0 0", "a spin a 3 1; a charge a -1 -1; a stop end 0 0"} {
		if _, err := occupancy.Solve(t.Context(), fuelled(t, text, 5), nil); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), `state "a"`) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

// drawLoops writes a tiny model with idle loops and traps. Rewards are paid only on ending, and fuel is never negative.
func drawLoops(rng *rand.Rand) string {
	states := []string{"a", "b", "c", "d", "e"}[:2+rng.IntN(4)]
	var rows []string
	for _, state := range states {
		for action := range 1 + rng.IntN(3) {
			fuel := pick(rng, 0, 0, 0, 1, 2)
			for _, p := range pick(rng, []float64{1}, []float64{1}, []float64{0.5, 0.5}, []float64{0.1, 0.9}) {
				next, reward := pick(rng, states...), 0
				if rng.IntN(4) == 0 {
					next, reward = "end", pick(rng, -1, 0, 1, 2, 5)
				}
				rows = append(rows, fmt.Sprintf("%s %d %s %d %d %v", state, action, next, reward, fuel, p))
			}
		}
	}
	return strings.Join(rows, ";")
}

// In these models only an idle loop can be worth staying in, and it is worth the same under any discount.
func TestTotalRewardIsTheLimitOfDiscounting(t *testing.T) {
	coins := 0
	for seed := range uint64(testkit.Count(400, 20_000)) {
		rng := rand.New(rand.NewPCG(seed, 4))
		text, budget := drawLoops(rng), pick(rng, 0, 0.13, 0.57, 1.31, 3.17)
		p := fuelled(t, text, budget)
		got, err := occupancy.Solve(t.Context(), p, nil)
		p.Discount = 1 - 1e-8
		want, discountedErr := occupancy.Solve(t.Context(), p, nil)
		switch {
		case discountedErr != nil:
			t.Errorf("seed %d, discounted: %v", seed, discountedErr)
		case want.Status == mdp.StatusInfeasible:
			if err != nil && !errors.Is(err, fault.ErrInput) || err == nil && got.Status != want.Status {
				t.Errorf("seed %d: infeasible, but got %v, %v", seed, got, err)
			}
		case err != nil:
			t.Errorf("seed %d: %v", seed, err)
		case getStatus(got) != mdp.StatusOptimal || !(math.Abs(got.Value-want.Value) < 1e-3):
			t.Errorf("seed %d, %s within %v: %s %v, but %s %v when discounted", seed, text, budget, got.Status, got.Value, want.Status, want.Value)
		case !got.Policy.IsMarkov():
			coins++
		}
	}
	if coins == 0 {
		t.Error("no optimum needed a coin")
	}
}

// The values for one price are of size 1/(1−γ), and the next price's bound multiplies their rounding error by as much again.
func TestTheBoundHoldsVeryNearDiscountOne(t *testing.T) {
	p := fuelled(t, "a burn a 0 2; a idle a 0 1; a rest a 0 0; b rest b 0 0; b pay end -1 0; b try end 5 1 0.5; b try a 0 1 0.5", 1.31)
	for _, p.Discount = range []float64{0.9999, 1 - 1e-6, 1 - 1e-8} {
		testkit.Close(t, "bound", solved(t, p, mdp.StatusOptimal).Bound, 0, 1e-12)
	}
}
