package saddle

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/lagrangian"
	"github.com/crlkit/lab/internal/parallel"
)

// An exactFlow integrates flow (7) with a model's own probabilities.
//
// A step is semi-implicit: λ moves first, and v and μ answer to where λ is
// heading. Euler's method would feed energy into every rotation; this does not.
type exactFlow struct {
	*lagrangian.Flow
	literal   bool
	step, rho float64 // ρ is 0 if it grows with time
	steps     int

	// inset is how far inside each constraint the flow aims, so that it arrives on the safe side.
	inset              []float64
	advantage, heading []float64
	surplus, slack     []float64
}

func newExactFlow(p *lagrangian.Program, s FlowSettings) *exactFlow {
	gradient := p.NewPoint()
	f := &exactFlow{
		Flow: lagrangian.NewFlow(p), literal: s.Literal, step: cmp.Or(s.Step, 0.95), rho: s.Rho,
		inset: make([]float64, len(p.Margin)), heading: make([]float64, p.Pairs()),
		advantage: gradient.Lambda, surplus: gradient.V, slack: gradient.Mu,
	}
	if s.Literal {
		f.step, f.rho = cmp.Or(s.Step, 0.01), cmp.Or(s.Rho, 1)
	}
	f.look()
	return f
}

// run rescales the flow and moves it on until it has taken the given number of steps.
func (f *exactFlow) run(ctx context.Context, until int) {
	if f.literal {
		f.Widen()
	} else {
		f.Rescale(f.inflow)
		f.Rebalance()
	}
	for f.look(); f.steps < until && ctx.Err() == nil; f.steps++ {
		pull := lagrangian.Pull(f.steps, f.step, f.rho)
		copy(f.heading, f.Lambda)
		f.Ascend(f.advantage, f.step, pull)
		for j, x := range f.Lambda {
			f.heading[j] = 2*x - f.heading[j]
		}
		f.inflow(f.surplus, f.heading)
		f.Surplus(f.surplus, f.surplus, f.heading)
		f.Slack(f.slack, f.heading)
		floats.Sub(f.slack, f.inset)
		f.Descend(f.surplus, f.slack, f.step, pull)
		f.look()
	}
}

// look brings the advantage up to date with v and μ.
func (f *exactFlow) look() {
	m, v := f.Model, f.V
	parallel.Ranges(f.Pairs(), 1<<15, func(_, lo, hi int) {
		for j := lo; j < hi; j++ {
			next := m.Next[m.FirstOutcome[j]:m.FirstOutcome[j+1]]
			prob, sum := m.Prob[m.FirstOutcome[j]:][:len(next)], 0.0
			for o, s := range next {
				sum += prob[o] * v[s]
			}
			f.advantage[j] = sum
		}
	})
	f.Advantage(f.advantage, f.advantage, v, f.Mu)
}

// inflow sets out to Pᵀx.
func (f *exactFlow) inflow(out, x []float64) {
	clear(out)
	m := f.Model
	for j, mass := range x {
		if mass == 0 {
			continue
		}
		next := m.Next[m.FirstOutcome[j]:m.FirstOutcome[j+1]]
		prob := m.Prob[m.FirstOutcome[j]:][:len(next)]
		for o, s := range next {
			out[s] += prob[o] * mass
		}
	}
}

// bound is the most that L reaches over the simplex at the present v and μ,
// which by weak duality no feasible policy's normalised value exceeds.
func (f *exactFlow) bound() float64 {
	// The negative terms of an advantage near the greatest are no larger than its positive ones, so penalties add no rounding error.
	const relativeRounding = 0x1p-50
	magnitude := floats.Norm(f.V, math.Inf(1)) + math.Abs(f.Center) + math.Abs(floats.Max(f.Reward))
	for i, scale := range f.MarginScales {
		magnitude += f.Mu[i] * scale
	}
	rounding := relativeRounding * magnitude
	return f.Center + floats.Max(f.advantage) + (1-f.Discount)*floats.Dot(f.Start, f.V) + rounding
}

// aim sets the insets so that, at the present prices, they cost so much value.
func (f *exactFlow) aim(cost float64) {
	for i, scale := range f.MarginScales {
		price := max(f.Mu[i], f.Span()/scale)
		f.inset[i] = cost / (float64(len(f.Margin)) * price)
	}
}
