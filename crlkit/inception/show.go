package inception

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"

	"github.com/crlkit/lab/crlkit/view"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/stage"
	"github.com/crlkit/lab/internal/table"
)

func setName(actions []string, columns []int) string {
	names := make([]string, len(columns))
	for k, j := range columns {
		names[k] = actions[j]
	}
	return "{" + strings.Join(names, ", ") + "}"
}

// table lists a belief's sets of columns, wherever the attacker has a choice.
func (b *Belief) table() *view.Table {
	var slots []int
	for step := 1; step <= b.timeline.Steps(); step++ {
		states, first := b.timeline.At(step)
		for place, state := range states {
			if b.columns[first+place] != nil && len(b.game.Actions(2, int(state))) > 1 {
				slots = append(slots, first+place)
			}
		}
	}
	return view.NewTable([]string{"step", "state", "columns"}, len(slots), func(i int) []any {
		step, state := stage.Locate(b.timeline, slots[i])
		return []any{step, b.game.Model.States.Name(state), setName(b.game.Actions(2, state), b.columns[slots[i]])}
	})
}

func (b *Belief) card() *view.Card {
	card := view.NewCard("The victim's belief", "")
	if b.game != nil {
		return card.Table("", b.table())
	}
	for k, policy := range b.policies {
		card.Table(fmt.Sprint("Strategy ", k+1), policy.Table())
	}
	return card
}

// HTML renders the belief.
func (b *Belief) HTML() string { return b.card().HTML() }

func (b *Belief) String() string { return b.card().String() }

// Frame has a row for each set of columns. For a belief in strategies, it has the rows
// of each one's Frame, with its number.
func (b *Belief) Frame() dataframe.DataFrame {
	if b.game != nil {
		return b.table().Frame()
	}
	var all dataframe.DataFrame
	for k, policy := range b.policies {
		frame := policy.Frame()
		frame = view.Frame("strategy", slices.Repeat([]int{k + 1}, frame.Nrow())).CBind(frame)
		if k == 0 {
			all = frame
		} else {
			all = all.Concat(frame)
		}
	}
	return all
}

func (e *Exploitation) card() *view.Card {
	return view.NewCard("Exploitation", "optimal").Fact("attacker", e.Attacker).Fact("victim", e.Victim).Fact("victim believes", e.Secured).
		Table("The attacker's strategy", e.Strategy.Table()).Table("The victim's reply", e.Reply.Table())
}

// HTML renders the values and both strategies.
func (e *Exploitation) HTML() string { return e.card().HTML() }

func (e *Exploitation) String() string { return e.card().String() }

// Frame is the table of the attacker's strategy.
func (e *Exploitation) Frame() dataframe.DataFrame { return e.Strategy.Frame() }

// Card summarises the attack.
func (r *Result) Card() *view.Card {
	card := view.NewCard("Inception", string(r.Status)).Fact("attacker", r.Attacker).Fact("bound", r.Bound).
		Fact("if honest", r.Honest).Fact("gain", r.Gain()).
		Fact("victim", r.Victim).Fact("victim believes", r.Secured).Fact("method", r.Method)
	for _, note := range r.Notes {
		card.Note("%s", note)
	}
	if r.Belief == nil {
		return card.Note("The attack was stopped before it had a fake.")
	}
	r.Belief.game.Model.Annotate(card).Table("The fake", r.Belief.table()).Table("What the attacker really plays", r.Strategy.Table())
	card.Note("To plant the fake, publish the reward 0 for its columns and %s for all others.", view.Number(-r.Margin))
	if r.Gain() < -1e-9*math.Abs(r.Honest) {
		card.Note("Publishing the truth does better than this fake. A search over sets of columns is never worse than the truth.")
	}
	return card
}

// HTML renders the card.
func (r *Result) HTML() string { return r.Card().HTML() }

func (r *Result) String() string { return r.Card().String() }

func errNoFake() error { return fault.Input("the attack was stopped before it had a fake") }

// Frame is the fake reward, with a row for each action of the attacker at each
// step and state. The reward does not depend on the victim's action.
func (r *Result) Frame() dataframe.DataFrame {
	if r.Belief == nil {
		return dataframe.DataFrame{Err: errNoFake()}
	}
	var (
		steps           []int
		states, actions []string
		rewards         []float64
	)
	r.eachReward(func(step int, state, action string, reward float64) {
		steps, states, actions, rewards = append(steps, step), append(states, state), append(actions, action), append(rewards, reward)
	})
	return view.Frame("step", steps, "state", states, "action2", actions, "reward2", rewards)
}

// SaveReward writes the rows of Frame to a CSV file, which is replaced whole or not at all.
func (r *Result) SaveReward(ctx context.Context, path string) error {
	if r.Belief == nil {
		return errNoFake()
	}
	return table.Write(ctx, path, []string{"step", "state", "action2", "reward2"}, func(w *table.Writer) error {
		r.eachReward(func(step int, state, action string, reward float64) {
			w.Int(step).Label(state, action).Number(reward).End()
		})
		return nil
	})
}

func (r *Result) eachReward(visit func(step int, state, action string, reward float64)) {
	for st := range r.graph.Stages {
		for j, action := range r.Belief.game.Actions(2, st.State) {
			visit(st.Step, r.graph.Model.States.Name(st.State), action, r.penalty(r.Belief.columns[st.Slot], j))
		}
	}
}

// PlotFakes draws the attacker's value from the start for each fake that it could
// plant in one state at one step, with the rest of the fake held as it is.
func (r *Result) PlotFakes(step int, state string) *view.Figure {
	const most = 40
	if r.Belief == nil {
		return view.Failed(errNoFake())
	}
	g := r.Belief.game
	if _, err := r.Belief.Columns(step, state); err != nil {
		return view.Failed(err)
	}
	s, _ := g.Model.States.Index(state)
	options := fakes(len(g.Actions(2, s)), r.sets)
	if len(options) > most {
		return view.Failed(fault.Input("state %q has %d fakes, and a plot can show %d", state, len(options), most))
	}
	slot, _ := r.Belief.timeline.Slot(step, s)
	varied := *r.Belief
	varied.columns = slices.Clone(varied.columns)
	var labels []string
	var values []float64
	for _, columns := range options {
		varied.columns[slot] = columns
		e, err := exploit(context.Background(), g, r.graph, &varied)
		if err != nil {
			return view.Failed(err)
		}
		labels, values = append(labels, setName(g.Actions(2, s), columns)), append(values, e.Attacker)
	}
	return view.NewFigure("What each fake is worth", fmt.Sprintf("fake in state %s at step %d", state, step), "attacker's value").
		Bars("", labels, values).HLine("the truth", r.Honest)
}
