package game

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/minimax"
)

// Matrix is a game played once: row i and column j pay A[i][j] to player 1 and
// B[i][j] to player 2.
type Matrix struct {
	Rows, Columns []string    // the actions' names; 1, 2, … if nil
	A, B          [][]float64 // B is −A if nil
}

// Complete checks the game, and returns it with the names and B filled in.
func (m Matrix) Complete() (Matrix, error) {
	if len(m.A) == 0 || len(m.A[0]) == 0 {
		return m, fault.Input("the game has no payoffs: give A a row for each action of player 1")
	}
	if m.Rows == nil {
		m.Rows = numbered(len(m.A))
	}
	if m.Columns == nil {
		m.Columns = numbered(len(m.A[0]))
	}
	if m.B == nil {
		m.B = make([][]float64, 0, len(m.A))
		for _, row := range m.A {
			opposite := make([]float64, len(row))
			for j, v := range row {
				opposite[j] = 0 - v // not −0
			}
			m.B = append(m.B, opposite)
		}
	}
	for player, names := range [][]string{m.Rows, m.Columns} {
		if sorted := slices.Sorted(slices.Values(names)); len(slices.Compact(sorted)) < len(names) {
			return m, fault.Input("two actions of player %d have the same name: rename one", player+1)
		}
	}
	if err := m.checkPayoffs("A", m.A); err != nil {
		return m, err
	}
	return m, m.checkPayoffs("B", m.B)
}

func (m Matrix) checkPayoffs(name string, payoffs [][]float64) error {
	if len(payoffs) != len(m.Rows) {
		return fault.Input("%s has %d rows, and player 1 has %d actions", name, len(payoffs), len(m.Rows))
	}
	for i, row := range payoffs {
		if len(row) != len(m.Columns) {
			return fault.Input("row %q of %s has %d payoffs, and player 2 has %d actions: give one for each pair of actions", m.Rows[i], name, len(row), len(m.Columns))
		}
		for j, v := range row {
			if finite := math.Abs(v) <= 1e100; !finite {
				return fault.Input("%s is %v at (%s, %s): give a finite number of size at most 1e100", name, v, m.Rows[i], m.Columns[j])
			}
		}
	}
	return nil
}

func numbered(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = strconv.Itoa(i + 1)
	}
	return names
}

// Problem returns the game as a Markov game of one step, from the state "play" to the state "end".
func (m Matrix) Problem() (Problem, error) {
	b := NewBuilder()
	b.AddMatrix("play", m, "end")
	g, err := b.Build()
	return Problem{Game: g, Start: mdp.From("play"), Horizon: 1}, err
}

// Profile is a pair of mixed strategies in a matrix game, with what each earns.
// Its arrays hold player 1 first.
type Profile struct {
	Game   Matrix
	X, Y   []float64  // the probabilities of the rows and of the columns
	Values [2]float64 // the expected payoffs
	Gains  [2]float64 // what a best response would add
}

// Exploitability is the sum of the gains. It is 0 exactly at a Nash equilibrium.
func (p *Profile) Exploitability() float64 { return p.Gains[0] + p.Gains[1] }

// Evaluate finds the payoffs of a pair of mixed strategies, and their exploitability.
func (m Matrix) Evaluate(x, y []float64) (*Profile, error) {
	m, err := m.Complete()
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(minimax.CheckMix("player 1's mix", x, len(m.Rows)), minimax.CheckMix("player 2's mix", y, len(m.Columns))); err != nil {
		return nil, err
	}
	return m.profile(x, y), nil
}

func (m Matrix) profile(x, y []float64) *Profile {
	p := &Profile{Game: m, X: slices.Clone(x), Y: slices.Clone(y)}
	mixes := [2][]float64{x, y}
	for player, own := range mixes {
		payoffs := m.getOwnPayoffs(player)
		value := payoffs.SumPayoff(own, mixes[1-player])
		p.Values[player] = value.Round()
		for action := range own {
			if payoff := payoffs.SumRow(action, mixes[1-player]); payoff.Exceeds(value) {
				p.Gains[player] = max(p.Gains[player], payoff.Total-value.Total)
			}
		}
	}
	return p
}

// getOwnPayoffs returns the payoffs of player 0 or 1, with a row for each of its actions.
func (m Matrix) getOwnPayoffs(player int) *minimax.Matrix {
	if player == 0 {
		return minimax.FromRows(m.A)
	}
	transposed := new(minimax.Matrix)
	transposed.Resize(len(m.Columns), len(m.Rows))
	for i, row := range m.B {
		for j, payoff := range row {
			transposed.Row(j)[i] = payoff
		}
	}
	return transposed
}

func (m Matrix) names(player int) []string { return [2][]string{m.Rows, m.Columns}[player] }

func (m Matrix) flat() (a, b *minimax.Matrix) { return minimax.FromRows(m.A), minimax.FromRows(m.B) }

// BestResponses returns the actions of player 1 or 2 that earn most against the other's mix.
func (m Matrix) BestResponses(player int, mix []float64) ([]string, error) {
	m, err := m.Complete()
	if err = cmp.Or(checkPlayer(player), err); err != nil {
		return nil, err
	}
	if err := minimax.CheckMix("the other player's mix", mix, len(m.names(2-player))); err != nil {
		return nil, err
	}
	own := m.getOwnPayoffs(player - 1)
	payoffs := make([]minimax.Sum, own.Rows)
	for action := range payoffs {
		payoffs[action] = own.SumRow(action, mix)
	}
	var actions []string
	for action, name := range m.names(player - 1) {
		if !slices.ContainsFunc(payoffs, func(rival minimax.Sum) bool { return rival.Exceeds(payoffs[action]) }) {
			actions = append(actions, name)
		}
	}
	return actions, nil
}

// Security returns the mix that guarantees player 1 or 2 the most, paired with the
// mix of the other player that holds it to that. The player's entry in Values is
// its security value. In a zero-sum game the pair is a Nash equilibrium.
func (m Matrix) Security(ctx context.Context, player int) (*Profile, error) {
	m, err := m.Complete()
	if err = cmp.Or(checkPlayer(player), err); err != nil {
		return nil, err
	}
	var solver minimax.Solver
	own := minimax.FromRows([2][][]float64{m.A, m.B}[player-1])
	x, y, _, err := secure(ctx, &solver, player-1, own, new(minimax.Matrix))
	if err != nil {
		return nil, err
	}
	return m.profile(x, y), nil
}

// secure solves the zero-sum game on the payoffs of player 0 or 1.
func secure(ctx context.Context, s *minimax.Solver, player int, payoffs, spare *minimax.Matrix) (x, y []float64, value float64, err error) {
	if player == 0 {
		value, err = s.Value(ctx, payoffs)
		return s.X, s.Y, value, err
	}
	spare.Transpose(payoffs)
	value, err = s.Value(ctx, spare)
	return s.Y, s.X, value, err
}

func checkPlayer(player int) error {
	if player != 1 && player != 2 {
		return fault.Input("there is no player %d: the players are 1 and 2", player)
	}
	return nil
}
