package occupancy

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/colgen"
	"github.com/crlkit/lab/internal/parallel"
	"github.com/crlkit/lab/internal/progress"
	"github.com/crlkit/lab/internal/sparse"
)

// boundTolerance is the error allowed in the bound of an exact pricing, relative to the value of the best mixture.
const boundTolerance = 2e-11

// source describes a column: a deterministic policy or, under total reward, a cycle that can be repeated any number of times.
type source struct {
	steps  float64
	number int       // of the policy in the pricer's history
	visits []float64 // by state, while the pricer has room for them
	cycle  *bellman.Cycle
	detour *detour // made before following the policy
	// evaluation alone is set for a randomized policy that the interior-point method has found.
	evaluation *mdp.Evaluation
}

type (
	column         = colgen.Column[source]
	weightedColumn = colgen.WeightedColumn[source]
	solution       = colgen.Solution[source]
)

// pricer finds the columns of an instance.
type pricer interface {
	// price returns a column that does well for a reward given by choice, the best one if exact is set,
	// and a bound on what any policy gets. moved is about how far the reward is from the last one,
	// and tolerance how far an exact bound may be above the column.
	price(ctx context.Context, reward []float64, moved, tolerance float64, exact bool) (c *column, bound float64, err error)
	// mix returns one policy with the mixed occupancy of the columns.
	mix(ctx context.Context, shares []weightedColumn) (*mdp.Policy, mdp.Guess, error)
	policy(c *column) *mdp.Policy
	// firstBest returns the best policy of the last exact price that takes the first of tied actions, or nil.
	firstBest(ctx context.Context) *mdp.Policy
}

// signals holds, by choice, the reward and then each limit's cost, with the instance's signs.
type signals [][]float64

// tally returns the column of a policy that makes each of the choices the given number of times.
func (s signals) tally(choices []int32, times []float64) *column {
	c := &column{Totals: make([]float64, len(s)), Magnitudes: make([]float64, len(s))}
	s.add(c, choices, times)
	return c
}

func (s signals) add(c *column, choices []int32, times []float64) {
	for k, signal := range s {
		total, size := sparse.Sums(choices, times, signal)
		c.Totals[k], c.Magnitudes[k] = c.Totals[k]+total, c.Magnitudes[k]+size
	}
	c.Policy.steps += floats.Sum(times)
	c.Tolerance = mdp.Rounding(c.Policy.steps)
}

// search is column generation on one instance. Its columns serve one goal after another.
type search struct {
	colgen.Pool[source]
	in        *mdp.Instance
	signals   signals
	pricer    pricer // nil if the start cannot avoid the forbidden actions
	forbidden []int  // the limits that are kept by ruling out actions
	cyclic    bool   // a cycle has been met

	reward    []float64 // by choice, for the weights last priced
	weights   []float64
	tolerance float64 // for the bound of an exact pricing
}

// newSearch prepares a search. With forbid, a budget of 0 on a cost that is never negative rules out every
// action that risks it: no multiplier in float64 could be trusted to price a risk of 1e-30.
func newSearch(ctx context.Context, in *mdp.Instance, forbid bool) (*search, error) {
	s := &search{in: in, signals: signals{in.SignedMeans(in.Reward, in.Sign)}, reward: make([]float64, len(in.Model.Action))}
	for k, limit := range in.Limits {
		cost := in.SignedMeans(limit.Signal, limit.Sign)
		s.signals, s.Budgets = append(s.signals, cost), append(s.Budgets, limit.Budget)
		if forbid && limit.Budget == 0 && isNeverNegative(in, cost) {
			s.forbidden = append(s.forbidden, k)
		}
	}
	s.weights, s.Price = make([]float64, len(s.signals)), s.price
	var usable func(choice int) bool
	if s.forbidden != nil {
		usable = func(choice int) bool {
			return !slices.ContainsFunc(s.forbidden, func(k int) bool { return s.signals[1+k][choice] > 0 })
		}
	}
	var err error
	if in.Horizon > 0 {
		s.pricer, err = newFinitePricer(ctx, in, s.signals, usable)
		return s, err
	}
	planner, err := plan.NewStationary(ctx, in, usable)
	if err == nil {
		s.pricer = newStationaryPricer(in, s.signals, planner)
	}
	return s, err
}

// isNeverNegative reports whether a cost, by choice, is at least 0 in every state that the start reaches.
func isNeverNegative(in *mdp.Instance, cost []float64) bool {
	isNegative := func(amount float64) bool { return amount < 0 }
	m := in.Model
	if hasNegative := slices.ContainsFunc(cost, isNegative); !hasNegative || len(m.Stepped) > 0 {
		return !hasNegative
	}
	return !slices.ContainsFunc(bellman.Graph(m.Transitions).Digraph().Postorder(in.StartStates()), func(state int32) bool {
		return slices.ContainsFunc(cost[m.FirstChoice[state]:m.FirstChoice[state+1]], isNegative)
	})
}

// price asks the pricer for a column for a weighted sum of the signals.
func (s *search) price(ctx context.Context, weights []float64, exact bool) (*column, float64, error) {
	parallel.Ranges(len(s.reward), 1<<15, func(_, lo, hi int) {
		reward := s.reward[lo:hi]
		clear(reward)
		for k, weight := range weights {
			if weight != 0 {
				floats.AddScaled(reward, weight, s.signals[k][lo:hi])
			}
			// The master prices its cycles at exactly 0, which rounding must not turn into a gain.
			for c := 0; c < len(reward) && s.cyclic; c++ {
				reward[c] -= 1e-13 * math.Abs(weight*s.signals[k][lo+c])
			}
		}
	})
	var moved float64
	if len(s.Columns) > 0 {
		last := s.Columns[len(s.Columns)-1]
		for k, weight := range weights {
			moved += math.Abs(weight-s.weights[k]) * last.Magnitudes[k] / max(last.Policy.steps, 1)
		}
	}
	copy(s.weights, weights)
	c, bound, err := s.pricer.price(ctx, s.reward, moved, s.tolerance, exact)
	s.cyclic = s.cyclic || err == nil && c.IsRay
	return c, bound, err
}

// maximize solves a goal. The error is a *bellman.Cycle if the goal is unbounded.
func (s *search) maximize(ctx context.Context, goal colgen.Goal) (*colgen.Master[source], solution, error) {
	goal.Report = func(value, bound float64) {
		if math.IsInf(value, -1) {
			progress.Count(ctx, "seeking a feasible policy", 0, 0)
		} else {
			s.tolerance = boundTolerance * math.Abs(value)
			progress.Send(ctx, progress.Report{Stage: "pricing constraints", Value: s.in.UserValue(value), Bound: s.in.UserValue(bound)})
		}
	}
	defer func() { s.tolerance = 0 }()
	master := s.NewMaster(goal)
	found, err := master.Maximize(ctx)
	if unbounded, ok := errors.AsType[*colgen.UnboundedError[source]](err); ok {
		err = unbounded.Ray.Policy.cycle
	}
	return master, found, err
}

// unit returns the weights that pick out one signal.
func (s *search) unit(signal int) []float64 {
	weights := make([]float64, len(s.signals))
	weights[signal] = 1
	return weights
}

func (s *search) limitsExcept(left ...int) []int {
	var rows []int
	for k := range s.in.Limits {
		if !slices.Contains(left, k) {
			rows = append(rows, k)
		}
	}
	return rows
}

func (s *search) forbiddenWeights() []float64 {
	weights := make([]float64, len(s.in.Limits))
	for _, k := range s.forbidden {
		weights[k] = math.Inf(1)
	}
	return weights
}

// bestPure returns the best column that keeps every limit by itself, or nil.
func (s *search) bestPure() (best *column) {
	for _, c := range s.Columns {
		keeps := c.Policy.cycle == nil && c.Policy.detour == nil
		for k, limit := range s.in.Limits {
			keeps = keeps && c.Totals[1+k] <= limit.Budget+c.Tolerance*c.Magnitudes[1+k]/2
		}
		if keeps && (best == nil || c.Totals[0] > best.Totals[0]) {
			best = c
		}
	}
	return best
}
