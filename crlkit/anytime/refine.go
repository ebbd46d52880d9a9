package anytime

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/augment"
)

// The work of finding and evaluating one column, in the products of a sweep.
const (
	cheapColumnWork = 3e7  // a finer grid is tried even though the gap is within the default Eps
	exactColumnWork = 2e9  // an exact grid is used at once
	maxColumnWork   = 3e11 // unless there is a time limit
	transitionWork  = 600  // what a transition costs apart from its cells
	evaluationWork  = 2    // what the evaluator takes for one cell of one transition
)

const (
	sweepCellBytes      = 32 // two rows of values, and two to interpolate them
	evaluationCellBytes = 20 // two rows of probabilities, with room to grow
	firstCellCount      = 32 // for each slot, on average
	maxLevelCount       = 64
	// After maxStallCount levels that have not narrowed the gap, some total is probably too near the budget for any grid.
	maxStallCount = 3
	// cellOrder is the power of the spacing to which a sweep's error is taken to be proportional: 2 where values are smooth, and 1 at jumps.
	cellOrder = 1.5
)

// A level is the precision of one round of column generation. The spacings are those of step 1, in the instance's units.
type level struct {
	spacing       float64 // of the cells of a sweep; the error is that of a few steps
	memorySpacing float64 // of a policy's memory; the error adds up over all steps
	steps         int     // before the tail, if there is no horizon
}

// usage is what one column takes on a level.
type usage struct {
	level
	fixedWork, sweepWork, evaluationWork float64
	sweepBytes, evaluationBytes          float64
	slots                                float64
}

func (u usage) getWork() float64  { return u.fixedWork + u.sweepWork + u.evaluationWork }
func (u usage) getBytes() float64 { return u.sweepBytes + u.evaluationBytes }

// scaleTo predicts the usage on another level.
func (u usage) scaleTo(l level) usage {
	steps, cells, memories := float64(max(l.steps, 1))/float64(max(u.steps, 1)), u.spacing/l.spacing, u.memorySpacing/l.memorySpacing
	return usage{
		l, u.fixedWork * steps, u.sweepWork * cells, u.evaluationWork * memories, u.sweepBytes * cells, u.evaluationBytes * memories,
		u.slots * steps,
	}
}

func (s *rowSearch) measureUsage(g *grid) usage {
	m, slots := s.in.Model, float64(len(g.Need))
	memories := float64(g.grain) / float64(g.memoryGrain)
	u := usage{
		level: s.level, slots: slots, fixedWork: transitionWork * slots * float64(len(m.Next)) / float64(len(m.FirstChoice)),
		sweepWork: 2 * g.work, evaluationWork: evaluationWork * memories * g.cells * float64(len(m.Next)) / float64(max(1, len(m.Action))),
		sweepBytes: sweepCellBytes * g.widest, evaluationBytes: evaluationCellBytes * memories * g.widest,
	}
	if !g.absorbing { // the evaluator also keeps each cell's greatest total
		u.evaluationWork, u.evaluationBytes = 2*u.evaluationWork, 2*u.evaluationBytes
	}
	return u
}

// measureTables returns the bytes of both ledgers and one Lagrangian, with the copies of the model that they need.
func (s *rowSearch) measureTables(slots int) float64 {
	m := s.in.Model
	perOutcome := 32
	if s.in.Horizon == 0 {
		perOutcome += 2*(12+8*len(m.Signals)) + 100
	}
	return float64(slots)*slotBytes + float64(perOutcome*len(m.Next))
}

// getResolution returns the current level in a pricer's ticks.
func (s *rowSearch) getResolution(p *pricer) resolution {
	toTicks := func(spacing float64) int64 { return 1 << max(0, min(math.Ilogb(spacing/p.ledger.Unit*(1+1e-9)), 60)) }
	r := resolution{grain: toTicks(s.spacing), memoryGrain: toTicks(s.memorySpacing)}
	if s.in.Discount < 1 {
		// The totals still to come shrink with the discount. A spacing that shrinks a little more slowly gives the least error for its work.
		r.halfLife = int(min(math.Ceil(1.5*math.Ln2/-math.Log(s.in.Discount)), mdp.MaxHorizon))
	}
	return r
}

// solveByRows solves an instance whose path limits are all in one account.
func solveByRows(ctx context.Context, in *mdp.Instance, settings mdp.Settings) (solution, error) {
	s := &rowSearch{in: in, loosened: in, settings: settings, best: noSolution, expectedGap: math.Inf(1), lastLoss: math.Inf(1)}
	err := s.search(ctx)
	if errors.Is(err, augment.ErrTooLarge) {
		s.best.StopReason, err = "a finer grid of budgets does not fit in the memory limit", nil
	}
	if s.loosened != in {
		s.best.Evaluation = nil
	}
	if s.best.Stopped = !s.isWithin(s.settings.EpsOrDefault()); s.best.Policy != nil && s.best.StopReason != "" {
		s.best.StopReason += fmt.Sprintf(": --eps %.2g would do", 1.1*in.Unit*(s.best.Bound-s.best.value))
	}
	return s.best, err
}

func (s *rowSearch) search(ctx context.Context) error {
	if err := s.initialize(ctx); err != nil || math.IsInf(s.best.Bound, -1) || !s.lower.isFeasible() {
		return err
	}
	var weights []float64
	for range maxLevelCount {
		var err error
		weights, err = s.solveLevel(ctx, weights)
		if err != nil || math.IsInf(s.best.Bound, -1) || s.isExact() || s.isWithin(s.getTarget(true)) {
			return err
		}
		isSettled := s.isWithin(s.getTarget(false))
		if isSettled && 4*s.usage.getWork() > cheapColumnWork {
			return nil
		}
		next, err := s.proposeLevel(ctx, weights, s.getTarget(isSettled))
		if err != nil {
			return err
		}
		if s.stallCount == maxStallCount {
			exact, err := solveExactProduct(ctx, s.in, s.settings, s.settings.MemoryLimit/2)
			if s.best = s.best.merge(exact); err != nil || s.isWithin(s.getTarget(false)) {
				return err
			}
		}
		next, reason := s.fitLevel(next, isSettled)
		if reason != "" {
			s.best.StopReason = reason
			return nil
		}
		if err := s.setLevel(ctx, next); err != nil {
			return err
		}
	}
	return nil
}

// getTarget returns the gap that the settings ask for. If they give no Eps, it is none at best, and else the default.
func (s *rowSearch) getTarget(atBest bool) mdp.Tolerance {
	if s.settings.Eps.Amount == 0 && (atBest || s.settings.Slack.Amount > 0) {
		return mdp.Tolerance{Amount: mdp.OptimalGap / 2, Relative: true}
	}
	return s.settings.EpsOrDefault()
}

func (s *rowSearch) isWithin(eps mdp.Tolerance) bool { return s.best.isWithin(s.in, eps) }

// initialize prepares the first level.
func (s *rowSearch) initialize(ctx context.Context) (err error) {
	in := s.in
	if s.settings.Slack.Amount > 0 {
		if s.loosened, err = loosen(in, s.settings.Slack); err != nil {
			return err
		}
	}
	for i, limit := range in.Limits {
		if isPriced(limit) {
			s.priced = append(s.priced, i)
		}
	}
	s.pool.Price, s.pool.Budgets = s.price, getBudgets(s.loosened, s.priced)
	first := level{spacing: 1, memorySpacing: 1}
	if in.Horizon == 0 {
		if s.tails, err = newTailPlanner(ctx, in, in.Limits[augment.Accounts(in)[0][0]]); err != nil {
			return err
		}
		const firstTailWeight, maxFirstSteps = 0.03, 2000 // so that a first policy comes soon at any discount
		first.steps = max(1, int(min(math.Ceil(math.Log(firstTailWeight)/math.Log(in.Discount)), s.getMaxSteps()/4, maxFirstSteps)))
	}
	if err := s.setLevel(ctx, first); err != nil || !s.lower.isFeasible() {
		return err
	}
	weights := make([]float64, 1+len(s.priced))
	weights[0] = 1
	l, err := s.lower.newLagrangian(ctx, weights, 0)
	if err != nil {
		return err
	}
	exact, err := newGrid(ctx, l.budget, resolution{grain: 1, memoryGrain: 1})
	if err != nil {
		return err
	}
	u, unit := s.measureUsage(exact), s.lower.ledger.Unit
	maxWork := exactColumnWork
	if s.settings.Eps.Amount > 0 {
		maxWork = cheapColumnWork
	}
	if s.spacing, s.memorySpacing = unit, unit; u.getWork()-u.fixedWork <= maxWork && u.getBytes() < s.getRoom()/2 {
		return nil
	}
	s.spacing = unit * math.Exp2(math.Ceil(math.Log2(max(1, s.measureWidth(exact)/firstCellCount))))
	s.memorySpacing = max(unit, s.spacing/16)
	return nil
}

// measureWidth returns the mean number of ticks in the slots that have any, scaled to the spacing of step 1.
func (s *rowSearch) measureWidth(exact *grid) float64 {
	var sum, count float64
	halfLife := s.getResolution(s.lower).halfLife
	for step := 1; step <= exact.Timeline.Steps(); step++ {
		states, first := exact.Timeline.At(step)
		scale := float64(1 << 40 / mdp.HalveGrain(1<<40, halfLife, step))
		for _, w := range exact.windows[first:][:len(states)] {
			if width := min(w.end, w.top) - max(w.lo, 0); width > 0 {
				sum, count = sum+scale*float64(width), count+1
			}
		}
	}
	return sum / max(count, 1)
}

// getMaxSteps returns the longest truncated horizon whose tables take at most a third of the limits on memory and work.
func (s *rowSearch) getMaxSteps() float64 {
	states, outcomes := float64(s.in.Model.States.Len()), float64(len(s.in.Model.Next))
	// Each step also has a fixed cost, about that of this many states.
	const stepOverhead = 8
	byMemory := float64(s.settings.MemoryLimit) / (slotBytes * (states + stepOverhead))
	byWork := s.getMaxWork() / (transitionWork * (outcomes + 32*stepOverhead))
	return min(byMemory/3, byWork/3, mdp.MaxHorizon-1, math.Log(1e-200)/math.Log(s.in.Discount))
}

func (s *rowSearch) getMaxWork() float64 {
	if s.settings.TimeLimit > 0 {
		return math.Inf(1)
	}
	if s.stallCount >= maxStallCount {
		return exactColumnWork
	}
	return maxColumnWork
}

func (s *rowSearch) setLevel(ctx context.Context, next level) (err error) {
	isSameHorizon := s.lower != nil && next.steps == s.steps
	if s.level = next; isSameHorizon {
		return nil
	}
	s.lower, s.upper = nil, nil
	if s.upper, err = s.newPricer(ctx, s.in, true); err != nil {
		return err
	}
	if !s.upper.isFeasible() {
		s.best = infeasibleSolution
	}
	s.lower, err = s.newPricer(ctx, s.loosened, false)
	return err
}

func (s *rowSearch) newPricer(ctx context.Context, in *mdp.Instance, isOptimistic bool) (*pricer, error) {
	if in.Horizon > 0 {
		timeline, err := in.Reachable()
		if err != nil {
			return nil, err
		}
		if s.measureTables(timeline.Slots()) > float64(s.settings.MemoryLimit) {
			return nil, augment.ErrTooLarge
		}
	}
	return newPricer(ctx, in, s.tails, s.steps, isOptimistic)
}

// isCloseEnough reports whether a value is within the gap at which the current level aims.
func (s *rowSearch) isCloseEnough(value float64) bool {
	const margin = 0.99
	return !math.IsInf(s.best.Bound, 1) && s.in.Unit*(s.best.Bound-value) <= margin*s.target.Of(s.in.Unit*s.best.Bound)
}

// solveLevel solves the master program on the current grid, and proves what it can at the weights that it ends with.
// If this level may be the last, the weights of the one before give a bound first, so that the master program can end sooner.
func (s *rowSearch) solveLevel(ctx context.Context, weights []float64) ([]float64, error) {
	s.target = s.getTarget(s.isExact() || s.isWithin(s.getTarget(false)))
	var lastWeights []float64
	if weights != nil && !s.isExact() && s.isCloseEnough(s.best.Bound-s.expectedGap) {
		lastWeights = weights
		if err := s.proveBound(ctx, weights); err != nil || s.isWithin(s.target) {
			return weights, err
		}
	}
	found, err := s.solveMaster(ctx, func(value float64) float64 {
		allowed := s.target.Of(s.in.Unit*value) / s.in.Unit
		switch {
		case s.isExact() && s.settings.Eps.Amount == 0:
			return 0
		case s.isExact():
			return allowed / 2
		case s.isCloseEnough(value):
			return math.Inf(1)
		}
		// Solving a coarse grid much better than its own error is wasted work.
		return max(allowed/8, min(s.expectedGap/8, math.Abs(value)/128))
	})
	if errors.Is(err, errEndOfLevel) {
		err = nil
	}
	if s.offer(found.Mixture); err != nil {
		return nil, err
	}
	switch {
	case found.Mixture != nil && found.Multipliers != nil:
		weights = append([]float64{1}, negate(found.Multipliers)...)
	case found.Farkas != nil:
		weights = append([]float64{0}, negate(found.Farkas)...)
	case s.lastWeights != nil:
		weights = s.lastWeights
	}
	switch {
	case s.isExact() && s.loosened == s.in && weights[0] > 0 && found.Multipliers != nil:
		s.recordBound(found.Bound, found.Multipliers)
	case s.isWithin(s.target):
	case s.isExact() || !slices.Equal(weights, lastWeights):
		return weights, s.proveBound(ctx, weights)
	}
	return weights, nil
}

func negate(x []float64) []float64 { return floats.ScaleTo(make([]float64, len(x)), -1, x) }

// proveBound records the bound, or the infeasibility, that some weights prove on the current grid.
func (s *rowSearch) proveBound(ctx context.Context, weights []float64) (err error) {
	if s.dual, err = s.computeDual(ctx, s.upper, weights, false); weights[0] > 0 {
		s.recordBound(s.dual, negate(weights[1:]))
	} else if s.dual < 0 {
		s.best = infeasibleSolution
	}
	return err
}

// proposeLevel splits the gap at some weights into its three causes, and returns a level that should bring their sum within eps.
func (s *rowSearch) proposeLevel(ctx context.Context, weights []float64, eps mdp.Tolerance) (next level, err error) {
	const (
		tailShare, cellShare, memoryShare = 0.1, 0.35, 0.5 // of the gap
		// The greatest factors by which one level lowers each loss.
		maxTailFactor, maxMemoryFactor, maxCellFactor = 100, 16, 16
	)
	withTail := s.dual
	if s.tails != nil || s.loosened != s.in {
		if withTail, err = s.computeDual(ctx, s.lower, weights, false); err != nil {
			return next, err
		}
	}
	withMemory, err := s.computeDual(ctx, s.lower, weights, true)
	if err != nil {
		return next, err
	}
	attained := s.computeLagrangian(weights)
	target := eps.Of(s.in.Unit*s.best.Bound) / s.in.Unit
	if s.loosened != s.in { // rounding may cost what the slack gains
		target = max(target, withTail-s.dual)
	}
	if weights[0] == 0 { // either side of 0 would do
		target = (s.dual - attained) / 4
	}
	getFactor := func(loss, share, maxFactor float64) float64 {
		if !(loss > share*target) {
			return 1
		}
		return min(loss/(share*target), maxFactor)
	}
	tailLoss, memoryLoss, cellLoss := max(0, s.dual-withTail), max(0, withTail-withMemory), max(0, withMemory-attained)
	if loss := tailLoss + memoryLoss + cellLoss; loss > s.lastLoss*3/4 || s.stallCount >= maxStallCount {
		s.stallCount++
	} else {
		s.stallCount, s.lastLoss = 0, loss
	}
	next = s.level
	next.memorySpacing /= math.Exp2(math.Ceil(math.Log2(getFactor(memoryLoss, memoryShare, maxMemoryFactor))))
	next.spacing /= math.Exp2(math.Ceil(math.Log2(getFactor(cellLoss, cellShare, maxCellFactor)) / cellOrder))
	tailFactor := getFactor(tailLoss, tailShare, maxTailFactor)
	if next == s.level && (tailFactor == 1 || s.tails == nil) {
		next.spacing, next.memorySpacing, tailFactor = next.spacing/2, next.memorySpacing/2, 2
	}
	if s.tails != nil && tailFactor > 1 {
		next.steps = int(min(float64(next.steps)+math.Ceil(math.Log(2*tailFactor)/-math.Log(s.in.Discount)), mdp.MaxHorizon))
	}
	s.expectedGap = tailLoss/tailFactor + memoryLoss*next.memorySpacing/s.memorySpacing +
		cellLoss*math.Pow(next.spacing/s.spacing, cellOrder)
	return next, nil
}

// fitLevel coarsens a proposed level until it fits in the limits. If nothing finer than the current level does, it names the limit.
func (s *rowSearch) fitLevel(next level, isSettled bool) (_ level, reason string) {
	maxWork, unit := s.getMaxWork(), s.lower.ledger.Unit
	if isSettled {
		maxWork = cheapColumnWork
	}
	reason = "the grid of budgets is as fine as float64 allows"
	if s.tails != nil && float64(next.steps) > s.getMaxSteps() {
		next.steps = max(s.steps, int(s.getMaxSteps()))
		reason = "a longer truncated horizon would exceed the memory limit or the default limit on work, which --time-limit replaces"
	}
	next.spacing = max(next.spacing, min(unit, s.spacing))
	next.memorySpacing = max(min(next.memorySpacing, next.spacing), min(unit, s.memorySpacing))
	for next != s.level {
		u := s.usage.scaleTo(next)
		// The pool holds the rules of this level's mixture, and needs room for about as many new ones.
		rules := float64(2+len(s.priced)) * s.lastColumn.Policy.bytes * u.slots / s.usage.slots
		room := s.getRoom() - (u.slots-s.usage.slots)*slotBytes - rules
		switch {
		case u.getBytes() > room:
			reason = "a finer grid of budgets does not fit in the memory limit"
		case u.getWork() > maxWork:
			reason = "a finer grid of budgets would exceed the default limit on work, which --time-limit replaces"
		default:
			return next, ""
		}
		switch isMemoryCostlier := u.evaluationWork >= u.sweepWork || next.spacing == s.spacing; {
		case next.memorySpacing < min(s.memorySpacing, next.spacing) && isMemoryCostlier:
			next.memorySpacing *= 2
		case next.spacing < s.spacing:
			next.spacing *= 2
		default:
			next.steps = (next.steps + s.steps) / 2
		}
	}
	return next, reason
}

// loosen returns the instance with its budgets and risks overshot by slack. The threshold of a chance constraint stays, so that
// the memory of a policy proves its risk for the instance itself.
func loosen(in *mdp.Instance, slack mdp.Tolerance) (*mdp.Instance, error) {
	constraints := slices.Clone(in.Problem.Constraints)
	for i, c := range constraints {
		if constraints[i] = c.Loosened(slack); c.Kind.IsChance() {
			constraints[i].Budget = c.Budget
		}
	}
	return withConstraints(in, constraints)
}
