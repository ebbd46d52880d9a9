package mdp

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/linear"
)

// The errors at which the evaluator stops raising its precision.
const (
	totalTolerance    = 5e-11 // relative to the total: far inside OptimalGap and maxRounding
	absoluteTolerance = 1e-13 // relative to the total of absolute amounts: inside zeroShortfall
	// slackTolerance, relative to the total of absolute amounts, is enough for a constraint that is met with room to spare.
	slackTolerance = 1e-9
)

// forever evaluates a policy without a horizon.
func (w *walker) forever(ctx context.Context, guess Guess) (totals, error) {
	c, err := w.chain(ctx, w.in.Start)
	if err != nil {
		return totals{}, err
	}
	var found totals
	if len(w.in.Limits) == 0 {
		found.value, err = c.totalByValues(ctx, w.in.Reward, w.in.Sign, guess.Values)
	} else {
		found, err = c.totalsByVisits(ctx, guess)
	}
	if err != nil {
		return totals{}, linear.ExplainSingular(err)
	}
	for _, i := range w.in.worstCaseLimits() {
		if found.limits[i], err = c.worstTotal(ctx, w.in.Limits[i]); err != nil {
			return totals{}, err
		}
	}
	return found, nil
}

// getAmounts returns, by situation, sign × a signal's expected amount, and the expected magnitude of that mean.
func (c *chain) getAmounts(signal int, sign float64) (amounts, magnitudes []float64) {
	means := c.in.Means(signal)
	amounts, magnitudes = make([]float64, len(c.situations)), make([]float64, len(c.situations))
	for i := range amounts {
		for _, play := range c.played(i) {
			amount := sign * play.Probability * means[play.Index]
			amounts[i], magnitudes[i] = amounts[i]+amount, magnitudes[i]+math.Abs(amount)
		}
	}
	return amounts, magnitudes
}

// totalByValues solves for the value of sign × a signal from each situation. Its error does not grow with the number of steps.
func (c *chain) totalByValues(ctx context.Context, signal int, sign float64, guess []float64) (e estimate, err error) {
	amounts, magnitudes := c.getAmounts(signal, sign)
	entering := c.getEntering()
	hasBothSigns := !slices.Equal(amounts, magnitudes) && !slices.EqualFunc(amounts, magnitudes, func(a, m float64) bool { return a == -m })
	if hasBothSigns {
		if e.absolute, err = c.solver.EstimateFromBelow(ctx, entering, magnitudes); err != nil {
			return e, err
		}
	}
	getTolerance := func(total float64) float64 { return max(totalTolerance*math.Abs(total), absoluteTolerance*e.absolute) }
	e.total, e.errorBound, err = c.solver.ComputeTotal(ctx, entering, amounts, c.spread(guess), getTolerance)
	e.absolute = max(e.absolute, math.Abs(e.total)-e.errorBound)
	e.errorBound += 2 * epsilon * e.absolute // from mixing the actions' amounts
	return e, err
}

// totalsByVisits finds every total from one solve for the visits, and turns to values for a total that this leaves uncertain.
func (c *chain) totalsByVisits(ctx context.Context, guess Guess) (totals, error) {
	in := c.in
	visits, err := c.boundVisits(ctx, guess.Visits)
	if err != nil && !errors.Is(err, linear.ErrSingular) {
		return totals{}, err
	}
	compute := func(signal int, sign, budget float64, guess []float64) (estimate, error) {
		e := visits.sum(in.Means(signal), sign)
		hasRoom := e.total+e.errorBound < budget && e.errorBound <= slackTolerance*e.absolute
		if hasRoom || e.errorBound <= max(totalTolerance*math.Abs(e.total), absoluteTolerance*e.absolute) {
			return e, nil
		}
		return c.totalByValues(ctx, signal, sign, guess)
	}
	found := totals{limits: make([]measure, len(in.Limits))}
	if found.value, err = compute(in.Reward, in.Sign, math.Inf(-1), guess.Values); err != nil {
		return totals{}, err
	}
	for i, limit := range in.Limits {
		if limit.Kind != KindExpected {
			continue
		}
		e, err := compute(limit.Signal, limit.Sign, limit.Budget, nil)
		if err != nil {
			return totals{}, err
		}
		found.limits[i] = e.toMeasure(ChainRounding(visits.steps, len(c.situations)))
	}
	return found, nil
}

// boundedVisits holds how often each choice is made, with proven bounds on the errors.
type boundedVisits struct {
	choices       []int32
	times, errors []float64
	remainder     float64 // bounds the sum of any errors beyond those listed
	steps         float64
}

// boundVisits solves for the visits. With an error, it returns visits that prove nothing.
func (c *chain) boundVisits(ctx context.Context, guess []float64) (boundedVisits, error) {
	unknown := boundedVisits{remainder: math.Inf(1), steps: math.Inf(1)}
	entering, visits := c.getEntering(), c.spread(guess)
	if err := c.solver.SolveTransposed(ctx, entering, visits, 0); err != nil {
		return unknown, err
	}
	for i, times := range visits {
		visits[i] = max(times, 0)
	}
	errorBounds, remainder, err := c.solver.BoundVisitErrors(ctx, entering, visits)
	if err != nil {
		return unknown, err
	}
	v := boundedVisits{remainder: remainder}
	v.choices, v.times, v.errors = make([]int32, len(c.plays)), make([]float64, len(c.plays)), make([]float64, len(c.plays))
	for i, times := range visits {
		for j := c.firstPlay[i]; j < c.firstPlay[i+1]; j++ {
			play := c.plays[j]
			v.choices[j], v.times[j], v.errors[j] = int32(play.Index), times*play.Probability, errorBounds[i]*play.Probability
		}
	}
	v.steps = floats.Sum(v.times)
	return v, nil
}

// sum returns the total of sign × an amount given by choice.
func (v boundedVisits) sum(amounts []float64, sign float64) estimate {
	if math.IsInf(v.remainder, 1) {
		return estimate{errorBound: math.Inf(1)}
	}
	var total compensated
	var absolute, errorBound, largest float64
	for j, choice := range v.choices {
		amount := amounts[choice]
		total.add(float64(v.times[j] * amount))
		magnitude := math.Abs(amount)
		absolute += v.times[j] * magnitude
		errorBound += v.errors[j] * magnitude
		if magnitude > largest {
			largest = magnitude
		}
	}
	errorBound += v.remainder*largest + 2*epsilon*absolute
	return estimate{sign * total.total(), errorBound, max(0, absolute-errorBound)}
}
