package main

import (
	"cmp"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/sweep"
)

func sweepCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep JOBS",
		Short: "Run a table of jobs on all cores, into one table of results",
		Long: `Run a table of jobs on all cores, into one table of results.

JOBS is a CSV file. Its columns are "model" and any flags of solve and learn. A cell may list
alternatives, as 2|3|4 or 0..9, and its row makes a job of each combination. {budget} stands
for the value in a column of that name, and ; separates constraints. Files are found from the
folder of JOBS.

  model,start,discount,constraint,budget,method,samples,seed
  model.csv,home,0.9,E[fuel] <= {budget},2|3|4,occupancy|sgda,1e6,0..9

The results go to DIR/results.csv. A job that fails does not stop the rest. Running the command
again runs only the jobs that are new, changed, unfinished or failed.`,
		Example: `  crlkit sweep jobs.csv --out results
  crlkit sweep jobs.csv --out results --shard 2/8`,
		Args: arguments("JOBS"),
	}
	settings, flags := sweep.Settings{}, cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&settings.Out, "out", "", "the folder `DIR` for the results, and for the journal that a sweep resumes from")
	require(cmd, "out")
	flags.Func("shard", "run only share `I/N` of the jobs; the last share to finish completes the table", func(text string) (err error) {
		settings.Shard, err = sweep.ParseShard(text)
		return err
	})
	addCountFlag(cmd, &settings.Workers, "workers", "the number `N` of jobs that run at once (default: one for each core)")
	out := addReportFlags(cmd, nil)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if settings.Out == "" {
			return fault.Input("--out is empty: name a folder for the results")
		}
		self, err := os.Executable()
		if err != nil {
			return err
		}
		settings.Program = []string{self, workerName}
		jobs, err := sweep.Read(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		summary, err := sweep.Run(cmd.Context(), jobs, settings)
		if err != nil {
			return err
		}
		return printSweep(out, summary)
	}
	return cmd
}

func printSweep(out *report, s *sweep.Summary) error {
	status, exit := mdp.Status("done"), error(nil)
	switch {
	case s.Stopped:
		status = mdp.StatusLimit
	case slices.ContainsFunc(s.Failures, func(f sweep.Failure) bool { return !f.BadInput }):
		status, exit = sweep.Failed, exitFailure
	case len(s.Failures) > 0:
		status, exit = sweep.Failed, exitBadInput
	}
	for i, f := range s.Failures {
		s.Failures[i].Error = printable(f.Error)
	}
	return cmp.Or(out.print(s, status, fields{"results": s.Results, "jobs": s.Statuses, "ran": s.Ran, "reused": s.Reused}), exit)
}
