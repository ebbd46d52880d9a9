package minimax

import (
	"context"
	"slices"

	"github.com/crlkit/lab/internal/fault"
)

// advantage is the least by which a player's action rival beats its action
// own, when the other player takes the action against.
type advantage func(rival, own, against int) Sum

// Removal records one action that dominance removed.
type Removal struct {
	Round, Player, Action int       // rounds and players count from 1
	By                    []float64 // the mix of that player's actions that dominates it
}

// CheckRadius reports a radius of uncertainty that makes no sense.
func CheckRadius(radius float64) error {
	if radius >= 0 && radius <= 1e100 {
		return nil
	}
	return fault.Input("the radius is %v: it must be finite and at least 0", radius)
}

// Eliminate removes strictly dominated actions, round after round, and returns
// each player's survivors. An action goes when some mix of its rivals beats it
// against every surviving action of the other player: a column, by more than
// twice the radius. If not nil, lead adds to what one cell of b has over another.
func (s *Solver) Eliminate(ctx context.Context, a, b *Matrix, radius float64, lead func(rival, own int) Sum) ([2][]int, error) {
	gain := [2]advantage{
		func(rival, own, j int) Sum { return Sum{}.Add(a.At(rival, j)).Add(-a.At(own, j)) },
		func(rival, own, i int) Sum {
			var future Sum
			if lead != nil {
				future = lead(i*b.Cols+rival, i*b.Cols+own)
			}
			return future.Add(b.At(i, rival)).Add(-b.At(i, own)).Add(-2 * radius)
		},
	}
	actions := [2]int{a.Rows, a.Cols}
	var alive [2][]int
	for player, n := range actions {
		alive[player] = make([]int, n)
		for action := range n {
			alive[player][action] = action
		}
	}
	stale := [2]bool{true, true} // whether the other player has lost actions since the last look
	for round := 1; stale[0] || stale[1]; round++ {
		for player := range 2 {
			if !stale[player] {
				continue
			}
			stale[player] = false
			for at := 0; at < len(alive[player]); {
				own := alive[player][at]
				dominated, err := s.dominated(ctx, own, alive[player], alive[1-player], gain[player])
				if err != nil {
					return alive, err
				}
				if !dominated {
					at++
					continue
				}
				alive[player], stale[1-player] = slices.Delete(alive[player], at, at+1), true
				if s.Removed != nil {
					by := make([]float64, actions[player])
					for r, rival := range alive[player] {
						by[rival] = s.X[r]
					}
					s.Removed(Removal{Round: round, Player: player + 1, Action: own, By: by})
				}
			}
		}
	}
	return alive, nil
}

// dominated leaves the dominating mix in X, over the rivals other than own.
func (s *Solver) dominated(ctx context.Context, own int, rivals, others []int, gain advantage) (bool, error) {
	if len(rivals) == 1 {
		return false, nil
	}
	gains, magnitudes := &s.single, &s.conceded
	gains.Resize(len(rivals)-1, len(others))
	magnitudes.Resize(gains.Rows, gains.Cols)
	for c, against := range others {
		beaten, r := false, 0
		for _, rival := range rivals {
			if rival != own {
				lead := gain(rival, own, against)
				if lead.Exceeds(Sum{}) {
					beaten = true
				} else if !(Sum{}).Exceeds(lead) {
					lead.Total = 0
				}
				gains.Row(r)[c], magnitudes.Row(r)[c] = lead.Total, lead.Magnitude
				r++
			}
		}
		if !beaten { // own is a best response
			return false, nil
		}
	}
	if lower, _ := s.pureBounds(gains); lower > 0 { // one rival is enough
		return true, nil
	}
	if _, err := s.Value(ctx, gains); err != nil {
		return false, err
	}
	for c := range gains.Cols {
		if gains.ColPayoff(s.X, c) <= Tie*magnitudes.ColPayoff(s.X, c) {
			return false, nil
		}
	}
	return true, nil
}
