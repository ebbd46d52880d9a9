package fptas

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/linear"
	"github.com/crlkit/lab/internal/parallel"
	"github.com/crlkit/lab/internal/sparse"
)

// tail is a Markov policy that minimises a weighted sum of the axes' expectations: a Lagrangian plan.
// From any history on it is both a real way to finish and a bound on every other.
type tail struct {
	weights []float64 // by axis; the value's is 1, or 0 in a proof of infeasibility
	action  []int32   // by slot
	totals  []float64 // by slot, then axis
	doubt   float64   // the most by which another policy's weighted sum can be less
	used    int64     // the task's work when it last helped
}

func (l *tail) at(slot int) []float64 { return l.totals[slot*len(l.weights):][:len(l.weights)] }

// score returns the least weighted sum of any policy from a slot on, but for doubt.
func (l *tail) score(slot int) float64 {
	if slot == over {
		return 0
	}
	return floats.Dot(l.weights, l.at(slot))
}

// tails plans tails, and keeps those that have helped most recently.
type tails struct {
	*task
	kept     []*tail
	capacity int
	slots    int
	planner  *plan.Planner // without a horizon
	reward   []float64
	means    [][]float64 // by axis, then choice
}

func newTails(ctx context.Context, t *task) (*tails, error) {
	s := &tails{task: t, slots: t.in.Model.States.Len(), reward: make([]float64, len(t.in.Model.Action))}
	for _, a := range t.axes {
		s.means = append(s.means, t.in.Means(a.signal))
	}
	var err error
	if t.timeline != nil {
		s.slots = t.timeline.Slots()
	} else {
		s.planner, err = plan.NewPlanner(ctx, t.in)
	}
	s.capacity = min(24+12*len(t.axes), int(t.memory/3/s.bytesEach()))
	return s, err
}

func (s *tails) bytesEach() int64 { return int64(s.slots) * int64(4+8*len(s.axes)) }

// unit returns the weights that look at one axis alone.
func (s *tails) unit(axis int) []float64 {
	weights := make([]float64, len(s.axes))
	weights[axis] = 1
	return weights
}

// add plans the tail of some weights, unless it is there. It returns its index, which an older tail may have had.
func (s *tails) add(ctx context.Context, weights []float64) (index int, fresh bool, err error) {
	if i := slices.IndexFunc(s.kept, func(l *tail) bool { return slices.Equal(l.weights, weights) }); i >= 0 {
		return i, false, nil
	}
	if s.capacity < len(s.axes)+1 {
		return 0, false, errMemory
	}
	l := &tail{weights: weights, totals: make([]float64, s.slots*len(weights))}
	clear(s.reward)
	for i, weight := range weights {
		floats.AddScaled(s.reward, -weight*s.axes[i].scale, s.means[i])
	}
	if s.timeline != nil {
		err = s.planBackward(ctx, l)
	} else {
		err = s.planForever(ctx, l)
	}
	if err != nil {
		return 0, false, err
	}
	l.used = s.work
	if len(s.kept) < s.capacity {
		s.kept = append(s.kept, l)
		return len(s.kept) - 1, true, nil
	}
	index = slices.Index(s.kept, slices.MinFunc(s.kept, func(a, b *tail) int { return cmp.Compare(a.used, b.used) }))
	s.kept[index] = l
	return index, true, nil
}

// passWork is the work of one pass over every outcome of every slot.
func (s *tails) passWork() int64 {
	m := s.in.Model
	return int64(s.slots) * int64(8+len(m.Next)/max(1, len(m.FirstChoice)-1))
}

func (s *tails) planBackward(ctx context.Context, l *tail) error {
	m, d := s.in.Model, len(s.axes)
	table := mdp.NewMarkov(m, s.timeline)
	l.action = table.Action
	after := make([]float64, d*m.States.Len()) // by axis, then state
	_, err := plan.Backward(ctx, s.in, table, s.reward, func(step int, _ []float64) {
		states, first := s.timeline.At(step)
		parallel.Ranges(len(states), 1<<11, func(_, lo, hi int) {
			for i := lo; i < hi; i++ {
				if action := l.action[first+i]; action != mdp.NoAction {
					choice := int(m.FirstChoice[m.Node(step, int(states[i]))] + action)
					from, to := m.Outcomes(choice)
					for k, totals := 0, l.at(first+i); k < d; k++ {
						future := sparse.Dot(m.Next[from:to], m.Prob[from:to], after[k*m.States.Len():])
						totals[k] = s.axes[k].scale*s.means[k][choice] + s.in.Discount*future
					}
				}
			}
		})
		for i, state := range states {
			for k, total := range l.at(first + i) {
				after[k*m.States.Len()+int(state)] = total
			}
		}
	})
	s.work += s.passWork()
	return err
}

func (s *tails) planForever(ctx context.Context, l *tail) error {
	m := s.in.Model
	found, err := s.planner.Plan(ctx, s.reward)
	if err != nil {
		return err
	}
	l.action = found.Table.Action
	var moves linear.Matrix
	moves.Reset()
	for state, action := range l.action {
		leak := 1.0
		if action != mdp.NoAction {
			leak -= s.in.Discount
			for o, hi := m.Outcomes(int(m.FirstChoice[state] + action)); o < hi; o++ {
				moves.Add(m.Next[o], s.in.Discount*m.Prob[o])
			}
		}
		moves.EndRow(leak)
	}
	solver, amounts, totals := linear.NewSolver(&moves, s.in.Discount), make([]float64, s.slots), make([]float64, s.slots)
	predecessors := moves.Digraph().Reverse(s.slots)
	for k := range s.axes {
		for state, action := range l.action {
			if action != mdp.NoAction {
				amounts[state] = s.axes[k].scale * s.means[k][m.FirstChoice[state]+action]
			}
		}
		clear(totals)
		if err := solver.Solve(ctx, amounts, totals, 0); err != nil {
			return err
		}
		// A total that is exactly 0 must not be taken for a violated budget of 0.
		for state, accrues := range predecessors.Reached(func(state int) bool { return amounts[state] != 0 }) {
			if accrues {
				l.at(state)[k] = totals[state]
			}
		}
	}
	l.doubt = max(0, found.Bound+s.startScore(l))
	s.work += 40 * s.passWork()
	return nil
}

// spare returns how far the weighted budgets exceed a tail's score, which no policy can undercut.
func (t *task) spare(l *tail, score float64, budget func(*axis) float64) float64 {
	spare := l.doubt - score
	for i := 1; i < len(t.axes); i++ {
		spare += l.weights[i] * (budget(&t.axes[i]) + t.axes[i].noise)
	}
	return spare
}

// ceiling returns the most value that a tail's score leaves to a policy within the budgets.
func (t *task) ceiling(l *tail, score float64, budget func(*axis) float64) float64 {
	switch spare := t.spare(l, score, budget); {
	case l.weights[0] > 0:
		return spare
	case spare < 0:
		return math.Inf(-1)
	}
	return math.Inf(1)
}

// startScore is a tail's score from the start.
func (t *task) startScore(l *tail) float64 {
	var score float64
	for _, start := range t.in.Start {
		score += start.Probability * l.score(t.slot(1, start.Index))
	}
	return score
}

// get is add for a caller that keeps no columns.
func (s *tails) get(ctx context.Context, weights []float64) (*tail, error) {
	j, _, err := s.add(ctx, weights)
	if err != nil {
		return nil, err
	}
	return s.kept[j], nil
}

// recent returns up to n of the kept tails that say something of every policy's totals, the last to help first.
func (s *tails) recent(n int) []*tail {
	recent := slices.DeleteFunc(slices.Clone(s.kept), func(l *tail) bool { return !s.linear() && l.weights[0] == 0 })
	slices.SortStableFunc(recent, func(a, b *tail) int { return cmp.Compare(b.used, a.used) })
	return recent[:min(n, len(recent))]
}

// fallbacks returns the tails for a policy to follow off its path: those that helped last, and the one of least cost.
func (t *task) fallbacks(ctx context.Context) []*tail {
	fallbacks := t.tails.recent(3)
	if l, err := t.tails.get(ctx, t.tails.allCosts()); err == nil {
		fallbacks = append(fallbacks, l)
	}
	return fallbacks
}

// allCosts returns the weights that add up the costs, and leave out the value.
func (s *tails) allCosts() []float64 {
	return append([]float64{0}, slices.Repeat([]float64{1}, len(s.axes)-1)...)
}
