package bellman

import (
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/internal/linear"
	"github.com/crlkit/lab/internal/parallel"
)

// Step describes a backup of all nodes.
type Step struct {
	Changed int     // the number of choices changed
	Moved   float64 // the largest change in a value
	Scale   float64 // the largest size of a value
	raised  float64 // the largest rise in a value
	gain    float64 // the largest gain from a change of choice
}

func (s *Step) merge(other Step) {
	s.Changed += other.Changed
	s.Moved, s.Scale = max(s.Moved, other.Moved), max(s.Scale, other.Scale)
	s.raised, s.gain = max(s.raised, other.raised), max(s.gain, other.gain)
}

// Improve backs up every node once and moves it to its best choice, where that is better beyond rounding.
// If far is set, or the graph is known to mix slowly, sweeps in place first carry values a long way.
// At discount 1 the error may be a *Cycle, and the policy is then as it was.
func (p *Planner) Improve(ctx context.Context, reward []float64, far bool) (Step, error) {
	p.leadsHold = false
	return p.improve(ctx, reward, far)
}

func (p *Planner) improve(ctx context.Context, reward []float64, far bool) (Step, error) {
	if err := ctx.Err(); err != nil {
		return Step{}, err
	}
	if reward = p.Allowed(reward); p.discount == 1 {
		p.previous = append(p.previous[:0], p.Choice...)
	}
	var swept Step
	if p.solver.Slow() || far && p.travelling {
		swept = p.relax(reward)
	}
	step := p.backup(reward, true, true)
	// On a graph that mixes fast, the changes die out within a few rounds.
	p.travelling = swept.Changed > 0 && p.travelling || 3*step.Changed > p.lastChanged && step.Changed > 0 && far
	p.lastChanged = step.Changed
	step.merge(swept)
	if !p.mayLoop || step.Changed == 0 {
		return step, nil
	}
	err := p.keepEnding(ctx, reward, p.previous)
	if slices.Equal(p.previous, p.Choice) {
		step.Changed = 0
	}
	return step, err
}

// backup applies the Bellman operator. Only the sides named may change their choices.
func (p *Planner) backup(reward []float64, minimizer, maximizer bool) Step {
	var total Step
	drift := p.drift()
	for _, phase := range p.phases {
		sweep := p.sweep(phase, reward)
		next, free := p.Value, phase.Minimize && minimizer || !phase.Minimize && maximizer
		if phase.Instant {
			next = p.backedUp
		}
		if !phase.Instant && !slices.ContainsFunc(next, func(value float64) bool { return value != 0 }) {
			sweep.FirstOutcome = make([]int32, len(sweep.FirstOutcome)) // with nothing ahead, the outcomes need not be read
		}
		steps := make([]Step, parallel.Pieces(phase.Hi-phase.Lo, p.graph.pieceNodes()))
		p.eachPiece(phase, func(piece, lo, hi int) {
			if free {
				steps[piece] = p.backupRange(&sweep, lo, hi, next, drift)
			} else {
				copy(p.backedUp[lo:hi], p.Value[lo:hi])
			}
		})
		for _, step := range steps {
			total.merge(step)
		}
	}
	p.Value, p.backedUp, p.Residual, p.Moved = p.backedUp, p.Value, total.raised, total.Moved
	p.scale = total.Scale
	p.written, p.leadsHold = p.written && total.Changed == 0, p.lead != nil
	return total
}

func (p *Planner) backupRange(sweep *Sweep, lo, hi int, next []float64, drift float64) Step {
	var step Step
	p.propose(sweep, lo, hi, next, drift)
	for node := lo; node < hi; node++ {
		value, position := p.backedUp[node], p.proposed[node]
		if position != p.Choice[node] || p.out != nil {
			value = p.choose(sweep, node, next, value, position, &step)
			p.backedUp[node] = value
		}
		rise := value - p.Value[node]
		if moved := math.Abs(rise); moved > step.Moved {
			step.Moved = moved
		}
		if size := math.Abs(value); size > step.Scale {
			step.Scale = size
		}
		if rise > step.raised {
			step.raised = rise
		}
	}
	return step
}

// choose moves a node to its best choice, or stops it, unless the one held is as good but for rounding.
// It records a change in step, and returns the node's value.
func (p *Planner) choose(sweep *Sweep, node int, next []float64, value float64, position int32, step *Step) float64 {
	if p.out != nil && p.stops(node, value) {
		value, position = 0, None
	}
	first, held := p.graph.FirstChoice[node], p.Choice[node]
	if position == held {
		return value
	}
	var current, minGain float64
	if held != None {
		current = sweep.Q(first+held, next)
	}
	if position != None {
		minGain = p.getMinGain(node, value, sweep.Reward[first+position])
	}
	if gain := math.Abs(value - current); !(gain <= minGain) {
		p.Choice[node] = position
		step.Changed++
		step.gain = max(step.gain, gain)
	}
	return value
}

// getMinGain returns the gain that a node must exceed to change to a choice with the given value and reward.
func (p *Planner) getMinGain(node int, value, reward float64) float64 {
	gain := 3*rounding(value, reward) + linear.Negligible/16 // values that underflow are not exact
	if p.minGain != nil {
		return max(gain, p.minGain[node])
	}
	return gain
}

func (p *Planner) sweep(phase Phase, reward []float64) Sweep {
	return Sweep{Graph: p.graph, Reward: reward, Discount: p.discountIn(phase), Minimize: phase.Minimize, lead: p.lead}
}

func (p *Planner) eachPiece(phase Phase, work func(piece, lo, hi int)) {
	parallel.Ranges(phase.Hi-phase.Lo, p.graph.pieceNodes(), func(piece, lo, hi int) { work(piece, phase.Lo+lo, phase.Lo+hi) })
}
