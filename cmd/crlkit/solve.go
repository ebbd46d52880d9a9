package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crlkit/lab/crlkit"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/modelio"
	"github.com/crlkit/lab/crlkit/solve"
)

func solveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "solve MODEL",
		Short: "Find the best policy that meets the constraints, with a proven bound",
		Long: `Find the best policy that meets the constraints, with a proven bound.

MODEL is a CSV table (state,action,next,probability,reward, then costs), Gymnasium's or
crlkit's JSON, NumPy's .npz or Storm's .drn, any of them gzipped, or a name from
"crlkit benchmarks". Flags override what it states. The start, and a discount or a horizon,
must be stated by one or the other.`,
		Example: `  crlkit solve model.csv --start home --discount 0.95 --constraint 'E[fuel] <= 3'
  crlkit solve model.csv --start uniform --horizon 20 --constraint 'anytime[fuel] <= 3' --policy-out policy.json
  crlkit solve robot.drn --discount 1 --reward time --minimize --until goal --json
  crlkit solve lake.drn --discount 0.99 --constraint 'P[reach hole] <= 0.05'`,
		Args: arguments("MODEL"),
	}
	flags := addModelFlags(cmd).withDeterministic()
	settings := flags.addLimitFlags()
	addToleranceFlag(cmd, &settings.Eps, "eps", "value that may be given up: an amount `E`, or relative as 0.1%")
	addToleranceFlag(cmd, &settings.Slack, "slack", "how far budgets may be overshot: an amount `E`, or relative as 1% (default 0)")
	cmd.Flags().StringVar(&settings.Method, "method", "", "`M`, one of "+strings.Join(solve.Methods(), ", ")+" (default: by the constraints)")
	choices(cmd, "method", solve.Methods()...)
	addConfidenceFlag(cmd, settings, "of the intervals, and of keeping the true budgets")
	policyOut, out := addPolicyOutFlag(cmd), addReportFlags(cmd, flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkOutput(*policyOut, flags.inputs(args[0])...); err != nil {
			return err
		}
		problem, err := flags.load(args[0])
		if err != nil {
			return err
		}
		result, err := crlkit.Solve(cmd.Context(), problem, settings)
		if err != nil {
			return inFile(args[0], err)
		}
		markInterrupted(cmd, result)
		saveErr := savePolicy(cmd, *policyOut, result)
		return cmp.Or(saveErr, out.print(result, result.Status, out.resultFields(result)))
	}
	return cmd
}

func addPolicyOutFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("policy-out", "", "save the policy to a `FILE`: .json for any policy, .csv for one without memory")
}

// savePolicy writes a result's policy if a path is given, even after an interrupt.
func savePolicy(cmd *cobra.Command, path string, result *mdp.Result) error {
	if path == "" {
		return nil
	}
	if result.Policy == nil {
		result.Notes = append(result.Notes, "there is no policy, so "+path+" was not written")
		return nil
	}
	return modelio.WritePolicy(context.WithoutCancel(cmd.Context()), path, result.Problem, result.Policy)
}
