package fptas

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/progress"
)

// exact is the relative gap that counts as none, well inside mdp.OptimalGap.
var exact = mdp.Tolerance{Amount: 1e-10, Relative: true}

var (
	errEffort = errors.New("the work allowed is spent")
	errMemory = errors.New("the memory limit is reached")
)

// task is an instance without chance limits, and what is known of it so far.
type task struct {
	in       *mdp.Instance
	timeline *mdp.Timeline // nil without a horizon, where a slot is a state
	axes     []axis
	memory   int64
	eps      mdp.Tolerance // how much value may be given up

	tails *tails
	work  int64 // done so far, in units of a few nanoseconds; unlike a clock, it is the same in every run

	best  *contract // the best policy within the allowed budgets, if any
	value float64   // of best
	bound float64   // on the optimum within the written budgets; −Inf if there is none
}

// newTask prepares to solve an instance. A sparse one has each state at few steps.
func newTask(ctx context.Context, in *mdp.Instance, criteria []Criterion, s mdp.Settings, sparse bool) (*task, error) {
	t := &task{in: in, memory: s.MemoryLimit, eps: exact, value: math.Inf(-1), bound: math.Inf(1)}
	var err error
	if t.axes, err = newAxes(in, criteria, s.Slack); err != nil {
		return nil, err
	}
	switch {
	case in.Horizon > 0 && sparse:
		t.timeline, err = in.Reachable()
	case in.Horizon > 0:
		t.timeline, err = in.Timeline()
	}
	if err == nil {
		t.tails, err = newTails(ctx, t)
	}
	return t, err
}

// over is the slot of a history that has ended.
const over = -1

// slot returns the index of a step and state in a tail's tables, or over.
func (t *task) slot(step, state int) int {
	slot, ok := state, true
	if t.timeline != nil {
		slot, ok = t.timeline.Slot(step, state)
	}
	if lo, hi := t.in.Model.Choices(step, state); !ok || lo == hi {
		return over
	}
	return slot
}

func (t *task) linear() bool {
	return !slices.ContainsFunc(t.axes, func(a axis) bool { return !a.linear() })
}

// written and loosened are the two sets of budgets.
func written(a *axis) float64  { return a.budget }
func loosened(a *axis) float64 { return a.allowed }

// fits reports whether a point keeps a set of budgets.
func (t *task) fits(point []float64, budget func(*axis) float64) bool {
	for i := 1; i < len(point); i++ {
		if a := &t.axes[i]; !(point[i] <= budget(a)+a.noise) {
			return false
		}
	}
	return true
}

// tightenNoise lowers the noise of each axis on which the best policy passes only by an allowance for
// amounts that it never collects. It reports whether it did: the task must then be solved again.
func (t *task) tightenNoise(ctx context.Context) (bool, error) {
	if t.best == nil || !slices.ContainsFunc(t.axes[1:], func(a axis) bool { return a.findCancellingAmount() > 0 }) {
		return false, nil
	}
	rule := t.keep(t.best, nil)
	var visits []float64
	var err error
	isTightened := false
	for i, total := range rule.achieved() {
		a := &t.axes[i]
		if i == 0 || total <= a.allowed+a.computeNoise(t.in, 0) {
			continue
		}
		if visits == nil {
			if visits, err = t.in.Visits(ctx, rule.policy()); err != nil {
				return false, err
			}
		}
		var largest float64
		for choice, count := range visits {
			for o, end := t.in.Model.Outcomes(choice); o < end && count > 0; o++ {
				largest = max(largest, math.Abs(a.amounts[o]))
			}
		}
		if noise := a.computeNoise(t.in, largest); total > a.allowed+noise && noise < a.noise {
			a.noise, isTightened = noise, true
		}
	}
	return isTightened, nil
}

// tolerance is how far a bound may lie above a value that is to be accepted.
func (t *task) tolerance(value float64) float64 {
	if math.IsInf(value, 0) {
		return 0
	}
	tolerance := t.eps.Of(t.in.Unit*value) / t.in.Unit
	if t.eps.Relative { // it is a share of the bound, which may be the smaller in size
		tolerance /= 1 + t.eps.Amount
	}
	return tolerance * (1 - 1e-6) // room for the evaluator's rounding
}

// cutoff is the value that a policy must beat to be worth looking for.
func (t *task) cutoff() float64 { return t.value + t.tolerance(t.value) }

func (t *task) done() bool { return t.bound <= t.cutoff() }

// offer keeps a policy if it is allowed and the best so far. It calls write only then.
func (t *task) offer(point []float64, write func() *contract) {
	if -point[0] > t.value && t.fits(point, loosened) {
		t.best, t.value = write(), -point[0]
	}
}

func (t *task) report(ctx context.Context, stage string) {
	report := progress.Report{Stage: stage, Value: math.NaN(), Bound: math.NaN()}
	if t.best != nil {
		report.Value = t.in.UserValue(t.value)
	}
	if !math.IsInf(t.bound, 0) {
		report.Bound = t.in.UserValue(t.bound)
	}
	progress.Send(ctx, report)
}
