package main

import (
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crlkit/lab/internal/testkit"
)

// Driving pays 10 and burns 4 litres; walking pays 2 and burns none.
const tripCSV = "state,action,next,probability,reward,fuel\nhome,drive,work,1,10,4\nhome,walk,work,1,2,0\n"

func solveTrip(t *testing.T, args ...string) ran {
	t.Helper()
	return cli(t, append([]string{"solve", tempFile(t, "trip.csv", tripCSV), "--start", "home", "--discount", "1"}, args...)...)
}

func TestSolveReports(t *testing.T) {
	solveTrip(t, "--constraint", "E[fuel] <= 1").exits(0, "optimal", "terminal", "work", "drive (0.25)")
	report := solveTrip(t, "--constraint", "e[FUEL]<=1", "--json").exits(0).near("value", 4, 1e-9).near("bound", 4, 1e-9).json()
	first := report["constraints"].([]any)[0].(map[string]any)
	if report["status"] != "optimal" || report["method"] != "occupancy" || report["seconds"] == nil || first["constraint"] != "e[FUEL]<=1" {
		t.Errorf("got %v", report)
	}
	testkit.Close(t, "achieved", first["achieved"].(float64), 1, 1e-9)
	solveTrip(t, "--constraint", "E[fuel] <= -1", "--json").exits(3, `"status":"infeasible"`, `"value":null`, `"least":0`)
	solveTrip(t, "--reward", "fuel", "--minimize", "--json").near("value", 0, 0)
}

func TestBadUsageAndInputExitWith2(t *testing.T) {
	for want, args := range map[string][]string{
		`did you mean "fuel"?`:     {"--constraint", "E[fule] <= 1"},
		"write it like E[fuel]":    {"--constraint", "fuel <= 1"},
		"which is the limit":       {"--horizon", "99999999999"},
		"did you mean --discount?": {"--gamma", "0.9"},
		"unexpected argument":      {"extra"},
		"such as 30s":              {"--time-limit", "soon"},
		"negative":                 {"--eps", "-1"},
		"unknown method":           {"--method", "magic"},
		"there is no folder":       {"--policy-out", filepath.Join("no", "such", "policy.json")},
		"only to .npz":             {"--layout", "sas"},
	} {
		solveTrip(t, args...).exits(2, want)
	}
	trip := tempFile(t, "trip.csv", tripCSV)
	cli(t, "solve", trip, "--discount", "1", "--start", "hom").exits(2, `did you mean "home"?`)
	cli(t, "solve", trip, "--discount", "1", "--start", "start.csv").exits(2, "cannot read start.csv")
	cli(t, "solve", trip, "--start", "home", "--discount", "0", "--horizon", "3").exits(2, "--discount is 0")
	cli(t, "solve", trip, "--start", "home", "--discount", "NaN").exits(2, "--discount is NaN")
	cli(t, "solve").exits(2, "missing MODEL")
	cli(t, "slove", trip).exits(2, "solve")
	cli(t, "evaluate", trip).exits(2, "policy")
	cli(t, "solve", trip, "--discount", "1").exits(2, "--start")
	cli(t, "solve", trip, "--start", "home").exits(2, "--discount", "--horizon")
	cli(t, "solve", trip, "--start", "home", "--horizon", "1", "--policy-out", trip).exits(2, "would be lost")
	for want, row := range map[string]string{
		`bad.csv, line 4: state "work", action "rest": the probabilities sum to 0.9`: "work,rest,work,0.9,0,0",
		`bad.csv, line 4: "NaN" in column "reward"`:                                  "work,rest,work,1,NaN,0",
		`bad.csv, line 4: "NaN" in column "fuel"`:                                    "work,rest,work,1,0,NaN",
		`"work"`: "work,rest,work,1,1,0", // an unbounded cycle
	} {
		cli(t, "solve", tempFile(t, "bad.csv", tripCSV+row), "--start", "home", "--discount", "1", "--constraint", "E[fuel] <= 1").exits(2, "bad.csv", want)
	}
}

func TestConvertSolveAndEvaluate(t *testing.T) {
	dir := t.TempDir()
	last := tempFile(t, "trip.csv", tripCSV)
	flags := []string{"--start", "home", "--horizon", "1", "--constraint", "E[fuel] <= 1"}
	for _, name := range []string{"a.json", "b.npz", "c.drn.gz"} {
		next := filepath.Join(dir, name)
		cli(t, append([]string{"convert", last, next}, flags...)...).exits(0, "Wrote")
		last, flags = next, nil
	}
	for _, name := range []string{"policy.json", "policy.csv"} {
		policy := filepath.Join(dir, name)
		cli(t, "solve", last, "--policy-out", policy, "--json").exits(0).near("value", 4, 1e-9)
		cli(t, "evaluate", last, "--policy", policy, "--json").exits(0, `"feasible":true`).near("value", 4, 1e-9)
		cli(t, "evaluate", last, "--policy", policy, "--constraint", "anytime[fuel] <= 3").exits(0, "BROKEN")
	}
	cli(t, "solve", last, "--constraint", "E[fuel] <= 2", "--json").exits(0, "replaced").near("value", 6, 1e-9)
	cli(t, "convert", last, filepath.Join(dir, "d.csv")).exits(0, "left out: the start, the horizon, the constraints")
}

func TestPublicModels(t *testing.T) {
	path := func(name string) string { return testkit.Corpus(t, filepath.FromSlash(name)) }
	var initial map[string]struct {
		Initial map[string]float64 `json:"initial"`
	}
	if text, err := os.ReadFile(path("gymnasium/initial.json")); err != nil || json.Unmarshal(text, &initial) != nil {
		t.Fatal("cannot read Gymnasium's starts", err)
	}
	taxiStart := "state,probability\n"
	for state, p := range initial["taxi"].Initial {
		taxiStart += fmt.Sprint(state, ",", p, "\n")
	}
	starts := map[string]string{"TAXI": tempFile(t, "start.csv", taxiStart), "ICU": path("icu-sepsis/start.csv")}
	run := func(line string) ran {
		args := strings.Fields(line)
		for i, arg := range args {
			if start, ok := starts[arg]; ok {
				args[i] = start
			}
		}
		return cli(t, append([]string{"solve", "--json", path(args[0])}, args[1:]...)...)
	}
	for line, want := range map[string]float64{
		"csv/riverswim_mdp.csv --start 0 --discount 0.9":                          1530.963998,
		"csv/machine_replacement_mdp.csv --start 0 --discount 0.9":                -5.338297,
		"csv/inventory1.csv --start 10 --discount 0.9":                            245.017668,
		"csv/ruin.csv --start 5 --discount 0.9":                                   5.491624,
		"drn/two_dice.drn --discount 1 --until done":                              22.0 / 3,
		"drn/robot.prism.drn --discount 1 --until goal2 --reward time --minimize": 19.0 / 15,
		"drn/frozenlake_8x8.drn --discount 0.99":                                  0.414640,
		"gymnasium/frozenlake4x4.json --start 0 --discount 0.99":                  0.542026,
		"gymnasium/frozenlake4x4.json --start 0 --discount 1":                     0.823529,
		"gymnasium/cliffwalking.json --start 36 --discount 0.99":                  -12.247898,
		"gymnasium/cliffwalking.json --start 36 --discount 1":                     -13,
		"gymnasium/taxi.json --start TAXI --discount 0.99":                        6.327464,
		"gymnasium/taxi.json --start TAXI --discount 1":                           7.93,
	} {
		run(line).exits(0, `"optimal"`).near("value", want, 1e-6)
	}
	const sepsis = "icu-sepsis/model.csv --start ICU --discount 1"
	for line, want := range map[string]float64{
		"icu-sepsis/dynamics.npz --discount 1": 0.8751416996,
		sepsis:                                 0.8751416996,
		sepsis + " --constraint E[sofa]<=50":   0.8577516363,
		sepsis + " --constraint E[sofa]<=55 --constraint E[steps]<=8.5": 0.8616645991,
	} {
		run(line).exits(0, `"optimal"`).near("value", want, 1e-9)
	}
	run(sepsis+" --constraint E[sofa]<=10").exits(3, `"least":41.07063626`)
}
