package exact

import (
	"math"
	"math/big"
)

// maxWarmStartSweeps limits the value iteration of warmStartPolicy.
const maxWarmStartSweeps = 1000

// warmStartPolicy sets the policy by Gauss–Seidel value iteration in float64, which saves most factorizations of a large model.
func (p *Planner) warmStartPolicy(weights []*big.Float) error {
	type roundedRow struct {
		reward        float64
		successors    []int
		probabilities []float64
	}
	roundedRows := make([][]roundedRow, len(p.nodes))
	for node, rows := range p.choices {
		for _, row := range rows {
			rounded := roundedRow{reward: toFloat(p.computeDot(weights, row.amounts))}
			for _, successor := range row.successors {
				rounded.successors = append(rounded.successors, successor.index)
				rounded.probabilities = append(rounded.probabilities, toFloat(successor.value))
			}
			roundedRows[node] = append(roundedRows[node], rounded)
		}
	}
	values := make([]float64, len(p.nodes))
	for sweep := range min(len(p.nodes), maxWarmStartSweeps) {
		for node := range p.nodes {
			if sweep%2 == 0 {
				node = len(p.nodes) - 1 - node
			}
			best := math.Inf(-1)
			for position, row := range roundedRows[node] {
				value := row.reward
				for index, successor := range row.successors {
					value += row.probabilities[index] * values[successor]
				}
				if value > best {
					best, p.policy[node] = value, position
				}
			}
			values[node] = best
		}
	}
	return p.makePolicyProper()
}
