package lagrangian

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Shares of the step budget and of λ's gain. They are pure numbers: every
// quantity with a unit is measured on the problem.
const (
	muShare   = 0.3 // of the squared norm of the coupling; v has the rest
	stateGain = 0.2 // of a pair's gain follows its state's occupancy, so an unused action can enter
	evenGain  = 0.1 // of that is the same for all states, so an unvisited state can enter
)

// NextRescale is the step at which to call Rescale again. The pauses grow
// geometrically, so the flow keeps one metric for ever longer stretches.
func NextRescale(step int) int { return step + 8 + step/10 }

// Rescale derives the gains from the problem and the anchor. Gains are a change
// of variables, which leaves the saddle points alone. These give the coupling
// of λ with (v, μ) a norm of at most 1, whatever the units of rewards and costs,
// so that steps of length near 1 are stable.
//
// The func inflow sets out to Pᵀx.
func (f *Flow) Rescale(inflow func(out, x []float64)) {
	f.measureScales()
	f.Center = floats.Sum(f.ordinaryReward) / float64(f.Pairs())
	if !f.scaled {
		f.settle(inflow)
	}
	f.scaleLambda()
	f.applyGainLimits(f.gain.Lambda)
	f.scaleV(inflow)
	f.scaleMu()
	f.weight = f.reach()
	f.widen()
}

// reach is the primal weight that minimises the Lyapunov function at the start:
// how far v and μ have to go, over how far λ has, which is about 1. Their size
// so far stands in for that, together with the spread of the rewards.
func (f *Flow) reach() float64 {
	inverse := make([]float64, len(f.V))
	for s, gain := range f.gain.V {
		inverse[s] = 1 / gain
	}
	squared := floats.Sum(inverse) * stat.PopVariance(f.Anchor.V, inverse) // a constant in v is free
	for i, mu := range f.Anchor.Mu {
		squared += mu * mu / f.gain.Mu[i]
	}
	if floats.Min(f.ordinaryReward) == floats.Max(f.ordinaryReward) {
		return math.Sqrt(max(0, squared) + 1)
	}
	return cmp.Or(math.Sqrt(max(0, squared+stat.PopVariance(f.ordinaryReward, f.gain.Lambda))), 1)
}

// Rebalance follows Rescale. It lowers the primal weight while λ travels
// further than v and μ, as in PDLP, which speeds λ along the nearly flat faces of
// the program. It is for exact gradients only: noise would be sped up too.
// It never raises the weight past Rescale's, as that feeds on itself.
func (f *Flow) Rebalance() {
	travel := func(to, from, gain []float64) (squared float64) {
		for i, x := range from {
			squared += (to[i] - x) * (to[i] - x) / gain[i]
		}
		return squared
	}
	weight := f.relief * f.weight
	primal := travel(f.Anchor.Lambda, f.mark.Lambda, f.gain.Lambda)
	dual := (travel(f.Anchor.V, f.mark.V, f.gain.V) + travel(f.Anchor.Mu, f.mark.Mu, f.gain.Mu)) / (weight * weight)
	if primal+dual > 1e-26 { // more than rounding error
		imbalance := min(max(math.Sqrt(dual/primal), 0.1), 10)
		f.relief = min(max(f.relief*math.Pow(imbalance, 0.25), 0x1p-40), 1)
	}
	f.weight, f.mark = f.relief*f.weight, f.Anchor.Clone()
}

// scaleLambda lets each pair move in proportion to its occupancy, so that the
// policy changes as fast in a rare state as in a common one.
func (f *Flow) scaleLambda() {
	memory := 0.0
	if f.scaled {
		memory = 0.5
	}
	f.scaled = true
	for s := range f.Start {
		lambda, gain := f.Anchor.Lambda[f.First[s]:f.First[s+1]], f.gain.Lambda[f.First[s]:f.First[s+1]]
		floor := stateGain * (floats.Sum(lambda) + evenGain/float64(f.States())) / float64(len(lambda))
		for a, x := range lambda {
			gain[a] = memory*gain[a] + (1-memory)*((1-stateGain)*x+floor)
		}
	}
}

// scaleV is Pock and Chambolle's rule: by Cauchy–Schwarz, a state may have the
// inverse of all the gain that leaves or enters it.
func (f *Flow) scaleV(inflow func(out, x []float64)) {
	inflow(f.gain.V, f.gain.Lambda)
	for s, in := range f.gain.V {
		out := floats.Sum(f.gain.Lambda[f.First[s]:f.First[s+1]])
		f.gain.V[s] = (1 - muShare) / ((1 + f.Discount) * (out + f.Discount*in))
	}
}

// scaleMu gives each multiplier the inverse variance of its margin (on the
// simplex a constant moves nothing), shared among correlated constraints by
// Gershgorin's bound.
func (f *Flow) scaleMu() {
	gain := f.gain.Lambda
	total := floats.Sum(gain)
	mean, deviation := make([]float64, len(f.Margin)), make([]float64, len(f.Margin))
	overlap := make([]float64, len(f.Margin))
	for i, margin := range f.Margin {
		mean[i] = floats.Dot(margin, gain) / total
		for k := i; k >= 0; k-- {
			covariance, other := 0.0, f.Margin[k]
			for j, g := range gain {
				covariance += g * (margin[j] - mean[i]) * (other[j] - mean[k])
			}
			if k == i {
				deviation[i] = cmp.Or(math.Sqrt(covariance+1e-6*mean[i]*mean[i]), 1)
				overlap[i]++
				continue
			}
			correlation := math.Abs(covariance) / (deviation[i] * deviation[k])
			overlap[i] += correlation
			overlap[k] += correlation
		}
	}
	for i, d := range deviation {
		f.gain.Mu[i] = muShare / (d * d * overlap[i])
	}
}

// Activity is how much each pair can move: its gain, which sums to about 1.
func (f *Flow) Activity() []float64 { return f.gain.Lambda }
