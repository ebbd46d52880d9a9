package mdp

import (
	"context"

	"github.com/crlkit/lab/internal/fault"
)

// MaxSituations is the most situations of a policy that evaluation holds at once.
const MaxSituations = 30_000_000

// walker follows a policy through an instance. Evaluation, tabulation and simulation all stand on it.
type walker struct {
	in      *Instance
	policy  *Policy
	markov  *Markov // the rule, if it has no memory
	actions []Weight
	amounts []float64
	risks   map[Limit]float64 // the chance limits that a pass over the policy has already evaluated
}

func (in *Instance) walker(policy *Policy) *walker {
	if !policy.speaksOf(in.Model) {
		policy = policy.For(in.Problem.Model)
	}
	w := &walker{in: in, policy: policy, amounts: make([]float64, len(in.Model.Signals))}
	w.markov, _ = w.policy.Rule.(*Markov)
	return w
}

// act returns the first choice of a situation and the positions played, none where the episode is over.
// They are valid until the next call.
func (w *walker) act(at Situation) (first int, actions []Weight, err error) {
	first, end := w.in.Model.Choices(at.Step, at.State)
	if first == end || w.in.Horizon > 0 && at.Step > w.in.Horizon {
		return first, nil, nil
	}
	w.actions, err = w.policy.Act(at, w.actions[:0])
	return first, w.actions, err
}

func (w *walker) move(action, outcome int) Move {
	for k, amounts := range w.in.Model.Amounts {
		w.amounts[k] = amounts[outcome]
	}
	return Move{action, int(w.in.Model.Next[outcome]), w.amounts}
}

// update returns the memory after an outcome.
func (w *walker) update(at Situation, action, outcome int) int {
	if w.markov != nil {
		return 0
	}
	return w.policy.Rule.Update(at, w.move(action, outcome))
}

// after returns the step that the policy is told next. Without a horizon, the steps that it cannot tell apart are one.
func (w *walker) after(step int) int {
	if w.in.Horizon == 0 {
		return min(step, w.policy.Steps) + 1
	}
	return step + 1
}

// begin calls visit for each situation in which an episode may begin.
func (w *walker) begin(start []Weight, visit func(state, memory int, probability float64)) {
	for _, s := range start {
		for _, memory := range w.policy.Rule.Start(s.Index) {
			visit(s.Index, memory.Index, s.Probability*memory.Probability)
		}
	}
}

// search numbers the situations reached from a start, breadth first, and calls visit on each in turn.
// visit calls reach for each state and memory that may follow, and gets its number.
func (w *walker) search(ctx context.Context, start []Weight, visit func(at Situation, reach func(state, memory int) int32) error) ([]Situation, error) {
	situations := make([]Situation, 0, len(start))
	numbers := newIndex(w.in.Model.States.Len())
	step, offset := 1, int32(0) // of the situations now being numbered
	reach := func(state, memory int) int32 {
		i, fresh := numbers.find(int32(state), memory)
		if fresh {
			situations = append(situations, Situation{step, state, memory})
		}
		return offset + i
	}
	w.begin(start, func(state, memory int, _ float64) { reach(state, memory) })
	for i := 0; i < len(situations); i++ {
		if i%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if len(situations) > MaxSituations {
			return nil, errTooManySituations()
		}
		if next := w.after(situations[i].Step); next != step {
			step, offset = next, int32(len(situations))
			numbers.clear()
		}
		if err := visit(situations[i], reach); err != nil {
			return nil, err
		}
	}
	return situations, nil
}

func errTooManySituations() error {
	return fault.Input("the policy reaches more than %d combinations of step, state and memory: bound its memory, or simulate it", MaxSituations)
}

// index numbers pairs of state and memory. The first memory seen in a state costs no hashing.
type index struct {
	states   []int32 // by number
	memories []int
	first    []int32 // by state: 1 + the number of its first pair
	others   map[[2]int]int32
}

func newIndex(states int) *index {
	return &index{first: make([]int32, states), others: map[[2]int]int32{}}
}

func (x *index) find(state int32, memory int) (number int32, fresh bool) {
	first := x.first[state]
	if first > 0 && x.memories[first-1] == memory {
		return first - 1, false
	}
	number = int32(len(x.states))
	if first == 0 {
		x.first[state] = number + 1
	} else if known, ok := x.others[[2]int{int(state), memory}]; ok {
		return known, false
	} else {
		x.others[[2]int{int(state), memory}] = number
	}
	x.states, x.memories = append(x.states, state), append(x.memories, memory)
	return number, true
}

func (x *index) clear() {
	for _, state := range x.states {
		x.first[state] = 0
	}
	x.states, x.memories = x.states[:0], x.memories[:0]
	clear(x.others)
}
