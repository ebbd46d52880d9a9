package bellman

import (
	"context"
	"slices"

	"github.com/crlkit/lab/internal/linear"
)

// linkMarked returns the graph in which each node points to the outcomes of its marked choices.
func (g *Graph) linkMarked(marked []bool) linear.Digraph {
	links := linear.Digraph{First: make([]int32, 1, len(g.FirstChoice))}
	for node := range g.Nodes() {
		for choice := g.FirstChoice[node]; choice < g.FirstChoice[node+1]; choice++ {
			if to, _ := g.Outcomes(choice); marked[choice] {
				links.To = append(links.To, to...)
			}
		}
		links.First = append(links.First, int32(len(links.To)))
	}
	return links
}

// findEndComponents unmarks the choices that are in no end component of the marked ones: a set of nodes in which a policy
// can stay forever and visit every node. It returns, by node, the representative of its maximal end component, or itself.
func (s *structure) findEndComponents(internal []bool) []int32 {
	for {
		s.prune(internal, func(int32) bool { return false })
		component, changed := s.linkMarked(internal).FindComponents(), false
		for choice, node := range s.owner {
			to, _ := s.Outcomes(int32(choice))
			if internal[choice] && slices.ContainsFunc(to, func(next int32) bool { return component[next] != component[node] }) {
				internal[choice], changed = false, true
			}
		}
		if !changed {
			return component
		}
	}
}

// collapsed is a quotient by the end components of zero reward. On each the optimal value is exactly constant, so nothing is relaxed.
type collapsed struct {
	*quotient
	structure *structure // of the parent; nil if there is no such end component
	internal  []bool     // by choice of the parent: it belongs to one
}

func newCollapsed(p *Planner, reward, start []float64) collapsed {
	c := collapsed{internal: make([]bool, len(reward))}
	for node := int32(0); p.mayLoop && int(node) < len(p.Choice); node++ {
		for choice := p.graph.FirstChoice[node]; choice < p.graph.FirstChoice[node+1] && !p.LeftOut(int(node)); choice++ {
			to, _ := p.graph.Outcomes(choice)
			c.internal[choice] = reward[choice] == 0 && len(to) > 0 && !p.graph.isSelfLoop(node, choice)
		}
	}
	var representative []int32
	if slices.Contains(c.internal, true) {
		c.structure = newStructure(p.graph)
		representative = c.structure.findEndComponents(c.internal)
	}
	if !slices.Contains(c.internal, true) {
		c.structure, representative = nil, nil
	}
	c.quotient = newQuotient(p, reward, start, representative)
	return c
}

// expandPolicy returns the parent's policy that has the same values. In an end component, it moves to the node that leaves or stops.
func (c collapsed) expandPolicy() []int32 {
	p := c.parent
	policy, isExit := slices.Clone(p.Choice), make([]bool, len(p.Choice))
	for node, representative := range c.representative {
		if c.Choice[representative] == None {
			continue
		}
		first, choice := p.graph.FirstChoice[node], c.origin[c.graph.FirstChoice[representative]+c.Choice[representative]]
		if choice == None && p.rest[node] != None {
			policy[node], isExit[node] = None, true
		} else if first <= choice && choice < p.graph.FirstChoice[node+1] {
			policy[node], isExit[node] = choice-first, true
		}
	}
	if c.structure != nil {
		inward := make([]int32, len(policy))
		c.structure.approach(c.internal, func(node int32) bool { return isExit[node] }, inward)
		for node, position := range inward {
			if position != None {
				policy[node] = position
			}
		}
	}
	return policy
}

// expandCycle returns the parent's *Cycle for one that gains in the quotient. It leaves the parent's policy as it was.
func (c collapsed) expandCycle(ctx context.Context, reward []float64, cycle *Cycle) error {
	for i, node := range cycle.Nodes {
		c.Choice[node] = cycle.Choices[i] - c.graph.FirstChoice[node]
	}
	p, held := c.parent, slices.Clone(c.parent.Choice)
	defer p.Adopt(held)
	p.Adopt(c.expandPolicy())
	return p.keepEnding(ctx, reward, held)
}
