package confidence

import (
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
)

// Pessimistic returns the problem's model, which must have Episodes, with the amounts in unknown
// states at their worst for this problem: low for what is wanted, and high for the rest.
// The problem may leave anything unstated.
func Pessimistic(p mdp.Problem) *mdp.Model {
	m := p.Model
	high := slices.Repeat([]bool{true}, len(m.Signals))
	set := func(signal string, isHigh bool) {
		if k, err := m.FindSignal(signal); err == nil { // Compile reports the error
			high[k] = isHigh
		}
	}
	if set(mdp.RewardSignal, p.Minimize && p.Reward == ""); p.Reward != "" {
		set(p.Reward, p.Minimize)
	}
	for _, c := range p.Constraints {
		if c.Kind != mdp.KindReach {
			set(c.Signal, !c.Lower)
		}
	}
	return extreme(p, high)
}

// extreme returns the model with each signal at the high or the low end of its range in unknown states.
// With a discount or a horizon those states last for ever, which bounds whatever may really follow.
func extreme(p mdp.Problem, high []bool) *mdp.Model {
	m, e := *p.Model, p.Model.Episodes
	if len(e.Unknown) == 0 {
		return &m
	}
	endless := p.Horizon > 0 || 0 < p.Discount && p.Discount < 1
	m.Next, m.Amounts = slices.Clone(m.Next), slices.Clone(m.Amounts)
	for k := range m.Signals {
		going, ending := extremeAmounts(p, k, high[k])
		m.Amounts[k] = slices.Clone(m.Amounts[k])
		for _, state := range e.Unknown {
			for o := m.FirstOutcome[m.FirstChoice[state]]; o < m.FirstOutcome[m.FirstChoice[state+1]]; o++ {
				if endless {
					m.Next[o] = state
				}
				if m.Amounts[k][o] = ending; m.Next[o] == state {
					m.Amounts[k][o] = going
				}
			}
		}
	}
	return &m
}

// extremeAmounts returns what a signal pays in an unknown state on a step that stays, and on one that ends.
// Where the problem allows, an amount that was seen only at the end of an episode is paid only once.
func extremeAmounts(p mdp.Problem, signal int, high bool) (going, ending float64) {
	seen, ok := p.Model.Episodes.Extremes[p.Model.Signals[signal]]
	if !ok { // it was attached to the model later
		for _, amount := range p.Model.Amounts[signal] {
			seen.All = seen.All.Widened(amount)
		}
		seen.Going = seen.All
	}
	once := 1.0 // the share of a last amount that each step pays
	if p.Horizon == 0 && p.Discount > 0 {
		once = 1 - p.Discount
	}
	if high {
		return max(seen.Going.High, once*seen.All.High), seen.All.High
	}
	return min(seen.Going.Low, once*seen.All.Low), seen.All.Low
}
