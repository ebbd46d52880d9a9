package main

import (
	"math"
	"path/filepath"
	"strings"
	"testing"
)

// numericalCase is a model that is difficult for a solver, with a result from HiGHS, a closed form or value iteration.
type numericalCase struct {
	command     string // with the model's file name, and without the constraints
	constraints []string
	exitStatus  int
	words       []string // expected in the output
	// The number under key, in the JSON object or else in its first constraint, is expected within [low, high].
	key       string
	low, high float64
}

// expectOptimum returns a case whose optimal value is known to an absolute tolerance.
func expectOptimum(value, tolerance float64, command string, constraints ...string) numericalCase {
	return numericalCase{command, constraints, 0, []string{`"status":"optimal"`}, "value", value - tolerance, value + tolerance}
}

// expectViolation returns a case that evaluates a policy whose expected cost c is far above its budget.
func expectViolation(cost float64, name string) numericalCase {
	command := "evaluate " + name + ".csv --start 0 --discount 1 --policy " + filepath.Join("testdata", "numerics", name+"-policy.csv")
	return numericalCase{command, []string{"E[c] <= 1000"}, 0, []string{`"met":false`}, "achieved", cost * (1 - 1e-9), cost * (1 + 1e-9)}
}

var numericalCases = []numericalCase{
	{"game pursuit.csv.gz --start 0_5 --discount 1", nil, 0, nil, "value", 0.99921, 1},
	expectOptimum(8, 0, "solve penalty-deterministic.csv --start s --horizon 1 --deterministic", "E[c] <= 7"),
	{"solve grid-holes.csv.gz --start 0 --discount 1", []string{"E[c] <= 0.001"}, 3, nil, "least", 0.0011624, 0.0011625},
	expectViolation(772091745354855, "overflow-30"),
	expectViolation(20846477124583125, "overflow-33"),
	{"solve grid-zero-cost.csv.gz --start 0 --discount 1 --reward c --minimize", nil, 0, nil, "value", 0, 1e-12},
	expectOptimum(1, 1e-8, "solve lake-24a.json.gz --start 0 --discount 1"),
	expectOptimum(1, 1e-8, "solve lake-24b.json.gz --start 0 --discount 1"),
	expectOptimum(-46.4551179, 1e-6, "solve grid-budget-a.csv.gz --start 0 --discount 1", "E[c] <= 1.8"),
	expectOptimum(31.9905290, 1e-6, "solve grid-budget-b.csv.gz --start 0 --discount 1", "E[c] <= 0.117"),
	expectOptimum(-21.8986807, 1e-6, "solve grid-lower-bound.csv.gz --start 0 --discount 1", "E[c] >= 2.7"),
	expectOptimum(1755.083363, 1e-5, "solve penalty-inventory.csv.gz --start 0 --discount 0.999"),
	expectOptimum(-12.2188348, 1e-6, "solve penalty-grid.csv.gz --start 0 --discount 1"),
	expectOptimum(410.744420, 1e-5, "solve penalty-unreachable.csv.gz --start 0 --discount 0.999", "E[c] <= 3"),
	{"solve infinite-objective.csv --start 0 --discount 1 --minimize", []string{"E[c] <= 0"}, 2, []string{"infinite total"}, "", 0, 0},
	expectOptimum(4, 1e-12, "solve idle-until.csv --start 0 --discount 1 --minimize --until goal"),
	expectOptimum(10, 0, "solve crash-until.drn --discount 1 --minimize --until goal"),
	{"solve queue-60.csv.gz --start 0 --discount 0.9999", []string{"E[d] <= 0"}, 3, nil, "least", 0, math.Inf(1)},
	expectOptimum(100, 1e-6, "solve chance-zero.csv --start s --discount 0.99", "P[c > 0] <= 0"),
	{"solve chance-inventory.csv.gz --start 0 --discount 0.95", []string{"P[c > 2] <= 0.1"}, 0, nil, "value", 22.1658, math.Inf(1)},
	expectOptimum(355.481162, 1e-5, "solve inventory-slack-chance.csv.gz --start 0 --reward cost --minimize --horizon 12",
		"E[stockout] <= 0.24", "P[cost > 420] <= 0.05"),
}

func TestNumericalCases(t *testing.T) {
	for _, test := range numericalCases {
		args := append(strings.Fields(test.command), "--json")
		t.Run(args[1], func(t *testing.T) {
			args[1] = filepath.Join("testdata", "numerics", args[1])
			for _, constraint := range test.constraints {
				args = append(args, "--constraint", constraint)
			}
			output := cli(t, args...).exits(test.exitStatus, test.words...)
			if test.key == "" {
				return
			}
			object := output.json()
			if object[test.key] == nil {
				object = object["constraints"].([]any)[0].(map[string]any)
			}
			if actual, ok := object[test.key].(float64); !ok || actual < test.low || actual > test.high {
				t.Errorf("%s: expected within [%v, %v], actual output %s", test.key, test.low, test.high, output.Stdout)
			}
		})
	}
}
