package mdp

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/crlkit/lab/internal/fault"
)

// indicatorTolerance is the relative rounding error allowed where an expected reward is compared with a sum of probabilities.
const indicatorTolerance = 1e-12

// AnyOf returns the text that stands for the union of several labels wherever a label is expected:
// AnyOf("goal", "crash") is `"goal" | "crash"`. A single label is returned unchanged.
func AnyOf(labels ...string) string {
	if len(labels) == 1 {
		return labels[0]
	}
	quoted := make([]string, len(labels))
	for i, label := range labels {
		quoted[i] = strconv.Quote(label)
	}
	return strings.Join(quoted, " | ")
}

// splitUnion is the inverse of AnyOf. It returns nil unless text is a union of two or more quoted labels.
func splitUnion(text string) (labels []string) {
	for {
		quoted, err := strconv.QuotedPrefix(text)
		if err != nil {
			return nil
		}
		label, _ := strconv.Unquote(quoted) // QuotedPrefix has validated it
		labels = append(labels, label)
		rest, hasMore := strings.CutPrefix(strings.TrimSpace(text[len(quoted):]), "|")
		if !hasMore && rest == "" && len(labels) > 1 {
			return labels
		} else if !hasMore {
			return nil
		}
		text = strings.TrimSpace(rest)
	}
}

// Tagged returns the states that carry a label or, if none does, the state of that name.
// Failing that, label is a union from [AnyOf], or a list with commas.
func (m *Model) Tagged(label string) ([]int32, error) {
	if states, ok := m.Tags[label]; ok {
		return states, nil
	}
	if state, ok := m.States.Index(label); ok {
		return []int32{int32(state)}, nil
	}
	labels := splitUnion(label)
	if labels == nil {
		labels = strings.Split(label, ",")
		for i := range labels {
			labels[i] = strings.TrimSpace(labels[i])
		}
		if len(labels) == 1 || slices.ContainsFunc(labels, m.isUnknownLabel) {
			return nil, fault.Unknown("label", label, append(slices.Sorted(maps.Keys(m.Tags)), m.States.All()...))
		}
	}
	var union []int32
	for _, label := range labels {
		states, err := m.Tagged(label)
		if err != nil {
			return nil, err
		}
		union = append(union, states...)
	}
	slices.Sort(union)
	return slices.Compact(union), nil
}

func (m *Model) isUnknownLabel(label string) bool {
	_, isTag := m.Tags[label]
	_, isState := m.States.Index(label)
	return !isTag && !isState
}

// getLabelMask is Tagged as a mask indexed by state.
func (m *Model) getLabelMask(label string) ([]bool, error) {
	states, err := m.Tagged(label)
	mask := make([]bool, m.States.Len())
	for _, state := range states {
		mask[state] = true
	}
	return mask, err
}

// isShortestPath reports whether only the policies that reach Problem.Until with probability 1 count.
func (in *Instance) isShortestPath() bool {
	p := in.Problem
	return in.untilMask != nil && p.Minimize && in.Discount == 1 && p.Horizon == 0 && !in.isRewardIndicator()
}

// isRewardIndicator reports whether each choice's expected reward is its probability of entering Problem.Until.
func (in *Instance) isRewardIndicator() bool {
	for choice, reward := range in.Means(in.Reward) {
		var probability float64
		for o, end := in.Model.Outcomes(choice); o < end; o++ {
			if in.untilMask[in.Model.Next[o]] {
				probability += in.Model.Prob[o]
			}
		}
		if math.Abs(reward-probability) > indicatorTolerance*probability {
			return false
		}
	}
	return true
}
