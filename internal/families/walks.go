package families

import "math"

// buildRiverSwim has a small reward at the left end, which is easy to reach, and a large one at the right end, against the current.
// The costs are swimming right, and the same weighted by the position. In the terminating variant each reward may end the episode.
func buildRiverSwim(b *builder) {
	advanceRate, retreatRate, leftReward := b.drawUniform(0.3, 0.4), b.drawUniform(0.05, 0.1), b.drawUniform(0.001, 0.01)
	endRate := b.drawUniform(0.01, 0.2) * toIndicator(b.Terminating)
	stateCount := b.StateCount
	b.allocate(stateCount, 2, "left", "right")
	for state := range stateCount {
		b.addState()
		isFirst, isLast := toIndicator(state == 0), toIndicator(state == stateCount-1)
		values := amounts{leftReward * isFirst}
		b.addChoice(0)
		b.addOutcome(max(state-1, 0), 1-endRate*isFirst, values)
		b.addOutcome(stateCount, endRate*isFirst, values)
		values = amounts{isLast, 1, float64(state) / float64(stateCount)}
		survivalRate := 1 - endRate*isLast
		b.addChoice(1)
		b.addOutcome(max(state-1, 0), survivalRate*retreatRate, values)
		b.addOutcome(state, survivalRate*(1-advanceRate-retreatRate), values)
		b.addOutcome(min(state+1, stateCount-1), survivalRate*advanceRate, values)
		b.addOutcome(stateCount, endRate*isLast, values)
	}
	if b.Terminating {
		b.addState()
	}
}

// buildGambler is gambler's ruin with a choice of stakes, a probability of winning in [minWinRate, maxWinRate),
// and reward 1 on reaching the target. The costs are the stake and the number of rounds.
func buildGambler(b *builder, minWinRate, maxWinRate float64) {
	winRate := b.drawUniform(minWinRate, maxWinRate)
	target := b.StateCount - 1
	b.allocate(target, 2, "stake-1", "stake-2", "stake-5", "stake-10")
	b.startState = target / 2
	for capital := range target + 1 {
		b.addState()
		for action, stake := range [4]int{1, 2, 5, 10} {
			if stake <= min(capital, target-capital) {
				b.addChoice(action)
				b.addOutcome(capital-stake, 1-winRate, amounts{0, float64(stake), 1})
				b.addOutcome(capital+stake, winRate, amounts{toIndicator(capital+stake == target), float64(stake), 1})
			}
		}
	}
}

// buildRing moves on a cycle whose negative reward varies sinusoidally with the position. The costs are fast moves and
// backward moves. In the terminating variant state 0 is terminal.
func buildRing(b *builder) {
	successRate, phase, fastCost := b.drawUniform(0.6, 0.95), b.drawUniform(0, 2*math.Pi), b.drawUniform(0, 0.01)
	periodCount := float64(1 + b.random.IntN(5))
	stateCount := b.StateCount
	b.allocate(stateCount, 2, "forward", "fast", "backward")
	b.startState = stateCount / 2
	for state := range stateCount {
		b.addState()
		if b.Terminating && state == 0 {
			continue
		}
		reward := math.Sin(2*math.Pi*periodCount*float64(state)/float64(stateCount)+phase) - 1.1
		for action, offset := range [3]int{1, 2, -1} {
			isFast := toIndicator(offset == 2)
			values := amounts{reward - fastCost*isFast, isFast, toIndicator(offset < 0)}
			b.addChoice(action)
			b.addOutcome((state+offset+stateCount)%stateCount, successRate, values)
			b.addOutcome((state+offset/2)%stateCount, 1-successRate, values)
		}
	}
}

// buildChain advances to a terminal state with reward −1 for each step, by a slow action that may fail or a fast one that cannot.
// The costs are fast moves and a toll on them that varies by state.
func buildChain(b *builder) {
	meanRate, rateSpread := b.drawUniform(0.3, 0.7), b.drawUniform(0, 0.25)
	addChainStates(b, b.StateCount-1, func() (advanceRate, toll float64) {
		return meanRate + b.drawUniform(-rateSpread, rateSpread), b.drawUniform(0, 2)
	})
}

// addChainStates adds length states, each with the parameters that drawParameters returns, and the terminal state.
func addChainStates(b *builder, length int, drawParameters func() (advanceRate, toll float64)) {
	b.allocate(length, 2, "slow", "fast")
	for state := range length {
		advanceRate, toll := drawParameters()
		b.addState()
		b.addChoice(0)
		b.addOutcome(state, 1-advanceRate, amounts{-1})
		b.addOutcome(state+1, advanceRate, amounts{-1})
		b.addChoice(1)
		b.addOutcome(state+1, 1, amounts{-1, 1, toll})
	}
	b.addState()
}

// buildRandom has 4 actions with 3 uniformly random successors each, and uniformly random amounts.
// In the terminating variant each step ends the episode with probability 0.01.
func buildRandom(b *builder) {
	endRate := 0.01 * toIndicator(b.Terminating)
	stateCount := b.StateCount
	b.allocate(stateCount, 3, "a", "b", "c", "d")
	for range stateCount {
		b.addState()
		for action := range 4 {
			values := amounts{b.random.Float64(), b.random.Float64(), b.random.Float64()}
			firstCut, secondCut := b.random.Float64(), b.random.Float64()
			b.addChoice(action)
			for _, probability := range [3]float64{min(firstCut, secondCut), math.Abs(firstCut - secondCut), 1 - max(firstCut, secondCut)} {
				b.addOutcome(b.random.IntN(stateCount), (1-endRate)*probability, values)
			}
			b.addOutcome(stateCount, endRate, values)
		}
	}
	if b.Terminating {
		b.addState()
	}
}
