package main

import (
	"github.com/spf13/cobra"

	"github.com/crlkit/lab/crlkit/modelio"
	"github.com/crlkit/lab/crlkit/view"
)

func convertCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert IN OUT",
		Short: "Write a model, or a whole problem, in another format",
		Long: `Write a model, or a whole problem, in another format.

OUT's extension picks the format, and .gz after it compresses:
  .json        any model, with the problem
  .npz, .drn   with the problem, but no dynamics by step and no random rewards or costs
  .csv         any model, without the problem
  .mps         the occupancy linear program, for another solver to check

What neither IN nor the flags state stays unstated. A format that cannot hold the model refuses it.`,
		Example: `  crlkit convert lake.json lake.csv
  crlkit convert model.csv problem.json --start home --discount 0.95 --constraint 'E[fuel] <= 3'
  crlkit convert problem.json problem.mps`,
		Args: arguments("IN", "OUT"),
	}
	flags := addModelFlags(cmd).withDeterministic()
	out := addReportFlags(cmd, flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkOutput(args[1], flags.inputs(args[0])...); err != nil {
			return err
		}
		problem, err := flags.load(args[0])
		if err != nil {
			return err
		}
		notes, err := modelio.Write(cmd.Context(), args[1], problem)
		if err != nil {
			return inFile(args[0], err)
		}
		m := problem.Model
		notes = notesOn(m, notes...)
		card := view.NewCard("Wrote "+args[1], "").Fact("states", m.States.Len()).Fact("outcomes", len(m.Next))
		card.Notes(notes...)
		return out.print(card, "written", fields{"file": args[1], "states": m.States.Len(), "outcomes": len(m.Next), "notes": notes})
	}
	return cmd
}
