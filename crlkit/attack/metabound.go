package attack

import (
	"context"
	"math"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/linear"
)

// proveBound returns an upper bound on the value from the start, where there is no horizon and all nodes maximize a reward.
// It is given values and choices, by node, that are optimal to within rounding, and may improve them.
func (m *meta) proveBound(ctx context.Context, reward, values []float64, choice []int32) (float64, error) {
	start := make([]float64, m.graph.Nodes()+1)
	for _, w := range m.in.Start {
		start[m.index(m.start(w.Index))] = w.Probability
	}
	value := m.atStart(values)
	tolerance := mdp.OptimalGap / 2 * math.Abs(value)
	advantages := m.computeAdvantages(reward, values)
	slack := m.computeSlack(advantages, nil)
	if slack > tolerance { // a choice that loses more than the slack cannot make up for it, so what lies beyond does not matter
		slack = m.computeSlack(advantages, m.findReached(start, func(c int32) bool { return advantages[c] >= -2*slack }))
	}
	if slack <= tolerance {
		return value + slack, nil
	}
	// The planner's own proof is tighter, but slower, and knows no instant nodes.
	isAllowed := func(c int) bool { return !math.IsInf(reward[c], -1) }
	planner := bellman.NewTotalPlanner(m.buildTerminatingGraph(), func(int) bool { return false }, isAllowed)
	planner.Adopt(append(choice[:len(choice):len(choice)], bellman.None))
	copy(planner.Value, values)
	if err := planner.Solve(ctx, reward, nil); err != nil {
		return 0, err
	}
	bound, err := planner.ProveBound(ctx, reward, start, tolerance/100)
	copy(values, planner.Value)
	copy(choice, planner.Choice)
	return min(bound, value+slack), err
}

// computeAdvantages returns, by choice, an upper bound on what it gains on its node's value. It is NaN for a choice that is ruled out.
func (m *meta) computeAdvantages(reward, values []float64) []float64 {
	const epsilon = 0x1p-53
	advantages := make([]float64, len(reward))
	for s, b := range m.blocks {
		discount := m.sweep(stage(s), reward).Discount
		for n := int(b.offset); n < int(b.offset)+len(b.nodes); n++ {
			for c := m.graph.FirstChoice[n]; c < m.graph.FirstChoice[n+1]; c++ {
				// In differences, which are exact where the values are close.
				leak := (1 - discount) * values[n]
				advantage, magnitude := reward[c]-leak, math.Abs(reward[c])+math.Abs(leak)
				next, probabilities := m.graph.Outcomes(c)
				for o, node := range next {
					change := discount * probabilities[o] * (values[node] - values[n])
					advantage, magnitude = advantage+change, magnitude+math.Abs(change)
				}
				advantages[c] = advantage + float64(2*len(next)+4)*epsilon*magnitude
			}
		}
	}
	return advantages
}

// computeSlack returns the most that a policy can gain over all steps on the nodes included, or on all if that is nil.
func (m *meta) computeSlack(advantages []float64, included []bool) float64 {
	var perStep float64
	for _, b := range m.blocks {
		var greatest float64
		for n := int(b.offset); n < int(b.offset)+len(b.nodes); n++ {
			for _, advantage := range advantages[m.graph.FirstChoice[n]:m.graph.FirstChoice[n+1]] {
				if advantage > greatest && (included == nil || included[n]) {
					greatest = advantage
				}
			}
		}
		perStep += greatest
	}
	return perStep / (1 - m.in.Discount)
}

// findReached marks the nodes that a start distribution reaches by usable choices.
func (m *meta) findReached(start []float64, isUsable func(choice int32) bool) []bool {
	links := linear.Digraph{First: []int32{0}}
	for n := range m.graph.Nodes() {
		for c := m.graph.FirstChoice[n]; c < m.graph.FirstChoice[n+1]; c++ {
			if next, _ := m.graph.Outcomes(c); isUsable(c) {
				links.To = append(links.To, next...)
			}
		}
		links.First = append(links.First, int32(len(links.To)))
	}
	return links.Reached(func(n int) bool { return start[n] > 0 })
}

// buildTerminatingGraph returns the graph with the discount as a chance of moving to one more node, which is terminal.
func (m *meta) buildTerminatingGraph() bellman.Graph {
	source, nodeCount := &m.graph, m.graph.Nodes()
	g := bellman.Graph{FirstOutcome: []int32{0}}
	g.FirstChoice = append(source.FirstChoice[:nodeCount+1:nodeCount+1], source.FirstChoice[nodeCount])
	for c := range source.FirstChoice[nodeCount] {
		discount := 1.0
		if c >= source.FirstChoice[m.blocks[paying].offset] {
			discount = m.in.Discount
			g.Next, g.Prob = append(g.Next, int32(nodeCount)), append(g.Prob, 1-discount)
		}
		next, probabilities := source.Outcomes(c)
		for o, node := range next {
			g.Next, g.Prob = append(g.Next, node), append(g.Prob, discount*probabilities[o])
		}
		g.FirstOutcome = append(g.FirstOutcome, int32(len(g.Next)))
	}
	return g
}

// isTight reports whether a value, whose terms have the given total magnitude, is optimal by an upper bound.
func isTight(value, magnitude, bound float64) bool {
	const zeroShortfall = 1e-12
	return bound-value <= max(mdp.OptimalGap*math.Abs(value), zeroShortfall*magnitude)
}
