package mdp

import (
	"fmt"
	"math"
	"slices"

	"github.com/go-gota/gota/dataframe"

	"github.com/crlkit/lab/crlkit/view"
	"github.com/crlkit/lab/internal/fault"
)

// HTML summarises the result for a notebook.
func (r *Result) HTML() string { return r.Card().HTML() }

// String summarises the result for a terminal.
func (r *Result) String() string { return r.Card().String() }

// Card returns the summary, for a caller to add to.
func (r *Result) Card() *view.Card {
	card := view.NewCard("Result", string(r.Status))
	if r.Policy != nil {
		r.Uncertainty.annotateValue(card.Fact("value", r.Value))
	}
	if !math.IsNaN(r.Bound) && !math.IsInf(r.Bound, 0) {
		card.Fact("bound", r.Bound)
	}
	if r.Policy != nil && r.Feasible() && !math.IsInf(r.Gap, 0) {
		card.Fact("gap", fmt.Sprintf("%.2g", r.Gap))
	}
	card.Fact("method", r.Method).Fact("time", view.Duration(r.Seconds))
	r.describe(card, r.Proof)
	if len(r.Proof) > 1 {
		card.Note("Every policy overshoots the sum of the budgets under the weights of the proof.")
	}
	card.Notes(r.Notes...)
	return card
}

// HTML summarises the evaluation for a notebook.
func (e *Evaluation) HTML() string { return e.Card().HTML() }

// String summarises the evaluation for a terminal.
func (e *Evaluation) String() string { return e.Card().String() }

// Card returns the summary, for a caller to add to.
func (e *Evaluation) Card() *view.Card {
	status := ""
	if !e.Feasible() {
		status = "broken"
	} else if len(e.Constraints) > 0 {
		status = "feasible"
	}
	card := view.NewCard("Evaluation", status).Fact("value", e.Value)
	e.Uncertainty.annotateValue(card)
	e.describe(card, nil)
	return card
}

// describe adds the problem, the constraints and the policy to a card.
func (e *Evaluation) describe(card *view.Card, proof []float64) {
	if e.Problem.Model == nil {
		return
	}
	card.Fact("goal", e.Problem.goal()).Fact("start", e.Problem.start())
	e.describeReach(card)
	e.Problem.Model.Annotate(card).Table("Constraints", e.constraintTable(proof))
	e.Uncertainty.annotateVisits(card)
	if e.Policy != nil {
		card.Table("Policy ("+e.Policy.kind()+")", e.Policy.table(e.Problem))
	}
}

// describeReach adds the probability of reaching Problem.Until to a card.
func (e *Evaluation) describeReach(card *view.Card) {
	if e.Problem.Until == "" || math.IsNaN(e.ReachProbability) {
		return
	}
	name := "reach probability"
	if e.Policy == nil {
		name = "best " + name
	}
	text := view.Number(e.ReachProbability)
	if text == "1" && e.ReachProbability < 1 {
		text = formatNumber(e.ReachProbability)
	}
	card.Fact(name, text)
	if e.missesTarget {
		card.Note("The policy is infeasible: a shortest path must reach %s with probability 1.", e.Problem.Until)
	}
}

// constraintTable has only the columns about which something is known.
func (e *Evaluation) constraintTable(proof []float64) *view.Table {
	columns, rows := []string{"constraint"}, make([][]any, len(e.Constraints))
	for i, v := range e.Constraints {
		rows[i] = []any{v.Constraint}
	}
	add := func(name string, value func(i int, v Verdict) any) {
		columns = append(columns, name)
		for i, v := range e.Constraints {
			rows[i] = append(rows[i], value(i, v))
		}
	}
	addKnown := func(name string, value func(Verdict) float64) {
		if slices.ContainsFunc(e.Constraints, func(v Verdict) bool { return !math.IsNaN(value(v)) }) {
			add(name, func(_ int, v Verdict) any {
				if math.IsNaN(value(v)) {
					return nil
				}
				return value(v)
			})
		}
	}
	if e.Policy != nil {
		addKnown("achieved", func(v Verdict) float64 {
			// A budget of 0 that binds is met exactly, whatever the last digits of the sum say.
			if v.Constraint.Kind == KindExpected && v.Constraint.Budget == 0 && v.Met && v.Price > 0 && math.Abs(v.Achieved) < 1e-12 {
				return 0
			}
			return v.Achieved
		})
		add("verdict", func(_ int, v Verdict) any { return map[bool]string{true: "met", false: "BROKEN"}[v.Met] })
	}
	if u := e.Uncertainty; u != nil {
		add(u.title(), func(i int, _ Verdict) any { return u.Constraints[i].String() })
		if u.Margins != nil {
			add("margin", func(i int, _ Verdict) any { return view.Number(u.Margins[i]) })
		}
	}
	addKnown("price", func(v Verdict) float64 { return v.Price })
	addKnown("best achievable alone", func(v Verdict) float64 { return v.Least })
	if len(proof) > 1 && len(proof) == len(rows) {
		add("weight in proof", func(i int, _ Verdict) any { return proof[i] })
	}
	return view.Rows(columns, rows...).Limit(len(rows)).Digits(10)
}

// Frame returns the policy, as [Policy.Frame] does, from the problem's start.
func (e *Evaluation) Frame() dataframe.DataFrame {
	if e.Policy == nil {
		return dataframe.DataFrame{Err: errNoPolicy()}
	}
	return e.Policy.frame(e.Problem)
}

// ConstraintFrame returns one row for each constraint, with NaN for what is not known.
func (e *Evaluation) ConstraintFrame() dataframe.DataFrame {
	return view.NewTable([]string{"constraint", "achieved", "met", "price", "least"}, len(e.Constraints), func(i int) []any {
		v := e.Constraints[i]
		return []any{v.Constraint, v.Achieved, v.Met, v.Price, v.Least}
	}).Frame()
}

func errNoPolicy() error {
	return fault.Input("the result has no policy: its status says why")
}
