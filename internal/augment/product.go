package augment

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crlkit/lab/crlkit/mdp"
)

// survivors returns, breadth first, the states that the live choices reach, each one's place among them,
// and the numbers of their live choices and outcomes.
func (s *search) survivors(deadChoice []bool) (order, number []int32, choices, outcomes int) {
	order, number = make([]int32, 0, s.states.len()), slices.Repeat([]int32{-1}, s.states.len())
	for x := range s.in.Start {
		order, number[x] = append(order, int32(x)), int32(x)
	}
	for i := 0; i < len(order); i++ {
		for c := s.FirstChoice[order[i]]; c < s.FirstChoice[order[i]+1]; c++ {
			if deadChoice[c] {
				continue
			}
			choices++
			for _, y := range s.Next[s.FirstOutcome[c]:s.FirstOutcome[c+1]] {
				if outcomes++; number[y] < 0 {
					order, number[y] = append(order, y), int32(len(order))
				}
			}
		}
	}
	return order, number, choices, outcomes
}

// product writes out what is left of the search after pruning.
func (s *search) product(deadChoice []bool) *Product {
	order, number, choices, outcomes := s.survivors(deadChoice)
	source := s.in.Model
	m := &mdp.Model{Name: source.Name, Actions: source.Actions, Signals: slices.Clone(source.Signals), Action: make([]int32, 0, choices)}
	m.Transitions = mdp.Transitions{
		FirstChoice: make([]int32, 1, len(order)+1), FirstOutcome: make([]int32, 1, choices+1),
		Next: make([]int32, 0, outcomes), Prob: make([]float64, 0, outcomes),
	}
	for range len(source.Signals) + len(s.chances) {
		m.Amounts = append(m.Amounts, make([]float64, outcomes))
	}
	p := &Product{
		Model: m, Step: make([]int32, len(order)), State: make([]int32, len(order)), Choice: make([]int32, 0, choices), Rounded: s.rounded,
		in: s.in, accounts: s.accounts, counters: s.counters, left: make([]int64, 0, len(order)*len(s.counters)),
	}
	for i, x := range order {
		key := s.states.key(int(x))
		step, state := placeOf(key)
		p.Step[i], p.State[i], p.left = int32(step), int32(state), append(p.left, key[1:]...)
		for c := s.FirstChoice[x]; c < s.FirstChoice[x+1]; c++ {
			if !deadChoice[c] {
				s.write(p, step, c, number)
			}
		}
		m.FirstChoice = append(m.FirstChoice, int32(len(m.Action)))
	}
	m.States = mdp.Headed(len(s.in.Start), len(order), p.label)
	m.Start.Probabilities = map[string]float64{}
	for x, start := range s.in.Start {
		m.Start.Probabilities[p.label(x)] = start.Probability
	}
	s.pose(p)
	return p
}

// write adds a choice of the search to the product.
func (s *search) write(p *Product, step int, c int32, number []int32) {
	source, m := s.in.Model, p.Model
	from, _ := source.Outcomes(int(s.choice[c]))
	for o := s.FirstOutcome[c]; o < s.FirstOutcome[c+1]; o, from = o+1, from+1 {
		for k, amounts := range source.Amounts {
			m.Amounts[k][len(m.Next)] = amounts[from]
		}
		for k, lost := range s.lost {
			if lost[o] { // a probability is neither discounted nor normalised
				m.Amounts[len(source.Amounts)+k][len(m.Next)] = 1 / max(s.in.Unit*s.in.Weight(step), 1e-90)
			}
		}
		m.Next, m.Prob = append(m.Next, number[s.Next[o]]), append(m.Prob, source.Prob[from])
	}
	p.Choice, m.Action = append(p.Choice, s.choice[c]), append(m.Action, source.Action[s.choice[c]])
	m.FirstOutcome = append(m.FirstOutcome, int32(len(m.Next)))
}

// pose states the problem that is left to solve on the product.
func (s *search) pose(p *Product) {
	in, m := s.in, p.Model
	p.Problem = mdp.Problem{
		Model: m, Discount: in.Discount, Horizon: in.Horizon, Reward: m.Signals[in.Reward],
		Minimize: in.Problem.Minimize, Normalize: in.Problem.Normalize, Deterministic: in.Problem.Deterministic,
	}
	chances := s.chances
	for i, c := range in.Problem.Constraints {
		if c.Kind.IsChance() {
			name, risk := fmt.Sprintf("risk of constraint %d", i+1), c.Risk
			for slices.Contains(m.Signals, name) {
				name += "'"
			}
			for x, start := range in.Start {
				if _, ok := s.counters[chances[0]].start(start.Index); !ok && s.ends(x) {
					risk -= start.Probability * (1 - 4*epsilon) // no outcome can carry this loss
				}
			}
			m.Signals, c, chances = append(m.Signals, name), mdp.Expected(name).AtMost(risk), chances[1:]
		}
		if c.Kind == mdp.KindExpected {
			p.Problem.Constraints, p.Limit = append(p.Problem.Constraints, c), append(p.Limit, i)
		}
	}
}

// countBytes returns the memory of the product's arrays, and of one policy on it.
func (p *Product) countBytes() int64 {
	m := p.Model
	return int64(len(p.State)*(24+8*len(p.counters)) + len(m.Action)*12 + len(m.Next)*(12+8*len(m.Signals)))
}

// label names a state. Its number tells apart budgets that print alike.
func (p *Product) label(x int) string {
	name := p.in.Model.States.Name(int(p.State[x]))
	if p.Step[x] > 0 {
		name += fmt.Sprintf(", step %d", p.Step[x])
	}
	return fmt.Sprintf("%s, %s #%d", name, p.describe(x), x)
}

func (p *Product) describe(x int) string {
	return describe(p.in, p.accounts, p.counters, int(p.Step[x]), int(p.State[x]), p.left[x*len(p.accounts):])
}

// describe says what is left of each budget.
func describe(in *mdp.Instance, accounts [][]int, counters []counter, step, state int, left []int64) string {
	parts := make([]string, len(counters))
	for k, c := range counters {
		signal := in.Model.Signals[in.Limits[accounts[k][0]].Signal]
		parts[k] = mdp.DescribeBudget(signal, in.Unit*c.amount(left[k]), left[k] == c.ample(step, state))
	}
	return strings.Join(parts, ", ")
}
