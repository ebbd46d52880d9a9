package multifrontal

import "math"

// graph is an undirected graph without loops or parallel edges, as adjacency lists.
type graph struct{ first, to []int32 }

func (g graph) countNodes() int { return len(g.first) - 1 }

func (g graph) getNeighbors(v int32) []int32 { return g.to[g.first[v]:g.first[v+1]] }

// symmetrize returns the graph that has an edge for each off-diagonal entry of a pattern.
func symmetrize(pattern graph) graph {
	n := int32(pattern.countNodes())
	first := make([]int32, n+2)
	for i := range n {
		for _, j := range pattern.getNeighbors(i) {
			if j != i {
				first[i+2]++
				first[j+2]++
			}
		}
	}
	for i := range n {
		first[i+2] += first[i+1]
	}
	to := make([]int32, first[n+1])
	for i := range n {
		for _, j := range pattern.getNeighbors(i) {
			if j != i {
				to[first[i+1]], to[first[j+1]] = j, i
				first[i+1]++
				first[j+1]++
			}
		}
	}
	lastSeen := makeFilled(int(n), -1)
	var start, size int32
	for i := range n {
		for _, j := range to[start:first[i+1]] {
			if lastSeen[j] != i {
				lastSeen[j], to[size] = i, j
				size++
			}
		}
		start, first[i+1] = first[i+1], size
	}
	return graph{first[:n+1], to[:size]}
}

// splitHubs returns the nodes of ordinary degree, and the hubs, which the orderings ignore and eliminate last.
func (g graph) splitHubs() (ordinary, hubs []int32) {
	n := g.countNodes()
	maxDegree := int(max(10*float64(len(g.to))/float64(n+1), 3*math.Sqrt(float64(n))))
	ordinary = make([]int32, 0, n)
	for v := range int32(n) {
		if len(g.getNeighbors(v)) > maxDegree {
			hubs = append(hubs, v)
		} else {
			ordinary = append(ordinary, v)
		}
	}
	return ordinary, hubs
}

// estimateExpanderCut returns the size of a matching across the boundary of a breadth-first ball that holds a quarter of
// the nodes, or 0 if removing the ball disconnects most of the rest, as in a tree. It is proportional to n on a random graph.
func (g graph) estimateExpanderCut(ordinary, hubs []int32) int {
	const unvisited, inside, outside, excluded = 0, 1, 2, 3
	side := make([]uint8, g.countNodes())
	for _, v := range hubs {
		side[v] = excluded
	}
	search := func(root int32, label uint8, maxSize int) []int32 {
		queue := append(make([]int32, 0, maxSize), root)
		side[root] = label
		for head := 0; head < len(queue) && len(queue) < maxSize; head++ {
			for _, w := range g.getNeighbors(queue[head]) {
				if side[w] == unvisited {
					side[w], queue = label, append(queue, w)
				}
			}
		}
		return queue
	}
	n := len(ordinary)
	ball := search(ordinary[n/2], inside, n/4)
	// A few roots suffice to hit a giant component.
	isConnected := false
	for i := 0; i < 16 && !isConnected; i++ {
		if root := ordinary[i*n/16]; side[root] == unvisited {
			isConnected = len(search(root, outside, n/2)) >= n/2
		}
	}
	if !isConnected {
		return 0
	}
	matched := 0
	for _, v := range ball {
		for _, w := range g.getNeighbors(v) {
			if side[w] == outside {
				side[w] = excluded
				matched++
				break
			}
		}
	}
	return matched
}

func makeFilled(n int, value int32) []int32 {
	x := make([]int32, n)
	for i := range x {
		x[i] = value
	}
	return x
}

func invertPermutation(order []int32) []int32 {
	rank := make([]int32, len(order))
	for k, v := range order {
		rank[v] = int32(k)
	}
	return rank
}
