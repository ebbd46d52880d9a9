package colgen

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/lp"
)

// Master is the restricted master program of one goal.
type Master[P any] struct {
	pool     *Pool[P]
	goal     Goal
	program  lp.Program
	allowed  []float64 // by row: the budget, plus any rounding tolerance in use
	units    []float64 // the magnitude of the last solution's objective, then of each of its rows
	entries  []float64
	best     Solution[P]
	isForced bool
	// duplicateCount is the number of columns added that the pool already held.
	duplicateCount int

	// center holds the best multipliers tried. The master's own multipliers oscillate when there are many rows.
	center      []float64
	centerValue float64
}

// NewMaster returns the master program for a goal, over the columns of the pool.
func (p *Pool[P]) NewMaster(goal Goal) *Master[P] {
	m := &Master[P]{pool: p, goal: goal, entries: make([]float64, len(goal.Rows)+1), units: make([]float64, len(goal.Rows)+2)}
	m.best = Solution[P]{Value: math.Inf(-1), Bound: math.Inf(1)}
	for _, k := range goal.Rows {
		m.allowed = append(m.allowed, p.Budgets[k])
	}
	m.buildProgram()
	return m
}

func (m *Master[P]) buildProgram() {
	m.program.Reset()
	for _, bound := range m.allowed {
		m.program.AddRow(lp.AtMost, bound)
	}
	m.program.AddRow(lp.Exactly, 1)
	if m.goal.Margin {
		for _, sign := range []float64{1, -1} {
			m.program.AddColumn(sign, append(slices.Repeat([]float64{sign}, len(m.allowed)), 0))
		}
	}
	for _, column := range m.pool.Columns {
		m.appendToProgram(column)
	}
}

func (m *Master[P]) appendToProgram(column *Column[P]) {
	for i, k := range m.goal.Rows {
		m.entries[i] = column.Totals[1+k]
	}
	m.entries[len(m.allowed)] = 1
	if column.IsRay {
		m.entries[len(m.allowed)] = 0
	}
	m.program.AddColumn(floats.Dot(m.goal.Objective, column.Totals), m.entries)
}

func (m *Master[P]) addColumn(column *Column[P]) {
	if slices.ContainsFunc(m.pool.Columns, func(other *Column[P]) bool { return slices.Equal(other.Totals, column.Totals) }) {
		m.duplicateCount++
	}
	m.pool.Columns = append(m.pool.Columns, column)
	m.appendToProgram(column)
}

// maxUnitRatio is the factor by which a unit may be off without costing the program digits that matter.
const maxUnitRatio = 64

// solveProgram solves the program in the units of its own solution, so that
// a column with huge totals loosens no tolerance unless the solution uses it.
func (m *Master[P]) solveProgram(ctx context.Context) (lp.Solution, error) {
	const maxRescalings = 8
	hasWidened := false
	for attempt := 0; ; attempt++ {
		m.program.SetUnits(m.units[0], m.units[1:])
		solution, err := m.program.Solve(ctx)
		switch {
		case attempt == maxRescalings || ctx.Err() != nil:
			return solution, err
		case err == nil && solution.Status == lp.Optimal:
			if mixture := m.getMixture(solution.X); !m.updateUnits(mixture) && !m.tightenViolatedRows(mixture) {
				return solution, nil
			}
		case hasWidened || !m.widenUnits():
			return solution, err
		default:
			hasWidened = true
		}
	}
}

// tightenViolatedRows lowers the bound of each row that a mixture exceeds within the program's
// tolerance, but by more than the evaluator allows. It reports whether there is one.
func (m *Master[P]) tightenViolatedRows(mixture []WeightedColumn[P]) (tightened bool) {
	const programTolerance = 1e-12
	for i, k := range m.goal.Rows {
		excess := -m.pool.Budgets[k]
		for _, part := range mixture {
			excess += part.Weight * (part.Totals[1+k] - 0.75*part.Tolerance*part.Magnitudes[1+k])
		}
		if excess > 0 && m.units[1+i] > maxUnitRatio*math.Abs(m.allowed[i]) && !m.goal.Margin && !m.isForced {
			m.allowed[i], tightened = m.allowed[i]-programTolerance*m.units[1+i], true
			m.program.SetBound(i, m.allowed[i])
		}
	}
	return tightened
}

// widenUnits reports whether a column that feasibility may need is huge in the current units, and if so raises them.
// That is any column with a huge loss, or the least one that takes a row far below a tiny budget.
func (m *Master[P]) widenUnits() (widened bool) {
	widened, m.units[0] = m.units[0] != 0, 0
	for i, k := range m.goal.Rows {
		smallest := math.Inf(1)
		for _, column := range m.pool.Columns {
			if column.Totals[1+k] <= min(m.allowed[i], 0) && !column.IsRay && column.Magnitudes[1+k] > 0 {
				smallest = min(smallest, column.Magnitudes[1+k])
			}
		}
		if !math.IsInf(smallest, 1) && smallest > maxUnitRatio*max(m.units[1+i], math.Abs(m.allowed[i])) {
			widened, m.units[1+i] = true, smallest
		}
	}
	return widened
}

// updateUnits sets the units to the magnitudes of a mixture or, where those are 0, to the least of any column. It reports
// whether the program was solved in units so much larger that its solution lacks digits.
func (m *Master[P]) updateUnits(mixture []WeightedColumn[P]) (tooCoarse bool) {
	update := func(i int, floor float64, getMagnitude func(*Column[P]) float64) {
		var unit float64
		for _, part := range mixture {
			unit += part.Weight * getMagnitude(part.Column)
		}
		unit = max(unit, floor)
		previous, smallest := m.units[i], math.Inf(1)
		for j := 0; j < len(m.pool.Columns) && floor == 0; j++ {
			if magnitude := getMagnitude(m.pool.Columns[j]); magnitude > 0 {
				smallest = min(smallest, magnitude)
				if m.units[i] == 0 { // the program has measured it by the largest
					previous = max(previous, magnitude)
				}
			}
		}
		if unit = cmp.Or(unit, smallest); !math.IsInf(unit, 1) {
			tooCoarse = tooCoarse || previous > maxUnitRatio*unit
			m.units[i] = unit
		}
	}
	if !m.goal.Margin {
		update(0, 0, func(column *Column[P]) float64 { return column.sumMagnitudes(m.goal.Objective) })
	}
	for i, k := range m.goal.Rows {
		floor := math.Abs(m.allowed[i])
		update(1+i, max(floor, m.findCancelingMagnitude(k, floor)), func(column *Column[P]) float64 { return column.Magnitudes[1+k] })
	}
	return tooCoarse
}

// hugeRatio is the factor by which an entry must exceed its row's unit to be huge.
const hugeRatio = 1e3

// findCancelingMagnitude returns a unit in which columns that are huge beside a budget can
// cancel each other, or 0 if they all have one sign. The optimum may mix such columns.
func (m *Master[P]) findCancelingMagnitude(budgetIndex int, budget float64) float64 {
	positive, negative := math.Inf(1), math.Inf(1)
	for _, column := range m.pool.Columns {
		if total := column.Totals[1+budgetIndex]; total > hugeRatio*budget {
			positive = min(positive, total)
		} else if -total > hugeRatio*budget {
			negative = min(negative, -total)
		}
	}
	if math.IsInf(positive+negative, 1) {
		return 0
	}
	return min(positive, negative)
}

// repairDuals clears the duals that are rounding error, and makes the duals price out each column that has a huge entry.
// The program can use only a tiny weight of such a column, so it overlooks a gain that the pricer would keep finding.
// Adjusting the dual of that entry's row is negligible for all other columns.
func (m *Master[P]) repairDuals(solution lp.Solution) {
	const margin = 1e-13
	duals, rowCount := solution.Dual, len(m.allowed)
	objective := m.goal.Objective
	if solution.Status != lp.Optimal {
		objective = make([]float64, len(objective))
	}
	level := math.Abs(duals[rowCount]) + floats.Dot(duals[:rowCount], m.units[1:1+rowCount])
	for i, dual := range duals[:rowCount] {
		if solution.Status == lp.Optimal && 0 < m.units[1+i] && dual*m.units[1+i] < 1e-15*level {
			duals[i] = 0
		}
	}
	for _, column := range m.pool.Columns {
		row, ratio := -1, hugeRatio
		for i, k := range m.goal.Rows {
			if unit := cmp.Or(m.units[1+i], math.Abs(m.allowed[i])); unit > 0 && math.Abs(column.Totals[1+k]) > ratio*unit {
				row, ratio = i, math.Abs(column.Totals[1+k])/unit
			}
		}
		if row < 0 || column.IsRay {
			continue
		}
		weights := m.getWeights(objective, duals[:rowCount])
		gain := floats.Dot(weights, column.Totals) - duals[rowCount] + margin*column.sumMagnitudes(weights)
		if entry := column.Totals[1+m.goal.Rows[row]]; gain > 0 {
			// Going as far as is negligible also rules out the many columns that are nearly as huge.
			step := max(gain/math.Abs(entry), margin*math.Abs(duals[rowCount])*ratio/math.Abs(entry))
			duals[row] = max(0, duals[row]+math.Copysign(step, entry))
		}
	}
}

// getMixture returns the columns that a solution of the program uses.
func (m *Master[P]) getMixture(x []float64) []WeightedColumn[P] {
	var mixture []WeightedColumn[P]
	for j, weight := range x[len(x)-len(m.pool.Columns):] {
		if column := m.pool.Columns[j]; weight > 0 && !m.isNegligible(column, weight) {
			mixture = append(mixture, WeightedColumn[P]{column, weight})
		}
	}
	return mixture
}

// isNegligible reports whether a weight is rounding error: it improves neither the objective nor a row by more than that.
func (m *Master[P]) isNegligible(column *Column[P], weight float64) bool {
	const roundoff = 1e-15
	negligible := weight <= roundoff && weight*floats.Dot(m.goal.Objective, column.Totals) <= roundoff*m.units[0]
	for i, k := range m.goal.Rows {
		negligible = negligible && -weight*column.Totals[1+k] <= roundoff*m.units[1+i]
	}
	return negligible
}

// Force returns the best mixture of the pool's columns that also holds a given weighted column.
// Its Mixture is empty if none is feasible. No further column can be generated afterward.
func (m *Master[P]) Force(ctx context.Context, forced WeightedColumn[P]) (Solution[P], error) {
	for i, k := range m.goal.Rows {
		m.program.SetBound(i, m.allowed[i]-forced.Weight*forced.Totals[1+k])
	}
	m.program.SetBound(len(m.allowed), 1-forced.Weight)
	m.isForced = true
	result := Solution[P]{Value: math.Inf(-1), Bound: m.best.Bound, Multipliers: m.best.Multipliers}
	solution, err := m.solveProgram(ctx)
	if err == nil && solution.Status == lp.Optimal {
		result.Mixture = append(m.getMixture(solution.X), forced)
		result.Value = solution.Value + forced.Weight*floats.Dot(m.goal.Objective, forced.Totals)
	}
	return result, err
}

// getWeights returns the weights on the signals that subtract the rows, at the given multipliers, from an objective.
func (m *Master[P]) getWeights(objective, multipliers []float64) []float64 {
	weights := slices.Clone(objective)
	for i, k := range m.goal.Rows {
		weights[1+k] -= multipliers[i]
	}
	return weights
}

// spreadByBudget converts a vector by row to one by budget.
func (m *Master[P]) spreadByBudget(byRow []float64) []float64 {
	byBudget := make([]float64, len(m.pool.Budgets))
	for i, k := range m.goal.Rows {
		byBudget[k] = byRow[i]
	}
	return byBudget
}
