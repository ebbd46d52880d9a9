package mdp

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/go-gota/gota/dataframe"

	"github.com/crlkit/lab/crlkit/view"
)

// HTML summarises the model for a notebook.
func (m *Model) HTML() string { return m.card().HTML() }

// String summarises the model for a terminal.
func (m *Model) String() string { return m.card().String() }

// Frame returns one row for each outcome, with the columns of a model CSV.
// In a model that has a step column, 0 stands for every step.
func (m *Model) Frame() dataframe.DataFrame {
	if err := m.checkShape(); err != nil {
		return dataframe.DataFrame{Err: err}
	}
	return m.table().Frame()
}

func (m *Model) card() *view.Card {
	title := strings.TrimSpace("Model " + m.Name)
	if err := m.checkShape(); err != nil {
		return view.NewCard(title, "broken").Note("%v", err)
	}
	card := view.NewCard(title, "").
		Fact("states", view.Count(m.States.Len())).
		Fact("state-action pairs", view.Count(len(m.Action))).
		Fact("outcomes", view.Count(len(m.Next))).
		Fact("signals", listed(len(m.Signals), func(i int) string { return m.Signals[i] }))
	if !m.Start.IsZero() {
		card.Fact("start", m.Start)
	}
	if tags := slices.Sorted(maps.Keys(m.Tags)); len(tags) > 0 {
		card.Fact("labels", listed(len(tags), func(i int) string { return tags[i] }))
	}
	return m.Annotate(card.Table("Outcomes", m.table().Limit(8)))
}

// Annotate adds what every summary says of the model: its terminal states and notes.
func (m *Model) Annotate(card *view.Card) *view.Card {
	if terminals := m.Terminals(); len(terminals) > 0 {
		card.Fact("terminal states", listed(len(terminals), func(i int) string { return m.States.Name(terminals[i]) }))
	}
	m.Episodes.annotate(card, m)
	card.Notes(m.Notes...)
	return card
}

func (m *Model) table() *view.Table {
	columns := append([]string{"state", "action", "next", "probability"}, m.Signals...)
	if len(m.Stepped) > 0 {
		columns = append(columns, "step")
	}
	return view.NewTable(columns, len(m.Next), func(outcome int) []any {
		choice := owner(m.FirstOutcome, outcome)
		step, state := m.NodeAt(owner(m.FirstChoice, choice))
		row := append(make([]any, 0, len(columns)), m.States.Name(state), m.ActionName(choice), m.States.Name(int(m.Next[outcome])), m.Prob[outcome])
		for _, amounts := range m.Amounts {
			row = append(row, amounts[outcome])
		}
		if len(m.Stepped) > 0 {
			row = append(row, step)
		}
		return row
	})
}

// owner returns the i with first[i] ≤ item < first[i+1].
func owner[T int | int32](first []T, item int) int {
	return sort.Search(len(first), func(i int) bool { return int(first[i]) > item }) - 1
}

// listed joins the first few of n names.
func listed(n int, name func(i int) string) string {
	const most = 6
	names := make([]string, min(n, most))
	for i := range names {
		names[i] = name(i)
	}
	if n > most {
		return fmt.Sprintf("%s and %s more", strings.Join(names, ", "), view.Count(n-most))
	}
	return strings.Join(names, ", ")
}

// String describes the start in a few words.
func (s Start) String() string {
	switch {
	case s.Uniform:
		return "uniform"
	case len(s.Probabilities) == 1:
		return slices.Collect(maps.Keys(s.Probabilities))[0]
	case s.IsZero():
		return "not stated"
	}
	return "one of " + view.Count(len(s.Probabilities)) + " states"
}

// HTML summarises the problem for a notebook.
func (p Problem) HTML() string { return p.card().HTML() }

// String summarises the problem for a terminal.
func (p Problem) String() string { return p.card().String() }

func (p Problem) card() *view.Card {
	in, err := p.CompileWithoutReach()
	if err != nil {
		return view.NewCard("Problem", "broken").Note("%v", err)
	}
	card := view.NewCard("Problem", "").Fact("goal", p.goal()).Fact("states", view.Count(p.Model.States.Len())).Fact("start", p.start())
	return in.Model.Annotate(card).Table("Subject to", view.NewTable([]string{"constraint"}, len(p.Constraints), func(i int) []any {
		return []any{p.Constraints[i]}
	}))
}

// goal says in a line what the value is.
func (p Problem) goal() string {
	parts := []string{"maximise " + p.rewardName()}
	if p.Minimize {
		parts[0] = "minimise " + p.rewardName()
	}
	if p.Discount > 0 {
		parts = append(parts, "discount "+view.Number(p.Discount))
	}
	if p.Horizon > 0 {
		parts = append(parts, "horizon "+view.Count(p.Horizon))
	}
	if p.Until != "" {
		parts = append(parts, "until "+p.Until)
	}
	if p.Normalize {
		parts = append(parts, "normalised")
	}
	if p.Deterministic {
		parts = append(parts, "deterministic")
	}
	return strings.Join(parts, ", ")
}

func (p Problem) rewardName() string {
	if k, err := p.rewardSignal(); err == nil {
		return p.Model.Signals[k]
	}
	return cmp.Or(p.Reward, RewardSignal)
}
