package occupancy

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/bellman"
)

// keptVisits is how many numbers are kept so that the latest columns need not be solved for again when they are mixed.
const keptVisits = 1 << 24

// stationaryPricer prices by policy iteration, each time from the last policy.
type stationaryPricer struct {
	in      *mdp.Instance
	signals signals
	planner *plan.Stationary
	history history
	recent  []*column // those that hold their visits
	solved  []float64 // the reward, if the planner is at its optimum

	largest     []float64 // by signal: the largest magnitude of an amount
	needsDirect bool

	start, visits []float64 // by state
	choices       []int32
	times         []float64
}

// newStationaryPricer returns nil if the planner has no policy from the start.
func newStationaryPricer(in *mdp.Instance, s signals, planner *plan.Stationary) pricer {
	if !planner.IsFeasible() {
		return nil
	}
	p := &stationaryPricer{in: in, signals: s, planner: planner, start: planner.Start, visits: make([]float64, len(planner.Start))}
	for _, signal := range s {
		p.largest = append(p.largest, floats.Norm(signal, math.Inf(1)))
	}
	return p
}

func (p *stationaryPricer) price(ctx context.Context, reward []float64, moved, tolerance float64, exact bool) (*column, float64, error) {
	p.solved = nil
	bound, err := p.improve(ctx, reward, moved, tolerance, exact)
	if p.planner.Narrow(err) {
		bound, err = p.improve(ctx, reward, moved, tolerance, exact)
	}
	if cycle, ok := errors.AsType[*bellman.Cycle](err); ok {
		c := p.signals.tally(cycle.Choices, cycle.Times)
		for k, signal := range p.signals {
			c.Totals[k] = cycle.Total(signal)
		}
		c.Policy.cycle, c.IsRay = cycle, true
		return c, math.Inf(1), nil
	}
	if err != nil {
		return nil, math.Inf(1), err
	}
	if exact {
		p.solved = reward
	}
	p.planner.Adopt(p.planner.Resting(p.planner.Choice))
	c, err := p.column(ctx)
	return c, bound, err
}

// column measures and records the planner's policy.
func (p *stationaryPricer) column(ctx context.Context) (*column, error) {
	if err := p.occupy(ctx, p.start); err != nil {
		return nil, err
	}
	c := p.signals.tally(p.choices, p.times)
	if !p.needsDirect && p.hasSmallTotal(c) {
		p.needsDirect = true
		p.planner.PreferDirect()
		return p.column(ctx)
	}
	c.Tolerance = mdp.ChainRounding(c.Policy.steps, len(p.choices))
	c.Policy.number, c.Policy.visits = p.history.record(p.planner.Choice), slices.Clone(p.visits)
	if p.recent = append(p.recent, c); len(p.recent)*len(p.visits) > keptVisits {
		p.recent[0].Policy.visits, p.recent = nil, p.recent[1:]
	}
	return c, nil
}

// hasSmallTotal reports whether some total is so small beside its signal's largest amount that it depends on rare visits,
// which an iterative solver finds only roughly.
func (p *stationaryPricer) hasSmallTotal(c *column) bool {
	const minRatio = 1e-3
	for k, largest := range p.largest {
		threshold := c.Magnitudes[k] / (minRatio * c.Policy.steps)
		exceeds := func(choice int32) bool { return math.Abs(p.signals[k][choice]) > threshold }
		if 0 < threshold && threshold < largest && slices.ContainsFunc(p.choices, exceeds) {
			return true
		}
	}
	return false
}

// improve takes the planner to the optimum or, if it need not be exact, one step toward it. It returns a proven bound.
func (p *stationaryPricer) improve(ctx context.Context, reward []float64, moved, tolerance float64, exact bool) (bound float64, err error) {
	// The values are behind by the change in the reward, and by what the last backup began.
	behind := moved + p.planner.Moved
	if isTotal := p.in.Discount == 1; isTotal && !exact || !isTotal && behind > 0 {
		if err := p.planner.Evaluate(ctx, reward, behind/100); err != nil {
			return 0, err
		}
	}
	if !exact {
		_, err := p.planner.Improve(ctx, reward, false)
		return p.planner.Bound(), err
	}
	if err := p.planner.Solve(ctx, reward, nil); err != nil {
		return 0, err
	}
	return p.planner.ProveBound(ctx, reward, p.start, tolerance)
}

// occupy finds the choices that the planner's policy makes, and how often.
func (p *stationaryPricer) occupy(ctx context.Context, start []float64) error {
	if err := p.planner.Visits(ctx, start, p.visits, 0); err != nil {
		return err
	}
	p.listChoices()
	return nil
}

func (p *stationaryPricer) listChoices() {
	p.choices, p.times = p.choices[:0], p.times[:0]
	for state, position := range p.planner.Choice {
		if position != bellman.None && p.visits[state] > 0 {
			p.choices, p.times = append(p.choices, p.in.Model.FirstChoice[state]+position), append(p.times, p.visits[state])
		}
	}
}

func (p *stationaryPricer) policy(c *column) *mdp.Policy {
	return (&mdp.Markov{Action: p.planner.Playable(p.history.table(c.Policy.number))}).Policy(p.in.Problem.Model)
}

func (p *stationaryPricer) firstBest(ctx context.Context) *mdp.Policy {
	if p.solved == nil {
		return nil
	}
	actions, err := p.planner.BreakTies(ctx, p.solved)
	if err != nil {
		return nil
	}
	return (&mdp.Markov{Action: actions}).Policy(p.in.Problem.Model)
}
