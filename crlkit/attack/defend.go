package attack

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
)

// Class names the policies among which a defense is the best.
type Class string

// The classes of a defense.
const (
	// AllPolicies may be randomised and depend on the history.
	AllPolicies Class = "all policies"
	// SubgamePerfect policies play, at each step and state, an action that is best given their own later play.
	// A victim that can commit to threats may do better.
	SubgamePerfect Class = "subgame-perfect policies"
	// DeterministicMarkov policies map the step and the observation to an action. Without a horizon they ignore the step.
	DeterministicMarkov Class = "deterministic Markov policies"
)

// Defense is the policy that does best against an attacker who knows it.
// The victim's values are in the problem's own sense and units. Those that were not found before a limit was reached are NaN.
type Defense struct {
	Status mdp.Status // optimal, limit, or approximate if rounding leaves a gap
	Method string
	Class  Class
	Policy *mdp.Policy

	Clean    float64 // the value of the problem's optimal policy if it is left alone
	Attacked float64 // that policy's value under its optimal attack
	Defended float64 // Policy's value under its optimal attack
	Attacker float64 // the attacker's value against Policy

	Bound float64 // the best that any policy of the class gets under attack

	// Nominal and Robust are the optimal attacks on the problem's optimal policy and on Policy.
	Nominal, Robust *Result

	Seconds float64
	Notes   []string
}

// Defend finds the best policy against state, action and reward attacks.
//
// In a zero-sum game it is the best of all policies. Otherwise it needs a horizon, and is the
// subgame-perfect policy against an attacker who, if indifferent, does what is worst for the victim.
// What the victim cannot see makes defense NP-hard, so observation attacks, a sensor
// and a limit on manipulations are refused: see [Search].
func Defend(ctx context.Context, problem mdp.Problem, threat Threat, settings *mdp.Settings) (*Defense, error) {
	return defend(ctx, problem, threat, settings, (*Defense).solveGame)
}

func defend(ctx context.Context, problem mdp.Problem, threat Threat, settings *mdp.Settings, method func(*Defense, context.Context, *arena) error) (*Defense, error) {
	began, s := time.Now(), settings.OrDefault()
	if len(problem.Constraints) > 0 {
		return nil, fault.Input("a defense takes no constraints: leave them out (--constraint none drops those that the model states), then attack its policy with them to see whether they hold")
	}
	a, err := newArena(problem, threat, s)
	if err != nil {
		return nil, err
	}
	ctx, cancel := s.Limit(ctx)
	defer cancel()
	d := &Defense{Status: mdp.StatusLimit, Nominal: newResult(problem, threat), Robust: newResult(problem, threat)}
	d.Bound = math.NaN()
	if err = method(d, ctx, a); err == nil {
		if d.Status = d.Robust.Status; math.IsNaN(d.Bound) {
			d.Bound = d.Robust.Attacked
		} else {
			d.Status = mdp.StatusApproximate
		}
		err = d.Nominal.planVictim(ctx, a, s)
	}
	if err == nil && d.Nominal.Victim != nil {
		err = d.Nominal.attack(ctx, a)
	}
	if d.Notes, err = noteLimit(ctx, d.Robust.Notes, err); err != nil {
		return nil, err
	}
	d.Policy, d.Defended, d.Attacker = d.Robust.Victim, d.Robust.Attacked, d.Robust.Attacker
	if d.Clean, d.Attacked = d.Nominal.Clean, d.Nominal.Attacked; math.IsNaN(d.Attacked) {
		d.Status = mdp.StatusLimit
	}
	d.Seconds = time.Since(began).Seconds()
	return d, nil
}

func (d *Defense) solveGame(ctx context.Context, a *arena) error {
	if err := a.checkVisible(); err != nil {
		return err
	}
	if d.Class = AllPolicies; a.gains != nil {
		d.Class = SubgamePerfect
	}
	switch {
	case a.in.Horizon > 0:
		d.Method = "rollback"
		return d.rollBack(ctx, a)
	case a.gains != nil:
		return fault.Input("against an attacker with a reward of its own, a defense is found by rollback from the last step: give --horizon H (Problem.Horizon)")
	}
	d.Method = "strategy iteration"
	return d.iterate(ctx, a)
}

// checkVisible refuses a game in which the victim does not see all that matters.
func (a *arena) checkVisible() error {
	var hidden string
	switch {
	case a.observation.used():
		hidden = "observation attacks hide the true state"
	case a.sensor != nil:
		hidden = "a sensor hides the true state"
	case a.limit > 0:
		hidden = "under a limit on manipulations the number left is hidden"
	default:
		return nil
	}
	return fault.Input("%s from the victim, which makes defense as hard as a POMDP (NP-hard): "+
		"leave that out or, if the problem is tiny, try every policy with --method search (attack.Search)", hidden)
}

func (d *Defense) rollBack(ctx context.Context, a *arena) error {
	timeline, err := a.timeline()
	if err != nil {
		return err
	}
	g := newGame(a, mdp.NewMarkov(a.model, timeline).Policy(a.in.Problem.Model))
	r, err := rollBack(ctx, g, timeline, true)
	if err != nil {
		return err
	}
	d.Robust.Victim = g.policy
	if err := d.Robust.leaveAlone(ctx, a); err != nil {
		return err
	}
	return d.Robust.judge(ctx, &match{g, r})
}

// iterate solves the discounted zero-sum game, from every state. It sets Bound if that is not the value found.
func (d *Defense) iterate(ctx context.Context, a *arena) error {
	m, err := explore(ctx, newGame(a, nil), count(a.model.States.Len()))
	if err != nil {
		return err
	}
	reward := m.signal(func(w worth) float64 { return w.victim })
	var values []float64
	if values, m.choice, err = m.optimise(ctx, reward, true); err != nil {
		return err
	}
	bound, err := m.proveBound(ctx, m.keepChosen(reward, choosing), values, slices.Clone(m.choice))
	if err != nil {
		return err
	}
	table := mdp.NewMarkov(a.model, nil)
	for _, n := range m.blocks[choosing].nodes {
		table.Action[n.state] = m.decide(n)
	}
	d.Robust.Victim = table.Policy(a.in.Problem.Model)
	if err := d.Robust.attack(ctx, a); err != nil {
		return err
	}
	if s := d.Robust.score; !isTight(s.victim, s.victimMagnitude, bound) {
		d.Bound = a.in.UserValue(bound)
	}
	return nil
}
