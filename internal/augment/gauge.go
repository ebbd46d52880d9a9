package augment

import (
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/arrays"
)

const epsilon = 0x1p-52

// Where amounts have no common unit, a tick is 2^−bits of the range of the totals.
const (
	FineBits   = 58 // below the rounding error of a total, and no sum overflows
	CoarseBits = 50 // leaves room in a memory for the index of a rule in an mdp.RuleMixture
)

// newGauge returns the coarsest gauge that counts exactly every total that matters to a budget.
// Amounts that cannot be collected, and those so large that they decide the limit at once, do not affect it.
func newGauge(in *mdp.Instance, limit mdp.Limit, budget float64, bits int) mdp.Gauge {
	g := mdp.Gauge{Signal: limit.Signal, Sign: limit.Sign}
	amounts := append(listReachableAmounts(in, limit.Signal), 0)
	steps := min(float64(in.Horizon), 1/(1-in.Discount))
	fall, rise := -steps*slices.Min(amounts), steps*slices.Max(amounts)
	if limit.Sign < 0 {
		fall, rise = rise, fall
	}
	// A refund of more than this covers all other costs, even after it is rounded to the unit.
	maxRefund := 2 * (rise + max(0, -budget))
	span := min(fall, maxRefund) + max(0, min(budget, rise))
	if in.Discount == 1 || span == 0 {
		g.Unit, g.Whole = arrays.FindDecimalUnit(amounts, span)
	}
	if !g.Whole {
		_, exponent := math.Frexp(span)
		g.Unit = math.Ldexp(1, max(exponent-bits, -1022))
	}
	return g
}

// listReachableAmounts returns a signal's amounts on the outcomes of the states that the start can reach.
func listReachableAmounts(in *mdp.Instance, signal int) []float64 {
	m, isReachable := in.Model, FindReachable(in)
	amounts := make([]float64, 0, len(m.Next)+1)
	for node := range len(m.FirstChoice) - 1 {
		if _, state := m.NodeAt(node); isReachable[state] {
			amounts = append(amounts, m.Amounts[signal][m.FirstOutcome[m.FirstChoice[node]]:m.FirstOutcome[m.FirstChoice[node+1]]]...)
		}
	}
	return amounts
}

// findLargeAmount returns the greatest magnitude of a limit's reachable amounts, other than outliers such as penalties.
func findLargeAmount(in *mdp.Instance, limit mdp.Limit) float64 {
	const outlierRatio = 1000 // to the lower quartile of the magnitudes above 0
	magnitudes := slices.DeleteFunc(listReachableAmounts(in, limit.Signal), func(amount float64) bool { return amount == 0 })
	if len(magnitudes) == 0 {
		return 0
	}
	for i, amount := range magnitudes {
		magnitudes[i] = math.Abs(amount)
	}
	slices.Sort(magnitudes)
	count, _ := slices.BinarySearch(magnitudes, outlierRatio*magnitudes[len(magnitudes)/4])
	return magnitudes[count-1]
}

// FindReachable returns, by state, whether some path leads to it from the start, with the dynamics of any step.
func FindReachable(in *mdp.Instance) []bool {
	m := in.Model
	isReachable, queue := make([]bool, m.States.Len()), in.StartStates()
	for _, state := range queue {
		isReachable[state] = true
	}
	steppedNodes := map[int32][]int{}
	for i, at := range m.Stepped {
		steppedNodes[at.State] = append(steppedNodes[at.State], m.States.Len()+i)
	}
	visit := func(node int) {
		for _, next := range m.Next[m.FirstOutcome[m.FirstChoice[node]]:m.FirstOutcome[m.FirstChoice[node+1]]] {
			if !isReachable[next] {
				isReachable[next], queue = true, append(queue, next)
			}
		}
	}
	for i := 0; i < len(queue); i++ {
		visit(int(queue[i]))
		for _, node := range steppedNodes[queue[i]] {
			visit(node)
		}
	}
	return isReachable
}
