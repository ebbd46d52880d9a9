package occupancy

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/colgen"
)

// detour is a walk toward cycles, given up at the first outcome that strays from the way.
type detour struct {
	choices []int32
	times   []float64
	spill   []float64 // by state: the chance that the walk ends there
	arrival float64   // the least chance of getting to one of the cycles
}

// connect makes a mix under total reward playable. The program is free to go round a cycle that none of its
// policies comes to, so a share of the episodes must make a detour there. If every way there loses value, the
// optimum can only be approached, by going ever more rarely and staying ever longer.
func (m *search) connect(ctx context.Context, master *colgen.Master[source], best *solution) error {
	p, optimum := m.pricer.(*stationaryPricer), best.Value
	// After a detour, only the policy for the final prices is sure to lose nothing.
	free, onward := p.freeChoices(m.reward), p.history.record(p.planner.Resting(p.planner.Choice))
	var targets []*bellman.Cycle
	for {
		missed, err := p.missedCycles(ctx, best.Mixture)
		missed = slices.DeleteFunc(missed, func(c *bellman.Cycle) bool { return slices.Contains(targets, c) })
		if err != nil || len(missed) == 0 {
			return err
		}
		targets = append(targets, missed...)
		path := source{number: onward, detour: p.walk(targets, free)}
		if err := p.replay(ctx, &column{Policy: path}); err != nil {
			return err
		}
		walk := m.signals.tally(p.choices, p.times)
		walk.Policy = path
		for weight := 0.1; weight == 0.1 || weight*path.detour.arrival >= 1e-6; weight /= 10 {
			if *best, err = master.Force(ctx, weightedColumn{Column: walk, Weight: weight}); err != nil {
				return err
			}
			if best.Value >= optimum-1e-9*math.Abs(optimum) {
				break
			}
		}
	}
}

// missedCycles returns the cycles of a mix that none of its policies comes to.
func (p *stationaryPricer) missedCycles(ctx context.Context, mix []weightedColumn) ([]*bellman.Cycle, error) {
	reached := make([]float64, len(p.visits))
	for _, s := range mix {
		if s.Policy.cycle == nil {
			if err := p.replay(ctx, s.Column); err != nil {
				return nil, err
			}
			floats.AddScaled(reached, s.Weight, p.visits)
		}
	}
	var missed []*bellman.Cycle
	for _, s := range mix {
		if s.Policy.cycle != nil && !slices.ContainsFunc(s.Policy.cycle.Nodes, func(state int32) bool { return reached[state] > 1e-9 }) {
			missed = append(missed, s.Policy.cycle)
		}
	}
	return missed, nil
}

// freeChoices rates the choices for a solved planner: 2 if one loses nothing, 1 if it does, 0 if it is ruled out.
func (p *stationaryPricer) freeChoices(reward []float64) []int8 {
	m, value := p.in.Model, p.planner.Value
	sweep := bellman.Sweep{Graph: bellman.Graph(m.Transitions), Reward: p.planner.Allowed(reward), Discount: 1}
	rating := make([]int8, len(m.Action))
	for state := range value {
		for c := m.FirstChoice[state]; c < m.FirstChoice[state+1] && !p.planner.LeftOut(state); c++ {
			if loss := value[state] - sweep.Q(c, value); !math.IsInf(loss, 0) {
				if rating[c] = 1; loss <= 1e-10*(math.Abs(value[state])+math.Abs(reward[c])) {
					rating[c] = 2
				}
			}
		}
	}
	return rating
}

// walk returns a detour that heads for each of the cycles equally often, by free choices where it can.
func (p *stationaryPricer) walk(cycles []*bellman.Cycle, rating []int8) *detour {
	m, d := p.in.Model, &detour{spill: slices.Clone(p.start), arrival: 1}
	free, costly := p.ways(rating, 2), p.ways(rating, 1)
	for _, cycle := range cycles {
		way := free.to(cycle.Nodes)
		if way == nil {
			way = costly.to(cycle.Nodes)
		}
		if len(way) == 0 {
			continue
		}
		mass := p.start[way[0].from] / float64(len(cycles))
		for _, leg := range way {
			d.spill[leg.from] = max(0, d.spill[leg.from]-mass)
			d.choices, d.times = append(d.choices, leg.choice), append(d.times, mass)
			for o := m.FirstOutcome[leg.choice]; o < m.FirstOutcome[leg.choice+1]; o++ {
				d.spill[m.Next[o]] += mass * m.Prob[o]
			}
			mass *= m.Prob[leg.outcome]
		}
		d.arrival = min(d.arrival, mass)
	}
	return d
}

// leg is a step of a shortest way from the start.
type leg struct{ from, choice, outcome int32 }

// ways holds, for each state reached, the leg that enters it. A start is entered from −1.
type ways map[int32]leg

func (p *stationaryPricer) ways(rating []int8, least int8) ways {
	m, found, queue := p.in.Model, ways{}, p.in.StartStates()
	for _, state := range queue {
		found[state] = leg{from: -1}
	}
	for i := 0; i < len(queue); i++ {
		for c := m.FirstChoice[queue[i]]; c < m.FirstChoice[queue[i]+1]; c++ {
			for o := m.FirstOutcome[c]; o < m.FirstOutcome[c+1] && rating[c] >= least; o++ {
				if _, known := found[m.Next[o]]; !known {
					found[m.Next[o]], queue = leg{queue[i], c, o}, append(queue, m.Next[o])
				}
			}
		}
	}
	return found
}

// to returns the shortest of the ways to some states, or nil if there is none.
func (w ways) to(states []int32) (shortest []leg) {
	for _, state := range states[:min(len(states), 100)] {
		way := []leg{}
		last, known := w[state]
		for ; known && last.from >= 0; last = w[last.from] {
			way = append(way, last)
		}
		if known && (shortest == nil || len(way) < len(shortest)) {
			shortest = way
		}
	}
	slices.Reverse(shortest)
	return shortest
}
