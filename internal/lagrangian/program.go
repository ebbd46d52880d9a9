package lagrangian

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
)

// A Program is the occupancy program (2): maximise ⟨λ, Reward⟩ over normalised
// occupancies λ with ⟨λ, Margin[i]⟩ ≥ 0.
type Program struct {
	// Model has a choice for each pair. Terminal states loop in it, earning
	// nothing, so that every occupancy sums to 1.
	Model    *mdp.Model
	First    []int32 // state s has the pairs First[s] ≤ j < First[s+1]
	State    []int32 // by pair
	Start    []float64
	Discount float64

	Reward []float64
	Margin [][]float64
	Center float64 // is taken off every reward; on the simplex that changes only the rounding

	// Columns say how Reward, and then each Margin, is made from a signal.
	Columns []Column

	instance *mdp.Instance
}

// A Column is Scale × the mean of a signal + Offset.
type Column struct {
	Signal        int
	Scale, Offset float64
}

// Check refuses a problem that is not an occupancy program on the simplex.
// The message ends with instead, which names what to use.
func Check(in *mdp.Instance, method, instead string) error {
	switch {
	case in.Problem.HasPathConstraints():
		return fault.Input("%s takes only constraints on expectations, as in E[cost] <= 3: for constraints on paths %s", method, instead)
	case in.Horizon > 0:
		return fault.Input("%s needs a discount below 1 and no horizon: with a horizon %s", method, instead)
	case in.Discount == 1:
		return fault.Input("%s needs a discount below 1: for total reward use crlkit solve, which picks --method occupancy or plan", method)
	case in.Problem.Deterministic:
		return fault.Input("%s finds randomised policies: for a deterministic one use crlkit solve --deterministic without --method", method)
	}
	return nil
}

// New returns the program of an instance that passes Check.
func New(in *mdp.Instance) *Program {
	m := withLoops(in.Model)
	p := &Program{
		Model: m, First: m.FirstChoice, State: make([]int32, len(m.Action)), Start: make([]float64, m.States.Len()),
		Discount: in.Discount, Columns: []Column{{in.Reward, in.Sign, 0}}, instance: in,
	}
	for s := range p.Start {
		for j := p.First[s]; j < p.First[s+1]; j++ {
			p.State[j] = int32(s)
		}
	}
	for _, w := range in.Start {
		p.Start[w.Index] = w.Probability
	}
	for _, limit := range in.Limits {
		p.Columns = append(p.Columns, Column{limit.Signal, -limit.Sign, (1 - in.Discount) * limit.Budget})
	}
	var columns [][]float64
	for _, c := range p.Columns {
		means := m.Means(c.Signal)
		floats.Scale(c.Scale, means)
		floats.AddConst(c.Offset, means)
		columns = append(columns, means)
	}
	p.Reward, p.Margin = columns[0], columns[1:]
	return p
}

func withLoops(m *mdp.Model) *mdp.Model {
	if len(m.Terminals()) == 0 {
		return m
	}
	looped := *m
	looped.Transitions = mdp.Transitions{FirstChoice: []int32{0}, FirstOutcome: []int32{0}}
	looped.Action, looped.Amounts = nil, make([][]float64, len(m.Amounts))
	add := func(action int32, next []int32, prob []float64, amounts func(signal int) []float64) {
		looped.Next, looped.Prob = append(looped.Next, next...), append(looped.Prob, prob...)
		for k := range m.Amounts {
			looped.Amounts[k] = append(looped.Amounts[k], amounts(k)...)
		}
		looped.Action, looped.FirstOutcome = append(looped.Action, action), append(looped.FirstOutcome, int32(len(looped.Next)))
	}
	for s := range m.States.Len() {
		first, end := m.Choices(0, s)
		if first == end {
			add(0, []int32{int32(s)}, []float64{1}, func(int) []float64 { return []float64{0} })
		}
		for c := first; c < end; c++ {
			lo, hi := m.Outcomes(c)
			add(m.Action[c], m.Next[lo:hi], m.Prob[lo:hi], func(k int) []float64 { return m.Amounts[k][lo:hi] })
		}
		looped.FirstChoice = append(looped.FirstChoice, int32(len(looped.Action)))
	}
	return &looped
}

// Pairs is the number of state-action pairs.
func (p *Program) Pairs() int { return len(p.State) }

// States is the number of states.
func (p *Program) States() int { return len(p.Start) }

// Terminal reports whether a state's one pair stands for the end of the episode.
func (p *Program) Terminal(state int) bool {
	lo, hi := p.instance.Model.Choices(0, state)
	return lo == hi
}

// getSpan returns the width of the range of values, or 1 if they are all the same.
func getSpan(values []float64) float64 { return cmp.Or(floats.Max(values)-floats.Min(values), 1) }

// Policy plays each pair in proportion to its occupancy. In a state that has
// none it plays the pair of greatest merit, or the first if merit is nil.
func (p *Program) Policy(lambda, merit []float64) *mdp.Policy {
	table := mdp.NewMarkov(p.instance.Model, nil)
	for s := range p.Start {
		if p.Terminal(s) {
			continue
		}
		lo, hi := p.First[s], p.First[s+1]
		table.Action[s] = 0
		if merit != nil {
			table.Action[s] = int32(floats.MaxIdx(merit[lo:hi]))
		}
		table.Set(s, lambda[lo:hi])
	}
	return table.Policy(p.instance.Model)
}

// Report returns x as the paper states it: λ by choice of the instance's model,
// and v the value function of r + Σ μᵢgᵢ. On the simplex the flow leaves a
// constant in v free, and the advantage at x settles it.
func (p *Program) Report(x Point, advantage []float64) Point {
	level := p.Center + floats.Dot(x.Lambda, advantage)
	for i, mu := range x.Mu {
		level -= mu * p.Columns[i+1].Offset
	}
	report := Point{V: slices.Clone(x.V), Mu: slices.Clone(x.Mu)}
	floats.AddConst(level/(1-p.Discount), report.V)
	for j, s := range p.State {
		if !p.Terminal(int(s)) {
			report.Lambda = append(report.Lambda, x.Lambda[j])
		}
	}
	return report
}
