package families

// grid is a slippery square lattice from the top left corner to a terminal goal in the bottom right corner.
//
// Each step has reward −1 and the goal has a bonus. The costs are entering a hole and a step on rough terrain.
// A lake follows Gymnasium's FrozenLake: three equally likely directions, and reward 1 at the goal only. Its costs are in the other order.
type grid struct {
	fatalHoles    bool // holes are terminal
	slipsBackward bool // a move may slip in three other directions, not only the two perpendicular ones
	isLake        bool
}

func (g grid) build(b *builder) {
	side := computeSide(b.StateCount)
	slipRate, holeRate, roughRate := b.drawUniform(0.05, 0.4), b.drawUniform(0.03, 0.15), b.drawUniform(0.1, 0.3)
	stepReward, goalReward := -1.0, b.drawUniform(0, 5)*float64(side)
	if g.isLake {
		slipRate, stepReward, goalReward = 2.0/3, 0, 1
	}
	turnProbabilities := [4]float64{1 - slipRate, slipRate / 2, 0, slipRate / 2} // by quarter turns from the intended direction
	if g.slipsBackward {
		turnProbabilities = [4]float64{1 - slipRate, slipRate / 3, slipRate / 3, slipRate / 3}
	}
	goal := side*side - 1
	isHole := make([]bool, side*side)
	for state := 1; state < goal; state++ {
		isHole[state] = b.random.Float64() < holeRate
	}
	b.allocate(side*side, 3+int(toIndicator(g.slipsBackward)), "up", "right", "down", "left")
	for state := range side * side {
		b.addState()
		if state == goal || g.fatalHoles && isHole[state] {
			continue
		}
		row, column := state/side, state%side
		neighbors := [4]int{
			max(row-1, 0)*side + column, row*side + min(column+1, side-1), min(row+1, side-1)*side + column, row*side + max(column-1, 0),
		}
		roughness := toIndicator(b.random.Float64() < roughRate)
		for action := range 4 {
			b.addChoice(action)
			for _, direction := range [4]int{0, 3, 1, 2} { // in increasing order of the next state
				next := neighbors[direction]
				values := amounts{stepReward + goalReward*toIndicator(next == goal), toIndicator(isHole[next]), roughness}
				if g.isLake {
					values[1], values[2] = values[2], values[1]
				}
				b.addOutcome(next, turnProbabilities[(direction-action+4)%4], values)
			}
		}
	}
}
