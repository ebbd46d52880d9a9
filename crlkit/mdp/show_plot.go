package mdp

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/view"
	"github.com/crlkit/lab/internal/fault"
)

// Plot draws the model's map if its states are named as cells, as in "r2c5",
// with labels of one letter written in them. Otherwise it draws the expected
// amount of the first signal, the reward, for each state and action.
func (m *Model) Plot() *view.Figure {
	if err := m.checkShape(); err != nil {
		return view.Failed(err)
	}
	if g := m.gridMap(); g != nil {
		return g.figure(cmp.Or(m.Name, "Map"))
	}
	if len(m.Signals) == 0 {
		return view.Failed(fault.Input("the model has no reward to draw"))
	}
	values, err := m.byStateAndAction()
	if err != nil {
		return view.Failed(err)
	}
	means := m.Means(0)
	for state := range values {
		for choice, end := m.Choices(1, state); choice < end; choice++ {
			values[state][m.Action[choice]] = means[choice]
		}
	}
	return m.heatMap(cmp.Or(m.Name, "Model"), m.Signals[0], values)
}

// PlotStates draws a number for each state: on the map if the model has one,
// and otherwise as bars or, for many states, as points.
func (m *Model) PlotStates(label string, byState []float64) *view.Figure {
	const mostBars = 40
	if len(byState) != m.States.Len() {
		return view.Failed(fault.Input("%q has %d values: give one for each of the %d states", label, len(byState), m.States.Len()))
	}
	title := label + " by state"
	if g := m.gridMap(); g != nil {
		return g.figure(title).Heat(label, g.spread(byState))
	}
	if len(byState) > mostBars {
		return view.NewFigure(title, "state number", label).Scatter("", nil, byState)
	}
	return view.NewFigure(title, "state", label).Bars("", m.States.All(), byState)
}

// PlotVisits draws how often each choice is made, all steps together. On a map
// it colours the states by their visits, and has an arrow for each action's share.
func (m *Model) PlotVisits(label string, byChoice []float64) *view.Figure {
	if len(byChoice) != len(m.Action) {
		return view.Failed(fault.Input("%q has %d values: give one for each of the %d choices", label, len(byChoice), len(m.Action)))
	}
	visits, err := m.gather(byChoice)
	if err != nil {
		return view.Failed(err)
	}
	g := m.gridMap()
	if g == nil {
		return m.heatMap(label+" by state and action", label, visits)
	}
	totals := toShares(visits)
	return g.figure(label+" by state").Heat(label, g.spread(totals)).Moves(g.moves(visits))
}

// byStateAndAction returns a blank matrix.
func (m *Model) byStateAndAction() ([][]float64, error) {
	if size := m.States.Len() * m.Actions.Len(); size == 0 || size > mostCells {
		return nil, fault.Input("%d states by %d action labels cannot be drawn: look at the Frame", m.States.Len(), m.Actions.Len())
	}
	return blank(m.States.Len(), m.Actions.Len()), nil
}

// gather sums values over the choices of each state and action. A pair with no choice is NaN.
func (m *Model) gather(byChoice []float64) ([][]float64, error) {
	sums, err := m.byStateAndAction()
	for node := 0; node < len(m.FirstChoice)-1 && err == nil; node++ {
		_, state := m.NodeAt(node)
		for c := m.FirstChoice[node]; c < m.FirstChoice[node+1]; c++ {
			if sum := &sums[state][m.Action[c]]; math.IsNaN(*sum) {
				*sum = byChoice[c]
			} else {
				*sum += byChoice[c]
			}
		}
	}
	return sums, err
}

// toShares turns each row into shares, NaN where it is all 0, and returns the rows' totals.
// The total of a blank row is NaN.
func toShares(rows [][]float64) []float64 {
	totals := make([]float64, len(rows))
	for i, row := range rows {
		total, known := 0.0, false
		for _, v := range row {
			if !math.IsNaN(v) {
				total, known = total+v, true
			}
		}
		for j := range row {
			row[j] /= total
		}
		if totals[i] = total; !known {
			totals[i] = math.NaN()
		}
	}
	return totals
}

// heatMap draws values by state and action. Among many actions, it leaves out
// those that are 0 in every state, and overwrites values in doing so.
func (m *Model) heatMap(title, label string, values [][]float64) *view.Figure {
	const mostNamed, fewActions = 1000, 8
	var shown []int
	var names []string
	for action := range m.Actions.Len() {
		used := func(row []float64) bool { return math.Abs(row[action]) > 0 }
		if m.Actions.Len() <= fewActions || slices.ContainsFunc(values, used) || len(shown) == 0 && action == m.Actions.Len()-1 {
			shown, names = append(shown, action), append(names, m.Actions.Name(action))
		}
	}
	for state, row := range values {
		for i, action := range shown {
			row[i] = row[action]
		}
		values[state] = row[:len(shown)]
	}
	xLabel := "action"
	if len(shown) < m.Actions.Len() {
		xLabel = fmt.Sprintf("action (the other %d are 0 throughout)", m.Actions.Len()-len(shown))
	}
	figure := view.HeatMap(title, xLabel, "state").Heat(label, values).Categories(nil, names)
	if m.States.Len() > mostNamed {
		figure.Plot.Y.Label.Text = "state number"
		return figure
	}
	return figure.Categories(m.States.All(), nil)
}

func (m *Model) plotShares(title string, shares [][]float64) *view.Figure {
	if g := m.gridMap(); g != nil {
		return g.figure(title).Moves(g.moves(shares))
	}
	return m.heatMap(title, "probability", shares).HeatRange(0, 1)
}

// Plot draws a policy without memory, at step 1: as arrows if the model has a
// map, and otherwise as the probability of each action in each state.
func (p *Policy) Plot() *view.Figure { return p.PlotAt(1) }

// PlotAt is Plot at a given step.
func (p *Policy) PlotAt(step int) *view.Figure {
	table, ok := p.Rule.(*Markov)
	if !ok {
		return view.Failed(fault.Input("the policy has memory, so a state has no one action: use its result's PlotPolicy"))
	}
	m, title := p.Model, "Policy"
	if p.Steps > 0 {
		title = fmt.Sprint("Policy at step ", step)
	}
	byChoice := make([]float64, len(m.Action))
	for state := range m.States.Len() {
		first, _ := m.Choices(step, state)
		played, _ := table.Act(Situation{Step: step, State: state}, nil) // a table cannot fail
		for _, a := range played {
			byChoice[first+a.Index] = a.Probability
		}
	}
	shares, err := m.gather(byChoice)
	if err != nil {
		return view.Failed(err)
	}
	toShares(shares)
	return m.plotShares(title, shares)
}

// PlotPolicy draws what the policy does where it goes, all steps and memories
// together. On a map the states are coloured by their expected visits.
func (e *Evaluation) PlotPolicy() *view.Figure {
	return e.plot(func(in *Instance) (*view.Figure, error) {
		visits, err := in.Visits(context.Background(), e.Policy)
		if err != nil {
			return nil, err
		}
		if in.Model.gridMap() != nil {
			label := "expected visits"
			if in.Discount < 1 {
				label = "discounted visits"
			}
			return in.Model.PlotVisits(label, visits).Titled("Policy"), nil
		}
		shares, err := in.Model.gather(visits)
		if err != nil {
			return nil, err
		}
		toShares(shares)
		return in.Model.plotShares("Policy", shares), nil
	})
}

// PlotValues draws the policy's value from each state at step 1.
func (e *Evaluation) PlotValues() *view.Figure {
	return e.plot(func(in *Instance) (*view.Figure, error) {
		values, err := in.Values(context.Background(), e.Policy)
		return in.Model.PlotStates("value", values).Titled("Value by state"), err
	})
}

func (e *Evaluation) plot(draw func(*Instance) (*view.Figure, error)) *view.Figure {
	if e.Policy == nil {
		return view.Failed(errNoPolicy())
	}
	in, err := e.Problem.CompileWithoutReach()
	if err != nil {
		return view.Failed(err)
	}
	figure, err := draw(in)
	if err != nil {
		return view.Failed(err)
	}
	return figure
}
