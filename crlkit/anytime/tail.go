package anytime

import (
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/augment"
)

// tailMargin is the relative error allowed for in a worst-case total over an infinite horizon, on the side that keeps each bound valid.
const tailMargin = 1e-10

// maxAmount is the greatest magnitude that a model accepts.
const maxAmount = 1e100

// A tail is a stationary policy for the steps after a truncated horizon.
type tail struct {
	table  *mdp.Markov
	values []float64 // by state
	needs  []float64 // by state: its greatest total of the limited signal, with the limit's sign
}

// tailPlanner plans the tails of a discounted instance with one path limit, for one reward after another.
type tailPlanner struct {
	in          *mdp.Instance
	limit       mdp.Limit
	isReachable []bool
	reserve     augment.Reserve // the least worst-case total
	// leastNeeds is, by state, the budget below which no policy satisfies the limit: on every path or, for a chance limit, on any.
	leastNeeds []float64
	free, safe *plan.Stationary
}

func newTailPlanner(ctx context.Context, in *mdp.Instance, limit mdp.Limit) (t *tailPlanner, err error) {
	t = &tailPlanner{in: in, limit: limit, isReachable: augment.FindReachable(in)}
	if t.reserve, err = augment.NewReserve(ctx, in, limit, true, false); err != nil {
		return nil, err
	}
	least := t.reserve
	if limit.Kind.IsChance() {
		if least, err = augment.NewReserve(ctx, in, limit, true, true); err != nil {
			return nil, err
		}
	}
	t.leastNeeds = addMargin(least.Amount, -tailMargin)
	if t.free, err = plan.NewStationary(ctx, in, nil); err != nil {
		return nil, err
	}
	isSafest := t.findSafestChoices()
	t.safe, err = plan.NewStationary(ctx, in, func(choice int) bool { return isSafest[choice] })
	return t, err
}

func addMargin(amounts []float64, margin float64) []float64 {
	shifted := make([]float64, len(amounts))
	for i, amount := range amounts {
		shifted[i] = amount + margin*math.Abs(amount)
	}
	return shifted
}

// findSafestChoices returns, by choice, whether it attains its state's least worst-case total.
func (t *tailPlanner) findSafestChoices() []bool {
	m, isSafest := t.in.Model, make([]bool, len(t.in.Model.Action))
	computeWorst := func(choice int) float64 {
		worst := math.Inf(-1)
		for o, hi := m.Outcomes(choice); o < hi; o++ {
			rest := t.reserve.Amount[m.Next[o]]
			if t.limit.Kind.IsAnytime() {
				rest = max(rest, 0)
			}
			worst = max(worst, t.limit.Sign*m.Amounts[t.limit.Signal][o]+t.in.Discount*rest)
		}
		return worst
	}
	for state, position := range t.reserve.Action {
		lo, hi := m.Choices(0, state)
		if lo == hi {
			continue
		}
		least := computeWorst(lo + int(position))
		for c := lo; c < hi; c++ {
			isSafest[c] = computeWorst(c) <= least
		}
	}
	return isSafest
}

// planTails returns the best policy for a reward given by choice, and the best of those with the least worst-case total.
func (t *tailPlanner) planTails(ctx context.Context, reward []float64) (free, safe tail, err error) {
	if free, err = planTail(ctx, t.free, reward); err != nil {
		return free, safe, err
	}
	worst, err := augment.FindWorstTotals(ctx, t.in, t.limit, free.table.Action)
	if err != nil {
		return free, safe, err
	}
	free.needs = addMargin(worst, tailMargin)
	for state, least := range t.reserve.Amount {
		free.needs[state] = max(free.needs[state], least)
	}
	safe, err = planTail(ctx, t.safe, reward)
	safe.needs = t.reserve.Amount
	return free, safe, err
}

func planTail(ctx context.Context, planner *plan.Stationary, reward []float64) (tail, error) {
	if err := planner.Solve(ctx, reward, nil); err != nil {
		return tail{}, err
	}
	return tail{table: &mdp.Markov{Action: slices.Clone(planner.Choice)}, values: slices.Clone(planner.Value)}, nil
}

// boundTail returns values and needs that no policy improves on, for a reward given by choice. It has no table.
func (t *tailPlanner) boundTail(ctx context.Context, reward []float64) (tail, error) {
	const roundoff = 1e-14 // of a backup, relative to its terms
	best, err := planTail(ctx, t.free, reward)
	if err != nil {
		return best, err
	}
	m, residual := t.in.Model, 0.0
	for state, value := range best.values {
		for c, hi := m.Choices(0, state); c < hi && t.isReachable[state]; c++ {
			backup := reward[c] - roundoff*math.Abs(reward[c])
			for o, end := m.Outcomes(c); o < end; o++ {
				next := best.values[m.Next[o]]
				backup += t.in.Discount * m.Prob[o] * (next - roundoff*math.Abs(next))
			}
			residual = max(residual, backup-value)
		}
	}
	for state := range best.values {
		best.values[state] += residual / (1 - t.in.Discount)
	}
	return tail{values: best.values, needs: t.leastNeeds}, nil
}

// truncate returns the instance with a horizon in which one step after the given number stands for a whole tail, with the given needs.
// The added choices and outcomes come last, one for each state that has actions.
func truncate(in *mdp.Instance, limit mdp.Limit, steps int, needs []float64) (*mdp.Instance, error) {
	m := *in.Model
	m.FirstChoice, m.FirstOutcome, m.Action = slices.Clip(m.FirstChoice), slices.Clip(m.FirstOutcome), slices.Clip(m.Action)
	m.Next, m.Prob, m.Amounts = slices.Clip(m.Next), slices.Clip(m.Prob), slices.Clone(m.Amounts)
	for k := range m.Amounts {
		m.Amounts[k] = slices.Clip(m.Amounts[k])
	}
	for state := range needs {
		lo, hi := in.Model.Choices(0, state)
		if lo == hi {
			continue
		}
		for k := range m.Amounts {
			m.Amounts[k] = append(m.Amounts[k], 0)
		}
		m.Amounts[limit.Signal][len(m.Next)] = limit.Sign * max(-maxAmount, min(needs[state], maxAmount))
		m.Next, m.Prob, m.Action = append(m.Next, int32(state)), append(m.Prob, 1), append(m.Action, m.Action[lo])
		m.FirstOutcome, m.FirstChoice = append(m.FirstOutcome, int32(len(m.Next))), append(m.FirstChoice, int32(len(m.Action)))
		m.Stepped = append(m.Stepped, mdp.StepState{Step: int32(steps + 1), State: int32(state)})
	}
	problem := in.Problem
	problem.Model, problem.Horizon, problem.Until, problem.Start = &m, steps+1, "", mdp.Start{Probabilities: map[string]float64{}}
	for _, start := range in.Start {
		problem.Start.Probabilities[m.States.Name(start.Index)] = start.Probability
	}
	return problem.Compile()
}

// setTail writes a tail into the last step of a truncated instance, and into its reward by choice.
func setTail(truncated *mdp.Instance, limit mdp.Limit, reward []float64, t tail) {
	m := truncated.Model
	firstChoice, firstOutcome := len(m.Action)-len(m.Stepped), len(m.Next)-len(m.Stepped)
	for i, at := range m.Stepped {
		reward[firstChoice+i], m.Amounts[limit.Signal][firstOutcome+i] = t.values[at.State], limit.Sign*t.needs[at.State]
	}
}
