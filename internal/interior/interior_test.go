package interior

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/crlkit/lab/internal/multifrontal"
	"github.com/crlkit/lab/internal/sparse"
	"github.com/crlkit/lab/internal/testkit"
)

// newChain returns a chain in which each state has a free choice, and one with reward 1 + state and cost 1 in the state's own
// constraint. Both advance with probability decay. Each budget is a fraction of the state's occupancy.
func newChain(stateCount int, decay, fraction float64) *Problem {
	p := &Problem{Start: make([]float64, stateCount), FirstChoice: []int32{0}, Transitions: sparse.Rows{First: []int32{0}}}
	p.Start[0] = 1
	for state := range stateCount {
		for action := range 2 {
			exit := 1.0
			if rows := &p.Transitions; state+1 < stateCount {
				rows.Column, rows.Entry, exit = append(rows.Column, int32(state+1)), append(rows.Entry, decay), 1-decay
			}
			p.Transitions.First, p.Exit = append(p.Transitions.First, int32(len(p.Transitions.Column))), append(p.Exit, exit)
			p.Source, p.Reward = append(p.Source, int32(len(p.Source))), append(p.Reward, float64(action*(1+state)))
		}
		cost := make([]float64, 2*stateCount)
		cost[2*state+1] = 1
		p.FirstChoice, p.Costs = append(p.FirstChoice, int32(len(p.Source))), append(p.Costs, cost)
		p.Budgets, p.Priorities = append(p.Budgets, fraction*math.Pow(decay, float64(state))), append(p.Priorities, 0)
	}
	return p
}

func findFirstCandidate(t *testing.T, p *Problem) (first Candidate) {
	t.Helper()
	err := Solve(t.Context(), p, 1e9, func(c Candidate) bool {
		first = c
		return true
	})
	if err != nil || first.Multipliers == nil {
		t.Fatalf("no candidate, with error %v", err)
	}
	return first
}

func TestSolveMatchesClosedForm(t *testing.T) {
	c := findFirstCandidate(t, newChain(30, 0.9, 0.25))
	for state := range 30 {
		testkit.Close(t, "probability", c.Policy[2*state+1], 0.25, 1e-10)
		testkit.Close(t, "multiplier", c.Multipliers[state], float64(1+state), 1e-7)
	}
	if slices.Contains(c.IsActive, false) {
		t.Errorf("IsActive = %v, expected all true", c.IsActive)
	}
}

func TestSolveSatisfiesTinyBudgets(t *testing.T) {
	c := findFirstCandidate(t, newChain(50, 1e-4, 0.25))
	testkit.Close(t, "first probability", c.Policy[1], 0.25, 1e-10)
	for state := range 50 {
		if actual := c.Policy[2*state+1]; actual > 0.25*(1+1e-12) {
			t.Errorf("state %d: probability %v, expected at most 0.25", state, actual)
		}
	}
}

func TestSolveDropsChoicesUnderSlackBudgets(t *testing.T) {
	c := findFirstCandidate(t, newChain(30, 0.9, 2))
	if expected := slices.Repeat([]float64{0, 1}, 30); !slices.Equal(c.Policy, expected) || slices.Contains(c.IsActive, true) {
		t.Errorf("Policy = %v and IsActive = %v, expected %v and all false", c.Policy, c.IsActive, expected)
	}
}

func TestSolveFindsFarkasWeights(t *testing.T) {
	p := newChain(10, 0.9, 0.25)
	p.Costs[9], p.Budgets[9] = make([]float64, 20), -0.3 // requires the probability 0.3 in state 0
	p.Costs[9][1] = -1
	c := findFirstCandidate(t, p)
	least, budget := min(0, c.Multipliers[0]-c.Multipliers[9]), 0.0
	for k, weight := range c.Multipliers {
		budget += weight * p.Budgets[k]
	}
	if c.Policy != nil || least <= budget {
		t.Errorf("weights %v give the least cost %v and the budget %v, expected an excess", c.Multipliers, least, budget)
	}
}

func TestSolveRejectsExcessWork(t *testing.T) {
	if err := Solve(t.Context(), newChain(30, 0.9, 0.25), 100, nil); !errors.Is(err, multifrontal.ErrTooDense) {
		t.Errorf("error %v, expected ErrTooDense", err)
	}
}

func TestPruneRemovesImproperAndUnreachable(t *testing.T) {
	// State 0 may move to 1, which risks the closed state 2, or to 4, which exits. State 3 is unreachable.
	newGraph := func(start ...float64) *Graph {
		return &Graph{
			FirstChoice: []int32{0, 2, 3, 4, 5, 6}, Exit: []float64{0, 0, 0.5, 0, 1, 1}, Start: start,
			Transitions: sparse.Rows{First: []int32{0, 1, 2, 3, 3, 3, 3}, Column: []int32{1, 4, 2}, Entry: []float64{1, 1, 0.5}},
		}
	}
	g := newGraph(1, 0, 0, 0, 0)
	if kept := g.Prune(); !slices.Equal(kept, []int32{1, 5}) || !slices.Equal(g.Transitions.Column, []int32{1}) {
		t.Errorf("kept %v with graph %v, expected [1 5] and one transition to state 1", kept, g)
	}
	if kept := newGraph(0.5, 0.5, 0, 0, 0).Prune(); kept != nil {
		t.Errorf("kept %v, expected nil", kept)
	}
}
