package multifrontal

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/crlkit/lab/internal/arrays"
	"github.com/crlkit/lab/internal/parallel"
)

// A front is the dense matrix in which a supernode's pivots are eliminated. It holds negated matrix entries,
// which for a Markov chain are probabilities, so that elimination only adds.
type front struct {
	pivots, size int
	// Row k of upper holds pivot k's row, and row k of lower its column, from index k on. lower is nil if the matrix is symmetric.
	upper, lower []float64
	update       []float64 // the Schur complement on the border; only its upper triangle if the matrix is symmetric
}

// panels is the numeric storage of a factorization.
type panels struct {
	analysis     *Analysis
	upper, lower []float64
	retained     []float64 // the update matrices that outlive their task
	mutex        sync.Mutex
	idleStacks   []*updateStacks
}

// updateStacks holds pending update matrices by the parity of their depth, so that a parent never overlaps its children.
type updateStacks [2][]float64

func (p *panels) getFront(s *supernode) front {
	f := front{pivots: int(s.pivots), size: int(s.size)}
	f.upper = p.upper[s.panel:][:f.pivots*f.size]
	if p.lower != nil {
		f.lower = p.lower[s.panel:][:f.pivots*f.size]
	}
	return f
}

// eliminateAll assembles each front from its children and calls eliminate on it. The panels must hold the matrix.
// It skips the supernodes that isCurrent marks, if that is not nil, which must make up whole tasks.
func (p *panels) eliminateAll(ctx context.Context, isCurrent []bool, eliminate func(front) error) error {
	a := p.analysis
	p.retained = arrays.Resized(p.retained, a.retainedSize)
	run := func(count int, getSupernode func(int) int32) error {
		stacks := p.acquireStacks()
		defer p.releaseStacks(stacks)
		for i := range count {
			s := &a.supernodes[getSupernode(i)]
			if (i%256 == 0 || s.size > 256) && ctx.Err() != nil {
				return ctx.Err()
			}
			if err := eliminate(p.assembleFront(s, stacks)); err != nil {
				return err
			}
		}
		return nil
	}
	errs := make([]error, len(a.tasks))
	parallel.Each(len(a.tasks), func(t int) {
		start, end := a.tasks[t][0], a.tasks[t][1]
		if isCurrent == nil || !isCurrent[start] {
			errs[t] = run(int(end-start), func(i int) int32 { return start + int32(i) })
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	return run(len(a.top), func(i int) int32 { return a.top[i] })
}

func (p *panels) acquireStacks() *updateStacks {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.idleStacks) == 0 {
		return new(updateStacks)
	}
	stacks := p.idleStacks[len(p.idleStacks)-1]
	p.idleStacks = p.idleStacks[:len(p.idleStacks)-1]
	return stacks
}

func (p *panels) releaseStacks(stacks *updateStacks) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	stacks[0], stacks[1] = stacks[0][:0], stacks[1][:0]
	p.idleStacks = append(p.idleStacks, stacks)
}

// assembleFront pushes the update matrix of s, and pops those of its children and adds them to the front.
func (p *panels) assembleFront(s *supernode, stacks *updateStacks) front {
	a, f := p.analysis, p.getFront(s)
	area := (f.size - f.pivots) * (f.size - f.pivots)
	if s.retained >= 0 {
		f.update = p.retained[s.retained:][:area]
	} else {
		stack := &stacks[s.parity]
		*stack = slices.Grow(*stack, area)[:len(*stack)+area]
		f.update = (*stack)[len(*stack)-area:]
	}
	clear(f.update)
	for c := s.lastChild; c >= 0; c = a.supernodes[c].previousSibling {
		child := &a.supernodes[c]
		relative := child.getBorder(a.relative)
		if child.retained >= 0 {
			f.extendAdd(relative, p.retained[child.retained:])
			continue
		}
		stack := &stacks[child.parity]
		start := len(*stack) - len(relative)*len(relative)
		f.extendAdd(relative, (*stack)[start:])
		*stack = (*stack)[:start]
	}
	return f
}

// extendAdd adds a child's update matrix, whose row and column i have the index relative[i] in f. The sink's row is zero.
func (f *front) extendAdd(relative []int32, update []float64) {
	n, border := len(relative), f.size-f.pivots
	i := 0
	for ; int(relative[i]) < f.pivots; i++ {
		offset := int(relative[i]) * f.size
		scatterAdd(f.upper[offset:], relative[i:], 0, update[i*n+i:])
		if f.lower != nil {
			column := f.lower[offset:]
			for j := i + 1; j < n-1; j++ {
				column[relative[j]] += update[j*n+i]
			}
		}
	}
	for start := i; i < n-1; i++ {
		if f.lower == nil {
			start = i
		}
		scatterAdd(f.update[(int(relative[i])-f.pivots)*border:], relative[start:], f.pivots, update[i*n+start:])
	}
}

// scatterAdd adds x[i] to y[indices[i] − shift].
func scatterAdd(y []float64, indices []int32, shift int, x []float64) {
	x = x[:len(indices)]
	for i, j := range indices {
		y[int(j)-shift] += x[i]
	}
}
