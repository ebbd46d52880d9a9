// Package multifrontal factors sparse matrices by the multifrontal method.
//
// Factors solves a Markov chain's linear system by the subtraction-free elimination of Grassmann, Taksar and Heyman,
// "Regenerative Analysis and Steady State Distributions for Markov Chains". Results have the same bits on any number of threads.
package multifrontal

import (
	"context"
	"errors"
	"slices"
)

var (
	// ErrTooDense reports that a factorization would exceed the maxWork given to Analyze.
	ErrTooDense = errors.New("multifrontal: the factorization exceeds maxWork")
	// ErrPattern reports a matrix entry outside the filled pattern of the analysis.
	ErrPattern = errors.New("multifrontal: an entry is outside the analyzed pattern")
	// ErrSingular reports a pivot of 0: a closed class, or one whose exit probability underflows.
	ErrSingular = errors.New("multifrontal: the matrix is singular")
)

const (
	// maxPivots limits the width of a supernode, so that the operands of a tile of its update fit in the L1 cache.
	maxPivots = 128
	// minDissectionWork is the work per row above which a second ordering may repay its own cost.
	minDissectionWork = 5000
	// minTaskWork is the least work for which a goroutine pays, in multiply-adds.
	minTaskWork = 1 << 19
	// taskCount is the number of parts into which the work is divided.
	taskCount = 32
	// entryWork is the cost of assembling one entry of a front, in multiply-adds.
	entryWork = 16
)

// Analysis is the symbolic factorization of a sparsity pattern. It is immutable, and serves any number of factorizations.
type Analysis struct {
	// Entries is the number of float64 values that Factors stores.
	Entries int
	// Work is the number of multiply-adds of one factorization.
	Work float64

	rank       []int32 // each node's index in the elimination order
	supernode  []int32 // by rank
	supernodes []supernode
	// The fronts' index lists, concatenated. Each holds the pivots, the border, and last the sink, a node of rank n that
	// receives the leaks. relative gives a border node's index in the parent's front.
	nodes, ranks, relative []int32
	tasks                  [][2]int32 // ranges of supernodes that consist of whole subtrees
	top                    []int32    // the supernodes in no task
	retainedSize, maxFront int
}

// A supernode is a run of pivots that are eliminated in one dense front. Supernodes are numbered in postorder.
type supernode struct {
	index    int // the offset of its index list
	panel    int // the offset of its pivots × size panel
	retained int // the offset of its update matrix if that outlives a task, and otherwise −1

	firstRank, pivots, size    int32
	lastChild, previousSibling int32 // −1 for none
	parity                     int32 // of its depth in the tree
}

// Analyze orders and analyzes the pattern in which row i has the columns to[first[i]:first[i+1]], and its transpose.
// It returns ErrTooDense if a factorization would take more than maxWork multiply-adds.
func Analyze(ctx context.Context, first, to []int32, maxWork float64) (*Analysis, error) {
	if len(first) <= 1 {
		return &Analysis{}, nil
	}
	g := symmetrize(graph{first, to})
	tree, err := chooseOrdering(ctx, g, maxWork)
	if err != nil {
		return nil, err
	}
	if tree.work > maxWork {
		return nil, ErrTooDense
	}
	a := &Analysis{}
	parent := a.formSupernodes(tree)
	a.buildFronts(g)
	a.scheduleTasks(parent)
	return a, nil
}

// chooseOrdering keeps the natural order if it causes little fill, as in a band, and otherwise reorders.
func chooseOrdering(ctx context.Context, g graph, maxWork float64) (*eliminationTree, error) {
	ordinary, hubs := g.splitHubs()
	n := float64(len(ordinary))
	if computeFrontWork(n/16, 0) > maxWork && n >= 1024 {
		if cut := float64(g.estimateExpanderCut(ordinary, hubs)); cut > n/16 {
			return nil, ErrTooDense
		}
	}
	best := newEliminationTree(g, slices.Concat(ordinary, hubs))
	if best.entries <= 0.75*float64(len(g.to))+2*n && best.work <= maxWork {
		return best, nil
	}
	tryOrdering := func(nodes, separators []int32) {
		if order, err := orderMinimumDegree(ctx, g, nodes, separators, min(maxWork, best.work)); err == nil {
			if tree := newEliminationTree(g, slices.Concat(order, separators, hubs)); tree.work < best.work {
				best = tree
			}
		}
	}
	tryOrdering(ordinary, nil)
	if minDissectionWork*n < best.work && best.work <= maxWork {
		tryOrdering(dissect(g, ordinary))
	}
	return best, ctx.Err()
}

// computeFrontWork returns the approximate number of multiply-adds that eliminate the pivots of a front.
func computeFrontWork(pivots, border float64) float64 {
	return pivots * (border*border + border*(pivots-1) + (pivots-1)*(pivots-1)/3)
}

// formSupernodes merges columns into their parents while that adds few explicit zeros, and fixes the final order.
// It returns each supernode's parent.
func (a *Analysis) formSupernodes(t *eliminationTree) []int32 {
	n := len(t.order)
	pivots, zeros, group := makeFilled(n, 1), make([]int, n), make([]int32, n+1)
	var roots []int32 // the last column of each supernode
	for j, p := range t.parent {
		if int(p) < n {
			width := int(pivots[j] + pivots[p])
			merged := zeros[j] + zeros[p] + int(pivots[j])*int(pivots[p]+t.count[p]-t.count[j])
			if width <= maxPivots && merged <= 8+width*int(t.count[p])/5 {
				pivots[p], zeros[p], group[j] = int32(width), merged, -1
				continue
			}
		}
		group[j] = int32(len(roots))
		roots = append(roots, int32(j))
	}
	group[n] = int32(len(roots))
	for j, p := range slices.Backward(t.parent) {
		if group[j] < 0 {
			group[j] = group[p]
		}
	}
	groupParent := make([]int32, len(roots))
	for s, j := range roots {
		groupParent[s] = group[t.parent[j]]
	}
	post := append(rankPostorder(groupParent), int32(len(roots)))
	parent := make([]int32, len(roots))
	a.supernodes = make([]supernode, len(roots))
	for s, j := range roots {
		parent[post[s]] = post[groupParent[s]]
		a.supernodes[post[s]] = supernode{pivots: pivots[j], size: pivots[j] + t.count[j] + 1, lastChild: -1, retained: -1}
	}
	nextRank := make([]int32, len(roots))
	var rank int32
	var index, panel int
	for s := range a.supernodes {
		node := &a.supernodes[s]
		node.firstRank, node.index, node.panel, nextRank[s] = rank, index, panel, rank
		rank += node.pivots
		index += int(node.size)
		panel += int(node.pivots) * int(node.size)
		a.Work += computeFrontWork(float64(node.pivots), float64(node.size-node.pivots-1))
		a.maxFront = max(a.maxFront, int(node.size))
		if int(parent[s]) < len(roots) {
			node.previousSibling, a.supernodes[parent[s]].lastChild = a.supernodes[parent[s]].lastChild, int32(s)
		}
	}
	a.Entries = 2 * panel
	a.nodes, a.ranks, a.relative = make([]int32, index), make([]int32, index), make([]int32, index)
	a.rank, a.supernode = make([]int32, n), make([]int32, n)
	for j, v := range t.order {
		s := post[group[j]]
		a.rank[v], a.supernode[nextRank[s]] = nextRank[s], s
		nextRank[s]++
	}
	return parent
}

// getBorder returns the part of an index list that belongs to the border of s and the sink.
func (s *supernode) getBorder(list []int32) []int32 {
	return list[s.index+int(s.pivots) : s.index+int(s.size)]
}

// buildFronts fills in the index lists. A border is the union of the pivots' later neighbors and the children's borders.
func (a *Analysis) buildFronts(g graph) {
	n := int32(len(a.rank))
	order := append(invertPermutation(a.rank), n)
	lastSeen, position := makeFilled(int(n)+1, -1), make([]int32, n+1)
	for s := range int32(len(a.supernodes)) {
		node := &a.supernodes[s]
		end := node.firstRank + node.pivots
		list := a.ranks[node.index:node.index]
		addRank := func(k int32) {
			if k >= end && lastSeen[k] != s {
				lastSeen[k], list = s, append(list, k)
			}
		}
		for k := node.firstRank; k < end; k++ {
			list = append(list, k)
		}
		for c := node.lastChild; c >= 0; c = a.supernodes[c].previousSibling {
			for _, k := range a.supernodes[c].getBorder(a.ranks) {
				addRank(k)
			}
		}
		for _, v := range order[node.firstRank:end] {
			for _, w := range g.getNeighbors(v) {
				addRank(a.rank[w])
			}
		}
		addRank(n)
		slices.Sort(list[node.pivots:])
		for i, k := range list {
			a.nodes[node.index+i], position[k] = order[k], int32(i)
		}
		for c := node.lastChild; c >= 0; c = a.supernodes[c].previousSibling {
			relative := a.supernodes[c].getBorder(a.relative)
			for i, k := range a.supernodes[c].getBorder(a.ranks) {
				relative[i] = position[k]
			}
		}
	}
}

// scheduleTasks groups small subtrees into tasks that can run concurrently. The supernodes above them run afterwards.
func (a *Analysis) scheduleTasks(parent []int32) {
	count := int32(len(parent))
	own, subtree := make([]float64, count), make([]float64, count+1)
	for s, node := range a.supernodes {
		own[s] = float64(node.size) * float64(node.size) * float64(node.pivots+entryWork)
		subtree[s] += own[s]
		subtree[parent[s]] += subtree[s]
	}
	for s, p := range slices.Backward(parent) {
		if p < count {
			a.supernodes[s].parity = 1 - a.supernodes[p].parity
		}
	}
	limit := max(subtree[count]/taskCount, minTaskWork)
	start, work := int32(0), 0.0
	for s := range count {
		if subtree[s] > limit {
			a.top = append(a.top, s)
			start = s + 1
			continue
		}
		work += own[s]
		if p := parent[s]; p < count && subtree[p] <= limit {
			continue
		}
		node := &a.supernodes[s]
		node.retained = a.retainedSize
		a.retainedSize += int(node.size-node.pivots) * int(node.size-node.pivots)
		if work >= limit || s+1 == count || subtree[s+1] > limit {
			a.tasks = append(a.tasks, [2]int32{start, s + 1})
			start, work = s+1, 0
		}
	}
}

// locateEntry returns the offset in a panel of the entry whose row and column have the ranks low ≤ high, or −1.
func (a *Analysis) locateEntry(low, high int32) int {
	s := &a.supernodes[a.supernode[low]]
	column := int(high - s.firstRank)
	if column >= int(s.pivots) {
		i, found := slices.BinarySearch(s.getBorder(a.ranks), high)
		if !found {
			return -1
		}
		column = int(s.pivots) + i
	}
	return s.panel + int(low-s.firstRank)*int(s.size) + column
}
