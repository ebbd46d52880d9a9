package learn

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/crlkit/lab/crlkit/saddle"
	"github.com/crlkit/lab/internal/lagrangian"
)

// literal is (11) as printed: unit gains, ρ = 1, and one independent sample for
// each step, which then moves and projects every coordinate.
type literal struct {
	iterate
	survey         batch // one sample of each pair, to size the sets of Lemma 3
	pair, start    distuv.Categorical
	surplus, slack []float64
	signals        []float64 // of the last sample, by column
	usual          float64
}

func newLiteral(s *sampler) learner {
	if s.xi == nil {
		s.xi = slices.Repeat([]float64{1 / float64(s.Pairs())}, s.Pairs())
	}
	gradient := s.NewPoint()
	l := &literal{
		sampler: s, flow: lagrangian.NewFlow(s.Program), advantage: gradient.Lambda,
		pair: distuv.NewCategorical(s.xi, s.rng), start: distuv.NewCategorical(s.Start, s.rng),
		surplus: gradient.V, slack: gradient.Mu, signals: make([]float64, len(s.Columns)),
	}
	l.survey.plan(s.Pairs(), func(int) float64 { return 1 })
	return l
}

func (l *literal) advance(ctx context.Context, samples int) (int, error) {
	if l.drawn == 0 {
		if ok, err := l.fill(ctx, &l.survey, samples); !ok {
			return 0, err
		}
	}
	for l.drawn < samples && ctx.Err() == nil {
		if l.steps%1024 == 0 {
			l.flow.Widen()
			// The paper names no schedule. This one meets its Assumption 2.
			l.usual = 0.001 * math.Pow(1+float64(l.steps)/1e5, -0.6)
		}
		length, err := l.settings.length(l.steps, l.usual)
		if err == nil {
			err = l.estimate()
		}
		if err != nil {
			return l.drawn, err
		}
		pull := lagrangian.Pull(l.steps, length, cmp.Or(l.settings.Rho, 1))
		l.flow.Ascend(l.advantage, length, pull)
		l.flow.Descend(l.surplus, l.slack, length, pull)
		l.steps++
	}
	return l.drawn, l.checkFinite()
}

// estimate draws one sample and sets the gradient of (10).
func (l *literal) estimate() error {
	j := int(l.pair.Rand())
	next, err := l.drawOne(j)
	if err != nil {
		return err
	}
	x, state := l.flow.Point, l.State[j]
	weight := x.Lambda[j] / l.xi[j]
	advantage := l.signals[0] - x.V[state] + l.Discount*x.V[next]
	for i, mu := range x.Mu {
		budget := l.Columns[i+1].Offset
		gain := l.signals[i+1] - budget
		advantage += mu * gain
		l.slack[i] = weight*gain + budget
	}
	clear(l.advantage)
	l.advantage[j] = advantage / l.xi[j]
	clear(l.surplus)
	l.surplus[int(l.start.Rand())] += 1 - l.Discount
	l.surplus[next] += l.Discount * weight
	l.surplus[state] -= weight
	return nil
}

// drawOne samples a pair, and leaves its own reward and margins in signals.
func (l *literal) drawOne(j int) (next int32, err error) {
	for _, t := range l.tallies {
		t.sum[j] = 0
	}
	l.survey.pairs[0] = int32(j)
	err = l.source.draw(l.rng, l.survey.pairs[:1], l.survey.next[:1], l.tallies)
	l.drawn++
	for k := range l.signals {
		l.signals[k] = (*l.column(k))[j]
	}
	for _, t := range l.tallies {
		c := l.Columns[t.column]
		l.signals[t.column] = c.Scale*t.sum[j] + c.Offset
	}
	return l.survey.next[0], err
}

// point leaves v as it stands, since one sample cannot settle its constant.
func (l *literal) point() saddle.Point {
	point := l.iterate.point()
	point.V = slices.Clone(l.flow.V)
	return point
}
