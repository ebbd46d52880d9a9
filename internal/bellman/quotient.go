package bellman

import (
	"math"
	"slices"

	"github.com/crlkit/lab/internal/linear"
)

// quotient is the part of a planner's graph that the start reaches, with each class of a partition merged into its
// representative, and each stop made a choice without outcomes. Nodes keep their numbers.
// Moving within a class is free there, so its optimal values bound the planner's from above.
type quotient struct {
	*Planner
	reward []float64 // by choice
	start  []float64 // by node

	parent         *Planner
	origin         []int32 // by choice: the parent's, or None for a stop
	representative []int32 // by node
}

// newQuotient returns the quotient of a planner, with the corresponding policy and values.
// A nil partition merges nothing, and the quotient then borrows the planner's linear solver, with its ordering, until release.
func newQuotient(p *Planner, reward, start []float64, representative []int32) *quotient {
	q := &quotient{parent: p, representative: representative, start: make([]float64, len(start))}
	exits := newIdentity(len(start))
	if representative == nil {
		q.representative = exits
	} else {
		exits = q.findExits()
	}
	usable := p.markUsable(reward)
	var roots []int32
	for node, probability := range start {
		if probability > 0 {
			roots = append(roots, int32(node))
			q.start[q.representative[node]] += probability
		}
	}
	reached := make([]bool, len(start))
	for _, node := range q.searchClasses(roots, usable) {
		reached[node] = true
	}
	graph, policy := q.build(reward, usable, reached, exits)
	q.Planner = NewPlanner(graph, p.discount, nil)
	q.mayLoop = p.mayLoop || representative != nil
	if representative == nil {
		q.solver = p.solver
		q.solver.SetMatrix(&q.policy)
	} else if p.solver.IsDirect() {
		q.PreferDirect()
	}
	q.Adopt(policy)
	for node, position := range policy {
		if position != None {
			q.Value[node] = p.Value[node]
		}
	}
	return q
}

// release returns a borrowed linear solver to the parent.
func (q *quotient) release() {
	if q.solver == q.parent.solver {
		q.solver.SetMatrix(&q.parent.policy)
	}
}

func newIdentity(n int) []int32 {
	identity := make([]int32, n)
	for i := range identity {
		identity[i] = int32(i)
	}
	return identity
}

// markUsable marks the choices that are not ruled out.
func (p *Planner) markUsable(reward []float64) []bool {
	usable := make([]bool, len(reward))
	for node := range p.Choice {
		for choice := p.graph.FirstChoice[node]; choice < p.graph.FirstChoice[node+1] && !p.LeftOut(node); choice++ {
			usable[choice] = !math.IsInf(reward[choice], -1)
		}
	}
	return usable
}

// findExits returns, for each representative, the member that is nearest to termination under the parent's policy.
// Its choice leaves the class, and these choices together terminate.
func (q *quotient) findExits() []int32 {
	p := q.parent
	p.write()
	links := p.policy.Digraph()
	ends := slices.DeleteFunc(newIdentity(len(p.Choice)), func(node int32) bool { return len(links.From(node)) > 0 })
	exits := make([]int32, len(p.Choice))
	for _, node := range slices.Backward(links.Reverse(len(exits)).SearchBreadthFirst(ends)) {
		exits[q.representative[node]] = node
	}
	return exits
}

// listMembers links each representative to the nodes of its class.
func (q *quotient) listMembers() linear.Digraph {
	return linear.Digraph{First: newIdentity(len(q.representative) + 1), To: q.representative}.Reverse(len(q.representative))
}

// searchClasses lists the representatives of the classes that the roots reach by usable choices.
func (q *quotient) searchClasses(roots []int32, usable []bool) []int32 {
	links, members := q.parent.graph.linkMarked(usable), q.listMembers()
	classes := linear.Digraph{First: make([]int32, 1, len(links.First)), To: make([]int32, 0, len(links.To))}
	for node := range int32(len(q.representative)) {
		for _, member := range members.From(node) {
			for _, next := range links.From(member) {
				classes.To = append(classes.To, q.representative[next])
			}
		}
		classes.First = append(classes.First, int32(len(classes.To)))
	}
	for i, root := range roots {
		roots[i] = q.representative[root]
	}
	return classes.Postorder(roots)
}

func (q *quotient) build(reward []float64, usable, reached []bool, exits []int32) (g Graph, policy []int32) {
	p, source, members := q.parent, &q.parent.graph, q.listMembers()
	g = Graph{
		FirstChoice: make([]int32, 1, len(source.FirstChoice)), FirstOutcome: make([]int32, 1, len(source.FirstOutcome)),
		Next: make([]int32, 0, len(source.Next)), Prob: make([]float64, 0, len(source.Next)),
	}
	policy = slices.Repeat([]int32{None}, len(reached))
	for node := range int32(len(reached)) {
		endChoice := func(origin int32, amount float64, isHeld bool) {
			if isHeld {
				policy[node] = int32(len(q.origin)) - g.FirstChoice[node]
			}
			q.origin, q.reward = append(q.origin, origin), append(q.reward, amount)
			g.FirstOutcome = append(g.FirstOutcome, int32(len(g.Next)))
		}
		leaves := func(next int32) bool { return q.representative[next] != node }
		canStop := false
		for _, member := range members.From(node) {
			first := source.FirstChoice[member]
			canStop = canStop || p.rest != nil && p.rest[member] != None
			for choice := first; choice < source.FirstChoice[member+1] && reached[node]; choice++ {
				to, probabilities := source.Outcomes(choice)
				isIdle := p.discount == 1 && reward[choice] <= 0 && len(to) > 0 && !slices.ContainsFunc(to, leaves)
				if !usable[choice] || isIdle {
					continue
				}
				for _, next := range to {
					g.Next = append(g.Next, q.representative[next])
				}
				g.Prob = append(g.Prob, probabilities...)
				endChoice(choice, reward[choice], member == exits[node] && choice == first+p.Choice[member])
			}
		}
		if canStop && reached[node] {
			endChoice(None, 0, policy[node] == None)
		}
		g.FirstChoice = append(g.FirstChoice, int32(len(q.origin)))
	}
	return g, policy
}

// findPlateaus partitions the nodes that the policy held links, at no reward, with values that differ only by rounding.
// Where a policy can keep away from danger, values agree to more digits than any precision resolves. It returns nil if there are none.
func (p *Planner) findPlateaus(reward []float64) []int32 {
	const maxRelativeDifference = 1e-13
	representative, merged := newIdentity(len(p.Choice)), false
	find := func(node int32) int32 {
		for representative[node] != node {
			node, representative[node] = representative[node], representative[representative[node]]
		}
		return node
	}
	for node, position := range p.Choice {
		if position == None || reward[p.graph.FirstChoice[node]+position] != 0 {
			continue
		}
		to, _ := p.graph.Outcomes(p.graph.FirstChoice[node] + position)
		for _, next := range to {
			isLevel := math.Abs(p.Value[next]-p.Value[node]) <= maxRelativeDifference*math.Abs(p.Value[node])
			if isLevel && p.Choice[next] != None && int(next) != node {
				representative[find(int32(node))], merged = find(next), true
			}
		}
	}
	if !merged {
		return nil
	}
	for node := range representative {
		representative[node] = find(int32(node))
	}
	return representative
}
