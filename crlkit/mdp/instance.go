package mdp

import (
	"math"
	"sync"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/fault"
)

// Instance is a checked Problem in indices and plain units, for solvers.
//
// It always maximises Sign × the reward, subject to Limits that are all upper limits,
// and is never normalised: a user's value is Sign × Unit × the instance's.
type Instance struct {
	Problem  Problem // as stated
	Model    *Model  // with Problem.Until applied; states and action positions are unchanged
	Start    []Weight
	Discount float64
	Horizon  int // 0 if there is none; an acyclic model's depth where the constraints need one
	Reward   int // a signal
	Sign     float64
	Unit     float64
	Limits   []Limit // one for each constraint
	// Target is, by state, the terminal states that a policy must reach with probability 1.
	// It is nil unless the problem is a stochastic shortest path problem.
	Target []bool

	untilMask []bool // by state; nil without Problem.Until

	began time.Time
	lock  sync.Mutex
	means [][]float64

	rowSumOnce  sync.Once
	rowSumError float64
}

// Limit is a constraint as Sign × a signal's total ≤ Budget.
type Limit struct {
	Kind   Kind
	Signal int
	Sign   float64
	Budget float64
	Risk   float64
}

func (in *Instance) limit(c Constraint) (Limit, error) {
	if err := c.check(); err != nil {
		return Limit{}, err
	}
	if c.Kind == KindReach {
		return Limit{}, fault.Input("this method does not support P[reach L] constraints: use solve (crlkit.Solve) or evaluate")
	}
	signal, err := in.Model.FindSignal(c.Signal)
	sign := signOf(c.Lower)
	return Limit{Kind: c.Kind, Signal: signal, Sign: sign, Budget: sign * c.Budget / in.Unit, Risk: c.Risk}, err
}

// Means is Model.Means, computed once. The caller must not change it.
func (in *Instance) Means(signal int) []float64 {
	in.lock.Lock()
	defer in.lock.Unlock()
	if in.means[signal] == nil {
		in.means[signal] = in.Model.Means(signal)
	}
	return in.means[signal]
}

// SignedMeans is Means times a sign, 1 or −1. The caller must not change it.
func (in *Instance) SignedMeans(signal int, sign float64) []float64 {
	means := in.Means(signal)
	if sign > 0 {
		return means
	}
	return floats.ScaleTo(make([]float64, len(means)), sign, means)
}

// StartStates returns the states in which an episode may start, in order.
func (in *Instance) StartStates() []int32 {
	states := make([]int32, len(in.Start))
	for i, w := range in.Start {
		states[i] = int32(w.Index)
	}
	return states
}

// AtStart returns the mean of a function of the state under the start distribution.
func (in *Instance) AtStart(byState []float64) float64 {
	var mean float64
	for _, w := range in.Start {
		mean += w.Probability * byState[w.Index]
	}
	return mean
}

// Weight returns the factor γ^(step−1) on what accrues at a step.
func (in *Instance) Weight(step int) float64 { return math.Pow(in.Discount, float64(step-1)) }

// UserValue converts a value or bound of the instance to the problem's own sense and units.
func (in *Instance) UserValue(value float64) float64 { return in.Sign*in.Unit*value + 0 } // + 0 clears the sign of −0

// UserCost converts what the i-th limit measures to its constraint's own sense and units.
func (in *Instance) UserCost(i int, cost float64) float64 {
	if in.Limits[i].Kind.IsChance() {
		return cost
	}
	return in.Limits[i].Sign*in.Unit*cost + 0
}
