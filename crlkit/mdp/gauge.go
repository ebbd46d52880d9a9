package mdp

import (
	"fmt"
	"math"

	"github.com/crlkit/lab/internal/arrays"
)

// MaxTicks is the most that one amount counts for on a Gauge. It is more than any budget can bear.
const MaxTicks = 1 << 60

// Gauge reads a signal in whole ticks, so that running totals add and compare without error.
type Gauge struct {
	Signal int
	Sign   float64 // −1 where the limit is a lower one
	Unit   float64 // the size of a tick
	// Whole says that the model's amounts are multiples of Unit, as 0.1 and 0.25 are of 0.05.
	// Otherwise a tick is smaller than the rounding error of a total.
	Whole bool
}

// Ticks returns what an amount, already discounted, takes from the budget.
func (g *Gauge) Ticks(amount float64) int64 {
	switch x := g.Sign * amount / g.Unit; {
	case !(x < MaxTicks):
		return MaxTicks
	case x < -MaxTicks:
		return -MaxTicks
	case g.Whole:
		return int64(math.Ceil(x - arrays.GetDecimalTolerance(x)))
	case x < 0:
		// As in the evaluator, an amount counts as the least that it could have been before rounding.
		return int64(math.Floor(x + 2*epsilon*x))
	default:
		return int64(math.Ceil(x - 2*epsilon*x))
	}
}

// Allowance returns the ticks that a budget, which has the gauge's sign, allows. Those that no total can reach are alike.
func (g *Gauge) Allowance(budget float64) int64 {
	x := max(-MaxTicks/2, min(budget/g.Unit, MaxTicks/2))
	return int64(math.Floor(x + 4*epsilon*math.Abs(x)))
}

// Snap moves what is left of a budget down, or up if generous, to the grid need, need+grain, …, which ends at enough.
// Less than need stays as it is.
func Snap(left, need, enough, grain int64, generous bool) int64 {
	if left >= enough || left <= need {
		return min(left, enough)
	}
	if generous {
		left += grain - 1
	}
	return min(left-(left-need)%grain, enough)
}

// DescribeBudget puts what is left of a signal's budget into words. It is ample if more would make no difference.
func DescribeBudget(signal string, left float64, ample bool) string {
	if ample {
		return signal + " to spare"
	}
	return fmt.Sprintf("%s left %.12g", signal, left)
}
