package inception_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/crlkit/lab/crlkit/game"
	"github.com/crlkit/lab/crlkit/inception"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/testkit"
)

// buildPenalizedGame returns a game with tied decimal rewards of both signs. A penalty above 0 adds
// dominated actions of the victim and unreachable states, which outnumber the others.
func buildPenalizedGame(seed uint64, scale, penalty float64) game.Problem {
	const stateCount, actionCount = 3, 2
	rng, b := rand.New(rand.NewPCG(seed, 5)), game.NewBuilder()
	drawReward := func() float64 { return scale * float64(rng.IntN(7)-3) / 10 }
	for state := range stateCount {
		name := strconv.Itoa(state)
		for cell := range actionCount * actionCount {
			outcome := game.Outcome{Next: strconv.Itoa(rng.IntN(stateCount)), Probability: 1, Reward1: drawReward(), Reward2: drawReward()}
			b.Add(name, strconv.Itoa(cell/actionCount), strconv.Itoa(cell%actionCount), outcome)
		}
		for cell := 0; cell < 4*actionCount && penalty > 0; cell++ {
			row, column := "banned"+strconv.Itoa(cell/actionCount), strconv.Itoa(cell%actionCount)
			b.Add(name, row, column, game.Outcome{Next: name, Probability: 1, Reward1: -penalty, Reward2: penalty})
			b.Add("island"+name, row, column, game.Outcome{Next: name, Probability: 1, Reward1: penalty, Reward2: -penalty})
		}
	}
	return game.Problem{Game: must(b.Build()), Start: mdp.From("0"), Horizon: 3}
}

func TestAttackIsInvariant(t *testing.T) {
	for seed := range uint64(testkit.Count(60, 2000)) {
		settings := &inception.Settings{Sets: seed%2 == 0}
		expected := must(inception.Attack(t.Context(), buildPenalizedGame(seed, 1, 0), settings))
		for _, c := range []struct{ scale, penalty float64 }{{10, 0}, {1e-20, 0}, {1e20, 0}, {1, 1e6}, {1, 1e15}, {1, 1e30}} {
			actual := must(inception.Attack(t.Context(), buildPenalizedGame(seed, c.scale, c.penalty), settings))
			if actual.Status != mdp.StatusOptimal || !testkit.Near(actual.Attacker/c.scale, expected.Attacker, 1e-9) ||
				!testkit.Near(actual.Honest/c.scale, expected.Honest, 1e-9) {
				t.Errorf("seed %d, %+v: %s with value %v, honest value %v and bound %v, expected %v and %v",
					seed, c, actual.Status, actual.Attacker, actual.Honest, actual.Bound, expected.Attacker, expected.Honest)
			}
		}
	}
}
