package main

import (
	"github.com/spf13/cobra"

	"github.com/crlkit/lab/crlkit/game"
	"github.com/crlkit/lab/internal/fault"
)

const gameFiles = `GAME is a Gambit .nfg file, which is played once, or a CSV table
(state,action1,action2,next,probability,reward1,reward2, then costs), which needs
--start, and --horizon or --discount.`

func gameCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "game GAME",
		Short: "Find a player's security strategy, or an equilibrium that keeps the budgets",
		Long: `Find what player 1 can guarantee, which in a zero-sum game is the game's value.
With anytime or almost-sure constraints, find instead a coarse correlated equilibrium
in which no path breaks a budget.

` + gameFiles,
		Example: `  crlkit game pennies.nfg --nash
  crlkit game game.csv --start home --discount 0.9
  crlkit game game.csv --start home --horizon 6 --constraint 'anytime[fuel1] <= 4' --constraint 'anytime[fuel2] <= 3'`,
		Args: arguments("GAME"),
	}
	flags := addGameFlags(cmd)
	settings := flags.addLimitFlags()
	addToleranceFlag(cmd, &settings.Eps, "eps", "security value that may be given up: an amount `E`, or relative as 0.1%")
	addToleranceFlag(cmd, &settings.Slack, "slack", "how far budgets may be overshot: an amount `E`, or relative as 1% (default 0)")
	player := cmd.Flags().Int("player", 1, "whose security to find: `1 or 2`")
	nash := cmd.Flags().Bool("nash", false, "also list the Nash equilibria of a game that is played once")
	cmd.MarkFlagsMutuallyExclusive("constraint", "player")
	cmd.MarkFlagsMutuallyExclusive("constraint", "nash")
	out := addReportFlags(cmd, flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		problem, err := flags.loadGame(args[0])
		if err != nil {
			return err
		}
		if len(problem.Constraints) > 0 {
			e, err := game.Constrained(cmd.Context(), problem, settings)
			if err != nil {
				return inFile(args[0], err)
			}
			object := out.resultFields(e.Result)
			object["values"] = []float64{e.Values[0], e.Values[1]}
			return out.print(e, e.Status, object)
		}
		g, err := game.Security(cmd.Context(), problem, *player, settings)
		if err != nil {
			return inFile(args[0], err)
		}
		card := g.Card()
		object := fields{
			"method": g.Method, "value": g.Value, "bound": g.Bound, "seconds": g.Seconds,
			"constraints": []fields{}, "notes": notesOn(problem.Game.Model, g.Notes...),
		}
		if state, ok := onlyStart(problem); ok && g.Strategy != nil {
			object["strategy"], _ = g.Strategy.Probabilities(1, state) // none in a terminal state
		}
		if *nash {
			equilibria, err := oneShotEquilibria(cmd, problem)
			if err != nil {
				return inFile(args[0], err)
			}
			card.Table("Nash equilibria", equilibria.Table().Limit(100))
			object["equilibria"] = equilibriumFields(equilibria)
		}
		return out.print(card, g.Status, object)
	}
	return cmd
}

// addGameFlags is addProblemFlags for a game, in which each player maximises its own reward.
func addGameFlags(cmd *cobra.Command) *problemFlags {
	flags := addProblemFlags(cmd)
	cobra.CheckErr(cmd.Flags().MarkHidden("reward"))
	cobra.CheckErr(cmd.Flags().MarkHidden("minimize"))
	return flags
}

// loadGame reads GAME and applies the flags.
func (f *problemFlags) loadGame(path string) (game.Problem, error) {
	if err := f.parse(); err != nil {
		return game.Problem{}, err
	}
	if f.given.Minimize || f.given.Reward != "" {
		return game.Problem{}, fault.Input("in a game the players maximise reward1 and reward2: leave out --reward and --minimize, and rename or negate the columns")
	}
	stated, err := game.Load(f.cmd.Context(), path)
	if err != nil {
		return stated, err
	}
	p, err := f.apply(stated.Joint(1))
	return game.Problem{
		Game: stated.Game, Start: p.Start, Discount: p.Discount, Horizon: p.Horizon,
		Normalize: p.Normalize, Until: p.Until, Constraints: p.Constraints,
	}, err
}

// onlyStart returns the state in which play starts, if that is certain.
func onlyStart(problem game.Problem) (string, bool) {
	weights, err := problem.Start.Weights(problem.Game.Model)
	if err != nil || len(weights) != 1 {
		return "", false
	}
	return problem.Game.Model.States.Name(weights[0].Index), true
}

func oneShotEquilibria(cmd *cobra.Command, problem game.Problem) (game.Equilibria, error) {
	state, ok := onlyStart(problem)
	if !ok || problem.Horizon != 1 {
		return nil, fault.Input("--nash is for a game that is played once: give one --start state and --horizon 1")
	}
	m, err := problem.Game.Matrix(state)
	if err != nil {
		return nil, err
	}
	return m.Nash(cmd.Context())
}

func equilibriumFields(equilibria game.Equilibria) (list []fields) {
	for _, e := range equilibria {
		list = append(list, fields{"player1": byName(e.Game.Rows, e.X), "player2": byName(e.Game.Columns, e.Y), "values": e.Values})
	}
	return list
}

func byName(actions []string, mix []float64) fields {
	played := fields{}
	for i, p := range mix {
		if p > 0 {
			played[actions[i]] = p
		}
	}
	return played
}
