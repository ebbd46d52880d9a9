package mdp

import "slices"

// NoAction marks a slot of a Markov table that is terminal or not covered.
const NoAction = -1

// Markov is a rule without memory: a table with a slot for each state or, on a
// timeline, for each pair of step and state.
type Markov struct {
	Timeline *Timeline // nil if stationary
	// Action holds, by slot, the position of the action played, or NoAction.
	// Set stores a randomised slot as a value below NoAction.
	Action []int32
	mixes  [][]Weight
}

// NewMarkov returns a table, stationary if timeline is nil, that covers nothing yet.
func NewMarkov(m *Model, timeline *Timeline) *Markov {
	slots := m.States.Len()
	if timeline != nil {
		slots = timeline.Slots()
	}
	// One long copy could not be preempted, and would block the goroutine that enforces a memory limit.
	const blockSize = 1 << 16
	actions, block := make([]int32, slots), slices.Repeat([]int32{NoAction}, min(slots, blockSize))
	for i := 0; i < slots; i += blockSize {
		copy(actions[i:], block)
	}
	return &Markov{Timeline: timeline, Action: actions}
}

// Policy returns the table as a policy for a model.
func (t *Markov) Policy(m *Model) *Policy {
	p := &Policy{Model: m, Rule: t}
	if t.Timeline != nil {
		p.Steps = t.Timeline.Steps()
	}
	return p
}

// Slot returns the slot of a state at a step, if the table has one.
func (t *Markov) Slot(step, state int) (int, bool) {
	if t.Timeline == nil {
		return state, true
	}
	return t.Timeline.Slot(step, state)
}

// Set plays at a slot each position in proportion to its entry in weights.
// If none is above 0, the slot stays as it was.
func (t *Markov) Set(slot int, weights []float64) {
	var sum float64
	played, last := 0, 0
	for position, w := range weights {
		if w > 0 {
			sum, played, last = sum+w, played+1, position
		}
	}
	if played == 1 {
		t.Action[slot] = int32(last)
	} else if played > 1 {
		mix := make([]Weight, 0, played)
		for position, w := range weights {
			if w > 0 {
				mix = append(mix, Weight{position, w / sum})
			}
		}
		t.mixes = append(t.mixes, mix)
		t.Action[slot] = int32(NoAction - len(t.mixes))
	}
}

// Played appends a slot's distribution to actions.
func (t *Markov) Played(slot int, actions []Weight) []Weight {
	switch a := int(t.Action[slot]); {
	case a >= 0:
		return append(actions, Weight{a, 1})
	case a < NoAction:
		return append(actions, t.mixes[NoAction-a-1]...)
	}
	return actions
}

// Start implements Rule.
func (t *Markov) Start(int) []Weight { return noMemory }

// Act implements Rule.
func (t *Markov) Act(at Situation, actions []Weight) ([]Weight, error) {
	if slot, ok := t.Slot(at.Step, at.State); ok {
		actions = t.Played(slot, actions)
	}
	return actions, nil
}

// Update implements Rule.
func (t *Markov) Update(Situation, Move) int { return 0 }

// Stationary returns the policy that plays each choice of a state in proportion to its weight,
// as an occupancy measure prescribes. A state whose weights are all 0 plays its first action.
func Stationary(m *Model, byChoice []float64) *Policy {
	table := NewMarkov(m, nil)
	for state := range table.Action {
		if lo, hi := m.Choices(0, state); lo < hi {
			table.Action[state] = 0
			table.Set(state, byChoice[lo:hi])
		}
	}
	return table.Policy(m)
}

// Mixture is a rule that tosses a coin once, and then follows the table that it picked.
type Mixture struct {
	Coin   []Weight // over Tables
	Tables []*Markov
	// Defaults, if set, holds for each table a stationary one that applies wherever the table has no slot.
	Defaults []*Markov
}

// Start implements Rule.
func (x *Mixture) Start(int) []Weight { return x.Coin }

// Act implements Rule.
func (x *Mixture) Act(at Situation, actions []Weight) ([]Weight, error) {
	if _, hasSlot := x.Tables[at.Memory].Slot(at.Step, at.State); !hasSlot && x.Defaults != nil {
		return x.Defaults[at.Memory].Act(at, actions)
	}
	return x.Tables[at.Memory].Act(at, actions)
}

// Update implements Rule.
func (x *Mixture) Update(at Situation, _ Move) int { return at.Memory }
