package modelio

import (
	"encoding/json/v2"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/ndarray"
)

// signalArray names the array of the k-th signal.
func signalArray(signal string, k int) string {
	if signal == mdp.RewardSignal {
		return rewardArrays[0]
	}
	reserved := slices.Concat(transitionArrays, rewardArrays, startArrays, []string{"states", "actions", statementArray})
	if !isWord(signal, "") || slices.ContainsFunc(reserved, func(name string) bool { return strings.EqualFold(name, signal) }) {
		return "signal-" + strconv.Itoa(k)
	}
	return signal
}

// writeNPZ writes P as [S, A, S], with a row of zeros where a state lacks an action.
func writeNPZ(out io.Writer, p mdp.Problem) error {
	m := p.Model
	states, actions := m.States.Len(), m.Actions.Len()
	if err := holdsNPZ(m); err != nil {
		return err
	}
	byPair := make([]choice, states*actions)
	for c := range choices(m) {
		byPair[c.state*actions+c.action] = c
	}
	w := ndarray.NewWriter(out)
	byTransition := func(name string, numbers []float64) {
		w.Rows(name, []int{states, actions, states}, func(pair int, row []float64) {
			for o := byPair[pair].lo; o < byPair[pair].hi; o++ {
				row[m.Next[o]] = numbers[o]
			}
		})
	}
	byTransition(transitionArrays[0], m.Prob)
	for k, amounts := range m.Amounts {
		name := signalArray(m.Signals[k], k)
		if slices.ContainsFunc(byPair, func(c choice) bool { return c.varies(amounts) }) {
			byTransition(name, amounts)
			continue
		}
		w.Rows(name, []int{states, actions}, func(state int, row []float64) {
			for action, c := range byPair[state*actions:][:actions] {
				if c.lo < c.hi {
					row[action] = amounts[c.lo]
				}
			}
		})
	}
	stated := statementOf(p)
	if start := stated.Start; len(start) > 0 {
		stated.Start = nil
		w.Rows(startArrays[0], []int{states}, func(_ int, row []float64) {
			for state := range row {
				row[state] = start[m.States.Name(state)]
			}
		})
	}
	text, err := json.Marshal(stated, json.Deterministic(true))
	if err != nil {
		return err
	}
	w.Strings("states", m.States.All()...)
	w.Strings("actions", m.Actions.All()...)
	w.Strings(statementArray, string(text))
	return w.Close()
}

func holdsNPZ(m *mdp.Model) error {
	states, actions := float64(m.States.Len()), float64(m.Actions.Len())
	if actions == 0 || states*actions*states > ndarray.MaxElements || states*actions > maxTensorPairs || len(m.Next) > maxTensorEntries {
		return fault.Input(".npz cannot hold %.0f states and %.0f actions as a dense array of 1 to %d elements: write .json, .csv or .drn", states, actions, ndarray.MaxElements)
	}
	for _, name := range slices.Concat(m.States.All(), m.Actions.All()) {
		if strings.Contains(name, "\x00") {
			return fault.Input(".npz cannot hold the NUL in the label %q: rename it, or write .json", name)
		}
	}
	return holdsMatrix(".npz", m)
}
