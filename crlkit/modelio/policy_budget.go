package modelio

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/table"
)

// mostListed is the most situations for which a policy that tracks one budget is saved as rules, and not as bands.
const mostListed = 100_000

var errTooLongToList = errors.New("too many situations to list")

// rationed is a rule that fails once it has acted so many times.
type rationed struct {
	mdp.Rule
	acts int
}

func (r *rationed) Act(at mdp.Situation, actions []mdp.Weight) ([]mdp.Weight, error) {
	if r.acts--; r.acts < 0 {
		return nil, errTooLongToList
	}
	return r.Rule.Act(at, actions)
}

// budgetHead says how a policy counts its budget.
type budgetHead struct {
	Signal    string  `json:"signal"`
	Lower     bool    `json:"lower"`
	Discount  float64 `json:"discount"`
	Unit      float64 `json:"unit"`
	Whole     bool    `json:"whole"`
	Ticks     int64   `json:"ticks"`
	Grain     int64   `json:"grain"`
	Generous  bool    `json:"generous"`
	HalfLife  int     `json:"half_life,omitzero"`
	Absorbing bool    `json:"absorbing,omitzero"`
	// Tail, if set, is by state the action played from the last step of the bands on.
	// Unconstrained, if set, replaces it on the paths that then have enough, or whose budget is no longer tracked.
	Tail          map[string]string `json:"tail,omitempty"`
	Unconstrained map[string]string `json:"unconstrained,omitempty"`
}

// mixturePart is one of the policies in bands that a mixture draws from.
type mixturePart struct {
	Probability float64     `json:"probability"`
	Budget      *budgetHead `json:"budget"`
	Bands       bandReader  `json:"bands,omitzero"`
}

// mixtureReader adds each part of a mixture to a draft as it is read.
type mixtureReader struct{ draft *draft }

func (r *mixtureReader) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	d := r.draft
	return eachItem(decoder, "a list of policies in bands", func(int) error {
		part := mixturePart{Bands: bandReader{d.addBands}}
		if err := json.UnmarshalDecode(decoder, &part); err != nil {
			return err
		}
		if !(part.Probability > 0) {
			return fmt.Errorf(`a "probability" in "mixture" is %v: it must be above 0`, part.Probability)
		}
		if err := d.readBudget(part.Budget); err != nil {
			return err
		}
		d.parts, d.partWeights, d.slots = append(d.parts, d.banded), append(d.partWeights, part.Probability), nil
		return nil
	})
}

// readMixture makes the policy of the parts that have been read.
func (d *draft) readMixture(doc policyDocument) (err error) {
	if doc.Budget != nil || d.slots != nil || len(d.table.Rows) > 0 {
		return errors.New(`a policy with a "mixture" must have no "budget", "bands" or "rules" outside it`)
	}
	if d.rescaled, err = table.Rescale(d.partWeights); err != nil {
		return fmt.Errorf(`the probabilities in "mixture" %w`, err)
	}
	d.banded = mdp.MixPolicies(d.parts, d.partWeights)
	return nil
}

// bandRow is what a policy plays in a state at a step, by what is left of its budget. A terminal state has no actions.
type bandRow struct {
	Step     int      `json:"step"`
	State    string   `json:"state"`
	Need     int64    `json:"need"`
	Enough   int64    `json:"enough"`
	Cheapest string   `json:"cheapest,omitempty"`
	Ample    string   `json:"ample,omitempty"`
	From     []int64  `json:"from,omitempty"`
	Actions  []string `json:"actions,omitempty"`
}

// bandReader hands over rows as they are read.
type bandReader struct{ add func(bandRow) error }

func (r *bandReader) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	return eachItem(d, "a list of bands", func(int) error {
		var row bandRow
		if err := json.UnmarshalDecode(d, &row); err != nil {
			return err
		}
		return r.add(row)
	})
}

// splitTail returns the rule if it is in bands, with the tables that continue it, if any.
func splitTail(rule mdp.Rule) (*mdp.Budgeted, mdp.Continued) {
	var continued mdp.Continued
	if c, ok := rule.(*mdp.Continued); ok {
		rule, continued = c.Head, *c
	}
	b, _ := rule.(*mdp.Budgeted)
	return b, continued
}

// isBanded reports whether a rule is in bands, or is a mixture of such rules.
func isBanded(rule mdp.Rule) bool {
	hasNoBands := func(rule mdp.Rule) bool {
		b, _ := splitTail(rule)
		return b == nil
	}
	if mixture, ok := rule.(*mdp.RuleMixture); ok {
		return !slices.ContainsFunc(mixture.Rules, hasNoBands)
	}
	return !hasNoBands(rule)
}

// writeBanded writes a rule that isBanded.
func writeBanded(out io.Writer, rule mdp.Rule) error {
	document := policyDocument{Format: policyFormat, Version: Version}
	mixture, ok := rule.(*mdp.RuleMixture)
	if !ok {
		return writeBands(out, rule, func(head *budgetHead) any {
			document.Budget = head
			return document
		})
	}
	if err := openObject(out, document, "mixture"); err != nil {
		return err
	}
	for i, part := range mixture.Rules {
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		if err := writeBands(out, part, func(head *budgetHead) any { return mixturePart{Probability: mixture.Weights[i], Budget: head} }); err != nil {
			return err
		}
	}
	return closeObject(out)
}

// nameActions returns a stationary table's actions by state, or nil if there is no table.
func nameActions(m *mdp.Model, actions *mdp.Markov) map[string]string {
	if actions == nil {
		return nil
	}
	names := map[string]string{}
	for state, position := range actions.Action {
		if lo, hi := m.Choices(0, state); lo < hi {
			names[m.States.Name(state)] = m.ActionName(lo + int(position))
		}
	}
	return names
}

// writeBands writes the object that wrapHead returns, with the rule's bands as its last member.
func writeBands(out io.Writer, rule mdp.Rule, wrapHead func(*budgetHead) any) error {
	b, continued := splitTail(rule)
	m := b.Model
	head := &budgetHead{
		Signal: m.Signals[b.Signal], Lower: b.Sign < 0, Discount: b.Discount, Unit: b.Unit, Whole: b.Whole, Ticks: b.Budget,
		Grain: b.Grain, Generous: b.Generous, HalfLife: b.HalfLife, Absorbing: b.Absorbing,
		Tail: nameActions(m, continued.Tail), Unconstrained: nameActions(m, continued.Unconstrained),
	}
	if err := openObject(out, wrapHead(head), "bands"); err != nil {
		return err
	}
	separator := "\n  "
	for step := 1; step <= b.Timeline.Steps(); step++ {
		states, first := b.Timeline.At(step)
		for i, state := range states {
			slot := first + i
			row := bandRow{Step: step, State: m.States.Name(int(state)), Need: b.Need[slot], Enough: b.Enough[slot]}
			if lo, hi := m.Choices(step, int(state)); lo < hi {
				row.Cheapest, row.Ample = m.ActionName(lo+int(b.Cheapest[slot])), m.ActionName(lo+int(b.Ample[slot]))
				var actions []int32
				row.From, actions = b.BandsAt(step, slot)
				for _, position := range actions {
					row.Actions = append(row.Actions, m.ActionName(lo+int(position)))
				}
			}
			fmt.Fprint(out, separator)
			if err := json.MarshalWrite(out, row); err != nil {
				return err
			}
			separator = ",\n  "
		}
	}
	return closeObject(out)
}

// slotDraft is a bandRow in indices.
type slotDraft struct {
	mdp.StepState
	need, enough int64
	from         []int64
	actions      []int32 // the cheapest, the ample one, and then those of the bands
}

// addBands passes over a state that the model lacks.
func (d *draft) addBands(row bandRow) error {
	const most = 2 * mdp.MaxTicks
	state, known := d.model.States.Index(row.State)
	switch ticks := append([]int64{row.Need, row.Enough}, row.From...); {
	case row.Step < 1 || row.Step > mdp.MaxHorizon:
		return fmt.Errorf("the step is %d: it must be from 1 to %d", row.Step, mdp.MaxHorizon)
	case row.Need > row.Enough || !slices.IsSorted(row.From) || len(row.From) != len(row.Actions) || slices.Min(ticks) < -most || slices.Max(ticks) > most:
		return fmt.Errorf(`state %q: "need" must not exceed "enough", and "from" must rise, with one of "actions" for each, all within ±2⁶¹`, row.State)
	case !known:
		return nil
	}
	slot := slotDraft{mdp.StepState{Step: int32(row.Step), State: int32(state)}, row.Need, row.Enough, nil, []int32{mdp.NoAction, mdp.NoAction}}
	if lo, hi := d.model.Choices(row.Step, state); lo < hi {
		slot.from, slot.actions = row.From, nil
		for _, action := range append([]string{row.Cheapest, row.Ample}, row.Actions...) {
			position, err := d.model.FindAction(row.Step, state, action)
			if err != nil {
				return err
			}
			slot.actions = append(slot.actions, int32(position))
		}
	}
	d.slots = append(d.slots, slot)
	return nil
}

// readBudget makes the rule of the bands that have been added.
func (d *draft) readBudget(head *budgetHead) error {
	if head == nil || len(d.slots) == 0 || len(d.table.Rows) > 0 {
		return errors.New(`a policy in bands needs "budget", "bands" for states of this model, and no "rules"`)
	}
	signal, err := d.model.FindSignal(head.Signal)
	if err != nil {
		return fmt.Errorf("the policy remembers a cost that the model lacks: %w", err)
	}
	if !(head.Unit > 0 && head.Discount > 0 && head.Discount <= 1) || head.Grain < 1 || max(head.Grain, head.Ticks) > 2*mdp.MaxTicks || head.Ticks < -mdp.MaxTicks {
		return errors.New(`"budget" needs a "unit" above 0, a "discount" in (0, 1], a "grain" from 1 to 2⁶¹, and "ticks" within ±2⁶⁰`)
	}
	if head.HalfLife < 0 || head.HalfLife > 0 && head.Grain&(head.Grain-1) != 0 {
		return fmt.Errorf(`"half_life" is %d and "grain" is %d: a half-life must be above 0, and needs a power of two`, head.HalfLife, head.Grain)
	}
	b := &mdp.Budgeted{
		Signal: signal, Sign: 1, Unit: head.Unit, Whole: head.Whole, Model: d.model,
		Discount: head.Discount, Budget: head.Ticks, Grain: head.Grain, Generous: head.Generous, Dense: true,
		HalfLife: head.HalfLife, Absorbing: head.Absorbing,
	}
	if head.Lower {
		b.Sign = -1
	}
	slices.SortFunc(d.slots, func(a, b slotDraft) int { return cmp.Or(cmp.Compare(a.Step, b.Step), cmp.Compare(a.State, b.State)) })
	var layers [][]int32
	for i, slot := range d.slots {
		if int(slot.Step) > len(layers)+1 || i > 0 && slot.StepState == d.slots[i-1].StepState {
			return fmt.Errorf(`"bands" must skip no step and list no state twice, but does at step %d`, slot.Step)
		}
		if int(slot.Step) > len(layers) {
			layers, b.Bands = append(layers, nil), append(b.Bands, mdp.Bands{First: []int32{0}})
		}
		bands := &b.Bands[slot.Step-1]
		bands.From, bands.Action = append(bands.From, slot.from...), append(bands.Action, slot.actions[2:]...)
		bands.First, layers[slot.Step-1] = append(bands.First, int32(len(bands.From))), append(layers[slot.Step-1], slot.State)
		b.Need, b.Enough = append(b.Need, slot.need), append(b.Enough, slot.enough)
		b.Cheapest, b.Ample = append(b.Cheapest, slot.actions[0]), append(b.Ample, slot.actions[1])
	}
	b.Timeline = mdp.NewTimeline(layers)
	if d.banded = b.Policy(d.model, 1); head.Tail == nil {
		return nil
	}
	tail, err := d.readTail("tail", head.Tail)
	if err != nil {
		return err
	}
	d.banded = d.banded.Continue(d.model, len(layers)-1, tail)
	if head.Unconstrained != nil {
		d.banded.Rule.(*mdp.Continued).Unconstrained, err = d.readTail("unconstrained", head.Unconstrained)
	}
	return err
}

// readTail makes the table of the named member, which continues the bands that have been added.
func (d *draft) readTail(member string, actions map[string]string) (*mdp.Markov, error) {
	tail, err := mdp.PolicyOf(d.model, func(state string) string { return actions[state] })
	if err != nil {
		return nil, fmt.Errorf("%q: %w", member, err)
	}
	if !tail.IsMarkov() || d.slots[len(d.slots)-1].Step < 2 {
		return nil, fmt.Errorf("%q needs a model that is the same at every step, and bands for two steps or more", member)
	}
	return tail.Rule.(*mdp.Markov), nil
}
