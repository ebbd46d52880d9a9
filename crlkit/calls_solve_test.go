package crlkit_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/crlkit/lab/crlkit"
	"github.com/crlkit/lab/crlkit/anytime"
	"github.com/crlkit/lab/crlkit/envs"
	"github.com/crlkit/lab/crlkit/fptas"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/occupancy"
	"github.com/crlkit/lab/crlkit/saddle"
)

func addSolvers(calls map[string]setup) {
	add := func(name, method string, percent float64, problemOf func(n int) mdp.Problem) {
		calls["solve/"+name] = func(_ *testing.T, n int) call {
			problem, settings := problemOf(n), &mdp.Settings{Method: method, Eps: mdp.Percent(percent / float64(n*n))}
			if method == fptas.BicriteriaGrid {
				settings.Slack = settings.Eps
			}
			return func(ctx context.Context) (any, error) { return crlkit.Solve(ctx, problem, settings) }
		}
	}
	add("discounted", "", 0, func(n int) mdp.Problem { return garnet(20_000*n, 0.99, 0) })
	add("horizon", "", 0, func(n int) mdp.Problem { return garnet(10_000*n, 1, 10*n) })
	add("total", "", 0, func(n int) mdp.Problem { return field(100*n, 1, 0) })
	add("expected", "", 0, func(n int) mdp.Problem { return garnet(10_000*n, 0.9, 0, "E[cost1] <= 4", "E[cost2] <= 4") })
	add("expected-horizon", "", 0, func(n int) mdp.Problem { return garnet(5000*n, 1, 10, "E[cost1] <= 4") })
	add("reach", "", 0, func(n int) mdp.Problem { return garnet(300*n, 0.8, 0, "P[reach 7] <= 0.5") })
	add("anytime", "", 2, func(n int) mdp.Problem { return garnet(300*n, 1, 10, "anytime[cost1] <= 6") })
	add("anytime-forever", "", 5, func(n int) mdp.Problem { return garnet(50*n, 0.8, 0, "anytime[cost1] <= 3.5") })
	add("anytime-several", "", 10, func(n int) mdp.Problem { return garnet(50*n, 1, 4, "anytime[cost1] <= 3", "almost-sure[cost2] <= 3") })
	add("chance", "", 5, func(n int) mdp.Problem { return garnet(50*n, 1, 4, "P[cost1 > 2] <= 0.1") })
	for method, percent := range map[string]float64{fptas.FPTAS: 1e-4, fptas.Bicriteria: 1e-4, fptas.FPTASGrid: 40, fptas.BicriteriaGrid: 40} {
		add(method, method, percent, func(n int) mdp.Problem {
			return deterministic(garnet(30*n, 1, 3+n, fmt.Sprint("E[cost1] <= ", 0.375*float64(3+n))))
		})
	}
	add("fptas-knapsack", fptas.FPTAS, 1e-7, func(n int) mdp.Problem { return deterministic(subsetSum(15*n, mdp.Expected("weight"))) })
	add("bicriteria-knapsack", fptas.Bicriteria, 1e-7, func(n int) mdp.Problem { return deterministic(subsetSum(15*n, mdp.Expected("weight"))) })
	add("anytime-knapsack", "", 1e-7, func(n int) mdp.Problem { return subsetSum(15*n, mdp.Anytime("weight")) })
	add("fptas-forever", fptas.FPTAS, 5, func(n int) mdp.Problem { return deterministic(garnet(3000*n, 0.8, 0, "E[cost1] <= 2")) })
}

// subsetSum is a knapsack of real weights that equal their profits, so that bounds prune nothing.
func subsetSum(items int, weight mdp.Total) mdp.Problem {
	weights, rng := make([]float64, items), rand.New(rand.NewPCG(1, 1))
	for i := range weights {
		weights[i] = 1 + rng.Float64()
	}
	return mdp.Problem{Model: envs.Knapsack(weights, weights), Discount: 1, Constraints: []mdp.Constraint{weight.AtMost(0.7 * float64(items))}}
}

func addStudies(calls map[string]setup) {
	add := func(name string, problemOf func(n int) mdp.Problem, study func(context.Context, mdp.Problem) (any, error)) {
		calls["study/"+name] = func(_ *testing.T, n int) call {
			problem := problemOf(n)
			return func(ctx context.Context) (any, error) { return study(ctx, problem) }
		}
	}
	expected := func(n int) mdp.Problem { return garnet(10_000*n, 0.9, 0, "E[cost1] <= 4") }
	onPaths := func(n int) mdp.Problem { return garnet(100*n*n, 1, 6, "anytime[cost1] <= 4") }
	add("margin", expected, func(ctx context.Context, p mdp.Problem) (any, error) { return occupancy.SlaterMargin(ctx, p) })
	add("flow", expected, func(ctx context.Context, p mdp.Problem) (any, error) {
		return saddle.Follow(ctx, p, &saddle.FlowSettings{Steps: p.Model.States.Len() / 500})
	})
	add("curve", func(n int) mdp.Problem { return garnet(100*n*n*n, 0.9, 0, "E[cost1] <= 4") }, func(ctx context.Context, p mdp.Problem) (any, error) {
		return occupancy.CurveOf(ctx, p, 0, nil)
	})
	add("anytime-curve", onPaths, func(ctx context.Context, p mdp.Problem) (any, error) {
		return anytime.CurveOf(ctx, p, 0, []float64{4, 5}, &mdp.Settings{Eps: mdp.Percent(2)})
	})
	add("shield", func(n int) mdp.Problem { return garnet(1000*n, 1, 6*n*n, "anytime[cost1] <= 400") }, func(ctx context.Context, p mdp.Problem) (any, error) { return anytime.NewShield(ctx, p, nil) })
	add("front", func(n int) mdp.Problem { return deterministic(garnet(20*n*n, 1, 3+n, "E[cost1] <= 1.5")) }, func(ctx context.Context, p mdp.Problem) (any, error) {
		return fptas.FrontOf(ctx, p, 50)
	})
	calls["study/integrate"] = func(_ *testing.T, n int) call {
		settings := &saddle.Settings{Classical: true, Time: float64(10 * n * n * n * n * n)}
		return func(ctx context.Context) (any, error) { return saddle.Integrate(ctx, saddle.XY(1, 1), settings) }
	}
	for name, judge := range map[string]func(context.Context, mdp.Problem, *mdp.Policy) (any, error){
		"evaluate": func(ctx context.Context, p mdp.Problem, pi *mdp.Policy) (any, error) { return mdp.Evaluate(ctx, p, pi) },
		"measure": func(ctx context.Context, p mdp.Problem, pi *mdp.Policy) (any, error) {
			return occupancy.MeasureOf(ctx, p, pi)
		},
		"simulate": func(ctx context.Context, p mdp.Problem, pi *mdp.Policy) (any, error) {
			return mdp.Simulate(ctx, p, pi, &mdp.SimulationSettings{Episodes: p.Model.States.Len() / 100, Seed: 1})
		},
	} {
		calls["policy/"+name] = func(_ *testing.T, n int) call {
			problem := garnet(20_000*n, 0.99, 0, "E[cost1] <= 40")
			policy := must(mdp.PolicyOf(problem.Model, func(string) string { return "0" }))
			return func(ctx context.Context) (any, error) { return judge(ctx, problem, policy) }
		}
	}
}
