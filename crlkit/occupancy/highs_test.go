package occupancy_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/occupancy"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/crlkit/solve"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/linprog"
	"github.com/crlkit/lab/internal/oracle"
	"github.com/crlkit/lab/internal/testkit"
)

func pick[T any](rng *rand.Rand, options ...T) T { return options[rng.IntN(len(options))] }

// drawModel makes a model that is often degenerate. Every state can end, so that at discount 1 the program has the same optimum.
func drawModel(t *testing.T, rng *rand.Rand, costs []string, total bool) *mdp.Model {
	states, actions, outcomes := pick(rng, 1, 2, 3, 5, 10, 30, 60, 150), pick(rng, 1, 2, 3, 3, 6), pick(rng, 1, 2, 3, 5)
	whole, local, sparse, mixedSigns := rng.IntN(2) == 0, rng.IntN(3) == 0, rng.IntN(3) == 0, rng.IntN(3) == 0
	amount := func() float64 {
		x := rng.Float64()
		if sparse && rng.IntN(3) > 0 {
			return 0
		}
		if whole {
			x = math.Floor(3 * x)
		}
		if mixedSigns && rng.IntN(4) == 0 {
			return -x
		}
		return x
	}
	ending, rewardSign := pick(rng, 0, 0.02, 0.2), pick(rng, 1.0, -1)
	b := mdp.NewBuilder(costs...)
	for s := range states {
		for a := range actions {
			weights := make([]float64, outcomes)
			for o := range weights {
				weights[o] = float64(1 + rng.IntN(4))
			}
			for o, weight := range weights {
				next := strconv.Itoa(rng.IntN(states))
				if local {
					next = strconv.Itoa(min(max(s+rng.IntN(5)-2, 0), states-1))
				}
				if rng.Float64() < ending || total && o == 0 && a == s%actions {
					next = "end"
				}
				outcome := mdp.Outcome{Next: next, Probability: weight / floats.Sum(weights), Reward: rewardSign * amount()}
				for range costs {
					outcome.Costs = append(outcome.Costs, amount())
				}
				b.Add(strconv.Itoa(s), strconv.Itoa(a), outcome)
			}
		}
	}
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// drawProblem puts budgets between a cost's two extremes, exactly on its least, or below that.
func drawProblem(t *testing.T, seed uint64) mdp.Problem {
	rng := rand.New(rand.NewPCG(seed, 2))
	p := pick(rng, []mdp.Problem{
		{Discount: 0.5}, {Discount: 0.9}, {Discount: 0.99, Normalize: true}, {Discount: 0.9999, Normalize: true},
		{Discount: 1}, {Discount: 1}, {Horizon: 6}, {Horizon: 12, Discount: 0.9},
	}...)
	costs := make([]string, pick(rng, 0, 1, 1, 2, 2, 3, 5, 10))
	for k := range costs {
		costs[k] = "c" + strconv.Itoa(k)
	}
	p.Model, p.Start = drawModel(t, rng, costs, p.Discount == 1), pick(rng, mdp.From("0"), mdp.Uniform())
	extreme := func(cost string, minimize bool, otherwise float64) float64 {
		alone := p
		alone.Reward, alone.Minimize = cost, minimize
		if result, err := plan.Solve(t.Context(), alone, nil); err == nil {
			return result.Value
		}
		return otherwise
	}
	var constraints []mdp.Constraint
	for _, cost := range costs {
		least := extreme(cost, true, -3)
		most := extreme(cost, false, least+8)
		share := pick(rng, 0.3, 0.45, 0.5, 0.55, 0.6, 0.7, 0.9)
		if len(costs) <= 2 {
			share = pick(rng, share, share, 0.05, 0, 0, -0.1)
		}
		if rng.IntN(5) == 0 {
			constraints = append(constraints, mdp.Expected(cost).AtLeast(most-share*(most-least)))
		} else {
			constraints = append(constraints, mdp.Expected(cost).AtMost(least+share*(most-least)))
		}
	}
	p.Constraints, p.Minimize = constraints, rng.IntN(4) == 0
	return p
}

// rescaled returns the problem in other units, by a factor for each signal, and the factor on its value.
func rescaled(p mdp.Problem, seed uint64) (mdp.Problem, float64) {
	rng := rand.New(rand.NewPCG(seed, 3))
	p.Constraints = slices.Clone(p.Constraints)
	var factors []float64
	for k, name := range p.Model.Signals {
		factor := pick(rng, 1, 1, 1e-9, 1e9)
		p.Model = p.Model.WithSignal(name, floats.ScaleTo(make([]float64, len(p.Model.Next)), factor, p.Model.Amounts[k]))
		if factors = append(factors, factor); k > 0 {
			p.Constraints[k-1].Budget *= factor
		}
	}
	return p, factors[0]
}

// slaterProgram turns a problem's program into that of its Slater margin.
func slaterProgram(p mdp.Problem, program linprog.Program) *linprog.Program {
	program.Maximize, program.Columns = true, slices.Clone(program.Columns)
	for j := range program.Columns {
		program.Columns[j].Objective = 0
	}
	var spare []linprog.Entry
	for k, c := range p.Constraints {
		spare = append(spare, linprog.Entry{Row: k, Value: map[bool]float64{false: 1, true: -1}[c.Lower]})
	}
	program.AddColumn(1, spare...).Lower = math.Inf(-1)
	return &program
}

// settle asks HiGHS. Near discount 1 it may give up on an infeasible program, or trip over a budget
// exactly at the least cost, so there its Slater margin decides, and it tries again a hair looser.
func settle(t *testing.T, problems []mdp.Problem, programs []*linprog.Program) []oracle.Answer {
	answers := oracle.Solve(t, programs...)
	var doubtful, edges []int
	var margins, loosened []*linprog.Program
	for i, answer := range answers {
		if answer.Status != oracle.Optimal && answer.Status != oracle.Unbounded && problems[i].Discount > 0.9 {
			doubtful, margins = append(doubtful, i), append(margins, slaterProgram(problems[i], *programs[i]))
		}
	}
	for j, margin := range oracle.Solve(t, margins...) {
		i := doubtful[j]
		if answers[i].Status = oracle.Infeasible; margin.Value > -1e-9 {
			for k := range problems[i].Constraints {
				programs[i].Rows[k].Lower -= 1e-11
				programs[i].Rows[k].Upper += 1e-11
			}
			edges, loosened = append(edges, i), append(loosened, programs[i])
		}
	}
	for j, answer := range oracle.Solve(t, loosened...) {
		answers[edges[j]] = answer
	}
	return answers
}

func TestAgreesWithHiGHS(t *testing.T) {
	testkit.Python(t)
	var problems []mdp.Problem
	var programs []*linprog.Program
	for seed := range uint64(testkit.Count(150, 1500)) {
		p := drawProblem(t, seed)
		program, err := linprog.OccupancyOf(p)
		if err != nil {
			t.Fatal(err)
		}
		problems, programs = append(problems, p), append(programs, &program.Program)
	}
	seen := map[string]int{}
	for seed, want := range settle(t, problems, programs) {
		p, factor := rescaled(problems[seed], uint64(seed))
		got, err := solve.Solve(t.Context(), p, &mdp.Settings{TimeLimit: 3 * time.Second})
		if err == nil && got.Value == 0 && math.Abs(got.Bound/factor) < 1e-12 { // no relative gap can be proven at 0
			got.Status = mdp.StatusOptimal
		}
		seen[want.Status]++
		switch {
		case want.Status == oracle.Unbounded:
			// The program may go round a cycle that a budget of 0 keeps every policy from.
			barred := slices.ContainsFunc(p.Constraints, func(c mdp.Constraint) bool { return c.Budget == 0 })
			if !errors.Is(err, fault.ErrInput) && !barred {
				t.Errorf("seed %d: unbounded, but got %v", seed, err)
			}
		case want.Status == oracle.Infeasible && p.Discount == 1 && hasInfiniteTotal(err): // the program has only finite totals
		case err != nil:
			t.Errorf("seed %d: HiGHS says %s, but got %v", seed, want.Status, err)
		case want.Status == oracle.Infeasible:
			if got.Status != mdp.StatusInfeasible {
				t.Errorf("seed %d: infeasible, but got %s", seed, got.Status)
			}
		case want.Status != oracle.Optimal:
			t.Logf("seed %d: HiGHS ended %s", seed, want.Status)
		case p.Discount == 1 && got.Status != mdp.StatusOptimal && testkit.Near(got.Bound/factor, want.Value, 1e-7):
			seen["approached"]++ // the program goes round a cycle without paying to get there
		case got.Status != mdp.StatusOptimal || math.Abs(got.Value/factor-want.Value) > 1e-7*math.Abs(want.Value)+1e-11:
			t.Errorf("seed %d (γ %v, H %d, %d states, %d constraints): got %s %v, bound %v, %q; HiGHS has %v",
				seed, p.Discount, p.Horizon, p.Model.States.Len(), len(p.Constraints), got.Status, got.Value/factor, got.Bound/factor, got.Notes, want.Value)
		}
	}
	t.Log(seen)
	if seen[oracle.Optimal] < len(problems)/2 || seen[oracle.Infeasible] == 0 || seen[oracle.Unbounded] == 0 || seen["approached"] > len(problems)/100 {
		t.Errorf("unexpected counts: %v", seen)
	}
}

func TestSlaterMarginAgreesWithHiGHS(t *testing.T) {
	testkit.Python(t)
	var margins []float64
	var programs []*linprog.Program
	for seed := range uint64(testkit.Count(40, 400)) {
		p := drawProblem(t, seed)
		if len(p.Constraints) == 0 || p.Discount == 1 {
			continue
		}
		margin, err := occupancy.SlaterMargin(t.Context(), p)
		if err != nil {
			t.Fatal(seed, err)
		}
		program, err := linprog.OccupancyOf(p)
		if err != nil {
			t.Fatal(err)
		}
		margins, programs = append(margins, margin), append(programs, slaterProgram(p, program.Program))
	}
	for i, want := range oracle.Solve(t, programs...) {
		testkit.Close(t, "margin "+strconv.Itoa(i), margins[i], want.Value, 1e-7)
	}
}
