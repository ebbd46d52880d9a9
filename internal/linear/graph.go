package linear

import (
	"math/bits"
	"slices"
)

// Digraph is a directed graph: node i points to To[First[i]:First[i+1]].
type Digraph struct{ First, To []int32 }

// Digraph returns the pattern of the matrix.
func (m *Matrix) Digraph() Digraph { return Digraph{m.First, m.Column} }

// From returns the nodes that node points to.
func (g Digraph) From(node int32) []int32 { return g.To[g.First[node]:g.First[node+1]] }

// Postorder lists the nodes reached from the roots, or all nodes if roots is nil,
// each after those that it points to, except along edges that close a cycle.
func (g Digraph) Postorder(roots []int32) []int32 {
	n := len(g.First) - 1
	order, seen := make([]int32, 0, n), make([]bool, n)
	type frame struct{ node, edge int32 }
	var stack []frame
	search := func(root int32) {
		if seen[root] {
			return
		}
		seen[root], stack = true, append(stack, frame{root, g.First[root]})
		for len(stack) > 0 {
			top := &stack[len(stack)-1]
			end := g.First[top.node+1]
			for top.edge < end && seen[g.To[top.edge]] {
				top.edge++
			}
			if top.edge == end {
				order, stack = append(order, top.node), stack[:len(stack)-1]
			} else {
				to := g.To[top.edge]
				seen[to], stack = true, append(stack, frame{to, g.First[to]})
			}
		}
	}
	for _, root := range roots {
		search(root)
	}
	for root := 0; root < n && roots == nil; root++ {
		search(int32(root))
	}
	return order
}

// Reverse returns the graph with its edges turned round, among the given number of target nodes.
func (g Digraph) Reverse(targets int) Digraph {
	first := make([]int32, targets+2)
	for _, to := range g.To {
		first[to+2]++
	}
	for i := 2; i < len(first); i++ {
		first[i] += first[i-1]
	}
	from := make([]int32, len(g.To))
	for node := range int32(len(g.First) - 1) {
		for _, to := range g.From(node) {
			from[first[to+1]] = node
			first[to+1]++
		}
	}
	return Digraph{first[:targets+1], from}
}

// ClosedClasses returns the sets of nodes that all reach each other, and nothing else, along at least one edge.
func (m *Matrix) ClosedClasses() [][]int32 {
	g, n := m.Digraph(), m.Len()
	// Searched backwards, the node that finishes last is in a class that nothing leaves,
	// and so is each later root once all that leads to the earlier ones is set aside.
	back := g.Reverse(n)
	order := back.Postorder(nil)
	leads, inClass := make([]bool, n), make([]bool, n)
	var classes [][]int32
	var queue []int32
	for i := n - 1; i >= 0; i-- {
		root := order[i]
		if leads[root] {
			continue
		}
		queue = back.flood(append(queue[:0], root), leads)
		if len(g.From(root)) > 0 {
			classes = append(classes, g.flood([]int32{root}, inClass))
		}
	}
	return classes
}

// Reached says of each node whether it is reached from one of the roots.
func (g Digraph) Reached(root func(node int) bool) []bool {
	marked := make([]bool, len(g.First)-1)
	roots := make([]int32, 0, len(marked))
	for node := range marked {
		if root(node) {
			roots = append(roots, int32(node))
		}
	}
	g.flood(roots, marked)
	return marked
}

// SearchBreadthFirst lists the nodes reached from the roots, nearest first.
func (g Digraph) SearchBreadthFirst(roots []int32) []int32 {
	return g.flood(slices.Clone(roots), make([]bool, len(g.First)-1))
}

// IsExpander reports whether the graph is not small and a typical node reaches a large part of it in a logarithmic number of steps.
func (g Digraph) IsExpander() bool {
	const minNodes = 256 // a smaller grid passes the test too
	n := len(g.First) - 1
	isCentral := func(node int) bool { return 2*g.countWithin(int32(node), bits.Len(uint(n))-1) > n }
	return n >= minNodes && (isCentral(n/3) || isCentral(n/2))
}

// countWithin counts the nodes that are at most the given number of steps from root.
func (g Digraph) countWithin(root int32, steps int) int {
	seen, found := make([]bool, len(g.First)-1), []int32{root}
	seen[root] = true
	for done := 0; steps > 0; steps-- {
		for layer := len(found); done < layer; done++ {
			for _, to := range g.From(found[done]) {
				if !seen[to] {
					seen[to], found = true, append(found, to)
				}
			}
		}
	}
	return len(found)
}

// flood marks the nodes found and the unmarked ones that they reach, which it appends to them.
func (g Digraph) flood(found []int32, marked []bool) []int32 {
	for _, node := range found {
		marked[node] = true
	}
	for i := 0; i < len(found) && len(found) < len(marked); i++ {
		for _, to := range g.From(found[i]) {
			if !marked[to] {
				marked[to], found = true, append(found, to)
			}
		}
	}
	return found
}

// FindComponents returns, for each node, the representative of its strongly connected component.
func (g Digraph) FindComponents() []int32 {
	n := len(g.First) - 1
	back, component, marked := g.Reverse(n), make([]int32, n), make([]bool, n)
	var members []int32
	for _, root := range slices.Backward(g.Postorder(nil)) {
		if marked[root] {
			continue
		}
		members = back.flood(append(members[:0], root), marked)
		for _, node := range members {
			component[node] = root
		}
	}
	return component
}
