package mdp

import (
	"math"
	"slices"
)

// Budgeted is a rule whose memory is what is left of one budget, in ticks.
//
// It acts in every situation, also ones that it would not reach by itself. Wherever some action
// can still keep the budget on every path it plays such a one, and elsewhere the one that needs the least.
type Budgeted struct {
	Gauge
	Model    *Model
	Discount float64
	Timeline *Timeline
	Budget   int64

	// By slot: with less than Need no policy is safe, and with Enough the budget no longer matters.
	Need, Enough []int64
	// By slot: the position played below the slot's first band, and the one played with Enough.
	Cheapest, Ample []int32
	Bands           []Bands // by step, from 1; nil if there are none

	// After each move the memory is put on a grid by Snap.
	Grain    int64
	Generous bool
	// HalfLife, if above 0, is the number of steps after which the grid's spacing halves. Grain is then a power of two.
	HalfLife int
	// Absorbing turns a memory below Need into Lost for the rest of the episode, as suits a chance constraint.
	Absorbing bool
	// Dense says that the memories reached lie close together on the grid. It only speeds up evaluation.
	Dense bool
}

// Bands say what a Budgeted rule plays at one step. The timeline's i-th state there has the bands
// First[i] ≤ k < First[i+1], and plays Action[k] with at least From[k] left and less than the next band's.
type Bands struct {
	First  []int32
	From   []int64
	Action []int32
}

// Policy returns the rule as a policy for a model, whose budgets are stated in units of the given size.
func (b *Budgeted) Policy(m *Model, unit float64) *Policy {
	return &Policy{Model: m, Rule: b, Steps: b.Timeline.Steps(), DescribeMemory: func(at Situation) string {
		slot, ok := b.Timeline.Slot(at.Step, at.State)
		if at.Memory == Lost {
			return m.Signals[b.Signal] + " no longer tracked"
		}
		return DescribeBudget(m.Signals[b.Signal], unit*b.Unit*float64(at.Memory), ok && int64(at.Memory) >= b.Enough[slot])
	}}
}

// Start implements Rule.
func (b *Budgeted) Start(state int) []Weight { return []Weight{{b.arrive(1, state, b.Budget), 1}} }

// Act implements Rule.
func (b *Budgeted) Act(at Situation, actions []Weight) ([]Weight, error) {
	slot, ok := b.Timeline.Slot(at.Step, at.State)
	left := int64(at.Memory)
	if !ok {
		return append(actions, Weight{b.thriftiest(at), 1}), nil
	}
	position := b.Cheapest[slot]
	from, played := b.BandsAt(at.Step, slot)
	if above, _ := slices.BinarySearch(from, left+1); left >= b.Enough[slot] {
		position = b.Ample[slot]
	} else if above > 0 {
		position = played[above-1]
	}
	return append(actions, Weight{max(0, int(position)), 1}), nil
}

// Update implements Rule.
func (b *Budgeted) Update(at Situation, move Move) int {
	if at.Memory == Lost {
		return Lost
	}
	return b.arrive(at.Step+1, move.Next, int64(at.Memory)-b.Ticks(b.weight(at.Step)*move.Amounts[b.Signal]))
}

func (b *Budgeted) weight(step int) float64 { return math.Pow(b.Discount, float64(step-1)) }

func (b *Budgeted) arrive(step, state int, left int64) int {
	if slot, ok := b.Timeline.Slot(step, state); ok {
		if b.Absorbing && left < b.Need[slot] {
			return Lost
		}
		left = Snap(left, b.Need[slot], b.Enough[slot], HalveGrain(b.Grain, b.HalfLife, step), b.Generous)
	} else if step > b.Timeline.Steps() {
		left = min(left, 0)
	}
	return int(max(-2*MaxTicks, min(left, 2*MaxTicks)))
}

// BandsAt returns the bands of a slot at a step.
func (b *Budgeted) BandsAt(step, slot int) (from []int64, actions []int32) {
	if b.Bands == nil {
		return nil, nil
	}
	bands := &b.Bands[step-1]
	_, first := b.Timeline.At(step)
	lo, hi := bands.First[slot-first], bands.First[slot-first+1]
	return bands.From[lo:hi], bands.Action[lo:hi]
}

// thriftiest is the position whose worst outcome costs the least, for where the timeline has nothing to say.
func (b *Budgeted) thriftiest(at Situation) (position int) {
	m, least := b.Model, math.Inf(1)
	first, end := m.Choices(at.Step, at.State)
	for c := first; c < end; c++ {
		worst := math.Inf(-1)
		for o, hi := m.Outcomes(c); o < hi; o++ {
			worst = max(worst, b.Sign*m.Amounts[b.Signal][o])
		}
		if worst < least {
			position, least = c-first, worst
		}
	}
	return position
}

// HalveGrain returns the spacing at a step of a grid that starts with grain and halves every halfLife steps, or never if that is 0.
func HalveGrain(grain int64, halfLife, step int) int64 {
	if halfLife == 0 {
		return grain
	}
	return max(1, grain>>((step-1)/halfLife))
}

// CeilDiv returns x/grain rounded up.
func CeilDiv(x, grain int64) int64 {
	if grain == 1 {
		return x
	}
	if x > 0 {
		x += grain - 1
	}
	return x / grain
}

// Shift returns by how many cells of the grid a move lowers the memory, if it costs excess more than the need falls by.
func Shift(excess, grain int64, generous bool) int64 {
	if generous {
		excess -= grain - 1
	}
	return CeilDiv(excess, grain)
}
