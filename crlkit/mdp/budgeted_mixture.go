package mdp

import (
	"fmt"
	"math"
)

// RuleMixture is a rule that draws one of several rules at the start, and follows it.
// Its memory holds the rule's index and that rule's memory, which is cut to ±2⁶²/len(Rules).
type RuleMixture struct {
	Weights []float64 // by rule: its probability, above 0
	Rules   []Rule
}

// MixPolicies returns the policy that follows one of several, all for the same model, with the given probabilities.
func MixPolicies(policies []*Policy, weights []float64) *Policy {
	if len(policies) == 1 {
		return policies[0]
	}
	x := &RuleMixture{Weights: weights}
	mixed := &Policy{Model: policies[0].Model, Rule: x}
	for _, p := range policies {
		x.Rules, mixed.Steps = append(x.Rules, p.Rule), max(mixed.Steps, p.Steps)
	}
	mixed.DescribeMemory = func(at Situation) string {
		index, inner := x.decode(at)
		if describe := policies[index].DescribeMemory; describe != nil {
			return fmt.Sprintf("rule %d, %s", index+1, describe(inner))
		}
		return fmt.Sprintf("rule %d", index+1)
	}
	return mixed
}

// MixEvaluations returns the evaluation of [MixPolicies] on the policies of some evaluations, which must all come from in.Evaluate.
// The weights must be above 0 and sum to 1.
func (in *Instance) MixEvaluations(parts []*Evaluation, weights []float64) *Evaluation {
	sums := totals{limits: make([]measure, len(in.Limits))}
	for _, i := range in.worstCaseLimits() {
		sums.limits[i] = nothingYet
	}
	var policies []*Policy
	for k, part := range parts {
		weight, value := weights[k], part.sums.value
		policies = append(policies, part.Policy)
		sums.value.total += weight * value.total
		sums.value.absolute += weight * value.absolute
		sums.value.errorBound += weight * (value.errorBound + float64(len(parts))*epsilon*value.absolute)
		for i, limit := range part.sums.limits {
			if sum := &sums.limits[i]; in.Limits[i].Kind == KindExpected || in.Limits[i].Kind.IsChance() {
				sum.found, sum.least = sum.found+weight*limit.found, sum.least+weight*limit.least
			} else {
				*sum = sum.worst(limit)
			}
		}
	}
	return in.newEvaluation(MixPolicies(policies, weights), sums)
}

func (x *RuleMixture) getMaxMemory() int { return math.MaxInt / 2 / len(x.Rules) }

func (x *RuleMixture) encode(index, memory int) int {
	maxMemory := x.getMaxMemory()
	return max(-maxMemory, min(memory, maxMemory))*len(x.Rules) + index
}

func (x *RuleMixture) decode(at Situation) (index int, inner Situation) {
	count := len(x.Rules)
	index = (at.Memory%count + count) % count
	if at.Memory != Lost {
		at.Memory = (at.Memory - index) / count
	}
	if at.Memory == -x.getMaxMemory() {
		at.Memory = Lost
	}
	return index, at
}

// Start implements Rule.
func (x *RuleMixture) Start(state int) []Weight {
	var memories []Weight
	for index, rule := range x.Rules {
		for _, memory := range rule.Start(state) {
			memories = append(memories, Weight{x.encode(index, memory.Index), x.Weights[index] * memory.Probability})
		}
	}
	return memories
}

// Act implements Rule.
func (x *RuleMixture) Act(at Situation, actions []Weight) ([]Weight, error) {
	index, inner := x.decode(at)
	return x.Rules[index].Act(inner, actions)
}

// Update implements Rule.
func (x *RuleMixture) Update(at Situation, move Move) int {
	index, inner := x.decode(at)
	return x.encode(index, x.Rules[index].Update(inner, move))
}
