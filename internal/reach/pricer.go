package reach

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/colgen"
	"github.com/crlkit/lab/internal/linear"
)

const (
	// advantageTolerance is the relative rounding error of the planner's values, below which an advantage counts as 0.
	advantageTolerance = 1e-13
	// tieTolerance is the relative difference below which the prefix keeps the action of the tail.
	tieTolerance = 1e-15
	// columnTolerance is the relative amount by which a mixture may exceed a budget. The evaluator allows more.
	columnTolerance = 1e-12
	// minMass keeps a state distribution free of subnormal numbers, which are slow.
	minMass = 1e-280
)

// pricer maximizes Σ γ^t r + Σ w over all policies, for a discounted reward r and an undiscounted reward w on first entries.
//
// Let V be the optimal value for w alone, and A = w + PV − V ≤ 0 its advantage. Every policy has Σ w ≤ V(start) + Σ A.
// From step T on, Σ A ≤ Σ γ^(t−T) A, so the discounted optimum for γ^T r + A bounds the rest, and backward induction over
// the first T steps gives a bound on the whole. The column follows that prefix and then a stationary tail that attains V.
type pricer struct {
	in           *mdp.Instance // the reduced problem
	prefixLength int           // T
	// proofTolerance, if above 0, makes the bound include a proven bound on the error of V, which aims at this absolute tolerance.
	proofTolerance float64

	signals        [][]float64 // by signal of the master, then choice, with the sign of its limit
	isUndiscounted []bool      // by signal of the master
	isRequired     []bool      // by signal of the master: the entry into a label that must be reached with probability 1

	undiscounted, discounted tailProblem
}

// tailProblem plans from every state, and counts the visits of a stationary policy, at one discount.
type tailProblem struct {
	planner *plan.Stationary
	problem mdp.Problem
}

// planOptimum returns optimal values and actions for a reward given by choice.
func (t *tailProblem) planOptimum(ctx context.Context, reward []float64) (plan.Plan, error) {
	if err := t.planner.Solve(ctx, reward, nil); err != nil {
		return plan.Plan{}, err
	}
	return plan.Plan{Table: &mdp.Markov{Action: t.planner.Playable(t.planner.Choice)}, Values: slices.Clone(t.planner.Value)}, nil
}

// boundValueError returns a proven bound on the amount by which the optimal value of any state exceeds values, which a policy attains.
func (t *tailProblem) boundValueError(ctx context.Context, reward, values []float64, tolerance float64) (float64, error) {
	bound, err := t.planner.ProveBound(ctx, reward, slices.Repeat([]float64{1}, len(values)), tolerance)
	return max(0, bound-floats.SumCompensated(values)), err
}

// proveBound returns a proven upper bound on the Lagrangian with the given weight on the reward and multipliers by limit.
func (p *pricer) proveBound(ctx context.Context, rewardWeight float64, multipliers []float64, tolerance float64) (float64, error) {
	weights, budgetValue := []float64{rewardWeight}, 0.0
	for k, multiplier := range multipliers {
		weights, budgetValue = append(weights, -multiplier), budgetValue+multiplier*p.in.Limits[k].Budget
	}
	p.proofTolerance = max(tolerance, math.SmallestNonzeroFloat64)
	_, bound, err := p.priceColumn(ctx, weights, true)
	p.proofTolerance = 0
	return bound + budgetValue, err
}

// prefixPolicy holds what planPrefix needs to compute a column's policy, which takes less memory than the policy.
type prefixPolicy struct {
	prefixLength      int
	reward, advantage []float64 // by choice
	tailBounds        []float64 // by state
	tail              []int32   // by state: the position of its action
}

func newPricer(ctx context.Context, r *reduction) (*pricer, error) {
	in, err := r.problem.Compile()
	if err != nil {
		return nil, err
	}
	m := in.Model
	p := &pricer{in: in, signals: [][]float64{plan.Reward(in)}, isUndiscounted: []bool{false}, isRequired: []bool{false}}
	for k, limit := range in.Limits {
		p.isRequired = append(p.isRequired, isQualitative(r.stated.Constraints[r.statedIndices[k]]))
		p.signals = append(p.signals, in.SignedMeans(limit.Signal, limit.Sign))
		p.isUndiscounted = append(p.isUndiscounted, limit.Signal >= len(r.in.Model.Signals))
	}
	const zeroSignal = "\x00zero"
	p.discounted.problem = mdp.Problem{Model: m, Discount: in.Discount, Reward: r.problem.Reward}
	p.undiscounted.problem = mdp.Problem{Model: m.WithSignal(zeroSignal, make([]float64, len(m.Next))), Discount: 1, Reward: zeroSignal}
	for _, signal := range r.signals.added {
		// The constraints only tell the planner where it cannot stop.
		p.undiscounted.problem.Constraints = append(p.undiscounted.problem.Constraints, mdp.Expected(signal.name).AtLeast(0))
	}
	everyState := make([]mdp.Weight, m.States.Len())
	for state := range everyState {
		everyState[state] = mdp.Weight{Index: state, Probability: 1 / float64(len(everyState))}
	}
	for _, tail := range []*tailProblem{&p.discounted, &p.undiscounted} {
		tailInstance, err := compileWithStart(tail.problem, everyState)
		if err != nil {
			return nil, err
		}
		if tail.planner, err = plan.NewStationary(ctx, tailInstance, nil); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// priceColumn implements colgen.Pricer. Unless proofTolerance is set, its bound takes V as exact: the proof costs more than the plan.
func (p *pricer) priceColumn(ctx context.Context, weights []float64, _ bool) (*colgen.Column[*prefixPolicy], float64, error) {
	choiceCount, noBound := len(p.in.Model.Action), math.Inf(1)
	policy := &prefixPolicy{prefixLength: p.prefixLength, reward: make([]float64, choiceCount)}
	entryReward, entryWeightSum := make([]float64, choiceCount), 0.0
	for k, weight := range weights {
		if p.isUndiscounted[k] {
			floats.AddScaled(entryReward, weight, p.signals[k])
			entryWeightSum += math.Abs(weight)
		} else {
			floats.AddScaled(policy.reward, weight, p.signals[k])
		}
	}
	// A bonus that outweighs all other entries makes the tail reach the required labels. It adds a constant to every feasible policy.
	bonus, bonusTotal := cmp.Or(2*entryWeightSum, 1), 0.0
	for k, limit := range p.in.Limits {
		if p.isRequired[1+k] {
			floats.AddScaled(entryReward, limit.Sign*bonus, p.signals[1+k])
			bonusTotal += limit.Sign * bonus * limit.Budget
		}
	}
	entryPlan, err := p.undiscounted.planOptimum(ctx, entryReward)
	var entryError float64
	if err == nil && p.proofTolerance > 0 && entryWeightSum > 0 {
		entryError, err = p.undiscounted.boundValueError(ctx, entryReward, entryPlan.Values, p.proofTolerance)
	}
	if err != nil {
		return nil, noBound, err
	}
	policy.advantage = p.computeAdvantages(entryReward, entryPlan)
	tailWeight := p.in.Weight(p.prefixLength + 1)
	tailPlan, err := p.discounted.planOptimum(ctx, floats.AddScaledTo(entryReward, policy.advantage, tailWeight, policy.reward))
	if err != nil {
		return nil, noBound, err
	}
	policy.tailBounds, policy.tail = tailPlan.Values, p.repairTail(tailPlan.Table.Action, entryPlan, policy.advantage)
	prefix, values, err := p.planPrefix(ctx, policy)
	if err != nil {
		return nil, noBound, err
	}
	bound := p.in.AtStart(values) + (p.in.AtStart(entryPlan.Values) - bonusTotal) + p.discounted.planner.Slack() + entryError
	column, err := p.buildColumn(ctx, policy, prefix)
	return column, bound, err
}

// computeAdvantages returns, by choice, the undiscounted value that it loses against an optimal plan, as a number ≤ 0.
func (p *pricer) computeAdvantages(reward []float64, optimum plan.Plan) []float64 {
	m, values := p.in.Model, optimum.Values
	advantages := make([]float64, len(reward))
	for state, value := range values {
		for choice, end := m.Choices(0, state); choice < end; choice++ {
			advantage, magnitude := reward[choice]-value, math.Abs(reward[choice])+math.Abs(value)
			for o, end := m.Outcomes(choice); o < end; o++ {
				term := m.Prob[o] * values[m.Next[o]]
				advantage, magnitude = advantage+term, magnitude+math.Abs(term)
			}
			if advantage < -advantageTolerance*magnitude && choice != int(m.FirstChoice[state]+optimum.Table.Action[state]) {
				advantages[choice] = advantage
			}
		}
	}
	return advantages
}

// repairTail returns tail with the actions of entryPlan wherever tail would not attain its value:
// at a choice with a negative advantage, and where it cycles without making the entries that remain to be made.
func (p *pricer) repairTail(tail []int32, entryPlan plan.Plan, advantages []float64) []int32 {
	m, successors := p.in.Model, linear.Digraph{First: []int32{0}}
	tail = slices.Clone(tail)
	for state := range tail {
		if first, end := m.Choices(0, state); first < end {
			if advantages[first+int(tail[state])] < 0 {
				tail[state] = entryPlan.Table.Action[state]
			}
			firstOutcome, endOutcome := m.Outcomes(first + int(tail[state]))
			successors.To = append(successors.To, m.Next[firstOutcome:endOutcome]...)
		}
		successors.First = append(successors.First, int32(len(successors.To)))
	}
	tolerance := advantageTolerance * floats.Norm(entryPlan.Values, math.Inf(1))
	isFinished := func(state int) bool {
		return m.FirstChoice[state] == m.FirstChoice[state+1] || entryPlan.Values[state] <= tolerance
	}
	for state, canFinish := range successors.Reverse(len(tail)).Reached(isFinished) {
		if !canFinish {
			tail[state] = entryPlan.Table.Action[state]
		}
	}
	return tail
}

// planPrefix runs backward induction from the bounds of the tail. It returns the values at step 1,
// and a table of the pairs of step and state at which the best action is not that of the tail.
func (p *pricer) planPrefix(ctx context.Context, policy *prefixPolicy) (*mdp.Markov, []float64, error) {
	m, stateCount := p.in.Model, len(policy.tail)
	sweep := bellman.Sweep{Graph: bellman.Graph(m.Transitions), Reward: make([]float64, len(m.Action)), Discount: 1}
	values, nextValues, best := slices.Clone(policy.tailBounds), make([]float64, stateCount), make([]int32, stateCount)
	states, actions := make([][]int32, policy.prefixLength), make([][]int32, policy.prefixLength)
	stepCount := 0
	for step := policy.prefixLength; step >= 1; step-- {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		floats.AddScaledTo(sweep.Reward, policy.advantage, p.in.Weight(step), policy.reward)
		values, nextValues = nextValues, values
		sweep.Range(0, stateCount, nextValues, values, best)
		for state, action := range best {
			if action == bellman.None || action == policy.tail[state] {
				continue
			}
			if loss := values[state] - sweep.Q(m.FirstChoice[state]+policy.tail[state], nextValues); loss > tieTolerance*math.Abs(values[state]) {
				states[step-1], actions[step-1] = append(states[step-1], int32(state)), append(actions[step-1], action)
				stepCount = max(stepCount, step)
			}
		}
	}
	return &mdp.Markov{Timeline: mdp.NewTimeline(states[:stepCount]), Action: slices.Concat(actions...)}, values, nil
}

// buildColumn returns the totals of the policy that follows prefix, and the tail where prefix has no action.
func (p *pricer) buildColumn(ctx context.Context, policy *prefixPolicy, prefix *mdp.Markov) (*colgen.Column[*prefixPolicy], error) {
	m := p.in.Model
	visits, discountedVisits := make([]float64, len(m.Action)), make([]float64, len(m.Action))
	mass, nextMass, actions := make([]float64, len(policy.tail)), make([]float64, len(policy.tail)), slices.Clone(policy.tail)
	for _, w := range p.in.Start {
		mass[w.Index] = w.Probability
	}
	stepCount := prefix.Timeline.Steps()
	for step := 1; step <= stepCount; step++ {
		copy(actions, policy.tail)
		states, firstSlot := prefix.Timeline.At(step)
		for i, state := range states {
			actions[state] = prefix.Action[firstSlot+i]
		}
		weight := p.in.Weight(step)
		for state, probability := range mass {
			if first, end := m.Choices(0, state); first < end && probability > minMass {
				choice := first + int(actions[state])
				visits[choice] += probability
				discountedVisits[choice] += weight * probability
				for o, end := m.Outcomes(choice); o < end; o++ {
					nextMass[m.Next[o]] += probability * m.Prob[o]
				}
			}
		}
		mass, nextMass = nextMass, mass
		clear(nextMass)
	}
	if err := p.undiscounted.addVisits(ctx, visits, 1, policy.tail, mass); err != nil {
		return nil, err
	}
	if err := p.discounted.addVisits(ctx, discountedVisits, p.in.Weight(stepCount+1), policy.tail, mass); err != nil {
		return nil, err
	}
	column := &colgen.Column[*prefixPolicy]{Tolerance: columnTolerance, Policy: policy}
	for k, signal := range p.signals {
		counts := discountedVisits
		if p.isUndiscounted[k] {
			counts = visits
		}
		var total, magnitude float64
		for choice, count := range counts {
			total, magnitude = total+count*signal[choice], magnitude+count*math.Abs(signal[choice])
		}
		column.Totals, column.Magnitudes = append(column.Totals, total), append(column.Magnitudes, magnitude)
	}
	return column, nil
}

// addVisits adds to visits, by choice, weight times those of a stationary policy from a measure over the states.
func (t *tailProblem) addVisits(ctx context.Context, visits []float64, weight float64, actions []int32, mass []float64) error {
	var start []mdp.Weight
	for state, probability := range mass {
		if probability > minMass {
			start = append(start, mdp.Weight{Index: state, Probability: probability})
		}
	}
	if start == nil {
		return nil
	}
	in, err := compileWithStart(t.problem, start)
	if err != nil {
		return err
	}
	tailVisits, err := in.Visits(ctx, (&mdp.Markov{Action: actions}).Policy(in.Model))
	if err == nil {
		floats.AddScaled(visits, weight, tailVisits)
	}
	return err
}
