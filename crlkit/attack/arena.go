package attack

import (
	"maps"
	"math"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/plan"
	"github.com/crlkit/lab/internal/bellman"
	"github.com/crlkit/lab/internal/fault"
)

// arena is a problem and a threat, checked and in indices.
// Both sides maximise: the victim's reward is the instance's.
type arena struct {
	*grants
	in     *mdp.Instance
	model  *mdp.Model
	limit  int32
	sensor [][]mdp.Weight // by state; nil if the victim sees the truth
	memory int64          // the bytes that a solver may use

	gains     []float64 // the attacker's reward by outcome; nil in a zero-sum game
	meanGains []float64 // the same by choice
	victimQ   bellman.Sweep
}

func newArena(problem mdp.Problem, threat Threat, s mdp.Settings) (*arena, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	in, err := problem.Compile()
	if err == nil && problem.Horizon == 0 && in.Discount == 1 {
		in, err = endingSurely(in, threat)
	}
	switch {
	case err != nil:
		return nil, err
	case threat.MaxManipulations < 0 || threat.MaxManipulations > math.MaxInt32:
		return nil, fault.Input("the limit on manipulations is %d: it must be from 1 to %d, or 0 for none", threat.MaxManipulations, math.MaxInt32)
	}
	a := &arena{in: in, model: in.Model, limit: int32(threat.MaxManipulations), memory: s.MemoryLimit}
	if a.grants, err = compilePowers(in, threat); err != nil {
		return nil, err
	}
	if a.sensor, err = compileSensor(in.Model, threat.Sensor); err != nil {
		return nil, err
	}
	if a.gains, err = compileGains(in, threat); err != nil {
		return nil, err
	}
	a.victimQ = bellman.Sweep{Graph: bellman.Graph(in.Model.Transitions), Reward: plan.Reward(in), Discount: in.Discount}
	if a.gains != nil {
		a.meanGains = in.Model.WithSignal(in.Model.Signals[0], a.gains).Means(0)
	}
	return a, nil
}

// endingSurely gives a problem of total reward a horizon that no attack can reach, if there is one.
func endingSurely(in *mdp.Instance, threat Threat) (*mdp.Instance, error) {
	depth, cycle := bellman.Graph(in.Model.Transitions).Depth(nil)
	if cycle >= 0 || slices.ContainsFunc(threat.Powers, func(p Power) bool { return p.Surface == State }) {
		return nil, fault.Input("an attacker may keep an episode from ending, so total reward needs an acyclic model and no state attack: give --horizon H or a discount below 1")
	}
	// A victim that is shown an early state at a late step must still see all that follows it.
	bounded := in.Problem
	bounded.Horizon = max(2*depth, 1)
	return bounded.Compile()
}

// unarmed returns the arena with an attacker who can do nothing.
func (a *arena) unarmed() *arena {
	peace := *a
	peace.grants, peace.limit = &grants{}, 0
	return &peace
}

func compileSensor(m *mdp.Model, sensor func(string) map[string]float64) ([][]mdp.Weight, error) {
	if sensor == nil {
		return nil, nil
	}
	byState := make([][]mdp.Weight, m.States.Len())
	terminals := m.Terminals()
	for state := range byState {
		if _, terminal := slices.BinarySearch(terminals, state); terminal {
			continue
		}
		name := m.States.Name(state)
		seen := sensor(name)
		var sum float64
		for _, label := range slices.Sorted(maps.Keys(seen)) {
			observation, err := m.States.Find("observation", label)
			if err != nil {
				return nil, fault.Input("the sensor in state %q: %w", name, err)
			}
			if sum += math.Abs(seen[label]); seen[label] > 0 {
				byState[state] = append(byState[state], mdp.Weight{Index: observation, Probability: seen[label]})
			} else if seen[label] != 0 {
				sum = math.NaN()
			}
		}
		if !(math.Abs(sum-1) <= 1e-9) {
			return nil, fault.Input("the sensor in state %q gives %v: its probabilities must be at least 0 and sum to 1", name, seen)
		}
		for i := range byState[state] {
			byState[state][i].Probability /= sum
		}
	}
	return byState, nil
}

func compileGains(in *mdp.Instance, threat Threat) (gains []float64, err error) {
	m := in.Model
	switch {
	case threat.Reward != "" && threat.RewardFunc != nil:
		return nil, fault.Input("the attacker has two rewards: set Threat.Reward or Threat.RewardFunc, not both")
	case threat.Reward != "":
		signal, err := m.FindSignal(threat.Reward)
		if err != nil {
			return nil, fault.Input("the attacker's reward: %w", err)
		}
		gains = m.Amounts[signal]
	case threat.RewardFunc != nil:
		if gains, err = tabulateGains(in, threat.RewardFunc); err != nil {
			return nil, err
		}
	}
	if slices.EqualFunc(gains, m.Amounts[in.Reward], func(gain, reward float64) bool { return gain == -in.Sign*reward }) {
		return nil, nil
	}
	return gains, nil
}

func tabulateGains(in *mdp.Instance, g func(state, action string, reward float64) float64) ([]float64, error) {
	m := in.Model
	gains := make([]float64, len(m.Next))
	for node := range len(m.FirstChoice) - 1 {
		_, state := m.NodeAt(node)
		name := m.States.Name(state)
		for choice := int(m.FirstChoice[node]); choice < int(m.FirstChoice[node+1]); choice++ {
			for o, hi := m.Outcomes(choice); o < hi; o++ {
				if gains[o] = g(name, m.ActionName(choice), m.Amounts[in.Reward][o]); !(math.Abs(gains[o]) <= 1e100) {
					return nil, fault.Input("the attacker's reward in state %q, action %q is %v: it must be at most 1e100 in size", name, m.ActionName(choice), gains[o])
				}
			}
		}
	}
	return gains, nil
}

// actions returns the first choice of a state at a step, and the labels of its actions.
func (a *arena) actions(step, state int32) (first int32, labels []int32) {
	lo, hi := a.model.Choices(int(step), int(state))
	return int32(lo), a.model.Action[lo:hi]
}

// ended reports whether the episode is over in a state at a step.
func (a *arena) ended(step, state int32) bool {
	_, labels := a.actions(step, state)
	return len(labels) == 0 || a.in.Horizon > 0 && int(step) > a.in.Horizon
}

// position returns the place of a label among a state's actions, or −1.
func position(labels []int32, label int32) int32 {
	if int(label) < len(labels) && labels[label] == label {
		return label
	}
	return int32(slices.Index(labels, label))
}

// timeline returns pairs of step and state that include all that the victim can be in or be shown.
func (a *arena) timeline() (*mdp.Timeline, error) {
	if a.state.used() || a.observation.used() || a.sensor != nil {
		return mdp.FullTimeline(a.in.Horizon, a.model.States.Len())
	}
	return a.in.Timeline()
}
