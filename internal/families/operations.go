package families

import "math"

// buildInventory orders or marks down a product with binomial demand and lost sales. The costs are the units handled (ordered, or
// sold at full price) and the stock as a share of the capacity. In the terminating variant each step may discontinue the product.
func buildInventory(b *builder) {
	const maxDemand = 3
	purchaseRate := b.drawUniform(0.3, 0.6)
	price, unitCost, orderCost := b.drawUniform(3, 5), b.drawUniform(1, 2), b.drawUniform(0.5, 2)
	holdingCost := b.drawUniform(0.5, 3)
	endRate := b.drawUniform(0.001, 0.02) * toIndicator(b.Terminating)
	actions := []struct {
		orderSize           int
		price, purchaseRate float64
	}{{0, price, purchaseRate}, {2, price, purchaseRate}, {5, price, purchaseRate}, {0, 0.5 * price, 1.5 * purchaseRate}}
	stateCount := b.StateCount
	b.allocate(stateCount, maxDemand+2, "hold", "order-2", "order-5", "markdown")
	for stock := range stateCount {
		b.addState()
		share := float64(stock) / float64(stateCount)
		for index, action := range actions {
			available := stock + action.orderSize
			if available >= stateCount {
				continue
			}
			expense := holdingCost*share + unitCost*float64(action.orderSize) + orderCost*toIndicator(action.orderSize > 0)
			p, q := action.purchaseRate, 1-action.purchaseRate
			b.addChoice(index)
			for demand, probability := range [maxDemand + 1]float64{q * q * q, 3 * p * q * q, 3 * p * p * q, p * p * p} {
				sold := min(demand, available)
				handled := float64(action.orderSize) + float64(sold)*toIndicator(action.price == price)
				b.addOutcome(available-sold, (1-endRate)*probability, amounts{action.price*float64(sold) - expense, handled, share})
			}
			b.addOutcome(stateCount, endRate, amounts{-expense, float64(action.orderSize), share})
		}
	}
	if b.Terminating {
		b.addState()
	}
}

// buildMachine operates, services or replaces a machine whose operating cost grows with its wear level. The costs are the downtime
// and the defect rate. In the terminating variant each replacement may retire the machine.
func buildMachine(b *builder) {
	wearRate, serviceRate := b.drawUniform(0.3, 0.8), b.drawUniform(0.5, 0.9)
	wearCost, serviceCost, replacementCost := b.drawUniform(1, 3), b.drawUniform(0.2, 1), b.drawUniform(10, 50)
	endRate := b.drawUniform(0.05, 0.5) * toIndicator(b.Terminating)
	stateCount := b.StateCount
	b.allocate(stateCount, 2, "operate", "service", "replace")
	for wear := range stateCount {
		b.addState()
		share := float64(wear) / float64(stateCount)
		operatingCost := 0.1 + wearCost*share
		if wear < stateCount-1 {
			values := amounts{-operatingCost, 0, share * share}
			b.addChoice(0)
			b.addOutcome(wear, 1-wearRate, values)
			b.addOutcome(wear+1, wearRate, values)
		}
		if wear > 0 {
			values := amounts{-operatingCost - serviceCost, 0.1, 0}
			b.addChoice(1)
			b.addOutcome(wear-1, serviceRate, values)
			b.addOutcome(wear, 1-serviceRate, values)
		}
		b.addChoice(2)
		b.addOutcome(0, 1-endRate, amounts{-replacementCost, 1, 0})
		b.addOutcome(stateCount, endRate, amounts{-replacementCost, 1, 0})
	}
	if b.Terminating {
		b.addState()
	}
}

// buildStorage trades stored energy at hourly prices over a 24-hour cycle, with random solar input and load. The chain is periodic.
// The costs are the energy sold and the energy bought. In the terminating variant each midnight may end the contract.
func buildStorage(b *builder) {
	const hourCount = 24
	amplitude, phase, efficiency := b.drawUniform(0.3, 0.7), b.drawUniform(0, 2*math.Pi), b.drawUniform(0.8, 0.95)
	peakSolarRate, loadRate, holdingCost := b.drawUniform(0.3, 0.6), b.drawUniform(0.1, 0.3), b.drawUniform(0.01, 0.1)
	midnightEndRate := b.drawUniform(0.01, 0.2) * toIndicator(b.Terminating)
	levelCount := max(2, b.StateCount/hourCount)
	stateCount := levelCount * hourCount
	b.allocate(stateCount, 4, "discharge", "idle", "charge")
	b.startState = levelCount / 2 * hourCount
	for state := range stateCount {
		b.addState()
		level, hour := state/hourCount, state%hourCount
		angle := 2 * math.Pi * float64(hour) / hourCount
		price := 1 + amplitude*math.Sin(angle+phase)
		solarRate := peakSolarRate * max(0, -math.Cos(angle))
		endRate := midnightEndRate * toIndicator(hour == hourCount-1)
		for action := range 3 {
			traded := level + action - 1
			if traded < 0 || traded >= levelCount {
				continue
			}
			sold, bought := toIndicator(action == 0), toIndicator(action == 2)
			values := amounts{price*(efficiency*sold-bought) - holdingCost*float64(level)/float64(levelCount), sold, bought}
			b.addChoice(action)
			for offset, probability := range [3]float64{loadRate, 1 - loadRate - solarRate, solarRate} {
				nextLevel := min(max(traded+offset-1, 0), levelCount-1)
				b.addOutcome(nextLevel*hourCount+(hour+1)%hourCount, (1-endRate)*probability, values)
			}
			b.addOutcome(stateCount, endRate, values)
		}
	}
	if b.Terminating {
		b.addState()
	}
}
