package reach

import "github.com/crlkit/lab/crlkit/mdp"

// modelBuilder derives a model node by node, in the order of mdp.Model: first the states' own nodes, then those by step.
type modelBuilder struct {
	model   *mdp.Model
	amounts []float64 // scratch space, by signal
}

// newModelBuilder starts a model with the states, actions, labels and start of source, and with the given signals.
func newModelBuilder(source *mdp.Model, signals []string) *modelBuilder {
	m := &mdp.Model{
		Name: source.Name, States: source.States, Actions: source.Actions, Tags: source.Tags, Start: source.Start,
		Signals: signals, Amounts: make([][]float64, len(signals)), FirstChoice: []int32{0}, FirstOutcome: []int32{0},
	}
	return &modelBuilder{model: m}
}

// copyNode appends a node with those choices of a node of source that isKept accepts, or all if it is nil.
// mapOutcome returns the next state and the amounts, by signal, that replace those of an outcome of source.
func (b *modelBuilder) copyNode(source *mdp.Model, node int, isKept func(choice int) bool, mapOutcome func(o int) (int32, []float64)) {
	m := b.model
	for choice := int(source.FirstChoice[node]); choice < int(source.FirstChoice[node+1]); choice++ {
		if isKept != nil && !isKept(choice) {
			continue
		}
		for o, end := source.Outcomes(choice); o < end; o++ {
			next, amounts := mapOutcome(o)
			m.Next, m.Prob = append(m.Next, next), append(m.Prob, source.Prob[o])
			for k, amount := range amounts {
				m.Amounts[k] = append(m.Amounts[k], amount)
			}
		}
		m.Action, m.FirstOutcome = append(m.Action, source.Action[choice]), append(m.FirstOutcome, int32(len(m.Next)))
	}
	m.FirstChoice = append(m.FirstChoice, int32(len(m.Action)))
}

// setStep makes the last node stand for a state at a step, unless the step is 0.
func (b *modelBuilder) setStep(step, state int) {
	if step > 0 {
		b.model.Stepped = append(b.model.Stepped, mdp.StepState{Step: int32(step), State: int32(state)})
	}
}

// setAmounts returns the amounts in the scratch space.
func (b *modelBuilder) setAmounts(amounts ...float64) []float64 {
	b.amounts = append(b.amounts[:0], amounts...)
	return b.amounts
}

// getAmounts returns the amounts of an outcome of source, in the scratch space.
func (b *modelBuilder) getAmounts(source *mdp.Model, o int) []float64 {
	b.amounts = b.amounts[:0]
	for _, amounts := range source.Amounts {
		b.amounts = append(b.amounts, amounts[o])
	}
	return b.amounts
}

// checkSize returns errMemoryLimit if the model, while its slices grow, may take more than half of memoryLimit bytes.
func (b *modelBuilder) checkSize(memoryLimit int64) error {
	const maxOutcomeCount = 1 << 30
	m := b.model
	byteCount := int64(len(m.Next))*int64(12+8*len(m.Signals)) + 8*int64(len(m.Action)) + 64*int64(len(m.FirstChoice))
	if 3*byteCount > memoryLimit || len(m.Next) > maxOutcomeCount {
		return errMemoryLimit
	}
	return nil
}
