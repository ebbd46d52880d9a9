package confidence

import (
	"cmp"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/crlkit/lab/internal/arrays"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
)

const (
	defaultLevel = 0.95
	// swing is how far a batch's weight moves from 1. Short of 1, every outcome stays possible,
	// so any policy for the estimate is one for each resample.
	swing = 0.9
	// rounding is the share of a figure below which a doubt is only floating-point error.
	rounding = 1e-13
)

// study is a problem on an estimated model, ready to be resampled.
type study struct {
	problem  mdp.Problem // as stated, but with unknown states at their worst
	episodes *mdp.Episodes
	counts   []float64 // by outcome
	level    float64   // or mdp.PlainEstimate
	ownStart bool      // the start is the log's, and so is uncertain too
}

// isExact reports whether a problem's model is not an estimate, and no confidence is asked of it.
func isExact(p mdp.Problem, settings *mdp.Settings) bool {
	level := settings.OrDefault().Confidence
	return p.Model == nil || p.Model.Episodes == nil && (level == 0 || level == mdp.PlainEstimate)
}

// Check reports what [Evaluate] would find wrong with a problem and settings, whatever the policy.
func Check(p mdp.Problem, settings *mdp.Settings) (err error) {
	if isExact(p, settings) {
		_, err = p.CompileWithoutReach()
	} else {
		_, err = newStudy(p, settings.OrDefault())
	}
	return err
}

func newStudy(p mdp.Problem, settings mdp.Settings) (*study, error) {
	if err := settings.Check(); err != nil {
		return nil, err
	}
	in, err := p.CompileWithoutReach()
	if err != nil {
		return nil, err
	}
	m := p.Model
	if m.Episodes == nil {
		return nil, fault.Input("a confidence needs the episodes of a log, and this model has none: make it with crlkit estimate LOG --out MODEL.json (package estimate)")
	}
	s := &study{problem: p, episodes: m.Episodes, level: cmp.Or(settings.Confidence, defaultLevel)}
	if s.counts, err = m.Episodes.Counts(m); err != nil {
		return nil, err
	}
	if p.HasReachConstraints() && s.level != mdp.PlainEstimate {
		return nil, fault.Input("P[reach L] has no confidence interval on an estimated model: " +
			"constrain an expected cost from --cost-label, or give --confidence 0 (mdp.PlainEstimate)")
	}
	for _, limit := range in.Limits {
		if name := m.Signals[limit.Signal]; limit.Kind != mdp.KindExpected && slices.Contains(m.Episodes.Pooled, name) {
			return nil, fault.Input("%s took so many values in the log that only its means were kept, which serve E[...] alone: round it in the log, and estimate again", name)
		}
	}
	if len(m.Episodes.Batches) < 2 && s.level != mdp.PlainEstimate {
		return nil, fault.Input("intervals and margins need at least two episodes: cut a long run into many, or give --confidence 0 (mdp.PlainEstimate) to do without")
	}
	start := p.Start
	if start.IsZero() {
		start = m.Start
	}
	s.ownStart = !start.Uniform && maps.EqualFunc(start.Probabilities, m.Episodes.Start(m, nil).Probabilities,
		func(a, b float64) bool { return math.Abs(a-b) < 1e-9 })
	s.problem.Model = Pessimistic(p)
	return s, nil
}

// resample returns p as a log would have made it in which each batch counts more or less, by the toss
// of a coin. The same draw tosses the same coins, and a side of −1 turns them all over.
func (s *study) resample(p mdp.Problem, draw int, side float64) mdp.Problem {
	m, e := *p.Model, s.episodes
	rng := rand.New(rand.NewPCG(uint64(draw+1)*0x9e3779b97f4a7c15, 0))
	weights := make([]float64, len(e.Batches))
	m.Prob, m.Amounts, m.Episodes = make([]float64, len(m.Prob)), slices.Clone(m.Amounts), nil
	for g, b := range e.Batches {
		weights[g] = 1 + side*swing*float64(2*rng.IntN(2)-1)
		for i, o := range b.Outcomes {
			m.Prob[o] += weights[g] * float64(b.Counts[i])
		}
	}
	for _, name := range e.Pooled {
		k := slices.Index(m.Signals, name)
		m.Amounts[k] = slices.Clone(m.Amounts[k])
		for g, b := range e.Batches {
			for i, excess := range b.Excess[name] {
				m.Amounts[k][b.Outcomes[i]] += weights[g] * excess / m.Prob[b.Outcomes[i]]
			}
		}
	}
	for c := range m.Action {
		lo, hi := m.Outcomes(c)
		tries := arrays.Sum(m.Prob[lo:hi])
		for o := lo; o < hi; o++ {
			if m.Prob[o] /= tries; tries == 0 { // an unknown state
				m.Prob[o] = p.Model.Prob[o]
			}
		}
	}
	if p.Model = &m; s.ownStart {
		p.Start = e.Start(&m, weights)
	}
	return p
}

// isMean reports whether a constraint limits an expectation or a probability, which a log can bound,
// and not a worst case.
func isMean(c mdp.Constraint) bool {
	return c.Kind == mdp.KindExpected || c.Kind.IsChance() && c.Risk > 0
}
