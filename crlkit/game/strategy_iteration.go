package game

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/progress"
	"github.com/crlkit/lab/internal/stage"
)

// strategyIteration solves a zero-sum game without a horizon. Several heuristics propose strategies, and
// each player keeps, state by state, the one that does best against its best response. So the bounds only tighten.
type strategyIteration struct {
	*stage.Graph
	game       *Game
	incumbents [2]*incumbent // by player

	continuation

	reachable  []int32
	milestones [2][]float64 // by player, then state: its value when it last made progress
}

func newStrategyIteration(g *stage.Graph, game *Game) *strategyIteration {
	s := &strategyIteration{Graph: g, game: game, estimate: g.Values(), leak: 1, leakRatio: minLeakRatio}
	s.incumbents[g.Reward], s.incumbents[1-g.Reward] = &incumbent{graph: g, sign: 1}, &incumbent{graph: g, sign: -1}
	return s
}

func (s *strategyIteration) getMaximizer() *incumbent { return s.incumbents[s.Reward] }
func (s *strategyIteration) getMinimizer() *incumbent { return s.incumbents[1-s.Reward] }

// getBounds returns what the two incumbents guarantee from the start.
func (s *strategyIteration) getBounds() (lower, upper float64) {
	return s.Opening(s.getMaximizer().values), s.Opening(s.getMinimizer().values)
}

// run improves the incumbents until their bounds meet or stop moving. It repeats a step while that converges quickly.
func (s *strategyIteration) run(ctx context.Context, eps mdp.Tolerance) error {
	const quickRatio, maxIdleCycles = 0.25, 3
	steps := []func(context.Context) error{
		func(ctx context.Context) error { return s.improve(ctx, s.getMaximizer().values) },
		s.advanceDiscount,
		func(ctx context.Context) error { return s.improve(ctx, s.getMinimizer().values) },
	}
	if s.Discount == 1 {
		steps = append(steps, s.offerTruncated)
	}
	silent := progress.Silence(ctx)
	err := s.initialize(silent)
	previousGap := math.Inf(1)
	for round, index, idleCount := 1, 0, 0; err == nil; round++ {
		lower, upper := s.getBounds()
		progress.Send(ctx, progress.Report{
			Stage: "strategy iteration", Done: float64(round), Value: s.UserValue(lower), Bound: s.UserValue(upper),
		})
		gap := upper - lower
		if math.IsInf(lower, 1) || math.IsInf(upper, -1) {
			break
		}
		if !math.IsInf(gap, 0) && (gap <= boundTolerance*math.Abs(upper) || s.Unit*gap <= eps.Of(s.Unit*upper)) {
			break
		}
		if !(gap < quickRatio*previousGap) {
			index = (index + 1) % len(steps)
			if idleCount++; s.recordProgress() {
				idleCount = 0
			}
			if idleCount > maxIdleCycles*len(steps) && s.leak <= s.getFinalLeak() {
				break
			}
		}
		previousGap = gap
		err = steps[index](silent)
	}
	return err
}

// initialize gives both players a strategy. At discount 1 it is uniform, which terminates if any does, or else one that limits losses.
func (s *strategyIteration) initialize(ctx context.Context) error {
	if s.Discount < 1 {
		values, err := s.guessValues(ctx)
		if err != nil {
			return err
		}
		return s.improve(ctx, values)
	}
	for player, c := range s.incumbents {
		if err := c.offer(ctx, s.newUniform(player)); err != nil {
			return err
		}
		if slices.Contains(c.values, -c.sign*math.Inf(1)) {
			cautious := s.newUniform(player)
			if err := cmp.Or(limitLosses(ctx, s.Graph, cautious, c.sign), c.offer(ctx, cautious)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *strategyIteration) newUniform(player int) *Strategy {
	strategy := s.game.blank(s.Graph, player)
	for _, mix := range strategy.Mixes {
		floats.AddConst(1/float64(len(mix)), mix)
	}
	return strategy
}

// guessValues applies Shapley's operator for as long as the differences between states
// settle quickly. A sweep costs far less than a plan, and only differences shape a strategy.
func (s *strategyIteration) guessValues(ctx context.Context) ([]float64, error) {
	const shrink, settled = 0.8, 1e-12
	values, next := s.Values(), s.Values()
	for before, first := math.Inf(1), 0.0; ; {
		err := s.Backward(ctx, "security", false, func(w *stage.Worker, st stage.Stage) (err error) {
			_, _, next[st.Slot], err = secure(ctx, &w.Solver, s.Reward, s.Payoffs(&w.Q[0], st, s.Reward, values), &w.Spare[0])
			return err
		})
		floats.Sub(values, next)
		span := floats.Max(values) - floats.Min(values)
		if first = cmp.Or(first, span); err != nil || span >= shrink*before || span <= settled*first {
			return next, err
		}
		values, next, before = next, values, span
		clear(next)
	}
}

// solveStages returns the strategies that are optimal in the stage games of a graph with the given values.
// If strict is set, a player changes its incumbent's mix only for a strict gain.
func (s *strategyIteration) solveStages(ctx context.Context, g *stage.Graph, values []float64, strict bool) (pair [2]*Strategy, err error) {
	pair = [2]*Strategy{s.game.blank(s.Graph, 0), s.game.blank(s.Graph, 1)}
	return pair, s.Backward(ctx, "security", false, func(w *stage.Worker, st stage.Stage) error {
		q := g.Payoffs(&w.Q[0], st, s.Reward, values)
		total := floats.Sum(q.Data)
		isFinite := !math.IsInf(total, 0) && !math.IsNaN(total)
		if isFinite {
			x, y, _, err := secure(ctx, &w.Solver, s.Reward, q, &w.Spare[0])
			if err != nil {
				return err
			}
			copy(pair[0].Mixes[st.Slot], x)
			copy(pair[1].Mixes[st.Slot], y)
		}
		for player, c := range s.incumbents {
			mix := pair[player].Mixes[st.Slot]
			if !isFinite {
				if err := solveWithInfinities(ctx, &w.Solver, c.loadOwnPayoffs(q, &w.Spare[0], player), mix); err != nil {
					return err
				}
			}
			if strict {
				c.keepUnlessImproved(c.loadOwnPayoffs(q, &w.Spare[0], player), st.State, mix)
			}
		}
		return nil
	})
}

func (s *strategyIteration) offerPair(ctx context.Context, pair [2]*Strategy) error {
	if err := s.getMaximizer().offer(ctx, pair[s.Reward]); err != nil {
		return err
	}
	return s.getMinimizer().offer(ctx, pair[1-s.Reward])
}

// improve is a step of Hoffman and Karp's iteration for the player who guarantees values, and a proposal for the other.
func (s *strategyIteration) improve(ctx context.Context, values []float64) error {
	pair, err := s.solveStages(ctx, s.Graph, values, s.Discount == 1)
	if err != nil {
		return err
	}
	return s.offerPair(ctx, pair)
}

// recordProgress reports whether a player has closed a real part of the gap in some reachable state, since it last did so there.
func (s *strategyIteration) recordProgress() (hasProgressed bool) {
	const minFraction = 0.1
	if s.reachable == nil {
		s.reachable = bellman.Graph(s.Model.Transitions).Digraph().Postorder(s.StartStates())
		s.milestones = [2][]float64{slices.Clone(s.incumbents[0].values), slices.Clone(s.incumbents[1].values)}
	}
	for player, c := range s.incumbents {
		for _, state := range s.reachable {
			value := c.values[state]
			gain, gap := c.sign*(value-s.milestones[player][state]), math.Abs(s.incumbents[1-player].values[state]-value)
			if math.IsInf(gain, 1) || gain > max(minFraction*gap, boundTolerance*math.Abs(value)) {
				s.milestones[player][state], hasProgressed = value, true
			}
		}
	}
	return hasProgressed
}

// prove returns the incumbents with the bounds that their best responses prove, or nil if a player has no strategy yet.
func (s *strategyIteration) prove(ctx context.Context) (_ *securityProof, err error) {
	maximizer, minimizer := s.getMaximizer(), s.getMinimizer()
	if maximizer.strategy == nil || minimizer.strategy == nil {
		return nil, nil
	}
	for _, c := range s.incumbents {
		if c.response == nil {
			if c.response, err = planResponse(ctx, s.Graph, c.strategy, -c.sign); err != nil {
				return nil, err
			}
		}
	}
	proof := &securityProof{strategy: maximizer.strategy, punisher: minimizer.strategy}
	if proof.worstReply, proof.lower, err = maximizer.response.prove(ctx); err != nil {
		return nil, err
	}
	_, proof.upper, err = minimizer.response.prove(ctx)
	return proof, err
}
