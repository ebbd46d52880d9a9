package game

import (
	"cmp"
	"context"

	"github.com/crlkit/lab/internal/minimax"
)

// Dominance is what iterated strict dominance leaves of a matrix game.
type Dominance struct {
	Game          Matrix
	Rows, Columns []string // the actions that survive

	removals []minimax.Removal
}

// Dominance removes, round after round, each action that some mix of the player's
// other actions strictly beats against everything that the other player has left.
//
// With a radius above 0, player 2's payoffs are known only to within it, and a
// column goes only if it is beaten by more than twice the radius. Every column
// that survives for some such payoffs then survives here.
func (m Matrix) Dominance(ctx context.Context, radius float64) (*Dominance, error) {
	m, err := m.Complete()
	if err = cmp.Or(err, minimax.CheckRadius(radius)); err != nil {
		return nil, err
	}
	a, b := m.flat()
	d := &Dominance{Game: m}
	solver := minimax.Solver{Removed: func(r minimax.Removal) { d.removals = append(d.removals, r) }}
	alive, err := solver.Eliminate(ctx, a, b, radius, nil)
	if err != nil {
		return nil, err
	}
	d.Rows, d.Columns = pick(m.Rows, alive[0]), pick(m.Columns, alive[1])
	return d, nil
}

func pick(names []string, actions []int) []string {
	picked := make([]string, len(actions))
	for k, action := range actions {
		picked[k] = names[action]
	}
	return picked
}
