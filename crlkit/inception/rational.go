package inception

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/game"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/minimax"
	"github.com/crlkit/lab/internal/stage"
)

// Reward is a reward that the attacker publishes as its own.
type Reward func(step int, state, action1, action2 string) float64

// Rational returns what a rational victim believes on seeing a published reward,
// or the true one if that is nil, when the truth may be off by radius in each entry.
//
// Going backward, it keeps at each stage the columns that iterated strict dominance
// leaves, as [game.Matrix.Dominance] does. What the attacker expects from later
// stages is known only as an interval, and a column goes only if it is beaten
// wherever in their intervals those values lie.
func Rational(ctx context.Context, problem game.Problem, published Reward, radius float64) (*Belief, error) {
	g, err := stages(problem)
	if err = cmp.Or(err, minimax.CheckRadius(radius)); err != nil {
		return nil, err
	}
	if published == nil {
		return rational(ctx, problem.Game, g, radius, false, truthful(g))
	}
	return rational(ctx, problem.Game, g, radius, true, func(st stage.Stage, rewards []float64) error {
		state := g.Model.States.Name(st.State)
		for cell := range rewards {
			action1, action2 := problem.Game.Actions(1, st.State)[cell/st.Cols], problem.Game.Actions(2, st.State)[cell%st.Cols]
			rewards[cell] = published(st.Step, state, action1, action2)
			if finite := math.Abs(rewards[cell]) <= 1e100; !finite {
				return fault.Input("the published reward is %v in state %q for %q and %q: give a finite number", rewards[cell], state, action1, action2)
			}
		}
		return nil
	})
}

// publisher writes the published reward of each cell of a stage.
type publisher func(st stage.Stage, rewards []float64) error

func truthful(g *stage.Graph) publisher {
	return func(st stage.Stage, rewards []float64) error {
		copy(rewards, g.Rewards(st, attacker))
		return nil
	}
}

func rational(ctx context.Context, of *game.Game, g *stage.Graph, radius float64, serial bool, publish publisher) (*Belief, error) {
	belief := &Belief{game: of, timeline: g.Timeline, columns: make([][]int, g.Timeline.Slots())}
	secured, low, high := g.Values(), g.Values(), g.Values()
	err := g.Backward(ctx, "belief", serial, func(w *stage.Worker, st stage.Stage) error {
		a, b := g.Payoffs(&w.Q[victim], st, victim, secured), &w.Q[attacker]
		b.Resize(st.Rows, st.Cols)
		if err := publish(st, b.Data); err != nil {
			return err
		}
		worst, best := g.Backup(&w.Spare[0], st, b.Data, low), g.Backup(&w.Spare[1], st, b.Data, high)
		payoffs, lead := b, func(rival, own int) minimax.Sum { return g.Lead(st, rival, own, low, high) }
		if slices.Equal(worst.Data, best.Data) { // the future is certain, and already in the payoffs
			payoffs, lead = best, nil
		}
		alive, err := w.Eliminate(ctx, a, payoffs, radius, lead)
		if err != nil {
			return err
		}
		belief.columns[st.Slot] = alive[attacker]
		least, most := expects(worst, best, alive)
		low[st.Slot], high[st.Slot] = least-radius, most+radius
		b.Select(a, alive[attacker])
		secured[st.Slot], err = w.Value(ctx, b)
		return err
	})
	if err != nil {
		return nil, err
	}
	return belief, nil
}

// expects bounds what a rational attacker expects of a stage: no less than some
// column secures against the surviving rows, and no more than the best surviving cell.
func expects(worst, best *minimax.Matrix, alive [2][]int) (least, most float64) {
	least, most = math.Inf(-1), math.Inf(-1)
	for _, j := range alive[attacker] {
		secures := math.Inf(1)
		for _, i := range alive[victim] {
			secures, most = min(secures, worst.At(i, j)), max(most, best.At(i, j))
		}
		least = max(least, secures)
	}
	return least, most
}
