package modelio

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/crlkit/lab/crlkit/mdp"
)

// Version is the version of the formats that this release writes. It reads all earlier ones.
const Version = 1

type version int

// UnmarshalJSONFrom refuses a later version before its new members are met.
func (v *version) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if err := json.UnmarshalDecode(decoder, (*int)(v)); err != nil {
		return err
	}
	if *v < 1 || *v > Version {
		return fmt.Errorf("this release reads format version %d, not %d: update crlkit", Version, *v)
	}
	return nil
}

// statement is all of a problem but its transitions. It is the top of a JSON file,
// and travels in a comment of a DRN file and in an array of an .npz file.
type statement struct {
	Version       version            `json:"version"`
	Name          string             `json:"name,omitzero"`
	Start         map[string]float64 `json:"start,omitempty"`
	UniformStart  bool               `json:"uniform_start,omitzero"`
	Discount      *float64           `json:"discount,omitzero"`
	Horizon       *int               `json:"horizon,omitzero"`
	Reward        string             `json:"reward,omitzero"`
	Minimize      bool               `json:"minimize,omitzero"`
	Normalize     bool               `json:"normalize,omitzero"`
	Until         string             `json:"until,omitzero"`
	Constraints   []string           `json:"constraints,omitempty"`
	Deterministic bool               `json:"deterministic,omitzero"`
	Signals       []string           `json:"signals"`
	Labels        map[string][]int32 `json:"labels,omitempty"`
}

func startIn(p mdp.Problem) mdp.Start {
	if p.Start.IsZero() {
		return p.Model.Start
	}
	return p.Start
}

func statementOf(p mdp.Problem) statement {
	start := startIn(p)
	s := statement{
		Version: Version, Name: p.Model.Name, UniformStart: start.Uniform, Reward: p.Reward, Minimize: p.Minimize,
		Normalize: p.Normalize, Until: p.Until, Deterministic: p.Deterministic, Signals: p.Model.Signals, Labels: p.Model.Tags,
	}
	if !start.Uniform {
		s.Start = start.Probabilities
	}
	if p.Discount != 0 {
		s.Discount = &p.Discount
	}
	if p.Horizon != 0 {
		s.Horizon = &p.Horizon
	}
	for _, c := range p.Constraints {
		s.Constraints = append(s.Constraints, c.String())
	}
	return s
}

// problem returns what the statement says about a model that has just been read, and names and labels that model.
func (s statement) problem(m *mdp.Model) (mdp.Problem, error) {
	p := mdp.Problem{Model: m, Reward: s.Reward, Minimize: s.Minimize, Normalize: s.Normalize, Until: s.Until, Deterministic: s.Deterministic}
	if s.Discount != nil {
		if p.Discount = *s.Discount; !(p.Discount > 0 && p.Discount <= 1) {
			return p, fmt.Errorf("the discount is %v: it must be above 0 and at most 1", p.Discount)
		}
	}
	if s.Horizon != nil {
		if p.Horizon = *s.Horizon; p.Horizon < 1 || p.Horizon > mdp.MaxHorizon {
			return p, fmt.Errorf("the horizon is %d: it must be from 1 to %d", p.Horizon, mdp.MaxHorizon)
		}
	}
	for _, text := range s.Constraints {
		c, err := mdp.ParseConstraint(text)
		if err != nil {
			return p, err
		}
		p.Constraints = append(p.Constraints, c)
	}
	for _, label := range slices.Sorted(maps.Keys(s.Labels)) {
		if slices.ContainsFunc(s.Labels[label], func(state int32) bool { return state < 0 || int(state) >= m.States.Len() }) {
			return p, fmt.Errorf("label %q is on a state that the model lacks: states count from 0", label)
		}
		if m.Tags == nil {
			m.Tags = map[string][]int32{}
		}
		m.Tags[label] = s.Labels[label]
	}
	if s.UniformStart && len(s.Start) > 0 {
		return p, errors.New(`"start" and "uniform_start" are both given: keep one`)
	}
	if s.UniformStart || len(s.Start) > 0 {
		m.Start = mdp.Start{Uniform: s.UniformStart, Probabilities: s.Start}
		if _, err := m.Start.Weights(m); err != nil {
			return p, err
		}
	}
	m.Name, p.Start = s.Name, m.Start
	return p, nil
}

// distinct returns labels with the given names, which must all differ.
func distinct(kind string, names []string) (*mdp.Labels, error) {
	seen := make(map[string]struct{}, len(names))
	for i, name := range names {
		if seen[name] = struct{}{}; len(seen) == i {
			return nil, fmt.Errorf("two %ss are called %q: rename one", kind, name)
		}
	}
	return mdp.Named(names...), nil
}
