package bellman

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

const (
	// minTie is the relative difference within which two choices always tie: values are less exact than one backup is.
	minTie = 32 * epsilon
	// maxTieLoss is the fraction of a value that breaking ties may lose over all steps.
	maxTieLoss = 1e-11
	// maxStepsPerNode, times the number of nodes, is the expected number of steps beyond which a policy is needlessly slow.
	maxStepsPerNode = 10
)

// BreakTies returns, for a solved planner, a complete policy that takes the first of the choices that tie. Under total reward,
// where that policy would loop or terminate slowly, it takes the tied choices that terminate soonest. The planner adopts it.
func (p *Planner) BreakTies(ctx context.Context, reward []float64) ([]int32, error) {
	reward = p.Allowed(reward)
	var policy []int32
	var err error
	if p.discount == 1 {
		policy, err = p.findPromptPolicy(ctx, reward)
	} else {
		policy = p.findFirstTied(reward)
	}
	switch {
	case err != nil || slices.Equal(policy, p.Choice):
	case 2*minTie <= maxTieLoss*(1-p.discount):
		p.Adopt(policy)
	default: // a difference too small to see in one step can add up
		err = p.tryPolicy(ctx, reward, policy, func(before []float64) bool { return p.keepsValues(reward, before) })
	}
	return p.Playable(p.Choice), err
}

func (p *Planner) findFirstTied(reward []float64) []int32 {
	policy, drift := slices.Clone(p.Choice), p.drift()
	for _, phase := range p.phases {
		sweep := p.sweep(phase, reward)
		sweep.tie = max(minTie, maxTieLoss/2*(1-p.discount))
		p.eachPiece(phase, func(_, lo, hi int) { p.propose(&sweep, lo, hi, p.Value, drift) })
	}
	p.leadsHold = false
	for node, held := range policy {
		policy[node] = min(held, p.proposed[node])
	}
	return policy
}

// keepsValues reports whether no value differs from its earlier one by more than maxTieLoss.
func (p *Planner) keepsValues(reward, before []float64) bool {
	for node, position := range p.Choice {
		magnitude := math.Abs(before[node])
		if position != None {
			magnitude += math.Abs(reward[p.graph.FirstChoice[node]+position])
		}
		if math.Abs(p.Value[node]-before[node]) > maxTieLoss*magnitude {
			return false
		}
	}
	return true
}

// findPromptPolicy returns the policy of first tied choices if it terminates soon enough, and else the policy of tied choices that terminates soonest.
func (p *Planner) findPromptPolicy(ctx context.Context, reward []float64) ([]int32, error) {
	stepReward, firstTied, hasTies := p.chargeTiedChoices(reward)
	if !hasTies {
		return p.Choice, nil
	}
	// A second planner on the same graph borrows the linear solver.
	timer := NewPlanner(p.graph, 1, nil)
	timer.mayLoop, timer.out, timer.rest, timer.solver = p.mayLoop, p.out, p.rest, p.solver
	timer.solver.SetMatrix(&timer.policy)
	defer p.solver.SetMatrix(&p.policy)
	timer.Adopt(firstTied)
	timer.write()
	isProper := !p.mayLoop || len(timer.policy.ClosedClasses()) == 0
	if isProper && timer.Evaluate(ctx, stepReward, 0.1) == nil && -floats.Min(timer.Value) <= float64(maxStepsPerNode*len(firstTied)) {
		return firstTied, nil
	}
	timer.adoptShortestPaths(p.Choice, stepReward)
	if err := timer.Solve(ctx, stepReward, nil); err != nil {
		return p.Choice, ctx.Err()
	}
	return timer.findFirstTied(stepReward), nil
}

// chargeTiedChoices returns a reward of −1 on each choice that ties with the one held and −Inf on the others, and the
// policy of first tied choices, in which an idle loop counts as a stop. It reports whether any node has two options.
func (p *Planner) chargeTiedChoices(reward []float64) (stepReward []float64, firstTied []int32, hasTies bool) {
	sweep := Sweep{Graph: p.graph, Reward: reward, Discount: 1}
	stepReward, firstTied = slices.Repeat([]float64{math.Inf(-1)}, len(reward)), slices.Clone(p.Choice)
	for node, held := range p.Choice {
		first, value := p.graph.FirstChoice[node], p.Value[node]
		for choice := p.graph.FirstChoice[node+1] - 1; choice >= first && !p.LeftOut(node); choice-- {
			position := choice - first
			isTied := value-sweep.Q(choice, p.Value) <= minTie*(math.Abs(value)+math.Abs(reward[choice])) && !math.IsInf(reward[choice], -1)
			switch {
			case position == p.rest[node] && value == 0:
				firstTied[node], hasTies = None, hasTies || held != None
			case position == held || isTied && !p.graph.isSelfLoop(int32(node), choice):
				firstTied[node], stepReward[choice], hasTies = position, -1, hasTies || position != held
			}
		}
	}
	return stepReward, firstTied, hasTies
}

// HasStops reports whether the policy held stops at a node that has choices.
func (p *Planner) HasStops() bool {
	for node, position := range p.Choice {
		if position == None && p.rest[node] != None && !p.LeftOut(node) {
			return true
		}
	}
	return false
}

// adoptShortestPaths adopts a policy of the choices with a finite reward that stops only
// where the given policy does and no terminal node is certain to be reached, and allows no other stop.
func (p *Planner) adoptShortestPaths(policy []int32, reward []float64) {
	s := newStructure(p.graph)
	isTied := func(choice int) bool { return !math.IsInf(reward[choice], -1) }
	rest := slices.Repeat([]int32{None}, len(policy))
	mustStop := s.waysOut(s.marking(isTied), rest, p.Choice)
	for node, position := range policy {
		if mustStop[node] && position == None {
			rest[node] = p.rest[node]
		}
	}
	s.waysOut(s.marking(isTied), rest, p.Choice)
	p.rest, p.written = rest, false
}
