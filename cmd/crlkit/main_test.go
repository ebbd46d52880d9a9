package main

import (
	"bytes"
	"encoding/json/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crlkit/lab/internal/testkit"
)

const beCommand = "CRLKIT_TEST_BE_COMMAND"

// TestMain lets the test binary stand in for the command, so that tests see real exit statuses and signals.
func TestMain(m *testing.M) {
	if os.Getenv(beCommand) != "" {
		main()
	}
	os.Exit(m.Run())
}

// ran is what one run of the command did.
type ran struct {
	t              *testing.T
	Stdout, Stderr string
	Exit           int
}

func process(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Env = append(os.Environ(), beCommand+"=1")
	return cmd
}

// cli runs crlkit with the given arguments.
func cli(t *testing.T, args ...string) ran {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := process(t, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return ran{t, stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// exits requires an exit status, and words somewhere in the output.
func (r ran) exits(status int, words ...string) ran {
	r.t.Helper()
	if r.Exit != status {
		r.t.Fatalf("exit status %d, want %d\n%s%s", r.Exit, status, r.Stdout, r.Stderr)
	}
	for _, word := range words {
		if !strings.Contains(r.Stdout+r.Stderr, word) {
			r.t.Errorf("no %q in:\n%s%s", word, r.Stdout, r.Stderr)
		}
	}
	return r
}

// json decodes the output of --json.
func (r ran) json() (object map[string]any) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), &object); err != nil {
		r.t.Fatalf("%v in:\n%s%s", err, r.Stdout, r.Stderr)
	}
	return object
}

// near requires a number in the output of --json.
func (r ran) near(key string, want, tolerance float64) ran {
	r.t.Helper()
	got, ok := r.json()[key].(float64)
	if !ok {
		r.t.Fatalf("no number %q in:\n%s%s", key, r.Stdout, r.Stderr)
	}
	testkit.Close(r.t, key, got, want, tolerance)
	return r
}

// tempFile writes a file for one test and returns its path.
func tempFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestUnknownCommandOrFlagIsAUsageError(t *testing.T) {
	cli(t, "--hlep").exits(2, "did you mean --help?")
	cli(t, "completion", "bash").exits(0, "__start_crlkit")
}

func TestEveryCommandIsListedUnderItsOwnName(t *testing.T) {
	help := cli(t, "--help").exits(0)
	for name, build := range commands() {
		if cmd := build(); cmd.Name() != name || strings.Contains(help.Stdout, "\n  "+name+" ") == cmd.Hidden {
			t.Errorf("%q builds %q, and the help is:\n%s", name, cmd.Name(), help.Stdout)
		}
	}
}

func TestHelpShowsBooleanFlagsWithoutValues(t *testing.T) {
	cli(t, "solve", "--help").exits(0, "--json  ", "--minimize  ", "-h, --help  ")
}

func TestRepeatedSingleValuedFlagIsAUsageError(t *testing.T) {
	for flag, args := range map[string][]string{
		"--discount":     {"solve", "queue-v1", "--discount", "0.9", "--discount=0.9"},
		"--json":         {"benchmarks", "--json", "--json"},
		"--memory-limit": {"solve", "queue-v1", "--memory-limit", "1", "--memory-limit", "2"},
		"--samples":      {"learn", "queue-v1", "--samples", "10", "--samples", "20"},
		"--out":          {"sweep", "jobs.csv", "--out", "first", "--out", "second"},
	} {
		cli(t, args...).exits(2, flag+" is given 2 times")
	}
	cli(t, "__complete", "solve", "--discount", "0.9", "--method", "occ").exits(0, "occupancy")
}
