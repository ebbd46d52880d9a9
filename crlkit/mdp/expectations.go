package mdp

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/sparse"
)

// estimate is an expected total with a bound on its error.
type estimate struct {
	total, errorBound float64
	absolute          float64 // at most the expected total of the absolute amounts
}

// maxRounding is the most by which a total that meets a budget may exceed it, relative to its total of absolute amounts.
const maxRounding = 1e-9

// Rounding is the fraction of an expected total of absolute amounts that counts as rounding error, given the expected discounted
// number of steps. A probability that is off in its last digit moves the total by that much for each step taken.
func Rounding(steps float64) float64 { return min(1e-12+16*epsilon*steps, maxRounding/2) }

// ChainRounding is Rounding without a horizon. A total that is collected rarely and far
// from the start is as sensitive as the path there is long, which may be every state reached.
func ChainRounding(steps float64, stateCount int) float64 {
	return Rounding(steps + 32*float64(stateCount))
}

// toMeasure compares the safe end of the error interval with a budget, given the fraction that counts as rounding error.
func (e estimate) toMeasure(rounding float64) measure {
	allowance := min(rounding*e.absolute+2*e.errorBound, maxRounding*e.absolute)
	return measure{e.total, e.total + e.errorBound - allowance}
}

// expectations sums the reward and the expectation limits over the visits to choices within a horizon.
type expectations struct {
	in      *Instance
	steps   float64
	tracked []expectation // the reward, then the limits

	massError float64 // bounds the relative error of the probabilities counted at the current step
}

type expectation struct {
	limit    int
	means    []float64
	sum      compensated
	absolute float64
	roundoff float64
}

func (in *Instance) expectations() *expectations {
	e := &expectations{in: in, tracked: []expectation{{means: in.Means(in.Reward)}}}
	e.massError = 4 * epsilon
	for i, limit := range in.Limits {
		if limit.Kind == KindExpected {
			e.tracked = append(e.tracked, expectation{limit: i, means: in.Means(limit.Signal)})
		}
	}
	return e
}

// advance accounts for one step of a forward pass, which adds up to additionCount rounded terms to a probability.
// No term is negative, so relative errors only add up. The products and the action probabilities make four more roundings.
func (e *expectations) advance(additionCount int) {
	in := e.in
	in.rowSumOnce.Do(func() { in.rowSumError = in.Model.getRowSumError() })
	e.massError += float64(additionCount+4)*epsilon/2 + in.rowSumError
}

func (e *expectations) count(choice int, times float64) {
	e.steps += times
	for i := range e.tracked {
		t := &e.tracked[i]
		amount := times * t.means[choice]
		t.sum.add(amount)
		t.absolute += math.Abs(amount)
		t.roundoff += e.massError * math.Abs(amount)
	}
}

// countAll is count for one step's choices.
func (e *expectations) countAll(choices []int32, times []float64) {
	e.steps += floats.Sum(times)
	for i := range e.tracked {
		t := &e.tracked[i]
		sum, absolute := sparse.Sums(choices, times, t.means)
		t.sum.add(sum)
		t.absolute += absolute
		t.roundoff += (e.massError + sparse.GetSumsError(len(choices))) * absolute
	}
}

func (e *expectations) totals() totals {
	getEstimate := func(t expectation, sign float64) estimate {
		return estimate{sign * t.sum.total(), t.roundoff, t.absolute}
	}
	sums := totals{value: getEstimate(e.tracked[0], e.in.Sign), limits: make([]measure, len(e.in.Limits))}
	for _, t := range e.tracked[1:] {
		sums.limits[t.limit] = getEstimate(t, e.in.Limits[t.limit].Sign).toMeasure(Rounding(e.steps))
	}
	return sums
}

// compensated is a sum whose error does not grow with the number of terms.
type compensated struct{ sum, lost float64 }

func (c *compensated) add(x float64) {
	sum := c.sum + x
	taken := sum - c.sum
	c.sum, c.lost = sum, c.lost+(c.sum-(sum-taken))+(x-taken)
}

func (c *compensated) total() float64 { return c.sum + c.lost }
