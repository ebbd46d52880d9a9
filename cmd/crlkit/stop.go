package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/files"
)

// The values of the JSON key "limit".
const (
	interruptName   = "interrupt"
	memoryLimitName = "memory"
	timeLimitName   = "time"
	workLimitName   = "work"
)

// stopError is the cause with which the context of a command is cancelled.
type stopError struct{ limitName, message string }

func (e *stopError) Error() string { return e.message }

func (e *stopError) Unwrap() error { return context.Canceled }

// getStopCause returns why a command's context ended, or nil if it has not.
func getStopCause(cmd *cobra.Command) *stopError {
	cause, _ := errors.AsType[*stopError](context.Cause(cmd.Context()))
	return cause
}

// getLimitName returns which limit gave an answer the status limit. The notes name a limit of the solver's own.
func (r *report) getLimitName(notes []string) string {
	mentions := func(words string) bool {
		return slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, words) })
	}
	switch cause := getStopCause(r.cmd); {
	case cause != nil:
		return cause.limitName
	case mentions("memory limit"):
		return memoryLimitName
	case r.flags != nil && r.flags.settings.TimeLimit > 0 && time.Since(r.flags.loadTime) >= r.flags.settings.TimeLimit:
		return timeLimitName
	}
	return workLimitName
}

// newSignalContext returns a context that ends at the first termination signal. The next one ends the process.
func newSignalContext() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() { // listening starts two threads, which a short command should not wait for
		signals := notifySignals()
		cancel(&stopError{interruptName, fmt.Sprintf("stopped by a signal (%v)", <-signals)})
		number := (<-signals).(syscall.Signal)
		files.RemoveAllTemporary()
		os.Exit(128 + int(number)) // as a shell reports a process that the signal ended
	}()
	return ctx
}

// notifySignals diverts the signals that would end the process to a channel.
func notifySignals() chan os.Signal {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // nohup ignores it
		signal.Notify(signals, syscall.SIGHUP)
	}
	return signals
}

// runWithLimits runs a command within its --memory-limit, and reports a stop that leaves no answer.
func runWithLimits(cmd *cobra.Command, run func() error) error {
	limit := &memoryLimit{}
	if flag := cmd.Flags().Lookup("memory-limit"); flag != nil && flag.Changed {
		limit = flag.Value.(*countedValue).Value.(*memoryLimit)
		cmd.SetContext(limit.enforce(cmd.Context(), func(cause *stopError) {
			files.RemoveAllTemporary()
			_ = reportStop(cmd, cause) // it returns exitLimit
			os.Exit(int(exitLimit))
		}))
	}
	err := run()
	limit.release()
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return reportStop(cmd, &stopError{timeLimitName, "the time limit was reached: raise --time-limit"})
	case errors.Is(err, context.Canceled) && getStopCause(cmd) != nil:
		return reportStop(cmd, getStopCause(cmd))
	default:
		return err
	}
}

// reportStop reports a command that was stopped before it had an answer, and returns exitLimit.
func reportStop(cmd *cobra.Command, cause *stopError) error {
	meter.clear()
	fmt.Fprintln(os.Stderr, "crlkit: stopped before there was an answer:", cause)
	if asJSON, _ := cmd.Flags().GetBool("json"); asJSON {
		object := fields{"status": mdp.StatusLimit, "limit": cause.limitName, "value": nil, "notes": []string{cause.message}}
		_ = printJSON(cmd.OutOrStdout(), object) // the error stream has the same report
	}
	return exitLimit
}

// markInterrupted gives the status limit to an iterate whose run was stopped by a signal.
func markInterrupted(cmd *cobra.Command, result *mdp.Result) {
	if result.Status == mdp.StatusUnverified && getStopCause(cmd) != nil {
		result.Status = mdp.StatusLimit
	}
}
