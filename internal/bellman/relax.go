package bellman

import (
	"math"
	"slices"

	"github.com/crlkit/lab/internal/parallel"
)

// sweepBlock is the number of consecutive nodes that a later sweep visits or skips together.
const sweepBlock = 32

// relax sweeps in place, back and forth along the graph, and describes the changes that it made.
// Plain iteration would move a distant reward's pull by one node for each linear solve.
func (p *Planner) relax(reward []float64) (step Step) {
	const maxSweeps, feedbackPause = 8, 4
	if p.order == nil {
		p.order = p.sweepOrder()
	}
	isActive := slices.Repeat([]bool{true}, parallel.Pieces(len(p.order), sweepBlock))
	isTraveling := true
	for pass := 0; pass < maxSweeps && isTraveling; pass++ {
		before := step.Changed
		p.sweepActiveBlocks(reward, isActive, pass%2 == 1, &step)
		isTraveling = step.Changed > before
		if pass == 0 && len(p.phases) > 1 {
			isActive, isTraveling = slices.Repeat([]bool{true}, len(isActive)), isTraveling || p.lastChanged > 0
		}
	}
	if step.Changed > 0 && p.feedbackDelay <= 0 && len(p.phases) == 1 && !p.phases[0].Minimize {
		before := step.Changed
		p.sweepWithFeedback(reward, &step)
		if 2*(step.Changed-before) < before { // no front is traveling, so it is not worth its cost for a while
			p.feedbackDelay = feedbackPause
		}
	}
	p.feedbackDelay--
	p.written = p.written && step.Changed == 0
	return step
}

// sweepActiveBlocks backs up the active blocks of nodes, and each block that follows a change.
// It leaves active the blocks in which a choice changed, and those just before.
func (p *Planner) sweepActiveBlocks(reward []float64, isActive []bool, backward bool, step *Step) {
	sweep := Sweep{Graph: p.graph, Reward: reward, Discount: p.discount}
	follow, previous := false, -1
	for block := range isActive {
		if backward {
			block = len(isActive) - 1 - block
		}
		before := step.Changed
		nodes := p.order[block*sweepBlock : min((block+1)*sweepBlock, len(p.order))]
		for i := 0; i < len(nodes) && (follow || isActive[block]); i++ {
			node := int(nodes[i])
			if backward {
				node = int(nodes[len(nodes)-1-i])
			}
			if len(p.phases) > 1 {
				p.aim(&sweep, node)
			}
			value, position := sweep.Best(node, p.Value)
			if position != p.Choice[node] || p.out != nil {
				value = p.choose(&sweep, node, p.Value, value, position, step)
			}
			if math.Abs(value) < 1e-280 {
				value = 0 // subnormal arithmetic is slow
			}
			p.Value[node] = value
		}
		follow = step.Changed > before
		if isActive[block] = follow; follow && previous >= 0 {
			isActive[previous] = true
		}
		previous = block
	}
}

// aim sets a sweep to the phase of a node.
func (p *Planner) aim(sweep *Sweep, node int) {
	for _, phase := range p.phases {
		if phase.Lo <= node && node < phase.Hi {
			sweep.Discount, sweep.Minimize = p.discountIn(phase), phase.Minimize
			return
		}
	}
}

// sweepOrder returns the nodes along the graph, or none if all are a few steps apart:
// values then have no way to travel, and such an order only misses the cache.
func (p *Planner) sweepOrder() []int32 {
	links := p.graph.Digraph()
	if len(p.Choice) > 1<<12 && len(p.phases) == 1 && links.IsExpander() {
		return []int32{}
	}
	return links.Postorder(nil)
}
