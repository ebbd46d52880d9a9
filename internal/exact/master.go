package exact

import (
	"math/big"
	"slices"
)

// column is a variable of the master program.
type column struct {
	objective *big.Float
	// coefficients holds the excess over each budget, then the convexity coefficient: 1 for a policy, 0 for a ray or a slack.
	coefficients []*big.Float
	isRay        bool
}

// artificial is the index of the column that phase 1 drives to 0.
const artificial = 0

// master maximizes over convex combinations of policies plus multiples of rays, subject to a total excess of at most 0
// over each budget. It is the revised simplex method with an explicit basis inverse.
type master struct {
	accumulator
	columns    []column
	basis      []int
	inverse    [][]*big.Float // its last column is the basic solution
	pivotCount int            // since invertBasis
}

// newMaster returns a master whose only solution is the artificial column, with slack scales[i] in constraint i.
func newMaster(scales []float64) *master {
	last := len(scales)
	m := &master{columns: []column{{objective: newNumber(0), coefficients: newVector(last + 1)}}, basis: []int{artificial}}
	m.columns[artificial].coefficients[last].SetInt64(1)
	for row, scale := range scales {
		slack := column{objective: newNumber(0), coefficients: newVector(last + 1)}
		slack.coefficients[row].SetInt64(1)
		m.columns[artificial].coefficients[row].SetFloat64(-scale)
		m.basis = append(m.basis, len(m.columns))
		m.columns = append(m.columns, slack)
	}
	m.invertBasis()
	return m
}

// invertBasis recomputes the inverse with partial pivoting, which removes the rounding error that pivots accumulate.
func (m *master) invertBasis() {
	indices := m.basis
	m.basis, m.inverse, m.pivotCount = slices.Repeat([]int{-1}, len(indices)), nil, 0
	for row := range indices {
		m.inverse = append(m.inverse, newVector(len(indices)))
		m.inverse[row][row].SetInt64(1)
	}
	for _, index := range indices {
		direction := m.computeDirection(index)
		largest := -1
		for row, value := range direction {
			if m.basis[row] < 0 && (largest < 0 || getExponent(value) > getExponent(direction[largest])) {
				largest = row
			}
		}
		m.pivotOn(largest, index, direction)
	}
}

// getWeight returns the value of the variable that is basic in row.
func (m *master) getWeight(row int) *big.Float { return m.inverse[row][len(m.basis)-1] }

// isFeasible reports whether phase 1 is complete.
func (m *master) isFeasible() bool {
	row := slices.Index(m.basis, artificial)
	return row < 0 || m.getWeight(row).Sign() == 0
}

// usesRay reports whether a ray has a positive weight.
func (m *master) usesRay() bool {
	for row, index := range m.basis {
		if m.columns[index].isRay && m.getWeight(row).Sign() > 0 {
			return true
		}
	}
	return false
}

// computeDuals returns the duals of the current phase. The last one is the objective value.
func (m *master) computeDuals() []*big.Float {
	duals := newVector(len(m.basis))
	isFeasible := m.isFeasible()
	for row, index := range m.basis {
		objective := m.columns[index].objective
		if !isFeasible {
			objective = newNumber(0)
			if index == artificial {
				objective.SetInt64(-1)
			}
		}
		for other, dual := range duals {
			m.addProduct(dual, objective, m.inverse[row][other])
		}
	}
	return duals
}

// optimize pivots to an optimal basis, and reports whether it pivoted at all.
func (m *master) optimize() (hasPivoted bool, err error) {
	for stallCount, previous := 0, newNumber(0); ; hasPivoted = true {
		duals := m.computeDuals()
		stallCount++
		if value := duals[len(duals)-1]; value.Cmp(previous) != 0 {
			stallCount, previous = 0, value
		}
		entering := m.findEntering(duals, stallCount > len(m.basis))
		if entering < 0 {
			return hasPivoted, nil
		}
		if err := m.enterColumn(entering); err != nil {
			return true, err
		}
	}
}

// findEntering returns the column with the most negative reduced cost at duals, or −1 if none is negative.
// With usesBland it returns the first negative one, which prevents cycling.
func (m *master) findEntering(duals []*big.Float, usesBland bool) int {
	objectiveFactor := newNumber(0)
	if m.isFeasible() {
		objectiveFactor.SetInt64(-1)
	}
	entering, leastCost := -1, newNumber(0)
	for index, candidate := range m.columns {
		if index == artificial || slices.Contains(m.basis, index) {
			continue
		}
		reducedCost := m.computeDot(duals, candidate.coefficients)
		m.addProduct(reducedCost, objectiveFactor, candidate.objective)
		if reducedCost.Cmp(leastCost) < 0 {
			entering, leastCost = index, reducedCost
			if usesBland {
				break
			}
		}
	}
	return entering
}

// enterColumn makes column entering basic.
func (m *master) enterColumn(entering int) error {
	direction := m.computeDirection(entering)
	leaving := -1
	var leastRatio *big.Float
	for row, index := range m.basis {
		mustStayZero := index == artificial && m.isFeasible()
		if direction[row].Sign() > 0 || mustStayZero && direction[row].Sign() < 0 {
			ratio := divide(m.getWeight(row), direction[row])
			if leaving < 0 || ratio.Cmp(leastRatio) < 0 || ratio.Cmp(leastRatio) == 0 && index < m.basis[leaving] {
				leaving, leastRatio = row, ratio
			}
		}
	}
	if leaving < 0 {
		return ErrUnbounded
	}
	m.pivotOn(leaving, entering, direction)
	if m.pivotCount++; m.pivotCount > len(m.basis) {
		m.invertBasis()
	}
	return nil
}

// computeDirection returns the product of the inverse and column index.
func (m *master) computeDirection(index int) []*big.Float {
	direction := make([]*big.Float, len(m.basis))
	for row := range direction {
		direction[row] = m.computeDot(m.inverse[row], m.columns[index].coefficients)
	}
	return direction
}

// pivotOn makes column entering basic in row leaving. It overwrites direction, which is computeDirection(entering).
func (m *master) pivotOn(leaving, entering int, direction []*big.Float) {
	m.basis[leaving] = entering
	for _, value := range m.inverse[leaving] {
		value.Quo(value, direction[leaving])
	}
	for row, factor := range direction {
		if row != leaving {
			factor.Neg(factor)
			for other, value := range m.inverse[row] {
				m.addProduct(value, factor, m.inverse[leaving][other])
			}
		}
	}
}
