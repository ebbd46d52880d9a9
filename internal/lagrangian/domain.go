package lagrangian

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/project"
)

// A domain is the sets of Lemma 3, which hold the optimal v and μ. With rewards
// scaled to [0, 1], margins to [−1, 1], and a policy that meets every
// constraint by ψ, they are ‖μ‖₁ ≤ 2/ψ and ‖v‖∞ ≤ (1 + 2/ψ)/(1 − γ).
type domain struct {
	radius   float64 // 2/ψ
	vLimit   float64
	unit     []float64 // takes each μ to the scaled problem
	unitGain []float64
}

// widest is the radius at ψ = 2⁻⁴⁰, below which a margin is rounding error.
const widest = 1 << 41

func newDomain(constraintCount int) domain {
	return domain{radius: 2, unit: make([]float64, constraintCount), unitGain: make([]float64, constraintCount)}
}

func (d *domain) measure(f *Flow) {
	d.vLimit = getSpan(f.Reward) * (1 + d.radius) / (1 - f.Discount)
	span := f.Span()
	for i, scale := range f.MarginScales {
		d.unit[i] = cmp.Or(scale, 1) / span
	}
}

func (d *domain) project(v, mu, muGain []float64) {
	for s, x := range v {
		if math.Abs(x) > d.vLimit {
			v[s] = math.Copysign(d.vLimit, x)
		}
	}
	for i, unit := range d.unit {
		mu[i] *= unit
		d.unitGain[i] = muGain[i] * unit * unit
	}
	project.Capped(mu, d.unitGain, d.radius)
	floats.Div(mu, d.unit)
}

// Widen makes room if μ presses against its set. Nobody knows ψ beforehand, so
// the flow starts from 1, the most that it can be, and lowers it on demand.
func (f *Flow) Widen() {
	f.measureScales()
	f.widen()
}

func (f *Flow) widen() {
	if floats.Dot(f.Mu, f.domain.unit) > f.domain.radius/2 {
		f.domain.radius = min(4*f.domain.radius, widest)
	}
	f.domain.measure(f)
}

// Strained reports whether μ has grown so large that the constraints leave a
// margin below about a thousandth of their range, or cannot be met at all.
func (f *Flow) Strained() bool { return f.domain.radius > 2000 }

// Diverged reports whether the point has left the floating-point numbers.
func (f *Flow) Diverged() bool {
	sum := floats.Sum(f.Lambda) + floats.Sum(f.V) + floats.Sum(f.Mu)
	return math.IsNaN(sum) || math.IsInf(sum, 0)
}
