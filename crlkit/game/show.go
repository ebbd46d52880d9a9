package game

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/go-gota/gota/dataframe"

	"github.com/crlkit/lab/crlkit/view"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/stage"
)

// table has the columns of the game CSV.
func (g *Game) table() *view.Table {
	m := g.Model
	columns := slices.Concat([]string{"state", "action1", "action2", "next", "probability"}, m.Signals)
	owner := func(first []int32, item int) int {
		return sort.Search(len(first), func(i int) bool { return int(first[i]) > item }) - 1
	}
	return view.NewTable(columns, len(m.Next), func(o int) []any {
		choice := owner(m.FirstOutcome, o)
		state := owner(m.FirstChoice, choice)
		action1, action2 := g.pair(state, choice-int(m.FirstChoice[state]))
		row := []any{m.States.Name(state), action1, action2, m.States.Name(int(m.Next[o])), m.Prob[o]}
		for _, amounts := range m.Amounts {
			row = append(row, amounts[o])
		}
		return row
	})
}

func (g *Game) pair(state, cell int) (action1, action2 string) {
	return g.Actions(1, state)[cell/g.columns(state)], g.Actions(2, state)[cell%g.columns(state)]
}

func (g *Game) card() *view.Card {
	if g.Model == nil {
		return view.NewCard("Markov game", "broken").Note("The game is empty: make one with a Builder or Load.")
	}
	if g.actions == nil {
		return view.NewCard("Markov game", "broken").Note("%v", g.Model.Check())
	}
	card := view.NewCard(strings.TrimSuffix("Markov game: "+g.Model.Name, ": "), "").
		Fact("states", view.Count(g.Model.States.Len())).Fact("pairs of actions", view.Count(len(g.Model.Action))).
		Fact("outcomes", view.Count(len(g.Model.Next))).Table("", g.table().Limit(10))
	return g.Model.Annotate(card)
}

// HTML renders the game's size and some of its outcomes.
func (g *Game) HTML() string { return g.card().HTML() }

func (g *Game) String() string { return g.card().String() }

// Frame has a row for each outcome, which [FromFrame] reads back.
func (g *Game) Frame() dataframe.DataFrame { return g.table().Frame() }

// Table has a row for each action that the strategy plays at each step and state.
// A stationary strategy has no step column.
func (s *Strategy) Table() *view.Table {
	var played [][2]int32
	for slot, mix := range s.Mixes {
		for action, p := range mix {
			if p > 0 {
				played = append(played, [2]int32{int32(slot), int32(action)})
			}
		}
	}
	skip := 0
	if s.Timeline == nil {
		skip = 1
	}
	return view.NewTable([]string{"step", "state", "action", "probability"}[skip:], len(played), func(i int) []any {
		slot, action := int(played[i][0]), played[i][1]
		step, state := stage.Locate(s.Timeline, slot)
		return []any{step, s.Game.Model.States.Name(state), s.Game.Actions(s.Player, state)[action], s.Mixes[slot][action]}[skip:]
	})
}

func (s *Strategy) card() *view.Card {
	return view.NewCard(fmt.Sprintf("Strategy of player %d", s.Player), "").Table("", s.Table())
}

// HTML renders the strategy's table.
func (s *Strategy) HTML() string { return s.card().HTML() }

func (s *Strategy) String() string { return s.card().String() }

// Frame is the strategy's Table.
func (s *Strategy) Frame() dataframe.DataFrame { return s.Table().Frame() }

// Plot draws, step by step, how likely each action is in one state.
func (s *Strategy) Plot(state string) *view.Figure {
	at, err := s.Game.Model.States.Find("state", state)
	if err != nil {
		return view.Failed(err)
	}
	var steps []float64
	chances := make([][]float64, len(s.Game.Actions(s.Player, at)))
	for step := 1; step <= max(1, s.steps()); step++ {
		if mix, err := s.Mix(step, at); err == nil {
			steps = append(steps, float64(step))
			for action, p := range mix {
				chances[action] = append(chances[action], p)
			}
		}
	}
	if len(steps) == 0 {
		return view.Failed(fault.Input("player %d never acts in state %q", s.Player, state))
	}
	figure := view.NewFigure(fmt.Sprintf("Player %d in state %s", s.Player, state), "step", "probability")
	for action, name := range s.Game.Actions(s.Player, at) {
		figure.Line(name, steps, chances[action]).Marked()
	}
	return figure
}

// Card summarises the guarantee.
func (g *Guarantee) Card() *view.Card {
	card := view.NewCard(fmt.Sprintf("Security of player %d", g.Player), string(g.Status)).
		Fact("value", g.Value).Fact("bound", g.Bound).Fact("method", g.Method)
	for _, note := range g.Notes {
		card.Note("%s", note)
	}
	if g.Strategy != nil {
		g.Strategy.Game.Model.Annotate(card).Table("Its strategy", g.Strategy.Table())
	}
	if g.Punisher != nil {
		card.Table(fmt.Sprintf("Player %d holds it to the bound by", g.Punisher.Player), g.Punisher.Table())
	}
	return card
}

// HTML renders the card.
func (g *Guarantee) HTML() string { return g.Card().HTML() }

func (g *Guarantee) String() string { return g.Card().String() }

// Frame is the Table of the player's strategy.
func (g *Guarantee) Frame() dataframe.DataFrame {
	if g.Strategy == nil {
		return dataframe.DataFrame{Err: fault.Input("the solver was stopped before it had a strategy")}
	}
	return g.Strategy.Frame()
}

func (e *Evaluation) table() *view.Table {
	return view.Rows([]string{"player", "earns", "best response adds"}, []any{1, e.Values[0], e.Gains[0]}, []any{2, e.Values[1], e.Gains[1]})
}

func (e *Evaluation) card() *view.Card {
	return view.NewCard("Pair of strategies", "").Fact("exploitability", e.Exploitability()).Table("", e.table())
}

// HTML renders what each player earns and could gain.
func (e *Evaluation) HTML() string { return e.card().HTML() }

func (e *Evaluation) String() string { return e.card().String() }

// Frame has a row for each player.
func (e *Evaluation) Frame() dataframe.DataFrame { return e.table().Frame() }

func (e *Equilibrium) card() *view.Card {
	if e.Policy == nil {
		return e.Card()
	}
	card := view.NewCard("Equilibrium", string(e.Status)).
		Fact("player 1", e.Values[0]).Fact("player 2", e.Values[1]).Fact("method", e.Method)
	budgets := view.NewTable([]string{"constraint", "worst path", "met"}, len(e.Constraints), func(i int) []any {
		return []any{e.Constraints[i].Constraint, e.Constraints[i].Achieved, e.Constraints[i].Met}
	})
	return e.Problem.Model.Annotate(card).Table("Budgets", budgets).Table("What is played, as action1/action2", e.Policy.Table())
}

// HTML renders the payoffs, the budgets and the policy.
func (e *Equilibrium) HTML() string { return e.card().HTML() }

func (e *Equilibrium) String() string { return e.card().String() }
