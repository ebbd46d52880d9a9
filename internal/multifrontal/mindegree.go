package multifrontal

import (
	"context"
	"slices"
)

// quotientGraph is the state of the ordering of Amestoy, Davis and Duff, "An Approximate Minimum Degree Ordering Algorithm".
// A vertex is a variable until it is eliminated, and then an element: the clique of its neighbors.
type quotientGraph struct {
	vertices   []vertex
	lists      []int32 // the adjacency lists; those of new elements are appended
	degreeHead []int32 // the first variable of each degree
	hashHead   []int32 // the first variable of each hash bucket; the length is a power of two
	members    []int32 // circular lists of the variables that form a supervariable
	order      []int32
	remaining  int32 // the number of variables not yet in order
	minDegree  int32
	stamp      int // exceeds every mark of an earlier step
}

type vertex struct {
	start          int   // the index of the adjacency list in lists
	mark           int   // stamp + the weight of an element outside the pivot's clique; 0 once the element is absorbed
	length         int32 // of the adjacency list
	elementCount   int32 // a variable's list holds elements first, and then variables
	weight         int32 // the size of a supervariable, negated inside the pivot's clique; 0 for any other vertex
	degree         int32 // a variable's approximate external degree, or an element's weight
	previous, next int32 // links of the degree list; inside the pivot's clique, the hash bucket and its link
	isHalo         bool  // it is never eliminated, and in no degree list
}

// orderMinimumDegree returns an elimination order of the given nodes. The halo counts in their degrees, and other nodes are ignored.
// It returns ErrTooDense as soon as the factorization is known to exceed maxWork.
func orderMinimumDegree(ctx context.Context, g graph, nodes, halo []int32, maxWork float64) ([]int32, error) {
	q := newQuotientGraph(g, nodes, halo)
	work := 0.0
	for step := 0; len(q.order) < len(nodes); step++ {
		if step%1024 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		for q.degreeHead[q.minDegree] < 0 {
			q.minDegree++
		}
		pivot, before := q.degreeHead[q.minDegree], q.remaining
		q.eliminatePivot(pivot)
		degree := float64(q.vertices[pivot].degree)
		work += computeFrontWork(float64(before-q.remaining), degree)
		if work+computeFrontWork(degree, 0) > maxWork {
			return nil, ErrTooDense
		}
	}
	return q.order, nil
}

func newQuotientGraph(g graph, nodes, halo []int32) *quotientGraph {
	n := g.countNodes()
	bucketCount := 1
	for bucketCount < min(n, 1<<12) {
		bucketCount *= 2
	}
	q := &quotientGraph{
		vertices: make([]vertex, n), lists: append(make([]int32, 0, 2*len(g.to)+n), g.to...),
		degreeHead: makeFilled(n+1, -1), hashHead: makeFilled(bucketCount, -1), members: make([]int32, n),
		order: make([]int32, 0, n), remaining: int32(len(nodes) + len(halo)), stamp: 2,
	}
	for k, i := range slices.Concat(nodes, halo) {
		degree := g.first[i+1] - g.first[i]
		q.vertices[i] = vertex{start: int(g.first[i]), mark: 1, length: degree, weight: 1, degree: degree, isHalo: k >= len(nodes)}
		q.members[i] = i
		q.linkVariable(i)
	}
	return q
}

func (q *quotientGraph) getList(v *vertex) []int32 { return q.lists[v.start:][:v.length] }

func (q *quotientGraph) linkVariable(i int32) {
	v := &q.vertices[i]
	if v.isHalo {
		return
	}
	v.previous, v.next = -1, q.degreeHead[v.degree]
	if v.next >= 0 {
		q.vertices[v.next].previous = i
	}
	q.degreeHead[v.degree] = i
	q.minDegree = min(q.minDegree, v.degree)
}

func (q *quotientGraph) unlinkVariable(v *vertex) {
	if v.isHalo {
		return
	}
	if v.next >= 0 {
		q.vertices[v.next].previous = v.previous
	}
	if v.previous >= 0 {
		q.vertices[v.previous].next = v.next
	} else {
		q.degreeHead[v.degree] = v.next
	}
}

// emitVariable appends the members of supervariable i to the order.
func (q *quotientGraph) emitVariable(i int32) {
	q.vertices[i].weight = 0
	for j := q.members[i]; ; j = q.members[j] {
		q.order = append(q.order, j)
		q.remaining--
		if j == i {
			return
		}
	}
}

func (q *quotientGraph) eliminatePivot(pivot int32) {
	p := &q.vertices[pivot]
	q.unlinkVariable(p)
	q.emitVariable(pivot)
	clique := q.formElement(p)
	for _, i := range clique {
		v := &q.vertices[i]
		for _, e := range q.getList(v)[:v.elementCount] {
			if element := &q.vertices[e]; element.mark >= q.stamp {
				element.mark += int(v.weight)
			} else if element.mark != 0 {
				element.mark = q.stamp + int(element.degree+v.weight)
			}
		}
	}
	for _, i := range clique {
		q.updateVariable(i, pivot)
	}
	q.stamp += len(q.vertices) + 1
	for _, i := range clique {
		if v := &q.vertices[i]; v.weight < 0 {
			q.mergeIndistinguishable(v.previous)
		}
	}
	p.length = 0
	for _, i := range clique {
		if v := &q.vertices[i]; v.weight < 0 {
			v.weight = -v.weight
			v.degree = min(v.degree+p.degree, q.remaining) - v.weight
			q.linkVariable(i)
			clique[p.length] = i
			p.length++
		}
	}
	q.lists = q.lists[:p.start+int(p.length)]
}

// formElement turns p into an element that absorbs its adjacent elements, and returns its variables.
func (q *quotientGraph) formElement(p *vertex) []int32 {
	adjacent, start := q.getList(p), len(q.lists)
	p.degree = 0
	addVariables := func(variables []int32) {
		for _, i := range variables {
			if v := &q.vertices[i]; v.weight > 0 {
				p.degree += v.weight
				v.weight = -v.weight
				q.unlinkVariable(v)
				q.lists = append(q.lists, i)
			}
		}
	}
	for _, e := range adjacent[:p.elementCount] {
		if element := &q.vertices[e]; element.mark != 0 {
			addVariables(q.getList(element))
			element.mark = 0
		}
	}
	addVariables(adjacent[p.elementCount:])
	p.start = start
	return q.lists[start:]
}

// updateVariable prunes the list of variable i in the pivot's clique, bounds its degree outside the clique, and hashes it.
func (q *quotientGraph) updateVariable(i, pivot int32) {
	v := &q.vertices[i]
	list := q.getList(v)
	var size, hash int32
	degree := 0
	for _, e := range list[:v.elementCount] {
		if element := &q.vertices[e]; element.mark > q.stamp {
			degree += element.mark - q.stamp
			list[size] = e
			size++
			hash += e
		} else {
			element.mark = 0
		}
	}
	elementCount := size
	for _, j := range list[v.elementCount:] {
		if weight := q.vertices[j].weight; weight > 0 {
			degree += int(weight)
			list[size] = j
			size++
			hash += j
		}
	}
	if degree == 0 && !v.isHalo {
		q.vertices[pivot].degree += v.weight
		q.emitVariable(i)
		return
	}
	// The list has lost the pivot or an element that the pivot absorbed, so the new element fits.
	list[size] = list[elementCount]
	list[elementCount] = list[0]
	list[0] = pivot
	v.length, v.elementCount, v.degree = size+1, elementCount+1, int32(min(int(v.degree), degree))
	v.previous = hash & int32(len(q.hashHead)-1)
	v.next, q.hashHead[v.previous] = q.hashHead[v.previous], i
}

// mergeIndistinguishable merges the variables of a hash bucket that have equal lists, and empties the bucket.
func (q *quotientGraph) mergeIndistinguishable(bucket int32) {
	for i := q.hashHead[bucket]; i >= 0 && q.vertices[i].next >= 0; i = q.vertices[i].next {
		v := &q.vertices[i]
		if v.weight == 0 {
			continue
		}
		for _, j := range q.getList(v)[1:] {
			q.vertices[j].mark = q.stamp
		}
		isUnmarked := func(j int32) bool { return q.vertices[j].mark != q.stamp }
		for j := v.next; j >= 0; j = q.vertices[j].next {
			w := &q.vertices[j]
			if w.weight != 0 && w.isHalo == v.isHalo && w.length == v.length && !slices.ContainsFunc(q.getList(w)[1:], isUnmarked) {
				v.weight, w.weight = v.weight+w.weight, 0
				q.members[i], q.members[j] = q.members[j], q.members[i]
			}
		}
		q.stamp++
	}
	q.hashHead[bucket] = -1
}
