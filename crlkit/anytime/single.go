package anytime

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/augment"
	"github.com/crlkit/lab/internal/progress"
)

// Work is counted in the products of a sweep, of which a core does a few billion a second.
const (
	trivialWork = 1e6  // nothing else is worth trying first
	quickWork   = 5e8  // exact, even if the settings would allow less
	exactWork   = 5e10 // beyond this an exact answer is out of reach
	mostWork    = 5e11 // for one approximation
	cornerWork  = 64   // merging one corner of a front
	beamWork    = 1e10 // for one pass of a beam

	wideRow     = 4096     // cells, beyond which most may never be reached
	sparseBytes = 64 << 20 // for trying the reachable totals one by one
)

// single searches for the best rule on one budget. Each stage is tried only if those before it left a gap.
type single struct {
	*budget
	settings mdp.Settings
	room     float64 // bytes
	drift    float64 // the overshoot that Slack allows
	exact    *grid
	best     answer
	lifted   *mdp.Policy // optimal, if found
	finest   int64       // the finest grain that fitted
}

// solveSingle solves an instance with a horizon whose limits are all in one account.
func solveSingle(ctx context.Context, in *mdp.Instance, account []int, settings mdp.Settings) (mdp.Claim, error) {
	claim := unknown
	timeline, err := timelineOf(in, settings.MemoryLimit)
	if err != nil {
		return claim, err
	}
	tables := float64(timeline.Slots()) * slotBytes
	s := &single{settings: settings, room: float64(settings.MemoryLimit) - tables, drift: math.Inf(1), best: noAnswer}
	if s.room < 0 {
		claim.StopReason = fmt.Sprintf("no Eps or Slack fits in the memory limit: the pairs of step and state alone take %.3g MB", tables/1e6)
		if tables/slotBytes*ledgerBytes > float64(settings.MemoryLimit) {
			return claim, nil
		}
	}
	ledger, err := augment.NewLedger(ctx, in, timeline, account, augment.FineBits)
	if err != nil {
		return claim, err
	}
	if !suffices(in, ledger, ledger.Need) {
		return mdp.Claim{Bound: math.Inf(-1)}, nil
	}
	table := &mdp.Markov{Timeline: timeline, Action: ledger.Cheapest}
	if claim.Policy = table.Policy(in.Problem.Model); s.room < 0 {
		return claim, nil
	}
	if s.budget, err = newBudget(ctx, in, ledger, plan.Reward(in)); err != nil {
		return claim, err
	}
	if s.best.bound = s.unconstrained(); suffices(in, ledger, s.enough) {
		table.Action = s.ample
		return mdp.Claim{Policy: claim.Policy, Bound: s.best.bound}, nil
	}
	for _, i := range account {
		s.drift = min(s.drift, settings.Slack.Of(in.Problem.Constraints[i].Budget)/in.Unit)
	}
	err = s.search(ctx)
	return s.claim(claim.Policy, err != nil), err
}

func (s *single) search(ctx context.Context) (err error) {
	if s.exact, err = newGrid(ctx, s.budget, resolution{grain: 1}); err != nil {
		return err
	}
	for _, stage := range []func(context.Context) error{s.byFronts, s.byFewTotals, s.byEveryCell, s.byRounding, s.byAllTotals} {
		if err := stage(ctx); err != nil && !errors.Is(err, augment.ErrTooLarge) || s.within(s.settings.Eps) {
			return err
		}
	}
	return nil
}

// within reports whether the best answer is proven to be that close to the optimum.
func (s *single) within(eps mdp.Tolerance) bool {
	shortfall := s.in.Shortfall(s.best.value, s.best.bound)
	return shortfall <= 1e-11*math.Abs(s.best.bound) || s.in.Unit*shortfall <= 0.999*eps.Of(s.in.Unit*s.best.bound)
}

// settled reports whether the best answer will do where an exact one is out of reach.
func (s *single) settled() bool {
	return s.within(s.settings.Eps) || s.drift == 0 && s.within(s.settings.EpsOrDefault())
}

func (s *single) claim(fallback *mdp.Policy, stopped bool) mdp.Claim {
	claim := mdp.Claim{Policy: fallback, Bound: s.best.bound, Stopped: stopped || !s.settled()}
	if s.lifted != nil {
		claim.Policy = s.lifted
	} else if s.best.rule != nil {
		claim.Policy, claim.Evaluation = s.policy(s.best.rule), s.best.evaluation
	}
	if !stopped && claim.Stopped {
		claim.StopReason = s.advice()
	}
	return claim
}

// advice says what could have been asked for. Its figures are raised enough to survive printing.
func (s *single) advice() string {
	if s.best.rule == nil {
		return "even the coarsest grid of budgets does not fit in the memory limit: raise it"
	}
	eps := 1.1 * s.in.Unit * (s.best.bound - s.best.value)
	advice := fmt.Sprintf("a finer grid of budgets would outgrow the memory limit or take too long: --eps %.2g would fit", eps)
	if s.finest > 0 {
		advice += fmt.Sprintf(", and so would --slack %.2g", 1.25*s.in.Unit*s.Unit*float64(s.finest)*float64(s.Timeline.Steps()))
	}
	return advice
}

func (s *single) policy(rule *mdp.Budgeted) *mdp.Policy {
	return rule.Policy(s.in.Problem.Model, s.in.Unit)
}

func (s *single) reporter(ctx context.Context, stage string) func(done float64) {
	report := progress.Report{Stage: stage, Total: 1, Value: math.NaN(), Bound: s.in.UserValue(s.best.bound)}
	if s.best.rule != nil {
		report.Value = s.in.UserValue(s.best.value)
	}
	return func(done float64) {
		report.Done = done
		progress.Send(ctx, report)
	}
}
