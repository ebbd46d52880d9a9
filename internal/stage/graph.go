package stage

import (
	"slices"
	"sort"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/fault"
)

// A game may reach this many pairs of step and state, with this many actions of the two
// players among them. Its strategies then take a few gigabytes.
const (
	maxStages  = 12_000_000
	maxActions = 120_000_000
)

// Graph numbers the stages of a game by the slots of its timeline. Without a
// horizon there is one step, which leads to itself, and slots are states.
type Graph struct {
	*mdp.Instance
	Timeline *mdp.Timeline

	columns func(state int) int
	rewards [2][]float64
	places  [][]int32 // by step, then state: its place in the step; nil for a sparse step
}

// Stage is the matrix game of one state at one step.
type Stage struct {
	Slot, Step, State int
	Rows, Cols        int // both 0 at a terminal state
	First             int // the choice of cell 0
}

// New lays out the stages of a game in which player 2 has columns(state) actions.
func New(in *mdp.Instance, columns func(state int) int) (*Graph, error) {
	g := &Graph{Instance: in, columns: columns}
	var err error
	if in.Horizon == 0 {
		g.Timeline, err = mdp.FullTimeline(1, in.Model.States.Len())
	} else {
		g.Timeline, err = in.Reachable()
	}
	if err != nil {
		return nil, err
	}
	if err := g.checkSize(); err != nil {
		return nil, err
	}
	for player := range g.rewards {
		g.rewards[player] = in.Means(player)
	}
	g.index()
	return g, nil
}

// Compile checks a game's joint problem. A game without cycles is given the
// horizon that it has of itself.
func Compile(joint mdp.Problem) (*mdp.Instance, error) {
	if joint.Model == nil {
		return nil, fault.Input("the problem has no game: set Problem.Game")
	}
	in, err := joint.Compile()
	if err != nil || in.Horizon > 0 {
		return in, err
	}
	if steps, cycle := bellman.Graph(in.Model.Transitions).Depth(in.StartStates()); cycle < 0 {
		in.Horizon = max(steps, 1)
	}
	return in, nil
}

func (g *Graph) checkSize() error {
	stages, actions := g.Timeline.Slots(), 0
	if stages <= maxStages {
		for st := range g.Stages {
			actions += st.Rows + st.Cols
		}
		if actions <= maxActions {
			return nil
		}
	}
	return fault.Input("the game reaches %d pairs of step and state in %d steps, and the limit is %d pairs with %d actions among them: give a shorter --horizon",
		stages, g.Timeline.Steps(), maxStages, maxActions)
}

func (g *Graph) index() {
	const sparse = 8 // below one state in this many, a search replaces the table
	g.places = make([][]int32, g.Timeline.Steps()+1)
	var before []int32
	for step := 1; step <= g.Timeline.Steps(); step++ {
		states, _ := g.Timeline.At(step)
		if slices.Equal(states, before) {
			g.places[step] = g.places[step-1]
		} else if len(states)*sparse >= g.Model.States.Len() {
			g.places[step] = make([]int32, g.Model.States.Len())
			for place, state := range states {
				g.places[step][state] = int32(place)
			}
		}
		before = states
	}
}

// Values returns a zero for each slot.
func (g *Graph) Values() []float64 { return make([]float64, g.Timeline.Slots()) }

// At returns the stage of a state at a step, given its slot.
func (g *Graph) At(slot, step, state int) Stage {
	st := Stage{Slot: slot, Step: step, State: state}
	if lo, hi := g.Model.Choices(step, state); lo < hi {
		st.First, st.Cols = lo, g.columns(state)
		st.Rows = (hi - lo) / st.Cols
	}
	return st
}

// Locate returns the step and state of a slot. Without a timeline, slots are states.
func Locate(timeline *mdp.Timeline, slot int) (step, state int) {
	if timeline == nil {
		return 0, slot
	}
	step = sort.Search(timeline.Steps(), func(i int) bool {
		_, first := timeline.At(i + 1)
		return first > slot
	})
	states, first := timeline.At(step)
	return step, int(states[slot-first])
}

// Stages lists the stages at which the players act, in the order of their slots.
func (g *Graph) Stages(yield func(Stage) bool) {
	for step := 1; step <= g.Timeline.Steps(); step++ {
		states, first := g.Timeline.At(step)
		for place, state := range states {
			if st := g.At(first+place, step, int(state)); st.Rows > 0 && !yield(st) {
				return
			}
		}
	}
}

// Opening returns the mean of values, by slot, over the first state.
func (g *Graph) Opening(values []float64) (mean float64) {
	for _, start := range g.Start {
		slot, _ := g.Timeline.Slot(1, start.Index)
		mean += start.Probability * values[slot]
	}
	return mean
}

// Mixes makes room, at each slot, for a distribution over the actions of player 0 or 1.
func (g *Graph) Mixes(player int) [][]float64 {
	const block = 1 << 12
	mixes := make([][]float64, g.Timeline.Slots())
	var free []float64
	for st := range g.Stages {
		n := [2]int{st.Rows, st.Cols}[player]
		if len(free) < n {
			free = make([]float64, n*min(block, len(mixes)-st.Slot))
		}
		mixes[st.Slot], free = free[:n:n], free[n:]
	}
	return mixes
}
