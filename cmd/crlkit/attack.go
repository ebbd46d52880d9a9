package main

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crlkit/lab/crlkit/attack"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/table"
)

const powersHelp = `The powers are a CSV table with the columns surface,state,from,to. In the true state
"state" the attacker may replace "from" by "to" on that surface: state, observation,
action or reward. * is "any". Leaving things alone is always allowed.`

func attackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "attack MODEL --powers FILE",
		Short: "Find the worst that an attacker with given powers can do to a policy",
		Long: "Find the worst that an attacker with given powers can do to a policy.\n\n" + powersHelp + `

Without --policy the victim plays its optimal policy. Constraints are judged under the attack.`,
		Example: `  crlkit attack model.csv --start home --horizon 20 --powers powers.csv
  crlkit attack model.csv --start home --discount 0.9 --powers powers.csv --policy policy.json --max-manipulations 2`,
		Args: arguments("MODEL"),
	}
	threat := addThreatFlags(cmd)
	policyPath := cmd.Flags().String("policy", "", "the victim's policy `FILE`, JSON or CSV (default: its optimal policy)")
	flags := addModelFlags(cmd).withDeterministic()
	settings, out := flags.addLimitFlags(), addReportFlags(cmd, flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		problem, err := threat.load(flags, args[0], *policyPath)
		if err != nil {
			return err
		}
		var victim *mdp.Policy
		if cmd.Flags().Changed("policy") {
			if victim, err = readPolicy(cmd, *policyPath, problem.Model); err != nil {
				return err
			}
		}
		r, err := attack.Solve(cmd.Context(), problem, victim, threat.Threat, settings)
		if err != nil {
			return err
		}
		r.Notes = notesOn(problem.Model, r.Notes...)
		saveErr := threat.save(r, &r.Notes)
		return cmp.Or(saveErr, out.print(r, r.Status, fields{
			"method": r.Method, "victim": r.Attacked, "attacker": r.Attacker, "clean": r.Clean, "shown": r.Shown,
			"bound": r.Bound, "seconds": r.Seconds, "constraints": out.constraintFields(r.Constraints), "notes": r.Notes,
		}))
	}
	return cmd
}

// threatFlags describe an attacker, and where to save what it does.
type threatFlags struct {
	attack.Threat
	cmd                         *cobra.Command
	powers, attackOut, harmsOut string
}

func addThreatFlags(cmd *cobra.Command) *threatFlags {
	f, flags := &threatFlags{cmd: cmd}, cmd.Flags()
	flags.StringVar(&f.powers, "powers", "", "the attacker's powers, a CSV `FILE`")
	flags.StringVar(&f.Reward, "attacker-reward", "", "`COLUMN` that the attacker maximises (default: what the victim loses)")
	flags.IntVar(&f.MaxManipulations, "max-manipulations", 0, "allow at most `N` manipulations in an episode (default: no limit)")
	flags.StringVar(&f.attackOut, "attack-out", "", "save the manipulations to a CSV `FILE`")
	flags.StringVar(&f.harmsOut, "harms-out", "", "save the states, ranked by harm, to a CSV `FILE`")
	require(cmd, "powers")
	return f
}

// load reads the powers and the model. others are the command's further files, which must not be written over.
func (f *threatFlags) load(flags *problemFlags, model string, others ...string) (problem mdp.Problem, err error) {
	if f.cmd.Flags().Changed("max-manipulations") && f.MaxManipulations < 1 {
		return problem, fault.Input("--max-manipulations is %d: it must be at least 1", f.MaxManipulations)
	}
	taken := slices.Concat(flags.inputs(model), others, []string{f.powers})
	for _, path := range []string{f.attackOut, f.harmsOut} {
		if err := checkOutput(path, taken...); err != nil {
			return problem, err
		}
		if path != "" && slices.Contains(taken, path) {
			return problem, fault.Input("%s is named twice: give each output a file of its own", path)
		}
		taken = append(taken, path)
	}
	if f.Powers, err = attack.ReadPowers(f.cmd.Context(), f.powers); err != nil {
		return problem, err
	}
	return flags.load(model, f.Reward)
}

func (f *threatFlags) save(r *attack.Result, notes *[]string) error {
	if r.Status != mdp.StatusOptimal {
		if f.attackOut+f.harmsOut != "" {
			*notes = append(*notes, "there is no attack, so none was saved")
		}
		return nil
	}
	return cmp.Or(saveAttack(f.cmd.Context(), f.attackOut, r), saveHarms(f.cmd.Context(), f.harmsOut, r))
}

func saveAttack(ctx context.Context, path string, r *attack.Result) error {
	if path == "" {
		return nil
	}
	return table.Write(ctx, path, []string{"step", "surface", "state", "from", "to", "times", "memory", "left"}, func(w *table.Writer) error {
		made, err := r.Manipulations(ctx)
		for _, m := range made {
			if w.Int(m.Step).Label(string(m.Surface), m.State, m.From, m.To).Number(m.Times).Int(m.Memory); r.Threat.MaxManipulations > 0 {
				w.Int(m.Left).End()
			} else {
				w.Blank().End()
			}
		}
		return err
	})
}

func saveHarms(ctx context.Context, path string, r *attack.Result) error {
	if path == "" {
		return nil
	}
	return table.Write(ctx, path, []string{"state", "loss", "manipulations"}, func(w *table.Writer) error {
		harms, err := r.Harms(ctx)
		for _, harm := range harms {
			w.Label(harm.State).Number(harm.Loss, harm.Manipulations).End()
		}
		return err
	})
}
