package game

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/bellman"
)

const (
	// minLeak is the least 1 − discount of an estimate: a smaller one is lost in rounding.
	minLeak = 1e-15
	// The leak is multiplied by a ratio between these at each step.
	minLeakRatio, maxLeakRatio = 0.1, 0.95
)

// continuation follows a game's value as the discount rises toward the game's own. That converges geometrically where
// the value is approached only as probabilities tend to 0, and strategy iteration does so like 1/n.
// It also breaks ties in favor of progress.
type continuation struct {
	estimate  []float64 // by state: the value at the discount 1 − leak
	leak      float64
	leakRatio float64
	greedy    [2]*Strategy // by player: optimal at that discount
}

func (s *strategyIteration) getFinalLeak() float64 { return max(1-s.Discount, minLeak) }

// advanceDiscount takes one step of the continuation, as long as Newton's method can follow, and offers its strategies.
func (s *strategyIteration) advanceDiscount(ctx context.Context) error {
	for previous := slices.Clone(s.estimate); ; copy(s.estimate, previous) {
		leak := max(s.leakRatio*s.leak, s.getFinalLeak())
		hasConverged, err := s.runNewton(ctx, min(1-leak, s.Discount))
		if err != nil {
			return err
		}
		if !hasConverged && s.leakRatio < maxLeakRatio && leak < s.leak {
			s.leakRatio = math.Sqrt(s.leakRatio)
			continue
		}
		s.leak, s.leakRatio = leak, max(s.leakRatio*s.leakRatio, minLeakRatio)
		if !hasConverged {
			s.leakRatio = minLeakRatio
		}
		return s.offerPair(ctx, s.greedy)
	}
}

// runNewton is Pollatschek and Avi-Itzhak's iteration from the estimate. It reports whether that converged.
// Each step solves for a correction, in the game that the estimate shapes.
func (s *strategyIteration) runNewton(ctx context.Context, discount float64) (hasConverged bool, err error) {
	const maxSteps = 10
	shaped, correction, largest := s.Shape(s.estimate, discount), s.Values(), s.Values()
	for step := 0; ; step++ {
		floats.Scale(discount/s.Discount, correction) // the stages apply the game's discount
		s.greedy, err = s.solveStages(ctx, shaped, correction, false)
		if err != nil || hasConverged || step == maxSteps {
			return hasConverged, err
		}
		shaped, correction = s.Shape(s.estimate, discount), s.Values()
		transitions, rewards := induce(shaped, [2][][]float64{s.greedy[0].Mixes, s.greedy[1].Mixes}, 1)
		if err := bellman.NewPlanner(transitions, discount, nil).ValueOf(ctx, rewards, correction, 0); err != nil {
			return false, err
		}
		floats.Add(s.estimate, correction)
		hasConverged = s.isCorrectionSmall(transitions, correction, largest)
	}
}

// isCorrectionSmall reports whether, in every state, a correction is small beside the largest so far, which
// it updates, or is rounding error in the estimates of the state and its successors in a chain.
func (s *strategyIteration) isCorrectionSmall(chain bellman.Graph, correction, largest []float64) bool {
	const reduction = 1e-3
	isSmall := true
	for st := range s.Stages {
		magnitude := math.Abs(s.estimate[st.State])
		next, probabilities := chain.Outcomes(chain.FirstChoice[st.State])
		for o, state := range next {
			magnitude += probabilities[o] * math.Abs(s.estimate[state])
		}
		change := math.Abs(correction[st.State])
		largest[st.State] = max(largest[st.State], change)
		isSmall = isSmall && change <= reduction*largest[st.State]+boundTolerance*magnitude
	}
	return isSmall
}

// offerTruncated offers the estimate's strategies without the probabilities that vanish with the leak.
// A player who is content with infinite play must not take even a small risk at every step.
func (s *strategyIteration) offerTruncated(ctx context.Context) error {
	for _, exponent := range []float64{0.75, 0.2} {
		threshold := math.Pow(s.leak, exponent)
		if err := s.offerPair(ctx, [2]*Strategy{truncate(s.greedy[0], threshold), truncate(s.greedy[1], threshold)}); err != nil {
			return err
		}
	}
	return nil
}

// truncate returns a copy of a strategy without the actions that are less than threshold times as likely as the likeliest.
func truncate(strategy *Strategy, threshold float64) *Strategy {
	truncated := &Strategy{Game: strategy.Game, Player: strategy.Player, Mixes: make([][]float64, len(strategy.Mixes))}
	for state, original := range strategy.Mixes {
		if original == nil {
			continue
		}
		mix, least := slices.Clone(original), threshold*slices.Max(original)
		for action, probability := range mix {
			if probability < least {
				mix[action] = 0
			}
		}
		total := floats.Sum(mix)
		for action := range mix {
			mix[action] /= total
		}
		truncated.Mixes[state] = mix
	}
	return truncated
}
