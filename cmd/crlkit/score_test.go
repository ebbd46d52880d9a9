package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json/v2"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/crlkit/lab/internal/testkit"
)

func TestScoreAgreesWithThePythonProgramThatWroteTheCheckpoints(t *testing.T) {
	python, dir := testkit.Python(t), t.TempDir()
	model, checkpoints, curves := filepath.Join(dir, "model.csv"), filepath.Join(dir, "gradient.csv"), filepath.Join(dir, "curves.csv")
	cli(t, "convert", "inventory-v1", model).exits(0)
	printed, err := exec.CommandContext(t.Context(), python, "testdata/checkpoints.py", model, checkpoints).Output()
	var expected [][2]float64
	if err = errors.Join(err, json.Unmarshal(printed, &expected)); err != nil {
		t.Fatal(err)
	}
	const optimum, budget = 13.166326530612, 0.25
	cli(t, "score", "inventory-v1", "--checkpoints", checkpoints, "--baseline", "sgda", "--curves-out", curves, "--json").
		exits(0, `"gradient"`, "unverified").near("value", expected[7][0], 1e-12).near("bound", optimum, 1e-12)
	text, _ := os.ReadFile(curves)
	rows, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil || len(rows) != 1+2*len(expected) {
		t.Fatalf("the curves are %s, %v", text, err)
	}
	var regret, overshoot float64
	for i, totals := range expected {
		if i%8 == 0 {
			regret, overshoot = 0, 0
		}
		gap, violation := optimum-totals[0], max(0, totals[1]-budget)
		regret, overshoot = regret+1000*max(gap, 0), overshoot+1000*violation
		for j, want := range []float64{float64(i / 8), float64(1000 * (i%8 + 1)), totals[0], gap, violation, regret, overshoot, totals[1]} {
			got, _ := strconv.ParseFloat(rows[1+i][1+j], 64)
			testkit.Close(t, rows[0][1+j], got, want, 1e-9)
		}
	}
}

const gentle = "samples,state,action\n100,working,gentle\n"

func TestScoreSavesAFigureWithItsFontEmbedded(t *testing.T) {
	figure := filepath.Join(t.TempDir(), "figure.pdf")
	onWorkshop(t, "score", "--checkpoints", tempFile(t, "mine.csv", gentle), "--baseline", "lagrangian-q", "--figure-out", figure).
		exits(0, "mine", "lagrangian-q", "regret", "270.37")
	if pdf, err := os.ReadFile(figure); err != nil || !bytes.Contains(pdf, []byte("/FontFile2")) {
		t.Errorf("the figure has no font, or %v", err)
	}
}

func TestScoreRefuses(t *testing.T) {
	mine := tempFile(t, "mine.csv", gentle)
	onWorkshop(t, "score").exits(2, "checkpoints")
	onWorkshop(t, "score", "--checkpoints", mine, "--curves-out", mine).exits(2, "would be lost")
	onWorkshop(t, "score", "--checkpoints", mine, "--figure-out", "figure.eps").exits(2, ".pdf")
	onWorkshop(t, "score", "--checkpoints", mine, "--baseline", "sgd").exits(2, `did you mean "sgda"`)
	onWorkshop(t, "score", "--checkpoints", tempFile(t, "sgda.csv", gentle), "--baseline", "sgda").exits(2, "another name")
	onWorkshop(t, "score", "--checkpoints", mine, "--constraint", "E[repairs] <= -1").exits(3, "infeasible")
}
