package attack

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/crlkit/solve"
	"github.com/crlkit/lab/internal/fault"
)

// Result is an optimal attack on a policy. The victim's values are in the problem's own sense and units.
// Those that were not found before a limit was reached are NaN.
type Result struct {
	// Status is optimal, limit, approximate if rounding leaves the attacker's value unproven,
	// or infeasible if no victim was given and no policy meets the constraints.
	Status  mdp.Status
	Method  string
	Problem mdp.Problem
	Threat  Threat
	Victim  *mdp.Policy

	Clean    float64 // the victim's value if it is left alone
	Attacked float64 // its true value under the attack
	Shown    float64 // the value of the rewards that it is shown
	Attacker float64 // the attacker's value
	// Bound is the worst that any attack in a zero-sum game can leave the victim. In other games it is Attacked.
	Bound float64
	// Constraints says how the victim stands against the problem's constraints under the attack.
	Constraints []mdp.Verdict

	Seconds float64
	Notes   []string

	lock  sync.Mutex // a match is played from one goroutine at a time
	match *match
	score score
}

// Solve finds the attack that is best for the attacker and, among those, worst for the victim.
// A nil victim plays the problem's optimal policy.
//
// Where the attack leads the victim to a situation that its policy does not cover, the attacker
// picks its action, and a victim with memory stays lost from then on.
func Solve(ctx context.Context, problem mdp.Problem, victim *mdp.Policy, threat Threat, settings *mdp.Settings) (*Result, error) {
	began, s := time.Now(), settings.OrDefault()
	a, err := newArena(problem, threat, s)
	if err != nil {
		return nil, err
	}
	ctx, cancel := s.Limit(ctx)
	defer cancel()
	r := newResult(problem, threat)
	if r.Victim = victim; victim == nil {
		err = r.planVictim(ctx, a, s)
	}
	if err == nil && r.Victim != nil {
		err = r.attack(ctx, a)
	}
	if r.Notes, err = noteLimit(ctx, r.Notes, err); err != nil {
		return nil, err
	}
	r.Seconds = time.Since(began).Seconds()
	return r, nil
}

func newResult(problem mdp.Problem, threat Threat) *Result {
	unknown := math.NaN()
	r := &Result{Status: mdp.StatusLimit, Method: "meta-MDP", Problem: problem, Threat: threat, Clean: unknown, Attacked: unknown, Shown: unknown, Attacker: unknown}
	r.Bound = unknown
	for _, c := range problem.Constraints {
		r.Constraints = append(r.Constraints, mdp.Verdict{Constraint: c, Achieved: unknown, Price: unknown, Least: unknown})
	}
	return r
}

// noteLimit turns an error that is only a limit on time or memory into a note.
func noteLimit(ctx context.Context, notes []string, err error) ([]string, error) {
	switch {
	case errors.Is(err, errTooLarge):
		return append(notes, err.Error()), nil
	case err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return append(notes, "stopped at the time limit, before the answer was found"), nil
	case err != nil && ctx.Err() != nil:
		return append(notes, "stopped by an interrupt, before the answer was found"), nil
	}
	return notes, err
}

// planVictim makes the victim optimal, if it can be. Without constraints it is so wherever an attack may take it.
func (r *Result) planVictim(ctx context.Context, a *arena, s mdp.Settings) error {
	if len(a.in.Limits) == 0 && a.in.Horizon > 0 {
		timeline, err := a.timeline()
		if err != nil {
			return err
		}
		table := mdp.NewMarkov(a.model, timeline)
		values, err := plan.Backward(ctx, a.in, table, a.victimQ.Reward, nil)
		if err != nil {
			return err
		}
		if r.Victim = table.Policy(r.Problem.Model); a.sensor == nil {
			r.Clean = a.in.UserValue(a.in.AtStart(values))
		}
		return nil
	}
	solved, err := solve.Solve(ctx, r.Problem, &s)
	switch {
	case err != nil:
		return err
	case solved.Status == mdp.StatusInfeasible || solved.Status == mdp.StatusLimit:
		r.Status, r.Constraints = solved.Status, solved.Constraints
		r.Notes = append(solved.Notes, "there is no optimal policy to attack")
	default:
		r.Victim = solved.Policy
	}
	return nil
}

// attack fills in the result for its victim.
func (r *Result) attack(ctx context.Context, a *arena) error {
	if err := r.leaveAlone(ctx, a); err != nil {
		return err
	}
	m, err := bestAttack(ctx, newGame(a, r.Victim))
	if err != nil {
		return err
	}
	return r.judge(ctx, m)
}

// leaveAlone finds the clean value, unless it is known.
func (r *Result) leaveAlone(ctx context.Context, a *arena) error {
	switch {
	case !math.IsNaN(r.Clean):
	case a.sensor == nil:
		plain := r.Problem
		plain.Constraints = nil
		e, err := mdp.Evaluate(ctx, plain, r.Victim)
		if err != nil {
			return err
		}
		r.Clean = e.Value
	default:
		s, err := (&match{newGame(a, r.Victim), truce{}}).score(ctx)
		if err != nil {
			return err
		}
		if s.guess != nil {
			return fault.Input("the policy has no action for %q, which the sensor shows it at step %d: give it one", a.model.States.Name(int(s.guess.shown)), s.guess.from.step)
		}
		r.Clean = a.in.UserValue(s.victim)
	}
	return nil
}

// bestAttack rolls back where the state is all that the attacker must track, and otherwise writes the meta-MDP out.
func bestAttack(ctx context.Context, g *game) (*match, error) {
	if g.in.Horizon > 0 && g.table != nil && g.limit == 0 && g.sensor == nil {
		timeline, err := g.timeline()
		if err != nil {
			return nil, err
		}
		r, err := rollBack(ctx, g, timeline, false)
		return &match{g, r}, err
	}
	m, err := explore(ctx, g, g.in.StartStates())
	if err != nil {
		return nil, err
	}
	return &match{g, m}, m.attack(ctx)
}

// score is what a match comes to, in the instance's units.
type score struct {
	worth
	shown float64
	guess *turn // the first at which the victim's policy does not say what it does
}

// score plays the match out. A rollback has done so already, from the last step back.
func (m *match) score(ctx context.Context) (s score, err error) {
	if r, ok := m.strategy.(*rollback); ok && !r.gaps.Load() {
		for _, w := range m.in.Start {
			s.worth = s.plus(w.Probability, r.value(1, int32(w.Index)))
		}
		s.shown = s.victim
		return s, nil
	}
	err = m.walk(ctx, func(t *turn, times float64) {
		if t.guessed && s.guess == nil {
			s.guess = new(*t)
		}
		if t.outcome != noOutcome {
			times *= m.weight(t)
			s.worth, s.shown = s.plus(times, m.pays(t.outcome)), s.shown+times*m.in.Sign*t.reward
		}
	})
	return s, err
}

// judge reports on a match.
func (r *Result) judge(ctx context.Context, m *match) error {
	s, err := m.score(ctx)
	if err != nil {
		return err
	}
	if len(m.in.Limits) > 0 {
		l, err := m.closeLoop(ctx)
		if err != nil {
			return err
		}
		e, err := mdp.Evaluate(ctx, l.problem, l.policy)
		if err != nil {
			return err
		}
		r.Constraints = e.Constraints
	}
	r.Status, r.match = mdp.StatusOptimal, m
	r.Attacked, r.Shown, r.Attacker = m.in.UserValue(s.victim), m.in.UserValue(s.shown), m.in.Unit*s.attacker+0
	r.Bound, r.score = r.Attacked, s
	if planned, ok := m.strategy.(*meta); ok && m.in.Horizon == 0 && !isTight(s.attacker, s.attackerMagnitude, planned.bound) {
		r.Status = mdp.StatusApproximate
		r.Notes = append(r.Notes, fmt.Sprintf("rounding leaves a gap: the attacker's value is at most %.12g", m.in.Unit*planned.bound))
		if m.gains == nil {
			r.Bound = m.in.UserValue(-planned.bound)
		}
	}
	if s.guess != nil {
		r.Notes = append(r.Notes, fmt.Sprintf("the attack leads the victim where its policy has no action, first on seeing %q at step %d; there the attacker picks for it",
			m.model.States.Name(int(s.guess.shown)), s.guess.from.step))
	}
	if len(r.Threat.Powers) == 0 {
		r.Notes = append(r.Notes, "the attacker has no powers")
	}
	if m.withheld.Load() {
		r.Notes = append(r.Notes, `"any observation" leaves out those on which the victim would play an action that its true state lacks`)
	}
	if m.reward.used() && !m.remembers() {
		r.Notes = append(r.Notes, "the victim has no memory, so the rewards that it is shown cannot move it")
	}
	return nil
}
