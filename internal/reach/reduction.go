package reach

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/fault"
)

// minDiscountWeight is the least γ^H whose inverse may scale an entry signal. Below it, the discount moves into the other signals.
const minDiscountWeight = 1e-30

// maxStepCount is the largest valid budget, which stands for any finite number of steps.
const maxStepCount = 1e100

// reduction is a problem without reach constraints that is equivalent to a stated one.
// Its model is derived in three stages: the product, the added signals, and pruning.
type reduction struct {
	stated        mdp.Problem
	problem       mdp.Problem
	statedIndices []int // by constraint of problem: its index in stated
	// isMixedDiscount is set if problem has no horizon and a discount that must not apply to its added signals.
	isMixedDiscount bool
	isPruned        bool

	in         *mdp.Instance // stated, without the reach constraints
	start      []mdp.Weight  // over the states of problem
	product    *product      // nil if no label needs a visited bit
	signals    signalMap
	unpruned   *mdp.Model
	isAllowed  []bool          // by choice of unpruned
	evaluation *mdp.Evaluation // of the lifted policy on stated, once known
}

func newReduction(ctx context.Context, stated mdp.Problem, in *mdp.Instance, settings mdp.Settings) (*reduction, error) {
	r := &reduction{stated: stated, problem: stated, in: in, start: in.Start}
	r.problem.Model, r.problem.Until, r.problem.Reward, r.problem.Constraints = in.Model, "", in.Model.Signals[in.Reward], nil
	if err := r.chooseDiscounting(settings.Method); err != nil {
		return nil, err
	}
	if err := r.buildProduct(ctx, settings.MemoryLimit); err != nil {
		return nil, err
	}
	requirements, err := r.convertConstraints()
	if err != nil {
		return nil, err
	}
	r.signals.source, r.signals.horizon = r.problem.Model, r.problem.Horizon
	if r.unpruned, err = r.signals.buildModel(ctx, settings.MemoryLimit); err != nil {
		return nil, err
	}
	r.problem.Model = r.unpruned
	if in.Target != nil {
		r.setTarget(&requirements)
	}
	if r.problem.Horizon > 0 {
		return r, nil
	}
	if r.isAllowed, err = findAllowedChoices(r.unpruned, r.start, requirements); err != nil {
		return nil, err
	}
	if r.isPruned = slices.Contains(r.isAllowed, false); r.isPruned {
		r.problem.Model = restrictModel(r.unpruned, r.isAllowed)
	}
	return r, nil
}

// chooseDiscounting decides how the entry signals escape the discount and the normalization.
func (r *reduction) chooseDiscounting(method string) error {
	in, p := r.in, &r.problem
	r.signals.entryScale, r.signals.sourceScale = geometricScale{1 / in.Unit, 1}, geometricScale{1, 1}
	if in.Discount == 1 || !slices.ContainsFunc(r.stated.Constraints, needsSignal) {
		return nil
	}
	if p.Horizon == 0 {
		if !p.Deterministic && !r.stated.HasPathConstraints() && (method == "" || strings.EqualFold(method, methodName)) {
			r.isMixedDiscount = true
			return nil
		}
		depth, cycle := bellman.Graph(in.Model.Transitions).Depth(in.StartStates())
		if cycle >= 0 {
			return fault.Input("with a discount below 1, no horizon and a cyclic model, P[reach L] with a bound above 0 needs " +
				"randomized policies, the default method, and no other constraints than E[...] and P[reach L]: give --horizon H")
		}
		p.Horizon = max(depth, 1)
	}
	if math.Pow(in.Discount, float64(p.Horizon)) >= minDiscountWeight {
		r.signals.entryScale.ratio = 1 / in.Discount
		return nil
	}
	r.signals.entryScale, r.signals.sourceScale = geometricScale{1, 1}, geometricScale{in.Unit, in.Discount}
	p.Discount, p.Normalize = 1, false
	return nil
}

// needsSignal reports whether c is a reach constraint that removing choices alone cannot enforce.
func needsSignal(c mdp.Constraint) bool {
	return c.Kind == mdp.KindReach && c.Budget > 0 && !isVacuous(c)
}

// buildProduct adds the visited bits that the constraints need, if any.
func (r *reduction) buildProduct(ctx context.Context, memoryLimit int64) (err error) {
	m := r.in.Model
	var labels []string
	for _, c := range r.stated.Constraints {
		// Graph analysis for the bound 1 must tell the states after the label from those before it.
		if needsSignal(c) && !slices.Contains(labels, c.Signal) && needsVisitedBit(m, getLabelMask(m, c.Signal), !isQualitative(c)) {
			labels = append(labels, c.Signal)
		}
	}
	if len(labels) == 0 {
		return nil
	} else if len(labels) > maxBitCount {
		return fault.Input("%d labels of P[reach L] constraints can be entered twice: the limit is %d", len(labels), maxBitCount)
	}
	if r.product, err = newProduct(ctx, m, r.in.Start, labels, memoryLimit); err != nil {
		return err
	}
	r.problem.Model, r.problem.Start, r.start = r.product.model, mdp.Start{}, slices.Clone(r.start)
	for i := range r.start {
		r.start[i].Index = i
	}
	return nil
}

// getVisitedMask returns the states of the reduced model in which a label is known to have been visited.
func (r *reduction) getVisitedMask(label string) []bool {
	mask := getLabelMask(r.in.Model, label)
	if r.product != nil {
		return r.product.liftMask(mask, label)
	}
	return mask
}

// convertConstraints replaces each reach constraint by one on an added signal, by a requirement for pruning, or by both.
func (r *reduction) convertConstraints() (requirements pruning, err error) {
	m, hasHorizon := r.problem.Model, r.problem.Horizon > 0
	for i, c := range r.stated.Constraints {
		if c.Kind != mdp.KindReach {
			signal, _ := m.FindSignal(c.Signal) // Compile has validated the name
			c.Signal = m.Signals[signal]
			r.addConstraint(i, c)
			if costs := m.Amounts[signal]; r.isMixedDiscount && c.Budget == 0 && !c.Lower && !slices.ContainsFunc(costs, isNegative) {
				requirements.forbiddenCosts = append(requirements.forbiddenCosts, m.Means(signal))
			}
			continue
		}
		mask := r.getVisitedMask(c.Signal)
		switch {
		case isVacuous(c):
		case c.Budget == 0 && !hasHorizon:
			requirements.forbidden = append(requirements.forbidden, mask)
		case c.Budget < 1:
			r.addEntryConstraint(i, mask)
		case hasHorizon:
			for _, w := range r.start {
				if first, end := m.Choices(1, w.Index); first == end && !mask[w.Index] {
					return pruning{}, errInfeasible
				}
			}
			r.addConstraint(i, mdp.Expected(r.addSignal(c, missSignal, mask)).AtMost(0))
		default:
			requirements.required = append(requirements.required, mask)
			if r.isMixedDiscount {
				r.addEntryConstraint(i, mask)
			} else if _, cycle := bellman.Graph(m.Transitions).Depth(getStates(r.start)); cycle >= 0 {
				// A finite expected number of steps excludes the policies that stay outside mask with nothing else accruing.
				r.addConstraint(i, mdp.Expected(r.addSignal(c, pendingSignal, mask)).AtMost(maxStepCount))
			}
		}
	}
	return requirements, nil
}

// addEntryConstraint adds the constraint on the expected number of first entries into mask that stands for a reach constraint.
func (r *reduction) addEntryConstraint(statedIndex int, mask []bool) {
	const startRoundoff = 1e-12 // relative: a sum of start probabilities this near to the bound equals it
	c := r.stated.Constraints[statedIndex]
	budget := c.Budget - sumStartProbability(r.start, mask)
	if math.Abs(budget) <= startRoundoff*c.Budget {
		budget = 0
	}
	signal := r.addSignal(c, entrySignal, mask)
	r.addConstraint(statedIndex, mdp.Constraint{Kind: mdp.KindExpected, Signal: signal, Lower: c.Lower, Budget: budget})
}

func isNegative(x float64) bool { return x < 0 }

func getStates(distribution []mdp.Weight) (states []int32) {
	for _, w := range distribution {
		states = append(states, int32(w.Index))
	}
	return states
}

func (r *reduction) addConstraint(statedIndex int, c mdp.Constraint) {
	r.problem.Constraints, r.statedIndices = append(r.problem.Constraints, c), append(r.statedIndices, statedIndex)
}

// addSignal adds a signal for a reach constraint, and returns its name.
func (r *reduction) addSignal(c mdp.Constraint, kind signalKind, mask []bool) string {
	name := "reach " + c.Signal // a solver's error may show it
	for slices.Contains(r.in.Model.Signals, name) || slices.ContainsFunc(r.signals.added, func(s addedSignal) bool { return s.name == name }) {
		name += "'"
	}
	r.signals.added = append(r.signals.added, addedSignal{name, kind, mask})
	return name
}

// setTarget keeps the reduced problem a shortest path problem, and requires that its target be reached.
func (r *reduction) setTarget(requirements *pruning) {
	const label = "target"
	mask := r.getVisitedMask(r.stated.Until)
	var states []int32
	for state, isMember := range mask {
		if isMember {
			states = append(states, int32(state))
		}
	}
	r.unpruned.Tags, r.problem.Until = map[string][]int32{label: states}, label
	requirements.required = append(requirements.required, mask)
}

// liftPolicy converts a policy for the reduced problem to one for the stated problem.
func (r *reduction) liftPolicy(policy *mdp.Policy) *mdp.Policy {
	if r.isPruned {
		policy = liftRestrictedPolicy(policy, r.unpruned, r.isAllowed)
	}
	if r.product == nil {
		return r.signals.liftPolicy(policy, r.stated.Model)
	}
	return r.product.liftPolicy(r.signals.liftPolicy(policy, r.product.model), r.stated.Model)
}
