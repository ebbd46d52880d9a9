package modelio

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/files"
)

// Write saves a problem in the format that the path's extension names: .json, .csv, .npz, .drn
// or .mps, perhaps followed by .gz. What the problem leaves unstated stays so, except that
// MPS needs all of it. A format that cannot hold the model refuses it. A CSV file holds
// only the model, and the notes say what was left out.
func Write(ctx context.Context, path string, problem mdp.Problem) (notes []string, err error) {
	m := problem.Model
	if m == nil {
		return nil, fault.Input("the problem has no model: set Problem.Model")
	}
	ended, err := checkStated(problem)
	if err != nil {
		return nil, err
	}
	if err := m.Unreadable[mdp.RewardSignal]; err != nil && problem.Reward == "" && len(m.Signals) == 1 {
		return nil, err // or else the lone cost would be read back as the reward
	}
	var write func(io.Writer, mdp.Problem) error
	switch files.Ext(path) {
	case ".json":
		write = writeJSON
	case ".csv":
		problem, notes = withinCSV(problem, ended)
		write = writeCSV
	case ".npz":
		write = writeNPZ
	case ".drn":
		write = writeDRN
	case ".mps":
		write = writeMPS
	default:
		return nil, fault.Input("cannot tell the format of %s: end its name in .json, .csv, .npz, .drn or .mps", path)
	}
	if m.Episodes != nil && files.Ext(path) != ".json" {
		notes = append(notes, "the episodes were left out, so solving this file gives no intervals and keeps no margin: write .json to keep them")
	}
	for _, name := range slices.Sorted(maps.Keys(m.Unreadable)) {
		if name != mdp.RewardSignal {
			notes = append(notes, fmt.Sprintf("column %q was left out", name))
		}
	}
	if err := files.Write(ctx, path, func(out io.Writer) error { return write(out, problem) }); err != nil {
		return nil, err
	}
	return notes, nil
}

// checkStated checks a problem but for the parts that it leaves unstated. It returns the model with Until applied.
func checkStated(p mdp.Problem) (*mdp.Model, error) {
	m := p.Model
	if err := m.Check(); err != nil {
		return nil, err
	}
	if err := checkText(m); err != nil {
		return nil, err
	}
	if startIn(p).IsZero() {
		p.Start = mdp.From(m.States.Name(0))
	}
	if p.Discount == 0 && (p.Horizon == 0 || p.Normalize) {
		p.Discount = 0.5
	}
	if p.Horizon == 0 {
		p.Horizon = 1
	}
	if len(m.Signals) == 0 {
		p.Model = m.WithSignal(mdp.RewardSignal, m.Prob)
	}
	p.Reward = cmp.Or(p.Reward, p.Model.Signals[0])
	in, err := p.CompileWithoutReach()
	if err != nil {
		return nil, err
	}
	ended := *in.Model
	ended.Signals, ended.Amounts = m.Signals, ended.Amounts[:len(m.Signals)]
	return &ended, nil
}

func checkText(m *mdp.Model) error {
	for _, labels := range []*mdp.Labels{m.States, m.Actions, mdp.Named(m.Signals...), mdp.Named(slices.Sorted(maps.Keys(m.Tags))...)} {
		for i := range labels.Len() {
			if name := labels.Name(i); !utf8.ValidString(name) {
				return fault.Input("the label %q is not UTF-8 text: rename it", name)
			}
		}
	}
	return nil
}

// choice is one action of one state. Its outcomes are lo ≤ o < hi.
type choice struct{ step, state, action, lo, hi int }

func choices(m *mdp.Model) iter.Seq[choice] {
	return func(yield func(choice) bool) {
		for node := range len(m.FirstChoice) - 1 {
			step, state := m.NodeAt(node)
			for c := m.FirstChoice[node]; c < m.FirstChoice[node+1]; c++ {
				if lo, hi := m.Outcomes(int(c)); !yield(choice{step, state, int(m.Action[c]), lo, hi}) {
					return
				}
			}
		}
	}
}

// holdsSteps refuses a model, filled in by hand, in which a step takes an action away:
// in a file, a step's rows only replace and add actions.
func holdsSteps(m *mdp.Model) error {
	for _, at := range m.Stepped {
		lo, hi := m.Choices(0, int(at.State))
		from, to := m.Choices(int(at.Step), int(at.State))
		for c := lo; c < hi; c++ {
			if inPlace := from+c-lo < to && m.Action[from+c-lo] == m.Action[c]; !inPlace && !slices.Contains(m.Action[from:to], m.Action[c]) {
				return fault.Input("state %q lacks action %q only at step %d, which no file can say: give the action at each of the other steps",
					m.States.Name(int(at.State)), m.ActionName(c), at.Step)
			}
		}
	}
	return nil
}

// holdsMatrix refuses what a format with one probability for each state, action and next state cannot hold.
func holdsMatrix(format string, m *mdp.Model) error {
	if len(m.Stepped) > 0 {
		return fault.Input("%s cannot hold dynamics that depend on the step: write .json or .csv", format)
	}
	seenIn := make([]int, m.States.Len()) // the end of the last choice that led to a state
	for c := range choices(m) {
		for _, next := range m.Next[c.lo:c.hi] {
			if seenIn[next] == c.hi {
				return fault.Input("%s cannot hold random rewards or costs, and action %q of state %q has two outcomes that lead to %q: write .json or .csv",
					format, m.Actions.Name(c.action), m.States.Name(c.state), m.States.Name(int(next)))
			}
			seenIn[next] = c.hi
		}
	}
	return nil
}

// varies reports whether a signal differs among a choice's outcomes.
func (c choice) varies(amounts []float64) bool {
	return slices.ContainsFunc(amounts[c.lo:c.hi], func(x float64) bool { return x != amounts[c.lo] })
}

// isWord reports whether a name is safe in any format: ASCII letters, digits, underscores and the given marks.
func isWord(name, marks string) bool {
	return name != "" && !strings.ContainsFunc(name, func(c rune) bool {
		return (c < 'a' || c > 'z') && (c < 'A' || c > 'Z') && (c < '0' || c > '9') && c != '_' && !strings.ContainsRune(marks, c)
	})
}
