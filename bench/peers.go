package main

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/crlkit/lab/internal/jupyter"
	"github.com/crlkit/lab/internal/linprog"
	"github.com/crlkit/lab/internal/oracle"
)

//go:embed peers/*.py
var scripts embed.FS

// python returns the interpreter that has HiGHS, QuantEcon, NumPy and pandas.
func (b *B) python() string {
	return b.interpreter("CRLKIT_PYTHON", "bench-peers", "python=3.12", "highspy=1.15", "quantecon=0.11", "numpy", "scipy", "pandas")
}

func (b *B) interpreter(variable, name string, packages ...string) string {
	if python := os.Getenv(variable); python != "" {
		return python
	}
	prefix, err := jupyter.CondaPrefix(b.Ctx, os.Stderr, name, packages...)
	b.Must(err)
	if runtime.GOOS == "windows" {
		return filepath.Join(prefix, "python.exe")
	}
	return filepath.Join(prefix, "bin", "python")
}

// Python takes the peer's timing from a script in the peers folder. The script
// reads request as JSON from stdin, times its own work, and prints a JSON object
// with "value", "seconds" and, if it likes, "note".
func (b *B) Python(script string, request any) { b.script(b.python(), script, request) }

// ORTools is Python for a script that needs OR-Tools, whose libraries clash with the other peers'.
func (b *B) ORTools(script string, request any) {
	b.script(b.interpreter("CRLKIT_ORTOOLS_PYTHON", "bench-ortools", "python=3.11", "ortools-python=9.6"), script, request)
}

func (b *B) script(python, name string, request any) {
	source, err := scripts.ReadFile("peers/" + name)
	b.Must(err)
	b.Must(oracle.Python(b.Ctx, python, string(source), request, &b.peer))
}

// HiGHS takes the peer's timing from HiGHS, under the fastest of the given
// settings. With none given it tries those that suit an occupancy program.
// Each is stopped once it has taken longer than the best so far, or than b.PeerTimeout.
// A proof of infeasibility counts as an answer if our answer is NaN.
func (b *B) HiGHS(program *linprog.Program, settings ...oracle.Options) {
	if len(settings) == 0 {
		settings = []oracle.Options{
			{"solver": "ipm", "presolve": "off"},
			{"solver": "simplex", "presolve": "off"},
			{"solver": "simplex", "presolve": "on"},
		}
	}
	hasTimedOut := false
	try := func(options oracle.Options, runs int) {
		limited := oracle.Options{}
		if timeout := cmp.Or(b.peer.Seconds, b.PeerTimeout.Seconds()); timeout > 0 {
			limited["time_limit"] = fmt.Sprint(timeout + 0.01)
		}
		maps.Copy(limited, options)
		answers, err := oracle.HiGHS(b.Ctx, b.python(), limited, slices.Repeat([]*linprog.Program{program}, runs)...)
		b.Must(err)
		for _, a := range answers {
			hasTimedOut = hasTimedOut || a.Status == oracle.TimeLimit
			isAnswer := a.Status == oracle.Optimal || a.Status == oracle.Infeasible && math.IsNaN(b.ours.Value)
			if isAnswer && (b.peer.Seconds == 0 || a.Seconds < b.peer.Seconds) {
				b.peer = timing{a.Value, a.Seconds, describe(options)}
			}
		}
	}
	try(settings[0], 1)
	runs := 1
	if 0 < b.peer.Seconds && b.peer.Seconds < 0.1 { // too short for one run to tell
		runs = 5
	} else {
		settings = settings[1:]
	}
	for _, options := range settings {
		try(options, runs)
	}
	if b.peer.Seconds == 0 && hasTimedOut {
		b.peer = timing{math.NaN(), b.PeerTimeout.Seconds(), "stopped at the timeout"}
	}
	if b.peer.Seconds == 0 {
		b.Must(errors.New("HiGHS found no optimum"))
	}
}

func describe(options oracle.Options) string {
	var settings []string
	for _, name := range slices.Sorted(maps.Keys(options)) {
		settings = append(settings, name+"="+options[name])
	}
	return strings.Join(settings, " ")
}
