package mdp

import (
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/dataframe"
	"gonum.org/v1/gonum/stat"

	"github.com/crlkit/lab/crlkit/view"
	"github.com/crlkit/lab/internal/fault"
)

// HTML summarises the episodes for a notebook.
func (s *Simulation) HTML() string { return s.card().HTML() }

// String summarises the episodes for a terminal.
func (s *Simulation) String() string { return s.card().String() }

// Frame returns one row for each step of each episode, with undiscounted amounts.
// Episodes and steps count from 1.
func (s *Simulation) Frame() dataframe.DataFrame { return s.table().Frame() }

func (s *Simulation) card() *view.Card {
	signals, cutOff := s.Instance.Model.Signals, 0
	for _, episode := range s.Episodes {
		if episode.CutOff {
			cutOff++
		}
	}
	card := view.NewCard("Simulation", "").Fact("episodes", view.Count(len(s.Episodes)))
	if cutOff > 0 {
		card.Fact("cut off", view.Count(cutOff))
	}
	if len(s.Episodes) == 0 {
		return card
	}
	for _, label := range s.reachLabels {
		frequency, _ := s.ReachFrequency(label) // Simulate has validated the label
		card.Fact("reached "+label, frequency)
	}
	totals := view.NewTable([]string{"signal", "mean", "standard error", "least", "most"}, len(signals), func(k int) []any {
		totals, _ := s.Totals(signals[k]) // the model's own signal
		mean, spread := stat.MeanStdDev(totals, nil)
		return []any{signals[k], mean, spread / math.Sqrt(float64(len(totals))), slices.Min(totals), slices.Max(totals)}
	})
	return card.Table("Totals", totals).Table("Steps", s.table().Limit(8))
}

func (s *Simulation) table() *view.Table {
	m := s.Instance.Model
	first := make([]int, len(s.Episodes)+1) // each episode's first row
	for i, episode := range s.Episodes {
		first[i+1] = first[i] + len(episode.Steps)
	}
	columns := append([]string{"episode", "step", "state", "action", "next"}, m.Signals...)
	return view.NewTable(columns, first[len(s.Episodes)], func(i int) []any {
		episode := owner(first, i)
		sample := s.Episodes[episode].Steps[i-first[episode]]
		row := append(make([]any, 0, len(columns)), episode+1, i-first[episode]+1,
			m.States.Name(int(sample.State)), m.ActionName(int(sample.Choice)), m.States.Name(int(m.Next[sample.Outcome])))
		for _, amounts := range m.Amounts {
			row = append(row, amounts[sample.Outcome])
		}
		return row
	})
}

// PlotRunning draws the running total of a signal in the first 200 episodes,
// against the problem's budgets for it.
func (s *Simulation) PlotRunning(signal string) *view.Figure {
	const mostPaths = 200
	shown := *s
	shown.Episodes = s.Episodes[:min(len(s.Episodes), mostPaths)]
	running, err := shown.Running(signal)
	if err != nil {
		return view.Failed(err)
	}
	for i, path := range running {
		running[i] = append([]float64{0}, path...)
	}
	figure := view.NewFigure("Running total of "+signal, "step", signal).Paths(fmt.Sprint(len(running), " episodes"), nil, running)
	k, _ := s.Instance.Model.FindSignal(signal) // Running has found it
	for i, c := range s.Instance.Problem.Constraints {
		if s.Instance.Limits[i].Signal == k {
			figure.HLine(c.String(), c.Budget)
		}
	}
	return figure
}

// PlotRoutes draws the first four episodes on the model's map.
func (s *Simulation) PlotRoutes() *view.Figure {
	const mostRoutes = 4
	m := s.Instance.Model
	g := m.gridMap()
	if g == nil {
		return view.Failed(fault.Input(`the model has no map, since its states are not named as in "r2c5": use PlotRunning`))
	}
	figure := g.figure("Sampled routes")
	for i, episode := range s.Episodes[:min(len(s.Episodes), mostRoutes)] {
		states := []string{m.States.Name(episode.Start)}
		for _, sample := range episode.Steps {
			states = append(states, m.States.Name(int(m.Next[sample.Outcome])))
		}
		figure.Route(fmt.Sprint("episode ", i+1), m.Cells(states...))
	}
	return figure
}
