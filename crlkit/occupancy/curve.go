package occupancy

import (
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/colgen"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/progress"
)

// maxCorners ends the refinement of a curve, which on a large model has about a corner for each state.
const maxCorners = 500

// Curve is the optimal value against the budget of one constraint, in the problem's units.
// It is piecewise linear between its corners, which run from the tightest feasible budget
// to the one beyond which the constraint no longer binds.
type Curve struct {
	Constraint      mdp.Constraint // as stated
	Budgets, Values []float64      // at the corners, each attained by a policy
	// Error is the most by which the true curve can be better than the line between two corners.
	Error float64

	rounding float64 // the error to be expected in the tightest budget
}

// At returns the optimal value at a budget, or NaN if it cannot be met.
func (c *Curve) At(budget float64) float64 {
	if math.Abs(budget-c.Budgets[0]) <= c.rounding {
		return c.Values[0]
	}
	within := func(corner float64) bool {
		return corner == budget || (corner < budget) != c.Constraint.Lower && !math.IsNaN(budget)
	}
	i := slices.IndexFunc(c.Budgets, func(corner float64) bool { return !within(corner) })
	switch i {
	case -1:
		return c.Values[len(c.Values)-1]
	case 0:
		return math.NaN()
	}
	return c.Values[i-1] + (c.Values[i]-c.Values[i-1])*(budget-c.Budgets[i-1])/(c.Budgets[i]-c.Budgets[i-1])
}

// corner is a point of the curve, in the instance's units.
type corner struct {
	cost, value float64
	rounding    float64 // in cost
	next        *corner // the highest point above the line to the following corner, if any
	excess      float64 // how far above
}

// CurveOf traces the optimal value as the budget of problem.Constraints[constraint] varies and the others stay.
// It finds every corner, unless there are more than 500, settings.Eps is met sooner, or time is up.
func CurveOf(ctx context.Context, problem mdp.Problem, constraint int, settings *mdp.Settings) (*Curve, error) {
	options := settings.OrDefault()
	if err := options.Check(); err != nil {
		return nil, err
	}
	ctx, cancel := options.Limit(ctx)
	defer cancel()
	in, err := compile(problem)
	if err != nil {
		return nil, err
	}
	if constraint < 0 || constraint >= len(in.Limits) {
		return nil, fault.Input("there is no constraint number %d: the problem has %d, counted from 0", constraint, len(in.Limits))
	}
	s, err := newSearch(ctx, in, false)
	if err != nil {
		return nil, err
	}
	t := tracer{s, constraint}
	corners, err := t.trace(ctx, options.Eps)
	if err != nil {
		return nil, plan.Explain(in, err)
	}
	curve := &Curve{Constraint: problem.Constraints[constraint], rounding: in.Unit * corners[0].rounding}
	for _, c := range corners {
		curve.Budgets, curve.Values = append(curve.Budgets, in.UserCost(constraint, c.cost)), append(curve.Values, in.UserValue(c.value))
		curve.Error = max(curve.Error, in.Unit*c.excess)
	}
	return curve, nil
}

type tracer struct {
	*search
	limit int
}

// extreme returns the point that maximises worth × value − price × cost.
func (t tracer) extreme(ctx context.Context, worth, price float64) (corner, error) {
	objective := make([]float64, len(t.signals))
	objective[0], objective[1+t.limit] = worth, -price
	_, found, err := t.maximize(progress.Silence(ctx), colgen.Goal{Objective: objective, Rows: t.limitsExcept(t.limit)})
	if err == nil && found.Farkas != nil {
		err = fault.Input("the other constraints cannot be met at any budget for this one: loosen them")
	}
	var point corner
	t.Columns = t.Columns[:0]
	for _, s := range found.Mixture {
		point.cost, point.value = point.cost+s.Weight*s.Totals[1+t.limit], point.value+s.Weight*s.Totals[0]
		point.rounding += s.Weight * s.Tolerance * s.Magnitudes[1+t.limit]
		t.Columns = append(t.Columns, s.Column)
	}
	return point, err
}

// probe looks for a point above the line from one corner to the next.
func (t tracer) probe(ctx context.Context, from *corner, to corner) error {
	from.next, from.excess = nil, 0
	rise, run := to.value-from.value, to.cost-from.cost
	if rise <= 0 {
		return nil
	}
	point, err := t.extreme(ctx, 1, rise/run)
	excess := point.value - from.value - rise/run*(point.cost-from.cost)
	if err == nil && excess > 1e-10*(math.Abs(from.value)+math.Abs(to.value)) {
		from.next, from.excess = &point, excess
	}
	return err
}

// trace splits the line at its worst point until none is left.
func (t tracer) trace(ctx context.Context, eps mdp.Tolerance) ([]corner, error) {
	cheapest, err := t.extreme(ctx, 0, 1)
	if err != nil {
		return nil, err
	}
	richest, err := t.extreme(ctx, 1, 0)
	if err != nil || sameCost(cheapest, richest) {
		return []corner{richest}, err
	}
	corners := []corner{cheapest, richest}
	if err := t.probe(ctx, &corners[0], richest); err != nil {
		return nil, err
	}
	for len(corners) < maxCorners {
		i := 0
		for j, c := range corners {
			if c.excess > corners[i].excess {
				i = j
			}
		}
		if t.in.Unit*corners[i].excess <= eps.Of(t.in.Unit*richest.value) {
			break
		}
		progress.Count(ctx, "tracing the curve", len(corners), 0)
		left, middle := corners[i], *corners[i].next
		split := []corner{middle}
		err := t.probe(ctx, &split[0], corners[i+1])
		// The cheapest policy found first may not be the best of the cheapest.
		if err == nil && !sameCost(left, middle) {
			split = []corner{left, split[0]}
			err = t.probe(ctx, &split[0], middle)
		}
		if ctx.Err() != nil {
			break
		} else if err != nil {
			return nil, err
		}
		corners = slices.Replace(corners, i, i+1, split...)
	}
	// Nor is the richest found first always the cheapest of the richest.
	for n := len(corners); n > 1 && corners[n-1].value-corners[n-2].value <= 1e-12*math.Abs(richest.value); n-- {
		corners = corners[:n-1]
	}
	return corners, nil
}

func sameCost(a, b corner) bool { return b.cost-a.cost <= 1e-12*(math.Abs(a.cost)+math.Abs(b.cost)) }
