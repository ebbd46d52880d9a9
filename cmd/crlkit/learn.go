package main

import (
	"cmp"
	"context"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crlkit/lab/crlkit/learn"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/table"
)

func learnCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "learn MODEL",
		Short: "Learn a policy from samples, and judge the last iterate exactly",
		Long: `Learn a policy from samples, and judge the last iterate exactly.

The learner sees only samples of MODEL, never its probabilities. The value and costs shown are
the exact ones of the policy that it ends with, which may break a constraint; the bound is the
true optimum. With several seeds they are those of the first.`,
		Example: `  crlkit learn model.csv --start uniform --discount 0.9 --constraint 'E[fuel] <= 3' --samples 1e8
  crlkit learn model.csv --start uniform --discount 0.9 --samples 1e7 --seeds 10 --curves-out curves.csv`,
		Args: arguments("MODEL"),
	}
	problemFlags, settings, flags := addModelFlags(cmd), &learn.Settings{}, cmd.Flags()
	addCountFlag(cmd, &settings.Samples, "samples", "the `N` samples that a run may draw, such as 1e8")
	require(cmd, "samples")
	flags.Uint64Var(&settings.Seed, "seed", 0, "seed `K` of the first run")
	flags.StringVar(&settings.Method, "method", learn.Methods()[0], "`M`, one of "+strings.Join(learn.Methods(), ", "))
	choices(cmd, "method", learn.Methods()...)
	addCountFlag(cmd, &settings.Seeds, "seeds", "the number `N` of runs, in parallel (default 1)")
	flags.Float64Var(&settings.Batch, "batch", 0, "mean number `B` of samples of each pair in a step (default: growing from 2)")
	addTimeLimitFlag(cmd, &settings.TimeLimit)
	curvesOut := addCurvesOutFlag(cmd)
	policyOut, out := addPolicyOutFlag(cmd), addReportFlags(cmd, problemFlags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		inputs := problemFlags.inputs(args[0])
		if err := cmp.Or(checkOutput(*policyOut, inputs...), checkOutput(*curvesOut, inputs...)); err != nil {
			return err
		}
		switch *curvesOut {
		case "":
			settings.Checkpoints = 1
		case *policyOut:
			return fault.Input("--curves-out and --policy-out both name %s: give each its own file", *curvesOut)
		}
		problem, err := problemFlags.load(args[0])
		if err != nil {
			return err
		}
		result, err := learn.Learn(cmd.Context(), problem, settings)
		if err != nil {
			return inFile(args[0], err)
		}
		markInterrupted(cmd, result.Result)
		saveErr := cmp.Or(savePolicy(cmd, *policyOut, result.Result), saveCurves(cmd, *curvesOut, result.Curves))
		object := out.resultFields(result.Result)
		object["runs"] = runFields(result.Curves)
		return cmp.Or(saveErr, out.print(result, result.Status, object))
	}
	return cmd
}

// addCountFlag adds a flag for a whole number above 0, which may be written as 1e8.
func addCountFlag(cmd *cobra.Command, count *int, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) error {
		x, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
		if err != nil || !(x >= 1 && x <= 1e15) || x != math.Trunc(x) {
			return errors.New("give a whole number from 1 to 1e15")
		}
		*count = int(x)
		return nil
	})
}

func runFields(curves *learn.Curves) []fields {
	list := make([]fields, len(curves.Runs))
	for i, run := range curves.Runs {
		last := run.Last()
		list[i] = fields{"seed": run.Seed, "samples": run.Samples, "value": last.Value, "violation": last.Violation}
	}
	return list
}

func addCurvesOutFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("curves-out", "", "save each run's exact value, gap, violation and regret against samples to a CSV `FILE`")
}

// saveCurves writes the checkpoints if a path is given and there are any, even after an interrupt.
func saveCurves(cmd *cobra.Command, path string, curves *learn.Curves) error {
	if path == "" || len(curves.Runs) == 0 {
		return nil
	}
	return table.WriteFrame(context.WithoutCancel(cmd.Context()), path, curves.Frame())
}
