package saddle_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/envs"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/occupancy"
	"github.com/crlkit/lab/crlkit/saddle"
	"github.com/crlkit/lab/internal/brute"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/testkit"
)

// The queue's optimum at γ = 0.9, normalised, by HiGHS.
const queueOptimum = 2.9944786678

func queue(discount float64) mdp.Problem {
	return mdp.Problem{
		Model: envs.Queue(envs.QueueConfig{}), Discount: discount, Normalize: true,
		Constraints: []mdp.Constraint{mdp.Expected("service").AtLeast(0), mdp.Expected("flow").AtLeast(0)},
	}
}

func follow(t *testing.T, p mdp.Problem, s saddle.FlowSettings) *saddle.Path {
	t.Helper()
	path, err := saddle.Follow(t.Context(), p, &s)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func steps(path *saddle.Path) int { return path.Checkpoints[len(path.Checkpoints)-1].Steps }

func TestFlowSolvesTheQueue(t *testing.T) {
	for discount, optimum := range map[float64]float64{0.5: 2.9976272735, 0.9: queueOptimum, 0.99: 2.9865893191} {
		path := follow(t, queue(discount), saddle.FlowSettings{})
		testkit.Close(t, "value", path.Value, optimum, 1e-9)
		if path.Status != mdp.StatusOptimal || !path.Feasible() {
			t.Errorf("γ = %g: %s with violation %g", discount, path.Status, path.Violation())
		}
		for _, c := range path.Checkpoints {
			if c.Bound < optimum-1e-10 {
				t.Errorf("γ = %g: the bound %v at step %d is below the optimum", discount, c.Bound, c.Steps)
			}
		}
	}
}

func TestLastPointIsASaddlePoint(t *testing.T) {
	p := queue(0.9)
	p.Constraints = []mdp.Constraint{mdp.Expected("service").AtLeast(-1), mdp.Expected("flow").AtLeast(1)}
	last := follow(t, p, saddle.FlowSettings{}).Last
	dual := 0.1*floats.Sum(last.V)/5 + last.Mu[0] - last.Mu[1]
	testkit.Close(t, "dual value", dual, 2.9945261451, 1e-7)
	testkit.Close(t, "total occupancy", floats.Sum(last.Lambda), 1, 1e-12)
	if mu := follow(t, queue(0.9), saddle.FlowSettings{}).Last.Mu; !floats.EqualApprox(mu, []float64{0.899268, 0.899186}, 1e-5) {
		t.Errorf("μ = %v", mu)
	}
}

func TestLiteralFlowBarelyMoves(t *testing.T) {
	path := follow(t, queue(0.9), saddle.FlowSettings{Literal: true, Steps: 20_000})
	if path.Status != mdp.StatusUnverified || path.Violation() < 0.1 {
		t.Errorf("%s with violation %g", path.Status, path.Violation())
	}
}

func TestUnitsDoNotMatter(t *testing.T) {
	usual := steps(follow(t, queue(0.9), saddle.FlowSettings{}))
	for _, c := range []struct {
		signal       int
		scale, shift float64
	}{{0, 1000, 0}, {0, 0.001, 0}, {0, 1, 1000}, {1, 1000, 0}, {2, 0.001, 0}} {
		p := queue(0.9)
		amounts := slices.Clone(p.Model.Amounts[c.signal])
		floats.Scale(c.scale, amounts)
		floats.AddConst(c.shift, amounts)
		p.Model = p.Model.WithSignal(p.Model.Signals[c.signal], amounts)
		path := follow(t, p, saddle.FlowSettings{})
		value := path.Value
		if c.signal == 0 {
			value = (value - c.shift) / c.scale
		}
		if math.Abs(value-queueOptimum) > 1e-8 || !path.Feasible() || steps(path) > 2*usual {
			t.Errorf("%+v: value %v after %d steps, against %d", c, value, steps(path), usual)
		}
	}
}

// agree checks the flow against column generation, which shares nothing with it but the evaluator.
func agree(t *testing.T, name string, p mdp.Problem, tolerance float64) {
	t.Helper()
	got, err := saddle.Solve(t.Context(), p, nil)
	want, exactErr := occupancy.Solve(t.Context(), p, nil)
	if err != nil || exactErr != nil {
		t.Fatal(name, err, exactErr)
	}
	if (got.Status == mdp.StatusInfeasible) != (want.Status == mdp.StatusInfeasible) ||
		math.Abs(got.Value-want.Value) > tolerance || got.Policy != nil && got.Violation() > tolerance {
		t.Errorf("%s: got %s %v, violation %g, want %s %v; %v", name, got.Status, got.Value, got.Violation(), want.Status, want.Value, got.Notes)
	}
}

func TestFlowSolvesRandomModels(t *testing.T) {
	for seed := range uint64(20) {
		rng := rand.New(rand.NewPCG(seed, 1))
		config := envs.GarnetConfig{
			States: 10 + rng.IntN(testkit.Count(60, 991)), Actions: 2 + rng.IntN(7), Outcomes: 1 + rng.IntN(6), Costs: 1 + rng.IntN(3), Seed: 1000 + seed,
		}
		p := mdp.Problem{Model: envs.Garnet(config), Discount: []float64{0.8, 0.9, 0.95, 0.99}[seed%4], Normalize: true}
		for _, cost := range p.Model.Signals[1:] {
			p.Constraints = append(p.Constraints, mdp.Expected(cost).AtMost(0.44))
		}
		if seed%3 == 0 {
			p.Start = mdp.From("0")
		}
		agree(t, fmt.Sprintf("%+v", config), p, 1e-6)
	}
}

// These have terminal states, both senses, random costs, and budgets that leave no room at all.
// Where a budget hinges on a rare event the flow ends unverified, a few millionths off.
func TestFlowSolvesTinyProblems(t *testing.T) {
	for seed := range uint64(testkit.Count(200, 3000)) {
		p := brute.Draw(seed, mdp.KindExpected)
		if p.Horizon, p.Discount = 0, 0.5; len(p.Model.Stepped) == 0 {
			agree(t, fmt.Sprint("seed ", seed), p, 1e-5)
		}
	}
}

func TestFlowKeepsAZeroBudget(t *testing.T) {
	agree(t, "grid", mdp.Problem{
		Model: envs.Grid("S~.G\n.~..\n....", envs.GridConfig{}), Discount: 0.9,
		Constraints: []mdp.Constraint{mdp.Expected("risk").AtMost(0)},
	}, 1e-8)
}

func TestFlowReportsInfeasibility(t *testing.T) {
	for _, budget := range []float64{5, 1 + 1e-6} { // service is at most 1
		p := queue(0.9)
		p.Constraints = []mdp.Constraint{mdp.Expected("service").AtLeast(budget)}
		path := follow(t, p, saddle.FlowSettings{})
		if path.Status != mdp.StatusInfeasible {
			t.Fatalf("budget %v: %s", budget, path.Status)
		}
		testkit.Close(t, "best service", path.Constraints[0].Least, 1, 1e-9)
	}
}

func TestFlowStopsAtEpsAndAtTheLimit(t *testing.T) {
	loose := follow(t, queue(0.9), saddle.FlowSettings{Eps: mdp.Absolute(0.01)})
	if loose.Status != mdp.StatusApproximate || !loose.Feasible() || loose.Value < queueOptimum-0.01 {
		t.Errorf("with eps: %s at %v", loose.Status, loose.Value)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for ctx, limit := range map[context.Context]time.Duration{cancelled: 0, t.Context(): time.Nanosecond} {
		r, err := saddle.Solve(ctx, queue(0.99), &mdp.Settings{TimeLimit: limit})
		if err != nil || r.Status != mdp.StatusUnverified || math.IsNaN(r.Value) || r.Bound < 2.98 {
			t.Errorf("stopped early: %v, %v", r, err)
		}
	}
}

func TestLongStepsAreReportedAsDivergence(t *testing.T) {
	path := follow(t, queue(0.9), saddle.FlowSettings{Step: 100, Steps: 2000})
	if path.Status != mdp.StatusUnverified || math.IsNaN(path.Value) || !strings.Contains(path.Notes[0], "diverging") {
		t.Errorf("%s at %v: %v", path.Status, path.Value, path.Notes)
	}
}

func TestFlowNamesAnotherMethod(t *testing.T) {
	for name, spoil := range map[string]func(*mdp.Problem){
		"horizon":       func(p *mdp.Problem) { p.Horizon = 5 },
		"no discount":   func(p *mdp.Problem) { p.Discount, p.Normalize = 1, false },
		"path":          func(p *mdp.Problem) { p.Constraints[0] = mdp.Anytime("flow").AtMost(9) },
		"deterministic": func(p *mdp.Problem) { p.Deterministic = true },
	} {
		p := queue(0.9)
		spoil(&p)
		if _, err := saddle.Solve(t.Context(), p, nil); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), "crlkit solve") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestResultsShowThemselves(t *testing.T) {
	trajectory, path := integrate(t, saddle.XY(1, 0), saddle.Settings{Points: 10}), follow(t, queue(0.5), saddle.FlowSettings{})
	if frame := trajectory.Frame(); frame.Nrow() != 11 || !slices.Equal(frame.Names(), []string{"time", "x", "y", "z", "w"}) {
		t.Errorf("the trajectory's frame is %v", frame)
	}
	if frame := path.Frame(); frame.Nrow() != len(path.Checkpoints) || !strings.Contains(trajectory.HTML(), "finished") {
		t.Errorf("the path's frame is %v", frame)
	}
	origin := []float64{0}
	if err := errors.Join(trajectory.PlotTime().Err(), trajectory.PlotPhase().Err(), trajectory.PlotLyapunov(origin, origin).Err(), path.PlotConvergence().Err()); err != nil {
		t.Error(err)
	}
}
