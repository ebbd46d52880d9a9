package interior

import (
	"slices"

	"github.com/crlkit/lab/internal/sparse"
)

// Graph is the dynamics of an MDP in which discounting counts as termination.
type Graph struct {
	FirstChoice []int32     // state s has the choices FirstChoice[s] ≤ j < FirstChoice[s+1]
	Transitions sparse.Rows // by choice: the probabilities of the other states, each listed once
	Exit        []float64   // by choice: the probability of terminating
	Start       []float64   // by state
}

// Prune removes the states and choices that no policy uses which terminates with probability 1.
// It returns the former indices of the remaining choices, or nil if there is no such policy.
func (g *Graph) Prune() (kept []int32) {
	isUsable := g.findProperChoices()
	isReached := make([]bool, len(g.Start))
	var queue []int32
	visit := func(state int32) {
		if !isReached[state] {
			isReached[state], queue = true, append(queue, state)
		}
	}
	for state, probability := range g.Start {
		if probability > 0 {
			if !slices.Contains(isUsable[g.FirstChoice[state]:g.FirstChoice[state+1]], true) {
				return nil
			}
			visit(int32(state))
		}
	}
	for head := 0; head < len(queue); head++ {
		for j := g.FirstChoice[queue[head]]; j < g.FirstChoice[queue[head]+1]; j++ {
			if next, _ := g.Transitions.Row(int(j)); isUsable[j] {
				for _, to := range next {
					visit(to)
				}
			}
		}
	}
	// Each array is compacted in place.
	pruned := Graph{FirstChoice: []int32{0}, Transitions: sparse.Rows{First: []int32{0}}, Exit: g.Exit[:0], Start: g.Start[:0]}
	rows, newIndex := &pruned.Transitions, make([]int32, len(g.Start))
	rows.Column, rows.Entry = g.Transitions.Column[:0], g.Transitions.Entry[:0]
	for state, probability := range g.Start {
		if !isReached[state] {
			continue
		}
		for j := g.FirstChoice[state]; j < g.FirstChoice[state+1]; j++ {
			if next, probabilities := g.Transitions.Row(int(j)); isUsable[j] {
				rows.Column, rows.Entry = append(rows.Column, next...), append(rows.Entry, probabilities...)
				rows.First, pruned.Exit, kept = append(rows.First, int32(len(rows.Column))), append(pruned.Exit, g.Exit[j]), append(kept, j)
			}
		}
		newIndex[state] = int32(len(pruned.Start))
		pruned.Start, pruned.FirstChoice = append(pruned.Start, probability), append(pruned.FirstChoice, int32(len(kept)))
	}
	for o, to := range rows.Column {
		rows.Column[o] = newIndex[to]
	}
	*g = pruned
	return kept
}

// findProperChoices marks the choices after which some policy terminates with probability 1.
func (g *Graph) findProperChoices() []bool {
	incoming, owner := transpose(g.Transitions, len(g.Start)), make([]int32, len(g.Exit))
	isUsable, usableCount := slices.Repeat([]bool{true}, len(g.Exit)), make([]int32, len(g.Start))
	for state := range g.Start {
		for j := g.FirstChoice[state]; j < g.FirstChoice[state+1]; j++ {
			owner[j] = int32(state)
			usableCount[state]++
		}
	}
	for hasChanged := true; hasChanged; {
		canExit := make([]bool, len(g.Start))
		var queue []int32
		visitOwner := func(j int32) {
			if isUsable[j] && !canExit[owner[j]] {
				canExit[owner[j]], queue = true, append(queue, owner[j])
			}
		}
		for j, exit := range g.Exit {
			if exit > 0 {
				visitOwner(int32(j))
			}
		}
		for head := 0; head < len(queue); head++ {
			choices, _ := incoming.Row(int(queue[head]))
			for _, j := range choices {
				visitOwner(j)
			}
		}
		queue, hasChanged = queue[:0], false
		for state := range int32(len(g.Start)) {
			if !canExit[state] {
				queue = append(queue, state)
			}
		}
		for head := 0; head < len(queue); head++ {
			choices, _ := incoming.Row(int(queue[head]))
			for _, j := range choices {
				if isUsable[j] {
					isUsable[j], hasChanged = false, true
					if usableCount[owner[j]]--; usableCount[owner[j]] == 0 {
						queue = append(queue, owner[j])
					}
				}
			}
		}
	}
	return isUsable
}
