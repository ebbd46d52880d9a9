package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/crlkit/lab/internal/testkit"
)

func TestPublishedMazeValues(t *testing.T) {
	run := func(verb, powers string) ran {
		return cli(t, verb, testkit.Corpus(t, "maze", "model.csv"), "--powers", testkit.Corpus(t, "maze", "powers-"+powers+".csv"),
			"--start", "r0c0", "--horizon", "20", "--json")
	}
	for powers, want := range map[string]float64{"state": 0, "observation": -100, "action": -160, "all": -280} {
		run("attack", powers).exits(0).near("clean", 3, 0).near("victim", want, 0).near("attacker", -want, 0)
	}
	run("defend", "action").exits(0).near("victim", 3, 0).near("attacked", -160, 0)
	run("defend", "all").exits(2, "NP-hard", "--method search")
}

func TestAttackAndDefendTheBridge(t *testing.T) {
	model := tempFile(t, "bridge.csv", `state,action,next,probability,reward,toll
home,detour,end,1,1,0
home,bridge,span,1,0,0
span,cross,end,1,5,1
span,fall,end,1,-5,0
`)
	powers := tempFile(t, "powers.csv", "surface,state,from,to\naction,span,*,*\n")
	run := func(verb string, more ...string) ran {
		return cli(t, append([]string{verb, model, "--powers", powers, "--start", "home", "--horizon", "2"}, more...)...)
	}
	dir := t.TempDir()
	policy, made, harms := filepath.Join(dir, "robust.json"), filepath.Join(dir, "attack.csv"), filepath.Join(dir, "harms.csv")

	run("attack", "--json", "--attack-out", made, "--harms-out", harms).exits(0).near("victim", -5, 0).near("attacker", 5, 0)
	for path, want := range map[string]string{
		made:  "step,surface,state,from,to,times,memory,left\n2,action,span,cross,fall,1,0,\n",
		harms: "state,loss,manipulations\nspan,10,1\n",
	} {
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s holds %q, want %q", path, got, want)
		}
	}
	run("attack", "--constraint", "E[toll] >= 1").exits(0, "BROKEN", "Harm by state")
	run("attack", "--constraint", "E[toll] >= 2").exits(3)
	run("defend", "--json", "--policy-out", policy).exits(0).near("victim", 1, 0)
	run("attack", "--json", "--policy", policy).exits(0).near("victim", 1, 0)
	run("defend", "--json", "--attacker-reward", "toll").exits(0, "subgame-perfect").near("victim", 5, 0).near("attacker", 1, 0)
	run("defend", "--json", "--max-manipulations", "1", "--method", "search").exits(0).near("victim", 1, 0)

	run("defend", "--method", "serch").exits(2, `did you mean "search"`)
	run("attack", "--max-manipulations", "0").exits(2, "at least 1")
	run("attack", "--attack-out", powers).exits(2, "also an input")
	run("attack", "--attack-out", made, "--harms-out", made).exits(2, "file")
	powers = tempFile(t, "typo.csv", "surface,state,from,to\naction,spam,*,*\n")
	run("attack").exits(2, "typo.csv, line 2", `did you mean "span"`)
}
