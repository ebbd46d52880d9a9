package bellman

import "math"

// trackLeads starts action elimination, where there are enough choices for it to pay. Two choices' values draw
// closer by no more than the spread of the change in all values, so a choice that led by more still leads.
func (p *Planner) trackLeads() {
	p.leadsHold = false
	if p.lead == nil && len(p.phases) == 1 && p.out == nil && len(p.graph.FirstOutcome) > 3*len(p.Choice) {
		p.lead = make([]float64, len(p.Choice))
	}
}

// drift returns the most that a lead may have shrunk since the last backup, or +Inf if all nodes are best looked at.
func (p *Planner) drift() float64 {
	if !p.leadsHold || !p.written {
		return math.Inf(1)
	}
	low, high, size := math.Inf(1), math.Inf(-1), 0.0
	for node, before := range p.backedUp {
		change := p.Value[node] - before
		if change < low {
			low = change
		}
		if change > high {
			high = change
		}
		if math.Abs(before) > size {
			size = math.Abs(before)
		}
	}
	// The second term is far above rounding error and ties.
	drift, doubtful := high-low+1e-10*size, 0
	const samples = 64
	for i := range samples {
		if p.lead[i*len(p.lead)/samples] <= drift {
			doubtful++
		}
	}
	if doubtful > samples/2 {
		return math.Inf(1)
	}
	return drift
}

// propose finds the best choices of some nodes and their values, looking again only at those whose lead is in doubt.
func (p *Planner) propose(sweep *Sweep, lo, hi int, next []float64, drift float64) {
	if math.IsInf(drift, 1) {
		sweep.run(lo, hi, next, p.backedUp[lo:], p.proposed[lo:])
		return
	}
	p.policy.Slice(lo, hi).Multiply(p.earned[lo:], next, p.backedUp[lo:])
	for node := lo; node < hi; node++ {
		if p.lead[node] -= drift; !(p.lead[node] > 0) || p.proposed[node] != p.Choice[node] {
			sweep.run(node, node+1, next, p.backedUp[node:], p.proposed[node:])
		}
	}
}
