// Package solve picks the method that fits a problem's constraints.
package solve

import (
	"cmp"
	"context"
	"strings"

	"github.com/crlkit/lab/crlkit/anytime"
	"github.com/crlkit/lab/crlkit/fptas"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/occupancy"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/crlkit/saddle"
	"github.com/crlkit/lab/internal/confidence"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/reach"
)

type method struct {
	name  string
	solve func(context.Context, mdp.Problem, *mdp.Settings) (*mdp.Result, error)
}

var methods = []method{
	{"plan", plan.Solve},
	{"occupancy", occupancy.Solve},
	{anytime.Method, anytime.Solve},
	{saddle.Method, saddle.Solve},
	{fptas.FPTAS, fptas.Solve},
	{fptas.Bicriteria, fptas.Solve},
	{fptas.FPTASGrid, fptas.Solve},
	{fptas.BicriteriaGrid, fptas.Solve},
}

// Methods returns the names that Settings.Method may have.
func Methods() []string {
	names := make([]string, len(methods))
	for i, m := range methods {
		names[i] = m.name
	}
	return names
}

// Choose returns the name of the method that solves a problem by default.
func Choose(problem mdp.Problem) string {
	switch {
	case len(problem.Constraints) == 0:
		return "plan"
	case len(problem.Constraints) == 1 && fptas.Suits(problem):
		return fptas.FPTAS
	case fptas.Suits(problem):
		return fptas.Bicriteria
	case problem.HasPathConstraints():
		return anytime.Method
	default:
		return "occupancy"
	}
}

// Solve solves a problem by settings.Method or, if that is empty, by the method that its constraints call for.
// On a model estimated from a log, it keeps a margin on the budgets and gives intervals.
func Solve(ctx context.Context, problem mdp.Problem, settings *mdp.Settings) (*mdp.Result, error) {
	name := settings.OrDefault().Method
	if _, err := findMethod(name); name != "" && err != nil {
		return nil, err
	}
	solveReduced := func(ctx context.Context, problem mdp.Problem, settings *mdp.Settings) (*mdp.Result, error) {
		m, _ := findMethod(cmp.Or(name, Choose(problem))) // both names are valid
		return m.solve(ctx, problem, settings)
	}
	return confidence.Solve(ctx, problem, settings, func(ctx context.Context, p mdp.Problem, s *mdp.Settings) (*mdp.Result, error) {
		return reach.Solve(ctx, p, s, solveReduced)
	})
}

func findMethod(name string) (method, error) {
	for _, m := range methods {
		if strings.EqualFold(m.name, name) {
			return m, nil
		}
	}
	return method{}, fault.Unknown("method", name, Methods())
}
