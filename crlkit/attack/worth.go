package attack

import "math"

// tieTolerance is the rounding error of a value relative to its magnitude: some dozens of ulps.
const tieTolerance = 1e-14

// worth is an amount for each side. Each has a magnitude, the total of its terms' absolute values, which bounds its rounding error.
type worth struct {
	attacker, victim                   float64
	attackerMagnitude, victimMagnitude float64
}

func newWorth(attacker, victim float64) worth {
	return worth{attacker, victim, math.Abs(attacker), math.Abs(victim)}
}

func (w worth) plus(share float64, other worth) worth {
	return worth{
		w.attacker + share*other.attacker, w.victim + share*other.victim,
		w.attackerMagnitude + share*other.attackerMagnitude, w.victimMagnitude + share*other.victimMagnitude,
	}
}

// isBetterForAttacker reports whether w exceeds other by more than rounding, for the attacker.
func (w worth) isBetterForAttacker(other worth) bool {
	return w.attacker-other.attacker > tieTolerance*(w.attackerMagnitude+other.attackerMagnitude)
}

// isBetterForVictim reports whether w exceeds other by more than rounding, for the victim.
func (w worth) isBetterForVictim(other worth) bool {
	return w.victim-other.victim > tieTolerance*(w.victimMagnitude+other.victimMagnitude)
}

// pays returns what an outcome pays.
func (a *arena) pays(outcome int32) worth {
	reward := a.in.Sign * a.model.Amounts[a.in.Reward][outcome]
	if a.gains == nil {
		return newWorth(-reward, reward)
	}
	return newWorth(a.gains[outcome], reward)
}

// prefers reports whether the attacker would rather have x than y. If indifferent, it harms the victim.
func (a *arena) prefers(x, y worth) bool {
	return x.isBetterForAttacker(y) || a.gains != nil && !y.isBetterForAttacker(x) && y.isBetterForVictim(x)
}
