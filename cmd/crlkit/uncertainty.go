package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/crlkit/lab/crlkit/mdp"
)

// addConfidenceFlag adds --confidence, which accepts 0.9 and 90%.
func addConfidenceFlag(cmd *cobra.Command, settings *mdp.Settings, usage string) {
	cmd.Flags().Func("confidence", "for a model from estimate: the `LEVEL` "+usage+" (default 0.95; 0 takes the estimate for the truth)", func(text string) error {
		level, err := mdp.ParseTolerance(text)
		if err != nil || level.Amount >= 1 {
			return errors.New("give a level below 1, such as 0.95 or 95%, or 0 for none")
		}
		if settings.Confidence = level.Amount; level.Amount == 0 {
			settings.Confidence = mdp.PlainEstimate
		}
		return nil
	})
}

// withUncertainty adds what is uncertain about an evaluation to the object that reports it.
func withUncertainty(object fields, e *mdp.Evaluation) fields {
	u := e.Uncertainty
	if u == nil {
		return object
	}
	episodes := e.Problem.Model.Episodes
	object["confidence"], object["interval"] = u.Confidence, intervalField(u.Value)
	object["unknown_visits"], object["thinned_visits"] = u.UnknownVisits, u.ThinnedVisits
	object["rows"], object["left_out"] = episodes.Rows, episodes.LeftOut
	for i, constraint := range object["constraints"].([]fields) {
		if constraint["interval"] = intervalField(u.Constraints[i]); u.Margins != nil {
			constraint["margin"] = u.Margins[i]
		}
	}
	return object
}

func intervalField(i mdp.Interval) []float64 { return []float64{i.Low, i.High} }
