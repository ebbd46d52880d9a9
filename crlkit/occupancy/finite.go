package occupancy

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
)

// maxStepError is the relative error that the evaluator allows for in each step of a horizon, on average.
const maxStepError = 5e-16

// finitePricer prices by backward induction, which is always exact.
type finitePricer struct {
	in      *mdp.Instance
	signals signals
	banned  []int
	table   *mdp.Markov
	history history
}

func newFinitePricer(ctx context.Context, in *mdp.Instance, s signals, usable func(choice int) bool) (pricer, error) {
	timeline, err := in.Timeline()
	if err != nil {
		return nil, err
	}
	p := &finitePricer{in: in, signals: s, table: mdp.NewMarkov(in.Model, timeline)}
	if usable == nil {
		return p, nil
	}
	for choice := range in.Model.Action {
		if !usable(choice) {
			p.banned = append(p.banned, choice)
		}
	}
	if best, _ := p.plan(ctx, make([]float64, len(in.Model.Action))); math.IsInf(best, -1) {
		return nil, nil
	}
	return p, nil
}

func (p *finitePricer) plan(ctx context.Context, reward []float64) (float64, error) {
	for _, choice := range p.banned {
		reward[choice] = math.Inf(-1)
	}
	values, err := plan.Backward(ctx, p.in, p.table, reward, nil)
	if err != nil {
		return math.Inf(1), err
	}
	return p.in.AtStart(values), nil
}

func (p *finitePricer) price(ctx context.Context, reward []float64, _, _ float64, _ bool) (*column, float64, error) {
	bound, err := p.plan(ctx, reward)
	if err != nil {
		return nil, bound, err
	}
	c := p.signals.tally(nil, nil)
	f := p.in.NewFlow(p.table, 1)
	for step := 1; step <= p.table.Timeline.Steps(); step++ {
		f.Advance(step)
		p.signals.add(c, f.Choices, f.Times)
	}
	// Over millions of steps the evaluator's error outgrows its tolerance, and the costs must leave room for it.
	if excess := maxStepError*c.Policy.steps - c.Tolerance; excess > 0 {
		floats.AddScaled(c.Totals[1:], excess, c.Magnitudes[1:])
	}
	c.Policy.number = p.history.record(p.table.Action)
	return c, bound, nil
}

func heaviest(shares []weightedColumn) int {
	return slices.Index(shares, slices.MaxFunc(shares, func(a, b weightedColumn) int { return cmp.Compare(a.Weight, b.Weight) }))
}

func (p *finitePricer) mix(_ context.Context, shares []weightedColumn) (*mdp.Policy, mdp.Guess, error) {
	m, timeline := p.in.Model, p.table.Timeline
	var tables [][]int32
	var flows []*mdp.Flow
	for i, s := range shares {
		tables = append(tables, p.history.table(s.Policy.number))
		flows = append(flows, p.in.NewFlow(&mdp.Markov{Timeline: timeline, Action: tables[i]}, s.Weight))
	}
	mixed := &mdp.Markov{Timeline: timeline, Action: slices.Clone(tables[heaviest(shares)])}
	var weights []float64
	for step := 1; step <= timeline.Steps() && len(flows) > 1; step++ {
		states, first := timeline.At(step)
		for i, state := range states {
			slot := first + i
			if !slices.ContainsFunc(tables, func(table []int32) bool { return table[slot] != mixed.Action[slot] }) {
				continue
			}
			lo, hi := m.Choices(step, int(state))
			weights = append(weights[:0], make([]float64, hi-lo)...)
			for j, f := range flows {
				weights[tables[j][slot]] += f.Mass[state]
			}
			mixed.Set(slot, weights)
		}
		for _, f := range flows {
			f.Advance(step)
		}
	}
	return mixed.Policy(p.in.Problem.Model), mdp.Guess{}, nil
}

func (p *finitePricer) policy(c *column) *mdp.Policy {
	return (&mdp.Markov{Timeline: p.table.Timeline, Action: p.history.table(c.Policy.number)}).Policy(p.in.Problem.Model)
}

// firstBest has nothing to add: backward induction already takes the first of tied actions.
func (p *finitePricer) firstBest(context.Context) *mdp.Policy { return nil }
