package bellman

import (
	"slices"

	"github.com/crlkit/lab/internal/arrays"
)

// link says that a node gains at least weight times whatever its target, which a sweep reaches later, will gain.
type link struct {
	target int32 // the node itself until the sweep has passed it; None if there is no target
	weight float64
	gain   float64 // in this sweep
}

// sweepWithFeedback improves the policy in place, in both directions along the graph.
//
// A plain sweep ignores the paths that return to a node and gain again, so a gain dies out within a few dozen nodes of a
// random walk. This sweep is Gaussian elimination that keeps one entry of each row. It is exact on a line, where a gain then
// travels any distance. On other graphs it underestimates gains, so the values stay a lower bound on the new policy's.
func (p *Planner) sweepWithFeedback(reward []float64, step *Step) {
	p.links = arrays.Resized(p.links, len(p.Value))
	for range 2 {
		for node := range p.links {
			p.links[node] = link{target: int32(node), weight: 1}
		}
		for _, node := range p.order {
			p.chooseWithFeedback(reward, node, step)
		}
		slices.Reverse(p.order)
		for _, node := range p.order { // back substitution
			p.resolve(node)
		}
	}
}

// resolve returns a node's link to one that the sweep has not passed, having added the gains of those between to its value.
func (p *Planner) resolve(node int32) link {
	l := &p.links[node]
	for l.target != None && p.links[l.target].target != l.target {
		next := p.links[l.target]
		p.Value[node] += l.weight * next.gain
		*l = link{next.target, l.weight * next.weight, l.gain + l.weight*next.gain}
		if l.weight < minLinkWeight {
			l.target = None
		}
	}
	return *l
}

const (
	// minLinkWeight ends a chain of links, and so bounds the work of following it.
	minLinkWeight = 1e-3
	// minOutflow is the least probability of not returning that subtraction from 1 finds with several correct digits.
	minOutflow = 1e-9
)

func (p *Planner) chooseWithFeedback(reward []float64, node int32, step *Step) {
	g, own, held := &p.graph, p.Value[node], p.Choice[node]
	best, bestLink := held, link{target: None}
	for choice := g.FirstChoice[node]; choice < g.FirstChoice[node+1] && !p.LeftOut(int(node)); choice++ {
		var expected, returning float64
		onward := link{target: None}
		to, probabilities := g.Outcomes(choice)
		for o, next := range to {
			l := p.resolve(next)
			expected += probabilities[o] * p.Value[next]
			switch weight := probabilities[o] * l.weight; {
			case l.target == node:
				returning += weight
			case l.target == onward.target:
				onward.weight += weight
			case l.target != None && (weight > onward.weight || onward.target == None):
				onward = link{target: l.target, weight: weight}
			}
		}
		outflow := 1 - p.discount*returning + minTie
		if outflow < minOutflow {
			continue
		}
		onward.weight *= p.discount / outflow
		position, advantage := choice-g.FirstChoice[node], reward[choice]+p.discount*expected-own
		advantage -= p.getMinGain(int(node), own, reward[choice]) // since feedback would magnify rounding error too
		if advantage > bestLink.gain*outflow {
			onward.gain = advantage / outflow
			best, bestLink = position, onward
		} else if position == held && bestLink.gain == 0 {
			bestLink = onward
		}
	}
	p.links[node], p.Value[node] = bestLink, own+bestLink.gain
	if best != held {
		p.Choice[node] = best
		step.Changed++ // its gain is left out, since feedback can magnify noise into what looks like progress
	}
}
