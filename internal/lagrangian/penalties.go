package lagrangian

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/bellman"
)

// penaltyRatio is the factor by which a penalty exceeds all ordinary amounts in magnitude.
// A good policy rarely pays one, so step sizes do not depend on it.
const penaltyRatio = 1e4

// findFloor returns the least entry of a column that is not a penalty. The entries are amounts plus offset.
func findFloor(column []float64, offset float64) float64 {
	floor := floats.Max(column)
	for {
		scale := max(floats.Max(column), math.Abs(floor-offset))
		if floor == offset { // amounts of 0 give no scale
			scale = math.Inf(1)
			for _, entry := range column {
				if entry < floor {
					scale = min(scale, max(floor, floor-entry))
				}
			}
		}
		previous := floor
		for _, entry := range column {
			if entry < floor && offset-entry <= penaltyRatio*scale {
				floor = entry
			}
		}
		if floor == previous {
			return floor
		}
	}
}

// ClipPenalties returns a copy of a column of the program in which the penalties are raised to the least ordinary entry.
func (p *Program) ClipPenalties(index int) []float64 {
	column := p.Reward
	if index > 0 {
		column = p.Margin[index-1]
	}
	return clipBelow(column, findFloor(column, p.Columns[index].Offset))
}

func clipBelow(column []float64, floor float64) []float64 {
	clipped := slices.Clone(column)
	for j, entry := range clipped {
		if entry < floor {
			clipped[j] = floor
		}
	}
	return clipped
}

// measureScales finds the program's scales apart from its penalties, and the pairs that a penalty in a margin slows down.
func (f *Flow) measureScales() {
	// A penalty that cannot be avoided spreads out the values, and then counts for that much.
	paid := (1 - f.Discount) * (floats.Max(f.V) - floats.Min(f.V))
	f.ordinaryReward = clipBelow(f.Reward, min(findFloor(f.Reward, 0), -paid))
	f.MarginScales, f.gainLimits = f.MarginScales[:0], f.gainLimits[:0]
	for i, margin := range f.Margin {
		clipped := f.ClipPenalties(i + 1)
		scale := floats.Norm(clipped, math.Inf(1))
		f.MarginScales = append(f.MarginScales, scale)
		for j, entry := range margin {
			if entry < clipped[j] {
				f.gainLimits = append(f.gainLimits, gainLimit{j, (scale / entry) * (scale / entry) / float64(f.Pairs())})
			}
		}
	}
}

// gainLimit is the gain up to which a pair with a penalty in a margin moves μ no more than an ordinary pair does.
type gainLimit struct {
	pair int
	gain float64
}

// applyGainLimits lowers entries, by pair, to their limits.
func (f *Flow) applyGainLimits(entries []float64) {
	for _, limit := range f.gainLimits {
		entries[limit.pair] = min(entries[limit.pair], limit.gain)
	}
}

// Span is the width of the range of the rewards apart from penalties, or 1 if they are all the same.
func (f *Flow) Span() float64 { return getSpan(f.ordinaryReward) }

// ClipUnreachable clips the rewards and margins of the states that the start cannot reach to the range
// of those that it can, and returns the program. No policy's totals change.
func (p *Program) ClipUnreachable() *Program {
	reached := bellman.Graph(p.Model.Transitions).Digraph().Reached(func(state int) bool { return p.Start[state] > 0 })
	for _, column := range append([][]float64{p.Reward}, p.Margin...) {
		lowest, highest := math.Inf(1), math.Inf(-1)
		for j, state := range p.State {
			if reached[state] {
				lowest, highest = min(lowest, column[j]), max(highest, column[j])
			}
		}
		for j, entry := range column {
			column[j] = max(lowest, min(entry, highest))
		}
	}
	return p
}
