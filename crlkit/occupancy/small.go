package occupancy

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/lp"
)

// seed gives the search a head start on a small discounted model with many limits, where the simplex method
// solves the whole program sooner than columns can be generated. The search still proves the answer.
func (s *search) seed(ctx context.Context) {
	const smallWork = 3e5
	p, stationary := s.pricer.(*stationaryPricer)
	rows := s.in.Model.States.Len() + len(s.in.Limits)
	if !stationary || s.in.Discount == 1 || s.forbidden != nil || len(s.in.Limits) < 3 || rows*rows*len(s.reward) > smallWork {
		return
	}
	if solution, err := s.wholeProgram(p.start).Solve(ctx); err == nil && solution.Status == lp.Optimal {
		s.Columns = p.peel(ctx, solution.X)
	}
}

// wholeProgram has a column for each choice, a row for each limit, and a row that balances the flow through each state.
func (s *search) wholeProgram(start []float64) *lp.Program {
	m, limits, program := s.in.Model, len(s.in.Limits), &lp.Program{}
	for _, limit := range s.in.Limits {
		program.AddRow(lp.AtMost, limit.Budget)
	}
	for state, entering := range start {
		if lo, hi := m.Choices(0, state); lo < hi {
			program.AddRow(lp.Exactly, entering)
		} else {
			program.AddRow(lp.AtMost, 1)
		}
	}
	entries := make([]float64, limits+len(start))
	for state := range start {
		for c, end := m.Choices(0, state); c < end; c++ {
			clear(entries)
			for k := range limits {
				entries[k] = s.signals[1+k][c]
			}
			entries[limits+state] = 1
			for o, hi := m.Outcomes(c); o < hi; o++ {
				entries[limits+int(m.Next[o])] -= s.in.Discount * m.Prob[o]
			}
			program.AddColumn(s.signals[0][c], entries)
		}
	}
	return program
}

// peel splits an occupancy measure into those of deterministic policies, each time taking away all that it can of one.
func (p *stationaryPricer) peel(ctx context.Context, times []float64) (columns []*column) {
	m, policy := p.in.Model, make([]int32, len(p.start))
	for left := 1.0; left > 1e-9 && len(columns) < len(p.signals); {
		for state := range policy {
			if lo, hi := m.Choices(0, state); lo < hi {
				policy[state] = int32(floats.MaxIdx(times[lo:hi]))
			} else {
				policy[state] = bellman.None
			}
		}
		p.planner.Adopt(policy)
		c, err := p.column(ctx)
		if err != nil {
			break
		}
		weight := math.Inf(1)
		for i, choice := range p.choices {
			weight = min(weight, times[choice]/p.times[i])
		}
		for i, choice := range p.choices {
			times[choice] -= weight * p.times[i]
		}
		columns, left = append(columns, c), left-weight
	}
	return columns
}
