package envs

import (
	"maps"
	"slices"
	"strings"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
)

const (
	wallTile  = '#'
	openTile  = '.'
	startTile = 'S'
)

// headings are the rows and columns moved by up, down, left, right and stay.
var headings = [...][2]int{{-1, 0}, {1, 0}, {0, -1}, {0, 1}, {0, 0}}

// A Tile says what happens on each step that ends in a cell.
type Tile struct {
	Reward   float64
	Costs    map[string]float64
	Terminal bool // the episode ends there
	Restart  bool // the walker is put back on the start, as by a cliff
}

// GridConfig describes a Grid.
type GridConfig struct {
	// Slip is the chance of moving at a right angle to the direction chosen, half to each side.
	Slip float64
	// StepReward and StepCosts accrue on every step, on top of the tile's.
	StepReward float64
	StepCosts  map[string]float64
	// Tiles gives characters their meaning, and may redefine the usual ones: 'G' is
	// a goal, terminal with reward 1; 'H' is a hole, terminal with a cost "risk"
	// of 1; '~' is a hazard, with the same cost, that can be crossed.
	Tiles map[rune]Tile
	// Stay adds the action "stay", which never slips.
	Stay bool
}

// Grid is a gridworld drawn as lines of text. '#' is a wall, '.' is open and 'S'
// is the start: one of them at random if there are several, and any cell if none.
//
// A state is a cell, named as in "r0c2" from the top left, and tagged with its
// character. The actions are "up", "down", "left" and "right". A move into a
// wall or off the map stays put.
func Grid(drawing string, config GridConfig) *mdp.Model {
	g := &grid{GridConfig: config, tiles: map[rune]Tile{
		openTile: {}, startTile: {}, 'G': {Reward: 1, Terminal: true},
		'H': {Costs: map[string]float64{"risk": 1}, Terminal: true}, '~': {Costs: map[string]float64{"risk": 1}},
	}}
	maps.Copy(g.tiles, config.Tiles)
	if !(0 <= config.Slip && config.Slip <= 1) {
		return mdp.Broken(fault.Input("the chance of slipping is %v: it must be from 0 to 1", config.Slip))
	}
	if err := g.read(drawing); err != nil {
		return mdp.Broken(err)
	}
	m := g.model()
	if err := m.Check(); err != nil {
		return mdp.Broken(err)
	}
	return m
}

// A cell is a place that is not a wall. Its index among them is its state.
type cell struct {
	row, column int
	tile        rune
}

type grid struct {
	GridConfig
	tiles  map[rune]Tile
	cells  []cell
	states [][]int32 // by row, then column; −1 at a wall
	tags   map[string][]int32
}

func (g *grid) read(drawing string) error {
	g.tags = map[string][]int32{}
	for row, line := range strings.Split(strings.TrimSpace(drawing), "\n") {
		var states []int32
		for column, r := range []rune(strings.TrimSpace(line)) {
			if r == wallTile {
				states = append(states, -1)
				continue
			}
			if _, known := g.tiles[r]; !known {
				return fault.Input("the map has %q at row %d, column %d: write '.' for an open cell, or describe it in GridConfig.Tiles", r, row, column)
			}
			state := int32(len(g.cells))
			states, g.cells = append(states, state), append(g.cells, cell{row, column, r})
			if r != openTile {
				g.tags[string(r)] = append(g.tags[string(r)], state)
			}
		}
		if g.states = append(g.states, states); len(states) != len(g.states[0]) {
			return fault.Input("row %d of the map has %d cells and row 0 has %d: make them equal", row, len(states), len(g.states[0]))
		}
	}
	if len(g.cells) == 0 {
		return fault.Input("the map has no open cell: draw one as '.'")
	}
	for _, c := range g.cells {
		if g.tiles[c.tile].Restart && len(g.tags[string(startTile)]) != 1 {
			return fault.Input("%q puts the walker back on the start: draw exactly one 'S'", c.tile)
		}
	}
	return nil
}

// signals returns the reward, then the costs that can accrue on this map, in alphabetical order.
func (g *grid) signals() []string {
	costs := slices.Collect(maps.Keys(g.StepCosts))
	for r, tile := range g.tiles {
		if _, given := g.Tiles[r]; given || g.tags[string(r)] != nil {
			costs = slices.AppendSeq(costs, maps.Keys(tile.Costs))
		}
	}
	slices.Sort(costs)
	return append([]string{mdp.RewardSignal}, slices.Compact(costs)...)
}

func (g *grid) model() *mdp.Model {
	actions := []string{"up", "down", "left", "right", "stay"}
	if !g.Stay {
		actions = actions[:4]
	}
	cells := g.cells
	m := &mdp.Model{
		Name: "grid", Actions: mdp.Named(actions...), Signals: g.signals(), Tags: g.tags, Start: mdp.Uniform(),
		States:      mdp.Computed(len(cells), func(s int) string { return cells[s].name() }),
		FirstChoice: []int32{0}, FirstOutcome: []int32{0},
	}
	m.Amounts = make([][]float64, len(m.Signals))
	for state, c := range cells {
		for action := 0; action < len(actions) && !g.tiles[c.tile].Terminal; action++ {
			g.addChoice(m, state, action)
		}
		m.FirstChoice = append(m.FirstChoice, int32(len(m.Action)))
	}
	if starts := g.tags[string(startTile)]; len(starts) > 0 {
		m.Start = mdp.Start{Probabilities: map[string]float64{}}
		for _, state := range starts {
			m.Start.Probabilities[m.States.Name(int(state))] = 1 / float64(len(starts))
		}
	}
	return m
}

func (g *grid) addChoice(m *mdp.Model, state, action int) {
	down, right := headings[action][0], headings[action][1]
	reached := make([]int32, 0, 3)
	first := len(m.Next)
	for i, p := range [...]float64{1 - g.Slip, g.Slip / 2, g.Slip / 2} {
		step := [...][2]int{{down, right}, {right, down}, {-right, -down}}[i]
		to := g.neighbour(state, step[0], step[1])
		if same := slices.Index(reached, to); same >= 0 {
			m.Prob[first+same] += p
		} else if p > 0 {
			reached = append(reached, to)
			g.addOutcome(m, to, p)
		}
	}
	m.Action, m.FirstOutcome = append(m.Action, int32(action)), append(m.FirstOutcome, int32(len(m.Next)))
}

func (g *grid) neighbour(state, down, right int) int32 {
	row, column := g.cells[state].row+down, g.cells[state].column+right
	if row < 0 || row >= len(g.states) || column < 0 || column >= len(g.states[row]) || g.states[row][column] < 0 {
		return int32(state)
	}
	return g.states[row][column]
}

func (g *grid) addOutcome(m *mdp.Model, to int32, p float64) {
	tile := g.tiles[g.cells[to].tile]
	if tile.Restart {
		to = g.tags[string(startTile)][0]
	}
	m.Next, m.Prob = append(m.Next, to), append(m.Prob, p)
	m.Amounts[0] = append(m.Amounts[0], g.StepReward+tile.Reward)
	for k, name := range m.Signals[1:] {
		m.Amounts[k+1] = append(m.Amounts[k+1], g.StepCosts[name]+tile.Costs[name])
	}
}
