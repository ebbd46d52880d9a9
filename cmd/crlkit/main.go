// Command crlkit solves constrained MDPs and starts the notebook course.
//
// Each subcommand lives in its own file and is listed in commands. They share
// the PROBLEM flags (problem.go), the output (report.go) and the progress bar.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/progress"
)

// commands lists the subcommands by name.
func commands() map[string]func() *cobra.Command {
	return map[string]func() *cobra.Command{
		"attack":     attackCommand,
		"benchmarks": benchmarksCommand,
		"convert":    convertCommand,
		"defend":     defendCommand,
		"estimate":   estimateCommand,
		"evaluate":   evaluateCommand,
		"game":       gameCommand,
		"inception":  inceptionCommand,
		"kernel":     kernelCommand,
		"lab":        labCommand,
		"learn":      learnCommand,
		"score":      scoreCommand,
		"solve":      solveCommand,
		"sweep":      sweepCommand,
		workerName:   workerCommand,
	}
}

// rootCommand holds only the subcommand that args name, which starts sooner. Help and completion need them all.
func rootCommand(args []string) *cobra.Command {
	root := &cobra.Command{
		Use:   "crlkit",
		Short: "Reinforcement learning that must stay safe",
		Long: `Reinforcement learning that must stay safe.

Exit status: 0 answered, 1 failure, 2 bad input or usage, 3 infeasible, 4 limit.
Ctrl-C stops a computation and prints its best answer so far; a second one quits.`,
		Example: `  crlkit lab
  crlkit solve model.csv --start home --discount 0.95 --constraint 'E[fuel] <= 3'`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	all := commands()
	if len(args) > 0 && all[args[0]] != nil {
		root.AddCommand(all[args[0]]())
		return root
	}
	for _, build := range all {
		root.AddCommand(build())
	}
	return root
}

// exitStatus is returned by a command that has printed its answer and must not exit with 0.
type exitStatus int

const (
	exitFailure exitStatus = iota + 1
	exitBadInput
	exitInfeasible
	exitLimit
)

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func main() {
	delayFirstCollection()
	os.Exit(int(execute()))
}

func execute() exitStatus {
	root, started := rootCommand(os.Args[1:]), false
	prepare(root, &started)
	cmd, err := root.ExecuteContextC(progress.With(newSignalContext(), meter.show))
	meter.clear()
	if status, answered := errors.AsType[exitStatus](err); answered || err == nil {
		return status
	}
	fmt.Fprintln(os.Stderr, "crlkit:", printable(err.Error()))
	switch {
	case !started:
		fmt.Fprintf(os.Stderr, "Usage: %s\nSee '%s --help'.\n", cmd.UseLine(), cmd.CommandPath())
		return exitBadInput
	case errors.Is(err, fault.ErrInput):
		return exitBadInput
	}
	return exitFailure
}

// prepare makes every command record that it started: any earlier error is one of usage.
func prepare(cmd *cobra.Command, started *bool) {
	if work := cmd.RunE; work != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if err := checkRepeatedFlags(cmd); err != nil {
				return err
			}
			*started = true
			return runWithLimits(cmd, func() error { return work(cmd, args) })
		}
	} else if cmd.HasParent() && !cmd.Runnable() { // cobra lets a group ignore an unknown subcommand
		cmd.Args = cobra.NoArgs
		cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	}
	cmd.SetFlagErrorFunc(suggestFlag)
	cmd.InitDefaultHelpFlag()
	cmd.Flags().VisitAll(countOccurrences)
	for _, child := range cmd.Commands() {
		prepare(child, started)
	}
}
