package mdp

import (
	"cmp"
	"context"
	"math"
)

// Evaluation is what a policy achieves, in the problem's own sense and units.
type Evaluation struct {
	Problem Problem
	Policy  *Policy
	Value   float64
	// ValueError bounds the rounding error in Value.
	ValueError float64
	// AbsoluteTotal is a close lower bound on the expected total of the reward's magnitude.
	AbsoluteTotal float64
	Constraints   []Verdict // in the order given
	// ReachProbability is the undiscounted probability of reaching Problem.Until, within the horizon if there is one,
	// or NaN without Until. In an infeasible shortest path problem, it is the maximum over all policies.
	ReachProbability float64
	// Uncertainty is set by Solve, and by package estimate, on a model that has Episodes.
	Uncertainty *Uncertainty

	missesTarget bool // the policy does not reach Instance.Target with probability 1
	sums         totals
}

// Verdict says how a policy stands against a constraint.
type Verdict struct {
	Constraint Constraint
	// Achieved is, by kind, the expectation, the worst final total, the worst running total from
	// step 1 on, or the probability. A probability too costly to find exactly is a proven upper bound.
	Achieved float64
	Met      bool // proven, allowing at most 1e-9 of the total of absolute amounts for rounding
	// Price is the value gained for each unit by which the budget is loosened, or NaN if not known.
	Price float64
	// Least is, in an infeasible problem, the tightest budget (for a chance constraint, probability)
	// that some policy meets when the other constraints are left out, or NaN if not known.
	Least float64
}

// Feasible reports whether the policy meets every constraint and, in a shortest path problem, reaches Until with probability 1.
func (e *Evaluation) Feasible() bool {
	for _, v := range e.Constraints {
		if !v.Met {
			return false
		}
	}
	return !e.missesTarget
}

// Violation returns the most by which the policy breaks a constraint, or 0 if it is feasible.
func (e *Evaluation) Violation() float64 {
	var worst float64
	if e.missesTarget {
		worst = 1 - e.ReachProbability
	}
	for _, v := range e.Constraints {
		if !v.Met {
			worst = max(worst, math.Abs(v.getExcess()))
		}
	}
	return worst
}

// getExcess returns how far the achieved quantity is beyond its limit.
func (v Verdict) getExcess() float64 {
	if v.Constraint.Kind.IsChance() {
		return v.Achieved - v.Constraint.Risk
	}
	return signOf(v.Constraint.Lower) * (v.Achieved - v.Constraint.Budget)
}

func (v Verdict) exceedsBudget() bool { return v.getExcess() > 0 }

// Evaluate finds a policy's value and how it stands against each constraint, exactly.
//
// With a horizon it carries the distribution of state and memory forward, in memory that follows
// one step's. Without one it solves the linear system of the chain that the policy induces.
func Evaluate(ctx context.Context, problem Problem, policy *Policy) (*Evaluation, error) {
	in, err := problem.CompileWithoutReach()
	if err != nil {
		return nil, err
	}
	e, err := in.Evaluate(ctx, policy)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(in.addReachProbability(ctx, e), in.insertReachVerdicts(ctx, problem, e)); err != nil {
		return nil, err
	}
	return e, nil
}

// Evaluate is [Evaluate] on a compiled problem, without ReachProbability.
func (in *Instance) Evaluate(ctx context.Context, policy *Policy) (*Evaluation, error) {
	return in.evaluate(ctx, policy, Guess{})
}

// Guess lets the evaluator start its linear solve near the answer. It changes only the time taken.
type Guess struct {
	Values []float64 // by state: the instance's value under the policy
	Visits []float64 // by state: the expected discounted number of visits
}

// measure is a limit's quantity, and the number to compare with its budget, which allows for rounding.
type measure struct{ found, least float64 }

// totals is what one pass over a policy finds, in the instance's units.
type totals struct {
	value  estimate
	limits []measure // chance limits are left to a pass of their own
}

func (in *Instance) evaluate(ctx context.Context, policy *Policy, guess Guess) (*Evaluation, error) {
	if err := policy.check(); err != nil {
		return nil, err
	}
	w := in.walker(policy)
	sums, done, err := w.forwardByRows(ctx)
	switch {
	case done || err != nil:
	case in.Horizon > 0:
		sums, err = w.within(ctx)
	case w.policy.Steps > 0 && in.worstCaseLimits() == nil:
		sums, err = w.evaluateWithPrefix(ctx)
	default:
		sums, err = w.forever(ctx, guess)
	}
	if err != nil {
		return nil, err
	}
	for i, limit := range in.Limits {
		if !limit.Kind.IsChance() {
			continue
		}
		if sums.limits[i], err = w.chance(ctx, limit); err != nil {
			return nil, err
		}
	}
	return in.newEvaluation(policy, sums), nil
}

// newEvaluation converts a policy's totals, those of the chance limits included, to the user's units and verdicts.
func (in *Instance) newEvaluation(policy *Policy, sums totals) *Evaluation {
	e := &Evaluation{Problem: in.Problem, Policy: policy, Value: in.UserValue(sums.value.total), Constraints: in.verdicts(), sums: sums}
	e.ValueError, e.AbsoluteTotal = in.Unit*sums.value.errorBound, in.Unit*sums.value.absolute
	e.ReachProbability = math.NaN()
	for i, limit := range in.Limits {
		got, allowed := sums.limits[i], limit.Budget
		if limit.Kind.IsChance() {
			allowed = limit.Risk
		}
		e.Constraints[i].Achieved = in.UserCost(i, got.found)
		e.Constraints[i].Met = got.least <= allowed+4*epsilon*math.Abs(allowed)
	}
	return e
}

// within evaluates a policy over the horizon, by the quickest pass that can.
func (w *walker) within(ctx context.Context) (totals, error) {
	if sums, done, err := w.forwardByFlow(ctx); done || err != nil {
		return sums, err
	}
	return w.forward(ctx, nil)
}

// verdicts returns a verdict for each constraint with nothing known yet.
func (in *Instance) verdicts() []Verdict {
	verdicts := make([]Verdict, len(in.Limits))
	for i, c := range in.Problem.Constraints {
		verdicts[i] = Verdict{Constraint: c, Achieved: math.NaN(), Price: math.NaN(), Least: math.NaN()}
	}
	return verdicts
}

// Visits returns, for each choice of in.Model, the expected discounted number of times that a policy makes it.
func (in *Instance) Visits(ctx context.Context, policy *Policy) ([]float64, error) {
	if err := policy.check(); err != nil {
		return nil, err
	}
	w := in.walker(policy)
	visits := make([]float64, len(in.Model.Action))
	count := func(choice int, times float64) { visits[choice] += times }
	if in.Horizon > 0 {
		_, err := w.forward(ctx, count)
		return visits, err
	}
	c, err := w.chain(ctx, in.Start)
	if err != nil {
		return nil, err
	}
	return visits, c.visit(ctx, count)
}

// Values returns a policy's value from each state at step 1, in the problem's own sense and units.
// It is NaN where the policy has no action.
func (in *Instance) Values(ctx context.Context, policy *Policy) ([]float64, error) {
	if err := policy.check(); err != nil {
		return nil, err
	}
	w := in.walker(policy)
	values := make([]float64, in.Model.States.Len())
	var start []Weight
	for state := range values {
		if _, _, err := w.act(Situation{1, state, w.policy.Rule.Start(state)[0].Index}); err != nil {
			values[state] = math.NaN()
		} else {
			start = append(start, Weight{state, 1})
		}
	}
	c, err := w.chain(ctx, start)
	if err != nil {
		return nil, err
	}
	bySituation, err := c.values(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range c.start {
		values[c.situations[s.Index].State] += s.Probability * in.UserValue(bySituation[s.Index])
	}
	return values, nil
}
