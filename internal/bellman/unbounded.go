package bellman

import (
	"context"
	"errors"
)

// FindUnbounded marks the nodes that can reach a cycle of positive total reward, given by choice.
func FindUnbounded(ctx context.Context, g Graph, reward []float64) ([]bool, error) {
	s, predecessors := newStructure(g), g.Digraph().Reverse(g.Nodes())
	// One pass of graph analysis finds the cycles without a negative reward. The others take a plan each.
	internal := s.marking(func(choice int) bool { return reward[choice] >= 0 })
	s.findEndComponents(internal)
	onCycle := make([]bool, g.Nodes())
	for choice, node := range s.owner {
		onCycle[node] = onCycle[node] || internal[choice] && reward[choice] > 0
	}
	for {
		unbounded := predecessors.Reached(func(node int) bool { return onCycle[node] })
		var roots []int32
		for node, isUnbounded := range unbounded {
			if !isUnbounded {
				roots = append(roots, int32(node))
			}
		}
		if len(roots) == 0 {
			return unbounded, nil
		}
		err := GainingCycle(ctx, g, reward, roots)
		cycle, found := errors.AsType[*Cycle](err)
		if !found {
			return unbounded, err
		}
		onCycle[cycle.Nodes[0]] = true
	}
}
