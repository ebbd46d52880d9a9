package modelio

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/files"
	"github.com/crlkit/lab/internal/ndarray"
	"github.com/crlkit/lab/internal/table"
)

// The usual names of arrays, in any letter case. The first of each is the one written.
var (
	transitionArrays = []string{"P", "tx_mat", "transitions", "transition", "T"}
	rewardArrays     = []string{"R", "r_mat", "rewards", "reward"}
	startArrays      = []string{"d_0", "d0", "start", "initial", "mu0", "p0"}
)

// statementArray holds, as JSON, what an archive written here says beyond its numbers.
const statementArray = "crlkit"

// npz reads a model from the arrays of an archive.
type npz struct {
	ctx     context.Context
	path    string
	arrays  []*ndarray.Array
	used    map[*ndarray.Array]bool
	stated  statement
	entries tensor
	rows    mdp.Rows
}

func readNPZ(ctx context.Context, file *files.File, o *Options) (mdp.Problem, error) {
	archive, err := ndarray.Open(file)
	if err != nil {
		return mdp.Problem{}, err
	}
	defer archive.Close()
	z := &npz{ctx: ctx, path: file.Path, arrays: archive.Arrays, used: map[*ndarray.Array]bool{}}
	for _, step := range []func(*Options) error{z.readStatement, z.readTransitions, z.readSignals} {
		if err := step(o); err != nil {
			return mdp.Problem{}, err
		}
	}
	m, err := z.rows.Build()
	if err != nil {
		return mdp.Problem{}, err
	}
	if err := z.readStart(m, o); err != nil {
		return mdp.Problem{}, err
	}
	problem, err := z.stated.problem(m)
	if err != nil {
		return mdp.Problem{}, fault.Input("%s: %w", z.path, err)
	}
	if absent := z.entries.states*z.entries.actions - len(m.Action); absent > 0 && z.stated.Version == 0 {
		note(m, "%d pairs of state and action have no probabilities, and are taken as not allowed", absent)
	}
	if unused := z.names(func(a *ndarray.Array) bool { return !z.used[a] }); len(unused) > 0 {
		note(m, "unused arrays: %s", strings.Join(unused, ", "))
	}
	return problem, nil
}

func (z *npz) names(keep func(*ndarray.Array) bool) (names []string) {
	for _, a := range z.arrays {
		if keep == nil || keep(a) {
			names = append(names, a.Name)
		}
	}
	return names
}

// find returns the array that the user named or, failing a name, the first with a usual one, or nil.
func (z *npz) find(named string, usual ...string) (*ndarray.Array, error) {
	if named != "" {
		usual = []string{named}
	}
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for _, name := range usual {
			if i := slices.IndexFunc(z.arrays, func(a *ndarray.Array) bool { return same(a.Name, name) }); i >= 0 {
				z.used[z.arrays[i]] = true
				return z.arrays[i], z.arrays[i].Err()
			}
		}
	}
	if named != "" {
		return nil, fault.Input("%s: %w", z.path, fault.Unknown("array", named, z.names(nil)))
	}
	return nil, nil
}

func (z *npz) readStatement(*Options) error {
	if array, err := z.find("", statementArray); array != nil {
		texts, err2 := array.Strings()
		if err = cmp.Or(err, err2); err != nil {
			return err
		}
		if err := json.Unmarshal([]byte(strings.Join(texts, "")), &z.stated, json.RejectUnknownMembers(true)); err != nil {
			return array.Errorf("%w", err)
		}
		return nil
	}
	discount, err := z.scalar("discount", "gamma")
	if err != nil {
		return err
	}
	horizon, err := z.scalar("horizon")
	if z.stated.Discount = discount; horizon != nil {
		if *horizon != math.Trunc(*horizon) || math.Abs(*horizon) > mdp.MaxHorizon {
			return fault.Input("%s: the horizon is %v: it must be a whole number from 1 to %d", z.path, *horizon, mdp.MaxHorizon)
		}
		z.stated.Horizon = new(int(*horizon))
	}
	return err
}

func (z *npz) scalar(usual ...string) (*float64, error) {
	array, err := z.find("", usual...)
	if array == nil || err != nil || array.Len() != 1 {
		delete(z.used, array)
		return nil, nil
	}
	numbers, err := array.Numbers(z.ctx)
	return &numbers[0], err
}

func (z *npz) readTransitions(o *Options) error {
	array, err := z.find(o.Transitions, transitionArrays...)
	if err != nil {
		return err
	} else if array == nil {
		return fault.Input("%s has no array P: choose the transitions among %q with --transition-array (Options.Transitions)", z.path, z.names(nil))
	}
	layout := strings.ToLower(strings.NewReplacer(",", "", " ", "", "[", "", "]", "").Replace(o.Layout))
	if layout == "" && (z.stated.Version > 0 || array.Name == "tx_mat") && len(array.Shape) == 3 && array.Shape[0] == array.Shape[2] {
		layout = "sas"
	}
	if z.entries, err = readTensor(z.ctx, array, layout); err != nil {
		return err
	}
	z.rows = z.entries.rows()
	z.rows.Rescale, z.rows.Where = table.Rescale, func(int) string { return fmt.Sprintf("%s, array %q", z.path, array.Name) }
	if z.rows.States, err = z.labels("state", z.entries.states); err != nil {
		return err
	}
	z.rows.Actions, err = z.labels("action", z.entries.actions)
	return err
}

// labels takes names from an array of text called "states" or "actions", and otherwise numbers from 0.
func (z *npz) labels(kind string, count int) (*mdp.Labels, error) {
	array, err := z.find("", kind+"s")
	if array == nil || err != nil || !array.IsText() || array.Len() != count {
		delete(z.used, array)
		return mdp.Numbered(count), nil
	}
	names, err := array.Strings()
	if err != nil {
		return nil, err
	}
	labels, err := distinct(kind, names)
	if err != nil {
		return nil, array.Errorf("%w", err)
	}
	return labels, nil
}

func (z *npz) readSignals(o *Options) error {
	type source struct{ signal, array string }
	var sources []source
	for k, name := range z.stated.Signals {
		sources = append(sources, source{name, signalArray(name, k)})
	}
	add := func(signal, array string) {
		sources = append(slices.DeleteFunc(sources, func(s source) bool { return s.signal == signal }), source{signal, array})
	}
	if rewards, err := z.find(o.Rewards, rewardArrays...); err != nil {
		return err
	} else if rewards != nil && (o.Rewards != "" || z.stated.Version == 0) {
		add(mdp.RewardSignal, rewards.Name)
	}
	for _, cost := range o.CostArrays {
		add(nameAndSource(cost))
	}
	for _, name := range o.Signals {
		if array, _ := z.find("", name); array != nil && !slices.ContainsFunc(sources, func(s source) bool { return strings.EqualFold(s.signal, name) }) {
			add(name, array.Name)
		}
	}
	for _, s := range sources {
		array, err := z.find(cmp.Or(s.array, "="))
		if err != nil {
			return err
		}
		amounts, err := z.entries.amounts(z.ctx, array, &z.rows)
		if err != nil {
			return err
		}
		z.rows.Signals, z.rows.Amounts = append(z.rows.Signals, s.signal), append(z.rows.Amounts, amounts)
	}
	return nil
}

func (z *npz) readStart(m *mdp.Model, o *Options) error {
	if z.stated.Version == 0 && !slices.Contains(m.Signals, mdp.RewardSignal) { // a lone cost must not be taken for the reward
		m.Unreadable = map[string]error{mdp.RewardSignal: fault.Input("%s has no array R: choose the rewards among %q with --reward-array (Options.Rewards)", z.path, z.names(nil))}
	}
	array, err := z.find(o.Start, startArrays...)
	if array == nil || err != nil {
		return err
	}
	if array.Len() != m.States.Len() && array.Len() != 1 {
		return array.Errorf("its shape is %v: a start needs a probability for each of the %d states", array.Shape, m.States.Len())
	}
	numbers, err := array.Numbers(z.ctx)
	if err != nil {
		return err
	}
	z.stated.Start, z.stated.UniformStart = nil, false
	if len(array.Shape) == 0 || len(numbers) < m.States.Len() {
		state := int(numbers[0])
		if float64(state) != numbers[0] || state < 0 || state >= m.States.Len() {
			return array.Errorf("there is no state %v: the %d states count from 0", numbers[0], m.States.Len())
		}
		m.Start = mdp.From(m.States.Name(state))
		return nil
	}
	var rescaled bool
	if m.Start, rescaled, err = startOf(m.States.All(), numbers); err != nil {
		return array.Errorf("the probabilities %w", err)
	} else if rescaled {
		note(m, "the start's rounded probabilities were rescaled to sum to 1")
	}
	return nil
}
