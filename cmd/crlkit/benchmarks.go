package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/crlkit/lab/crlkit"
	"github.com/crlkit/lab/crlkit/mdp"
)

func benchmarksCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "benchmarks",
		Short: "List the named models, with their budgets and proven optima",
		Long: `List the named models, with their budgets and proven optima.

A name stands for MODEL in any command, and states the whole problem; flags override it.
What a versioned name means never changes. garnet-v1:7 is the random model with the seed 7.`,
		Example: `  crlkit benchmarks
  crlkit solve frozenlake-v1
  crlkit convert garnet-v1:7 garnet.json`,
		Args: arguments(),
	}
	out := addReportFlags(cmd, nil)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		catalog, err := crlkit.Benchmarks(cmd.Context())
		if err != nil {
			return err
		}
		status, list := mdp.StatusOptimal, []fields{}
		for _, entry := range catalog.Entries {
			solution, p := entry.Solution, entry.Solution.Problem
			if solution.Status != mdp.StatusOptimal {
				status = solution.Status
			}
			list = append(list, fields{
				"name": entry.Benchmark.Name, "summary": entry.Benchmark.Summary, "states": p.Model.States.Len(), "pairs": len(p.Model.Action),
				"discount": cmp.Or(p.Discount, 1), "horizon": p.Horizon, "normalize": p.Normalize,
				"constraints": out.constraintFields(solution.Constraints), "optimum": solution.Value,
			})
		}
		return out.print(catalog, status, fields{"benchmarks": list})
	}
	return cmd
}
