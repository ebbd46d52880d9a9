package mdp

import (
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/linear"
)

// reachTolerance is the relative rounding error allowed in a probability that is compared with a bound other than 0 or 1.
const reachTolerance = 1e-9

// entrySignal names the indicator of entering a set of states. No file format produces a name with a NUL byte.
const entrySignal = "\x00entry"

func isReach(c Constraint) bool { return c.Kind == KindReach }

// HasReachConstraints reports whether some constraint is on the probability of reaching a label.
func (p Problem) HasReachConstraints() bool { return slices.ContainsFunc(p.Constraints, isReach) }

// getReachLabels returns Until, if set, and the labels of the reach constraints, without duplicates.
func (p Problem) getReachLabels() (labels []string) {
	if p.Until != "" {
		labels = append(labels, p.Until)
	}
	for _, c := range p.Constraints {
		if isReach(c) && !slices.Contains(labels, c.Signal) {
			labels = append(labels, c.Signal)
		}
	}
	return labels
}

// CompileWithoutReach is Compile for callers that handle P[reach L] constraints themselves.
// It validates those constraints and omits them from the instance, its Problem included.
func (p Problem) CompileWithoutReach() (*Instance, error) {
	constraints := p.Constraints
	if p.HasReachConstraints() {
		p.Constraints = slices.DeleteFunc(slices.Clone(constraints), isReach)
	}
	in, err := p.Compile()
	if err != nil {
		return nil, err
	}
	for _, c := range constraints {
		if !isReach(c) {
			continue
		}
		mask, err := p.Model.getLabelMask(c.Signal)
		if err == nil {
			err = c.check()
		}
		if err != nil {
			return nil, fault.Input("constraint %s: %w", c, err)
		}
		// A lower bound on a subset of the target is also one on the target.
		if in.Target != nil && isSubset(mask, in.Target) && (c.Lower || isSubset(in.Target, mask)) {
			in.Target = nil
		}
	}
	return in, nil
}

func isSubset(subset, superset []bool) bool {
	for state, isMember := range subset {
		if isMember && !superset[state] {
			return false
		}
	}
	return true
}

// addReachProbability sets e.ReachProbability, and marks a policy that may miss in.Target as infeasible.
func (in *Instance) addReachProbability(ctx context.Context, e *Evaluation) error {
	if in.untilMask == nil || !math.IsNaN(e.ReachProbability) {
		return nil
	}
	probability, err := in.computeReachProbability(ctx, e.Policy, in.untilMask, in.Target != nil)
	e.ReachProbability, e.missesTarget = probability.value, in.Target != nil && probability.value < 1
	return err
}

// insertReachVerdicts extends an evaluation on in, which omits the reach constraints of problem, to all of its constraints.
func (in *Instance) insertReachVerdicts(ctx context.Context, problem Problem, e *Evaluation) error {
	e.Problem = problem
	for i, c := range problem.Constraints {
		if !isReach(c) {
			continue
		}
		mask, _ := in.Model.getLabelMask(c.Signal) // CompileWithoutReach has validated the label
		isQualitative := c.Budget == 0 || c.Budget == 1
		probability, err := in.computeReachProbability(ctx, e.Policy, mask, isQualitative)
		if err != nil {
			return err
		}
		excess := signOf(c.Lower) * (probability.value - c.Budget)
		if !isQualitative {
			excess += probability.errorBound - reachTolerance*probability.value
		}
		verdict := Verdict{Constraint: c, Achieved: probability.value, Met: excess <= 0, Price: math.NaN(), Least: math.NaN()}
		e.Constraints = slices.Insert(e.Constraints, i, verdict)
	}
	return nil
}

// reachProbability is a probability with a bound on its absolute error.
type reachProbability struct{ value, errorBound float64 }

// computeReachProbability returns the undiscounted probability that a policy visits a state of mask, within the horizon if any.
// If isExact is set, the value is 0 or 1 only where graph analysis proves it.
func (in *Instance) computeReachProbability(ctx context.Context, policy *Policy, mask []bool, isExact bool) (reachProbability, error) {
	absorbing := in.buildAbsorbingInstance(mask)
	lowest, highest := 0.0, 1.0
	// For a stationary policy, graph analysis costs less than the linear solve, which it usually makes unnecessary.
	if isExact || in.Horizon == 0 && policy.Steps == 0 {
		mayReach, mayMiss, err := absorbing.walker(policy).analyzeReachability(ctx, mask)
		switch {
		case err != nil || !mayReach:
			return reachProbability{}, err
		case !mayMiss:
			return reachProbability{value: 1}, nil
		}
		lowest, highest = math.Nextafter(0, 1), math.Nextafter(1, 0)
	}
	e, err := absorbing.Evaluate(ctx, policy)
	if err != nil {
		return reachProbability{}, err
	}
	probability := e.Value
	for _, start := range in.Start {
		if mask[start.Index] {
			probability += start.Probability
		}
	}
	return reachProbability{min(max(probability, lowest), highest), e.ValueError}, nil
}

// buildAbsorbingInstance returns the undiscounted instance in which the states of mask are terminal and entering one pays 1.
func (in *Instance) buildAbsorbingInstance(mask []bool) *Instance {
	m := in.Model
	for node := range len(m.FirstChoice) - 1 {
		if _, state := m.NodeAt(node); mask[state] && m.FirstChoice[node] < m.FirstChoice[node+1] {
			m = m.withTerminals(mask)
			break
		}
	}
	indicator := make([]float64, len(m.Next))
	for o, next := range m.Next {
		if mask[next] {
			indicator[o] = 1
		}
	}
	m = m.WithSignal(entrySignal, indicator)
	return &Instance{
		Problem: Problem{Model: in.Problem.Model}, Model: m, Start: in.Start, Discount: 1, Horizon: in.Horizon,
		Reward: len(m.Signals) - 1, Sign: 1, Unit: 1, means: make([][]float64, len(m.Signals)),
	}
}

// analyzeReachability reports whether the policy reaches the states of mask, which must be terminal,
// with a probability above 0, and whether with a probability below 1.
func (w *walker) analyzeReachability(ctx context.Context, mask []bool) (mayReach, mayMiss bool, err error) {
	start := w.in.Start
	if w.in.Horizon > 0 || w.policy.Steps > 0 {
		recordEnd := func(state int) { mayReach, mayMiss = mayReach || mask[state], mayMiss || !mask[state] }
		if w, start, err = w.propagatePrefix(ctx, w.in.expectations(), recordEnd); err != nil {
			return false, false, err
		}
	}
	m, successors := w.in.Model, linear.Digraph{First: []int32{0}}
	situations, err := w.search(ctx, start, func(at Situation, reach func(state, memory int) int32) error {
		first, actions, err := w.act(at)
		for _, a := range actions {
			for o, end := m.Outcomes(first + a.Index); o < end; o++ {
				successors.To = append(successors.To, reach(int(m.Next[o]), w.update(at, a.Index, o)))
			}
		}
		successors.First = append(successors.First, int32(len(successors.To)))
		return err
	})
	if err != nil {
		return false, false, err
	}
	canReach := successors.Reverse(len(situations)).Reached(func(i int) bool { return mask[situations[i].State] })
	return mayReach || slices.Contains(canReach, true), mayMiss || slices.Contains(canReach, false), nil
}
