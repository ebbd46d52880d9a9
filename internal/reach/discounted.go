package reach

import (
	"context"
	"math"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/colgen"
	"github.com/crlkit/lab/internal/progress"
)

const (
	// closedGap is the relative gap at which the prefix stops growing: a tenth of mdp.OptimalGap.
	closedGap = 1e-9
	// minPrefixLength is the first length tried after 0. A shorter prefix costs as much, since the plans of the tail dominate.
	minPrefixLength = 16
	// minPrefixWeight is the γ^T below which a longer prefix changes no digit of a total.
	minPrefixWeight = 1e-17
	// slotBytes is the memory for a pair of step and state in a prefix, with its copies during construction.
	slotBytes = 32
)

type masterSolution = colgen.Solution[*prefixPolicy]

// solveMixedDiscount solves a reduction whose objective is discounted and whose added signals are not, by column generation.
func solveMixedDiscount(ctx context.Context, r *reduction, settings mdp.Settings) (*mdp.Result, error) {
	p, err := newPricer(ctx, r)
	if err != nil {
		return nil, err
	}
	in, claim := p.in, mdp.Claim{Method: methodName}
	// The unconstrained optimum is the bound if the search is stopped.
	if claim.Bound, err = p.proveBound(ctx, 1, make([]float64, len(in.Limits)), 0); err != nil {
		return nil, err
	}
	best, isOutOfMemory, err := p.generateColumns(ctx, settings)
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	if best.Farkas != nil {
		if bound, err := p.proveBound(ctx, 0, best.Farkas, closedGap); err == nil && bound < 0 {
			result := in.Infeasible(methodName, nil)
			result.Proof = best.Farkas
			return result, nil
		}
		claim.Notes = []string{"no feasible policy was found, but infeasibility was not proven"}
	} else if best.Multipliers != nil {
		if bound, err := p.proveBound(ctx, 1, best.Multipliers, closedGap*math.Abs(best.Bound)); err == nil {
			claim.Bound = min(claim.Bound, bound)
		}
	}
	if claim.Stopped = isOutOfMemory || ctx.Err() != nil; isOutOfMemory {
		claim.StopReason = "a policy that depends on more steps exceeds the memory limit: raise --memory-limit, or give --eps"
	}
	if len(best.Mixture) > 0 {
		uncancellable := context.WithoutCancel(ctx)
		claim.Policy = p.buildMixture(uncancellable, best.Mixture)
		if claim.Evaluation, err = r.evaluateMixedDiscount(uncancellable, in, claim.Policy); err != nil {
			return nil, err
		}
	}
	settings.Slack = mdp.Tolerance{} // Certify would check it on the discounted totals
	result, err := in.Certify(ctx, claim, &settings)
	for k := 0; err == nil && k < len(best.Multipliers); k++ {
		result.Constraints[k].Price = best.Multipliers[k]
	}
	return result, err
}

// generateColumns solves the master program for ever longer prefixes until the gap closes: optimal policies are ultimately stationary.
func (p *pricer) generateColumns(ctx context.Context, settings mdp.Settings) (best masterSolution, isOutOfMemory bool, err error) {
	in, pool := p.in, &colgen.Pool[*prefixPolicy]{Price: p.priceColumn}
	goal := colgen.Goal{Objective: make([]float64, 1+len(in.Limits))}
	goal.Objective[0] = 1
	for k, limit := range in.Limits {
		if pool.Budgets = append(pool.Budgets, limit.Budget); !p.isRequired[1+k] {
			goal.Rows = append(goal.Rows, k)
		}
	}
	goal.AllowedGap = func(value float64) float64 { return settings.Eps.Of(in.Unit*value) / in.Unit / 2 }
	goal.Report = func(value, bound float64) {
		progress.Send(ctx, progress.Report{Stage: "column generation", Value: in.UserValue(value), Bound: in.UserValue(bound)})
	}
	stepBytes := slotBytes * int64(in.Model.States.Len()) * int64(1+len(goal.Rows))
	maxLength := int(min(settings.MemoryLimit/stepBytes, mdp.MaxHorizon))
	best.Bound = math.Inf(1)
	for ; ; p.prefixLength = min(max(2*p.prefixLength, minPrefixLength), maxLength) {
		solution, err := pool.NewMaster(goal).Maximize(progress.Silence(ctx))
		if best.Farkas = solution.Farkas; solution.Bound < best.Bound {
			best.Bound, best.Multipliers = solution.Bound, solution.Multipliers
		}
		if len(solution.Mixture) > 0 {
			best.Mixture, best.Value = solution.Mixture, solution.Value
		}
		isClosed := best.Mixture != nil && best.Bound-best.Value <= max(closedGap*math.Abs(best.Value), goal.AllowedGap(best.Value))
		if err != nil || best.Farkas != nil || isClosed || in.Weight(p.prefixLength+1) < minPrefixWeight {
			return best, false, err
		} else if p.prefixLength >= maxLength {
			return best, true, nil
		}
	}
}

// evaluateMixedDiscount evaluates a policy on the stated problem, and lists the verdicts of the reduced problem's constraints.
func (r *reduction) evaluateMixedDiscount(ctx context.Context, in *mdp.Instance, policy *mdp.Policy) (*mdp.Evaluation, error) {
	stated, err := r.evaluateLifted(ctx, policy)
	if err != nil {
		return nil, err
	}
	e := *stated
	e.Problem, e.Policy, e.Constraints = in.Problem, policy, nil
	for _, i := range r.statedIndices {
		e.Constraints = append(e.Constraints, stated.Constraints[i])
	}
	return &e, nil
}

// buildMixture returns the policy that draws one column's policy at the start.
func (p *pricer) buildMixture(ctx context.Context, columns []colgen.WeightedColumn[*prefixPolicy]) *mdp.Policy {
	var totalWeight float64
	for _, column := range columns {
		totalWeight += column.Weight
	}
	rule := &mdp.Mixture{}
	policy := &mdp.Policy{Model: p.in.Model, Rule: rule}
	for i, column := range columns {
		prefix, _, _ := p.planPrefix(ctx, column.Policy) // it fails only if ctx ends
		rule.Coin = append(rule.Coin, mdp.Weight{Index: i, Probability: column.Weight / totalWeight})
		rule.Tables, rule.Defaults = append(rule.Tables, prefix), append(rule.Defaults, &mdp.Markov{Action: column.Policy.tail})
		policy.Steps = max(policy.Steps, prefix.Timeline.Steps())
	}
	if len(columns) == 1 && policy.Steps == 0 {
		return rule.Defaults[0].Policy(p.in.Model)
	}
	return policy
}
