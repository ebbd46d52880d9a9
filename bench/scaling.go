package main

import (
	"fmt"
	"math"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/view"
	"github.com/crlkit/lab/internal/families"
)

// maxGrowth is, by the dimension of the state space, the target factor in time for ten times the states.
var maxGrowth = map[int]float64{1: 15, 2: 30}

func init() {
	for _, family := range families.All {
		register("scaling", newScalingCase(family, "1 constraint", func(b *B, stateCount int) mdp.Problem {
			return newFamilyProblem(b, family, stateCount, 1)
		}))
	}
	register("scaling", newScalingCase(families.Random, "3 outcomes, 1 constraint", func(_ *B, stateCount int) mdp.Problem {
		return families.NewSparseRandom(stateCount)
	}))
}

// newScalingCase returns a case that solves a problem of family at each power of ten, and reports the step whose time grows the most.
func newScalingCase(family families.Family, title string, newProblem func(b *B, stateCount int) mdp.Problem) Case {
	return Case{
		Name: family.Name, Title: title, Peer: "a tenth of the states", Target: 1 / maxGrowth[family.Dimensions], Slow: true,
		Run: func(b *B) {
			var steps []*B
			var previous *B
			for stateCount := 1000; stateCount <= *maxStateCount; stateCount *= 10 {
				part := b.measurePart(view.Count(stateCount)+" states", "", func(part *B) { part.solve(newProblem(part, stateCount)) })
				if previous != nil {
					part.peer = timing{Value: math.NaN(), Seconds: previous.ours.Seconds}
					part.Note("%s× the time", threeDigits(part.ours.Seconds/part.peer.Seconds))
					steps = append(steps, part)
				}
				previous = part
			}
			if len(steps) == 0 {
				b.Must(fmt.Errorf("-max-states is %d, expected at least 10000", *maxStateCount))
			}
			b.reportWorst(steps)
		},
	}
}
