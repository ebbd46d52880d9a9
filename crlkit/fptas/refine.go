package fptas

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/occupancy"
)

// Amounts of work, at about a thousand million in three seconds.
const (
	firstRound = 200_000
	exactWork  = 100_000_000    // spent on an exact answer before the default Eps will do
	mostWork   = 15_000_000_000 // spent before giving up, unless there is a time limit
)

// refiner takes turns between the search and ever finer sweeps, with twice the work in each round.
type refiner struct {
	*task
	search *search // nil if some axis is not an expectation
	ending *ending
	grid   grid
	reach  float64 // how far down the gap a sweep aims
	full   bool    // no finer sweep fits in memory
	crowd  bool    // no more branches do
}

func (t *task) newRefiner(ctx context.Context) (*refiner, error) {
	r := &refiner{task: t, grid: grid{width: 16}, reach: 1.0 / 64}
	if len(t.axes) == 2 && t.axes[1].allowed == t.axes[1].budget {
		r.grid.exact = 1
	}
	if t.linear() {
		r.search = newSearch(t)
	}
	weights, err := t.firstWeights(ctx)
	for i := 0; i < len(weights) && err == nil; i++ {
		var l *tail
		if l, err = t.tails.get(ctx, weights[i]); err == nil {
			t.bound = min(t.bound, t.ceiling(l, t.startScore(l), written))
		}
	}
	return r, err
}

// firstWeights returns those of the first tails. A tail is an exact plan, and on a large model
// it is quicker to let rough ones find the prices of the randomised optimum, and start from around them.
func (t *task) firstWeights(ctx context.Context) ([][]float64, error) {
	const large = 200_000
	free := [][]float64{t.tails.unit(0)}
	if t.timeline != nil || t.tails.passWork() < large || len(t.axes) == 1 {
		return free, nil
	}
	optimum, err := occupancy.Optimize(ctx, t.in, mdp.Percent(0.001))
	if err != nil || optimum.Multipliers == nil || !(floats.Sum(optimum.Multipliers) > 0) {
		return free, err
	}
	var around [][]float64
	for _, scale := range []float64{1.01, 0.99} {
		around = append(around, append([]float64{1}, floats.ScaleTo(make([]float64, len(t.axes)-1), scale, optimum.Multipliers)...))
	}
	return around, nil
}

// refine works until the task is done, or its work reaches until.
func (r *refiner) refine(ctx context.Context, until int64) error {
	for !r.done() {
		isStuck := r.full && (r.crowd || r.search == nil)
		switch {
		case (isStuck || r.work >= exactWork) && r.isGapRounding():
			return nil
		case r.work >= until:
			return errEffort
		case isStuck:
			return errMemory
		}
		round := min(max(firstRound, r.work/2), until-r.work)
		if r.search != nil && !r.crowd {
			err := r.search.run(ctx, r.work+round)
			if r.crowd = errors.Is(err, errMemory) || len(r.search.waiting) == 0; err != nil && !errors.Is(err, errMemory) {
				return err
			}
		}
		end := r.work + round
		if err := r.sweeps(ctx, end); errors.Is(err, errMemory) {
			r.full = true
		} else if err != nil && !errors.Is(err, errEffort) {
			return err
		}
		if r.search == nil || r.crowd { // nothing else would move the work on
			r.work = max(r.work, end)
		}
	}
	return nil
}

// isGapRounding reports whether the gap is within the rounding allowance of the Lagrangian bound, as when the optimum is 0.
func (r *refiner) isGapRounding() bool {
	if r.search == nil || r.search.proof == nil {
		return false
	}
	allowance := r.spare(r.search.proof, 0, func(*axis) float64 { return 0 })
	return r.bound-r.value <= 2*allowance
}

// sweeps runs finer and finer sweeps until one of them is too much.
func (r *refiner) sweeps(ctx context.Context, until int64) (err error) {
	for !r.done() && !r.full && r.work+4*r.tails.passWork() < until {
		if r.grid.width > r.widest() {
			return errMemory
		}
		if r.ending == nil {
			if r.ending, err = r.newEnding(ctx); err != nil {
				return err
			}
		}
		if r.ending != nil {
			if err := r.ending.cut(r.in, math.Pow(float64(r.grid.width), -2), r.memory); err != nil {
				return err
			}
			if r.work+4*r.tails.passWork()*int64(r.ending.steps.Steps()) > until {
				return errEffort
			}
		}
		aim := r.aim()
		s, err := r.sweep(ctx, &r.grid, r.ending, r.proofs(), aim, until)
		if err != nil {
			return err
		}
		hope := s.conclude()
		if r.bound = min(r.bound, max(aim, hope)); hope > aim {
			r.grid.width *= 4
		} else {
			r.reach *= 1.5
		}
		r.report(ctx, "merging fronts")
	}
	return nil
}

// aim returns the value that the next sweep looks to beat. One near the bound prunes far more
// than the best value so far would, and if nothing beats it, it is the new bound.
func (r *refiner) aim() float64 {
	switch {
	case r.reach >= 1 || r.search == nil:
		return r.cutoff()
	case r.best == nil:
		return r.bound - r.reach*math.Abs(r.bound)/8
	}
	return r.bound - r.reach*(r.bound-r.cutoff())
}

// proofs returns the tails to prune with.
func (r *refiner) proofs() []*tail {
	proofs := r.tails.recent(6)
	if r.search != nil && r.search.proof != nil && !slices.Contains(proofs, r.search.proof) {
		proofs = append([]*tail{r.search.proof}, proofs...)
	}
	return proofs
}

// solve refines to the settings' Eps. Where they give neither that nor a Slack, it first tries for an exact answer.
// With only a Slack, it gives up no value.
func (t *task) solve(ctx context.Context, s mdp.Settings, most int64) error {
	r, err := t.newRefiner(ctx)
	switch {
	case err != nil:
		return err
	case s.Eps.Amount > 0:
		r.eps = s.Eps
	case s.Slack.Amount == 0:
		if err := r.refine(ctx, min(most, exactWork)); !errors.Is(err, errEffort) && !errors.Is(err, errMemory) {
			return err
		}
		r.eps = s.EpsOrDefault()
	}
	return r.refine(ctx, most)
}
