package plan_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/exact"
	"github.com/crlkit/lab/internal/families"
)

// assertExactOptimum compares the planner's value and bound with those of policy iteration in 512 bits.
func assertExactOptimum(t *testing.T, problem mdp.Problem) *mdp.Result {
	t.Helper()
	expected, err := exact.Solve(t.Context(), problem, exact.Hint{})
	if err != nil {
		t.Fatal(err)
	}
	actual := optimal(t, problem)
	if tolerance := 1e-9 * math.Abs(expected.Value); math.Abs(actual.Value-expected.Value) > tolerance || actual.Bound < expected.Value-tolerance/100 {
		t.Errorf("value %v and bound %v, expected %v", actual.Value, actual.Bound, expected.Value)
	}
	return actual
}

// buildControlledWalk returns a walk on 0 to length that can drift either way, and pays on leaving at either end.
// Where the lower end pays less, values are constant to about length/2 digits, at a level that no simple bound gives.
func buildControlledWalk(t *testing.T, length int, lowerPayoff float64) *mdp.Model {
	b := mdp.NewBuilder()
	for state := 1; state < length; state++ {
		for action, up := range []float64{0.25, 0.75} {
			b.Add(strconv.Itoa(state), strconv.Itoa(action),
				mdp.Outcome{Next: strconv.Itoa(state + 1), Probability: up}, mdp.Outcome{Next: strconv.Itoa(state - 1), Probability: 1 - up})
		}
	}
	b.Add("0", "leave", mdp.Outcome{Next: "end", Probability: 1, Reward: lowerPayoff})
	b.Add(strconv.Itoa(length), "gamble", mdp.Outcome{Next: "end", Probability: 0.5}, mdp.Outcome{Next: "bonus", Probability: 0.5})
	b.Add("bonus", "leave", mdp.Outcome{Next: "end", Probability: 1, Reward: 2})
	model, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func TestSolveOnAPlateau(t *testing.T) {
	for _, length := range []int{10, 80, 300, 1000, 5000} {
		for _, lowerPayoff := range []float64{0, 1, -1e9} {
			t.Run(fmt.Sprint(length, " states, payoff ", lowerPayoff), func(t *testing.T) {
				result := optimal(t, mdp.Problem{Model: buildControlledWalk(t, length, lowerPayoff), Start: mdp.From("2"), Discount: 1})
				ruin := (1.0/9 - math.Pow(3, -float64(length))) / (1 - math.Pow(3, -float64(length)))
				if expected := 1 + ruin*(lowerPayoff-1); math.Abs(result.Value-expected) > 1e-11*math.Abs(expected) {
					t.Errorf("value = %v, expected %v", result.Value, expected)
				}
			})
		}
	}
}

// Shaping adds the same amount to every policy's value, and leaves no cycle with a reward of exactly 0.
func TestSolveWithShapedRewards(t *testing.T) {
	for _, family := range []families.Family{families.Lake, families.HarmlessGrid3, families.FavorableGambler} {
		for seed := range uint64(5) {
			t.Run(fmt.Sprint(family.Name, " ", seed), func(t *testing.T) {
				model := family.Generate(families.Config{StateCount: 150, Seed: seed, Terminating: true})
				plain := assertExactOptimum(t, mdp.Problem{Model: model, Discount: 1})
				random, potential := rand.New(rand.NewPCG(seed, 2)), map[string]float64{}
				for state, name := range model.States.All() {
					if lo, hi := model.Choices(0, state); lo < hi {
						potential[name] = -random.Float64()
					}
				}
				shaped, err := model.WithCost("shaped", func(state, _, next string) float64 { return potential[next] - potential[state] })
				if err != nil {
					t.Fatal(err)
				}
				for o, reward := range model.Amounts[0] {
					shaped.Amounts[len(model.Amounts)][o] += reward
				}
				start, _ := model.Start.Weights(model)
				expected := plain.Value - potential[model.States.Name(start[0].Index)]
				if actual := optimal(t, mdp.Problem{Model: shaped, Reward: "shaped", Discount: 1}); math.Abs(actual.Value-expected) > 1e-9 {
					t.Errorf("value = %v, expected %v", actual.Value, expected)
				}
			})
		}
	}
}

func TestSolvePrefersPoliciesThatTerminateSoon(t *testing.T) {
	const length = 200
	model := buildControlledWalk(t, length, 1) // every policy has the value 1, and some take 1e47 steps
	model, err := model.WithCost("steps", func(_, _, _ string) float64 { return 1 })
	if err != nil {
		t.Fatal(err)
	}
	problem := mdp.Problem{Model: model, Start: mdp.From(strconv.Itoa(length / 2)), Discount: 1}
	policy := optimal(t, problem).Policy
	problem.Reward = "steps"
	if steps, err := mdp.Evaluate(t.Context(), problem, policy); err != nil || steps.Value > 2*length {
		t.Errorf("evaluation = %v with error %v, expected at most %d steps", steps.Value, err, 2*length)
	}
}

func TestSolveNormalizesRowsFilledInByHand(t *testing.T) {
	model := &mdp.Model{States: mdp.Numbered(1), Actions: mdp.Numbered(1), Signals: []string{"reward"}, Action: []int32{0}}
	model.Transitions = mdp.Transitions{FirstChoice: []int32{0, 1}, FirstOutcome: []int32{0, 1}, Next: []int32{0}, Prob: []float64{1 + 5e-10}}
	model.Amounts = [][]float64{{1}}
	for _, problem := range []mdp.Problem{{Discount: 1 - 0x1p-30}, {Horizon: 1 << 20}} {
		problem.Model, problem.Start = model, mdp.Uniform()
		if actual := optimal(t, problem).Value; actual != 1<<30 && actual != 1<<20 {
			t.Errorf("value = %v, expected the number of steps", actual)
		}
	}
}
