package main

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/crlkit/lab/crlkit/estimate"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/modelio"
	"github.com/crlkit/lab/internal/confidence"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/table"
)

// estimation is a run of the estimate command.
type estimation struct {
	settings                  estimate.Settings
	out, countsOut, policyOut string
	problem                   *problemFlags
	report                    *report
}

func estimateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "estimate LOG --out MODEL",
		Short: "Make a model, with its uncertainty, from a log of transitions",
		Long: `Make a model, with its uncertainty, from a log of transitions.

LOG is a CSV table with a row for each step: episode,state,action,next,reward, then any costs,
and perhaps terminated and truncated. Actions tried too rarely are left out, and a state with
no action left is valued at the worst that the log shows.

MODEL.json keeps the start and the episodes, so solve gives intervals on it and keeps a margin
on each budget. MODEL.csv holds the pessimistic point model alone. With a discount or a horizon,
the summary also gives the logged policy's value and costs.`,
		Example: `  crlkit estimate log.csv --out model.json
  crlkit solve model.json --discount 0.95 --constraint 'E[fuel] <= 3'
  crlkit estimate visits.csv --out model.json --episode-column patient --reward-column survived --terminal discharged`,
		Args: arguments("LOG"),
	}
	e, flags := &estimation{}, cmd.Flags()
	flags.StringVar(&e.out, "out", "", "the `MODEL` to write: .json with the episodes, or .csv without")
	require(cmd, "out")
	flags.IntVar(&e.settings.MinCount, "min-count", estimate.DefaultMinCount, "leave out an action tried fewer than `N` times in a state")
	flags.StringArrayVar(&e.settings.Terminal, "terminal", nil, "a `STATE` that ends an episode; may be repeated")
	c := &e.settings.Columns
	own := []*string{&c.Episode, &c.State, &c.Action, &c.Next, &c.Reward, &c.Terminated, &c.Truncated, &c.Step}
	for i, name := range []string{"episode", "state", "action", "next", "reward", "terminated", "truncated", "step"} {
		flags.StringVar(own[i], name+"-column", "", "the log's own `NAME` for the column "+strconv.Quote(name))
	}
	flags.StringArrayVar(&e.settings.Ignore, "ignore-column", nil, "the `NAME` of a column that is not a cost; may be repeated")
	flags.StringVar(&e.countsOut, "counts-out", "", "save the count of each state and action to a CSV `FILE`")
	flags.StringVar(&e.policyOut, "policy-out", "", "save the logged policy to a `FILE`, .csv or .json")
	e.problem = addProblemFlags(cmd)
	e.report = addReportFlags(cmd, e.problem)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return e.run(cmd.Context(), args[0]) }
	return cmd
}

// check finds what it can before a long read.
func (e *estimation) check(log string) error {
	if e.settings.MinCount < 1 {
		return fault.Input("--min-count is %d: it must be at least 1", e.settings.MinCount)
	}
	if e.out == "" {
		return fault.Input("--out is empty: name the model to write, such as model.json")
	}
	outputs := []string{e.out, e.countsOut, e.policyOut}
	for i, path := range outputs {
		if err := checkOutput(path, e.problem.inputs(log)...); err != nil {
			return err
		}
		if path != "" && slices.ContainsFunc(outputs[:i], func(other string) bool { return filepath.Clean(other) == filepath.Clean(path) }) {
			return fault.Input("%s is named for two outputs, and one would be lost: give each its own file", path)
		}
	}
	return e.problem.parse()
}

func (e *estimation) run(ctx context.Context, log string) error {
	if err := e.check(log); err != nil {
		return err
	}
	began := time.Now()
	found, err := estimate.FromFile(ctx, log, &e.settings)
	if err != nil {
		return err
	}
	seconds := time.Since(began).Seconds()
	problem, err := e.problem.apply(mdp.Problem{Model: found.Model})
	if err != nil {
		return err
	}
	// The file may be solved under any discount or horizon, so only the directions of the problem go into it.
	problem.Model = confidence.Pessimistic(mdp.Problem{Model: found.Model, Reward: problem.Reward, Minimize: problem.Minimize, Constraints: problem.Constraints})
	notes, err := e.write(ctx, found, problem)
	if err != nil {
		return inFile(log, err)
	}
	card, object := found.Card().Fact("written to", e.out), estimateFields(found)
	if problem.Discount > 0 || problem.Horizon > 0 {
		if logged, err := found.Logged(ctx, problem); err != nil {
			notes = append(notes, "the logged policy has no value: "+err.Error())
		} else {
			card.Table("The logged policy on the model, with 95% intervals", logged.Table())
			for k, signal := range object["logged"].([]fields) {
				signal["total"], signal["interval"] = logged.Totals[k], intervalField(logged.Intervals[k])
			}
		}
	}
	card.Notes(notes...)
	object["file"], object["seconds"], object["notes"] = e.out, seconds, notesOn(found.Model, notes...)
	return e.report.print(card, "written", object)
}

func (e *estimation) write(ctx context.Context, found *estimate.Estimate, problem mdp.Problem) (notes []string, err error) {
	if notes, err = modelio.Write(ctx, e.out, problem); err == nil && e.policyOut != "" {
		err = modelio.WritePolicy(ctx, e.policyOut, problem, found.Policy)
	}
	if err != nil || e.countsOut == "" {
		return notes, err
	}
	return notes, table.Write(ctx, e.countsOut, []string{"state", "action", "count", "kept"}, func(w *table.Writer) error {
		for _, p := range found.Pairs {
			w.Label(p.State, p.Action).Int(p.Count).Label(strconv.FormatBool(p.Kept)).End()
		}
		return nil
	})
}

func estimateFields(found *estimate.Estimate) fields {
	m, unknown := found.Model, []string{}
	for _, state := range m.Episodes.Unknown {
		unknown = append(unknown, m.States.Name(int(state)))
	}
	var logged []fields
	for k, signal := range m.Signals {
		logged = append(logged, fields{"signal": signal, "per_episode": found.PerEpisode[k]})
	}
	return fields{
		"rows": m.Episodes.Rows, "episodes": m.Episodes.Count, "ended": found.Ended, "left_out": m.Episodes.LeftOut,
		"states": m.States.Len(), "outcomes": len(m.Next), "unknown": unknown, "pairs": found.Pairs, "logged": logged,
	}
}
