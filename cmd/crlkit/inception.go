package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/crlkit/lab/crlkit/inception"
)

func inceptionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inception GAME",
		Short: "Find the best lie that player 2 can tell about its own rewards",
		Long: `Find the belief that is best for player 2, the attacker, to plant in player 1, the victim,
and the fake reward that plants it. The status is optimal only if that is proven.
Otherwise the best fake found comes with a bound.

` + gameFiles,
		Example: `  crlkit inception game.nfg --sets
  crlkit inception game.csv --start hall --horizon 2 --fake-out fake.csv`,
		Args: arguments("GAME"),
	}
	var settings inception.Settings
	flags := addGameFlags(cmd)
	limits := flags.addLimitFlags()
	cobra.CheckErr(cmp.Or(cmd.Flags().MarkHidden("constraint"), cmd.Flags().MarkHidden("memory-limit")))
	cmd.Flags().BoolVar(&settings.Sets, "sets", false, "search sets of columns, not only single ones")
	cmd.Flags().Float64Var(&settings.Radius, "radius", 0, "the victim thinks that each published reward may be off by `R`")
	cmd.Flags().StringVar(&settings.Method, "method", inception.Search, "`M`: search, or stagewise for the polynomial method alone")
	choices(cmd, "method", inception.Search, inception.Stagewise)
	addToleranceFlag(cmd, &settings.Eps, "eps", "attacker's value that may be given up: an amount `E`, or relative as 0.1%")
	fakeOut := cmd.Flags().String("fake-out", "", "save the fake reward to a CSV `FILE`: step,state,action2,reward2")
	out := addReportFlags(cmd, flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkOutput(*fakeOut, flags.inputs(args[0])...); err != nil {
			return err
		}
		problem, err := flags.loadGame(args[0])
		if err != nil {
			return err
		}
		settings.TimeLimit = limits.TimeLimit
		r, err := inception.Attack(cmd.Context(), problem, &settings)
		if err != nil {
			return inFile(args[0], err)
		}
		var saveErr error
		if *fakeOut != "" && r.Belief != nil {
			saveErr = r.SaveReward(context.WithoutCancel(cmd.Context()), *fakeOut)
		}
		object := fields{
			"method": r.Method, "attacker": r.Attacker, "victim": r.Victim, "bound": r.Bound,
			"honest": r.Honest, "gain": r.Gain(), "seconds": r.Seconds,
			"constraints": []fields{}, "notes": notesOn(problem.Game.Model, r.Notes...),
		}
		if state, ok := onlyStart(problem); ok && r.Belief != nil {
			object["fake"], _ = r.Belief.Columns(1, state) // none in a terminal state
		}
		return cmp.Or(saveErr, out.print(r, r.Status, object))
	}
	return cmd
}
