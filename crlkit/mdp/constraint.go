package mdp

import (
	"fmt"
	"math"
	"strconv"

	"github.com/crlkit/lab/internal/fault"
)

// Kind is the way in which a constraint looks at a signal's total.
type Kind int

// The kinds of constraint.
const (
	KindExpected      Kind = iota // the expected total
	KindAlmostSure                // the final total, on every path of positive probability
	KindAnytime                   // every running total, on every such path
	KindChance                    // the chance that the final total passes the budget
	KindAnytimeChance             // the chance that some running total does
	KindReach                     // the probability of ever visiting a label, which Signal names and Budget bounds
)

// IsChance reports whether constraints of this kind limit the probability that a total passes a budget.
func (k Kind) IsChance() bool { return k == KindChance || k == KindAnytimeChance }

// IsAnytime reports whether constraints of this kind look at every running total.
func (k Kind) IsAnytime() bool { return k == KindAnytime || k == KindAnytimeChance }

// Constraint limits the total of a signal.
type Constraint struct {
	Kind   Kind
	Signal string
	Lower  bool // the total must stay at or above Budget, not at or below it
	Budget float64
	Risk   float64 // for a chance constraint: the largest probability of passing Budget
}

// Total is a constraint that still lacks its budget.
type Total struct {
	kind   Kind
	signal string
	risk   float64
}

// Expected is the expected total of a signal: Expected("fuel").AtMost(3) is E[fuel] <= 3.
func Expected(signal string) Total { return Total{kind: KindExpected, signal: signal} }

// AlmostSure is the final total of a signal on every path of positive probability.
func AlmostSure(signal string) Total { return Total{kind: KindAlmostSure, signal: signal} }

// Anytime is every running total of a signal on every path of positive probability.
func Anytime(signal string) Total { return Total{kind: KindAnytime, signal: signal} }

// Chance is the final total on all but a share risk of the paths:
// Chance("fuel", 0.05).AtMost(3) is P[fuel > 3] <= 0.05.
func Chance(signal string, risk float64) Total { return Total{KindChance, signal, risk} }

// AnytimeChance is every running total on all but a share risk of the paths:
// AnytimeChance("fuel", 0.05).AtMost(3) is P[anytime fuel > 3] <= 0.05.
func AnytimeChance(signal string, risk float64) Total { return Total{KindAnytimeChance, signal, risk} }

// Reach is the probability of ever visiting a state with a label or a name, counted once and never discounted:
// Reach("hole").AtMost(0.05) is P[reach hole] <= 0.05. The label may come from [AnyOf].
func Reach(label string) Total { return Total{kind: KindReach, signal: label} }

// AtMost keeps the total at or below a budget.
func (t Total) AtMost(budget float64) Constraint {
	return Constraint{Kind: t.kind, Signal: t.signal, Budget: budget, Risk: t.risk}
}

// AtLeast keeps the total at or above a budget.
func (t Total) AtLeast(budget float64) Constraint {
	return Constraint{Kind: t.kind, Signal: t.signal, Lower: true, Budget: budget, Risk: t.risk}
}

// String returns the text that ParseConstraint reads.
func (c Constraint) String() string {
	keep, pass := "<=", ">"
	if c.Lower {
		keep, pass = ">=", "<"
	}
	signal, budget := quoteSignal(c.Signal), formatNumber(c.Budget)
	switch c.Kind {
	case KindAlmostSure:
		return fmt.Sprintf("almost-sure[%s] %s %s", signal, keep, budget)
	case KindAnytime:
		return fmt.Sprintf("anytime[%s] %s %s", signal, keep, budget)
	case KindChance:
		return fmt.Sprintf("P[%s %s %s] <= %s", signal, pass, budget, formatNumber(c.Risk))
	case KindAnytimeChance:
		return fmt.Sprintf("P[anytime %s %s %s] <= %s", signal, pass, budget, formatNumber(c.Risk))
	case KindReach:
		if splitUnion(c.Signal) != nil {
			signal = c.Signal
		}
		return fmt.Sprintf("P[reach %s] %s %s", signal, keep, budget)
	default:
		return fmt.Sprintf("E[%s] %s %s", signal, keep, budget)
	}
}

// Loosened returns the constraint with its budget, and its risk if it has one, overshot by slack.
func (c Constraint) Loosened(slack Tolerance) Constraint {
	c.Budget += signOf(c.Lower) * slack.Of(c.Budget)
	if c.Kind.IsChance() {
		c.Risk = min(1, c.Risk+slack.Of(c.Risk))
	}
	if c.Kind == KindReach {
		c.Budget = min(max(c.Budget, 0), 1)
	}
	return c
}

func (c Constraint) check() error {
	switch {
	case c.Kind < KindExpected || c.Kind > KindReach:
		return fault.Input("there is no kind of constraint numbered %d", c.Kind)
	case !usable(c.Budget):
		return fault.Input("%s", unusable("the budget", c.Budget))
	case !(c.Risk >= 0 && c.Risk <= 1):
		return fault.Input("the probability is %v: it must be between 0 and 1", c.Risk)
	case c.Kind == KindReach && (c.Budget < 0 || c.Budget > 1):
		return fault.Input("the probability is %v: it must be between 0 and 1", c.Budget)
	}
	return nil
}

func signOf(negative bool) float64 {
	if negative {
		return -1
	}
	return 1
}

// formatNumber writes the shortest text that reads back as x, without an exponent at everyday sizes.
func formatNumber(x float64) string {
	if size := math.Abs(x); size >= 1 && size < 1e15 {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}
