package reach

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
)

// signalKind is the way in which an added signal depends on a set of states.
type signalKind int

const (
	entrySignal   signalKind = iota // 1 on a move into the set, never discounted
	missSignal                      // 1 on the last move of an episode that ends outside the set
	pendingSignal                   // 1 on each move from outside the set: its total is finite only if the set is reached
)

type addedSignal struct {
	name string
	kind signalKind
	mask []bool // by state
}

// signalMap extends a model's signals, with amounts that may depend on the step.
type signalMap struct {
	source  *mdp.Model
	added   []addedSignal
	horizon int // 0 if there is none
	// At step t, entry signals are multiplied by entryScale.getFactor(t), and the source's signals by sourceScale.getFactor(t).
	entryScale, sourceScale geometricScale
}

type geometricScale struct{ first, ratio float64 }

func (s geometricScale) getFactor(step int) float64 {
	if s.ratio == 1 || step <= 1 {
		return s.first
	}
	return s.first * math.Pow(s.ratio, float64(step-1))
}

// mapAmounts converts the source's amounts of a move in place, and appends those of the added signals. Step 0 stands for any step.
func (s *signalMap) mapAmounts(step, state, next int, amounts []float64) []float64 {
	factor := s.sourceScale.getFactor(step)
	for k := range amounts {
		amounts[k] *= factor
	}
	for _, signal := range s.added {
		var amount float64
		switch {
		case signal.mask[state]:
		case signal.kind == pendingSignal:
			amount = 1
		case signal.kind == entrySignal && signal.mask[next]:
			amount = s.entryScale.getFactor(step)
		case signal.kind == missSignal && !signal.mask[next]:
			first, end := s.source.Choices(step+1, next)
			amount = getIndicator(step == s.horizon || first == end)
		}
		amounts = append(amounts, amount)
	}
	return amounts
}

// buildModel returns the source with the mapped signals. It has a node for a step only where that differs from the state's own.
func (s *signalMap) buildModel(ctx context.Context, memoryLimit int64) (*mdp.Model, error) {
	source, signals := s.source, slices.Clone(s.source.Signals)
	for _, signal := range s.added {
		signals = append(signals, signal.name)
	}
	builder := newModelBuilder(source, signals)
	mapOutcome := func(step, state, o int) []float64 {
		builder.amounts = s.mapAmounts(step, state, int(source.Next[o]), builder.getAmounts(source, o))
		return builder.amounts
	}
	isStepDependent := func(step, state int) bool {
		if source.Node(step, state) != state {
			return true
		}
		// A state's own node has the same outcome indices in both models.
		for o := source.FirstOutcome[source.FirstChoice[state]]; o < source.FirstOutcome[source.FirstChoice[state+1]]; o++ {
			for k, amount := range mapOutcome(step, state, int(o)) {
				if amount != builder.model.Amounts[k][o] {
					return true
				}
			}
		}
		return false
	}
	lastStep := s.getLastStep()
	for step := 0; step <= lastStep; step++ {
		for state := range source.States.Len() {
			if step == 0 || isStepDependent(step, state) {
				builder.copyNode(source, source.Node(step, state), nil, func(o int) (int32, []float64) {
					return source.Next[o], mapOutcome(step, state, o)
				})
				builder.setStep(step, state)
			}
		}
		if err := cmp.Or(builder.checkSize(memoryLimit), ctx.Err()); step > 0 && err != nil {
			return nil, err
		}
	}
	return builder.model, nil
}

// getLastStep returns the last step at which a node may differ from its state's own, or 0 if there is none.
func (s *signalMap) getLastStep() int {
	hasMissSignal := slices.ContainsFunc(s.added, func(signal addedSignal) bool { return signal.kind == missSignal })
	if hasMissSignal || s.entryScale.ratio != 1 || s.sourceScale.ratio != 1 {
		return s.horizon
	} else if stepped := s.source.Stepped; len(stepped) > 0 {
		return min(s.horizon, int(stepped[len(stepped)-1].Step))
	}
	return 0
}

// liftPolicy converts a policy for the model with the mapped signals to one for target, which has the source's states and actions.
func (s *signalMap) liftPolicy(policy *mdp.Policy, target *mdp.Model) *mdp.Policy {
	lifted := *policy
	lifted.Model = target
	if _, isMixture := policy.Rule.(*mdp.Mixture); !isMixture && !policy.IsMarkov() && len(s.added) > 0 {
		lifted.Rule = &mappedRule{policy.Rule, s}
	}
	return &lifted
}

// mappedRule passes the mapped amounts to a rule whose memory may depend on them.
type mappedRule struct {
	mdp.Rule
	signals *signalMap
}

// Update implements mdp.Rule.
func (r *mappedRule) Update(at mdp.Situation, move mdp.Move) int {
	sourceCount := len(r.signals.source.Signals)
	amounts := append(make([]float64, 0, sourceCount+len(r.signals.added)), move.Amounts[:sourceCount]...)
	move.Amounts = r.signals.mapAmounts(at.Step, at.State, move.Next, amounts)
	return r.Rule.Update(at, move)
}
