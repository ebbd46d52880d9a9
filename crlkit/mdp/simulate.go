package mdp

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/crlkit/lab/internal/fault"
)

// maxSimulated is the most steps that one simulation keeps, over all its episodes.
const maxSimulated = 50_000_000

// SimulationSettings tune Simulate.
type SimulationSettings struct {
	Episodes int // 1 if 0
	// MaxSteps cuts an episode off. By default it is the horizon or, without one,
	// the step at which the discount reaches 1e-6, or 10,000 at discount 1.
	MaxSteps int
	Seed     uint64
}

// Simulation holds sampled episodes.
type Simulation struct {
	Instance *Instance
	Policy   *Policy
	Episodes []Episode

	reachLabels []string // Problem.Until and the labels of the reach constraints
}

// Episode is one sampled path.
type Episode struct {
	Start  int // the first state
	Steps  []Sample
	CutOff bool // it was stopped by MaxSteps
}

// Sample is one step of an episode: a choice and an outcome of the instance's model.
type Sample struct {
	State, Choice, Outcome int32
	Memory                 int // before acting
}

// Simulate samples episodes of a policy. Episode i depends only on the seed and i.
func Simulate(ctx context.Context, problem Problem, policy *Policy, settings *SimulationSettings) (*Simulation, error) {
	in, err := problem.CompileWithoutReach()
	if err != nil {
		return nil, err
	}
	if err := policy.check(); err != nil {
		return nil, err
	}
	var s SimulationSettings
	if settings != nil {
		s = *settings
	}
	if s.Episodes < 0 || s.MaxSteps < 0 || s.Episodes > maxSimulated {
		return nil, fault.Input("Episodes must be from 0 to %d, and MaxSteps at least 0", maxSimulated)
	}
	if s.MaxSteps == 0 {
		s.MaxSteps = in.defaultSteps()
	}
	w := in.walker(policy)
	simulation := &Simulation{Instance: in, Policy: w.policy, reachLabels: problem.getReachLabels()}
	starts, room := in.StartSampler(), maxSimulated
	for i := range max(s.Episodes, 1) {
		rng := rand.New(rand.NewPCG(s.Seed, uint64(i)*0x9e3779b97f4a7c15))
		episode, err := w.sample(ctx, starts(rng), min(s.MaxSteps, room+1), rng)
		if err != nil {
			return nil, err
		}
		if room -= len(episode.Steps); room < 0 {
			return nil, fault.Input("the simulation would keep more than %d steps: ask for fewer Episodes or MaxSteps", maxSimulated)
		}
		simulation.Episodes = append(simulation.Episodes, episode)
	}
	return simulation, nil
}

func (in *Instance) defaultSteps() int {
	switch {
	case in.Horizon > 0:
		return in.Horizon
	case in.Discount < 1:
		return int(math.Log(1e-6)/math.Log(in.Discount)) + 1
	}
	return 10_000
}

func (w *walker) sample(ctx context.Context, state, maxSteps int, rng *rand.Rand) (Episode, error) {
	m, episode := w.in.Model, Episode{Start: state}
	at := Situation{1, state, Draw(w.policy.Rule.Start(state), rng)}
	for {
		if len(episode.Steps)%4096 == 0 && ctx.Err() != nil {
			return episode, ctx.Err()
		}
		first, actions, err := w.act(at)
		if err != nil || len(actions) == 0 {
			return episode, err
		}
		if len(episode.Steps) == maxSteps {
			episode.CutOff = true
			return episode, nil
		}
		action := Draw(actions, rng)
		outcome := m.DrawOutcome(first+action, rng)
		episode.Steps = append(episode.Steps, Sample{int32(at.State), int32(first + action), int32(outcome), at.Memory})
		at = Situation{w.after(at.Step), int(m.Next[outcome]), w.update(at, action, outcome)}
	}
}

// Running returns each episode's running total of a signal after each step, in the problem's units.
func (s *Simulation) Running(signal string) ([][]float64, error) {
	in := s.Instance
	k, err := in.Model.FindSignal(signal)
	if err != nil {
		return nil, err
	}
	running := make([][]float64, len(s.Episodes))
	for i, episode := range s.Episodes {
		running[i] = make([]float64, len(episode.Steps))
		total, weight := 0.0, in.Unit
		for t, sample := range episode.Steps {
			total += weight * in.Model.Amounts[k][sample.Outcome]
			running[i][t], weight = total, weight*in.Discount
		}
	}
	return running, nil
}

// Totals returns each episode's final total of a signal, in the problem's units.
func (s *Simulation) Totals(signal string) ([]float64, error) {
	running, err := s.Running(signal)
	finals := make([]float64, len(running))
	for i, path := range running {
		if len(path) > 0 {
			finals[i] = path[len(path)-1]
		}
	}
	return finals, err
}

// ReachFrequency returns the fraction of the episodes that visit a state with a label or a name.
func (s *Simulation) ReachFrequency(label string) (float64, error) {
	m := s.Instance.Model
	mask, err := m.getLabelMask(label)
	if err != nil {
		return 0, err
	}
	episodeCount := 0
	for _, episode := range s.Episodes {
		if mask[episode.Start] || slices.ContainsFunc(episode.Steps, func(step Sample) bool { return mask[m.Next[step.Outcome]] }) {
			episodeCount++
		}
	}
	return float64(episodeCount) / float64(len(s.Episodes)), nil
}
