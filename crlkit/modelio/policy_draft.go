package modelio

import (
	"fmt"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/table"
)

// rule is what a file says to do in one situation.
type rule struct {
	Step    int      `json:"step"`
	State   string   `json:"state"`
	Memory  int      `json:"memory"`
	Actions shares   `json:"actions"`
	Updates []update `json:"updates"`
}

// shares is a distribution over labels.
type shares struct {
	labels        []string
	probabilities []float64
}

type update struct {
	Action  string    `json:"action"`
	Next    string    `json:"next"`
	Amounts []float64 `json:"amounts"`
	Memory  int       `json:"memory"`
}

// draft gathers a file's rules into a policy for a model.
type draft struct {
	listedRule
	model     *mdp.Model
	steps     int
	memory    bool
	rescaled  bool
	stepsOf   map[int][]int          // by state: the steps at which its actions are not the usual ones
	inherited map[mdp.Situation]bool // the rows that restate a rule for any step
	amountsIn int                    // the length of each update's amounts, or 0 if none has any

	slots  []slotDraft // of a policy in bands
	banded *mdp.Policy
	// The policies in bands of a mixture, and their probabilities.
	parts       []*mdp.Policy
	partWeights []float64
}

func newDraft(m *mdp.Model) *draft {
	d := &draft{model: m, stepsOf: map[int][]int{}}
	d.table = mdp.Controller{Steps: mdp.MaxHorizon, Starts: map[int][]mdp.Weight{}, Rows: map[mdp.Situation]mdp.ControllerRow{}}
	d.inherited = map[mdp.Situation]bool{}
	for _, at := range m.Stepped {
		d.stepsOf[int(at.State)] = append(d.stepsOf[int(at.State)], int(at.Step))
	}
	return d
}

// add records a rule. Rules for terminal states are of no use, but a table made elsewhere often has them.
func (d *draft) add(state int, r rule) error {
	at := mdp.Situation{Step: r.Step, State: state, Memory: r.Memory}
	if lo, hi := d.model.Choices(r.Step, state); lo == hi && (r.Step != anyStep || d.stepsOf[state] == nil) {
		return nil
	}
	if _, listed := d.table.Rows[at]; listed && !d.inherited[at] {
		return fmt.Errorf("state %q has two rules for the same step and memory: keep one", r.State)
	}
	rescaled, err := table.Rescale(r.Actions.probabilities)
	if err != nil {
		return fmt.Errorf("the probabilities in state %q %w", r.State, err)
	}
	d.rescaled, d.steps = d.rescaled || rescaled, max(d.steps, r.Step)
	d.memory = d.memory || r.Memory != 0 || r.Updates != nil
	delete(d.inherited, at)
	d.table.Rows[at], err = d.resolve(at, r)
	if r.Step != anyStep {
		return err
	}
	// An action's position may change with the step, so the rule is restated at each such step.
	for _, at.Step = range d.stepsOf[state] {
		row, misfit := d.resolve(at, r)
		if misfit == nil {
			err = nil
		}
		if _, listed := d.table.Rows[at]; !listed {
			d.table.Rows[at], d.inherited[at], d.steps = row, true, max(d.steps, at.Step)
		}
	}
	return err
}

// resolve turns a rule's labels into positions.
func (d *draft) resolve(at mdp.Situation, r rule) (row mdp.ControllerRow, err error) {
	for i, action := range r.Actions.labels {
		if p := r.Actions.probabilities[i]; p > 0 {
			position, err := d.position(at, action, i)
			if err != nil {
				return mdp.ControllerRow{}, err
			}
			row.Actions = append(row.Actions, mdp.Weight{Index: position, Probability: p})
		}
	}
	slices.SortFunc(row.Actions, func(a, b mdp.Weight) int { return a.Index - b.Index })
	for i := 1; i < len(row.Actions); i++ {
		if twice := row.Actions[i].Index; twice == row.Actions[i-1].Index {
			return mdp.ControllerRow{}, fmt.Errorf("state %q lists action %q twice: keep one", r.State, d.model.ActionNames(at.Step, at.State)[twice])
		}
	}
	if r.Updates != nil {
		row.Updates = make([]mdp.ControllerUpdate, 0, len(r.Updates))
	}
	for _, u := range r.Updates {
		position, err := d.model.FindAction(at.Step, at.State, u.Action)
		if err != nil {
			return mdp.ControllerRow{}, err
		}
		if d.amountsIn == 0 {
			d.amountsIn = len(u.Amounts)
		} else if len(u.Amounts) > 0 && len(u.Amounts) != d.amountsIn {
			return mdp.ControllerRow{}, errAmounts
		}
		if next, known := d.model.States.Index(u.Next); known {
			row.Updates = append(row.Updates, mdp.ControllerUpdate{Action: position, Next: next, Amounts: u.Amounts, Memory: u.Memory})
		}
	}
	return row, nil
}

// position finds an action, at once if it is at the place guessed, as in a table that lists them all in order.
func (d *draft) position(at mdp.Situation, action string, guess int) (int, error) {
	if lo, hi := d.model.Choices(at.Step, at.State); lo+guess < hi && d.model.ActionName(lo+guess) == action {
		return guess, nil
	}
	return d.model.FindAction(at.Step, at.State, action)
}

// policy returns a Markov table where one can say the same.
func (d *draft) policy() *mdp.Policy {
	if d.banded != nil {
		return d.banded
	}
	timeline, ok := d.timeline()
	if d.memory || !ok {
		return &mdp.Policy{Model: d.model, Rule: &d.listedRule, Steps: d.steps}
	}
	markov := mdp.NewMarkov(d.model, timeline)
	var weights []float64
	for at, row := range d.table.Rows {
		slot, _ := markov.Slot(at.Step, at.State)
		if len(row.Actions) == 1 {
			markov.Action[slot] = int32(row.Actions[0].Index)
		} else if len(row.Actions) > 1 {
			weights = append(weights[:0], make([]float64, row.Actions[len(row.Actions)-1].Index+1)...)
			for _, w := range row.Actions {
				weights[w.Index] = w.Probability
			}
			markov.Set(slot, weights)
		}
	}
	return markov.Policy(d.model)
}

// timeline returns the pairs that the rules cover, or nil if they are all for any step.
// It reports false if there are rules of both kinds, or at only a few of very many steps.
func (d *draft) timeline() (*mdp.Timeline, bool) {
	if d.steps == 0 {
		return nil, true
	} else if d.steps > 1000*len(d.table.Rows) {
		return nil, false
	}
	layers := make([][]int32, d.steps)
	for at, row := range d.table.Rows {
		if at.Step != anyStep {
			layers[at.Step-1] = append(layers[at.Step-1], int32(at.State))
		} else if len(row.Actions) > 0 {
			return nil, false
		} else {
			delete(d.table.Rows, at)
		}
	}
	for _, layer := range layers {
		slices.Sort(layer)
	}
	return mdp.NewTimeline(layers), true
}

// listedRule runs rules as a file lists them.
type listedRule struct {
	table   mdp.Controller
	signals []int // the model's index of each signal in the updates' amounts
}

func (l *listedRule) Start(state int) []mdp.Weight {
	if _, listed := l.table.Starts[state]; !listed {
		state = anyOne
	}
	if len(l.table.Starts) == 0 {
		return []mdp.Weight{{Index: 0, Probability: 1}}
	}
	return l.table.Start(state)
}

func (l *listedRule) listed(at mdp.Situation) mdp.Situation {
	if _, listed := l.table.Rows[at]; !listed {
		at.Step = anyStep
	}
	return at
}

func (l *listedRule) Act(at mdp.Situation, actions []mdp.Weight) ([]mdp.Weight, error) {
	return l.table.Act(l.listed(at), actions)
}

func (l *listedRule) Update(at mdp.Situation, move mdp.Move) int {
	if at = l.listed(at); l.table.Rows[at].Updates == nil {
		return at.Memory
	}
	amounts := make([]float64, len(l.signals))
	for k, signal := range l.signals {
		amounts[k] = move.Amounts[signal]
	}
	move.Amounts = amounts
	return l.table.Update(at, move)
}
