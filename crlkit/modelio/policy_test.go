package modelio_test

import (
	"encoding/json/jsontext"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crlkit/lab/crlkit"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/modelio"
	"github.com/crlkit/lab/internal/oracle"
	"github.com/crlkit/lab/internal/testkit"
)

const (
	steppedModel = "state,action,next,probability,reward,step\na,low,a,1,1,\na,high,a,1,10,\na,quit,end,1,0,\nb,high,a,1,100,1\nb,low,a,1,200,1\n"
	policyHead   = `{"format": "crlkit-policy", "version": 1,` + "\n"
)

func TestPoliciesMadeElsewhere(t *testing.T) {
	p := must(readText(t, "m.csv", steppedModel))
	p.Start, p.Horizon = mdp.From("b"), 3
	for text, want := range map[string]float64{
		"state,action\na,low\nb,low\nend,anything\n":                   202,
		"State;Action;P\na;low;0,333\nb;high;1\na;high;0,666\nend;;\n": 100 + 2*7,
		"step,state,action\n3,a,high\n,a,low\n,b,high\n":               111,
		policyHead + `"rules": [{"state": "b", "actions": {"low": 1}, "updates": [{"action": "low", "next": "a", "memory": 5}]},
			{"state": "a", "memory": 5, "actions": {"high": 1}}, {"state": "elsewhere", "actions": {"x": 1}}]}`: 220,
	} {
		policy, _, err := modelio.ReadPolicy(t.Context(), tempFile(t, "policy", text), p.Model)
		if err != nil {
			t.Fatal(err)
		}
		testkit.Close(t, text, must(mdp.Evaluate(t.Context(), p, policy)).Value, want, 1e-12)
	}
	for text, want := range map[string]string{
		"state,action\na,lwo\n":                                          `line 2: state "a": unknown action "lwo"`,
		"state,action\nc,low\n":                                          `line 2: unknown state "c"`,
		"state,action\na,low\na,high\n":                                  "sum to 2",
		"state,action,p\na,low,0.5\na,low,0.5\n":                         "twice",
		"state,action,memory\na,low,1\n":                                 ".json",
		"state,action,step\na,low,0\n":                                   "count steps from 1",
		policyHead + `"rules": [{"stat": "a"}]}`:                         `line 2: unknown member "stat"`,
		policyHead + `"rules": [{"state": "z", "actions": {"low": 1}}]}`: "another model",
		policyHead + `"start": [{"memory": 1, "probability": 0.5}]}`:     "sum to 0.5",
		`{"format": "crlkit-policy", "version": 99}`:                     "update crlkit",
	} {
		_, _, err := modelio.ReadPolicy(t.Context(), tempFile(t, "policy", text), p.Model)
		wantInputError(t, err, "policy", want)
	}
}

func TestDocumentedPythonRunsPoliciesInGymnasium(t *testing.T) {
	const function, episodes = "../../docs/run_policy.py", 1500
	if !strings.Contains(string(must(os.ReadFile("../../docs/formats.md"))), string(must(os.ReadFile(function)))) {
		t.Errorf("docs/formats.md does not show %s as it stands", function)
	}
	python, script := testkit.Python(t), string(must(os.ReadFile("testdata/frozenlake.py")))
	var lake jsontext.Value
	if err := oracle.Python(t.Context(), python, script, map[string]any{}, &lake); err != nil {
		t.Fatal(err)
	}
	p := must(modelio.Read(t.Context(), tempFile(t, "lake.json", string(lake)), &modelio.Options{CostLabels: []string{"hole=5,7,11,12"}}))
	p.Start, p.Discount = mdp.From("0"), 1
	best := must(crlkit.Solve(t.Context(), p, nil))
	testkit.Close(t, "FrozenLake's optimum", best.Value, 14.0/17, 1e-9)

	p.Horizon, p.Constraints = 40, []mdp.Constraint{mdp.Expected("hole").AtMost(0.05)}
	impatient := mdp.PolicyFuncs{ // goes down, come what may, after it has stood still four times
		Act: func(step int, state string, memory int) map[string]float64 {
			if memory == 4 {
				return map[string]float64{"1": 1}
			}
			return must(best.Policy.Probabilities(step, state))
		},
		Update: func(memory int, e mdp.Event) int {
			if e.Next == e.State {
				return min(memory+1, 4)
			}
			return memory
		},
	}
	for name, policy := range map[string]*mdp.Policy{"constrained": must(crlkit.Solve(t.Context(), p, nil)).Policy, "with memory": impatient.Policy(p.Model)} {
		path := filepath.Join(t.TempDir(), "policy.json")
		if err := modelio.WritePolicy(t.Context(), path, p, policy); err != nil {
			t.Fatal(err)
		}
		var seen [2]float64
		request := map[string]any{"function": function, "policy": path, "episodes": episodes, "horizon": p.Horizon}
		if err := oracle.Python(t.Context(), python, script, request, &seen); err != nil {
			t.Fatal(err)
		}
		exact := must(mdp.Evaluate(t.Context(), p, policy))
		for i, chance := range []float64{exact.Value, exact.Constraints[0].Achieved} {
			testkit.Close(t, name, seen[i], chance, 4*math.Sqrt(chance*(1-chance)/episodes))
		}
	}
}
