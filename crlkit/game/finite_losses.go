package game

import (
	"context"
	"slices"

	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/linear"
	"github.com/crlkit/lab/internal/stage"
)

// lossAnalysis finds the states from which a player can ensure, with probability 1, that only finitely many steps have
// a negative reward for it. This is almost-sure co-Büchi winning: the fixed point νZ. μX. νY of de Alfaro and Henzinger.
type lossAnalysis struct {
	*stage.Graph
	player       int     // 0 or 1
	sign         float64 // the player maximizes sign × the graph's reward
	predecessors linear.Digraph

	// By state: Z, which play never leaves; X, which is known to be winning; and Y ⊇ X, in which play may stay without loss.
	safe, winning, lossless []bool
}

// limitLosses makes strategy uniform over a winning set of actions, in each state that has one.
func limitLosses(ctx context.Context, g *stage.Graph, strategy *Strategy, sign float64) error {
	stateCount := g.Model.States.Len()
	a := &lossAnalysis{
		Graph: g, player: strategy.Player - 1, sign: sign, safe: slices.Repeat([]bool{true}, stateCount),
		predecessors: bellman.Graph(g.Model.Transitions).Digraph().Reverse(stateCount),
	}
	for ctx.Err() == nil {
		a.winning = make([]bool, stateCount)
		for a.addProgressing(strategy); ctx.Err() == nil && a.addLossless(strategy); {
			a.addProgressing(strategy)
		}
		if slices.Equal(a.winning, a.safe) {
			break
		}
		a.safe = a.winning
	}
	return ctx.Err()
}

// addProgressing adds the states that have a chance to move to a winning one, whatever the opponent does.
func (a *lossAnalysis) addProgressing(strategy *Strategy) {
	a.lossless = a.winning
	a.propagate(func(state int) bool {
		if a.winning[state] {
			return false
		}
		support, ok := a.findSupport(state)
		if ok {
			a.winning[state] = true
			setUniform(strategy.Mixes[state], support)
		}
		return ok
	})
}

// addLossless adds the states among which the opponent can prevent progress only without a loss. It reports whether there are any.
func (a *lossAnalysis) addLossless(strategy *Strategy) bool {
	a.lossless = slices.Clone(a.safe)
	a.propagate(func(state int) bool {
		if a.winning[state] || !a.lossless[state] {
			return false
		}
		support, ok := a.findSupport(state)
		if a.lossless[state] = ok; ok {
			setUniform(strategy.Mixes[state], support)
		}
		return !ok
	})
	isLarger := !slices.Equal(a.lossless, a.winning)
	a.winning = a.lossless
	return isLarger
}

// propagate calls update on every state, and again on the predecessors of each for which it reports a change.
func (a *lossAnalysis) propagate(update func(state int) bool) {
	var pending []int32
	for state := range a.safe {
		for pending = append(pending, int32(state)); len(pending) > 0; {
			next := pending[len(pending)-1]
			if pending = pending[:len(pending)-1]; update(int(next)) {
				pending = append(pending, a.predecessors.From(next)...)
			}
		}
	}
}

// findSupport returns the largest set of safe actions that, against each action of the opponent,
// either may reach a winning state or stay among the lossless ones without a loss. A terminal state needs none.
func (a *lossAnalysis) findSupport(state int) (support []int, ok bool) {
	st := a.At(state, 1, state)
	if st.Rows == 0 || !a.safe[state] {
		return nil, st.Rows == 0
	}
	counts, strides := [2]int{st.Rows, st.Cols}, [2]int{st.Cols, 1}
	getCell := func(own, other int) int { return own*strides[a.player] + other*strides[1-a.player] }
	mayReach := func(cell int, set []bool, isMember bool) bool {
		first, end := a.Model.Outcomes(st.First + cell)
		return slices.ContainsFunc(a.Model.Next[first:end], func(next int32) bool { return set[next] == isMember })
	}
	for own := range counts[a.player] {
		support = append(support, own)
	}
	for previous := 0; len(support) != previous; {
		previous = len(support)
		for other := range counts[1-a.player] {
			progresses := slices.ContainsFunc(support, func(own int) bool { return mayReach(getCell(own, other), a.winning, true) })
			support = slices.DeleteFunc(support, func(own int) bool {
				cell := getCell(own, other)
				mayLose := a.sign*a.Rewards(st, a.Reward)[cell] < 0 || mayReach(cell, a.lossless, false)
				return mayReach(cell, a.safe, false) || mayLose && !progresses
			})
		}
	}
	return support, len(support) > 0
}

// setUniform makes mix uniform over support.
func setUniform(mix []float64, support []int) {
	clear(mix)
	for _, action := range support {
		mix[action] = 1 / float64(len(support))
	}
}
