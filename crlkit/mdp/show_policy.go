package mdp

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-gota/gota/dataframe"

	"github.com/crlkit/lab/crlkit/view"
	"github.com/crlkit/lab/internal/fault"
)

const (
	shownDecisions  = 16        // of a policy with memory
	framedDecisions = 5_000_000 // a frame of more would take gigabytes
)

// HTML summarises the policy for a notebook.
func (p *Policy) HTML() string { return p.card().HTML() }

// String summarises the policy for a terminal.
func (p *Policy) String() string { return p.card().String() }

func (p *Policy) card() *view.Card {
	return view.NewCard("Policy", "").Fact("kind", p.kind()).Table("Decisions", p.Table())
}

// Table shows what the policy does, a situation to a row. For a policy with
// memory it holds the first few decisions from the model's start.
func (p *Policy) Table() *view.Table { return p.table(p.ownProblem()) }

// Frame returns one row for each action played in each situation: the step if
// the policy looks at it, the state, the memory if it has any, the action and
// its probability. A policy with memory is followed from the model's start;
// the Frame of a result follows it from the problem's.
func (p *Policy) Frame() dataframe.DataFrame { return p.frame(p.ownProblem()) }

// ownProblem is a problem in which to follow a policy that came without one.
func (p *Policy) ownProblem() Problem {
	problem := Problem{Model: p.Model, Horizon: p.Steps}
	if p.Steps == 0 {
		problem.Discount = 1
	}
	if len(p.Model.Signals) > 0 {
		problem.Reward = p.Model.Signals[0]
	}
	if p.Model.Start.IsZero() {
		problem.Start = Uniform()
	}
	return problem
}

func (p *Policy) kind() string {
	table, ok := p.Rule.(*Markov)
	if !ok {
		return "with memory"
	}
	kind, place := "stationary", "state"
	if table.Timeline != nil {
		kind, place = "depends on the step", "situation"
	}
	randomised := 0
	for i := 0; i < len(table.Action) && len(table.mixes) > 0; i++ {
		if table.Action[i] < NoAction {
			randomised++
		}
	}
	switch randomised {
	case 0:
		return kind + ", deterministic"
	case 1:
		return kind + ", randomises in 1 " + place
	}
	return fmt.Sprintf("%s, randomises in %s %ss", kind, view.Count(randomised), place)
}

// A decision is what a policy does in one situation.
type decision struct {
	at      Situation
	actions []Weight
}

// decisions is a policy's decisions, made on demand.
type decisions struct {
	policy *Policy
	count  int
	get    func(i int) decision
	more   bool // the policy reaches further situations
}

// decisions returns the slots of a table or, for any other rule, the situations
// that it reaches in a problem, up to a limit.
func (p *Policy) decisions(problem Problem, limit int) (decisions, error) {
	if table, ok := p.Rule.(*Markov); ok {
		return decisions{policy: p, count: len(table.Action), get: func(slot int) decision {
			at := Situation{State: slot}
			if t := table.Timeline; t != nil {
				at.Step = owner(t.first, slot) + 1
				states, first := t.At(at.Step)
				at.State = int(states[slot-first])
			}
			return decision{at, table.Played(slot, nil)}
		}}, nil
	}
	in, err := problem.CompileWithoutReach()
	if err != nil {
		return decisions{}, err
	}
	var found []decision
	w, enough := in.walker(p), errors.New("enough")
	_, err = w.search(context.Background(), in.Start, func(at Situation, reach func(state, memory int) int32) error {
		first, actions, uncovered := w.act(at)
		if uncovered == nil && len(actions) > 0 {
			if len(found) == limit {
				return enough
			}
			found = append(found, decision{at, slices.Clone(actions)})
		}
		for _, a := range actions {
			for o, hi := in.Model.Outcomes(first + a.Index); o < hi; o++ {
				reach(int(in.Model.Next[o]), w.update(at, a.Index, o))
			}
		}
		return nil
	})
	more := errors.Is(err, enough)
	if more {
		err = nil
	}
	return decisions{w.policy, len(found), func(i int) decision { return found[i] }, more}, err
}

// situationColumns names the values that situationRow gives.
func (p *Policy) situationColumns() []string {
	columns := []string{"step", "state", "memory"}
	if p.IsMarkov() {
		columns = columns[:2]
	}
	return columns[1-min(p.Steps, 1):]
}

func (p *Policy) situationRow(at Situation) []any {
	row := []any{at.Step, p.Model.States.Name(at.State), at.Memory}
	if p.IsMarkov() {
		row = row[:2]
	} else if p.DescribeMemory != nil {
		row[2] = p.DescribeMemory(at)
	}
	return row[1-min(p.Steps, 1):]
}

func (p *Policy) actionName(at Situation, action Weight) string {
	first, _ := p.Model.Choices(at.Step, at.State)
	return p.Model.ActionName(first + action.Index)
}

func (p *Policy) table(problem Problem) *view.Table {
	d, err := p.decisions(problem, shownDecisions)
	if err != nil {
		return view.Rows([]string{"error"}, []any{err})
	}
	p = d.policy
	columns, rows := append(p.situationColumns(), "action"), d.count
	if d.more {
		rows++
	}
	return view.NewTable(columns, rows, func(i int) []any {
		if i == d.count {
			return slices.Repeat([]any{"…"}, len(columns))
		}
		made := d.get(i)
		text := listed(len(made.actions), func(k int) string {
			if len(made.actions) == 1 {
				return p.actionName(made.at, made.actions[k])
			}
			return fmt.Sprintf("%s (%.4g)", p.actionName(made.at, made.actions[k]), made.actions[k].Probability)
		})
		if text == "" {
			text = "–"
		}
		return append(p.situationRow(made.at), text)
	}).Limit(shownDecisions + 2)
}

func (p *Policy) frame(problem Problem) dataframe.DataFrame {
	d, err := p.decisions(problem, framedDecisions)
	if err == nil && (d.more || d.count > framedDecisions) {
		err = fault.Input("the policy has more than %s situations: run it with Begin or Simulate", view.Count(framedDecisions))
	}
	if err != nil {
		return dataframe.DataFrame{Err: err}
	}
	p = d.policy
	first := make([]int, d.count+1) // each decision's first row
	for i := range d.count {
		first[i+1] = first[i] + len(d.get(i).actions)
	}
	return view.NewTable(append(p.situationColumns(), "action", "probability"), first[d.count], func(row int) []any {
		i := owner(first, row)
		made := d.get(i)
		action := made.actions[row-first[i]]
		return append(p.situationRow(made.at), p.actionName(made.at, action), action.Probability)
	}).Frame()
}
