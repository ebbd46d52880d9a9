package occupancy

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/bellman"
)

// replay finds again where a column's policy goes. The visits leave out a detour, which does not stop on its way.
func (p *stationaryPricer) replay(ctx context.Context, c *column) error {
	p.planner.Adopt(p.history.table(c.Policy.number))
	if c.Policy.visits != nil {
		copy(p.visits, c.Policy.visits)
		p.listChoices()
		return nil
	}
	if c.Policy.detour == nil {
		return p.occupy(ctx, p.start)
	}
	err := p.occupy(ctx, c.Policy.detour.spill)
	p.choices, p.times = append(p.choices, c.Policy.detour.choices...), append(p.times, c.Policy.detour.times...)
	return err
}

func (p *stationaryPricer) mix(ctx context.Context, shares []weightedColumn) (*mdp.Policy, mdp.Guess, error) {
	m := p.in.Model
	var cycles, policies []weightedColumn
	for _, s := range shares {
		if s.Policy.cycle != nil {
			cycles = append(cycles, s)
		} else {
			policies = append(policies, s)
		}
	}
	times, visits := make([]float64, len(m.Action)), make([]float64, len(p.visits))
	var resting []int32 // the stops of the policies that come to one
	stopping := make([]float64, len(p.visits))
	for _, s := range policies {
		if err := p.replay(ctx, s.Column); err != nil {
			return nil, mdp.Guess{}, err
		}
		floats.AddScaled(visits, s.Weight, p.visits)
		for i, choice := range p.choices {
			times[choice] += s.Weight * p.times[i]
		}
		if stops := p.stops(); slices.ContainsFunc(stops, func(state int32) bool { return p.visits[state] > 0 }) {
			resting = append(resting, stops...)
			for _, state := range stops {
				stopping[state] += s.Weight * p.visits[state]
			}
		}
	}
	for _, s := range cycles {
		for i, choice := range s.Policy.cycle.Choices {
			times[choice] += s.Weight * s.Policy.cycle.Times[i]
		}
	}
	// No Markov policy both stays in a state for ever and leaves it.
	leaves := func(state int32) bool { return floats.Sum(times[m.FirstChoice[state]:m.FirstChoice[state+1]]) > 0 }
	conflict := slices.ContainsFunc(resting, leaves)
	if conflict && cycles == nil {
		return p.newMixturePolicy(policies), mdp.Guess{}, nil
	}
	unvisited := p.history.table(policies[heaviest(policies)].Policy.number)
	for _, state := range resting {
		unvisited[state] = bellman.None
	}
	rest := p.planner.Playable(unvisited)
	if conflict {
		postponeStops(m, resting, rest, stopping, times)
	}
	table := &mdp.Markov{Action: slices.Clone(rest)}
	for state := range table.Action {
		if stopping[state] > 0 {
			times[m.FirstChoice[state]+rest[state]] += stopping[state]
		}
		table.Set(state, times[m.FirstChoice[state]:m.FirstChoice[state+1]])
	}
	if conflict {
		return &mdp.Policy{Model: p.in.Problem.Model, Rule: settling{table, rest, stopping}}, mdp.Guess{}, nil
	}
	return table.Policy(p.in.Problem.Model), mdp.Guess{Visits: visits}, nil
}

// postponeStops moves each stop along its idle loop to a state whose resting action the mix makes for no
// other purpose, since a settling policy takes that action as its sign to stay.
func postponeStops(m *mdp.Model, resting, rest []int32, stopping, times []float64) {
	const mostRounds, negligible = 1000, 1e-18
	busy := slices.DeleteFunc(slices.Clone(resting), func(state int32) bool { return times[m.FirstChoice[state]+rest[state]] == 0 })
	for round := 0; round < mostRounds && slices.ContainsFunc(busy, func(state int32) bool { return stopping[state] > 0 }); round++ {
		for _, state := range busy {
			choice, mass := int(m.FirstChoice[state]+rest[state]), stopping[state]
			stopping[state], times[choice] = 0, times[choice]+mass
			for o, hi := m.Outcomes(choice); o < hi && mass > negligible; o++ {
				stopping[m.Next[o]] += mass * m.Prob[o]
			}
		}
	}
}

// stops lists the states that have actions and where the planner's policy stops.
func (p *stationaryPricer) stops() []int32 {
	var states []int32
	for state, position := range p.planner.Choice {
		if lo, hi := p.in.Model.Choices(0, state); position == bellman.None && lo < hi && !p.planner.LeftOut(state) {
			states = append(states, int32(state))
		}
	}
	return states
}

// newMixturePolicy returns the policy that picks one of the policies at the start.
func (p *stationaryPricer) newMixturePolicy(policies []weightedColumn) *mdp.Policy {
	mixture := &mdp.Mixture{}
	for i, s := range policies {
		mixture.Coin = append(mixture.Coin, mdp.Weight{Index: i, Probability: s.Weight})
		mixture.Tables = append(mixture.Tables, p.policy(s.Column).Rule.(*mdp.Markov))
	}
	return &mdp.Policy{Model: p.in.Problem.Model, Rule: mixture}
}

// settling follows a table until it first rests where it may stop, and rests from then on.
// That lets it go round a cycle for a while in the very states where it then stays.
type settling struct {
	*mdp.Markov
	rest     []int32   // by state
	stopping []float64 // by state: above 0 where it may stop
}

const settled = 1

func (r settling) Act(at mdp.Situation, actions []mdp.Weight) ([]mdp.Weight, error) {
	if at.Memory == settled {
		return append(actions, mdp.Weight{Index: int(r.rest[at.State]), Probability: 1}), nil
	}
	return r.Markov.Act(at, actions)
}

func (r settling) Update(at mdp.Situation, move mdp.Move) int {
	if r.stopping[at.State] > 0 && move.Action == int(r.rest[at.State]) {
		return settled
	}
	return at.Memory
}
