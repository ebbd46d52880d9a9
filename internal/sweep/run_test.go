package sweep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/crlkit/lab/internal/fault"
)

const beWorker = "be-worker"

// TestMain lets the test binary be a worker whose jobs do what their model's name says.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != beWorker {
		os.Exit(m.Run())
	}
	Serve(os.Stdin, os.Stdout, func(args []string) ([]byte, error) {
		model := args[len(args)-1]
		switch model {
		case "crash":
			panic("out of luck")
		case "refuse":
			return nil, fault.Input("=no such model")
		case "invalid-error":
			return nil, fault.Input("cannot read caf\xe9.csv")
		case "invalid-panic":
			panic("caf\xe9")
		case "hang":
			_ = os.WriteFile("hanging", nil, 0o600)
			time.Sleep(time.Hour)
		}
		text, _ := os.ReadFile(model)
		return fmt.Appendf(nil, `{"status": "optimal", "value": %d}`, len(text)), nil
	})
}

func sweep(ctx context.Context, t *testing.T, table *Table, out string) (*Summary, string) {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	summary, err := Run(ctx, table, Settings{Out: out, Program: []string{self, beWorker}, Workers: 1})
	must(t, err)
	text, err := os.ReadFile(summary.Results)
	must(t, err)
	return summary, string(text)
}

func TestFailuresStopNoOtherJobAndAreTriedAgain(t *testing.T) {
	table, err := readText(t, "model\na|crash|b|refuse|a")
	must(t, err)
	out := t.TempDir()
	const want = `job,model,status,solver,value,bound,gap,feasible,message
1,a,optimal,,0,,,true,
2,crash,failed,,,,,,its process ended (exit status 2): panic: out of luck
3,b,optimal,,0,,,true,
4,refuse,failed,,,,,,'=no such model
5,a,optimal,,0,,,true,
`
	for _, ran := range []int{4, 2} {
		summary, got := sweep(t.Context(), t, table, out)
		if got != want || summary.Ran != ran || len(summary.Failures) != 2 {
			t.Errorf("%v\n%s", summary, got)
		}
	}
}

func TestRunRecordsFailuresWithInvalidUTF8(t *testing.T) {
	table, err := readText(t, "model\ninvalid-error|invalid-panic")
	must(t, err)
	_, actual := sweep(t.Context(), t, table, t.TempDir())
	for _, expected := range []string{"cannot read caf\ufffd.csv\n", "panic: caf\ufffd\n"} {
		if !strings.Contains(actual, expected) {
			t.Errorf("expected %q in:\n%s", expected, actual)
		}
	}
}

func TestAChangedFileIsRunAgain(t *testing.T) {
	table, err := readText(t, "model\na|b")
	must(t, err)
	out := t.TempDir()
	for i, content := range []string{"one", "three"} {
		must(t, os.WriteFile(filepath.Join(table.Dir, "a"), []byte(content), 0o600))
		must(t, table.identify(t.Context()))
		summary, got := sweep(t.Context(), t, table, out)
		if summary.Reused != i || !strings.Contains(got, fmt.Sprintf("a,optimal,,%d,", len(content))) {
			t.Errorf("%v\n%s", summary, got)
		}
	}
}

func TestAnInterruptKeepsOnlyFinishedJobs(t *testing.T) {
	table, err := readText(t, "model\na|hang|b")
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			if _, err := os.Stat(filepath.Join(table.Dir, "hanging")); err == nil {
				return
			}
		}
	}()
	if summary, got := sweep(ctx, t, table, t.TempDir()); !summary.Stopped || summary.Statuses[Pending] != 2 || summary.Statuses["optimal"] != 1 {
		t.Errorf("%v\n%s", summary, got)
	}
}

func TestAWorkerEndsWithItsSweep(t *testing.T) {
	ended := make(chan bool)
	go func() {
		Serve(strings.NewReader(`["hang"]`), os.Stdout, func([]string) ([]byte, error) { select {} })
		close(ended)
	}()
	select {
	case <-ended:
	case <-time.After(time.Minute):
		t.Error("the worker went on with its job")
	}
}

// The fixture's journal ends in half a line. No worker can start, so every answer must come from it.
func TestVersion1IsRead(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	table, err := Read(t.Context(), filepath.Join(dir, "jobs.csv"))
	must(t, err)
	must(t, errors.Join(os.Remove(filepath.Join(dir, resultsName)), os.Remove(filepath.Join(dir, timingsName))))
	_, err = Run(t.Context(), table, Settings{Out: dir, Program: []string{filepath.Join(dir, "nothing")}})
	must(t, err)
	for _, name := range []string{resultsName, timingsName} {
		got, _ := os.ReadFile(filepath.Join(dir, name))
		want, err := os.ReadFile(filepath.Join("testdata/v1", name))
		if err != nil || string(got) != string(want) {
			t.Errorf("%s: %v\n%s", name, err, got)
		}
	}
}

func TestFoldersThatAreNotOursAreLeftAlone(t *testing.T) {
	table, err := readText(t, "model\na")
	must(t, err)
	for name, want := range map[string]string{resultsName: "would be lost", "journal/new.jsonl": "version 2"} {
		out := t.TempDir()
		path := filepath.Join(out, name)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(`{"version": 2}`), 0o600)))
		if _, err := Run(t.Context(), table, Settings{Out: out}); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", name, err, want)
		}
	}
}
