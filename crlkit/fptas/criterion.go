package fptas

import (
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
)

const epsilon = 0x1p-52

// Criterion is a constraint of the user's own, given by a time-space recursion. What a policy costs
// from a step on is Combine folded over the outcomes of its action, each taken as
//
//	Weigh(probability, the outcome's cost, the discounted cost from the next step on).
//
// An expectation is p × (cost + future) and a sum; an almost-sure total is cost + future and a maximum.
// Several start states count as outcomes of cost 0.
//
// Neither func may fall when future, a or b rises: the bound rests on that alone. The running time
// is polynomial if, besides, neither magnifies a change in them.
type Criterion struct {
	Name    string
	Signal  string
	Budget  float64 // the criterion must be at most this
	Weigh   func(probability, cost, future float64) float64
	Combine func(a, b float64) float64
}

// axis is one coordinate of a front. Less is better on all, so the first is the negated value.
type axis struct {
	kind    mdp.Kind
	own     *Criterion // nil for the built-in kinds
	signal  int
	scale   float64 // what the signal's amounts are multiplied by
	amounts []float64
	budget  float64 // as written
	allowed float64 // with the slack
	noise   float64 // what floating-point rounding may add to a total that meets the budget
}

// linear reports whether the axis is an expectation.
func (a *axis) linear() bool { return a.own == nil && a.kind == mdp.KindExpected }

func (a *axis) weigh(probability, cost, future float64) float64 {
	switch {
	case a.own != nil:
		return a.own.Weigh(probability, cost, future)
	case a.kind == mdp.KindExpected:
		return probability * (cost + future)
	case a.kind == mdp.KindAnytime:
		return cost + max(future, 0)
	}
	return cost + future
}

// weighStart is weigh for a start state, before which there is no running total to keep.
func (a *axis) weighStart(probability, future float64) float64 {
	if probability == 1 || a.own == nil && a.kind == mdp.KindAnytime {
		return future
	}
	return a.weigh(probability, 0, future)
}

func (a *axis) combine(x, y float64) float64 {
	switch {
	case a.own != nil:
		return a.own.Combine(x, y)
	case a.kind == mdp.KindExpected:
		return x + y
	}
	return max(x, y)
}

// newAxes returns the value's axis, then one for each limit and criterion. Limits must not be on chances.
func newAxes(in *mdp.Instance, criteria []Criterion, slack mdp.Tolerance) ([]axis, error) {
	axes := []axis{{signal: in.Reward, scale: -in.Sign}}
	for _, limit := range in.Limits {
		allowed := limit.Budget + slack.Of(in.Unit*limit.Budget)/in.Unit
		axes = append(axes, axis{kind: limit.Kind, signal: limit.Signal, scale: limit.Sign, budget: limit.Budget, allowed: allowed})
	}
	for i, c := range criteria {
		signal, err := in.Model.FindSignal(c.Signal)
		switch {
		case err != nil:
			return nil, fault.Input("criterion %q: %w", c.Name, err)
		case c.Weigh == nil || c.Combine == nil:
			return nil, fault.Input("criterion %q needs both a Weigh and a Combine func", c.Name)
		case math.IsNaN(c.Budget) || math.IsInf(c.Budget, 0):
			return nil, fault.Input("criterion %q has the budget %v: give a finite one", c.Name, c.Budget)
		case in.Horizon == 0:
			return nil, fault.Input("criterion %q needs a horizon: set Problem.Horizon", c.Name)
		}
		axes = append(axes, axis{own: &criteria[i], signal: signal, scale: in.Unit, budget: c.Budget, allowed: c.Budget + slack.Of(c.Budget)})
	}
	for i := range axes {
		axes[i].amounts = in.Model.Amounts[axes[i].signal]
		axes[i].noise = axes[i].computeNoise(in, axes[i].findCancellingAmount())
	}
	if onePath(in) {
		for i := range axes {
			axes[i].kind = mdp.KindExpected
		}
	}
	return axes, nil
}

// onePath reports whether a deterministic policy has a single path, whose final totals decide every limit.
// Each is then a limit on an expectation.
func onePath(in *mdp.Instance) bool {
	m := in.Model
	return len(in.Start) == 1 && len(m.Next) == len(m.Action) && !slices.ContainsFunc(in.Limits, func(l mdp.Limit) bool {
		return l.Kind.IsChance() || l.Kind == mdp.KindAnytime && slices.ContainsFunc(m.Amounts[l.Signal], func(x float64) bool { return l.Sign*x < 0 })
	})
}

// findCancellingAmount returns the largest magnitude that the amounts have with both signs.
func (a *axis) findCancellingAmount() float64 {
	if len(a.amounts) == 0 {
		return 0
	}
	return max(0, min(-slices.Min(a.amounts), slices.Max(a.amounts)))
}

// computeNoise returns a noise that covers the error of our own sums, and that the evaluator allows too.
// Amounts up to the magnitude cancelling may cancel, and leave an error larger than the total suggests.
func (a *axis) computeNoise(in *mdp.Instance, cancelling float64) float64 {
	const (
		maxSteps        = 1e5   // keeps the noise well inside the evaluator's allowance at any discount
		expectationUlps = 900.0 // for the rounding of probabilities
	)
	steps := min(1/(1-in.Discount), maxSteps)
	if in.Horizon > 0 {
		steps = min(steps, float64(in.Horizon))
	}
	ulps := steps + 4
	if a.linear() {
		ulps += expectationUlps
	}
	return epsilon * (ulps*math.Abs(a.budget) + 8*steps*cancelling*math.Abs(a.scale))
}
