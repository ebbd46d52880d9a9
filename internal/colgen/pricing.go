package colgen

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/lp"
)

const (
	// targetGap is the relative gap at which the search ends, so that ten digits of the value print right.
	targetGap = 2e-11
	// acceptableGap is the relative gap up to which a search that finds no better column ends without relaxing its rows.
	acceptableGap = 2e-9
	// zeroGap, relative to the total of absolute rewards, is acceptable even where the value is 0.
	zeroGap = 2e-13
	// maxStallCount is reached once the master has ignored a heuristic column and then an exact one.
	maxStallCount = 2
	// maxDuplicateCount is well above the number of repeated columns in a search that makes progress.
	maxDuplicateCount = 32
)

// Maximize generates columns until the best mixture meets the bound, or rounding error prevents progress.
// With an error it still returns the best solution so far.
func (m *Master[P]) Maximize(ctx context.Context) (Solution[P], error) {
	if err := m.addFirstPolicy(ctx); err != nil {
		return m.best, err
	}
	var duals []float64
	var status lp.Status
	var stallCount int // the number of consecutive solves that left the duals unchanged
	for {
		solution, err := m.solveProgram(ctx)
		if errors.Is(err, lp.ErrNumerical) {
			m.dropUnusedColumns()
			solution, err = m.solveProgram(ctx)
		}
		if errors.Is(err, lp.ErrNumerical) && m.best.Mixture != nil {
			return m.best, nil
		}
		if err != nil {
			return m.best, err
		}
		m.repairDuals(solution)
		stallCount++
		if status != solution.Status || !slices.Equal(duals, solution.Dual) {
			stallCount = 0
		}
		if m.duplicateCount > maxDuplicateCount+len(m.pool.Columns)/2 { // the duals alternate
			stallCount = max(stallCount, maxStallCount)
		}
		if m.duplicateCount > 4*maxDuplicateCount+len(m.pool.Columns)/2 {
			return m.best, nil
		}
		duals, status = append(duals[:0], solution.Dual...), solution.Status
		var done bool
		switch status {
		case lp.Unbounded:
			return m.best, m.newUnboundedError()
		case lp.Infeasible:
			done, err = m.addFarkasColumn(ctx, duals, stallCount)
		case lp.Optimal:
			m.best.Mixture, m.best.Value = m.getMixture(solution.X), solution.Value
			done, err = m.addImprovingColumn(ctx, duals[:len(m.allowed)], stallCount)
		}
		if done || err != nil {
			return m.best, err
		}
	}
}

// addFirstPolicy makes sure that the pool holds a column that is not a ray.
func (m *Master[P]) addFirstPolicy(ctx context.Context) error {
	for !slices.ContainsFunc(m.pool.Columns, func(column *Column[P]) bool { return !column.IsRay }) {
		weights := m.goal.Objective
		if len(m.pool.Columns) > 0 { // no ray gains under zero weights
			weights = make([]float64, len(weights))
		}
		column, _, err := m.pool.Price(ctx, weights, false)
		if err != nil {
			return err
		}
		m.addColumn(column)
	}
	return nil
}

// dropUnusedColumns restarts an ill-conditioned program from the best mixture and the latest column.
func (m *Master[P]) dropUnusedColumns() {
	latest := m.pool.Columns[len(m.pool.Columns)-1]
	m.pool.Columns = slices.DeleteFunc(m.pool.Columns, func(column *Column[P]) bool {
		isUsed := slices.ContainsFunc(m.best.Mixture, func(part WeightedColumn[P]) bool { return part.Column == column })
		return m.best.Mixture != nil && !isUsed && column != latest
	})
	m.buildProgram()
}

// newUnboundedError names the latest ray that raises the objective, or else the first ray.
func (m *Master[P]) newUnboundedError() error {
	var ray *Column[P]
	for _, column := range m.pool.Columns {
		if column.IsRay && (ray == nil || floats.Dot(m.goal.Objective, column.Totals) > 0) {
			ray = column
		}
	}
	if ray == nil {
		return lp.ErrNumerical
	}
	return &UnboundedError[P]{ray}
}

// The levels of pricing effort, in the order tried.
const (
	stabilizedPricing = iota // heuristic, near the best multipliers so far
	heuristicPricing
	exactPricing
)

// addImprovingColumn adds a column that improves the mixture at the master's multipliers, or reports that there is none.
func (m *Master[P]) addImprovingColumn(ctx context.Context, multipliers []float64, stallCount int) (done bool, err error) {
	best := &m.best
	masterWeights := m.getWeights(m.goal.Objective, multipliers)
	allowedGap := targetGap * math.Abs(best.Value)
	if m.goal.AllowedGap != nil {
		allowedGap = max(allowedGap, m.goal.AllowedGap(best.Value))
	}
	effort := heuristicPricing
	if stallCount > 0 {
		effort = exactPricing
	} else if len(multipliers) > 2 && m.center != nil {
		effort = stabilizedPricing
	}
	for ; ; effort++ {
		column, err := m.priceAt(ctx, multipliers, effort)
		if err != nil {
			return false, err
		}
		if best.Bound-best.Value <= allowedGap {
			return true, nil
		}
		gain, roundoff := floats.Dot(masterWeights, column.Totals), column.estimateRoundoff(masterWeights)
		if !column.IsRay {
			gain += floats.Dot(multipliers, m.allowed) - best.Value
			roundoff = max(roundoff, allowedGap/2)
		}
		if stallCount < maxStallCount && (gain > roundoff || column.IsRay && effort > stabilizedPricing) {
			m.addColumn(column)
			return false, nil
		}
		if effort == exactPricing {
			// A large multiplier magnifies the error of the bound, and as much the gain from a row's rounding tolerance.
			isClosed := best.Bound-best.Value <= max(acceptableGap*math.Abs(best.Value), zeroGap*m.units[0])
			return isClosed || column.IsRay || !m.relaxRows(multipliers, column), nil
		}
	}
}

// priceAt prices at or near the master's multipliers, and records the bound that this proves.
func (m *Master[P]) priceAt(ctx context.Context, multipliers []float64, effort int) (*Column[P], error) {
	const centerWeight = 0.75
	multipliers = slices.Clone(multipliers)
	if effort == stabilizedPricing {
		floats.Scale(1-centerWeight, multipliers)
		floats.AddScaled(multipliers, centerWeight, m.center)
	}
	weights, byBudget := m.getWeights(m.goal.Objective, multipliers), m.spreadByBudget(multipliers)
	budgetValue := floats.Dot(byBudget, m.pool.Budgets)
	column, bound, err := m.pool.Price(ctx, weights, effort == exactPricing)
	if bound += budgetValue; bound <= m.best.Bound {
		m.best.Bound, m.best.Multipliers = bound, byBudget
	}
	if err != nil {
		return nil, err
	}
	if value := floats.Dot(weights, column.Totals) + budgetValue; !column.IsRay && (m.center == nil || value < m.centerValue) {
		m.center, m.centerValue = multipliers, value
	}
	m.report()
	return column, nil
}

func (m *Master[P]) report() {
	if m.goal.Report != nil {
		m.goal.Report(m.best.Value, m.best.Bound)
	}
}

// addFarkasColumn adds a column that does better under the duals that show the master infeasible, or proves that there is none.
func (m *Master[P]) addFarkasColumn(ctx context.Context, duals []float64, stallCount int) (done bool, err error) {
	// clearViolation is the relative violation that needs no exact pricing: it is far above every rounding tolerance.
	const clearViolation = 1e-6
	// minViolation is the fraction of the tolerance below which a violation is taken for rounding error in the budget.
	const minViolation = 1.0 / 8
	rowCount := len(m.allowed)
	if !(floats.Sum(duals[:rowCount]) > 0) {
		return true, lp.ErrNumerical
	}
	duals = floats.ScaleTo(make([]float64, len(duals)), 1/floats.Sum(duals[:rowCount]), duals)
	farkas, threshold := duals[:rowCount], duals[rowCount]
	weights, byBudget := m.getWeights(make([]float64, len(m.goal.Objective)), farkas), m.spreadByBudget(farkas)
	for exact := stallCount > 0; ; exact = true {
		column, bound, err := m.pool.Price(ctx, weights, exact)
		if err != nil {
			return false, err
		}
		m.report()
		if column.IsRay {
			m.addColumn(column)
			return stallCount >= maxStallCount, nil
		}
		value := floats.Dot(weights, column.Totals)
		violation := -max(bound, value) - floats.Dot(byBudget, m.pool.Budgets)
		var magnitude float64
		for i := range farkas {
			magnitude += farkas[i] * m.getRowMagnitude(i, column)
		}
		switch {
		case violation > clearViolation*magnitude || exact && violation > minViolation*column.Tolerance*magnitude:
			m.best.Farkas = byBudget
			return true, nil
		case stallCount < maxStallCount && value > threshold+column.estimateRoundoff(weights):
			m.addColumn(column)
			return false, nil
		case exact:
			m.addColumn(column)
			done = !m.relaxRows(farkas, column)
			if done && violation > 0 {
				m.best.Farkas = byBudget
			}
			return done, nil
		}
	}
}

// getRowMagnitude returns the magnitude of a row's total near its budget: that of the best mixture or,
// while there is none, an estimate from a column that ties under the duals.
func (m *Master[P]) getRowMagnitude(row int, column *Column[P]) float64 {
	k := m.goal.Rows[row]
	budget := math.Abs(m.pool.Budgets[k])
	if m.best.Mixture != nil {
		var magnitude float64
		for _, part := range m.best.Mixture {
			magnitude += part.Weight * part.Magnitudes[1+k]
		}
		return max(magnitude, budget)
	}
	if total := column.Totals[1+k]; math.Abs(total) > 2*budget && budget > 0 {
		return budget * (column.Magnitudes[1+k] / math.Abs(total))
	}
	return max(column.Magnitudes[1+k], budget)
}

// relaxRows loosens the rows with a positive dual, step by step up to half of the evaluator's rounding tolerance.
// It reports whether any could be loosened.
func (m *Master[P]) relaxRows(duals []float64, column *Column[P]) (relaxed bool) {
	for i, k := range m.goal.Rows {
		budget, maxExcess := m.pool.Budgets[k], column.Tolerance/2*m.getRowMagnitude(i, column)
		allowed := budget + min(maxExcess, max(maxExcess/1024, 4*(m.allowed[i]-budget)))
		if duals[i] > 0 && allowed > m.allowed[i] {
			m.allowed[i], relaxed = allowed, true
			m.program.SetBound(i, allowed)
		}
	}
	return relaxed
}
