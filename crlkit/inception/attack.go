package inception

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/crlkit/lab/crlkit/game"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/minimax"
	"github.com/crlkit/lab/internal/progress"
	"github.com/crlkit/lab/internal/stage"
)

// The methods of [Attack].
const (
	// Search improves on the stagewise fake by local search, then branch and bound.
	Search = "search"
	// Stagewise takes the best fake at each stage, going backward. It is polynomial,
	// but overlooks that a later fake can steer the victim's earlier choices.
	Stagewise = "stagewise"
)

// Settings tune [Attack]. The zero value, like nil, searches for the best pure fake.
type Settings struct {
	Method string
	// Sets lets a fake be any set of columns at each stage, not only one column.
	Sets bool
	// Radius is how far the victim thinks that each published reward may be from the truth.
	Radius float64
	// Eps is how much of the attacker's value the search may give up.
	Eps mdp.Tolerance
	// TimeLimit is how long the search may take. If it is 0, the search stops after a fixed
	// amount of work, of a few seconds, so that the answer is the same on every machine.
	TimeLimit time.Duration
}

// Result is the best fake found, and what comes of planting it. If the attack was
// stopped before it had a fake, the status is limit and the values are NaN.
type Result struct {
	Exploitation // its Belief is the fake
	Status       mdp.Status
	Method       string
	// Bound is proven: no fake of the kind searched gives the attacker more.
	Bound float64
	// Honest is what the attacker secures by publishing its true reward to the same victim.
	// It is NaN after an interrupt.
	Honest float64
	// Margin is the penalty that the fake reward puts on every column outside the fake.
	Margin  float64
	Seconds float64
	Notes   []string

	sets  bool
	graph *stage.Graph
}

// Gain is what the lie adds to the attacker's value. It is negative where the truth does better.
func (r *Result) Gain() float64 { return r.Attacker - r.Honest }

// Reward is the fake reward to publish: 0 for the columns of the fake, and
// otherwise −Margin. It is NaN at a stage that play cannot reach.
func (r *Result) Reward(step int, state, _, action2 string) float64 {
	if r.Belief == nil {
		return math.NaN()
	}
	g := r.Belief.game
	s, known := g.Model.States.Index(state)
	if !known {
		return math.NaN()
	}
	columns, err := r.Belief.columnsAt(step, s)
	if err != nil {
		return math.NaN()
	}
	return r.penalty(columns, slices.Index(g.Actions(2, s), action2))
}

func (r *Result) penalty(fake []int, column int) float64 {
	if slices.Contains(fake, column) {
		return 0
	}
	return -r.Margin
}

// Attack finds the belief that is best for the attacker to plant, among those with
// one column, or with Settings.Sets any set of columns, at each step and state.
//
// The answer is checked as the victim would meet it: the fake reward goes through
// [Rational], the belief through [Exploit], and the strategies through the evaluator.
// The status is optimal only where the bound proves it.
func Attack(ctx context.Context, problem game.Problem, settings *Settings) (*Result, error) {
	s := *cmp.Or(settings, &Settings{})
	shared := &mdp.Settings{Eps: s.Eps, TimeLimit: s.TimeLimit}
	g, err := stages(problem)
	if err = cmp.Or(err, shared.Check(), minimax.CheckRadius(s.Radius)); err != nil {
		return nil, err
	}
	r := &Result{Method: cmp.Or(s.Method, Search), Honest: math.NaN(), sets: s.Sets, graph: g}
	if r.Method != Search && r.Method != Stagewise {
		return nil, fault.Unknown("method", s.Method, []string{Search, Stagewise})
	}
	// Later rewards may each be off by the radius too, and the margin must outweigh them all.
	r.Margin = 1 + 4*s.Radius*float64(g.Timeline.Steps())
	r.Attacker, r.Victim, r.Secured = math.NaN(), math.NaN(), math.NaN()

	limited, cancel := shared.Limit(ctx)
	defer cancel()
	claim := mdp.Claim{Method: r.Method, Bound: math.Inf(1)}
	search, err := newSearch(limited, g, s)
	if err == nil && r.Method == Search {
		err = search.run(limited)
	}
	switch {
	case errors.Is(err, errSpent):
		claim.StopReason = "the work allowed by default is spent: give a time limit to search for longer, or a larger --eps"
	case errors.Is(limited.Err(), context.DeadlineExceeded):
		claim.StopReason = "the time limit was reached"
	case err != nil && limited.Err() == nil:
		return nil, err
	}
	claim.Stopped = err != nil || r.Method == Stagewise // a heuristic's gap is not due to rounding
	if search != nil {
		claim.Bound = search.bound
		if claim.Policy, err = r.plant(ctx, problem.Game, search.fake(), s.Radius); err != nil {
			return nil, err
		}
	}
	return r, r.certify(ctx, problem, claim, shared)
}

// plant plays out a fake, and then checks and compares it. After an interrupt it
// gets a moment for the first of these, and returns no policy if that is too short.
func (r *Result) plant(ctx context.Context, of *game.Game, fake [][]int, radius float64) (*mdp.Policy, error) {
	finishing, cancel := progress.Grace(ctx)
	defer cancel()
	faked, err := exploit(finishing, of, r.graph, &Belief{game: of, timeline: r.graph.Timeline, columns: fake})
	if errors.Is(err, context.Canceled) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	r.Exploitation = *faked
	if err := r.publish(ctx, radius); err != nil && ctx.Err() == nil {
		return nil, err
	}
	return game.Together(r.Reply, r.Strategy)
}

// publish shows the victim the truth, for comparison, and then the fake reward, as a check.
func (r *Result) publish(ctx context.Context, radius float64) error {
	of := r.Belief.game
	belief, err := rational(ctx, of, r.graph, radius, false, truthful(r.graph))
	if err != nil {
		return err
	}
	honest, err := exploit(ctx, of, r.graph, belief)
	if err != nil {
		return err
	}
	if r.Honest = honest.Attacker; r.sets && r.Method == Search && r.Gain() < 0 { // the truth's belief is a set too
		r.Exploitation = *honest
	}
	fake := r.Belief.columns
	planted, err := rational(ctx, of, r.graph, radius, false, func(st stage.Stage, rewards []float64) error {
		for cell := range rewards {
			rewards[cell] = r.penalty(fake[st.Slot], cell%st.Cols)
		}
		return nil
	})
	if err == nil && !slices.EqualFunc(planted.columns, fake, slices.Equal) {
		return errors.New("the fake reward does not plant the belief that it was made for: please report this")
	}
	return err
}

// certify takes both players' values, and the status, from the evaluator.
func (r *Result) certify(ctx context.Context, problem game.Problem, claim mdp.Claim, settings *mdp.Settings) error {
	if claim.Policy != nil {
		joint := problem.Joint(1)
		joint.Horizon = r.graph.Horizon
		e, err := mdp.Evaluate(context.WithoutCancel(ctx), joint, claim.Policy)
		if err != nil {
			return err
		}
		r.Victim = e.Value
	}
	certified, err := r.graph.Certify(ctx, claim, settings)
	if err != nil {
		return err
	}
	r.Status, r.Attacker, r.Bound, r.Seconds = certified.Status, certified.Value, certified.Bound, certified.Seconds
	r.Notes = certified.Notes
	if r.Method == Stagewise && r.Status == mdp.StatusLimit && claim.Policy != nil {
		r.Status = mdp.StatusUnverified
	}
	return nil
}
