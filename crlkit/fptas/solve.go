package fptas

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/augment"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/reach"
)

// The names of the methods, for mdp.Settings.
const (
	FPTAS          = "fptas"           // one constraint, coarse to fine
	Bicriteria     = "bicriteria"      // any number, coarse to fine
	FPTASGrid      = "fptas-grid"      // one pass on the worst-case grid of values for Eps
	BicriteriaGrid = "bicriteria-grid" // one pass on the worst-case grid of costs for Slack
)

// Methods returns the names of the methods.
func Methods() []string { return []string{FPTAS, Bicriteria, FPTASGrid, BicriteriaGrid} }

// Suits reports whether this package is the best for a problem: if it asks for a deterministic policy
// where a coin could help, or has several budgets on a single path, as a many-dimensional knapsack has.
func Suits(problem mdp.Problem) bool {
	if coinsHelp(problem) || len(problem.Constraints) < 2 {
		return problem.Deterministic && coinsHelp(problem)
	}
	in, err := problem.Compile()
	return err == nil && in.Horizon > 0 && onePath(in) && len(augment.Accounts(in)) > 1
}

func coinsHelp(problem mdp.Problem) bool {
	return slices.ContainsFunc(problem.Constraints, func(c mdp.Constraint) bool { return c.Kind == mdp.KindExpected || c.Kind.IsChance() })
}

// Solve returns a deterministic policy, which may depend on the history, under any mix of constraints.
//
// By default the policy meets the constraints as written. It is optimal where that is quick to prove, and else within
// Eps, or 0.1%, of the bound. Given only a Slack, it has at least the optimal value, within the loosened budgets.
// Without a time limit the work allowed is about a minute's, after which the status is limit.
func Solve(ctx context.Context, problem mdp.Problem, settings *mdp.Settings) (*mdp.Result, error) {
	return reach.SolveShortestPath(ctx, problem, settings, solvePruned)
}

// solvePruned is Solve on a model in which every policy reaches the target of a shortest path problem.
func solvePruned(ctx context.Context, problem mdp.Problem, settings *mdp.Settings) (*mdp.Result, error) {
	result, err := SolveWith(ctx, problem, settings)
	if err != nil {
		return nil, err
	}
	return result.Result, nil
}

// Result is an answer under criteria of the user's own.
type Result struct {
	*mdp.Result
	Criteria []Criterion
	Achieved []float64 // by criterion, from its recursion on the policy; NaN if there is no policy
}

// SolveWith is Solve under further criteria of the user's own. They need a horizon.
func SolveWith(ctx context.Context, problem mdp.Problem, settings *mdp.Settings, criteria ...Criterion) (*Result, error) {
	j, err := newJob(problem, settings, criteria)
	if err != nil {
		return nil, err
	}
	r := &Result{Criteria: criteria, Achieved: slices.Repeat([]float64{math.NaN()}, len(criteria))}
	if len(problem.Constraints)+len(criteria) == 0 {
		r.Result, err = plan.Solve(ctx, problem, settings)
		return r, err
	}
	ctx, cancel := j.settings.Limit(ctx)
	defer cancel()
	claim, err := j.claim(ctx)
	if err != nil {
		return nil, err
	}
	if claim.Method = j.method; math.IsInf(claim.Bound, -1) {
		least, err := augment.Least(ctx, j.in)
		if err != nil && ctx.Err() == nil {
			return nil, err
		}
		r.Result = j.in.Infeasible(j.method, least)
		return r, nil
	}
	if claim.Policy == nil || len(criteria) == 0 {
		r.Result, err = j.in.Certify(ctx, claim, &j.settings)
		return r, err
	}
	return r, j.certifyCriteria(ctx, claim, r)
}

// job is one call of Solve.
type job struct {
	in       *mdp.Instance
	settings mdp.Settings
	criteria []Criterion
	method   string
	work     int64 // still allowed
}

func newJob(problem mdp.Problem, settings *mdp.Settings, criteria []Criterion) (*job, error) {
	j := &job{settings: settings.OrDefault(), criteria: criteria, work: mostWork}
	if err := j.settings.Check(); err != nil {
		return nil, err
	}
	if j.settings.TimeLimit > 0 {
		j.work = math.MaxInt64 / 2
	}
	constraints := len(problem.Constraints) + len(criteria)
	switch j.method = strings.ToLower(j.settings.Method); {
	case j.method != "" && !slices.Contains(Methods(), j.method):
		return nil, fault.Unknown("method", j.settings.Method, Methods())
	case !problem.Deterministic && (coinsHelp(problem) || len(criteria) > 0):
		return nil, fault.Input("the FPTAS and the bicriteria scheme search deterministic policies only, and a randomised one may do better here: " +
			"add --deterministic (Problem.Deterministic), or leave out --method")
	case (j.method == FPTAS || j.method == FPTASGrid) && constraints > 1:
		return nil, fault.Input("%s takes one constraint, not %d: use %s", j.method, constraints, strings.Replace(j.method, FPTAS, Bicriteria, 1))
	case j.method == FPTASGrid || j.method == BicriteriaGrid:
	case constraints > 1 || j.settings.Slack.Amount > 0:
		j.method = Bicriteria
	case j.method == "":
		j.method = FPTAS
	}
	if len(criteria) > 0 && slices.ContainsFunc(problem.Constraints, func(c mdp.Constraint) bool { return c.Kind.IsChance() }) {
		return nil, fault.Input("criteria of your own cannot be mixed with chance constraints: state the chance as an expected cost on the states")
	}
	var err error
	j.in, err = problem.Compile()
	return j, err
}

// claim solves the instance itself where its constraints all have recursions that serve, and else its products.
func (j *job) claim(ctx context.Context) (mdp.Claim, error) {
	in := j.in
	chances := slices.ContainsFunc(in.Limits, func(l mdp.Limit) bool { return l.Kind.IsChance() })
	recursive := !chances && in.Horizon > 0 && (len(in.Limits) == 1 || len(j.criteria) > 0 || j.fixed())
	if recursive || !in.Problem.HasPathConstraints() || in.Horizon > 0 && onePath(in) || len(j.criteria) > 0 {
		return j.solve(ctx, in, j.settings)
	}
	return augment.Bracket(ctx, in, j.settings, j.solve)
}

func (j *job) fixed() bool { return j.method == FPTASGrid || j.method == BicriteriaGrid }

// solve is the augment.Solver of the job, and solves the instance itself too.
func (j *job) solve(ctx context.Context, in *mdp.Instance, s mdp.Settings) (mdp.Claim, error) {
	most := j.work
	if in != j.in {
		s.MemoryLimit /= 2
		if s.Eps != j.settings.Eps { // a rounded product, with more to come
			most = min(most/4, mostWork)
		}
	}
	t, err := newTask(ctx, in, j.criteria, s, in != j.in)
	if t == nil {
		return mdp.Claim{}, err
	}
	if err == nil {
		err = j.runTask(ctx, t, s, most)
	}
	j.work -= min(t.work, j.work/2)
	claim := mdp.Claim{Bound: t.bound, Stopped: err != nil}
	switch {
	case errors.Is(err, errEffort):
		claim.Notes = []string{"the work allowed by default is spent: give a time limit to search for longer, or a larger --eps or --slack"}
	case errors.Is(err, errMemory):
		claim.Notes = []string{"finer fronts do not fit in the memory limit: give a larger --eps or --slack, or more memory"}
	case err != nil && ctx.Err() == nil:
		return claim, err
	}
	if t.best != nil {
		claim.Policy = t.keep(t.best, t.fallbacks(ctx)).policy()
	}
	return claim, nil
}

// runTask solves a task by the job's method, again for as long as the noise on its budgets proves too large.
func (j *job) runTask(ctx context.Context, t *task, s mdp.Settings, maxWork int64) (err error) {
	for {
		if j.fixed() && len(t.axes) > 1 {
			err = t.sweepFixed(ctx, j.method, j.settings)
		} else {
			err = t.solve(ctx, s, maxWork)
		}
		isTightened, failure := t.tightenNoise(context.WithoutCancel(ctx))
		if !isTightened {
			return cmp.Or(failure, err)
		}
		t.best, t.value, t.eps = nil, math.Inf(-1), exact
	}
}

// certifyCriteria is Certify for a policy under criteria, which the evaluator does not know.
func (j *job) certifyCriteria(ctx context.Context, claim mdp.Claim, r *Result) (err error) {
	k := claim.Policy.Rule.(*keeper)
	totals, bound := k.achieved(), claim.Bound
	copy(r.Achieved, totals[1+len(j.in.Limits):])
	overshoots := !k.task.fits(totals, written)
	if overshoots { // so its value may pass the bound
		claim.Bound = max(bound, -totals[0])
	}
	if r.Result, err = j.in.Certify(ctx, claim, &j.settings); err != nil || !overshoots {
		return err
	}
	if r.Bound = j.in.UserValue(bound); r.Status == mdp.StatusOptimal {
		r.Status = mdp.StatusApproximate
	}
	return nil
}
