//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// formatRingCSV returns a model with three actions in each state, and with costs that have many distinct totals.
func formatRingCSV(stateCount int) string {
	var model strings.Builder
	model.WriteString("state,action,next,probability,reward,fuel\n")
	for i := range 3 * stateCount {
		fmt.Fprintf(&model, "%d,%d,%d,0.5,%d,%g\n", i/3, i%3, i*7%stateCount, i%11, float64(i*i%1009)/251)
		fmt.Fprintf(&model, "%d,%d,%d,0.5,%d,%g\n", i/3, i%3, (i/3+1)%stateCount, i%11, float64(i*i%997)/251)
	}
	return model.String()
}

// runningCommand is a command that has been started.
type runningCommand struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

// startCommand starts crlkit, and returns once it has read the model, if any, from /dev/stdin.
func startCommand(t *testing.T, model string, args ...string) *runningCommand {
	c := &runningCommand{Cmd: process(t, args...), t: t}
	c.Stdout, c.Stderr = &c.stdout, &c.stderr
	stdin, err := c.StdinPipe()
	if err == nil {
		err = c.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	if model != "" {
		fmt.Fprint(stdin, model, strings.Repeat("\n", 1<<20)) // more than a pipe holds
	}
	stdin.Close()
	return c
}

func (c *runningCommand) sendSignal(signal os.Signal) {
	if err := c.Process.Signal(signal); err != nil {
		c.t.Fatal(err)
	}
}

func (c *runningCommand) waitForExit() ran {
	_ = c.Wait() // the caller checks the exit status
	return ran{c.t, c.stdout.String(), c.stderr.String(), c.ProcessState.ExitCode()}
}

// measurePeakBytes polls the peak resident memory until the command ends. Its resource usage would include the test's own peak.
func (c *runningCommand) measurePeakBytes() (peakBytes float64) {
	for ; ; time.Sleep(time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.Process.Pid))
		_, line, _ := strings.Cut(string(status), "VmHWM:")
		var kibibytes float64
		if _, err := fmt.Sscan(line, &kibibytes); err != nil { // a process that has ended lacks the line
			return peakBytes
		}
		peakBytes = 1024 * kibibytes
	}
}

func TestInterruptExitsWith4(t *testing.T) {
	for name, flags := range map[string][]string{"solve": {"--method", "flow"}, "learn": {"--samples", "1e14"}} {
		t.Run(name, func(t *testing.T) {
			args := []string{name, "/dev/stdin", "--start", "0", "--discount", "0.9999", "--constraint", "E[fuel] <= 15000", "--json"}
			stateCount := map[string]int{"solve": 50_000, "learn": 1000}[name] // the flow solves a small ring before the signal
			c := startCommand(t, formatRingCSV(stateCount), append(args, flags...)...)
			time.Sleep(500 * time.Millisecond)
			c.sendSignal(os.Interrupt)
			c.waitForExit().exits(4, `"status":"limit"`, `"limit":"interrupt"`).json()
		})
	}
}

func TestSignalLeavesNoTemporaryFile(t *testing.T) {
	for name, signals := range map[string][]os.Signal{
		"SIGHUP": {syscall.SIGHUP}, "SIGTERM": {syscall.SIGTERM}, "second signal": {syscall.SIGHUP, syscall.SIGTERM},
	} {
		t.Run(name, func(t *testing.T) {
			directory := t.TempDir()
			output := filepath.Join(directory, "program.mps.gz")
			c := startCommand(t, formatRingCSV(1000), "convert", "/dev/stdin", output, "--start", "0", "--horizon", "100")
			listFiles := func() []os.DirEntry {
				entries, _ := os.ReadDir(directory) // the directory exists
				return entries
			}
			for deadline := time.Now().Add(time.Minute); len(listFiles()) == 0 && time.Now().Before(deadline); {
				time.Sleep(time.Millisecond)
			}
			for _, signal := range signals {
				c.sendSignal(signal)
			}
			if result := c.waitForExit(); result.Exit == 0 || len(listFiles()) > 0 {
				t.Errorf("expected a stop that leaves no file, actual exit status %d and files %v", result.Exit, listFiles())
			}
		})
	}
}

func TestWriteErrorNamesTheTarget(t *testing.T) {
	output := filepath.Join(t.TempDir(), "model.json")
	cmd := process(t, "convert", tempFile(t, "ring.csv", formatRingCSV(1000)), output)
	cmd.Args = append([]string{"sh", "-c", `ulimit -f 8 && exec "$@"`, "sh"}, cmd.Args...)
	cmd.Path = "/bin/sh"
	if text, _ := cmd.CombinedOutput(); string(text) != "crlkit: cannot write "+output+": file too large\n" {
		t.Errorf("expected an error that names %s, actual %q", output, text)
	}
}

func TestTimeLimitIsNamed(t *testing.T) {
	args := []string{"solve", tempFile(t, "ring.csv", formatRingCSV(100)), "--start", "0", "--horizon", "50000", "--time-limit", "1ms"}
	cli(t, args...).exits(4, "Limit reached: time")
	cli(t, append(args, "--json")...).exits(4, `"limit":"time"`)
}

func TestMemoryLimitBoundsResidentMemory(t *testing.T) {
	const limitBytes = 60e6
	for name, test := range map[string]struct {
		stateCount int
		flags      []string
	}{
		"model":             {150_000, []string{"--discount", "0.9"}},
		"planning":          {2000, []string{"--horizon", "100000"}},
		"chance constraint": {100, []string{"--horizon", "40", "--constraint", "P[fuel > 65] <= 0.1", "--eps", "1e-9"}},
	} {
		t.Run(name, func(t *testing.T) {
			args := []string{"solve", tempFile(t, "ring.csv", formatRingCSV(test.stateCount)), "--start", "0", "--memory-limit", "0.06", "--json"}
			c := startCommand(t, "", append(args, test.flags...)...)
			peakBytes := c.measurePeakBytes()
			// A constrained solver may find an answer within the limit.
			if result := c.waitForExit(); result.Exit != 0 || !slices.Contains(test.flags, "--constraint") {
				result.exits(4, `"limit":"memory"`).json()
			}
			if peakBytes == 0 || peakBytes > 1.2*limitBytes {
				t.Errorf("expected a peak of about %g bytes at most, actual %g", limitBytes, peakBytes)
			}
		})
	}
}
