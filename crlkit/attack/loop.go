package attack

import (
	"context"

	"github.com/crlkit/lab/crlkit/mdp"
)

// loop is a match as a model with one action in each state, for the shared evaluator.
type loop struct {
	nodes   []node // by state
	problem mdp.Problem
	policy  *mdp.Policy
}

func (m *match) closeLoop(ctx context.Context) (*loop, error) {
	chain := &mdp.Model{
		Actions: mdp.Named("go on"), Signals: m.model.Signals, Amounts: make([][]float64, len(m.model.Signals)),
		FirstChoice: []int32{0}, FirstOutcome: []int32{0},
		Start: mdp.Start{Probabilities: map[string]float64{}},
	}
	reached := newCrowd(m.model.States.Len())
	chain.States = mdp.Numbered(len(m.in.Start))
	for _, w := range m.in.Start {
		chain.Start.Probabilities[chain.States.Name(int(reached.add(m.start(w.Index), 0)))] = w.Probability
	}
	record := func(t *turn) {
		next := t.next
		if t.outcome == noOutcome {
			next = node{step: t.from.step, state: t.state}
		}
		chain.Next, chain.Prob = append(chain.Next, reached.add(next, 0)), append(chain.Prob, t.probability)
		for k, amounts := range m.model.Amounts {
			if chain.Amounts[k] = append(chain.Amounts[k], 0); t.outcome != noOutcome {
				chain.Amounts[k][len(chain.Next)-1] = amounts[t.outcome]
			}
		}
	}
	for i := 0; i < len(reached.nodes); i++ {
		before := len(chain.Next)
		if err := m.turns(reached.nodes[i], record); err != nil {
			return nil, err
		}
		if len(chain.Next) > before {
			chain.Action, chain.FirstOutcome = append(chain.Action, 0), append(chain.FirstOutcome, int32(len(chain.Next)))
		}
		chain.FirstChoice = append(chain.FirstChoice, int32(len(chain.Action)))
		if int64(200*len(reached.nodes)+len(chain.Next)*(24+16*len(chain.Signals))) > m.memory {
			return nil, errTooLarge
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	chain.States = mdp.Numbered(len(reached.nodes))
	problem := m.in.Problem
	problem.Model, problem.Start, problem.Until = chain, mdp.Start{}, ""
	return &loop{reached.nodes, problem, mdp.Stationary(chain, make([]float64, len(chain.Action)))}, nil
}
