package main

import (
	"encoding/csv"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/crlkit/lab/internal/testkit"
)

// These tests open the files that the first release stored. testdata/v1/generate.sh describes them.

// forEachFixture runs a subtest on each path under testdata/v1 that matches pattern.
func forEachFixture(t *testing.T, pattern string, expectedCount int, test func(t *testing.T, path string)) {
	paths, err := filepath.Glob(filepath.Join("testdata/v1", pattern))
	if err != nil || len(paths) != expectedCount {
		t.Fatalf("%d fixtures match %s, expected %d: %v", len(paths), pattern, expectedCount, err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			test(t, path)
		})
	}
}

func readJSONFile[T any](t *testing.T, path string) (value T) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func TestConvertVersion1Problems(t *testing.T) {
	forEachFixture(t, "problems/*/problem.*", 33, func(t *testing.T, path string) {
		format := strings.Split(filepath.Base(path), ".")[1]
		expected := readJSONFile[map[string]any](t, filepath.Join(filepath.Dir(path), "from-"+format+".json"))
		converted := filepath.Join(t.TempDir(), "problem.json")
		cli(t, "convert", path, converted).exits(0)
		if actual := readJSONFile[map[string]any](t, converted); !reflect.DeepEqual(actual, expected) {
			t.Errorf("actual:\n%.2000s\nexpected:\n%.2000s", fmt.Sprint(actual), fmt.Sprint(expected))
		}
	})
}

func TestEvaluateVersion1Policies(t *testing.T) {
	type evaluation struct {
		Value       float64 `json:"value"`
		Constraints []struct {
			Constraint string  `json:"constraint"`
			Achieved   float64 `json:"achieved"`
		} `json:"constraints"`
	}
	const tolerance = 1e-10 // rounding in the evaluator
	forEachFixture(t, "problems/*/policy.*", 28, func(t *testing.T, path string) {
		directory := filepath.Dir(path)
		expected := readJSONFile[evaluation](t, filepath.Join(directory, "report.json"))
		output := cli(t, "evaluate", filepath.Join(directory, "problem.json"), "--policy", path, "--confidence", "0", "--json").exits(0)
		var actual evaluation
		if err := json.Unmarshal([]byte(output.Stdout), &actual); err != nil || len(actual.Constraints) != len(expected.Constraints) {
			t.Fatalf("actual %s, expected %+v: %v", output.Stdout, expected, err)
		}
		testkit.Close(t, "value", actual.Value, expected.Value, tolerance)
		for i, constraint := range expected.Constraints {
			testkit.Close(t, constraint.Constraint, actual.Constraints[i].Achieved, constraint.Achieved, tolerance)
		}
	})
}

// readCSVRecords returns each row of a table as a map from column name to cell.
func readCSVRecords(t *testing.T, path string) (records []map[string]string) {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		record := map[string]string{}
		for i, column := range rows[0] {
			record[column] = row[i]
		}
		records = append(records, record)
	}
	return records
}

// Equal timings show that a result was read from the journal, and not computed again.
func TestResumeVersion1Sweeps(t *testing.T) {
	forEachFixture(t, "sweeps/*", 2, func(t *testing.T, stored string) {
		resumed := t.TempDir()
		if err := os.CopyFS(resumed, os.DirFS(stored)); err != nil {
			t.Fatal(err)
		}
		output := cli(t, "sweep", filepath.Join(resumed, "jobs.csv"), "--out", filepath.Join(resumed, "results"), "--json").exits(2, `"failed":1,`)
		if pendingCount := output.json()["jobs"].(map[string]any)["pending"]; pendingCount != nil {
			t.Errorf("%v jobs are still pending", pendingCount)
		}
		var finishedJobs []int
		for i, record := range readCSVRecords(t, filepath.Join(stored, "results", "results.csv")) {
			if !slices.Contains([]string{"pending", "failed"}, record["status"]) {
				finishedJobs = append(finishedJobs, i)
			}
		}
		output.near("reused", float64(len(finishedJobs)), 0)
		for _, name := range []string{"results.csv", "timings.csv"} {
			actual, expected := readCSVRecords(t, filepath.Join(resumed, "results", name)), readCSVRecords(t, filepath.Join(stored, "results", name))
			for _, i := range finishedJobs {
				for column, cell := range expected[i] {
					if actual[i][column] != cell {
						t.Errorf("%s, job %d: %s = %q, expected %q", name, i+1, column, actual[i][column], cell)
					}
				}
			}
		}
	})
}
