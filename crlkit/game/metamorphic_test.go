package game_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/crlkit/lab/crlkit/game"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/testkit"
)

var penalties = []float64{1e6, 1e12, 1e15, 1e30}

// addDominatedActions appends a last row and a last column, each a copy of the first that loses 1, or the penalty in one entry.
func addDominatedActions(m game.Matrix, penalty float64, rng *rand.Rand) game.Matrix {
	extend := func(payoffs [][]float64) (extended [][]float64) {
		for _, row := range append(slices.Clone(payoffs), payoffs[0]) {
			extended = append(extended, append(slices.Clone(row), row[0]))
		}
		return extended
	}
	rows, cols := len(m.A), len(m.A[0])
	a, b := extend(m.A), extend(m.B)
	for j := range cols + 1 {
		a[rows][j]--
	}
	for i := range rows + 1 {
		b[i][cols]--
	}
	a[rows][rng.IntN(cols)] = -penalty
	b[rng.IntN(rows)][cols] = -penalty
	return game.Matrix{A: a, B: b}
}

func formatEquilibria(equilibria game.Equilibria, rows, cols int) (texts []string) {
	for _, e := range equilibria {
		texts = append(texts, fmt.Sprintf("%.6f %.6f", e.X[:rows], e.Y[:cols]))
	}
	slices.Sort(texts)
	return texts
}

func TestMatrixIgnoresDominatedPenalties(t *testing.T) {
	for seed := range testkit.Count(400, 5000) {
		rng := rand.New(rand.NewPCG(uint64(seed), 4))
		rows, cols, draw := 1+rng.IntN(4), 1+rng.IntN(4), rng.NormFloat64
		if seed%3 == 0 {
			draw = func() float64 { return float64(rng.IntN(5)-2) / 10 }
		}
		plain := randomMatrix(rows, cols, draw)
		penalized := addDominatedActions(plain, penalties[seed%len(penalties)], rng)
		for player := range 2 {
			expected, actual := must(plain.Security(t.Context(), player+1)), must(penalized.Security(t.Context(), player+1))
			testkit.Close(t, fmt.Sprint("security value of seed ", seed), actual.Values[player], expected.Values[player], 1e-11)
		}
		expected, actual := must(plain.Nash(t.Context())), must(penalized.Nash(t.Context()))
		if !slices.Equal(formatEquilibria(actual, rows, cols), formatEquilibria(expected, rows, cols)) {
			t.Errorf("seed %d: equilibria\n%v, expected\n%v", seed, actual, expected)
		}
		survivors := func(m game.Matrix) string {
			d := must(m.Dominance(t.Context(), 0))
			return fmt.Sprint(d.Rows, d.Columns)
		}
		if survivors(penalized) != survivors(plain) {
			t.Errorf("seed %d: survivors %s, expected %s", seed, survivors(penalized), survivors(plain))
		}
		x, y := append(make([]float64, rows-1), 1, 0), append(make([]float64, cols-1), 1, 0)
		exploitability := must(plain.Evaluate(x[:rows], y[:cols])).Exploitability()
		testkit.Close(t, "exploitability", must(penalized.Evaluate(x, y)).Exploitability(), exploitability, 1e-12)
		responses := must(plain.BestResponses(1, y[:cols]))
		if actual := must(penalized.BestResponses(1, y)); !slices.Equal(actual, responses) {
			t.Errorf("seed %d: best responses %v, expected %v", seed, actual, responses)
		}
	}
}

// Ordinary payoffs are a minority here, so no average of the entries gives their scale.
func TestMatrixIgnoresManyDominatedRows(t *testing.T) {
	m := game.Matrix{A: append([][]float64{{2, 0}, {0, 1}}, slices.Repeat([][]float64{{-1e30, -1e30}}, 8)...)}
	testkit.Close(t, "value", must(m.Security(t.Context(), 1)).Values[0], 2.0/3, 1e-14)
	if actual := must(m.BestResponses(1, []float64{0.5, 0.5})); !slices.Equal(actual, []string{"1"}) {
		t.Errorf("best responses %v, expected row 1", actual)
	}
}

func TestMatrixSecurityWithTinyProbability(t *testing.T) {
	for _, penalty := range penalties {
		actual := must(game.Matrix{A: [][]float64{{penalty, 0}, {0, 1}}}.Security(t.Context(), 1))
		testkit.Close(t, "value", actual.Values[0], penalty/(penalty+1), 1e-12)
		testkit.Close(t, "scaled probability", actual.X[0]*(penalty+1), 1, 1e-9)
	}
}

// variant is a transformation of a game that scales its value and changes nothing else.
type variant struct {
	name                      string
	scale                     float64
	action, trap, unreachable float64 // penalties; 0 leaves the action or state out
	reversed                  bool
}

func listVariants() []variant {
	variants := []variant{
		{name: "permuted", scale: 1, reversed: true}, {name: "scaled down", scale: 1e-20}, {name: "scaled up", scale: 1e20},
	}
	for _, penalty := range penalties {
		variants = append(variants,
			variant{name: fmt.Sprint("dominated action ", penalty), scale: 1, action: penalty},
			variant{name: fmt.Sprint("avoidable state ", penalty), scale: 1, trap: penalty},
			variant{name: fmt.Sprint("unreachable state ", penalty), scale: 1, unreachable: penalty})
	}
	return variants
}

// buildQueueGame returns a zero-sum game in which player 1 serves one of two ports and player 2 jams one.
// The server earns a port's reward, and shortens the queue, unless that port is jammed. A full queue may end the game.
func buildQueueGame(capacity int, v variant) *game.Game {
	b := game.NewBuilder("energy")
	add := func(state, action1, action2, next string, probability, reward, energy float64) {
		b.Add(state, action1, action2,
			game.Outcome{Next: next, Probability: probability, Reward1: reward, Reward2: -reward, Costs: []float64{energy}})
	}
	for index := range 4 * (capacity + 1) {
		if v.reversed {
			index = 4*(capacity+1) - 1 - index
		}
		length, served, jammed := index/4, index/2%2, index%2
		state, port, target := strconv.Itoa(length), strconv.Itoa(served), strconv.Itoa(jammed)
		reward, next := -0.1*float64(length), strconv.Itoa(min(length+1, capacity))
		if served != jammed {
			reward, next = reward+1+float64(served), strconv.Itoa(max(length-1, 0))
		}
		add(state, port, target, next, 0.6, v.scale*reward, float64(served))
		add(state, port, target, strconv.Itoa(min(length+1, capacity)), 0.4, v.scale*reward, float64(served))
		if v.action > 0 && served == 0 {
			add(state, "banned", target, next, 1, -v.action*math.Pow(2, float64(jammed)), 0)
		}
		if v.trap > 0 && served == 0 {
			add(state, "enter", target, "trap", 1, -1, 0)
		}
	}
	if v.trap > 0 {
		add("trap", "leave", "wait", "0", 1, -v.trap, 0)
	}
	if v.unreachable > 0 {
		add("island", "leave", "wait", "0", 1, v.unreachable, 0)
	}
	return must(b.Build())
}

func TestSecurityIsInvariant(t *testing.T) {
	for _, problem := range []game.Problem{{Horizon: 8}, {Discount: 0.9}, {Discount: 0.9999}, {Discount: 1 - 1e-8}} {
		problem.Start = mdp.From("0")
		for player := 1; player <= 2; player++ {
			problem.Game = buildQueueGame(6, variant{scale: 1})
			expected := must(game.Security(t.Context(), problem, player, nil))
			for _, v := range listVariants() {
				problem.Game = buildQueueGame(6, v)
				actual, err := game.Security(t.Context(), problem, player, nil)
				if err != nil {
					t.Fatalf("%s, discount %v, player %d: %v", v.name, problem.Discount, player, err)
				}
				if actual.Status != mdp.StatusOptimal || !testkit.Near(actual.Value/v.scale, expected.Value, 2e-8) {
					t.Errorf("%s, discount %v, player %d: %s in [%v, %v], expected %v",
						v.name, problem.Discount, player, actual.Status, actual.Value, actual.Bound, expected.Value)
				}
			}
		}
	}
}

func TestEquilibriaAreInvariant(t *testing.T) {
	solve := func(v variant) (nash, constrained float64) {
		problem := game.Problem{Game: buildQueueGame(4, v), Start: mdp.From("0"), Horizon: 5}
		e := must(game.Nash(t.Context(), problem))
		testkit.Close(t, v.name+": exploitability", e.Exploitability()/v.scale, 0, 1e-10)
		problem.Constraints = []mdp.Constraint{mdp.Anytime("energy").AtMost(5)} // slack
		return e.Values[0] / v.scale, must(game.Constrained(t.Context(), problem, nil)).Value / v.scale
	}
	expected, _ := solve(variant{scale: 1})
	for _, v := range listVariants() {
		nash, constrained := solve(v)
		testkit.Close(t, v.name+": Nash value", nash, expected, 1e-10)
		testkit.Close(t, v.name+": constrained value", constrained, expected, 1e-10)
	}
}
