package attack

import (
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/bellman"
)

// attack plans for the attacker's reward and then, among the best options, against the victim's.
func (m *meta) attack(ctx context.Context) error {
	gain := m.signal(func(w worth) float64 { return w.attacker })
	values, choice, err := m.optimise(ctx, gain, false)
	if err == nil && m.in.Horizon == 0 {
		m.bound, err = m.proveBound(ctx, gain, values, choice)
	}
	if m.choice = choice; err != nil || m.gains == nil {
		return err
	}
	magnitudes, err := m.evaluate(ctx, m.signal(func(w worth) float64 { return w.attackerMagnitude }))
	if err != nil {
		return err
	}
	// A linear solve magnifies rounding errors, so ties are first taken loosely. Losses that add up over the steps tighten them.
	const looseTie, maxLoss, tightening, epsilon = 1e-12, mdp.OptimalGap / 100, 100, 0x1p-53
	tolerance := tieTolerance
	if m.in.Horizon == 0 {
		tolerance = min(looseTie, tieTolerance/(1-m.in.Discount))
	}
	for ; tolerance > epsilon/tightening; tolerance /= tightening {
		if _, m.choice, err = m.optimise(ctx, m.getHarmAmongTies(gain, values, magnitudes, tolerance), false); err != nil {
			return err
		}
		if m.in.Horizon > 0 {
			return nil
		}
		achieved, err := m.evaluate(ctx, gain)
		if err != nil || m.atStart(values)-m.atStart(achieved) <= maxLoss*m.atStart(magnitudes) {
			return err
		}
	}
	m.choice = choice
	return nil
}

// getHarmAmongTies returns the victim's loss by choice, and −Inf for the choices that are not tied for the most gain.
func (m *meta) getHarmAmongTies(gain, values, magnitudes []float64, tolerance float64) []float64 {
	harm := m.signal(func(w worth) float64 { return -w.victim })
	rewardMagnitudes := m.signal(func(w worth) float64 { return w.attackerMagnitude })
	for s, b := range m.blocks {
		sweep, magnitudeSweep := m.sweep(stage(s), gain), m.sweep(stage(s), rewardMagnitudes)
		for n := int(b.offset); n < int(b.offset)+len(b.nodes); n++ {
			_, position := sweep.Best(n, values)
			for c := m.graph.FirstChoice[n]; c < m.graph.FirstChoice[n+1]; c++ {
				loss := sweep.Q(m.graph.FirstChoice[n]+position, values) - sweep.Q(c, values)
				if loss > tolerance*math.Abs(magnitudes[n]+magnitudeSweep.Q(c, magnitudes)) {
					harm[c] = math.Inf(-1)
				}
			}
		}
	}
	return harm
}

// keepChosen rules out, in reward, the choices that m.choice does not take, except at the nodes of the stage free.
func (m *meta) keepChosen(reward []float64, free stage) []float64 {
	reward = slices.Clone(reward)
	for s, b := range m.blocks {
		for n := int(b.offset); n < int(b.offset)+len(b.nodes) && stage(s) != free; n++ {
			for c := m.graph.FirstChoice[n]; c < m.graph.FirstChoice[n+1]; c++ {
				if c != m.graph.FirstChoice[n]+m.choice[n] {
					reward[c] = math.Inf(-1)
				}
			}
		}
	}
	return reward
}

// evaluate returns each node's total of a signal under m.choice.
func (m *meta) evaluate(ctx context.Context, signal []float64) ([]float64, error) {
	values, _, err := m.optimise(ctx, m.keepChosen(signal, stages), false)
	return values, err
}

// atStart returns the mean of values, by node, under the start distribution.
func (m *meta) atStart(values []float64) (mean float64) {
	for _, w := range m.in.Start {
		mean += w.Probability * values[m.index(m.start(w.Index))]
	}
	return mean
}

func (m *meta) signal(of func(worth) float64) []float64 {
	signal := make([]float64, len(m.rewards))
	for c, w := range m.rewards {
		signal[c] = of(w)
	}
	return signal
}

func (m *meta) sweep(s stage, reward []float64) *bellman.Sweep {
	sweep := &bellman.Sweep{Graph: m.graph, Reward: reward, Discount: 1}
	if s == paying {
		sweep.Discount = m.in.Discount
	}
	return sweep
}

// optimise returns each node's value and best position. All nodes maximise, unless the
// game is contested: then the victim does where it chooses, and the attacker minimises.
func (m *meta) optimise(ctx context.Context, reward []float64, contested bool) ([]float64, []int32, error) {
	minimizes := func(s stage) bool { return contested && s != choosing }
	if m.in.Horizon == 0 {
		var phases []bellman.Phase
		for s := paying; s >= arriving; s-- {
			if b := &m.blocks[s]; len(b.nodes) > 0 {
				phases = append(phases, bellman.Phase{Lo: int(b.offset), Hi: int(b.offset) + len(b.nodes), Minimize: minimizes(s), Instant: s != paying})
			}
		}
		planner := bellman.NewPlanner(m.graph, m.in.Discount, phases)
		if err := planner.Solve(ctx, reward, nil); err != nil {
			return nil, nil, err
		}
		choice, err := planner.BreakTies(ctx, reward)
		return planner.Value, choice, err
	}
	values, choice := make([]float64, m.graph.Nodes()), make([]int32, m.graph.Nodes())
	for round := len(m.rounds) - 1; round > 0 && ctx.Err() == nil; round-- {
		for s := paying; s >= arriving; s-- {
			sweep, offset := m.sweep(s, reward), m.blocks[s].offset
			sweep.Minimize = minimizes(s)
			sweep.Range(int(offset+m.rounds[round-1][s]), int(offset+m.rounds[round][s]), values, values, choice)
		}
	}
	return values, choice, ctx.Err()
}

func (m *meta) decide(n node) int32 {
	if m.idle(n) {
		return leave
	}
	i := m.index(n)
	return m.option[m.graph.FirstChoice[i]+m.choice[i]]
}

func (m *meta) unattacked(ctx context.Context) (func(node) float64, error) {
	harm := m.signal(func(w worth) float64 { return -w.victim })
	for n := range m.graph.Nodes() {
		first, end := m.graph.FirstChoice[n], m.graph.FirstChoice[n+1]
		for c := first + 1; c < end && m.option[first] == leave; c++ {
			harm[c] = math.Inf(-1)
		}
	}
	values, _, err := m.optimise(ctx, harm, false)
	return func(n node) float64 { return -values[m.index(n)] }, err
}
