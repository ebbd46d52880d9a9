package interior

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/arrays"
	"github.com/crlkit/lab/internal/multifrontal"
	"github.com/crlkit/lab/internal/sparse"
	"github.com/crlkit/lab/internal/vector"
)

// evaluator evaluates randomized policies with a small relative error in every state.
type evaluator struct {
	*Problem
	constraints []constraint
	analysis    *multifrontal.Analysis
	factors     multifrontal.Factors
	chain       sparse.Rows // by state: the transitions of all its choices, weighted by the policy
	leak        []float64
}

func newEvaluator(ctx context.Context, p *Problem, maxWork float64) (e *evaluator, err error) {
	e = &evaluator{Problem: p, constraints: newConstraints(p), leak: make([]float64, len(p.Start))}
	e.chain.First = arrays.Gather(p.Transitions.First, p.FirstChoice, nil)
	e.chain.Column, e.chain.Entry = p.Transitions.Column, make([]float64, len(p.Transitions.Entry))
	e.analysis, err = multifrontal.Analyze(ctx, e.chain.First, e.chain.Column, maxWork)
	return e, err
}

// getChoices returns the part of a vector by choice that belongs to a state.
func (p *Problem) getChoices(byChoice []float64, state int) []float64 {
	return byChoice[p.FirstChoice[state]:p.FirstChoice[state+1]]
}

// factorPolicy factors the chain of a policy, in which each state leaks at least minLeak.
func (e *evaluator) factorPolicy(ctx context.Context, policy []float64, minLeak float64) error {
	for state := range e.leak {
		leak := 0.0
		for j := e.FirstChoice[state]; j < e.FirstChoice[state+1]; j++ {
			leak += policy[j] * e.Exit[j]
			for o := e.Transitions.First[j]; o < e.Transitions.First[j+1]; o++ {
				e.chain.Entry[o] = policy[j] * e.Transitions.Entry[o]
			}
		}
		e.leak[state] = max(leak, minLeak)
	}
	return e.factors.Factor(ctx, e.analysis, e.chain, e.leak)
}

// computeOccupancy returns the occupancy measure of a policy for the given inflow by state.
func (e *evaluator) computeOccupancy(ctx context.Context, policy, inflow []float64, minLeak float64) ([]float64, error) {
	if err := e.factorPolicy(ctx, policy, minLeak); err != nil {
		return nil, err
	}
	visits, occupancy := make([]float64, len(inflow)), slices.Clone(policy)
	e.factors.SolveTransposed(inflow, visits)
	for state, count := range visits {
		floats.Scale(count, e.getChoices(occupancy, state))
	}
	return occupancy, nil
}

// normalizePolicy sets the policy in proportion to weights, in each state where they have a positive sum.
func (p *Problem) normalizePolicy(policy, weights []float64) {
	for state := range p.Start {
		if sum := arrays.Sum(p.getChoices(weights, state)); sum > 0 {
			for j := p.FirstChoice[state]; j < p.FirstChoice[state+1]; j++ {
				policy[j] = weights[j] / sum
			}
		}
	}
}

// findInitialOccupancy returns a positive occupancy measure, with extra inflow into every state, that exceeds no budget
// by many orders of magnitude. Starting from it resolves each constraint relative to its own budget, even one of 1e-100.
func (e *evaluator) findInitialOccupancy(ctx context.Context) ([]float64, error) {
	// A choice is made less often if its load exceeds typicalLoad, unless the uniform policy stays within maxLoad.
	const typicalLoad, maxLoad = 10, 1e3
	stateCount := float64(len(e.Start))
	minLeak := 0.0 // limits the occupancy where a policy can take exponentially long to terminate
	if floats.Min(e.Exit) == 0 {
		minLeak = 0.1 / stateCount
	}
	extraInflow := 1 / math.Sqrt(stateCount)
	load := e.computeLoad()
	weights, policy := slices.Repeat([]float64{1}, len(load)), make([]float64, len(load))
	occupy := func() ([]float64, error) {
		e.normalizePolicy(policy, weights)
		inflow := slices.Clone(e.Start)
		for state := range inflow {
			inflow[state] += floats.Max(e.getChoices(weights, state)) * extraInflow
		}
		return e.computeOccupancy(ctx, policy, inflow, minLeak)
	}
	occupancy, err := occupy()
	if err != nil || arrays.Sum(floats.MulTo(policy, occupancy, load)) <= maxLoad*extraInflow*stateCount {
		return occupancy, err
	}
	loadToGo, err := e.minimizeLoad(ctx, load, minLeak)
	if err != nil {
		return nil, err
	}
	for j := range weights {
		weights[j] = 1 / (1 + loadToGo[j]/typicalLoad)
	}
	return occupy()
}

// computeLoad returns, by choice, the mean fraction of a budget that it uses. Every feasible policy has a total load of about 1 or less.
// The negative rewards count as one more cost.
func (e *evaluator) computeLoad() []float64 {
	const maxLoad, rewardMargin = 1e270, 1e3
	load := make([]float64, len(e.Reward))
	for _, c := range e.constraints {
		if c.budget > 0 && !c.hasNegative {
			vector.Add(load[c.offset:], c.amounts, min(1/(c.budget*float64(len(e.constraints))), maxLoad))
		}
	}
	for source, reward := range e.Reward {
		if reward < 0 && e.RewardScale > 0 {
			load[source] -= reward / (rewardMargin * e.RewardScale)
		}
		load[source] = min(load[source], maxLoad)
	}
	return arrays.Gather(load, e.Source, nil)
}

// minimizeLoad returns, by choice, the order of magnitude of the least total load from that choice on.
// It runs policy iteration with Gauss–Seidel sweeps in both directions, until no value above 1 halves.
func (e *evaluator) minimizeLoad(ctx context.Context, load []float64, minLeak float64) ([]float64, error) {
	const maxRounds = 30
	n := len(e.Start)
	values, previous := make([]float64, n), slices.Repeat([]float64{math.Inf(1)}, n)
	policy, loadToGo, chosenLoad := make([]float64, len(load)), make([]float64, len(load)), make([]float64, n)
	improveState := func(state int) {
		best := e.FirstChoice[state]
		for j := best; j < e.FirstChoice[state+1]; j++ {
			next, probabilities := e.Transitions.Row(int(j))
			outflow := max(e.Exit[j], minLeak) + arrays.Sum(probabilities)
			policy[j], loadToGo[j] = 0, (load[j]+sparse.Dot(next, probabilities, values))/outflow
			if loadToGo[j] < loadToGo[best] {
				best = j
			}
		}
		policy[best], values[state], chosenLoad[state] = 1, loadToGo[best], load[best]
	}
	for range maxRounds {
		for i := range 2 * n {
			improveState(min(i, 2*n-1-i))
		}
		if err := e.factorPolicy(ctx, policy, minLeak); err != nil {
			return nil, err
		}
		e.factors.Solve(chosenLoad, values)
		isConverged := true
		for state := range n {
			isConverged = isConverged && previous[state] <= 2*values[state]+1
		}
		if isConverged {
			break
		}
		copy(previous, values)
	}
	return loadToGo, nil
}
