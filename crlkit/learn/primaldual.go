package learn

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/saddle"
)

// primalDual works in policy space: a natural policy gradient step on a softmax
// policy, and a gradient step on μ. Temporal differences estimate the action
// values of the reward and of each margin. Its last iterate need not converge.
type primalDual struct {
	*sampler
	batch        batch
	steps        int
	logit, pi    []float64
	mu           []float64
	q            [][]float64 // by column, then pair
	unit         []float64   // by column: its spread
	v, estimated []float64
}

// minLogit stands for probability 0. It is finite so that an action that has fallen behind can return.
const minLogit = -30

func newPrimalDual(s *sampler) learner {
	l := &primalDual{
		sampler: s, logit: make([]float64, s.Pairs()), pi: make([]float64, s.Pairs()),
		mu: make([]float64, len(s.Margin)), v: make([]float64, s.States()), estimated: make([]float64, s.Pairs()),
	}
	l.batch.plan(s.Pairs(), s.spread(cmp.Or(s.settings.Batch, 1)))
	l.softmax()
	return l
}

func (l *primalDual) advance(ctx context.Context, samples int) (int, error) {
	for {
		if ok, err := l.fill(ctx, &l.batch, samples); !ok {
			return l.drawn, err
		}
		if l.steps&(l.steps-1) == 0 {
			l.measure()
		}
		decay := 1 / math.Sqrt(float64(1+l.steps))
		length, err := l.settings.length(l.steps, (1-l.Discount)*decay)
		if err != nil {
			return l.drawn, err
		}
		for k, q := range l.q {
			value := l.evaluate(q, *l.column(k), math.Sqrt(decay))
			price := 1.0
			if k > 0 {
				price = l.mu[k-1]
				l.mu[k-1] = max(0, price-length*value*l.unit[0]/(l.unit[k]*l.unit[k]))
			}
			floats.AddScaled(l.logit, length*price/l.unit[0], q)
		}
		l.softmax()
		l.steps++
	}
}

// measure finds the units of the reward and margins and, at first, starts their values at their means.
func (l *primalDual) measure() {
	l.unit = l.unit[:0]
	for k := range l.Columns {
		ordinary := l.ClipPenalties(k)
		mean, spread := stat.PopMeanStdDev(ordinary, nil)
		l.unit = append(l.unit, cmp.Or(max(spread, 1e-12*math.Abs(mean)), 1))
		if l.steps == 0 {
			l.q = append(l.q, slices.Repeat([]float64{mean / (1 - l.Discount)}, l.Pairs()))
			l.excludePenalties(*l.column(k), ordinary)
		}
	}
}

// excludePenalties starts the pairs that have a penalty at probability 0, so that it does not enter the other values.
func (l *primalDual) excludePenalties(amounts, ordinary []float64) {
	for j, amount := range amounts {
		if amount < ordinary[j] {
			l.logit[j] = minLogit
		}
	}
	l.softmax()
}

// evaluate moves q towards the policy's action values, and returns its normalised value from the start.
func (l *primalDual) evaluate(q, amounts []float64, rate float64) float64 {
	clear(l.v)
	for j, s := range l.State {
		l.v[s] += l.pi[j] * q[j]
	}
	copy(l.estimated, amounts)
	for i, j := range l.batch.pairs {
		l.estimated[j] += l.Discount * l.batch.share[j] * l.v[l.batch.next[i]]
	}
	blend(q, l.estimated, rate)
	return (1 - l.Discount) * floats.Dot(l.Start, l.v)
}

func (l *primalDual) softmax() {
	for s := range l.Start {
		logit, pi := l.logit[l.First[s]:l.First[s+1]], l.pi[l.First[s]:l.First[s+1]]
		top := floats.Max(logit)
		for a := range logit {
			logit[a] = max(logit[a]-top, minLogit)
			if pi[a] = 0; logit[a] > minLogit {
				pi[a] = math.Exp(logit[a])
			}
		}
		floats.Scale(1/floats.Sum(pi), pi)
	}
}

func (l *primalDual) policy() *mdp.Policy { return l.Policy(l.pi, nil) }
func (l *primalDual) point() saddle.Point { return saddle.Point{Mu: slices.Clone(l.mu)} }
