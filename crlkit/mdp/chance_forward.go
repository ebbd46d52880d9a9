package mdp

import (
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/internal/vector"
)

const (
	minNodeCount  = 16 // for each situation
	maxLayerBytes = 128 << 20
	nodeBytes     = 128 // three numbers in each of two layers, with room to grow and the buffer that this replaces
	pathBytes     = 512 // a row of its own, with its index and transition, in growing slices
	// maxUnrolledCount limits the transitions of a pass without a horizon. What is undecided by then counts as a violation.
	maxUnrolledCount = 300_000_000
	// minRelativeSpacing keeps the nodes from resolving the rounding error of a total.
	minRelativeSpacing = 0x1p-40
)

// survivalRow bounds, from above, the probability of being in one situation with a running total of at least x.
// A path that has violated the limit counts as having an infinite total.
type survivalRow struct {
	state, memory int
	totals        interval // of the paths that have not violated the limit
	mass          float64
	// nodes holds the bound for x > totals.high, then for x = totals.high − i × spacing with i = 0, 1, …, down to totals.low.
	// The last is repeated for all lower x: a path with a lower total is sure to satisfy the limit, if there is any.
	nodes         []float64
	slopes, lifts []float64 // as vector.FitAbove sets them
}

type survivalTransition struct {
	from, to          int32
	probability, cost float64
}

// riskBound is an upper bound on a risk. It is at most the true risk for a budget that is lower by drift, which is 0 if it is exact.
type riskBound struct{ risk, drift float64 }

// survivalPass propagates the distribution of the running total, one step at a time.
type survivalPass struct {
	*riskEvaluator
	nodeCount   float64 // the most in one row; 0 gives each distinct total its own row
	spacing     float64
	rows, next  []survivalRow
	transitions []survivalTransition
	situations  *index
	variants    map[[2]uint64]int // numbers the pairs of memory and total, if nodeCount is 0
	buffers     [2][]float64
	ones        []float64
	violated    compensated // the probability of a violation on the paths that have no row any more
	risk        interval    // the same on those that have one, if no undecided path violates the limit and if all do
	drift       float64
}

// propagate returns an upper bound on the risk. The error is errTooManyPaths after maxTransitionCount transitions.
func (e *riskEvaluator) propagate(ctx context.Context, nodeCount float64, maxTransitionCount int) (riskBound, error) {
	p := &survivalPass{riskEvaluator: e, nodeCount: nodeCount, situations: newIndex(e.in.Model.States.Len()), variants: map[[2]uint64]int{}}
	p.rows = []survivalRow{{mass: 1, nodes: []float64{0, 1, 1}, slopes: make([]float64, 3), lifts: make([]float64, 3)}}
	e.begin(e.in.Start, func(state, memory int, probability float64) { p.addTransition(0, state, memory, probability, 0) })
	precision := riskTolerance / 16
	if nodeCount > 0 {
		precision = 1 / (nodeCount * nodeCount)
	}
	unrolledCount := maxUnrolledCount
	if e.transitionCount > 100*maxUnrolledCount { // the limit would end the pass long before the discount decides any path
		unrolledCount /= 100
	}
	for step, policyStep, count := 1, 1, 0; ; step, policyStep = step+1, e.after(policyStep) {
		count += len(p.transitions)
		weight := e.in.Weight(step)
		p.advance(step, policyStep, weight)
		risk := p.violated.total() + p.risk.high
		undecided := p.risk.high - p.risk.low
		isVerdictOpen := measureRisk(risk).least > e.limit.Risk && risk-undecided <= e.limit.Risk && undecided > riskTolerance/16*risk
		isSettled := undecided <= precision*risk && !isVerdictOpen
		if len(p.rows) == 0 || e.in.Horizon == 0 && (isSettled || count > unrolledCount || weight < leastMass) {
			return riskBound{risk, p.drift}, nil
		}
		for from := range p.rows {
			if from%1024 == 0 && ctx.Err() != nil {
				return riskBound{}, ctx.Err()
			}
			if count+len(p.transitions) > maxTransitionCount {
				return riskBound{}, errTooManyPaths
			}
			if err := p.expand(from, policyStep, weight); err != nil {
				return riskBound{}, err
			}
		}
	}
}

// expand adds the transitions that the policy makes from a row.
func (p *survivalPass) expand(from, policyStep int, weight float64) error {
	m, at := p.in.Model, Situation{policyStep, p.rows[from].state, p.rows[from].memory}
	first, actions, err := p.act(at)
	for _, a := range actions {
		for o, hi := m.Outcomes(first + a.Index); o < hi; o++ {
			p.addTransition(from, int(m.Next[o]), p.update(at, a.Index, o), a.Probability*m.Prob[o], weight*p.amounts[o])
		}
	}
	return err
}

// addCost returns the least that a sum could be without rounding error.
func (p *survivalPass) addCost(total, cost float64) float64 {
	if p.isWhole {
		return total + cost
	}
	return measure{least: total}.plus(cost).least
}

func (p *survivalPass) addTransition(from, state, memory int, probability, cost float64) {
	source, key := &p.rows[from], memory
	totals := interval{p.addCost(source.totals.low, cost), p.addCost(source.totals.high, cost)}
	if p.nodeCount == 0 {
		// Dropping the last bits merges sums of the same amounts in another order.
		variant := [2]uint64{uint64(memory), math.Float64bits(totals.high+0) &^ 0x3ff}
		if key = p.variants[variant]; key == 0 {
			key = len(p.variants) + 1
			p.variants[variant] = key
		}
	}
	to, isNew := p.situations.find(int32(state), key)
	if isNew {
		p.next = append(p.next, survivalRow{state: state, memory: memory, totals: totals})
	}
	target := &p.next[to]
	target.totals = interval{min(target.totals.low, totals.low), max(target.totals.high, totals.high)}
	target.mass += max(probability*source.mass, leastMass)
	p.transitions = append(p.transitions, survivalTransition{int32(from), to, probability, cost})
}

// advance applies the transitions, and keeps the rows that have undecided paths.
func (p *survivalPass) advance(step, policyStep int, weight float64) {
	var width, magnitude float64
	isDecided := make([]bool, len(p.next))
	for i := range p.next {
		row := &p.next[i]
		undecided := p.getUndecidedRange(step, weight, Situation{policyStep, row.state, row.memory})
		isDecided[i] = row.totals.low > undecided.high || min(row.totals.high, undecided.high) <= undecided.low
		row.totals.high = min(row.totals.high, undecided.high)
		row.totals.low = min(max(row.totals.low, undecided.low), row.totals.high)
		if !isDecided[i] {
			width, magnitude = max(width, row.totals.high-row.totals.low), max(magnitude, math.Abs(row.totals.high))
		}
	}
	p.chooseSpacing(width, magnitude)
	if p.isWhole && p.spacing > 1 || !p.isWhole && width > minRelativeSpacing*magnitude {
		p.drift += p.spacing
	}
	p.allocateRows(isDecided)
	for _, t := range p.transitions {
		p.applyTransition(t)
	}
	p.rows, p.risk = p.rows[:0], interval{}
	for i, row := range p.next {
		if len(row.nodes) == 3 {
			row.nodes[1] = row.mass
		}
		row.nodes[len(row.nodes)-1] = row.nodes[len(row.nodes)-2]
		if isDecided[i] {
			p.violated.add(row.nodes[0])
			continue
		}
		vector.FitAbove(row.slopes, row.lifts, row.nodes)
		p.rows = append(p.rows, row)
		p.risk = interval{p.risk.low + row.nodes[0], p.risk.high + row.nodes[len(row.nodes)-2]}
	}
	p.next, p.transitions = p.next[:0], p.transitions[:0]
	p.situations.clear()
	clear(p.variants)
}

// chooseSpacing sets the spacing to a power of two that suits the widest row, and resamples the current rows to it.
func (p *survivalPass) chooseSpacing(width, magnitude float64) {
	nodeCount := max(1, min(p.nodeCount, p.maxLayerNodeCount/float64(len(p.next))))
	_, exponent := math.Frexp(max(width/nodeCount, minRelativeSpacing*magnitude, leastMass))
	spacing := math.Ldexp(1, exponent)
	if p.isWhole {
		spacing = max(spacing, 1)
	}
	if !slices.ContainsFunc(p.rows, func(row survivalRow) bool { return len(row.nodes) > 3 }) {
		p.spacing = spacing
	}
	for ; p.spacing < spacing; p.spacing *= 2 {
		p.resampleRows(func(nodes []float64) []float64 {
			return append(nodes[:1+len(vector.Coarsen(nodes[1:]))], nodes[len(nodes)-1])
		})
	}
	if p.spacing > 2*spacing && width > 0 {
		p.spacing /= 2
		p.resampleRows(func(nodes []float64) []float64 {
			refined := append(make([]float64, 0, 2*len(nodes)), nodes[:2]...)
			for i := 2; i < len(nodes)-1; i++ {
				refined = append(refined, (nodes[i-1]+nodes[i])/2, nodes[i])
			}
			return append(refined, nodes[len(nodes)-1])
		})
	}
}

func (p *survivalPass) resampleRows(resample func(nodes []float64) []float64) {
	for i := range p.rows {
		if row := &p.rows[i]; len(row.nodes) > 3 {
			row.nodes = resample(row.nodes)
			row.slopes, row.lifts = resized(row.slopes, len(row.nodes)), resized(row.lifts, len(row.nodes))
			vector.FitAbove(row.slopes, row.lifts, row.nodes)
		}
	}
}

// allocateRows gives the next rows their nodes, all 0.
func (p *survivalPass) allocateRows(isDecided []bool) {
	getLength := func(i int) int {
		if isDecided[i] || p.nodeCount == 0 {
			return 3
		}
		return 3 + int(math.Ceil((p.next[i].totals.high-p.next[i].totals.low)/p.spacing))
	}
	total := 0
	for i := range p.next {
		total += getLength(i)
	}
	p.buffers[0], p.buffers[1] = resized(p.buffers[1], 3*total), p.buffers[0]
	free := p.buffers[0]
	clear(free)
	for i := range p.next {
		n := getLength(i)
		row := &p.next[i]
		row.nodes, row.slopes, row.lifts, free = free[:n:n], free[n:2*n:2*n], free[2*n:3*n:3*n], free[3*n:]
		for len(p.ones) < n {
			p.ones = append(p.ones, 1)
		}
	}
}

func (p *survivalPass) applyTransition(t survivalTransition) {
	source, target := &p.rows[t.from], &p.next[t.to]
	last := len(source.nodes) - 1
	// locate returns the source's node, and the fraction of its slope, for a total so far below the source's highest.
	locate := func(distance float64) (node int, fraction float64) {
		position := max(-1e15, min(distance/p.spacing, 1e15))
		return 1 + int(math.Ceil(position)), position - math.Ceil(position)
	}
	distance, excess := p.addCost(source.totals.high, t.cost)-target.totals.high, source.nodes[0]
	if distance > 0 {
		node, fraction := locate(distance)
		if p.isWhole { // the least total above the target's highest is 1 more
			node, fraction = locate(distance - 1)
		}
		node = min(node, last)
		excess = source.nodes[node] + fraction*(source.slopes[node]-(1+fraction)*source.lifts[node])
	}
	if excess > 0 {
		target.nodes[0] += max(t.probability*excess, leastMass)
	}
	nodes := target.nodes[1 : len(target.nodes)-1]
	if len(nodes) == 1 {
		return
	}
	node, fraction := locate(distance)
	lo, hi := max(0, min(1-node, len(nodes))), max(0, min(last-node, len(nodes)))
	vector.Add(nodes, p.ones[:lo], t.probability*source.nodes[0])
	vector.Add(nodes[hi:], p.ones[:len(nodes)-hi], t.probability*source.nodes[last])
	if lo < hi {
		vector.Add(nodes[lo:], source.nodes[node+lo:node+hi], t.probability)
	}
	if lo < hi && fraction != 0 {
		vector.Add(nodes[lo:], source.slopes[node+lo:node+hi], t.probability*fraction)
		vector.Add(nodes[lo:], source.lifts[node+lo:node+hi], -t.probability*fraction*(1+fraction))
	}
}
