package occupancy

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/colgen"
	"github.com/crlkit/lab/internal/interior"
	"github.com/crlkit/lab/internal/multifrontal"
)

const (
	// minInteriorRows is the number of limits from which column generation may tail off.
	minInteriorRows = 3
	// minViolatedRows is the number of limits violated by the unconstrained optimum from which it is expected to.
	minViolatedRows = 4
	// firstCheckpoint is the number of pricings after which the interior-point method is considered again, at growing intervals.
	firstCheckpoint = 32
	// stalledGap is the relative gap that is accepted if neither method closes it.
	stalledGap = 1e-6
	// maxProgramOutcomes and maxIterationWork limit the memory of the interior-point method to a few gigabytes.
	maxProgramOutcomes, maxIterationWork = 3e7, 1e11
)

// errSolved ends column generation once the interior-point method has solved the goal.
var errSolved = errors.New("the goal is solved")

// interiorSearch runs the interior-point method on a goal, and proves its candidates with the planner and the evaluator.
type interiorSearch struct {
	*search
	goal      colgen.Goal
	program   *wholeProgram
	breakEven int // the least number of pricings that the method must save
	hasRun    bool
	best      solution
}

func newInteriorSearch(s *search, goal colgen.Goal) *interiorSearch {
	return &interiorSearch{search: s, goal: goal, breakEven: estimateBreakEven(s.in), best: solution{Value: math.Inf(-1), Bound: math.Inf(1)}}
}

// maximizeHybrid is maximize for a goal whose objective is the reward or 0. It switches to the interior-point
// method where column generation would tail off. A solution of that method is one column with an evaluated policy.
func (s *search) maximizeHybrid(ctx context.Context, goal colgen.Goal) (*colgen.Master[source], solution, error) {
	if len(goal.Rows) < minInteriorRows {
		return s.maximize(ctx, goal)
	}
	v := newInteriorSearch(s, goal)
	isPromising := len(s.Columns) == 0 && estimatePricings(len(goal.Rows)) >= v.breakEven
	if isPromising && v.solve(ctx, estimatePricings(v.countViolations(ctx))) {
		return nil, v.best, nil
	}
	pricingCount, checkpoint := 0, firstCheckpoint
	s.Price = func(ctx context.Context, weights []float64, exact bool) (*column, float64, error) {
		if pricingCount++; pricingCount == checkpoint {
			checkpoint *= 4
			if pricingCount > 4*firstCheckpoint && v.isWithinGap(stalledGap) || v.solve(ctx, 2*pricingCount) {
				return nil, math.Inf(1), errSolved
			}
		}
		return s.price(ctx, weights, exact)
	}
	defer func() { s.Price = s.price }()
	master, found, err := s.maximize(ctx, goal)
	if errors.Is(err, errSolved) {
		return nil, v.best, nil
	}
	if v.best.Value > found.Value {
		found.Mixture, found.Value, found.Farkas = v.best.Mixture, v.best.Value, nil
	}
	if v.best.Bound < found.Bound {
		found.Bound, found.Multipliers = v.best.Bound, v.best.Multipliers
	}
	return master, found, err
}

// countViolations adds the unconstrained optimum to the pool, and returns the number of limits that it violates, or 0 if they are few.
func (v *interiorSearch) countViolations(ctx context.Context) (count int) {
	c, bound, err := v.price(ctx, v.goal.Objective, true)
	if err != nil {
		return 0
	}
	v.Columns, v.best.Bound, v.best.Multipliers = append(v.Columns, c), bound, make([]float64, len(v.Budgets))
	for _, k := range v.goal.Rows {
		if v.measureViolation(c, k) > c.Tolerance {
			count++
		}
	}
	if count < minViolatedRows || c.IsRay {
		return 0
	}
	return count
}

// estimatePricings returns about how many pricings column generation needs with a number of active limits.
func estimatePricings(activeCount int) int { return activeCount * (6 + activeCount/2) }

// estimateBreakEven returns the number of pricings that cost as much as the interior-point method on a model that mixes fast,
// and 0 on any other. It takes a breadth-first level with a large share of the states for a sign of cheap pricings and a dense factor.
func estimateBreakEven(in *mdp.Instance) int {
	const minPricings, maxPricings, workPerOutcome = 300, 4096, 10
	m, width := in.Model, 0
	isReached := make([]bool, m.States.Len())
	for level := in.StartStates()[:1]; len(level) > 0; {
		var nextLevel []int32
		for _, state := range level {
			for _, next := range m.Next[m.FirstOutcome[m.FirstChoice[state]]:m.FirstOutcome[m.FirstChoice[state+1]]] {
				if !isReached[next] {
					isReached[next], nextLevel = true, append(nextLevel, next)
				}
			}
		}
		level, width = nextLevel, max(width, len(nextLevel))
	}
	if 5*width <= len(isReached) {
		return 0
	}
	return int(min(minPricings+math.Pow(float64(width), 3)/float64(workPerOutcome*len(m.Next)), maxPricings))
}

// solve runs the method, unless it has run or would take longer than pricingCount pricings. It reports whether the goal is solved.
func (v *interiorSearch) solve(ctx context.Context, pricingCount int) bool {
	// workPerOutcome converts the time of a pricing to multiply-adds in each iteration of the method.
	outcomeCount, workPerOutcome := float64(len(v.in.Model.Next)), 25.0
	if v.in.Horizon > 0 {
		outcomeCount, workPerOutcome = outcomeCount*float64(v.in.Horizon), 5
	}
	index := slices.IndexFunc(v.Columns, func(c *column) bool { return !c.IsRay })
	if v.hasRun || pricingCount == 0 || index < 0 || outcomeCount > maxProgramOutcomes || pricingCount < v.breakEven {
		return false
	}
	if v.program == nil {
		v.program = v.buildProgram(v.goal, v.Columns[index])
	}
	if v.hasRun = v.program == nil; v.hasRun {
		return false
	}
	maxWork := min(float64(pricingCount)*workPerOutcome*outcomeCount, maxIterationWork)
	err := interior.Solve(ctx, &v.program.Problem, maxWork, func(c interior.Candidate) bool {
		v.hasRun = true
		if c.Policy == nil {
			return v.verifyInfeasible(ctx, c)
		}
		return v.verifyOptimal(ctx, c)
	})
	v.hasRun = v.hasRun || !errors.Is(err, multifrontal.ErrTooDense)
	return v.best.Farkas != nil || v.isWithinGap(mdp.OptimalGap)
}

func (v *interiorSearch) isWithinGap(relativeGap float64) bool {
	allowedGap := relativeGap * math.Abs(v.best.Value)
	if v.goal.AllowedGap != nil {
		allowedGap = max(allowedGap, v.goal.AllowedGap(v.best.Value))
	}
	return v.best.Mixture != nil && v.best.Bound-v.best.Value <= allowedGap
}

// verifyOptimal records a candidate's policy if it is feasible and the bound that its multipliers prove, and reports whether they meet.
func (v *interiorSearch) verifyOptimal(ctx context.Context, c interior.Candidate) bool {
	evaluation, err := v.in.Evaluate(context.WithoutCancel(ctx), v.program.makeTable(c.Policy).Policy(v.in.Problem.Model))
	if err != nil || !evaluation.Feasible() {
		return false
	}
	if value := v.goal.Objective[0] * v.in.Sign * evaluation.Value / v.in.Unit; value > v.best.Value {
		v.best.Mixture, v.best.Value = []weightedColumn{{Column: &column{Policy: source{evaluation: evaluation}}, Weight: 1}}, value
	}
	for _, multipliers := range v.listMultipliers(c) {
		_, bound, err := v.priceLagrangian(ctx, v.goal.Objective[0], multipliers)
		if err == nil && bound < v.best.Bound {
			v.best.Bound, v.best.Multipliers = bound, multipliers
		}
		if v.isWithinGap(mdp.OptimalGap / 2) {
			return true
		}
	}
	return false
}

// verifyInfeasible reports whether every policy exceeds the budgets under a candidate's weights, by more than the evaluator tolerates.
func (v *interiorSearch) verifyInfeasible(ctx context.Context, c interior.Candidate) bool {
	const clearViolation = 1e-9
	weights := v.listMultipliers(c)[1]
	floats.Scale(1/floats.Sum(weights), weights)
	best, bound, err := v.priceLagrangian(ctx, 0, weights)
	if err == nil && -bound > clearViolation*floats.Dot(weights, best.Magnitudes[1:]) {
		v.best.Farkas = weights
	}
	return v.best.Farkas != nil
}

// listMultipliers returns a candidate's multipliers by limit: first with 0 for the inactive limits, and then all of them.
func (v *interiorSearch) listMultipliers(c interior.Candidate) [2][]float64 {
	active, all := make([]float64, len(v.Budgets)), make([]float64, len(v.Budgets))
	for i, k := range v.goal.Rows {
		if all[k] = c.Multipliers[i]; c.IsActive[i] {
			active[k] = all[k]
		}
	}
	return [2][]float64{active, all}
}

// priceLagrangian returns the best column for rewardWeight × reward − multipliers · (costs − budgets), and a bound on that sum.
func (s *search) priceLagrangian(ctx context.Context, rewardWeight float64, multipliers []float64) (*column, float64, error) {
	weights := append([]float64{rewardWeight}, multipliers...)
	floats.Scale(-1, weights[1:])
	if math.IsNaN(0 * floats.Sum(weights)) {
		return nil, math.Inf(1), errors.New("a multiplier overflows")
	}
	c, bound, err := s.price(ctx, weights, true)
	return c, bound + floats.Dot(multipliers, s.Budgets), err
}
