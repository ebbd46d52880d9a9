// Package bellman is the one Bellman kernel, on flat arrays.
//
// A [Sweep] backs up one step. A [Planner] finds the fixed point by policy iteration,
// for discounted and total reward. Both allow nodes that minimise and sub-steps that
// take no time, which is all that attacks and defenses need.
package bellman

import (
	"slices"

	"github.com/crlkit/lab/internal/linear"
)

// Graph is a sparse array of nodes, their choices and the choices' outcomes.
// It has the fields of mdp.Transitions, which converts to it.
type Graph struct {
	FirstChoice  []int32
	FirstOutcome []int32
	Next         []int32
	Prob         []float64
}

// None stands for the choice of a node that has none, or that stops.
const None = -1

// Nodes returns the number of nodes.
func (g Graph) Nodes() int { return len(g.FirstChoice) - 1 }

// Outcomes returns the next nodes of a choice and their probabilities.
func (g *Graph) Outcomes(choice int32) ([]int32, []float64) {
	lo, hi := g.FirstOutcome[choice], g.FirstOutcome[choice+1]
	return g.Next[lo:hi], g.Prob[lo:hi]
}

// isSelfLoop reports whether a choice of a node is certain to return to it.
func (g *Graph) isSelfLoop(node, choice int32) bool {
	to, _ := g.Outcomes(choice)
	return len(to) > 0 && !slices.ContainsFunc(to, func(next int32) bool { return next != node })
}

// Digraph links each node to all that may follow it.
func (g Graph) Digraph() linear.Digraph {
	first := make([]int32, len(g.FirstChoice))
	for node, choice := range g.FirstChoice {
		first[node] = g.FirstOutcome[choice]
	}
	return linear.Digraph{First: first, To: g.Next}
}

// Depth returns the number of steps on the longest path from the roots.
// If they reach a cycle it returns a node on it, and otherwise −1.
func (g Graph) Depth(roots []int32) (steps, cycle int) {
	links := g.Digraph()
	nodes := make([]int32, g.Nodes()) // on the longest path from each; 0 until known
	for _, node := range links.Postorder(roots) {
		var longest int32
		for _, next := range links.From(node) {
			if nodes[next] == 0 {
				return 0, int(node)
			}
			longest = max(longest, nodes[next])
		}
		nodes[node], steps = longest+1, max(steps, int(longest))
	}
	return steps, -1
}
