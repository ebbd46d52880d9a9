package multifrontal

import "slices"

// eliminationTree describes the Cholesky factor of a graph under an ordering. Its indices are ranks in that ordering.
type eliminationTree struct {
	order, rank   []int32
	parent        []int32 // n for a root
	count         []int32 // the off-diagonal entries of each column
	entries, work float64 // the sums of count and of its square
}

func newEliminationTree(g graph, order []int32) *eliminationTree {
	n := int32(len(order))
	t := &eliminationTree{order: order, rank: invertPermutation(order), parent: makeFilled(int(n), n)}
	ancestor := makeFilled(int(n), n)
	for k, v := range order {
		for _, w := range g.getNeighbors(v) {
			for i := t.rank[w]; i < int32(k); {
				next := ancestor[i]
				ancestor[i] = int32(k)
				if next == n {
					t.parent[i] = int32(k)
				}
				i = next
			}
		}
	}
	t.countColumns(g)
	return t
}

// countColumns follows Gilbert, Ng and Peyton, "An Efficient Algorithm to Compute Row and Column Counts for Sparse Cholesky
// Factorization": each row adds 1 at the nodes where it has an entry, and subtracts 1 where their paths to the root meet.
func (t *eliminationTree) countColumns(g graph) {
	n := len(t.order)
	count, previous, ancestor := make([]int32, n+1), makeFilled(n, -1), makeFilled(n+1, -1)
	for _, j := range invertPermutation(rankPostorder(t.parent)) {
		for _, w := range g.getNeighbors(t.order[j]) {
			i := t.rank[w]
			if i < j {
				continue
			}
			common := i
			if previous[i] >= 0 {
				common = findRoot(ancestor, previous[i])
			}
			count[j]++
			count[common]--
			previous[i] = j
		}
		ancestor[j] = t.parent[j]
	}
	for j, parent := range t.parent {
		count[parent] += count[j]
		t.entries += float64(count[j])
		t.work += float64(count[j]) * float64(count[j])
	}
	t.count = count[:n]
}

// findRoot returns the root of i in a union-find forest, and compresses the path to it.
func findRoot(ancestor []int32, i int32) int32 {
	root := i
	for ancestor[root] >= 0 {
		root = ancestor[root]
	}
	for i != root {
		ancestor[i], i = root, ancestor[i]
	}
	return root
}

// rankPostorder returns each node's rank in a postorder of a forest in which parent[i] > i, and a root has the parent n.
func rankPostorder(parent []int32) []int32 {
	n := len(parent)
	size, end, rank := makeFilled(n+1, 1), make([]int32, n+1), make([]int32, n)
	for i, p := range parent {
		size[p] += size[i]
	}
	end[n] = int32(n)
	for i, p := range slices.Backward(parent) {
		rank[i] = end[p] - 1
		end[i] = rank[i]
		end[p] -= size[i]
	}
	return rank
}
