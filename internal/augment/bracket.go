package augment

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/crlkit/lab/crlkit/mdp"
)

// The memory in which an exact product is tried first: more if no approximation was asked for.
const (
	exactBytes   = 256 << 20
	approxBytes  = 16 << 20
	foreverBytes = 1 << 20 // without a horizon, where one that fits at all is small
)

// Solver solves a product, whose limits are all expectations, to the given Eps and Slack.
// It claims the bound −Inf if the product is infeasible, and returns its best so far, as Stopped, if ctx ends.
type Solver func(ctx context.Context, product *mdp.Instance, settings mdp.Settings) (mdp.Claim, error)

// Bracket solves an instance with path limits through its products. The claim's bound is −Inf if it is infeasible.
//
// If the exact product is too large, it solves ever finer pairs of rounded ones: rounding down gives a bound,
// and rounding up a feasible policy. It stops when they are within Eps or, given only a Slack, when a
// policy within the slack reaches the bound. The settings must have passed through OrDefault.
func Bracket(ctx context.Context, in *mdp.Instance, settings mdp.Settings, solve Solver) (mdp.Claim, error) {
	b := &bracket{in: in, settings: settings, solve: solve, value: math.Inf(-1), claim: mdp.Claim{Bound: math.Inf(1)}}
	err := b.try(ctx, Options{MemoryLimit: GetExactBytes(in, settings)}, settings)
	if errors.Is(err, ErrTooLarge) || err == nil && !b.exact && !b.closed() {
		err = b.refine(ctx)
	}
	switch {
	case errors.Is(err, ErrTooLarge):
		b.claim.StopReason = b.advice()
	case err != nil && ctx.Err() == nil:
		return mdp.Claim{}, err
	}
	b.claim.Stopped = !b.closed()
	return b.claim, nil
}

// GetExactBytes returns the memory in which Bracket tries the exact product.
func GetExactBytes(in *mdp.Instance, settings mdp.Settings) int64 {
	switch {
	case in.Horizon == 0:
		return min(settings.MemoryLimit, foreverBytes)
	case settings.Eps.Amount > 0 || settings.Slack.Amount > 0:
		return min(settings.MemoryLimit, approxBytes)
	}
	return min(settings.MemoryLimit, exactBytes)
}

type bracket struct {
	in       *mdp.Instance
	settings mdp.Settings
	solve    Solver

	claim     mdp.Claim
	value     float64   // of the claim's policy
	heldBytes int64     // by the product on which the claim's policy runs
	exact     bool      // a product without rounding has been solved
	fit       []float64 // the finest drift whose product fitted in memory
}

func (b *bracket) eps() mdp.Tolerance {
	if b.settings.Eps.Amount == 0 && b.settings.Slack.Amount > 0 {
		return mdp.Tolerance{Amount: mdp.OptimalGap, Relative: true}
	}
	return b.settings.EpsOrDefault()
}

// gap returns how far the claim's policy may fall short, in the user's units.
func (b *bracket) gap() float64 { return b.in.Unit * b.in.Shortfall(b.value, b.claim.Bound) }

func (b *bracket) closed() bool {
	bound := b.claim.Bound
	return math.IsInf(bound, -1) || b.claim.Policy != nil && !math.IsInf(bound, 1) && b.gap() <= b.eps().Of(b.in.Unit*bound)
}

func (b *bracket) slack(limit int) float64 {
	return b.settings.Slack.Of(b.in.Unit*b.in.Limits[limit].Budget) / b.in.Unit
}

// refine halves the drift until the bracket closes, from the first at which the product fits.
func (b *bracket) refine(ctx context.Context) error {
	const coarsest, finest = 1 << 10, 0x1p-50
	for scale := 1.0; scale > finest; {
		options := Options{Rounding: Down, MemoryLimit: b.settings.MemoryLimit}
		if b.in.Horizon == 0 { // what can still accrue after so many steps is less than the drift
			options.Steps = int(math.Log(min(scale, 1)*(1-b.in.Discount)/16)/math.Log(b.in.Discount)) + 1
		}
		for i, limit := range b.in.Limits {
			drift := scale * max(findLargeAmount(b.in, limit), math.Abs(limit.Budget)/2)
			if slack := b.slack(i); drift < slack && slack <= 2*drift { // no finer one is needed
				drift = slack
			}
			options.Drift = append(options.Drift, drift)
		}
		err := b.try(ctx, options, b.inner())
		if errors.Is(err, ErrTooLarge) && b.fit == nil && scale < coarsest {
			scale *= 8
			continue
		}
		if err == nil && !b.exact && !b.closed() {
			b.fit, options.Rounding = options.Drift, Up
			err = b.try(ctx, options, b.inner())
		}
		if err != nil || b.exact || b.closed() {
			return err
		}
		scale /= 2
	}
	return nil
}

// inner returns the settings for a rounded product: there is no use in solving it much better than it is rounded.
func (b *bracket) inner() mdp.Settings {
	s := b.settings
	s.Eps = b.eps()
	s.Eps.Amount /= 4
	if gap := b.gap(); math.IsInf(gap, 1) {
		s.Eps = mdp.Percent(0.5)
	} else if gap/16 > s.Eps.Of(b.in.Unit*b.claim.Bound) {
		s.Eps = mdp.Absolute(gap / 16)
	}
	return s
}

// try solves one product, and keeps what it shows.
func (b *bracket) try(ctx context.Context, options Options, settings mdp.Settings) error {
	options.MemoryLimit = max(1, min(options.MemoryLimit, b.settings.MemoryLimit-b.heldBytes))
	p, err := Build(ctx, b.in, options)
	if errors.Is(err, ErrInfeasible) {
		if options.Rounding != Up {
			b.claim.Bound = math.Inf(-1)
		}
		return nil
	} else if err != nil {
		return err
	}
	product, err := p.Problem.Compile()
	if err != nil {
		return err
	}
	if !p.Rounded {
		b.exact, settings = true, b.settings
	}
	found, err := b.solve(ctx, product, settings)
	if err != nil {
		return err
	}
	if b.exact || options.Rounding == Down {
		b.claim.Bound = min(b.claim.Bound, found.Bound)
	}
	b.claim.Notes, b.claim.StopReason = found.Notes, found.StopReason
	if found.Policy != nil {
		err = b.offer(ctx, p, product, found.Policy, options)
	}
	return errors.Join(err, ctx.Err())
}

// offer keeps a product's policy if it is the best so far, and keeps the limits or their slack.
func (b *bracket) offer(ctx context.Context, p *Product, product *mdp.Instance, policy *mdp.Policy, options Options) error {
	risky := p.Rounded && options.Rounding == Down
	loose := b.in.Problem
	loose.Constraints = nil
	for i, c := range b.in.Problem.Constraints {
		if risky && c.Kind.IsChance() && options.Drift[i] > b.slack(i) {
			return nil // it would be slow to check, and is all but sure to fail
		}
		loose.Constraints = append(loose.Constraints, c.Loosened(b.settings.Slack))
	}
	e, err := product.Evaluate(context.WithoutCancel(ctx), policy)
	if err != nil {
		return err
	}
	value, lifted := b.in.Sign*e.Value/b.in.Unit, p.Lift(policy)
	if value <= b.value {
		return nil
	}
	if risky {
		if e, err = mdp.Evaluate(ctx, loose, lifted); err != nil || !e.Feasible() {
			return err
		}
	}
	b.value, b.claim.Policy, b.heldBytes = value, lifted, p.countBytes()
	return nil
}

// advice says what could have been asked for within the memory limit.
func (b *bracket) advice() string {
	if b.fit == nil {
		return "even the coarsest rounding of the budgets does not fit in the memory limit: raise it, or leave out a constraint"
	}
	var slack float64
	for i, limit := range b.in.Limits {
		if limit.Kind != mdp.KindExpected {
			slack = max(slack, b.in.Unit*b.fit[i])
		}
	}
	const margin = 1.01 // for printing three digits
	advice := fmt.Sprintf("a finer rounding of the budgets does not fit in the memory limit: --slack %.3g would fit", margin*slack)
	if b.claim.Policy != nil {
		advice += fmt.Sprintf(", and so would --eps %.3g", margin*b.gap())
	}
	return advice
}
