package minimax

import (
	"context"
	"slices"

	"github.com/crlkit/lab/internal/lp"
)

// PureNash calls found with every pure Nash equilibrium, row by row. It may keep the mixes.
func PureNash(a, b *Matrix, found func(x, y []float64)) {
	best := slices.Clone(a.Row(0))
	for at, v := range a.Data {
		best[at%a.Cols] = max(best[at%a.Cols], v)
	}
	for i := range a.Rows {
		reply := slices.Max(b.Row(i))
		for j := range a.Cols {
			if Difference(best[j], a.At(i, j)) == 0 && Difference(reply, b.At(i, j)) == 0 {
				x, y := make([]float64, a.Rows), make([]float64, a.Cols)
				x[i], y[j] = 1, 1
				found(x, y)
			}
		}
	}
}

// Nash calls found with every extreme Nash equilibrium of an Enumerable game: a
// pair of vertices in which each player uses only best responses to the other.
func Nash(ctx context.Context, a, b *Matrix, found func(x, y []float64)) error {
	var turned Matrix
	turned.Transpose(a)
	xs, err := verticesOf(ctx, b)
	if err != nil {
		return err
	}
	ys, err := verticesOf(ctx, &turned)
	if err != nil {
		return err
	}
	none := true
	for _, x := range xs {
		for _, y := range ys {
			if x.Used&^y.Best == 0 && y.Used&^x.Best == 0 {
				found(x.Mix, y.Mix)
				none = false
			}
		}
	}
	if none { // every game has one
		return lp.ErrNumerical
	}
	return nil
}
