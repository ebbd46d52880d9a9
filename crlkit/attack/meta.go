package attack

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/progress"
)

// errTooLarge stops a solver that would pass the memory limit.
var errTooLarge = errors.New("the problem does not fit in the memory limit: shorten the horizon, narrow the powers, bound the victim's memory or raise --memory-limit (Settings.MemoryLimit)")

// meta is the part of the meta-MDP that can be reached, written out as a graph.
// Its nodes are sorted by stage and then, with a horizon, by step.
type meta struct {
	*game
	graph   bellman.Graph
	blocks  [stages]block
	option  []int32         // by choice
	rewards []worth         // by choice
	choice  []int32         // by node: the position of the option taken
	bound   float64         // without a horizon: proven on the attacker's value
	rounds  [][stages]int32 // for each round of the search, which with a horizon is a step: the nodes expanded so far
}

// block collects the nodes of one stage.
type block struct {
	nodes   []node
	numbers map[node]int32
	offset  int32 // of its nodes in the graph

	choices, outcomes []int32 // how many each node and choice has
	option            []int32
	rewards           []worth
	next              []link
}

type link struct {
	stage       stage
	number      int32
	probability float64
}

func (b *block) number(n node) int32 {
	number, ok := b.numbers[n]
	if !ok {
		number = int32(len(b.nodes))
		b.nodes, b.numbers[n] = append(b.nodes, n), number
	}
	return number
}

// bytes estimates the peak memory that the block leads to.
func (b *block) bytes() int64 {
	return 250*int64(len(b.nodes)) + 90*int64(len(b.option)) + 50*int64(len(b.next))
}

// explore writes out all that can follow the given states at the first step.
func explore(ctx context.Context, g *game, states []int32) (*meta, error) {
	m := &meta{game: g}
	for s := range m.blocks {
		m.blocks[s].numbers = map[node]int32{}
	}
	for _, state := range states {
		m.blocks[arriving].number(g.start(int(state)))
	}
	var done [stages]int32
	for m.rounds = append(m.rounds, done); int(done[arriving]) < len(m.blocks[arriving].nodes); m.rounds = append(m.rounds, done) {
		progress.Count(ctx, "exploring", len(m.rounds)-1, g.in.Horizon)
		for s := range m.blocks {
			for b := &m.blocks[s]; int(done[s]) < len(b.nodes); done[s]++ {
				if err := m.expand(ctx, b, b.nodes[done[s]]); err != nil {
					return nil, err
				}
			}
		}
	}
	m.join()
	return m, nil
}

func (m *meta) expand(ctx context.Context, b *block, n node) error {
	bytes := 250 * int64(len(m.minds))
	for s := range m.blocks {
		bytes += m.blocks[s].bytes()
	}
	if bytes > min(m.memory, 50*math.MaxInt32) {
		return errTooLarge
	}
	options, err := m.options(n)
	if err != nil {
		return err
	}
	var reward worth
	var failure error
	var emit emitter
	emit = func(next node, probability float64, outcome int32) {
		if m.idle(next) {
			err := m.follow(next, leave, func(later node, share float64, _ int32) { emit(later, probability*share, noOutcome) })
			failure = cmp.Or(failure, err)
			return
		}
		b.next = append(b.next, link{next.stage, m.blocks[next.stage].number(next), probability})
		if outcome != noOutcome {
			reward = reward.plus(probability, m.pays(outcome))
		}
	}
	for _, to := range options {
		before := len(b.next)
		reward = worth{}
		if err := m.follow(n, to, emit); err != nil {
			return err
		}
		b.option, b.rewards, b.outcomes = append(b.option, to), append(b.rewards, reward), append(b.outcomes, int32(len(b.next)-before))
	}
	b.choices = append(b.choices, int32(len(options)))
	return cmp.Or(failure, ctx.Err())
}

// idle reports whether a node has no decision and takes no time, so that it can be left out.
func (m *meta) idle(n node) bool {
	armed := n.stage == observing && m.observation.covers(n.state) || n.stage == overriding && m.action.covers(n.state)
	return (n.stage == observing || n.stage == overriding) && (n.left == 0 || !armed) && !m.ended(n.step, n.state)
}

// join lays the blocks end to end.
func (m *meta) join() {
	var nodes, choices, links int
	for s := range m.blocks {
		b := &m.blocks[s]
		b.offset = int32(nodes)
		nodes, choices, links = nodes+len(b.nodes), choices+len(b.option), links+len(b.next)
	}
	g := &m.graph
	g.FirstChoice, g.FirstOutcome = make([]int32, 1, nodes+1), make([]int32, 1, choices+1)
	g.Next, g.Prob = make([]int32, 0, links), make([]float64, 0, links)
	m.option, m.rewards = make([]int32, 0, choices), make([]worth, 0, choices)
	for s := range m.blocks {
		b := &m.blocks[s]
		for _, count := range b.choices {
			g.FirstChoice = append(g.FirstChoice, g.FirstChoice[len(g.FirstChoice)-1]+count)
		}
		for _, count := range b.outcomes {
			g.FirstOutcome = append(g.FirstOutcome, g.FirstOutcome[len(g.FirstOutcome)-1]+count)
		}
		for _, l := range b.next {
			g.Next, g.Prob = append(g.Next, m.blocks[l.stage].offset+l.number), append(g.Prob, l.probability)
		}
		m.option, m.rewards = append(m.option, b.option...), append(m.rewards, b.rewards...)
		*b = block{nodes: b.nodes, numbers: b.numbers, offset: b.offset}
	}
}

func (m *meta) index(n node) int32 {
	b := &m.blocks[n.stage]
	return b.offset + b.numbers[n]
}
