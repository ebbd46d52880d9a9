package attack

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/progress"
)

// MaxSearched is the most policies that Search tries.
const MaxSearched = 1 << 17

// Search defends against any threat by attacking every deterministic Markov policy, and keeping the one that does best.
// Where the victim cannot see the true state, a policy with memory or coins may do better still.
// If it is stopped, it returns the best policy so far.
func Search(ctx context.Context, problem mdp.Problem, threat Threat, settings *mdp.Settings) (*Defense, error) {
	return defend(ctx, problem, threat, settings, (*Defense).search)
}

// dial is a slot of a table that has more than one setting.
type dial struct {
	slot    int
	actions int32
}

func (d *Defense) search(ctx context.Context, a *arena) error {
	d.Method, d.Class = "search", DeterministicMarkov
	table, dials, policies, err := a.firstTable(ctx)
	if err != nil {
		return err
	}
	silent, best := progress.Silence(ctx), worth{}
	for tried := range policies {
		progress.Send(ctx, progress.Report{Stage: "searching", Done: float64(tried), Total: float64(policies), Value: d.Robust.Attacked, Bound: math.NaN()})
		policy := (&mdp.Markov{Timeline: table.Timeline, Action: slices.Clone(table.Action)}).Policy(a.in.Problem.Model)
		m, err := bestAttack(silent, newGame(a, policy))
		if err != nil {
			return err
		}
		s, err := m.score(silent)
		if err != nil {
			return err
		}
		if tried == 0 || s.isBetterForVictim(best) {
			r := newResult(d.Robust.Problem, d.Robust.Threat)
			r.Victim = policy
			if err := r.attack(silent, a); err != nil {
				return err
			}
			best, d.Robust = s.worth, r
		}
		for _, next := range slices.Backward(dials) {
			if table.Action[next.slot] = (table.Action[next.slot] + 1) % next.actions; table.Action[next.slot] > 0 {
				break
			}
		}
	}
	return nil
}

// firstTable returns the table of first actions, the slots of it that can matter, and the number of ways to set those.
func (a *arena) firstTable(ctx context.Context) (table *mdp.Markov, dials []dial, policies int, err error) {
	var timeline *mdp.Timeline
	if a.in.Horizon > 0 {
		if timeline, err = a.timeline(); err != nil {
			return nil, nil, 0, err
		}
	}
	tooMany := fault.Input("there are more than %d policies to search: shorten the horizon, or defend against state, action and reward attacks alone", MaxSearched)
	small := *a
	small.memory = min(a.memory, 2e8)
	m, err := explore(ctx, newGame(&small, nil), a.in.StartStates())
	if errors.Is(err, errTooLarge) && a.memory > small.memory {
		err = tooMany
	}
	if err != nil {
		return nil, nil, 0, err
	}
	table, policies = mdp.NewMarkov(a.model, timeline), 1
	for _, n := range m.blocks[choosing].nodes {
		slot, _ := table.Slot(int(n.step), int(n.item))
		if _, labels := a.actions(n.step, n.item); table.Action[slot] == mdp.NoAction && len(labels) > 1 {
			if policies *= len(labels); policies > MaxSearched {
				return nil, nil, 0, tooMany
			}
			dials = append(dials, dial{slot, int32(len(labels))})
		}
		table.Action[slot] = 0
	}
	slices.SortFunc(dials, func(x, y dial) int { return x.slot - y.slot })
	return table, dials, policies, nil
}
