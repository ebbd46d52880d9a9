package bellman

import (
	"slices"

	"github.com/crlkit/lab/internal/sparse"
)

// write copies out the rows of the policy held, which are read many times.
func (p *Planner) write() {
	if p.written {
		return
	}
	m, all := &p.policy, p.layOut()
	for _, phase := range p.phases {
		discount := p.discountIn(phase)
		p.eachPiece(phase, func(_, lo, hi int) {
			copies := make([]sparse.Copy, 0, 256)
			for node := lo; node < hi; node++ {
				if position := p.Choice[node]; position != None && (all || position != p.rows[node]) {
					copies = append(copies, sparse.Copy{Row: p.graph.FirstChoice[node] + position, Into: m.First[node], Scale: discount})
				}
				if m.Leak[node] = 1 - discount; m.First[node] == m.First[node+1] {
					m.Leak[node] = 1
				}
				if p.rows[node] = p.Choice[node]; len(copies) == cap(copies) || node == hi-1 {
					p.graph.rows().CopyRows(copies, m.Rows)
					copies = copies[:0]
				}
			}
		})
	}
	p.written = true
	p.solver.Changed()
}

// layOut makes room for the rows of the policy held, and reports whether that moved any.
func (p *Planner) layOut() (moved bool) {
	m, g, n := &p.policy, &p.graph, len(p.Choice)
	if moved = p.rows == nil; moved {
		p.rows, m.First, m.Leak = make([]int32, n), make([]int32, n+1), make([]float64, n)
	}
	length := func(node int) int32 {
		if p.Choice[node] == None {
			return 0
		}
		choice := g.FirstChoice[node] + p.Choice[node]
		return g.FirstOutcome[choice+1] - g.FirstOutcome[choice]
	}
	for node := 0; node < n && !moved; node++ {
		moved = p.rows[node] != p.Choice[node] && length(node) != m.First[node+1]-m.First[node]
	}
	if moved {
		for node := range n {
			m.First[node+1] = m.First[node] + length(node)
		}
		size := int(m.First[n])
		m.Column, m.Entry = slices.Grow(m.Column[:0], size)[:size], slices.Grow(m.Entry[:0], size)[:size]
	}
	return moved
}

func (p *Planner) discountIn(phase Phase) float64 {
	if phase.Instant {
		return 1
	}
	return p.discount
}
