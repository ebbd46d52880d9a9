package mdp

import (
	"context"
	"math"
	"slices"

	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/linear"
	"github.com/crlkit/lab/internal/parallel"
	"github.com/crlkit/lab/internal/sparse"
)

// chain is the Markov chain of the situations that a policy reaches.
type chain struct {
	in         *Instance
	situations []Situation
	start      []Weight      // over situations
	moves      linear.Matrix // discounted probabilities, one entry for each outcome of each choice played
	solver     *linear.Solver
	firstPlay  []int32  // situation i plays plays[firstPlay[i]:firstPlay[i+1]]
	plays      []Weight // over choices
}

func (w *walker) chain(ctx context.Context, start []Weight) (*chain, error) {
	states := w.in.Model.States.Len()
	c := &chain{in: w.in, start: make([]Weight, 0, len(start)), firstPlay: make([]int32, 1, states+1), plays: make([]Weight, 0, states)}
	c.moves.First, c.moves.Leak = make([]int32, 1, states+1), make([]float64, 0, states)
	c.solver = linear.NewSolver(&c.moves, w.in.Discount)
	w.begin(start, func(_, _ int, p float64) { c.start = append(c.start, Weight{len(c.start), p}) })
	var err error
	if w.markov != nil && w.after(1) == 1 && len(start) == states {
		err = c.list(w)
	} else {
		err = c.search(ctx, w, start)
	}
	if err == nil && w.in.Discount == 1 && w.in.Horizon == 0 {
		err = c.endIdleClasses()
	}
	return c, err
}

// play records the choices made in the next situation, and returns them by position.
func (c *chain) play(w *walker, at Situation) (first int, actions []Weight, err error) {
	first, actions, err = w.act(at)
	var sum float64
	for _, a := range actions {
		sum += a.Probability
	}
	for i := range actions {
		actions[i].Probability /= sum
		c.plays = append(c.plays, Weight{first + actions[i].Index, actions[i].Probability})
	}
	leak := 1 - c.in.Discount
	if len(actions) == 0 {
		leak = 1
	}
	c.moves.Leak = append(c.moves.Leak, leak)
	c.firstPlay = append(c.firstPlay, int32(len(c.plays)))
	return first, actions, err
}

// search builds the chain by following the policy from the start.
func (c *chain) search(ctx context.Context, w *walker, start []Weight) (err error) {
	m := c.in.Model
	c.situations, err = w.search(ctx, start, func(at Situation, reach func(state, memory int) int32) error {
		first, actions, err := c.play(w, at)
		for _, a := range actions {
			for o, hi := m.Outcomes(first + a.Index); o < hi; o++ {
				c.moves.Add(reach(int(m.Next[o]), w.update(at, a.Index, o)), c.in.Discount*a.Probability*m.Prob[o])
			}
		}
		c.moves.First = append(c.moves.First, int32(len(c.moves.Column)))
		return err
	})
	return err
}

// list builds the chain where the situations are just the states, so that its rows can be copied on all cores.
func (c *chain) list(w *walker) error {
	m, size := c.in.Model, int32(0)
	c.situations = make([]Situation, m.States.Len())
	for state := range c.situations {
		c.situations[state] = Situation{Step: 1, State: state}
		if _, _, err := c.play(w, c.situations[state]); err != nil {
			return err
		}
	}
	copies := make([]sparse.Copy, 0, len(c.plays))
	for state := range c.situations {
		for _, play := range c.played(state) {
			copies = append(copies, sparse.Copy{Row: int32(play.Index), Into: size, Scale: c.in.Discount * play.Probability})
			size += m.FirstOutcome[play.Index+1] - m.FirstOutcome[play.Index]
		}
		c.moves.First = append(c.moves.First, size)
	}
	c.moves.Column, c.moves.Entry = make([]int32, size), make([]float64, size)
	outcomes := sparse.Rows{First: m.FirstOutcome, Column: m.Next, Entry: m.Prob}
	parallel.Ranges(len(copies), 1<<13, func(_, lo, hi int) { outcomes.CopyRows(copies[lo:hi], c.moves.Rows) })
	return nil
}

func (c *chain) played(situation int) []Weight {
	return c.plays[c.firstPlay[situation]:c.firstPlay[situation+1]]
}

// endIdleClasses ends the episode wherever the policy stays for ever and nothing accrues.
func (c *chain) endIdleClasses() error {
	signals := []int{c.in.Reward}
	for _, limit := range c.in.Limits {
		signals = append(signals, limit.Signal)
	}
	for _, class := range c.moves.ClosedClasses() {
		for _, i := range class {
			for _, signal := range signals {
				means := c.in.Means(signal)
				if slices.ContainsFunc(c.played(int(i)), func(play Weight) bool { return means[play.Index] != 0 }) {
					return fault.Input("the policy may return for ever to state %q, where %s accrues, so its total is not finite: give a discount below 1 or a horizon",
						c.in.Model.States.Name(c.situations[i].State), c.in.Model.Signals[signal])
				}
			}
			clear(c.moves.Entry[c.moves.First[i]:c.moves.First[i+1]])
			c.moves.Leak[i] = 1
		}
	}
	return nil
}

// values solves for the instance's value from each situation.
func (c *chain) values(ctx context.Context) ([]float64, error) {
	rewards, _ := c.getAmounts(c.in.Reward, c.in.Sign)
	values := make([]float64, len(rewards))
	return values, linear.ExplainSingular(c.solver.Solve(ctx, rewards, values, 0))
}

// getEntering returns the start distribution by situation.
func (c *chain) getEntering() []float64 {
	entering := make([]float64, len(c.situations))
	for _, s := range c.start {
		entering[s.Index] = s.Probability
	}
	return entering
}

// visit tells count how often, discounted, each choice is made.
func (c *chain) visit(ctx context.Context, count func(choice int, times float64)) error {
	visits := make([]float64, len(c.situations))
	if err := c.solver.SolveTransposed(ctx, c.getEntering(), visits, 0); err != nil {
		return linear.ExplainSingular(err)
	}
	for i, times := range visits {
		for _, play := range c.played(i) {
			count(play.Index, max(times, 0)*play.Probability)
		}
	}
	return nil
}

// spread turns a guess by state, which may be nil, into one by situation.
func (c *chain) spread(byState []float64) []float64 {
	x := make([]float64, len(c.situations))
	for i := 0; i < len(x) && byState != nil; i++ {
		x[i] = byState[c.situations[i].State]
	}
	return x
}

func (c *chain) worstTotal(ctx context.Context, limit Limit) (measure, error) {
	totals, err := c.worstTotals(ctx, limit)
	if err != nil {
		return measure{}, err
	}
	worst := math.Inf(-1)
	for _, s := range c.start {
		worst = max(worst, totals[s.Index])
	}
	return measure{worst, worst - min(16*epsilon/(1-c.in.Discount), maxRounding)*math.Abs(worst)}, nil
}

// worstTotals plans, from each situation, for an adversary who picks every outcome and, under an anytime limit, when to stop.
func (c *chain) worstTotals(ctx context.Context, limit Limit) ([]float64, error) {
	m, end := c.in.Model, int32(len(c.situations))
	g := bellman.Graph{FirstChoice: []int32{0}, FirstOutcome: []int32{0}}
	var costs []float64
	offer := func(next int32, cost float64) {
		g.Next, g.Prob, costs = append(g.Next, next), append(g.Prob, 1), append(costs, cost)
		g.FirstOutcome = append(g.FirstOutcome, int32(len(costs)))
	}
	for i := range c.situations {
		entry := c.moves.First[i]
		for _, play := range c.played(i) {
			for o, hi := m.Outcomes(play.Index); o < hi; o, entry = o+1, entry+1 {
				cost := limit.Sign * m.Amounts[limit.Signal][o]
				offer(c.moves.Column[entry], cost)
				if limit.Kind.IsAnytime() {
					offer(end, cost)
				}
			}
		}
		g.FirstChoice = append(g.FirstChoice, int32(len(costs)))
	}
	g.FirstChoice = append(g.FirstChoice, int32(len(costs)))

	adversary := bellman.NewPlanner(g, c.in.Discount, nil)
	err := adversary.Solve(ctx, costs, nil)
	return adversary.Value, err
}
