package reach

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/linear"
)

// maxBitCount is the number of labels that a visited set can hold.
const maxBitCount = 64

// productState is a state of the source model with the set of the labels visited so far, its own included.
type productState struct {
	state   int32
	visited uint64
}

// product is the reachable part of a model's product with one visited bit for each of some labels.
type product struct {
	model   *mdp.Model
	labels  []string
	bits    []uint64 // by state of the source: its labels
	states  []productState
	indices map[productState]int32
}

// needsVisitedBit reports whether a path can leave the states of mask and, if onlyReentry is set, then enter them again.
func needsVisitedBit(m *mdp.Model, mask []bool, onlyReentry bool) bool {
	isExit := make([]bool, len(mask))
	successors := make([][]int32, len(mask))
	for node := range len(m.FirstChoice) - 1 {
		_, state := m.NodeAt(node)
		next := m.Next[m.FirstOutcome[m.FirstChoice[node]]:m.FirstOutcome[m.FirstChoice[node+1]]]
		if successors[state] == nil {
			successors[state] = slices.Clip(next)
		} else {
			successors[state] = append(successors[state], next...)
		}
		for i := 0; mask[state] && i < len(next); i++ {
			isExit[next[i]] = !mask[next[i]]
		}
	}
	if hasExit := slices.Contains(isExit, true); !hasExit || !onlyReentry {
		return hasExit
	}
	graph := linear.Digraph{First: []int32{0}}
	for _, next := range successors {
		graph.To = append(graph.To, next...)
		graph.First = append(graph.First, int32(len(graph.To)))
	}
	for state, isReached := range graph.Reached(func(state int) bool { return isExit[state] }) {
		if isReached && mask[state] {
			return true
		}
	}
	return false
}

// newProduct returns the product of a model with the visited bits of labels. Its first states are those of start, in order.
func newProduct(ctx context.Context, source *mdp.Model, start []mdp.Weight, labels []string, memoryLimit int64) (*product, error) {
	p := &product{labels: labels, bits: make([]uint64, source.States.Len()), indices: map[productState]int32{}}
	for bit, label := range labels {
		for state, isMember := range getLabelMask(source, label) {
			if isMember {
				p.bits[state] |= 1 << bit
			}
		}
	}
	for _, w := range start {
		p.addState(productState{}, int32(w.Index))
	}
	builder := newModelBuilder(source, source.Signals)
	copyNode := func(from productState, node int) {
		builder.copyNode(source, node, nil, func(o int) (int32, []float64) {
			return p.addState(from, source.Next[o]), builder.getAmounts(source, o)
		})
	}
	steppedNodes := map[int32][]int{} // by state of the source
	for i, at := range source.Stepped {
		steppedNodes[at.State] = append(steppedNodes[at.State], source.States.Len()+i)
	}
	var stepped []mdp.StepState
	for i := 0; i < len(p.states); i++ {
		from := p.states[i]
		copyNode(from, int(from.state))
		for _, node := range steppedNodes[from.state] {
			step, _ := source.NodeAt(node)
			stepped = append(stepped, mdp.StepState{Step: int32(step), State: int32(i)})
			for o := source.FirstOutcome[source.FirstChoice[node]]; o < source.FirstOutcome[source.FirstChoice[node+1]]; o++ {
				p.addState(from, source.Next[o])
			}
		}
		if err := cmp.Or(builder.checkSize(memoryLimit), ctx.Err()); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(stepped, func(a, b mdp.StepState) int { return cmp.Compare(a.Step, b.Step) })
	for _, at := range stepped {
		from := p.states[at.State]
		copyNode(from, source.Node(int(at.Step), int(from.state)))
		builder.setStep(int(at.Step), int(at.State))
		if err := builder.checkSize(memoryLimit); err != nil {
			return nil, err
		}
	}
	p.model = builder.model
	p.model.States = mdp.Headed(len(start), len(p.states), func(i int) string {
		return fmt.Sprintf("%s (%s)", source.States.Name(int(p.states[i].state)), p.describeVisited(p.states[i].visited))
	})
	p.model.Tags, p.model.Start = nil, mdp.Start{Probabilities: map[string]float64{}}
	for i, w := range start {
		p.model.Start.Probabilities[p.model.States.Name(i)] = w.Probability
	}
	return p, nil
}

func (p *product) getSuccessor(from productState, next int32) productState {
	return productState{next, from.visited | p.bits[next]}
}

// addState returns the index of the successor of from at the source state next, and adds it if it is new.
func (p *product) addState(from productState, next int32) int32 {
	successor := p.getSuccessor(from, next)
	index, ok := p.indices[successor]
	if !ok {
		index = int32(len(p.states))
		p.indices[successor], p.states = index, append(p.states, successor)
	}
	return index
}

// liftMask converts a set of source states to the product states that are in it or, if label has a bit, that have visited it.
func (p *product) liftMask(mask []bool, label string) []bool {
	lifted, bit := make([]bool, len(p.states)), slices.Index(p.labels, label)
	for i, s := range p.states {
		lifted[i] = mask[s.state] || bit >= 0 && s.visited&(1<<bit) != 0
	}
	return lifted
}

func (p *product) describeVisited(visited uint64) string {
	var labels []string
	for bit, label := range p.labels {
		if visited&(1<<bit) != 0 {
			labels = append(labels, label)
		}
	}
	if labels == nil {
		return "nothing visited"
	}
	return "visited " + strings.Join(labels, ", ")
}

// productRule runs a rule for the product on the source model. Its memory indexes pairs of a visited set and the inner memory.
type productRule struct {
	product *product
	inner   mdp.Rule

	lock     sync.Mutex
	memories []productMemory
	indices  map[productMemory]int
}

type productMemory struct {
	visited uint64
	inner   int
}

// liftPolicy converts a policy for the product to one for source.
func (p *product) liftPolicy(policy *mdp.Policy, source *mdp.Model) *mdp.Policy {
	rule := &productRule{product: p, inner: policy.Rule, indices: map[productMemory]int{}}
	describeMemory := func(at mdp.Situation) string {
		inner, from, _ := rule.decodeSituation(at)
		if policy.DescribeMemory != nil {
			return p.describeVisited(from.visited) + "; " + policy.DescribeMemory(inner)
		} else if !policy.IsMarkov() {
			return fmt.Sprint(p.describeVisited(from.visited), "; ", inner.Memory)
		}
		return p.describeVisited(from.visited)
	}
	return &mdp.Policy{Model: source, Rule: rule, Steps: policy.Steps, DescribeMemory: describeMemory}
}

func (r *productRule) encodeMemory(memory productMemory) int {
	r.lock.Lock()
	defer r.lock.Unlock()
	index, ok := r.indices[memory]
	if !ok {
		index = len(r.memories)
		r.indices[memory], r.memories = index, append(r.memories, memory)
	}
	return index
}

// decodeSituation returns the situation in the product. It reports false if the product does not contain it.
func (r *productRule) decodeSituation(at mdp.Situation) (mdp.Situation, productState, bool) {
	r.lock.Lock()
	defer r.lock.Unlock()
	if at.Memory < 0 || at.Memory >= len(r.memories) {
		return mdp.Situation{}, productState{}, false
	}
	memory := r.memories[at.Memory]
	from := productState{int32(at.State), memory.visited}
	index, ok := r.product.indices[from]
	return mdp.Situation{Step: at.Step, State: int(index), Memory: memory.inner}, from, ok
}

// Start implements mdp.Rule.
func (r *productRule) Start(state int) []mdp.Weight {
	first := r.product.getSuccessor(productState{}, int32(state))
	index, ok := r.product.indices[first]
	if !ok {
		return []mdp.Weight{{Index: mdp.Lost, Probability: 1}}
	}
	memories := slices.Clone(r.inner.Start(int(index)))
	for i, w := range memories {
		memories[i].Index = r.encodeMemory(productMemory{first.visited, w.Index})
	}
	return memories
}

// Act implements mdp.Rule.
func (r *productRule) Act(at mdp.Situation, actions []mdp.Weight) ([]mdp.Weight, error) {
	if inner, _, ok := r.decodeSituation(at); ok {
		return r.inner.Act(inner, actions)
	}
	return actions, nil
}

// Update implements mdp.Rule.
func (r *productRule) Update(at mdp.Situation, move mdp.Move) int {
	inner, from, isKnown := r.decodeSituation(at)
	successor := r.product.getSuccessor(from, int32(move.Next))
	index, ok := r.product.indices[successor]
	if !isKnown || !ok {
		return mdp.Lost
	}
	move.Next = int(index)
	return r.encodeMemory(productMemory{successor.visited, r.inner.Update(inner, move)})
}
