package lagrangian

import (
	"slices"

	"github.com/crlkit/lab/internal/project"
)

// A Flow is the state of flow (7): a point, its anchor, and a gain for each coordinate.
//
// A step has a length and a pull, which is the length over ρ.
type Flow struct {
	*Program
	Point
	Anchor Point

	gain   Point   // before the primal weight
	weight float64 // the primal weight: it divides λ's gains and multiplies the others
	level  float64 // of the last projection onto the simplex
	domain domain

	MarginScales   []float64 // by constraint: the largest magnitude of a margin that is not a penalty
	ordinaryReward []float64 // by pair, with the penalties clipped
	gainLimits     []gainLimit

	scaled bool    // Rescale has replaced the unit gains
	relief float64 // by which Rebalance multiplies the primal weight
	mark   Point   // the anchor at the last Rebalance
}

// NewFlow starts at the uniform λ with the paper's unit gains.
func NewFlow(p *Program) *Flow {
	f := &Flow{Program: p, Point: p.NewPoint(), weight: 1, relief: 1}
	f.Lambda = slices.Repeat([]float64{1 / float64(p.Pairs())}, p.Pairs())
	f.Anchor = f.Clone()
	ones := func(n int) []float64 { return slices.Repeat([]float64{1}, n) }
	f.gain = Point{ones(p.Pairs()), ones(p.States()), ones(len(p.Margin))}
	f.domain = newDomain(len(p.Margin))
	f.measureScales()
	f.domain.measure(f)
	return f
}

// settle moves the start towards the occupancy of the uniform policy. Otherwise
// v would first have to swell to drive mass to where it gathers, as in a terminal
// state. A share stays even, so that far-off rewards are felt from the start.
func (f *Flow) settle(inflow func(out, x []float64)) {
	const rounds, even = 50, 0.1
	mass := make([]float64, f.States())
	for range rounds {
		inflow(mass, f.Lambda)
		for j, s := range f.State {
			f.Lambda[j] = ((1-f.Discount)*f.Start[s] + f.Discount*mass[s]) / float64(f.First[s+1]-f.First[s])
		}
	}
	for j, x := range f.Lambda {
		f.Lambda[j] = (1-even)*x + even/float64(f.Pairs())
	}
	f.applyGainLimits(f.Lambda)
	f.Anchor = f.Clone()
}

// Pull is the pull of step n, counted from 0, at a fixed ρ or, if that is 0, a derived one.
//
// An anchor damps a rotation of frequency ω best when 1/ρ = ω/2, and then
// damps every faster one as quickly. What is left after n steps turns at about
// 1/n or slower, so ρ grows in step with n, and every rotation faster than
// that fades as a high power of n.
func Pull(n int, length, rho float64) float64 {
	if rho > 0 {
		return min(length/rho, 0.5) // at which a point and its anchor meet
	}
	const power, strongest = 20, 0.05
	return min(strongest, power/float64(n+1))
}

// Ascend moves λ and its anchor one step along ∇_λ L.
func (f *Flow) Ascend(advantage []float64, length, pull float64) {
	const tiny = 1e-200 // keeps a fading anchor out of the slow subnormal numbers
	lambda := f.Lambda
	anchor, gain := f.Anchor.Lambda[:len(lambda)], f.gain.Lambda[:len(lambda)]
	length /= f.weight
	for j, a := range advantage[:len(lambda)] {
		spring := pull * (lambda[j] - anchor[j] + tiny)
		lambda[j] += length*gain[j]*a - spring
		anchor[j] += spring
	}
	f.level = project.Simplex(lambda, gain, 1, f.level)
}

// Descend moves v, μ and their anchors one step against ∇ᵥL and ∇_μ L.
func (f *Flow) Descend(surplus, slack []float64, length, pull float64) {
	descend(f.V, f.Anchor.V, f.gain.V, surplus, length*f.weight, pull)
	descend(f.Mu, f.Anchor.Mu, f.gain.Mu, slack, length*f.weight, pull)
	f.domain.project(f.V, f.Mu, f.gain.Mu)
}

func descend(x, anchor, gain, gradient []float64, length, pull float64) {
	for i := range x {
		spring := pull * (x[i] - anchor[i])
		x[i] -= length*gain[i]*gradient[i] + spring
		anchor[i] += spring
	}
}
