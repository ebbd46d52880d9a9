package families

import (
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/solve"
	"github.com/crlkit/lab/internal/testkit"
)

func TestGenerateIsSeededAndHasTheRequestedSize(t *testing.T) {
	for _, family := range append(slices.Clone(All), Random) {
		for _, stateCount := range []int{5, 6, 50, 1000} {
			for _, terminating := range []bool{false, true} {
				config := Config{StateCount: stateCount, Seed: uint64(stateCount), Terminating: terminating}
				model := family.Generate(config)
				if actual := model.States.Len(); actual < stateCount*9/10 || actual > max(49, stateCount*11/10) {
					t.Errorf("%s, %+v: state count = %d", family.Name, config, actual)
				}
				if terminating && len(model.Terminals()) == 0 {
					t.Errorf("%s, %+v: no terminal state", family.Name, config)
				}
				if !reflect.DeepEqual(model.Transitions, family.Generate(config).Transitions) {
					t.Errorf("%s, %+v: the same seed gave different transitions", family.Name, config)
				}
				config.Seed++
				if reflect.DeepEqual(model.Transitions, family.Generate(config).Transitions) && family.Name != Lake.Name {
					t.Errorf("%s, %+v: two seeds gave the same transitions", family.Name, config)
				}
			}
		}
	}
}

func TestRegionalCostsPartitionTheNaturalCosts(t *testing.T) {
	natural := Tandem.Generate(Config{StateCount: 100})
	regional := Tandem.Generate(Config{StateCount: 100, CostCount: 31})
	for index, cost := range regional.Amounts[1:] {
		floats.Sub(natural.Amounts[1+index%naturalCostCount], cost)
	}
	for index, remainder := range natural.Amounts[1:] {
		if norm := floats.Norm(remainder, 1); norm != 0 {
			t.Errorf("natural cost %d minus its regional costs has norm %g, expected 0", index, norm)
		}
	}
}

func TestAddBudgetsIsFeasibleAndBinding(t *testing.T) {
	for _, family := range All {
		for _, style := range []CostStyle{Regional, Dense} {
			model := family.Generate(Config{StateCount: 100, Seed: 1, CostCount: 4, CostStyle: style})
			problem, err := AddBudgets(t.Context(), mdp.Problem{Model: model, Discount: 0.99, Start: mdp.Uniform()}, 0.5, solve.Solve)
			if err != nil {
				t.Fatal(err)
			}
			result, err := solve.Solve(t.Context(), problem, nil)
			if err != nil {
				t.Fatal(err)
			}
			isBinding := slices.ContainsFunc(result.Constraints, func(verdict mdp.Verdict) bool { return verdict.Price > 0 })
			if result.Status != mdp.StatusOptimal || !isBinding {
				t.Errorf("%s, style %d: status = %s, binding = %t; expected optimal and binding", family.Name, style, result.Status, isBinding)
			}
		}
	}
}

func TestUniformChainHasItsClosedFormOptimum(t *testing.T) {
	result, err := solve.Solve(t.Context(), NewUniformChain(100), nil)
	if err != nil {
		t.Fatal(err)
	}
	testkit.Close(t, "optimum", result.Value, -175, 1e-9)
}
