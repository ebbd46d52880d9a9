package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/crlkit/lab/crlkit/attack"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
)

func defendCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "defend MODEL --powers FILE",
		Short: "Find the policy that stands up best to an attacker with given powers",
		Long: "Find the policy that stands up best to an attacker with given powers.\n\n" + powersHelp + `

Observation attacks and --max-manipulations make defense NP-hard, and are refused
unless --method search is given, which tries every policy of a tiny problem.`,
		Example: `  crlkit defend model.csv --start home --horizon 20 --powers powers.csv --policy-out robust.json`,
		Args:    arguments("MODEL"),
	}
	threat := addThreatFlags(cmd)
	method := cmd.Flags().String("method", "game", "`M`: game, or search to try every deterministic Markov policy")
	choices(cmd, "method", "game", "search")
	flags := addModelFlags(cmd)
	settings, policyOut, out := flags.addLimitFlags(), addPolicyOutFlag(cmd), addReportFlags(cmd, flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		defend := attack.Defend
		if *method == "search" {
			defend = attack.Search
		} else if *method != "game" {
			return fault.Unknown("method", *method, []string{"game", "search"})
		}
		if err := checkOutput(*policyOut, append(flags.inputs(args[0]), threat.powers)...); err != nil {
			return err
		}
		problem, err := threat.load(flags, args[0], *policyOut)
		if err != nil {
			return err
		}
		d, err := defend(cmd.Context(), problem, threat.Threat, settings)
		if err != nil {
			return err
		}
		saved := &mdp.Result{Problem: problem, Policy: d.Policy}
		saveErr := cmp.Or(savePolicy(cmd, *policyOut, saved), threat.save(d.Robust, &saved.Notes))
		d.Notes = notesOn(problem.Model, append(d.Notes, saved.Notes...)...)
		object := fields{
			"method": d.Method, "class": d.Class, "victim": d.Defended, "attacker": d.Attacker,
			"clean": d.Clean, "attacked": d.Attacked, "bound": nil, "seconds": d.Seconds,
			"constraints": []fields{}, "notes": d.Notes,
		}
		if d.Status != mdp.StatusLimit {
			object["bound"] = d.Bound
		}
		return cmp.Or(saveErr, out.print(d, d.Status, object))
	}
	return cmd
}
