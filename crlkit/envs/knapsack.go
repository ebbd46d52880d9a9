package envs

import (
	"fmt"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
)

// Knapsack offers items one at a time, in the states "item1", "item2" and so on, and ends in "done".
// The action "skip" does nothing, and "take" earns the item's profit and costs its "weight".
// With several lists of weights the costs are "weight1", "weight2" and so on.
//
// At discount 1, under mdp.Anytime("weight").AtMost(capacity), it is the 0/1 knapsack problem.
func Knapsack(profits []float64, weights ...[]float64) *mdp.Model {
	n := len(profits)
	if n == 0 || len(weights) == 0 {
		return mdp.Broken(fault.Input("a knapsack needs profits and at least one list of weights"))
	}
	m := &mdp.Model{
		Name: "knapsack", Actions: mdp.Named("skip", "take"), Signals: []string{mdp.RewardSignal}, Start: mdp.From("item1"),
		FirstChoice: append(multiples(2, n), int32(2*n)), FirstOutcome: multiples(1, 2*n),
		States: mdp.Computed(n+1, func(item int) string {
			if item == n {
				return "done"
			}
			return fmt.Sprint("item", item+1)
		}),
	}
	for item := range int32(n) {
		m.Action, m.Next, m.Prob = append(m.Action, 0, 1), append(m.Next, item+1, item+1), append(m.Prob, 1, 1)
	}
	for k, list := range append([][]float64{profits}, weights...) {
		if len(list) != n {
			return mdp.Broken(fault.Input("the knapsack has %d profits and a list of %d weights: give one of each for every item", n, len(list)))
		}
		amounts := make([]float64, 2*n)
		for item, amount := range list {
			amounts[2*item+1] = amount
		}
		if m.Amounts = append(m.Amounts, amounts); k > 0 {
			m.Signals = append(m.Signals, fmt.Sprint("weight", k))
		}
	}
	if len(weights) == 1 {
		m.Signals[1] = "weight"
	}
	if err := m.Check(); err != nil {
		return mdp.Broken(err)
	}
	return m
}
