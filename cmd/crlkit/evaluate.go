package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/confidence"
)

func evaluateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "evaluate MODEL --policy FILE",
		Short: "Find a policy's exact value, and judge it against constraints",
		Long: `Find a policy's exact value, and judge it against constraints.

The policy is a file from --policy-out, or a CSV table made elsewhere with the columns
state,action and, if needed, probability and step. A broken constraint is an answer:
it is shown as broken, and the exit status is 0. On a model from estimate it gives
intervals too, which hold for a policy that was not chosen on the same log.`,
		Example: `  crlkit evaluate model.csv --start home --discount 0.95 --policy policy.json
  crlkit evaluate model.csv --start home --horizon 20 --policy mine.csv --constraint 'P[fuel > 3] <= 0.05'`,
		Args: arguments("MODEL"),
	}
	path := cmd.Flags().String("policy", "", "the policy's `FILE`, JSON or CSV")
	require(cmd, "policy")
	flags := addModelFlags(cmd)
	out := addReportFlags(cmd, flags)
	settings := &mdp.Settings{}
	addConfidenceFlag(cmd, settings, "of the intervals")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		problem, err := flags.load(args[0])
		if err != nil {
			return err
		}
		policy, err := readPolicy(cmd, *path, problem.Model)
		if err != nil {
			return err
		}
		began := time.Now()
		if err := confidence.Check(problem, settings); err != nil {
			return inFile(args[0], err)
		}
		e, err := confidence.Evaluate(cmd.Context(), problem, policy, settings)
		if err != nil {
			return inFile(*path, err)
		}
		return out.print(e, mdp.StatusUnverified, addEvaluationFields(fields{
			"method": "evaluate", "value": e.Value, "bound": nil, "seconds": time.Since(began).Seconds(),
			"feasible": e.Feasible(), "constraints": out.constraintFields(e.Constraints), "notes": notesOn(problem.Model),
		}, e))
	}
	return cmd
}
