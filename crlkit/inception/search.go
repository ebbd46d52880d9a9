package inception

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/minimax"
	"github.com/crlkit/lab/internal/progress"
	"github.com/crlkit/lab/internal/stage"
)

// defaultWork is the work after which a search without a time limit stops.
const defaultWork = 500_000_000

var errSpent = errors.New("the search has done all the work allowed")

// search looks for the best fake. One ledger holds an actual fake, greedy wherever
// it is not pinned. The other bounds all the fakes that agree with its pins.
type search struct {
	*stage.Graph
	menu          menu
	actual, ideal ledger
	eps           mdp.Tolerance
	allowed       int

	best         []int32 // by slot: the place in the menu
	value, bound float64
	givenUp      float64 // the highest bound of a branch that was cut
	stages       []stage.Stage
}

// newSearch finds the stagewise fake and the first bound.
func newSearch(ctx context.Context, g *stage.Graph, settings Settings) (*search, error) {
	menu, err := newMenu(g, settings.Sets)
	if err != nil {
		return nil, err
	}
	s := &search{Graph: g, menu: menu, eps: settings.Eps, allowed: defaultWork, bound: math.Inf(1), givenUp: math.Inf(-1)}
	if settings.TimeLimit > 0 {
		s.allowed = math.MaxInt
	}
	s.actual = ledger{Graph: g, appraise: s.greedy, cost: s.cost}
	s.ideal = ledger{Graph: g, appraise: s.relaxed, cost: s.cost}
	if err := s.actual.fill(ctx, "stagewise fake"); err != nil {
		return nil, err
	}
	s.best, s.value = slices.Clone(s.actual.fake), s.actual.value()
	if err = s.ideal.fill(ctx, "bound"); err == nil {
		s.bound = s.ideal.value()
	}
	return s, err
}

// cost is roughly the nanoseconds that appraising a stage takes.
func (s *search) cost(st stage.Stage) int {
	fakes := len(s.menu[st.Cols])
	outcomes := int(s.Model.FirstOutcome[st.First+st.Rows*st.Cols] - s.Model.FirstOutcome[st.First])
	return 50 + 2*outcomes + fakes*(20+st.Rows*st.Cols) + (fakes-st.Cols)*20*st.Rows*st.Cols
}

func (s *search) fake() [][]int {
	columns := make([][]int, len(s.best))
	for st := range s.Stages {
		columns[st.Slot] = s.menu[st.Cols][s.best[st.Slot]]
	}
	return columns
}

// settled reports whether nothing worth having lies between the best value and a bound.
func (s *search) settled(bound float64) bool {
	gap := s.Shortfall(s.value, bound)
	return gap <= mdp.OptimalGap/10*math.Abs(bound) || s.Unit*gap <= s.eps.Of(s.Unit*bound)
}

func (s *search) run(ctx context.Context) error {
	if s.settled(s.bound) {
		return nil
	}
	s.actual.parents = parentsOf(s.Graph)
	s.ideal.parents = s.actual.parents
	s.stages = slices.Collect(s.Stages)
	err := s.climb(ctx)
	if err == nil {
		err = s.branch(ctx, len(s.stages)-1)
	}
	if err == nil {
		s.bound = max(s.value, s.givenUp)
	}
	return err
}

// try pins a fake in a ledger and returns a func that takes it back.
func (s *search) try(ctx context.Context, l *ledger, st stage.Stage, fake int32) (undo func(), err error) {
	mark, before := len(l.trail), l.pinned[st.Slot]
	undo = func() {
		l.undo(mark)
		l.pinned[st.Slot] = before
	}
	if s.actual.work+s.ideal.work > s.allowed {
		return undo, errSpent
	}
	progress.Send(ctx, progress.Report{Stage: "search", Value: s.UserValue(s.value), Bound: s.UserValue(s.bound)})
	l.pinned[st.Slot] = fake
	return undo, l.update(ctx, st)
}

// climb changes the fake of one stage at a time, and lets the earlier stages adapt,
// for as long as that helps. It goes forward, since early stages are cheap to try.
func (s *search) climb(ctx context.Context) error {
	l := &s.actual
	for improved := true; improved; {
		improved = false
		for _, st := range s.stages {
			if s.settled(s.bound) {
				return nil
			}
			for fake := range int32(len(s.menu[st.Cols])) {
				if fake == l.fake[st.Slot] || st.Step == 1 { // nothing comes before step 1, so greed is right
					continue
				}
				undo, err := s.try(ctx, l, st, fake)
				if err != nil {
					return err
				}
				if minimax.Difference(l.value(), s.value) <= 0 {
					undo()
					continue
				}
				for _, c := range l.trail {
					s.best[c.slot] = l.fake[c.slot]
				}
				s.value, l.trail, improved = l.value(), l.trail[:0], true
			}
		}
	}
	return nil
}

// branch tries the fakes of the stages from at down to the first. Later stages
// are all pinned by then, so this one's payoffs are exact.
func (s *search) branch(ctx context.Context, at int) error {
	l := &s.ideal
	if bound := l.value(); s.settled(bound) {
		s.givenUp = max(s.givenUp, bound)
		return nil
	}
	if at < 0 {
		s.value = l.value()
		copy(s.best, l.pinned)
		return nil
	}
	candidates, err := s.candidates(ctx, s.stages[at])
	if err != nil {
		return err
	}
	for _, candidate := range candidates {
		undo, err := s.try(ctx, l, s.stages[at], candidate.fake)
		if err == nil {
			err = s.branch(ctx, at-1)
		}
		if undo(); err != nil || s.settled(l.value()) {
			s.givenUp = max(s.givenUp, min(l.value(), s.bound))
			return err
		}
	}
	return nil
}

// candidates lists the fakes worth trying at a stage, the attacker's favourite first.
// Of those that look the same to the victim, only the best for the attacker matters.
func (s *search) candidates(ctx context.Context, st stage.Stage) ([]entry, error) {
	l := &s.ideal
	l.load(&l.worker, st)
	l.work += s.cost(st)
	var list []entry
	for fake, columns := range s.open(l, st) {
		e, err := worth(ctx, &l.worker, columns)
		if err != nil {
			return nil, err
		}
		if e.fake = fake; st.Step == 1 {
			e.low = 0 // no earlier choice of the victim's depends on it
		}
		list = append(list, e)
	}
	slices.SortStableFunc(list, func(a, b entry) int { return cmp.Or(cmp.Compare(a.low, b.low), cmp.Compare(b.top, a.top)) })
	list = slices.CompactFunc(list, func(a, b entry) bool { return a.low == b.low })
	slices.SortStableFunc(list, func(a, b entry) int { return cmp.Compare(b.top, a.top) })
	return list, nil
}
