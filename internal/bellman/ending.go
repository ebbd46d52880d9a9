package bellman

import (
	"math"
	"slices"

	"github.com/crlkit/lab/internal/arrays"
)

// NewTotalPlanner returns a planner for total reward. idle reports whether nothing accrues on a choice.
// usable, if set, rules out choices as in Restrict.
//
// A node may stop, for nothing, if it is on a loop where nothing accrues. The planner holds only
// policies that are sure to end or stop, and leaves out the nodes from which there is none.
func NewTotalPlanner(g Graph, idle, usable func(choice int) bool) *Planner {
	p := NewPlanner(g, 1, nil)
	s := newStructure(g)
	p.mayLoop = slices.ContainsFunc(s.staying(nil), func(position int32) bool { return position != None })
	p.rest = slices.Repeat([]int32{None}, g.Nodes())
	if p.mayLoop {
		// Whatever else can stay idle gets to one of these loops for nothing.
		p.Adopt(s.staying(idle))
		p.write()
		for _, node := range slices.Concat(p.policy.ClosedClasses()...) {
			p.rest[node] = p.Choice[node]
		}
	}
	alive := s.marking(usable)
	if traps := s.waysOut(alive, p.rest, p.Choice); p.mayLoop || usable != nil {
		p.leaveOut(s, traps, alive)
	}
	return p
}

// Restrict keeps a discounted planner to the usable choices, and away from the nodes where they run out.
func (p *Planner) Restrict(usable func(choice int) bool) {
	s := newStructure(p.graph)
	alive := s.marking(usable)
	s.prune(alive, s.terminal)
	copy(p.Choice, s.firstOf(alive))
	out := make([]bool, len(p.Choice))
	for node, position := range p.Choice {
		out[node] = position == None && !s.terminal(int32(node))
	}
	p.leaveOut(s, out, alive)
}

func (p *Planner) leaveOut(s *structure, out, alive []bool) {
	p.out, p.written = out, false
	for choice, node := range s.owner {
		if !alive[choice] && !out[node] {
			p.banned = append(p.banned, int32(choice))
		}
	}
}

// LeftOut reports whether the planner keeps away from a node.
func (p *Planner) LeftOut(node int) bool { return p.out != nil && p.out[node] }

// KeepTo leaves out the nodes that the roots cannot reach by the choices allowed, so that cycles among them do not matter.
func (p *Planner) KeepTo(roots []int32) {
	reached, links := make([]bool, len(p.Choice)), p.graph.Digraph()
	if len(p.banned) > 0 {
		links.To = slices.Clone(links.To)
	}
	for _, choice := range p.banned {
		for o := p.graph.FirstOutcome[choice]; o < p.graph.FirstOutcome[choice+1]; o++ {
			links.To[o] = roots[0]
		}
	}
	for _, node := range links.Postorder(roots) {
		reached[node] = true
	}
	p.out = arrays.Resized(p.out, len(reached))
	for node, in := range reached {
		if !in {
			p.out[node], p.Choice[node], p.written = true, None, false
		}
	}
}

// stops reports whether a node does best to stop, given the value of its best choice.
func (p *Planner) stops(node int, value float64) bool {
	return p.out[node] || value < 0 && p.mayLoop && p.rest[node] != None
}

// Allowed returns the reward with the choices that the planner avoids made endlessly bad. It is valid until the next call.
func (p *Planner) Allowed(reward []float64) []float64 {
	if len(p.banned) == 0 {
		return reward
	}
	p.masked = append(p.masked[:0], reward...)
	for _, choice := range p.banned {
		p.masked[choice] = math.Inf(-1)
	}
	return p.masked
}

// Resting returns a policy with each stop spread along the way that it would stay, so that it is Markov.
// An optimal policy stays optimal, since what follows a stop is worth no more than the stop.
func (p *Planner) Resting(policy []int32) []int32 {
	policy = slices.Clone(policy)
	if !p.mayLoop {
		return policy
	}
	var stopped []int32
	for node, position := range policy {
		if position == None && p.rest[node] != None {
			stopped = append(stopped, int32(node))
		}
	}
	for i := 0; i < len(stopped); i++ {
		to, _ := p.graph.Outcomes(p.graph.FirstChoice[stopped[i]] + p.rest[stopped[i]])
		for _, next := range to {
			if policy[next] != None {
				policy[next], stopped = None, append(stopped, next)
			}
		}
	}
	return policy
}

// Playable returns Resting with a real choice at every node that has one.
func (p *Planner) Playable(policy []int32) []int32 {
	policy = p.Resting(policy)
	for node, position := range policy {
		if position == None && p.graph.FirstChoice[node] < p.graph.FirstChoice[node+1] {
			policy[node] = 0
			if p.mayLoop {
				policy[node] = max(p.rest[node], 0)
			}
		}
	}
	return policy
}
