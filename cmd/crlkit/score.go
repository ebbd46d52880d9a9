package main

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crlkit/lab/crlkit/learn"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/view"
	"github.com/crlkit/lab/internal/fault"
)

func scoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "score MODEL",
		Short: "Judge your own learner's checkpoints exactly: gap, violation and regret",
		Long: `Judge your own learner's checkpoints exactly: gap, violation and regret.

The checkpoints are a CSV file that any program may write, with the columns

  samples,state,action,probability      and perhaps seed, method and step

The rows that share their method, seed and samples are the policy that one run held after
that many samples. Without probability, each row is a sure action; step is the step of the
episode, from 1. "crlkit convert MODEL model.csv" shows the labels of states and actions.

The gap is how far the value falls short of the proven optimum. Regret sums it over the
samples, charging each with the next checkpoint's gap, or 0 if that is negative.`,
		Example: `  crlkit score frozenlake-v1 --checkpoints mine.csv
  crlkit score queue-v1 --checkpoints mine.csv --baseline sgda,lagrangian-q --curves-out curves.csv --figure-out figure.pdf`,
		Args: arguments("MODEL"),
	}
	problemFlags, flags := addModelFlags(cmd).withDeterministic(), cmd.Flags()
	checkpoints := flags.String("checkpoints", "", "the CSV `FILE` of policies")
	require(cmd, "checkpoints")
	baselines := flags.StringSlice("baseline", nil, "also run method `M` for as many samples and seeds; may be repeated. One of\n"+strings.Join(learn.Methods(), ", "))
	choices(cmd, "baseline", learn.Methods()...)
	curvesOut := addCurvesOutFlag(cmd)
	figureOut := flags.String("figure-out", "", "save the curves, styled for a journal, to a .pdf, .svg or .png `FILE`")
	out := addReportFlags(cmd, problemFlags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		inputs := append(problemFlags.inputs(args[0]), *checkpoints)
		if err := cmp.Or(checkBaselines(*baselines), checkOutput(*curvesOut, inputs...), checkFigure(*figureOut, *curvesOut, inputs)); err != nil {
			return err
		}
		problem, err := problemFlags.load(args[0])
		if err != nil {
			return err
		}
		result, err := learn.ScoreFile(cmd.Context(), problem, *checkpoints)
		if err != nil {
			return err
		}
		if result.Status == mdp.StatusInfeasible {
			return out.print(result, result.Status, out.resultFields(result.Result))
		}
		curves, err := result.Beside(cmd.Context(), *baselines...)
		if err != nil {
			return err
		}
		markInterrupted(cmd, result.Result)
		saveErr := saveCurves(cmd, *curvesOut, curves)
		if *figureOut != "" {
			saveErr = cmp.Or(saveErr, curves.PlotAll().Journal().Save(*figureOut))
		}
		curves.Notes = notesOn(problem.Model, curves.Notes...)
		object := out.resultFields(result.Result)
		object["runs"], object["notes"] = curveFields(curves), curves.Notes
		return cmp.Or(saveErr, out.print(curves, result.Status, object))
	}
	return cmd
}

func checkBaselines(names []string) error {
	for _, name := range names {
		if !slices.Contains(learn.Methods(), name) {
			return fault.Unknown("baseline", name, learn.Methods())
		}
	}
	return nil
}

// checkFigure is checkOutput for a figure that is saved after the curves.
func checkFigure(path, curves string, inputs []string) error {
	if path == "" {
		return nil
	}
	if filepath.Clean(path) == filepath.Clean(curves) {
		return fault.Input("--curves-out and --figure-out both name %s: give each its own file", path)
	}
	return cmp.Or(view.CheckFormat(path), checkOutput(path, inputs...))
}

// curveFields is runFields with every checkpoint.
func curveFields(curves *learn.Curves) []fields {
	runs := runFields(curves)
	for i, run := range curves.Runs {
		checkpoints := make([]fields, len(run.Checkpoints))
		for k, c := range run.Checkpoints {
			checkpoints[k] = fields{
				"samples": c.Samples, "value": c.Value, "gap": c.Gap, "violation": c.Violation,
				"regret": c.Regret, "cumulative_violation": c.CumulativeViolation, "achieved": append([]float64{}, c.Achieved...),
			}
		}
		runs[i]["method"], runs[i]["checkpoints"] = run.Method, checkpoints
	}
	return runs
}
