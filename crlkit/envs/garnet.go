package envs

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/parallel"
)

// mostGarnetNumbers keeps a Garnet under about 8 GB.
const mostGarnetNumbers = 1e9

// GarnetConfig describes a Garnet.
type GarnetConfig struct {
	States   int // 100 if 0
	Actions  int // for each state; 4 if 0
	Outcomes int // for each action; 5, or States if that is fewer, if 0
	Costs    int // named "cost1", "cost2" and so on
	Seed     uint64
}

// Garnet is a random model, started uniformly. Each action leads to distinct
// states chosen uniformly, with probabilities uniform on the simplex, and has a
// reward and costs that are each uniform on [0, 1).
func Garnet(config GarnetConfig) *mdp.Model {
	states, actions := cmp.Or(config.States, 100), cmp.Or(config.Actions, 4)
	branching := cmp.Or(config.Outcomes, min(5, states))
	switch {
	case min(states, actions, branching) < 1 || config.Costs < 0 || branching > states:
		return mdp.Broken(fault.Input("a Garnet of %d states, %d actions, %d outcomes and %d costs: give no negative count, and no more outcomes than states",
			states, actions, branching, config.Costs))
	case float64(states)*float64(actions)*float64(branching)*(float64(config.Costs)+3) > mostGarnetNumbers:
		return mdp.Broken(fault.Input("the Garnet would hold more than %g numbers: ask for a smaller one", mostGarnetNumbers))
	}
	choices := states * actions
	m := &mdp.Model{
		Name: "garnet", States: mdp.Numbered(states), Actions: mdp.Numbered(actions), Start: mdp.Uniform(),
		Signals: []string{mdp.RewardSignal}, Action: make([]int32, choices),
		FirstChoice: multiples(actions, states), FirstOutcome: multiples(branching, choices),
		Next: make([]int32, choices*branching), Prob: make([]float64, choices*branching),
	}
	for k := range config.Costs {
		m.Signals = append(m.Signals, fmt.Sprint("cost", k+1))
	}
	for range m.Signals {
		m.Amounts = append(m.Amounts, make([]float64, len(m.Next)))
	}
	parallel.Ranges(choices, 1<<12, func(piece, lo, hi int) {
		// Each signal has a stream of its own, so that asking for more costs changes nothing else.
		stream := func(k int) *rand.Rand {
			return rand.New(rand.NewPCG(config.Seed, (uint64(k)<<32+uint64(piece)+1)*0x9e3779b97f4a7c15))
		}
		rng := stream(0)
		for c := lo; c < hi; c++ {
			m.Action[c] = int32(c % actions)
			drawDistinct(m.Next[c*branching:][:branching], states, rng)
			drawSimplex(m.Prob[c*branching:][:branching], rng)
		}
		for k, amounts := range m.Amounts {
			rng := stream(k + 1)
			for c := lo; c < hi; c++ {
				amount := rng.Float64()
				for o := range branching {
					amounts[c*branching+o] = amount
				}
			}
		}
	})
	if err := m.Check(); err != nil {
		return mdp.Broken(err)
	}
	return m
}

// multiples returns 0, step, …, n × step.
func multiples(step, n int) []int32 {
	values := make([]int32, n+1)
	for i := range values {
		values[i] = int32(i * step)
	}
	return values
}

// drawDistinct fills chosen with a sorted uniform sample from [0, n), by Floyd's method.
func drawDistinct(chosen []int32, n int, rng *rand.Rand) {
	for i := range chosen {
		top := int32(n - len(chosen) + i)
		pick := rng.Int32N(top + 1)
		at, taken := slices.BinarySearch(chosen[:i], pick)
		if taken {
			at, pick = i, top
		}
		copy(chosen[at+1:i+1], chosen[at:i])
		chosen[at] = pick
	}
}

func drawSimplex(weights []float64, rng *rand.Rand) {
	sum := 0.0
	for i := range weights {
		weights[i] = max(rng.ExpFloat64(), 1e-12) // an outcome must be possible
		sum += weights[i]
	}
	for i := range weights {
		weights[i] /= sum
	}
}
