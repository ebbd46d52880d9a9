package interior

import (
	"math"

	"github.com/crlkit/lab/internal/dense"
)

// constraint is a budget on the total of a cost.
type constraint struct {
	budget       float64
	amounts      []float64 // by source, from the first nonzero amount to the last
	offset       int       // the source of amounts[0]
	nonzeroCount int
	hasNegative  bool
	isDense      bool // it is a row of the dense block, not of the sparse matrix
}

func newConstraints(p *Problem) []constraint {
	// A choice with more costs than this adds a clique to the sparse matrix that is slower to assemble than dense rows.
	const maxSparseCostsPerChoice = 4
	const minDensity = 1.0 / 16
	constraints, nonzeroCount := make([]constraint, len(p.Costs)), 0
	for k, amounts := range p.Costs {
		c := &constraints[k]
		for len(amounts) > 0 && amounts[len(amounts)-1] == 0 {
			amounts = amounts[:len(amounts)-1]
		}
		for c.offset < len(amounts) && amounts[c.offset] == 0 {
			c.offset++
		}
		c.budget, c.amounts = p.Budgets[k], amounts[c.offset:]
		var count int
		var signs uint64
		for _, amount := range c.amounts {
			if bits := math.Float64bits(amount); bits<<1 != 0 {
				count, signs = count+1, signs|bits
			}
		}
		c.nonzeroCount, c.hasNegative = count, signs>>63 != 0
		nonzeroCount += count
	}
	for k := range constraints {
		isCommon := float64(constraints[k].nonzeroCount) > minDensity*float64(len(p.Reward))
		constraints[k].isDense = isCommon && nonzeroCount > maxSparseCostsPerChoice*len(p.Reward)
	}
	return constraints
}

// measureSlack returns the budget less the total under an occupancy by source, and a positive magnitude to which that is relative.
func (c *constraint) measureSlack(occupancy []float64) (slack, magnitude float64) {
	total := dense.Dot(c.amounts, occupancy[c.offset:])
	if c.hasNegative {
		for i, amount := range c.amounts {
			magnitude += math.Abs(amount) * occupancy[c.offset+i]
		}
	}
	return c.budget - total, max(magnitude, total, math.Abs(c.budget), math.SmallestNonzeroFloat64)
}

// sumBySource converts an occupancy by choice to one by source.
func (p *Problem) sumBySource(occupancy []float64) []float64 {
	bySource := make([]float64, len(p.Reward))
	for j, source := range p.Source {
		bySource[source] += occupancy[j]
	}
	return bySource
}
