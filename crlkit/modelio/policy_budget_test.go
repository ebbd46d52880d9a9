package modelio_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crlkit/lab/crlkit/anytime"
	"github.com/crlkit/lab/crlkit/envs"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/modelio"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/testkit"
)

func TestALargeBudgetPolicyIsSavedInBands(t *testing.T) {
	m := envs.Garnet(envs.GarnetConfig{States: 40, Outcomes: 3, Costs: 1})
	checkBands(t, mdp.Problem{Model: m, Horizon: 40, Constraints: []mdp.Constraint{mdp.Anytime("cost1").AtMost(19)}})
	checkBands(t, mdp.Problem{Model: m, Discount: 0.9, Constraints: []mdp.Constraint{mdp.Anytime("cost1").AtMost(5.5)}})
	checkBands(t, mdp.Problem{Model: m, Horizon: 40, Constraints: []mdp.Constraint{mdp.Chance("cost1", 0.1).AtMost(17)}})
	checkBands(t, mdp.Problem{Model: m, Discount: 0.9, Constraints: []mdp.Constraint{mdp.Chance("cost1", 0.1).AtMost(4.5)}})
}

func checkBands(t *testing.T, problem mdp.Problem) {
	t.Helper()
	m := problem.Model
	want, err := anytime.Solve(t.Context(), problem, nil)
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "policy.json")
	if err := modelio.WritePolicy(t.Context(), path, problem, want.Policy); err != nil {
		t.Fatal(err)
	}
	policy, _, err := modelio.ReadPolicy(t.Context(), path, m)
	if err != nil {
		t.Fatal(err)
	}
	got, err := mdp.Evaluate(t.Context(), problem, policy)
	var tolerance float64
	if _, isMixture := policy.Rule.(*mdp.RuleMixture); isMixture { // the solver sums the totals of the parts in another order
		tolerance = 1e-13
	}
	if err != nil || !got.Feasible() || !testkit.Near(got.Value, want.Value, tolerance) ||
		!testkit.Near(got.Constraints[0].Achieved, want.Constraints[0].Achieved, tolerance) {
		t.Errorf("saved\n%v\nand read\n%v, %v", want, got, err)
	}
	text, _ := os.ReadFile(path)
	if len(text) > 5e6 {
		t.Errorf("the file has %d bytes", len(text))
	}
	for _, damage := range [][2]string{{`"cost1"`, `"fuel"`}, {`"unit":`, `"unit":-`}, {`"step":2,`, `"step":1,`}, {`"step":20,`, `"step":9999,`}, {`"enough":`, `"enough":-`}, {`"ample":"`, `"ample":"x`}} {
		if err := os.WriteFile(path, []byte(strings.Replace(string(text), damage[0], damage[1], 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, _, err := modelio.ReadPolicy(t.Context(), path, m); !errors.Is(err, fault.ErrInput) {
			t.Errorf("with %s the error is %v", damage[1], err)
		}
	}
}
