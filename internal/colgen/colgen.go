// Package colgen solves a linear program over policies by column generation (Dantzig–Wolfe decomposition):
//
//	maximize objective · totals  subject to  totals[1+k] ≤ budget[k],
//
// where totals ranges over the mixtures of the policies that a [Pricer] can find. A restricted master
// program mixes the columns known so far and gives Lagrange multipliers. The pricer maximizes the
// Lagrangian at those multipliers, which yields the next column and a proven bound.
package colgen

import (
	"context"
	"math"
)

// Column is a policy's expected totals, with the pricer's own description of that policy.
type Column[P any] struct {
	Totals     []float64 // by signal: the reward, then the cost of each budget
	Magnitudes []float64 // by signal: the totals of the absolute amounts, which scale the rounding error
	// Tolerance is the fraction of a magnitude by which the evaluator lets a total exceed its budget.
	Tolerance float64
	// IsRay marks a cycle that can be repeated any number of times. Its totals are those of one repetition.
	IsRay  bool
	Policy P
}

// WeightedColumn is a column with its weight in a mixture.
type WeightedColumn[P any] struct {
	*Column[P]
	Weight float64
}

// Pricer returns a column with a high weighted sum of totals, the highest if exact is set,
// and a proven upper bound on that sum over all policies, which may be +Inf. It must not keep weights.
type Pricer[P any] func(ctx context.Context, weights []float64, exact bool) (column *Column[P], bound float64, err error)

// Pool holds the columns of one problem, which serve one [Goal] after another.
type Pool[P any] struct {
	Price   Pricer[P]
	Budgets []float64
	Columns []*Column[P]
}

// Goal selects the objective and the rows of a master program.
type Goal struct {
	Objective []float64 // by signal
	Rows      []int     // the indices of the budgets to satisfy
	// Margin adds to the objective the least amount by which the rows are satisfied.
	Margin bool
	// AllowedGap, if set, returns the absolute gap that is acceptable at an objective value.
	AllowedGap func(value float64) float64
	// Report, if set, receives the value and the bound after each pricing. The value is −Inf until a mixture is feasible.
	Report func(value, bound float64)
}

// Solution is the best result found for a goal.
type Solution[P any] struct {
	Mixture     []WeightedColumn[P] // empty if none is feasible
	Value       float64
	Bound       float64   // proven, for the budgets as given
	Multipliers []float64 // by budget: those that prove Bound, or nil
	// Farkas is set only if the goal is infeasible: under these weights, by budget, every policy exceeds the budgets.
	Farkas []float64
}

// UnboundedError reports a ray along which the objective grows without limit.
type UnboundedError[P any] struct{ Ray *Column[P] }

func (*UnboundedError[P]) Error() string { return "the master program is unbounded" }

// sumMagnitudes returns what a weighted sum of the column's totals would be if no term canceled.
func (c *Column[P]) sumMagnitudes(weights []float64) (sum float64) {
	for k, weight := range weights {
		if weight != 0 {
			sum += math.Abs(weight) * c.Magnitudes[k]
		}
	}
	return sum
}

// estimateRoundoff returns the rounding error of a weighted sum of the column's totals: a few units in the last place.
func (c *Column[P]) estimateRoundoff(weights []float64) float64 {
	return 1e-15 * c.sumMagnitudes(weights)
}
