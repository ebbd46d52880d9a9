package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// routesCSV has a free loop, a cheap gamble between two terminal states, and a costly route that is certain.
const routesCSV = `state,action,next,probability,reward
home,idle,home,1,0
home,gamble,goal,0.5,1
home,gamble,hole,0.5,1
home,walk,goal,1,5
`

// runOnRoutes runs a command that minimizes the total on routesCSV, with --json.
func runOnRoutes(t *testing.T, command string, args ...string) ran {
	t.Helper()
	model := tempFile(t, "routes.csv", routesCSV)
	return cli(t, append([]string{command, model, "--start", "home", "--discount", "1", "--minimize", "--json"}, args...)...)
}

func TestUntilIsAShortestPath(t *testing.T) {
	runOnRoutes(t, "solve", "--until", "goal").exits(0, `"terminal":["goal","hole"]`).near("value", 5, 1e-12).near("reach_probability", 1, 0)
	runOnRoutes(t, "solve", "--until", "goal", "--until", "hole").exits(0).near("value", 1, 1e-12)
	runOnRoutes(t, "solve", "--until", "goal, hole").exits(0).near("value", 1, 1e-12)
	runOnRoutes(t, "solve", "--until", "hole").exits(3, `"value":null`).near("reach_probability", 0.5, 1e-12)
	runOnRoutes(t, "solve", "--until", "goal", "--until", "holes").exits(2, `did you mean "hole"`)
}

func TestUntilIsNoShortestPath(t *testing.T) {
	runOnRoutes(t, "solve", "--until", "goal", "--horizon", "3").exits(0).near("value", 0, 0).near("reach_probability", 0, 0)
	runOnRoutes(t, "solve", "--until", "goal", "--cost-label", "hit=goal", "--reward", "hit").exits(0).near("value", 0, 0)
	runOnRoutes(t, "solve", "--until", "goal", "--constraint", "P[reach goal] >= 0.75").exits(0).
		near("value", 3, 1e-9).near("reach_probability", 0.75, 1e-9)
}

func TestEvaluateReportsAPolicyThatMissesTheTarget(t *testing.T) {
	policy := tempFile(t, "policy.csv", "state,action\nhome,gamble\n")
	runOnRoutes(t, "evaluate", "--until", "goal", "--policy", policy).exits(0, `"feasible":false`).near("reach_probability", 0.5, 1e-12)
	args := []string{"evaluate", tempFile(t, "routes.csv", routesCSV), "--start", "home", "--until", "goal", "--policy", policy, "--minimize"}
	cli(t, append(args, "--discount", "1")...).exits(0, "reach probability  0.5", "must reach goal with probability 1")
	cli(t, append(args, "--discount", "0.5", "--json")...).exits(0, `"feasible":true`).near("reach_probability", 0.5, 1e-12)
}

func TestStoredProblemKeepsUntilAndReach(t *testing.T) {
	for _, name := range []string{"problem.json", "problem.npz", "problem.drn"} {
		path := filepath.Join(t.TempDir(), name)
		runOnRoutes(t, "convert", path, "--until", "goal", "--until", "hole", "--constraint", "P[reach hole] <= 0.25").exits(0)
		cli(t, "solve", path, "--json").exits(0, `"constraint":"P[reach hole] <= 0.25"`).near("value", 3, 1e-9)
	}
}

func TestSweepTakesSeveralUntilLabelsAndReach(t *testing.T) {
	directory := filepath.Dir(tempFile(t, "routes.csv", routesCSV))
	row := filepath.Join(directory, "routes.csv") + ",home,1,yes,"
	jobs := tempFile(t, "jobs.csv", "model,start,discount,minimize,until,constraint\n"+row+"goal;hole,P[reach hole] <= 0.25\n"+row+"hole,\n")
	cli(t, "sweep", jobs, "--out", directory).exits(0)
	results, err := os.ReadFile(filepath.Join(directory, "results.csv"))
	for _, expected := range []string{"reach_probability,message", "optimal,occupancy,3,", "true,1,\n", "infeasible,plan,,,,,,,,0.5,"} {
		if err != nil || !strings.Contains(string(results), expected) {
			t.Errorf("expected %q in results.csv, actual %q, error %v", expected, results, err)
		}
	}
}

func TestOtherCommandsRejectReach(t *testing.T) {
	model, powers := tempFile(t, "routes.csv", routesCSV), tempFile(t, "powers.csv", "surface,state,from,to\naction,home,*,*\n")
	for expected, args := range map[string][]string{
		"does not support P[reach L]":  {"learn", model, "--samples", "100"},
		"P[reach L] constraints: use":  {"attack", model, "--powers", powers},
		"takes no constraints":         {"defend", model, "--powers", powers},
		"only expectation constraints": {"convert", model, filepath.Join(t.TempDir(), "program.mps")},
		"the default method":           {"solve", model, "--method", "flow"},
	} {
		cli(t, append(args, "--start", "home", "--discount", "0.9", "--constraint", "P[reach hole] <= 0.1")...).exits(2, expected)
	}
}
