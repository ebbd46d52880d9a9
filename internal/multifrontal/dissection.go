package multifrontal

import "slices"

const (
	// minLeafCount is the number of parts below which nested dissection does better than the minimum degree ordering.
	minLeafCount = 64
	// minBalance is the least share of a part that lies on each side of its separator.
	minBalance = 0.3
)

// dissection is the state of the ordering of George and Liu, "An Automatic Nested Dissection Algorithm for Irregular
// Finite Element Problems", whose separators are levels of a breadth-first search.
type dissection struct {
	graph
	label              []int32 // by node: its part, or 0 once it is in a separator
	labelCount         int32
	queue              []int32
	leaves, separators []int32 // the latter in order of elimination
}

// dissect splits nodes into separators, and the leaves that remain between them.
func dissect(g graph, nodes []int32) (leaves, separators []int32) {
	d := &dissection{graph: g, label: make([]int32, g.countNodes()), labelCount: 1, queue: make([]int32, 0, len(nodes))}
	for _, v := range nodes {
		d.label[v] = 1
	}
	d.splitComponents(nodes, 1)
	slices.Sort(d.leaves)
	return d.leaves, d.separators
}

// searchLevels relabels the component of root and lists it in queue. It returns the end of each level.
func (d *dissection) searchLevels(root int32) (ends []int) {
	d.labelCount++
	oldLabel, newLabel := d.label[root], d.labelCount
	queue := append(d.queue[:0], root)
	d.label[root] = newLabel
	for start := 0; start < len(queue); start = ends[len(ends)-1] {
		ends = append(ends, len(queue))
		for _, v := range queue[start:] {
			for _, w := range d.getNeighbors(v) {
				if d.label[w] == oldLabel {
					d.label[w], queue = newLabel, append(queue, w)
				}
			}
		}
	}
	d.queue = queue
	return ends
}

// splitComponents dissects each component of the nodes that have the given label.
func (d *dissection) splitComponents(nodes []int32, label int32) {
	for _, root := range nodes {
		if d.label[root] != label {
			continue
		}
		d.searchLevels(root)
		if len(d.queue) <= 1+len(d.label)/minLeafCount {
			d.leaves = append(d.leaves, d.queue...)
			continue
		}
		// The last node found is far from the others, so its levels are narrow.
		ends := d.searchLevels(d.queue[len(d.queue)-1])
		part, partLabel := slices.Clone(d.queue), d.labelCount
		separator := chooseSeparator(part, ends)
		if separator == nil {
			d.leaves = append(d.leaves, part...)
			continue
		}
		for _, v := range separator {
			d.label[v] = 0
		}
		d.splitComponents(part, partLabel)
		d.separators = append(d.separators, separator...)
	}
}

// chooseSeparator returns the balanced level with the least size relative to the product of the sides, or nil if none is balanced.
func chooseSeparator(part []int32, ends []int) (separator []int32) {
	n, bestScore := float64(len(part)), 0.0
	for i, end := range ends[1:] {
		before, after := float64(ends[i]), n-float64(end)
		if score := before * after / float64(end-ends[i]); min(before, after) >= minBalance*n && score > bestScore {
			separator, bestScore = part[ends[i]:end], score
		}
	}
	return separator
}
