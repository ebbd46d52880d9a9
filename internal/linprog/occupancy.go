package linprog

import (
	"cmp"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
)

// mostColumns refuses a program that no general solver would finish.
const mostColumns = 50_000_000

// Stop is the Choice of a column that stands for staying for ever where nothing accrues.
const Stop = -1

// An Occupancy is the linear program over the expected discounted number of
// times that each choice is made. Its optimum is the problem's, in the
// problem's own sense and units.
//
// Row i is constraint i. The rows after those balance the flow through each
// state, at each step if there is a horizon, that is reachable and not terminal.
type Occupancy struct {
	Program
	Instance *mdp.Instance
	Balances []mdp.StepState // by row, after the constraints; Step is 0 without a horizon
	Visits   []Visit         // by column
}

// A Visit is what a column counts: a choice of Instance.Model, or Stop.
type Visit struct {
	mdp.StepState
	Choice int
}

// OccupancyOf returns the program of a problem whose constraints are all on expectations.
func OccupancyOf(problem mdp.Problem) (*Occupancy, error) {
	if problem.HasPathConstraints() || problem.HasReachConstraints() || problem.Deterministic && len(problem.Constraints) > 0 {
		return nil, fault.Input("only expectation constraints on a randomised policy make a linear program: leave out the others, and --deterministic")
	}
	in, err := problem.Compile()
	if err != nil {
		return nil, err
	}
	b := builder{Occupancy: &Occupancy{Instance: in}, rows: map[mdp.StepState]int{}}
	b.Maximize = !problem.Minimize
	for _, c := range problem.Constraints {
		if c.Lower {
			b.AddRow(AtLeast(c.Budget))
		} else {
			b.AddRow(AtMost(c.Budget))
		}
	}
	for _, start := range in.Start {
		if row, ok := b.balance(min(in.Horizon, 1), start.Index); ok {
			b.Rows[row] = Exactly(start.Probability)
		}
	}
	for i := 0; i < len(b.Balances); i++ { // adding a column may add rows
		at := b.Balances[i]
		for choice, end := in.Model.Choices(int(at.Step), int(at.State)); choice < end; choice++ {
			b.addChoice(at, choice)
		}
		if len(b.Columns) > mostColumns {
			return nil, fault.Input("the linear program has more than %d columns: shorten the horizon", mostColumns)
		}
	}
	if in.Horizon == 0 && in.Discount == 1 && in.Target == nil {
		b.addStops()
	}
	return b.Occupancy, nil
}

type builder struct {
	*Occupancy
	rows map[mdp.StepState]int
}

// balance returns the row of a state at a step, adding it if it is new.
// There is none where the episode is over. In a shortest path problem, a terminal state
// outside the target has a row without outflow, which forbids its inflow.
func (b *builder) balance(step, state int) (int, bool) {
	in := b.Instance
	if lo, hi := in.Model.Choices(step, state); lo == hi && (in.Target == nil || in.Target[state]) || step > in.Horizon {
		return 0, false
	}
	at := mdp.StepState{Step: int32(step), State: int32(state)}
	if _, known := b.rows[at]; !known {
		b.rows[at], b.Balances = b.AddRow(Exactly(0)), append(b.Balances, at)
	}
	return b.rows[at], true
}

func (b *builder) addChoice(at mdp.StepState, choice int) {
	in, m := b.Instance, b.Instance.Model
	entries := []Entry{{b.rows[at], 1}}
	for i, limit := range in.Limits {
		entries = append(entries, Entry{i, in.Unit * in.Means(limit.Signal)[choice]})
	}
	for o, end := m.Outcomes(choice); o < end; o++ {
		if row, ok := b.balance(int(at.Step)+min(in.Horizon, 1), int(m.Next[o])); ok {
			entries = append(entries, Entry{row, -in.Discount * m.Prob[o]})
		}
	}
	b.AddColumn(in.Unit*in.Means(in.Reward)[choice], merged(entries)...)
	b.Visits = append(b.Visits, Visit{at, choice})
}

// merged sorts entries by row, sums those that share one, and drops zeros.
func merged(entries []Entry) []Entry {
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Row, b.Row) })
	kept := entries[:1]
	for _, e := range entries[1:] {
		if last := &kept[len(kept)-1]; last.Row == e.Row {
			last.Value += e.Value
		} else {
			kept = append(kept, e)
		}
	}
	return slices.DeleteFunc(kept, func(e Entry) bool { return e.Value == 0 })
}

// addStops lets flow end at each state from which some policy accrues nothing
// ever again. A choice is idle if nothing accrues on it and it leads only to
// such states.
func (b *builder) addStops() {
	constraints := len(b.Instance.Limits)
	idle := make([]bool, len(b.Columns))
	idleAt := make([]int, len(b.Rows))    // how many of a row's choices are still idle
	leadsTo := make([][]int, len(b.Rows)) // the idle columns that enter a row
	for j, column := range b.Columns {
		if column.Objective != 0 || len(column.Entries) > 0 && column.Entries[0].Row < constraints {
			continue
		}
		idle[j] = true
		idleAt[b.rows[b.Visits[j].StepState]]++
		for _, e := range column.Entries {
			leadsTo[e.Row] = append(leadsTo[e.Row], j)
		}
	}
	var busy []int
	for row := constraints; row < len(b.Rows); row++ {
		if idleAt[row] == 0 {
			busy = append(busy, row)
		}
	}
	for i := 0; i < len(busy); i++ {
		for _, j := range leadsTo[busy[i]] {
			if from := b.rows[b.Visits[j].StepState]; idle[j] {
				idle[j] = false
				if idleAt[from]--; idleAt[from] == 0 {
					busy = append(busy, from)
				}
			}
		}
	}
	for i, at := range b.Balances {
		if idleAt[constraints+i] > 0 {
			b.AddColumn(0, Entry{constraints + i, 1})
			b.Visits = append(b.Visits, Visit{at, Stop})
		}
	}
}
