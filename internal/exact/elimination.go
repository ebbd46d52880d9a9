package exact

import (
	"container/heap"
	"math/big"
	"slices"
)

// entry is a coefficient of a sparse row or column.
type entry struct {
	index int
	value *big.Float
}

// transition is the row of a substochastic matrix for one choice, with the choice's expected amounts.
type transition struct {
	successors []entry      // discounted probabilities, by node; a node may occur more than once
	exit       *big.Float   // 1 minus their sum
	amounts    []*big.Float // by signal
	absolute   []*big.Float // by signal: the expected absolute amount
}

// pivot is one step of the elimination.
type pivot struct {
	node        int
	diagonal    *big.Float // the probability of leaving node; 0 for the last node of a recurrent class
	successors  []entry    // probabilities of the nodes that are eliminated later
	multipliers []entry    // by later predecessor: its probability of entering node, divided by diagonal
}

// factorization is the Grassmann–Taksar–Heyman elimination of a Markov chain, in Markowitz order.
type factorization struct {
	accumulator
	pivots []pivot
}

// factorize eliminates every node of the chain whose row for node i is rows[i].
func factorize(rows []*transition) *factorization {
	e := newEliminator(rows)
	f := &factorization{}
	for e.queue.Len() > 0 {
		next := heap.Pop(&e.queue).(candidate)
		if !e.isEliminated[next.node] && next.fill == e.estimateFill(next.node) {
			f.pivots = append(f.pivots, e.eliminateNode(next.node))
		}
	}
	return f
}

// eliminator is the chain on the nodes that remain, without self-loops.
type eliminator struct {
	accumulator
	successors   [][]entry
	exits        []*big.Float
	predecessors [][]int
	isEliminated []bool
	positions    []int // by node: 1 + its position in the row that addScaledRow is updating, or 0
	queue        candidateQueue
}

func newEliminator(rows []*transition) *eliminator {
	nodeCount := len(rows)
	e := &eliminator{
		successors: make([][]entry, nodeCount), exits: newVector(nodeCount), predecessors: make([][]int, nodeCount),
		isEliminated: make([]bool, nodeCount), positions: make([]int, nodeCount),
	}
	one := newNumber(1)
	for node, row := range rows {
		e.addScaledRow(node, one, row.successors, row.exit)
	}
	for node := range rows {
		e.enqueueNode(node)
	}
	return e
}

func (e *eliminator) estimateFill(node int) int {
	return len(e.successors[node]) * len(e.predecessors[node])
}

func (e *eliminator) enqueueNode(node int) {
	heap.Push(&e.queue, candidate{e.estimateFill(node), node})
}

// addScaledRow adds factor times successors and exit to the row of node.
func (e *eliminator) addScaledRow(node int, factor *big.Float, successors []entry, exit *big.Float) {
	row := e.successors[node]
	for position, existing := range row {
		e.positions[existing.index] = position + 1
	}
	for _, added := range successors {
		switch position := e.positions[added.index]; {
		case added.index == node:
		case position > 0:
			e.addProduct(row[position-1].value, factor, added.value)
		default:
			row = append(row, entry{added.index, multiply(factor, added.value)})
			e.positions[added.index] = len(row)
			e.predecessors[added.index] = append(e.predecessors[added.index], node)
		}
	}
	for _, existing := range row {
		e.positions[existing.index] = 0
	}
	e.successors[node] = row
	e.addProduct(e.exits[node], factor, exit)
}

func (e *eliminator) eliminateNode(node int) pivot {
	e.isEliminated[node] = true
	p := pivot{node: node, diagonal: newNumber(0).Set(e.exits[node]), successors: e.successors[node]}
	for _, successor := range p.successors {
		p.diagonal.Add(p.diagonal, successor.value)
		e.predecessors[successor.index] = slices.DeleteFunc(e.predecessors[successor.index], func(other int) bool { return other == node })
	}
	for _, predecessor := range e.predecessors[node] {
		row := e.successors[predecessor]
		position := slices.IndexFunc(row, func(other entry) bool { return other.index == node })
		probability := row[position].value
		e.successors[predecessor] = slices.Delete(row, position, position+1)
		if p.diagonal.Sign() == 0 {
			e.exits[predecessor].Add(e.exits[predecessor], probability)
		} else {
			multiplier := probability.Quo(probability, p.diagonal)
			p.multipliers = append(p.multipliers, entry{predecessor, multiplier})
			e.addScaledRow(predecessor, multiplier, p.successors, e.exits[node])
		}
		e.enqueueNode(predecessor)
	}
	for _, successor := range p.successors {
		e.enqueueNode(successor.index)
	}
	return p
}

// hasRecurrentClass reports whether the chain fails to terminate from some node.
func (f *factorization) hasRecurrentClass() bool {
	return slices.ContainsFunc(f.pivots, func(p pivot) bool { return p.diagonal.Sign() == 0 })
}

// solveValues overwrites the rewards in values, by node, with their expected totals. The chain must have no recurrent class.
func (f *factorization) solveValues(values []*big.Float) {
	for _, p := range f.pivots {
		for _, multiplier := range p.multipliers {
			f.addProduct(values[multiplier.index], multiplier.value, values[p.node])
		}
	}
	for _, p := range slices.Backward(f.pivots) {
		for _, successor := range p.successors {
			f.addProduct(values[p.node], successor.value, values[successor.index])
		}
		values[p.node].Quo(values[p.node], p.diagonal)
	}
}

// solveOccupancy returns the expected number of visits to each transient node from the distribution start.
func (f *factorization) solveOccupancy(start []entry) []*big.Float {
	occupancy := newVector(len(f.pivots))
	for _, initial := range start {
		occupancy[initial.index].Add(occupancy[initial.index], initial.value)
	}
	for _, p := range f.pivots {
		if p.diagonal.Sign() > 0 {
			occupancy[p.node].Quo(occupancy[p.node], p.diagonal)
		}
		for _, successor := range p.successors {
			f.addProduct(occupancy[successor.index], successor.value, occupancy[p.node])
		}
	}
	return f.substituteBackward(occupancy)
}

// solveStationary returns an invariant measure that is positive exactly on the recurrent classes.
func (f *factorization) solveStationary() []*big.Float {
	measure := newVector(len(f.pivots))
	for _, p := range f.pivots {
		if p.diagonal.Sign() == 0 {
			measure[p.node].SetInt64(1)
		}
	}
	return f.substituteBackward(measure)
}

func (f *factorization) substituteBackward(measure []*big.Float) []*big.Float {
	for _, p := range slices.Backward(f.pivots) {
		for _, multiplier := range p.multipliers {
			f.addProduct(measure[p.node], multiplier.value, measure[multiplier.index])
		}
	}
	return measure
}

// candidate is a node with the fill that its elimination could cause when it was enqueued.
type candidate struct{ fill, node int }

// candidateQueue is a min-heap on fill.
type candidateQueue []candidate

func (q candidateQueue) Len() int           { return len(q) }
func (q candidateQueue) Less(i, j int) bool { return q[i].fill < q[j].fill }
func (q candidateQueue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *candidateQueue) Push(item any)     { *q = append(*q, item.(candidate)) }
func (q *candidateQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
