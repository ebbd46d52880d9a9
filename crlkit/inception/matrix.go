package inception

import (
	"context"
	"fmt"
	"slices"

	"github.com/crlkit/lab/crlkit/game"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/minimax"
)

// Programs holds the two linear programs of exploitation in a matrix game, solved.
//
// With the K believed mixes as the rows of Π, and A′ = AΠᵀ, the victim solves
//
//	maximise z  subject to  z ≤ (xᵀA′)ₖ for each k,  1ᵀx = 1,  x ≥ 0.
//
// The attacker wants the y that does best against the worst of the victim's
// solutions. By duality that is
//
//	maximise z*·1ᵀw − α  subject to  α + (By)ᵢ − (A′w)ᵢ ≥ 0 for each i,  1ᵀy = 1,  y, w ≥ 0.
type Programs struct {
	Game     game.Matrix
	Beliefs  [][]float64 // Π
	Believed [][]float64 // A′

	Secured float64   // z*, what the victim believes that it secures
	Weights []float64 // the duals of the victim's program: the mix of beliefs that is worst for it

	Attacker float64 // what Y secures
	Y, W     []float64
	Alpha    float64
	Duals    []float64 // of the attacker's program: a best reply of the victim that holds every y to Attacker

	// X is the victim's best reply that, against Y, is worst for the attacker and then for the victim.
	X      []float64
	Victim float64 // the victim's true payoff from X against Y
}

// ExploitMatrix solves both programs for a victim who believes that the attacker
// plays one of the given mixes of columns.
func ExploitMatrix(ctx context.Context, m game.Matrix, beliefs [][]float64) (*Programs, error) {
	m, err := m.Complete()
	if err != nil {
		return nil, err
	}
	if len(beliefs) == 0 {
		return nil, fault.Input("the belief is empty: give at least one mix of columns")
	}
	for k, mix := range beliefs {
		if err := minimax.CheckMix(fmt.Sprint("belief ", k+1), mix, len(m.Columns)); err != nil {
			return nil, err
		}
	}
	var (
		solver   minimax.Solver
		believed minimax.Matrix
	)
	a, b := minimax.FromRows(m.A), minimax.FromRows(m.B)
	believed.Against(a, beliefs)
	p := &Programs{Game: m, Beliefs: minimax.FromRows(beliefs).ToRows(), Believed: believed.ToRows()}
	if p.Secured, err = solver.Victim(ctx, &believed); err != nil {
		return nil, err
	}
	p.Weights = slices.Clone(solver.Y)
	if p.Attacker, err = solver.Attacker(ctx, b); err != nil {
		return nil, err
	}
	p.Duals = slices.Clone(solver.X)
	if p.Victim, err = solver.Settle(ctx, a, b, p.Attacker); err != nil {
		return nil, err
	}
	p.X, p.Y = slices.Clone(solver.X), slices.Clone(solver.Y)
	if p.W, p.Alpha, err = solver.Prices(ctx, &believed, b); err != nil {
		return nil, err
	}
	return p, nil
}

// ExploitColumns is ExploitMatrix for a victim who believes that the attacker plays one of the named columns.
func ExploitColumns(ctx context.Context, m game.Matrix, columns ...string) (*Programs, error) {
	m, err := m.Complete()
	if err != nil {
		return nil, err
	}
	beliefs := make([][]float64, len(columns))
	for k, name := range columns {
		j := slices.Index(m.Columns, name)
		if j < 0 {
			return nil, fault.Unknown("column", name, m.Columns)
		}
		beliefs[k] = make([]float64, len(m.Columns))
		beliefs[k][j] = 1
	}
	return ExploitMatrix(ctx, m, beliefs)
}
