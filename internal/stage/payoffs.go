package stage

import (
	"slices"

	"github.com/crlkit/lab/internal/minimax"
)

// following finds the slots of the step after some step.
type following struct {
	step, first int
	places      []int32
}

// after reports false at the last step of a horizon.
func (g *Graph) after(step int) (following, bool) {
	if g.Horizon > 0 {
		if step++; step > g.Timeline.Steps() {
			return following{}, false
		}
	}
	_, first := g.Timeline.At(step)
	return following{step, first, g.places[step]}, true
}

func (g *Graph) slot(next *following, state int32) int {
	if next.places != nil {
		return next.first + int(next.places[state])
	}
	return g.search(next.step, state)
}

//go:noinline
func (g *Graph) search(step int, state int32) int {
	slot, _ := g.Timeline.Slot(step, int(state))
	return slot
}

// Rewards returns the expected reward of player 0 or 1 in each cell of a stage.
func (g *Graph) Rewards(st Stage, player int) []float64 {
	return g.rewards[player][st.First : st.First+st.Rows*st.Cols]
}

// Payoffs fills q with R + γPV for the rewards of player 0 or 1 and values by slot.
func (g *Graph) Payoffs(q *minimax.Matrix, st Stage, player int, values []float64) *minimax.Matrix {
	return g.Backup(q, st, g.Rewards(st, player), values)
}

// Backup is Payoffs for any rewards, given by cell.
func (g *Graph) Backup(q *minimax.Matrix, st Stage, rewards, values []float64) *minimax.Matrix {
	q.Resize(st.Rows, st.Cols)
	copy(q.Data, rewards)
	next, ok := g.after(st.Step)
	if !ok {
		return q
	}
	first, laterValues := g.Model.FirstOutcome[st.First:], values[next.first:]
	for cell := range q.Data {
		states, probabilities := g.Model.Next[first[cell]:first[cell+1]], g.Model.Prob[first[cell]:first[cell+1]]
		var later minimax.Sum
		if next.places == nil {
			later = g.sumSparse(next.step, states, probabilities, values)
		} else {
			for o, state := range states {
				later = later.Add(probabilities[o] * laterValues[next.places[state]])
			}
		}
		q.Data[cell] = later.Scale(g.Discount).Add(q.Data[cell]).Round()
	}
	return q
}

// sumSparse adds up the expected value of some states at a step that has no table of indices.
func (g *Graph) sumSparse(step int, states []int32, probabilities, values []float64) (sum minimax.Sum) {
	for o, state := range states {
		sum = sum.Add(probabilities[o] * values[g.search(step, state)])
	}
	return sum
}

// Lead returns the least by which the future after cell a can beat the future
// after cell b, when each later value lies between low and high. Whatever
// chance the two cells share of reaching a state cancels out.
func (g *Graph) Lead(st Stage, a, b int, low, high []float64) (lead minimax.Sum) {
	next, ok := g.after(st.Step)
	if !ok {
		return lead
	}
	m := g.Model
	i, endA := m.Outcomes(st.First + a)
	j, endB := m.Outcomes(st.First + b)
	for i < endA || j < endB { // outcomes are in the order of their next states
		var state int32
		if j == endB || i < endA && m.Next[i] < m.Next[j] {
			state = m.Next[i]
		} else {
			state = m.Next[j]
		}
		var chances minimax.Sum
		for ; i < endA && m.Next[i] == state; i++ {
			chances = chances.Add(m.Prob[i])
		}
		for ; j < endB && m.Next[j] == state; j++ {
			chances = chances.Add(-m.Prob[j])
		}
		if excess := chances.Round(); excess > 0 {
			lead = lead.Add(excess * low[g.slot(&next, state)])
		} else {
			lead = lead.Add(excess * high[g.slot(&next, state)])
		}
	}
	return lead.Scale(g.Discount)
}

// Shape returns the graph, which has no horizon, with its own reward shaped by a potential, given by state. At the given discount
// the shaped game has the same optimal strategies, and its values are less by the potential. They can then keep more digits.
func (g *Graph) Shape(potential []float64, discount float64) *Graph {
	shaped, rewards := *g, slices.Clone(g.rewards[g.Reward])
	for st := range g.Stages {
		for choice := st.First; choice < st.First+st.Rows*st.Cols; choice++ {
			var change float64
			for o, end := g.Model.Outcomes(choice); o < end; o++ {
				change += g.Model.Prob[o] * (potential[g.Model.Next[o]] - potential[st.State])
			}
			rewards[choice] = rewards[choice] + change - (1-discount)*(potential[st.State]+change)
		}
	}
	shaped.rewards[g.Reward] = rewards
	return &shaped
}
