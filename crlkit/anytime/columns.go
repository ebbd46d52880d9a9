package anytime

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/augment"
	"github.com/crlkit/lab/internal/colgen"
	"github.com/crlkit/lab/internal/progress"
)

const (
	// columnTolerance is the relative rounding error of a total that the evaluator allows at the least.
	columnTolerance = 1e-12
	// infeasibilityTolerance is the relative violation that proves a problem infeasible: the most that the evaluator allows.
	infeasibilityTolerance = 1e-9
	// maxPricingCount ends a master program that converges slowly, for each of its rows.
	maxPricingCount = 100
)

var errEndOfLevel = errors.New("no more columns are generated on this grid")

// A candidate is the policy of a column.
type candidate struct {
	evaluation *mdp.Evaluation
	bytes      float64
}

// rowSearch solves an instance with one budget and any expectation limits, by column generation on ever finer grids.
// Every column is a policy with its evaluated totals, so columns stay valid from one grid to the next.
type rowSearch struct {
	in       *mdp.Instance
	loosened *mdp.Instance // what the policy must satisfy: in, with any slack
	settings mdp.Settings
	priced   []int // the limits that are rows of the master program
	tails    *tailPlanner

	level
	target       mdp.Tolerance // the gap at which the level aims
	expectedGap  float64       // what the level is predicted to leave
	lastLoss     float64       // from rounding, on the last level that lowered it
	stallCount   int           // the levels since then
	lower, upper *pricer
	usage        usage // of the last column
	pool         colgen.Pool[candidate]
	pricingCount int // on this level
	lastWeights  []float64
	lastColumn   *colgen.Column[candidate]
	lastValue    float64
	dual         float64 // the last result of the upper pricer

	best solution
}

// getBudgets returns the right-hand sides of an instance's priced limits.
func getBudgets(in *mdp.Instance, priced []int) []float64 {
	budgets := make([]float64, len(priced))
	for k, i := range priced {
		if budgets[k] = in.Limits[i].Budget; in.Limits[i].Kind.IsChance() {
			budgets[k] = in.Limits[i].Risk
		}
	}
	return budgets
}

// isExact reports whether the current grid has a cell for every budget, so that nothing is rounded.
func (s *rowSearch) isExact() bool {
	return s.tails == nil && s.lower.ledger.Whole && s.getResolution(s.lower).grain == 1
}

// getRoom returns the bytes left for rows and for one more rule.
func (s *rowSearch) getRoom() float64 {
	room := float64(s.settings.MemoryLimit) - s.measureTables(s.lower.ledger.Timeline.Slots())
	for _, column := range s.pool.Columns {
		room -= column.Policy.bytes
	}
	return room
}

// solveGrid solves a Lagrangian at a resolution. It records the rule unless the resolution is generous.
func (s *rowSearch) solveGrid(ctx context.Context, l *lagrangian, r resolution) (*mdp.Budgeted, float64, error) {
	g, err := newGrid(ctx, l.budget, r)
	if err != nil {
		return nil, 0, err
	}
	room := s.getRoom() - sweepCellBytes*g.widest
	if !r.generous {
		s.usage = s.measureUsage(g)
		room = s.getRoom() - s.usage.getBytes()
	}
	if room < 0 {
		return nil, 0, augment.ErrTooLarge
	}
	report := progress.Report{Stage: "sweeping budgets", Total: 1, Value: math.NaN(), Bound: s.in.UserValue(s.best.Bound)}
	if s.best.Policy != nil {
		report.Value = s.in.UserValue(s.best.value)
	}
	return g.solve(ctx, !r.generous, room, func(done float64) {
		report.Done = done
		progress.Send(ctx, report)
	})
}

// price is a colgen.Pricer. Unless the grid is exact, its bound holds only for the policies that the grid gives.
func (s *rowSearch) price(ctx context.Context, weights []float64, _ bool) (*colgen.Column[candidate], float64, error) {
	if slices.Equal(weights, s.lastWeights) {
		return s.lastColumn, s.lastValue, nil
	}
	isSolved := weights[0] > 0 && len(s.priced) <= 2 && s.isCloseEnough(s.computeLagrangian(weights)) // with more rows, weights are stabilized
	if s.pricingCount++; isSolved || s.pricingCount > maxPricingCount*(1+len(s.priced)) {
		return nil, math.Inf(1), errEndOfLevel
	}
	l, err := s.lower.newLagrangian(ctx, weights, 0)
	if err != nil {
		return nil, math.Inf(1), err
	}
	rule, value, err := s.solveGrid(ctx, l, s.getResolution(s.lower))
	if err != nil {
		return nil, math.Inf(1), err
	}
	e, err := s.loosened.Evaluate(ctx, l.makePolicy(rule, s.in.Unit))
	if err != nil {
		return nil, math.Inf(1), err
	}
	column := &colgen.Column[candidate]{Totals: []float64{getValue(s.in, e)}, Tolerance: columnTolerance}
	column.Policy = candidate{e, measureRule(rule)}
	for _, i := range s.priced {
		total := e.Constraints[i].Achieved
		if limit := s.in.Limits[i]; !limit.Kind.IsChance() {
			total *= limit.Sign / s.in.Unit
		}
		column.Totals = append(column.Totals, total)
	}
	for _, total := range column.Totals {
		column.Magnitudes = append(column.Magnitudes, math.Abs(total))
	}
	column.Magnitudes[0] = e.AbsoluteTotal / s.in.Unit
	if !s.isExact() {
		value = floats.Dot(weights, column.Totals)
	}
	s.lastWeights, s.lastColumn, s.lastValue = slices.Clone(weights), column, value
	return column, value, nil
}

// solveMaster generates columns on the current grid until the master program is within allowedGap, or the problem is solved.
func (s *rowSearch) solveMaster(ctx context.Context, allowedGap func(value float64) float64) (colgen.Solution[candidate], error) {
	s.pricingCount, s.lastWeights = 0, nil
	goal := colgen.Goal{Objective: make([]float64, 1+len(s.priced))}
	goal.Objective[0] = 1
	for k := range s.priced {
		goal.Rows = append(goal.Rows, k)
	}
	goal.AllowedGap = allowedGap
	for {
		found, err := s.pool.NewMaster(goal).Maximize(ctx)
		// The last column ends the search without joining the pool, though it may be the best one.
		if err == nil && !slices.Contains(s.pool.Columns, s.lastColumn) && found.Farkas == nil {
			s.pool.Columns = append(s.pool.Columns, s.lastColumn)
		}
		count := len(s.pool.Columns)
		if found.Mixture == nil || !errors.Is(err, augment.ErrTooLarge) {
			return found, err
		}
		if s.keepColumns(found.Mixture); len(s.pool.Columns) == count {
			return found, err
		}
	}
}

// keepColumns drops the columns that a mixture does not use.
func (s *rowSearch) keepColumns(mixture []colgen.WeightedColumn[candidate]) {
	s.pool.Columns = slices.DeleteFunc(s.pool.Columns, func(column *colgen.Column[candidate]) bool {
		return !slices.ContainsFunc(mixture, func(part colgen.WeightedColumn[candidate]) bool { return part.Column == column })
	})
}

// offer keeps a mixture if it is feasible and the best so far.
func (s *rowSearch) offer(mixture []colgen.WeightedColumn[candidate]) {
	if len(mixture) == 0 {
		return
	}
	var parts []*mdp.Evaluation
	var weights []float64
	for _, part := range mixture {
		parts, weights = append(parts, part.Policy.evaluation), append(weights, part.Weight)
	}
	floats.Scale(1/floats.Sum(weights), weights)
	if e := s.loosened.MixEvaluations(parts, weights); e.Feasible() && getValue(s.in, e) > s.best.value {
		s.best.Policy, s.best.Evaluation, s.best.value = e.Policy, e, getValue(s.in, e)
	}
}

// computeLagrangian returns the greatest Lagrangian of the pool's columns, which at the master's multipliers is its value.
func (s *rowSearch) computeLagrangian(weights []float64) float64 {
	best := math.Inf(-1)
	for _, column := range s.pool.Columns {
		best = max(best, floats.Dot(weights, column.Totals))
	}
	return best - floats.Dot(weights[1:], s.pool.Budgets)
}

// computeDual returns a pricer's estimate from above of the dual function, which is a proven bound if the pricer isOptimistic.
// Without a weight on the reward, a negative result proves infeasibility.
func (s *rowSearch) computeDual(ctx context.Context, p *pricer, weights []float64, roundsMemory bool) (float64, error) {
	var tolerance float64
	if weights[0] == 0 {
		tolerance = infeasibilityTolerance
	}
	l, err := p.newLagrangian(ctx, weights, tolerance)
	if err != nil {
		return math.Inf(1), err
	}
	r := s.getResolution(p)
	if r.generous = true; !roundsMemory {
		r.memoryGrain = 1
	}
	_, dual, err := s.solveGrid(ctx, l, r)
	if err != nil {
		return math.Inf(1), err
	}
	return dual - floats.Dot(weights[1:], getBudgets(p.in, s.priced)), nil
}

// recordBound keeps a bound, and the multipliers that prove it, if it is the best so far.
func (s *rowSearch) recordBound(bound float64, multipliers []float64) {
	if bound > s.best.Bound {
		return
	}
	s.best.Bound, s.best.prices = bound, slices.Repeat([]float64{math.NaN()}, len(s.in.Limits))
	for k, i := range s.priced {
		if s.best.prices[i] = multipliers[k]; s.in.Limits[i].Kind.IsChance() {
			s.best.prices[i] *= s.in.Unit
		}
	}
}
