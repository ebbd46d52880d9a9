package inception

import (
	"context"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/minimax"
	"github.com/crlkit/lab/internal/stage"
)

// worth returns the entry for one fake at a stage whose payoffs, in w.Q, are known exactly.
func worth(ctx context.Context, w *stage.Worker, columns []int) (entry, error) {
	believed := &w.Spare[0]
	believed.Select(&w.Q[victim], columns)
	secured, err := w.Victim(ctx, believed)
	if err != nil {
		return entry{}, err
	}
	gained, err := w.Attacker(ctx, &w.Q[attacker])
	return entry{low: secured, high: secured, top: gained}, err
}

// load puts a stage's payoffs in w.Q: the victim's at their lowest, and the attacker's at their highest.
func (l *ledger) load(w *stage.Worker, st stage.Stage) {
	l.Payoffs(&w.Q[victim], st, victim, l.low)
	l.Payoffs(&w.Q[attacker], st, attacker, l.top)
}

// open lists the fakes that a stage may still have, with their places in the menu.
func (s *search) open(l *ledger, st stage.Stage) iter.Seq2[int32, []int] {
	return func(yield func(int32, []int) bool) {
		pinned := l.pinned[st.Slot]
		for place, columns := range s.menu[st.Cols] {
			if (pinned == free || pinned == int32(place)) && !yield(int32(place), columns) {
				return
			}
		}
	}
}

// greedy takes the open fake that is best for the attacker here and now, the first of any that tie.
func (s *search) greedy(ctx context.Context, l *ledger, w *stage.Worker, st stage.Stage) (entry, error) {
	l.load(w, st)
	best := entry{fake: free}
	for place, columns := range s.open(l, st) {
		e, err := worth(ctx, w, columns)
		if err != nil {
			return e, err
		}
		if best.fake == free || minimax.Difference(e.top, best.top) > 0 {
			best, best.fake = e, place
		}
	}
	return best, nil
}

// relaxed covers every way of choosing the open fakes, here and later.
func (s *search) relaxed(ctx context.Context, l *ledger, w *stage.Worker, st stage.Stage) (entry, error) {
	l.load(w, st)
	highest := l.Payoffs(&w.Spare[1], st, victim, l.high)
	exact := slices.Equal(w.Q[victim].Data, highest.Data)
	all := entry{low: math.Inf(1), high: math.Inf(-1), top: math.Inf(-1)}
	for _, columns := range s.open(l, st) {
		var e entry
		var err error
		switch {
		case exact:
			e, err = worth(ctx, w, columns)
		case len(columns) == 1:
			e, err = l.relaxColumn(ctx, w, st, columns[0], all.top)
		default:
			e, err = l.relaxSet(ctx, w, st, columns)
		}
		if err != nil {
			return e, err
		}
		all.low, all.high, all.top = min(all.low, e.low), max(all.high, e.high), max(all.top, e.top)
	}
	return all, nil
}

// compare says whether the victim surely prefers cell a to cell b, and whether it surely
// likes it as much. Both keep clear of the tolerance for ties, so that the bound holds either way.
func (l *ledger) compare(w *stage.Worker, st stage.Stage, a, b int) (better, asGood bool) {
	if a == b {
		return false, true
	}
	rewards, lowest, highest := l.Rewards(st, victim), w.Q[victim].Data, w.Spare[1].Data
	size := max(math.Abs(lowest[a]), math.Abs(lowest[b]), math.Abs(highest[a]), math.Abs(highest[b]))
	tolerance := 2 * minimax.Tie * size
	lead := l.Lead(st, a, b, l.low, l.high).Add(rewards[a]).Add(-rewards[b]).Round()
	return lead > 2*tolerance, lead >= -tolerance/100
}

// relaxColumn bounds the fake j, not caring to get below a known top. A row is a
// possible reply unless another is surely better. If it is a reply, so are the rows
// that are surely as good, and the attacker gets at most its value against those.
func (l *ledger) relaxColumn(ctx context.Context, w *stage.Worker, st stage.Stage, j int, top float64) (entry, error) {
	lowest, highest, b := &w.Q[victim], &w.Spare[1], &w.Q[attacker]
	e := entry{low: math.Inf(-1), high: math.Inf(-1), top: top}
	for i := range st.Rows {
		e.low, e.high = max(e.low, lowest.At(i, j)), max(e.high, highest.At(i, j))
	}
	losses := &w.Spare[0] // the attacker's, against the replies
rows:
	for i := range st.Rows {
		if slices.Max(b.Row(i)) <= e.top || minimax.Difference(e.low, highest.At(i, j)) > 0 {
			continue
		}
		losses.Data = losses.Data[:0]
		for rival := range st.Rows {
			better, asGood := l.compare(w, st, rival*st.Cols+j, i*st.Cols+j)
			if better {
				continue rows
			}
			if asGood {
				losses.Data = append(losses.Data, b.Row(rival)...)
			}
		}
		losses.Resize(len(losses.Data)/st.Cols, st.Cols)
		floats.Scale(-1, losses.Data)
		loss, err := w.Value(ctx, losses)
		if err != nil {
			return e, err
		}
		e.top = max(e.top, -loss)
	}
	return e, nil
}

// relaxSet bounds a fake of several columns. The victim's replies are known only
// if what is uncertain adds the same to all the cells that it believes in.
func (l *ledger) relaxSet(ctx context.Context, w *stage.Worker, st stage.Stage, columns []int) (entry, error) {
	e, err := worth(ctx, w, columns)
	if err != nil {
		return e, err
	}
	w.Spare[0].Select(&w.Spare[1], columns)
	if e.high, err = w.Value(ctx, &w.Spare[0]); err != nil {
		return e, err
	}
	for i := range st.Rows {
		for _, j := range columns {
			cell := i*st.Cols + j
			if l.Lead(st, cell, columns[0], l.low, l.high).Total != -l.Lead(st, columns[0], cell, l.low, l.high).Total {
				e.top = slices.Max(w.Q[attacker].Data)
				return e, nil
			}
		}
	}
	return e, nil
}
