package game_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/crlkit/lab/crlkit/game"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/testkit"
)

// zeroSumBuilder builds a zero-sum game at discount 1 whose states and actions are numbers. It starts in state 0.
type zeroSumBuilder struct{ *game.Builder }

// endState is terminal.
const endState = -1

func newZeroSumBuilder() zeroSumBuilder { return zeroSumBuilder{game.NewBuilder()} }

func (b zeroSumBuilder) addOutcome(state, row, column, next int, probability, reward float64) {
	b.Add(strconv.Itoa(state), strconv.Itoa(row), strconv.Itoa(column),
		game.Outcome{Next: strconv.Itoa(next), Probability: probability, Reward1: reward, Reward2: -reward})
}

func (b zeroSumBuilder) buildProblem() game.Problem {
	return game.Problem{Game: must(b.Build()), Start: mdp.From("0"), Discount: 1}
}

// checkSecurity checks that both players' bounds enclose player 1's expected value, and are at most maxGap apart.
func checkSecurity(t *testing.T, name string, problem game.Problem, expected, maxGap float64) {
	t.Helper()
	rounding := 1e-12 * max(1, math.Abs(expected))
	for player, value := range []float64{expected, -expected} {
		r, err := game.Security(t.Context(), problem, player+1, nil)
		if err != nil {
			t.Errorf("%s, player %d: %v, expected the value %v", name, player+1, err, value)
		} else if r.Status == mdp.StatusLimit || r.Value > value+rounding || r.Bound < value-rounding || r.Bound-r.Value > maxGap {
			t.Errorf("%s, player %d: %s in [%v, %v], expected %v within %v", name, player+1, r.Status, r.Value, r.Bound, value, maxGap)
		}
	}
}

// buildHideOrRun returns the game in which player 1 hides (0) or runs (1), and player 2 waits (0) or throws its one snowball (1).
func buildHideOrRun(prize, hit, waitingReward float64) game.Problem {
	b := newZeroSumBuilder()
	b.addOutcome(0, 0, 0, 0, 1, waitingReward)
	b.addOutcome(0, 0, 1, endState, 1, prize)
	b.addOutcome(0, 1, 0, endState, 1, prize)
	b.addOutcome(0, 1, 1, endState, 1, hit)
	return b.buildProblem()
}

func TestSecurityApproachesAnUnattainedValue(t *testing.T) {
	checkSecurity(t, "hide or run", buildHideOrRun(1, 0, 0), 1, 1e-7)
	checkSecurity(t, "hide or run with a loss", buildHideOrRun(3, -100, 0), 3, 1e-5)
	// In purgatory, player 1 must guess player 2's action at each level. A guess too low restarts, and one too high loses.
	for levelCount, maxGap := range map[int]float64{2: 1e-3, 3: 3e-2} {
		b := newZeroSumBuilder()
		for level := range levelCount {
			for action := range 2 {
				if level+1 < levelCount {
					b.addOutcome(level, action, action, level+1, 1, 0)
				} else {
					b.addOutcome(level, action, action, endState, 1, 1)
				}
			}
			b.addOutcome(level, 0, 1, 0, 1, 0)
			b.addOutcome(level, 1, 0, endState, 1, 0)
		}
		checkSecurity(t, fmt.Sprint("purgatory of ", levelCount), b.buildProblem(), 1, maxGap)
	}
}

func TestSecurityMatchesClosedFormsAtDiscountOne(t *testing.T) {
	// v = val [[v + c, 0], [0, 1]] gives v² + cv − c = 0.
	for _, c := range []float64{1, 0.01} {
		b := newZeroSumBuilder()
		b.addOutcome(0, 0, 0, 0, 1, c)
		b.addOutcome(0, 0, 1, endState, 1, 0)
		b.addOutcome(0, 1, 0, endState, 1, 0)
		b.addOutcome(0, 1, 1, endState, 1, 1)
		checkSecurity(t, fmt.Sprint("quadratic ", c), b.buildProblem(), (math.Sqrt(c*c+4*c)-c)/2, 1e-8)
	}
	// Matching pennies, at a cost of 1 a round, until they match.
	b := newZeroSumBuilder()
	for cell := range 4 {
		b.addOutcome(0, cell/2, cell%2, []int{endState, 0, 0, endState}[cell], 1, -1)
	}
	checkSecurity(t, "pennies", b.buildProblem(), -2, 1e-8)
	// Row 1 is cheaper but risks a trap, which player 2 can threaten with any small probability.
	b = newZeroSumBuilder()
	b.addOutcome(0, 0, 0, endState, 1, -5)
	b.addOutcome(0, 0, 1, endState, 1, -4)
	b.addOutcome(0, 1, 0, endState, 1, -1)
	b.addOutcome(0, 1, 1, 1, 1, -1)
	b.addOutcome(1, 0, 0, 1, 1, -1)
	checkSecurity(t, "threat", b.buildProblem(), -5, 1e-8)
}

func TestSecurityRejectsAnInfiniteTotal(t *testing.T) {
	oscillating := newZeroSumBuilder()
	oscillating.addOutcome(0, 0, 0, 1, 1, 1)
	oscillating.addOutcome(1, 0, 0, 0, 1, -1)
	// The runner cannot be sure to arrive, so each added safety costs more time.
	doomed := newZeroSumBuilder()
	for cell, next := range []int{0, endState, endState, 1} {
		doomed.addOutcome(0, cell/2, cell%2, next, 1, -1)
	}
	doomed.addOutcome(1, 0, 0, 1, 1, -1)
	for _, problem := range []game.Problem{oscillating.buildProblem(), doomed.buildProblem()} {
		for player := 1; player <= 2; player++ {
			_, err := game.Security(t.Context(), problem, player, nil)
			refused(t, err, "not finite", `state "0"`, "discount below 1")
		}
	}
}

// buildPursuit returns a game on a line, in which player 1's moves succeed with probability 0.8.
// It gets prize for meeting or passing player 2, and stepReward at every step.
func buildPursuit(length int, prize, stepReward float64) game.Problem {
	b := newZeroSumBuilder()
	move := func(position, action int) int { return max(0, min(position+action-1, length-1)) }
	for state := range length * length {
		pursuer, evader := state/length, length-1-state%length
		for cell := 0; cell < 9 && pursuer < evader; cell++ {
			for attempt, probability := range []float64{0.8, 0.2} {
				nextPursuer, nextEvader := []int{move(pursuer, cell/3), pursuer}[attempt], move(evader, cell%3)
				if nextPursuer >= nextEvader {
					b.addOutcome(state, cell/3, cell%3, endState, probability, stepReward+prize)
				} else {
					b.addOutcome(state, cell/3, cell%3, nextPursuer*length+length-1-nextEvader, probability, stepReward)
				}
			}
		}
	}
	return b.buildProblem()
}

func TestSecuritySolvesPursuit(t *testing.T) {
	const length = 12
	checkSecurity(t, "capture", buildPursuit(length, 1, 0), 1, 1e-8)
	checkSecurity(t, "time to capture", buildPursuit(length, 0, -1), -(length-1)/0.8, 1e-7)
}

// On a grid, the evader can delay a randomly moving pursuer for so long that only graph analysis proves the capture.
func TestSecurityProvesAlmostSureCapture(t *testing.T) {
	const side, cellCount = 5, 25
	b, directions := newZeroSumBuilder(), [][2]int{{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}}
	move := func(cell, action int) int {
		return max(0, min(cell/side+directions[action][0], side-1))*side + max(0, min(cell%side+directions[action][1], side-1))
	}
	for state := range cellCount * cellCount {
		pursuer, evader := state/cellCount, cellCount-1-state%cellCount
		for pair := 0; pair < 25 && pursuer != evader; pair++ {
			for slip, probability := range []float64{0.8, 0.2} {
				nextPursuer, nextEvader := move(pursuer, pair/5), []int{move(evader, pair%5), evader}[slip]
				if nextPursuer == nextEvader {
					b.addOutcome(state, pair/5, pair%5, endState, probability, 1)
				} else {
					b.addOutcome(state, pair/5, pair%5, nextPursuer*cellCount+cellCount-1-nextEvader, probability, 0)
				}
			}
		}
	}
	checkSecurity(t, "grid", b.buildProblem(), 1, 1e-12)
}

func TestSecurityIgnoresUncollectedPenaltiesAtDiscountOne(t *testing.T) {
	const trap, island = 1, 2
	for _, penalty := range penalties {
		for _, stepReward := range []float64{0.01, -1} {
			// Player 1 may end the game with a guess of player 2's action, or pay the penalty at once or later.
			b := newZeroSumBuilder()
			b.addOutcome(0, 0, 0, 0, 1, stepReward)
			b.addOutcome(0, 0, 1, endState, 1, 0)
			b.addOutcome(0, 1, 0, endState, 1, 0)
			b.addOutcome(0, 1, 1, endState, 1, math.Copysign(1, stepReward))
			expected := must(game.Security(t.Context(), b.buildProblem(), 1, nil)).Value
			for column := range 2 {
				b.addOutcome(0, 2, column, 0, 1, -penalty)
				b.addOutcome(0, 3, column, trap, 1, 0)
			}
			b.addOutcome(trap, 0, 0, 0, 1, -penalty)
			b.addOutcome(island, 0, 0, island, 1, penalty)
			for player, value := range []float64{expected, -expected} {
				r := must(game.Security(t.Context(), b.buildProblem(), player+1, nil))
				if r.Status != mdp.StatusOptimal || !testkit.Near(r.Value, value, 1e-9) {
					t.Errorf("penalty %v, player %d: %s in [%v, %v], expected %v", penalty, player+1, r.Status, r.Value, r.Bound, value)
				}
			}
		}
	}
}

// drawConcurrentGame returns a sparse game of 2×2 stages, whose rewards are drawn by the state that follows.
func drawConcurrentGame(rng *rand.Rand, stateCount int, drawReward func(next int) float64) game.Problem {
	b := newZeroSumBuilder()
	for cell := range 4 * stateCount {
		for _, probability := range [][]float64{{1}, {1}, {0.3, 0.7}}[rng.IntN(3)] {
			next := rng.IntN(stateCount)
			if rng.IntN(4) == 0 {
				next = endState
			}
			b.addOutcome(cell/4, cell/2%2, cell%2, next, probability, drawReward(next))
		}
	}
	return b.buildProblem()
}

// With rewards of one sign, the values of longer and longer horizons converge monotonically to the value.
func TestSecurityMatchesValueIteration(t *testing.T) {
	const horizon = 2000
	for seed := range uint64(testkit.Count(40, 1000)) {
		rng := rand.New(rand.NewPCG(seed, 6))
		problem := drawConcurrentGame(rng, 1+rng.IntN(6), func(next int) float64 {
			if next == endState || seed%3 == 0 && rng.IntN(3) == 0 {
				return float64(rng.IntN(2))
			}
			return 0
		})
		finite := problem
		finite.Horizon = horizon / 2
		halfway := must(game.Security(t.Context(), finite, 1, nil)).Value
		finite.Horizon = horizon
		lower := must(game.Security(t.Context(), finite, 1, nil)).Value
		r, err := game.Security(t.Context(), problem, 1, nil)
		if err != nil {
			if !errors.Is(err, fault.ErrInput) || lower < 1.02*halfway {
				t.Errorf("seed %d: %v, but value iteration gives %v and then %v", seed, err, halfway, lower)
			}
			continue
		}
		upper := lower + 30*(lower-halfway) + 1e-9 // enough for an error that falls like horizon^(−1/20)
		if r.Status == mdp.StatusLimit || r.Bound < lower-1e-9 || r.Value < lower-1e-6 || r.Bound-r.Value > 1e-3 || r.Value > upper {
			t.Errorf("seed %d: %s in [%v, %v], but value iteration gives %v and then %v", seed, r.Status, r.Value, r.Bound, halfway, lower)
		}
	}
}

// Rewards on termination only, of both signs, make Everett's recursive games. The bounds are each other's check.
func TestSecurityClosesTheGapInRecursiveGames(t *testing.T) {
	for seed := range uint64(testkit.Count(150, 5000)) {
		rng := rand.New(rand.NewPCG(seed, 7))
		problem := drawConcurrentGame(rng, 1+rng.IntN(8), func(next int) float64 {
			if next != endState {
				return 0
			}
			return float64(rng.IntN(5) - 2)
		})
		// At discount 1 the gap can be a small power of the least probability that float64 resolves.
		for discount, maxGap := range map[float64]float64{1 - 1e-4: 2e-8, 1 - 1e-8: 2e-8, 1: 1e-2} {
			problem.Discount = discount
			r, err := game.Security(t.Context(), problem, 1, nil)
			if err != nil {
				t.Fatalf("seed %d, discount %v: %v", seed, discount, err)
			}
			if r.Status == mdp.StatusLimit || r.Bound-r.Value > maxGap {
				t.Errorf("seed %d, discount %v: %s in [%v, %v]", seed, discount, r.Status, r.Value, r.Bound)
			}
		}
	}
}

// turnBasedGame has two actions in each state, of player 1 in the even states and of player 2 in the odd ones.
// An action is a row of transition probabilities, followed by the probability of termination and the reward.
type turnBasedGame [][2][]float64

func drawTurnBasedGame(rng *rand.Rand, stateCount int, drawReward func(terminates bool) float64) turnBasedGame {
	g := make(turnBasedGame, stateCount)
	for index := range 2 * stateCount {
		row := make([]float64, stateCount+2)
		for _, probability := range [][]float64{{1}, {0.25, 0.75}}[rng.IntN(2)] {
			row[min(rng.IntN(stateCount+2), stateCount)] += probability
		}
		row[stateCount+1] = drawReward(row[stateCount] > 0)
		g[index/2][index%2] = row
	}
	return g
}

func (g turnBasedGame) buildProblem() game.Problem {
	b := newZeroSumBuilder()
	for state, actions := range g {
		for action, row := range actions {
			for next, probability := range row[:len(g)+1] {
				if probability > 0 {
					b.addOutcome(state, action*(1-state%2), action*(state%2), next, probability, row[len(g)+1])
				}
			}
		}
	}
	return b.buildProblem()
}

// computeTotal returns the total over 2⁴⁰ steps from state 0, by repeated squaring, where bit s of profile is state s's action.
func (g turnBasedGame) computeTotal(profile int) float64 {
	n := len(g)
	power := mat.NewDense(n+1, n+1, nil)
	power.Set(n, n, 1)
	for state, actions := range g {
		row := actions[profile>>state&1]
		power.SetRow(state, append(slices.Clone(row[:n]), row[n+1]))
	}
	for range 40 {
		power.Mul(power, power)
	}
	return power.At(0, n)
}

// computeValue tries every pair of pure stationary strategies.
func (g turnBasedGame) computeValue() float64 {
	const evenBits = 0x55
	worst := map[int]float64{}
	for profile := range 1 << len(g) {
		total := g.computeTotal(profile)
		if least, seen := worst[profile&evenBits]; !seen || total < least {
			worst[profile&evenBits] = total
		}
	}
	value := math.Inf(-1)
	for _, total := range worst {
		value = max(value, total)
	}
	return value
}

func TestSecurityMatchesBruteForceOnTurnBasedGames(t *testing.T) {
	for seed := range uint64(testkit.Count(300, 10000)) {
		rng := rand.New(rand.NewPCG(seed, 8))
		g := drawTurnBasedGame(rng, 2+rng.IntN(5), func(terminates bool) float64 {
			if terminates {
				return float64(rng.IntN(9) - 4)
			}
			return []float64{0, -1, float64(rng.IntN(3) / 2)}[seed%3] // recursive, shortest path, and with free cycles
		})
		if expected := g.computeValue(); math.Abs(expected) < 1e6 {
			checkSecurity(t, fmt.Sprint("seed ", seed), g.buildProblem(), expected, 1e-8*max(1, math.Abs(expected)))
		} else if r, err := game.Security(t.Context(), g.buildProblem(), 1, nil); !errors.Is(err, fault.ErrInput) {
			t.Errorf("seed %d: %v with error %v, expected an infinite total", seed, r, err)
		}
	}
}
