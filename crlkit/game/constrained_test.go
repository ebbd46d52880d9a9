package game_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/crlkit/lab/crlkit/envs"
	"github.com/crlkit/lab/crlkit/game"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/testkit"
)

func drawBudgeted(seed int, cost func(*rand.Rand) float64) game.Problem {
	rng := rand.New(rand.NewPCG(uint64(seed), 3))
	states, b := 1+rng.IntN(3), game.NewBuilder("cost1", "cost2")
	reward := rng.Float64
	if seed%2 == 0 {
		reward = func() float64 { return float64(rng.IntN(3)) / 10 }
	}
	for state := range states {
		rows, columns := 2+rng.IntN(2), 2+rng.IntN(2)
		for cell := range rows * columns {
			for _, p := range [][]float64{{1}, {0.3, 0.7}}[rng.IntN(2)] {
				b.Add(strconv.Itoa(state), strconv.Itoa(cell/columns), strconv.Itoa(cell%columns), game.Outcome{
					Next: strconv.Itoa(rng.IntN(states + 1)), Probability: p, Reward1: reward(), Reward2: reward(), Costs: []float64{cost(rng), cost(rng)},
				})
			}
		}
	}
	second := []func(string) mdp.Total{mdp.Anytime, mdp.AlmostSure}[rng.IntN(2)]
	return game.Problem{
		Game: must(b.Build()), Start: mdp.From("0"), Horizon: 1 + rng.IntN(3), Discount: []float64{1, 0.5}[rng.IntN(2)],
		Constraints: []mdp.Constraint{mdp.Anytime("cost1").AtMost(float64(rng.IntN(4))), second("cost2").AtMost(float64(rng.IntN(4)))},
	}
}

// referee walks the tree of histories, and knows nothing of augmented states or linear programs.
type referee struct {
	game.Problem
	t      *testing.T
	policy *mdp.Policy
}

type history struct {
	mdp.Situation
	spent [2]float64
}

func (r referee) after(h history, cell, o int) history {
	m := r.Game.Model
	next := history{mdp.Situation{Step: h.Step + 1, State: int(m.Next[o])}, h.spent}
	for k := range next.spent {
		next.spent[k] += math.Pow(r.Discount, float64(h.Step-1)) * m.Amounts[2+k][o]
	}
	if r.policy != nil {
		amounts := []float64{m.Amounts[0][o], m.Amounts[1][o], m.Amounts[2][o], m.Amounts[3][o]}
		next.Memory = r.policy.Rule.Update(h.Situation, mdp.Move{Action: cell, Next: next.State, Amounts: amounts})
	}
	return next
}

// cells returns the first choice and the number of cells, which is 0 once play is over.
func (r referee) cells(h history) (first, count int) {
	lo, hi := r.Game.Model.Choices(h.Step, h.State)
	if h.Step > r.Horizon {
		return lo, 0
	}
	return lo, hi - lo
}

func (r referee) viable(h history) bool {
	_, count := r.cells(h)
	for k, c := range r.Constraints {
		if h.spent[k] > c.Budget && h.Step > 1 && (c.Kind == mdp.KindAnytime || count == 0) {
			return false
		}
	}
	for cell := range count {
		if r.safe(h, cell) {
			return true
		}
	}
	return count == 0
}

func (r referee) safe(h history, cell int) bool {
	r.policy = nil
	first, _ := r.cells(h)
	for o, hi := r.Game.Model.Outcomes(first + cell); o < hi; o++ {
		if !r.viable(r.after(h, cell, o)) {
			return false
		}
	}
	return true
}

// earns returns what a player gets by following the policy, and by its best safe deviations at every step.
func (r referee) earns(h history, player int) (following, best float64) {
	first, count := r.cells(h)
	if count == 0 {
		return 0, 0
	}
	m, q := r.Game.Model, map[int][2]float64{}
	for cell := range count {
		for o, hi := m.Outcomes(first + cell); o < hi && r.safe(h, cell); o++ {
			f, b := r.earns(r.after(h, cell, o), player)
			reward := m.Amounts[player][o]
			q[cell] = [2]float64{q[cell][0] + m.Prob[o]*(reward+r.Discount*f), q[cell][1] + m.Prob[o]*(reward+r.Discount*b)}
		}
	}
	played := must(r.policy.Act(h.Situation, nil))
	for _, w := range played {
		if _, safe := q[w.Index]; !safe {
			r.t.Fatalf("cell %d is played after %+v, and can break a budget", w.Index, h)
		}
		following, best = following+w.Probability*q[w.Index][0], best+w.Probability*q[w.Index][1]
	}
	columns := len(r.Game.Actions(2, h.State))
	for d := range r.Game.Actions(player+1, h.State) {
		deviating := 0.0
		for _, w := range played {
			to, safe := q[[]int{d*columns + w.Index%columns, w.Index - w.Index%columns + d}[player]]
			if !safe {
				to = q[w.Index]
			}
			deviating += w.Probability * to[1]
		}
		best = max(best, deviating)
	}
	return following, best
}

func TestConstrainedEquilibriaAgainstAReferee(t *testing.T) {
	seen := map[mdp.Status]int{}
	for seed := range testkit.Count(400, 10000) {
		problem := drawBudgeted(seed, func(rng *rand.Rand) float64 { return float64(rng.IntN(4) - 1) })
		e := must(game.Constrained(t.Context(), problem, nil))
		seen[e.Status]++
		r, start := referee{problem, t, e.Policy}, history{Step: 1}
		if r.viable(start) != (e.Status == mdp.StatusOptimal) {
			t.Fatalf("seed %d: %v", seed, e.Status)
		}
		if e.Policy == nil {
			continue
		}
		start.Memory = e.Policy.Rule.Start(0)[0].Index
		for player := range 2 {
			following, best := r.earns(start, player)
			testkit.Close(t, "value", e.Values[player], following, 1e-12)
			testkit.Close(t, "best safe deviation", best, following, 1e-10)
		}
	}
	if len(seen) != 2 || seen[mdp.StatusInfeasible] == 0 {
		t.Errorf("statuses: %v", seen)
	}
}

func TestRealCostsNeedSlackOrMemory(t *testing.T) {
	problem := drawBudgeted(5, func(rng *rand.Rand) float64 { return rng.Float64() })
	problem.Horizon, problem.Discount = 14, 1
	problem.Constraints = []mdp.Constraint{mdp.Anytime("cost1").AtMost(7)}
	settings := &mdp.Settings{MemoryLimit: 3e7}
	if e := must(game.Constrained(t.Context(), problem, settings)); e.Status != mdp.StatusLimit || e.Policy != nil {
		t.Errorf("without slack: %v", e.Status)
	}
	settings.Slack = mdp.Absolute(0.5)
	if e := must(game.Constrained(t.Context(), problem, settings)); e.Status != mdp.StatusApproximate || e.Constraints[0].Achieved > 7.5 {
		t.Errorf("with slack: %v", e)
	}
}

func TestCorrelationBeatsEveryNashEquilibriumOfChicken(t *testing.T) {
	chicken := game.Matrix{A: [][]float64{{6, 2}, {7, 0}}, B: [][]float64{{6, 7}, {2, 0}}}
	e := must(game.Constrained(t.Context(), must(chicken.Problem()), nil))
	testkit.Close(t, "Aumann's 5.25", e.Values[0], 5.25, 1e-12)
}

func TestConstrainedNamesTheTimeLimit(t *testing.T) {
	problem := game.Problem{Game: envs.Radios(), Horizon: 50, Constraints: []mdp.Constraint{mdp.Anytime("energy1").AtMost(40)}}
	e := must(game.Constrained(t.Context(), problem, &mdp.Settings{TimeLimit: time.Nanosecond}))
	if e.Status != mdp.StatusLimit || !slices.Contains(e.Notes, "the time limit was reached") {
		t.Errorf("status %s with notes %q, expected the time limit", e.Status, e.Notes)
	}
}
