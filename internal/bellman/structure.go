package bellman

import (
	"slices"

	"github.com/crlkit/lab/internal/linear"
)

// structure answers questions that depend only on which outcomes are possible.
type structure struct {
	Graph
	owner []int32        // by choice: its node
	into  linear.Digraph // from each node to the choices that may lead to it
}

func newStructure(g Graph) *structure {
	s := &structure{Graph: g, owner: make([]int32, len(g.FirstOutcome)-1)}
	for node := range g.Nodes() {
		for choice := g.FirstChoice[node]; choice < g.FirstChoice[node+1]; choice++ {
			s.owner[choice] = int32(node)
		}
	}
	s.into = linear.Digraph{First: g.FirstOutcome, To: g.Next}.Reverse(g.Nodes())
	return s
}

func (s *structure) terminal(node int32) bool { return s.FirstChoice[node] == s.FirstChoice[node+1] }

// marking says of each choice whether it is usable, as all are if that is nil.
func (s *structure) marking(usable func(choice int) bool) []bool {
	marks := make([]bool, len(s.owner))
	for choice := range marks {
		marks[choice] = usable == nil || usable(choice)
	}
	return marks
}

// firstOf returns each node's first marked position, or None.
func (s *structure) firstOf(marks []bool) []int32 {
	positions := make([]int32, s.Nodes())
	for node := range positions {
		positions[node] = int32(slices.Index(marks[s.FirstChoice[node]:s.FirstChoice[node+1]], true))
	}
	return positions
}

// staying returns, for each node that can go on for ever by usable choices, the first position that does so.
func (s *structure) staying(usable func(choice int) bool) []int32 {
	alive := s.marking(usable)
	s.prune(alive, func(int32) bool { return false })
	return s.firstOf(alive)
}

// prune strikes out every choice that may lead to a node that is left with none and is not safe.
func (s *structure) prune(alive []bool, safe func(node int32) bool) {
	left := make([]int32, s.Nodes())
	for choice, is := range alive {
		if is {
			left[s.owner[choice]]++
		}
	}
	var lost []int32
	for node, count := range left {
		if count == 0 && !safe(int32(node)) {
			lost = append(lost, int32(node))
		}
	}
	for i := 0; i < len(lost); i++ {
		for _, choice := range s.into.From(lost[i]) {
			if node := s.owner[choice]; alive[choice] {
				alive[choice] = false
				if left[node]--; left[node] == 0 && !safe(node) {
					lost = append(lost, node)
				}
			}
		}
	}
}

// waysOut writes into policy one that is sure to end from every node where any is.
// It returns the other nodes, and strikes out the choices that risk them.
func (s *structure) waysOut(alive []bool, rest, policy []int32) (trap []bool) {
	ends := func(node int32) bool { return rest[node] != None || s.terminal(node) }
	// A self-loop never helps to end. Left alive, it would keep prune from passing its node.
	var selfLoops []int32
	for choice, node := range s.owner {
		if alive[choice] && s.isSelfLoop(node, int32(choice)) {
			alive[choice], selfLoops = false, append(selfLoops, int32(choice))
		}
	}
	defer func() {
		for _, choice := range selfLoops {
			alive[choice] = !trap[s.owner[choice]]
		}
	}()
	for struck := true; struck; {
		s.prune(alive, ends)
		trap, struck = s.approach(alive, ends, policy), false
		for choice, node := range s.owner {
			if alive[choice] && trap[node] {
				alive[choice], struck = false, true
			}
		}
	}
	return trap
}

// approach gives each node that can get to an end a choice that may bring it nearer, and returns the nodes that cannot.
// Of those choices it takes the likeliest to, since a policy that ends only against the odds is hard to evaluate.
func (s *structure) approach(alive []bool, ends func(node int32) bool, policy []int32) (cut []bool) {
	cut = make([]bool, s.Nodes())
	var found []int32
	for node := range int32(len(cut)) {
		if policy[node], cut[node] = None, !ends(node); !cut[node] {
			found = append(found, node)
		}
	}
	for i := 0; i < len(found); i++ {
		for _, choice := range s.into.From(found[i]) {
			node := s.owner[choice]
			if !alive[choice] || !cut[node] {
				continue
			}
			likeliest := 0.0
			for other := s.FirstChoice[node]; other < s.FirstChoice[node+1]; other++ {
				if nearer := s.chanceOutside(other, cut); alive[other] && nearer > likeliest {
					likeliest, policy[node] = nearer, other-s.FirstChoice[node]
				}
			}
			cut[node], found = false, append(found, node)
		}
	}
	return cut
}

func (s *structure) chanceOutside(choice int32, set []bool) (chance float64) {
	to, prob := s.Outcomes(choice)
	for o, next := range to {
		if !set[next] {
			chance += prob[o]
		}
	}
	return chance
}
