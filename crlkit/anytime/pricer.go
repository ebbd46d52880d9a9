package anytime

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/augment"
)

// A pricer maximizes a weighted sum of the reward, the expected costs and the risk, on the implicit product of an instance and one budget.
// The weights are on the reward, then on each limit that isPriced, in order.
type pricer struct {
	in        *mdp.Instance
	limit     mdp.Limit     // one of the account's
	tails     *tailPlanner  // nil if in has a horizon
	truncated *mdp.Instance // in itself if it has one
	ledger    *augment.Ledger
	// isOptimistic marks a pricer for upper bounds. Any other finds policies.
	isOptimistic bool
}

// isPriced reports whether a limit has a multiplier.
func isPriced(limit mdp.Limit) bool { return limit.Kind == mdp.KindExpected || limit.Kind.IsChance() }

// newPricer returns the pricer of an instance whose path limits are all in one account. Without a horizon, the tail starts after steps.
func newPricer(ctx context.Context, in *mdp.Instance, tails *tailPlanner, steps int, isOptimistic bool) (p *pricer, err error) {
	account := augment.Accounts(in)[0]
	p = &pricer{in: in, limit: in.Limits[account[0]], tails: tails, truncated: in, isOptimistic: isOptimistic}
	if tails != nil {
		needs := tails.reserve.Amount
		if isOptimistic || p.limit.Kind.IsChance() { // the grids start at the least budget that is of any use
			needs = tails.leastNeeds
		}
		if p.truncated, err = truncate(in, p.limit, steps, needs); err != nil {
			return nil, err
		}
	}
	timeline, err := p.truncated.Reachable()
	if err != nil {
		return nil, err
	}
	if p.ledger, err = augment.NewLedger(ctx, p.truncated, timeline, account, augment.CoarseBits); err != nil {
		return nil, err
	}
	if isOptimistic && !p.ledger.Whole { // each step's cost is rounded up by less than a tick
		p.ledger.Budget += int64(timeline.Steps())
	}
	return p, nil
}

// isFeasible reports whether some policy satisfies an anytime or almost-sure limit on the pricer's ledger. It is true for a chance limit.
func (p *pricer) isFeasible() bool {
	return p.limit.Kind.IsChance() || suffices(p.truncated, p.ledger, p.ledger.Need)
}

// combineSignals returns the weighted reward by choice, and the penalty for violating a chance limit.
// Each term is raised by tolerance times its magnitude.
func (p *pricer) combineSignals(weights []float64, tolerance float64) (reward []float64, penalty float64) {
	reward = make([]float64, len(p.in.Model.Action), len(p.truncated.Model.Action))
	add := func(weight float64, means []float64) {
		floats.AddScaled(reward, weight, means)
		for c := 0; c < len(means) && tolerance > 0; c++ {
			reward[c] += tolerance * math.Abs(weight*means[c])
		}
	}
	add(weights[0]*p.in.Sign, p.in.Means(p.in.Reward))
	for _, limit := range p.in.Limits {
		if !isPriced(limit) {
			continue
		}
		if weights = weights[1:]; limit.Kind.IsChance() {
			penalty = -weights[0] * (1 - tolerance)
		} else {
			add(weights[0]*limit.Sign, p.in.Means(limit.Signal))
		}
	}
	return reward, penalty
}

// A lagrangian is the budget problem for one vector of weights.
type lagrangian struct {
	*budget
	model      *mdp.Model  // as stated
	free, safe *mdp.Markov // the tails, if there are any
	// prefersViolation is, by state, whether the unconstrained tail is better than the safe one even after the penalty.
	prefersViolation []bool
}

func (p *pricer) newLagrangian(ctx context.Context, weights []float64, tolerance float64) (l *lagrangian, err error) {
	reward, penalty := p.combineSignals(weights, tolerance)
	var free, safe tail
	switch {
	case p.tails == nil:
	case p.isOptimistic:
		free, err = p.tails.boundTail(ctx, reward)
		safe = free
	default:
		free, safe, err = p.tails.planTails(ctx, reward)
	}
	if err != nil {
		return nil, err
	}
	reward = reward[:cap(reward)]
	if p.tails != nil { // paths that have enough, or have violated the limit, go on without a constraint
		setTail(p.truncated, p.limit, reward, free)
	}
	l = &lagrangian{model: p.in.Problem.Model, free: free.table, safe: safe.table}
	if l.budget, err = newBudget(ctx, p.truncated, p.ledger, reward); err != nil {
		return nil, err
	}
	l.absorbing, l.penalty = p.limit.Kind.IsChance(), penalty
	if p.tails == nil || p.isOptimistic {
		return l, nil
	}
	l.prefersViolation = make([]bool, len(safe.values))
	for state, value := range free.values {
		if value -= penalty / p.truncated.Weight(p.truncated.Horizon); l.absorbing && value > safe.values[state] {
			safe.values[state], l.prefersViolation[state] = value, true
		}
	}
	setTail(p.truncated, p.limit, reward, safe)
	return l, nil
}

// makePolicy returns the policy of a rule that a sweep has found.
func (l *lagrangian) makePolicy(rule *mdp.Budgeted, unit float64) *mdp.Policy {
	if l.safe == nil {
		return rule.Policy(l.model, unit)
	}
	steps := l.in.Horizon - 1
	if l.Timeline.Steps() > steps {
		states, first := l.Timeline.At(steps + 1)
		for i, state := range states {
			if l.prefersViolation[state] {
				rule.Enough[first+i] = rule.Need[first+i]
			}
		}
	}
	policy := rule.Policy(l.model, unit).Continue(l.model, steps, l.safe)
	policy.Rule.(*mdp.Continued).Unconstrained = l.free
	return policy
}

// measureRule returns the bytes that a rule holds of its own.
func measureRule(rule *mdp.Budgeted) float64 {
	const ownSlotBytes = 16 // Enough, Ample and the index of the bands
	bytes := ownSlotBytes * len(rule.Need)
	for bands := range slices.Values(rule.Bands) {
		bytes += bandBytes * len(bands.From)
	}
	return float64(bytes)
}
