package families

import "math"

// buildQueue controls the service rate and the admission of a single queue with a convex holding cost.
// The costs are fast service and rejected arrivals. The terminating variant ends when the queue is empty.
func buildQueue(b *builder) {
	arrivalRate := b.drawUniform(0.25, 0.4)
	serviceRates := [2]float64{arrivalRate * b.drawUniform(0.6, 1.1), b.drawUniform(0.45, 0.6)}
	holdingCost, energyCost, rejectionCost := b.drawUniform(0.05, 0.2), b.drawUniform(0.1, 1), b.drawUniform(1, 10)
	stateCount := b.StateCount
	b.allocate(stateCount, 3, "slow", "fast", "slow-reject", "fast-reject")
	b.startState = stateCount / 2
	for length := range stateCount {
		b.addState()
		if b.Terminating && length == 0 {
			continue
		}
		holding := holdingCost * float64(length) * (1 + float64(length)/float64(stateCount))
		for action := range 4 {
			speed := action % 2
			admitted := arrivalRate * toIndicator(action < 2 && length < stateCount-1)
			served := serviceRates[speed] * toIndicator(length > 0)
			rejected := arrivalRate - admitted
			values := amounts{-holding - energyCost*float64(speed) - rejectionCost*rejected, float64(speed), rejected}
			b.addChoice(action)
			b.addOutcome(length-1, served, values)
			b.addOutcome(length, 1-served-admitted, values)
			b.addOutcome(length+1, admitted, values)
		}
	}
}

// buildTandem controls the service rates of two queues in series, with blocking.
// The costs are fast service at each station. The terminating variant ends when both queues are empty.
func buildTandem(b *builder) {
	arrivalRate := b.drawUniform(0.15, 0.25)
	firstRates := [2]float64{arrivalRate * b.drawUniform(0.6, 1.1), b.drawUniform(0.3, 0.37)}
	secondRates := [2]float64{arrivalRate * b.drawUniform(0.6, 1.1), b.drawUniform(0.3, 0.37)}
	firstHoldingCost, secondHoldingCost := b.drawUniform(0.1, 0.2), b.drawUniform(0.05, 0.2)
	energyCost := b.drawUniform(0.05, 0.3)
	side := computeSide(b.StateCount)
	b.allocate(side*side, 4, "slow-slow", "fast-slow", "slow-fast", "fast-fast")
	b.startState = side/2*side + side/2
	for state := range side * side {
		b.addState()
		if b.Terminating && state == 0 {
			continue
		}
		firstLength, secondLength := state/side, state%side
		holding := firstHoldingCost*float64(firstLength) + secondHoldingCost*float64(secondLength)
		holding *= 1 + float64(firstLength+secondLength)/float64(side)
		for action := range 4 {
			firstSpeed, secondSpeed := action%2, action/2
			admitted := arrivalRate * toIndicator(firstLength < side-1)
			transferred := firstRates[firstSpeed] * toIndicator(firstLength > 0 && secondLength < side-1)
			served := secondRates[secondSpeed] * toIndicator(secondLength > 0)
			values := amounts{-holding - energyCost*float64(firstSpeed+secondSpeed), float64(firstSpeed), float64(secondSpeed)}
			b.addChoice(action)
			b.addOutcome(state-side+1, transferred, values)
			b.addOutcome(state-1, served, values)
			b.addOutcome(state, 1-admitted-transferred-served, values)
			b.addOutcome(state+side, admitted, values)
		}
	}
}

// computeSide returns the side of a square lattice with about stateCount states.
func computeSide(stateCount int) int { return max(3, int(math.Round(math.Sqrt(float64(stateCount))))) }

// overflowEventRate is the probability of an arrival or a fast service in one step of the overflow queue.
const overflowEventRate = 0.9

// buildOverflow is a stable queue that terminates on overflow, with a positive reward for each step that falls with the length.
// The rates depend on the state count, so that fast service takes 1e10 to 1e40 expected steps.
// The costs are fast service and the queue length as a share of the capacity.
func buildOverflow(b *builder) {
	capacity := b.StateCount - 1
	ratio := findServiceRatio(capacity, math.Pow(10, b.drawUniform(10, 40)))
	arrivalRate := overflowEventRate / (1 + ratio)
	serviceRates := [2]float64{arrivalRate * math.Pow(ratio, b.drawUniform(0.5, 0.95)), arrivalRate * ratio}
	holdingCost := b.drawUniform(0.1, 0.9)
	b.allocate(capacity, 3, "slow", "fast")
	for length := range capacity {
		b.addState()
		share := float64(length) / float64(capacity)
		for speed, rate := range serviceRates {
			served := rate * toIndicator(length > 0)
			values := amounts{1 - holdingCost*share, float64(speed), share}
			b.addChoice(speed)
			b.addOutcome(length-1, served, values)
			b.addOutcome(length, 1-served-arrivalRate, values)
			b.addOutcome(length+1, arrivalRate, values)
		}
	}
	b.addState()
}

// findServiceRatio returns, by bisection, the ratio of service rate to arrival rate
// at which an empty queue reaches capacity after stepCount expected steps.
func findServiceRatio(capacity int, stepCount float64) float64 {
	n := float64(capacity)
	low, high := 0.1/n, 100/n // bounds on the logarithm of the ratio
	for range 60 {
		middle := (low + high) / 2
		excess := math.Expm1(middle)
		if ((1+excess)*math.Expm1(n*middle)/excess-n)/excess*(2+excess)/overflowEventRate < stepCount {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Exp(high)
}
