package game

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/linear"
	"github.com/crlkit/lab/internal/minimax"
	"github.com/crlkit/lab/internal/stage"
)

// valueRounding is the relative difference between two values that rounding alone can explain: some dozens of ulps.
const valueRounding = 1e-14

// incumbent is the best stationary strategy so far of one player of a zero-sum game.
type incumbent struct {
	graph    *stage.Graph
	sign     float64   // the player maximizes sign × the graph's reward
	strategy *Strategy // nil at first
	values   []float64 // of the graph's reward, by state: strategy guarantees them
	response *response // to strategy; nil if that was merged from several
}

// offer evaluates a candidate by the best response to it, and adopts it in each state where it guarantees no less.
// The merged strategy guarantees the better value in every state.
func (c *incumbent) offer(ctx context.Context, candidate *Strategy) error {
	if c.strategy != nil && slices.EqualFunc(candidate.Mixes, c.strategy.Mixes, slices.Equal) {
		return nil
	}
	r, err := planResponse(ctx, c.graph, candidate, -c.sign)
	isProven := true
	if err == nil {
		isProven, err = r.refine(ctx)
	}
	_, isCycle := errors.AsType[*bellman.Cycle](err)
	if c.strategy != nil && (isCycle || errors.Is(err, linear.ErrSingular) || err == nil && !isProven) {
		return nil // its probabilities are too extreme to evaluate
	}
	if err != nil {
		return err
	}
	merged, values := *candidate, slices.Clone(r.values)
	merged.Mixes = slices.Clone(candidate.Mixes)
	for state, previous := range c.values {
		loss := c.sign * (previous - values[state])
		if loss > valueRounding*min(math.Abs(previous), math.Abs(values[state])) {
			merged.Mixes[state], values[state], r = c.strategy.Mixes[state], previous, nil
		}
	}
	c.strategy, c.values, c.response = &merged, values, r
	return nil
}

// loadOwnPayoffs returns a stage's payoffs q from the player's side: with its actions as rows, and to be maximized.
func (c *incumbent) loadOwnPayoffs(q, spare *minimax.Matrix, player int) *minimax.Matrix {
	if player == 0 {
		spare.Resize(q.Rows, q.Cols)
		copy(spare.Data, q.Data)
	} else {
		spare.Transpose(q)
	}
	floats.Scale(c.sign, spare.Data)
	return spare
}

// solveWithInfinities sets mix to a maximin mix for own payoffs, which it overwrites. Rows that risk −∞ are left out,
// and if all do the mix is uniform. A payoff of +∞ counts as so much that a negligible probability of it deters the opponent.
func solveWithInfinities(ctx context.Context, solver *minimax.Solver, own *minimax.Matrix, mix []float64) error {
	const deterrence = 1e13 // relative to the largest finite payoff
	var rows []int
	var largest float64
	for i := range own.Rows {
		if !(slices.Min(own.Row(i)) > math.Inf(-1)) {
			continue
		}
		for _, payoff := range own.Row(i) {
			if !math.IsInf(payoff, 1) {
				largest = max(largest, math.Abs(payoff))
			}
		}
		copy(own.Row(len(rows)), own.Row(i))
		rows = append(rows, i)
	}
	if clear(mix); len(rows) == 0 {
		floats.AddConst(1/float64(len(mix)), mix)
		return nil
	}
	if largest == 0 {
		largest = 1
	}
	own.Resize(len(rows), own.Cols)
	for cell, payoff := range own.Data {
		own.Data[cell] = min(payoff, deterrence*largest)
	}
	_, err := solver.Value(ctx, own)
	for r, i := range rows {
		mix[i] = solver.X[r]
	}
	return err
}

// keepUnlessImproved resets mix to the incumbent's, unless it guarantees strictly more against own payoffs.
// At discount 1 a mix that only ties may prolong play indefinitely, and never collect the value.
func (c *incumbent) keepUnlessImproved(own *minimax.Matrix, state int, mix []float64) {
	before, after := own.MinColPayoff(c.strategy.Mixes[state]), own.MinColPayoff(mix)
	isImproved := after-before > valueRounding*math.Abs(after) || math.IsNaN(before) || math.IsInf(after-before, 1)
	if !isImproved {
		copy(mix, c.strategy.Mixes[state])
	}
}
