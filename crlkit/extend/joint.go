package extend

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
)

// idle is the part in a joint action of an agent whose episode is over.
const idle = "-"

// Joint returns the model of agents that move independently, but see each other and share their budgets.
// Its states and actions list the agents' own, as in "depot|port". It ends when all have ended.
//
// Signals of one name add up, the reward among them. Agent i's own part of each, counted from 1, is "name.i".
// Every agent's model must state its start. The size is the product of theirs.
func Joint(ctx context.Context, agents ...*mdp.Model) (*mdp.Model, error) {
	j, err := newJoint(agents)
	if err != nil {
		return nil, err
	}
	start := map[string]float64{}
	j.each(func(i int) []mdp.Weight { return j.starts[i] }, func(states []int, p float64) { start[j.reach(states)] = p })
	for n := 0; n < len(j.states); n++ {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		j.expand(j.states[n])
	}
	m, err := j.builder.Build()
	if err != nil {
		return nil, err
	}
	m.Name, m.Start = "joint", mdp.Start{Probabilities: start}
	return m, nil
}

type joint struct {
	agents  []*mdp.Model
	starts  [][]mdp.Weight
	signals []string
	places  [][][2]int // by agent and its signal: the sum's index in signals, and its own
	builder *mdp.Builder
	states  [][]int
	seen    map[string]bool
}

func newJoint(agents []*mdp.Model) (*joint, error) {
	if len(agents) == 0 || slices.Contains(agents, nil) {
		return nil, fault.Input("a joint model needs a model for each agent, and at least one")
	}
	j := &joint{agents: agents, signals: []string{mdp.RewardSignal}, places: make([][][2]int, len(agents)), seen: map[string]bool{}}
	size := 1.0
	for i, m := range agents {
		in, err := mdp.Problem{Model: m, Horizon: 1}.Compile()
		if err != nil {
			return nil, fault.Input("agent %d: %w", i+1, err)
		}
		if len(m.Stepped) > 0 {
			return nil, fault.Input("agent %d has dynamics that depend on the step: put the step in its states", i+1)
		}
		j.starts, size = append(j.starts, in.Start), size*float64(len(m.Next)+m.States.Len())
		for k, name := range m.Signals {
			if k == in.Reward {
				name = mdp.RewardSignal
			}
			if isPart(name, len(agents)) {
				return nil, fault.Input("agent %d has the signal %q, which reads as one agent's part of a sum: rename it, or join all the agents at once", i+1, name)
			}
			if !slices.Contains(j.signals, name) {
				j.signals = append(j.signals, name)
			}
			j.places[i] = append(j.places[i], [2]int{slices.Index(j.signals, name), len(j.signals)})
			j.signals = append(j.signals, fmt.Sprintf("%s.%d", name, i+1))
		}
	}
	if size > mostOutcomes {
		return nil, fault.Input("the joint model could have %.3g outcomes, and the limit is %d: use fewer or smaller agents", size, mostOutcomes)
	}
	j.builder = mdp.NewBuilder(j.signals[1:]...)
	return j, nil
}

// isPart reports whether a signal is named as Joint names one agent's part.
func isPart(name string, agents int) bool {
	_, suffix, _ := strings.CutLast(name, ".")
	agent, err := strconv.Atoi(suffix)
	return err == nil && 1 <= agent && agent <= agents
}

// each visits every way to pick one option for each agent, with the product of their probabilities.
func (j *joint) each(options func(agent int) []mdp.Weight, visit func(picks []int, p float64)) {
	picks := make([]int, len(j.agents))
	var pick func(agent int, p float64)
	pick = func(agent int, p float64) {
		if agent == len(picks) {
			visit(picks, p)
			return
		}
		for _, option := range options(agent) {
			picks[agent] = option.Index
			pick(agent+1, p*option.Probability)
		}
	}
	pick(0, 1)
}

// span lists the indices lo ≤ i < hi, or −1 if there is none.
func span(lo, hi int, probability func(i int) float64) []mdp.Weight {
	if lo == hi {
		return []mdp.Weight{{Index: -1, Probability: 1}}
	}
	weights := make([]mdp.Weight, hi-lo)
	for i := range weights {
		weights[i] = mdp.Weight{Index: lo + i, Probability: probability(lo + i)}
	}
	return weights
}

func (j *joint) label(part func(agent int) string) string {
	parts := make([]string, len(j.agents))
	for i := range parts {
		if parts[i] = part(i); strings.ContainsAny(parts[i], `|"`) {
			parts[i] = strconv.Quote(parts[i])
		}
	}
	return strings.Join(parts, "|")
}

// reach returns the label of a joint state, and queues it if it is new.
func (j *joint) reach(states []int) string {
	name := j.label(func(i int) string { return j.agents[i].States.Name(states[i]) })
	if !j.seen[name] {
		j.seen[name], j.states = true, append(j.states, slices.Clone(states))
		j.builder.Declare(name)
	}
	return name
}

func (j *joint) expand(states []int) {
	from := j.reach(states)
	j.each(func(i int) []mdp.Weight {
		lo, hi := j.agents[i].Choices(1, states[i])
		return span(lo, hi, func(int) float64 { return 1 })
	}, func(choices []int, _ float64) {
		if slices.Max(choices) < 0 {
			return
		}
		action := j.label(func(i int) string {
			if choices[i] < 0 {
				return idle
			}
			return j.agents[i].ActionName(choices[i])
		})
		j.each(func(i int) []mdp.Weight {
			if choices[i] < 0 {
				return span(0, 0, nil)
			}
			lo, hi := j.agents[i].Outcomes(choices[i])
			return span(lo, hi, func(o int) float64 { return j.agents[i].Prob[o] })
		}, func(outcomes []int, p float64) { j.builder.Add(from, action, j.outcome(states, outcomes, p)) })
	})
}

func (j *joint) outcome(states, outcomes []int, p float64) mdp.Outcome {
	next, amounts := slices.Clone(states), make([]float64, len(j.signals))
	for i, o := range outcomes {
		if o < 0 {
			continue
		}
		next[i] = int(j.agents[i].Next[o])
		for k, places := range j.places[i] {
			amounts[places[0]] += j.agents[i].Amounts[k][o]
			amounts[places[1]] = j.agents[i].Amounts[k][o]
		}
	}
	return mdp.Outcome{Next: j.reach(next), Probability: p, Reward: amounts[0], Costs: amounts[1:]}
}
