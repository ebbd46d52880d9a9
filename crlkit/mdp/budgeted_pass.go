package mdp

import (
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/internal/arrays"
	"github.com/crlkit/lab/internal/memlimit"
)

// rowPass is one pass over the Budgeted rules of a policy. It follows the running total of at most one signal.
type rowPass struct {
	layers  [2]*rowLayer
	sums    *expectations // nil in every pass but the first
	tracked *Limit        // gives the signal and its sign; nil if there is none
	// worst is, by limit on the tracked signal, the greatest total, and roundoff the error of its additions.
	worst           []measure
	roundoff, scale float64
	// risks is, by chance limit on the signal that the rules count, the probability that their memory does not prove the limit.
	risks []float64
	// With a tilt, each path is weighted by exp(tilt × total), and moment is the sum.
	tilt, moment    float64
	transitionCount int64
}

// rowEvaluator evaluates a Budgeted rule, one that a table continues, or a mixture of such rules.
type rowEvaluator struct {
	in     *Instance
	walks  []*rowWalk
	layers [2]*rowLayer
}

func newRowEvaluator(in *Instance, rule Rule) *rowEvaluator {
	mixture, ok := rule.(*RuleMixture)
	if !ok {
		mixture = &RuleMixture{Weights: []float64{1}, Rules: []Rule{rule}}
	}
	e := &rowEvaluator{in: in}
	for i, rule := range mixture.Rules {
		r := newRowWalk(in, rule)
		if r == nil {
			return nil
		}
		r.share, e.walks = mixture.Weights[i], append(e.walks, r)
	}
	e.layers = [2]*rowLayer{newRowLayer(in.Model.States.Len()), newRowLayer(in.Model.States.Len())}
	return e
}

// run returns the completed pass, or nil if some rule needs the general walk.
func (e *rowEvaluator) run(ctx context.Context, pass rowPass) (*rowPass, error) {
	pass.layers, pass.risks = e.layers, make([]float64, len(e.in.Limits))
	pass.worst = slices.Repeat([]measure{nothingYet}, len(e.in.Limits))
	for _, r := range e.walks {
		if pass.roundoff = 0; pass.sums != nil {
			pass.sums.massError = e.in.expectations().massError
		}
		if ok, err := r.run(ctx, &pass); !ok {
			return nil, err
		}
	}
	return &pass, nil
}

// forwardByRows evaluates a policy made of Budgeted rules. It reports false if the policy needs the general walk.
// The chance limits that it can decide go to w.risks.
func (w *walker) forwardByRows(ctx context.Context) (totals, bool, error) {
	in := w.in
	e := newRowEvaluator(in, w.policy.Rule)
	if e == nil {
		return totals{}, false, nil
	}
	first := &rowPass{sums: in.expectations()}
	if indices := in.worstCaseLimits(); len(indices) > 0 {
		first.tracked = &in.Limits[indices[0]]
	}
	first, err := e.run(ctx, *first)
	if first == nil {
		return totals{}, false, err
	}
	found, pass := first.sums.totals(), first
	w.risks = map[Limit]float64{}
	for i, limit := range in.Limits {
		if limit.Kind.IsChance() && e.isTight(limit, first.risks[i]) {
			w.risks[limit] = first.risks[i]
			continue
		}
		if limit.Kind == KindExpected {
			continue
		}
		if !pass.tracks(limit) {
			if pass, err = e.run(ctx, rowPass{tracked: &limit}); pass == nil {
				return totals{}, false, err
			}
		}
		switch {
		case !limit.Kind.IsChance():
			found.limits[i] = pass.worst[i]
		case pass.worst[i].least <= limit.Budget:
			w.risks[limit] = 0
		case first.transitionCount > maxPathCount/4 || !e.fitsGeneralEvaluator(ctx, first.transitionCount):
			// The general evaluator would take far longer than a few passes.
			risk, err := e.computeChernoffBound(ctx, limit, pass.worst[i].found)
			if err != nil {
				return totals{}, false, err
			}
			if risk <= limit.Risk || !e.fitsGeneralEvaluator(ctx, first.transitionCount) {
				w.risks[limit] = risk
			}
		}
	}
	return found, true, nil
}

// fitsGeneralEvaluator reports whether a policy with so many transitions can be followed one situation at a time, in time and in memory.
func (e *rowEvaluator) fitsGeneralEvaluator(ctx context.Context, transitionCount int64) bool {
	const (
		transitionBytes = 128
		peakToMean      = 4 // the transitions of the widest step, which is all that is held if there is a horizon
	)
	held := float64(transitionCount)
	if e.in.Horizon > peakToMean {
		held *= peakToMean / float64(e.in.Horizon)
	}
	return transitionCount <= MaxSituations && held*transitionBytes <= memlimit.GetBytes(ctx)/2
}

// isTight reports whether the risk that the rules' memory proves is the best bound at hand: it is 0, or the rules are for this limit.
func (e *rowEvaluator) isTight(limit Limit, risk float64) bool {
	return !slices.ContainsFunc(e.walks, func(r *rowWalk) bool {
		return !r.counts(limit) || r.rule.Generous || math.IsInf(risk, 1) || risk > 0 && r.rule.Budget != r.rule.Allowance(limit.Budget)
	})
}

// computeChernoffBound returns the least of a few bounds E[exp(θ × (total − budget))] on a chance limit's risk.
// The worst total must be above the budget.
func (e *rowEvaluator) computeChernoffBound(ctx context.Context, limit Limit, worst float64) (float64, error) {
	const maxPassCount = 6
	// The logarithm of the bound is convex in θ, and 0 at 0. Each θ minimizes the parabola through the last two.
	tilt, best := 1/(worst-limit.Budget+math.Abs(limit.Budget)), 1.0
	var lastTilt, lastSlope float64
	for count := 0; count < maxPassCount && (best > limit.Risk || count < 3); count++ {
		pass, err := e.run(ctx, rowPass{tracked: &limit, tilt: tilt})
		if pass == nil {
			return 1, err
		}
		logBound := math.Log(pass.moment) - tilt*limit.Budget
		if !(logBound < math.Inf(1)) || count == 0 && logBound > 1 {
			break
		}
		best = min(best, math.Exp(logBound))
		slope, next := logBound/tilt, 4*tilt
		if curvature := (slope - lastSlope) / (tilt - lastTilt); count > 0 && curvature > 0 {
			next = max(tilt/8, min((curvature*tilt-slope)/(2*curvature), 16*tilt))
		}
		lastTilt, lastSlope, tilt = tilt, slope, next
	}
	return best, nil
}

func (p *rowPass) tracks(limit Limit) bool {
	return p.tracked != nil && p.tracked.Signal == limit.Signal && p.tracked.Sign == limit.Sign
}

// getTiltFactor returns at least exp(tilt × cost). A running total's peak is at most the sum of its positive costs.
func (p *rowPass) getTiltFactor(cost float64) float64 {
	const minExponent = -16 // keeps a probability of leastMass from underflowing
	if p.tracked.Kind.IsAnytime() {
		cost = max(cost, 0)
	}
	return math.Exp(max(p.tilt*cost, minExponent))
}

// recordRoundoff adds the rounding error of one step's additions, given their magnitude.
func (p *rowPass) recordRoundoff(magnitude float64) {
	const maxRelativeError = 1e-9
	p.scale = max(p.scale, magnitude)
	p.roundoff = min(p.roundoff+2*arrays.DecimalError*magnitude, maxRelativeError*p.scale)
}

// recordRunning checks the running total of some paths against the anytime limits.
func (r *rowWalk) recordRunning(p rowPlay) {
	for i := 0; i < len(r.in.Limits) && r.step > 1; i++ {
		limit := &r.in.Limits[i]
		if !limit.Kind.IsAnytime() {
			continue
		}
		if r.tracks(*limit) {
			r.worst[i] = r.worst[i].worst(measure{found: p.peak, least: p.peak - r.roundoff})
		}
		if limit.Kind.IsChance() && p.left != Lost && p.left < r.rule.Budget-r.rule.Allowance(limit.Budget) {
			r.risks[i] = math.Inf(1) // the rule would have to remember the violation
		}
	}
}

// recordEnd counts paths that the rule is done with.
func (r *rowWalk) recordEnd(p rowPlay) {
	for i, limit := range r.in.Limits {
		var tail float64
		if worst := r.tailWorst[r.getTailIndex(p)]; r.step > r.last && worst != nil && worst[i] != nil {
			tail = r.weight * worst[i][p.state]
		}
		if r.tracks(limit) {
			r.worst[i] = r.worst[i].worst(measure{found: p.peak + tail, least: p.peak + r.in.discountRoundoff(tail) - r.roundoff})
		}
		if r.tilt != 0 && limit == *r.tracked && slices.Index(r.in.Limits, limit) == i {
			r.moment += p.mass * r.getTiltFactor(tail)
		}
		if !limit.Kind.IsChance() || !r.counts(limit) {
			continue
		}
		// The memory is never more than what is left of the rule's budget.
		required := r.rule.Budget - r.rule.Allowance(limit.Budget) + r.rule.Ticks(limit.Sign*r.in.discountRoundoff(tail))
		if p.left < required && p.from == p.to {
			r.risks[i] += p.mass
		} else if p.left < required {
			r.risks[i] += r.span(p.from, p.from+min(p.to-p.from, CeilDiv(required-p.left, r.grain)), p.left).mass
		}
	}
}

// getTailIndex returns the memory with which paths go on after the last step of the rule, as in Continued.Update.
func (r *rowWalk) getTailIndex(p rowPlay) int {
	if r.continued != nil && r.continued.Unconstrained != nil && p.from == p.to {
		return 1
	}
	return 0
}

// evaluateTails evaluates the tables that follow the rule, from the states of the current layer.
func (r *rowWalk) evaluateTails(ctx context.Context) error {
	if r.sums == nil {
		return nil
	}
	for index, table := range []*Markov{r.continued.Tail, r.continued.Unconstrained} {
		var start []Weight
		for _, p := range slices.Concat(r.plays[:]...) {
			if r.getTailIndex(p) != index {
				continue
			}
			if len(start) == 0 || start[len(start)-1].Index != int(p.state) {
				start = append(start, Weight{Index: int(p.state)})
			}
			start[len(start)-1].Probability += p.mass
		}
		if len(start) == 0 {
			continue
		}
		var err error
		if r.tailWorst[index], err = r.evaluateTail(ctx, table, start); err != nil {
			return err
		}
	}
	return nil
}

// evaluateTail adds a table's expectations from a start to the sums, and returns its worst totals by path limit and start state.
func (r *rowWalk) evaluateTail(ctx context.Context, table *Markov, start []Weight) ([][]float64, error) {
	in := r.in
	c, err := in.walker(table.Policy(in.Model)).chain(ctx, start)
	if err != nil {
		return nil, err
	}
	if err := c.visit(ctx, func(choice int, times float64) { r.sums.count(choice, r.weight*times) }); err != nil {
		return nil, err
	}
	worst := make([][]float64, len(in.Limits))
	for i, limit := range in.Limits {
		if limit.Kind == KindExpected {
			continue
		}
		bySituation, err := c.worstTotals(ctx, limit)
		if err != nil {
			return nil, err
		}
		worst[i] = make([]float64, in.Model.States.Len())
		for k, s := range start {
			worst[i][s.Index] = bySituation[c.start[k].Index]
		}
	}
	return worst, nil
}
