package occupancy_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/occupancy"
	"github.com/crlkit/lab/internal/brute"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/testkit"
)

// hasInfiniteTotal reports whether err says that only policies with an infinite total are feasible.
func hasInfiniteTotal(err error) bool {
	return errors.Is(err, fault.ErrInput) && strings.Contains(err.Error(), "has an infinite total")
}

// checkCurve compares the curve of the first constraint with single solves within, at and beyond its ends.
func checkCurve(t *testing.T, p mdp.Problem) {
	c := p.Constraints[0]
	curve, err := occupancy.CurveOf(t.Context(), p, 0, nil)
	if errors.Is(err, fault.ErrInput) {
		solved(t, withBudget(p, 0, sense(c.Lower)*1e3), mdp.StatusInfeasible)
		return
	} else if err != nil {
		t.Fatal(err)
	}
	tight, loose := curve.Budgets[0], curve.Budgets[len(curve.Budgets)-1]
	for i := 1; i < len(curve.Budgets); i++ {
		if sense(c.Lower)*(curve.Budgets[i]-curve.Budgets[i-1]) <= 0 || sense(p.Minimize)*(curve.Values[i]-curve.Values[i-1]) <= 0 {
			t.Fatalf("the corners do not rise: %v, %v", curve.Budgets, curve.Values)
		}
	}
	for _, budget := range []float64{c.Budget, tight - sense(c.Lower)*1e-3, tight + 0.01*(loose-tight), (tight + loose) / 2, loose, loose + sense(c.Lower)} {
		if _, err := occupancy.Solve(t.Context(), withBudget(p, 0, budget), nil); hasInfiniteTotal(err) && math.IsNaN(curve.At(budget)) {
			continue
		}
		want := solved(t, withBudget(p, 0, budget), mdp.StatusOptimal, mdp.StatusInfeasible).Value
		if got := curve.At(budget); math.IsNaN(got) != math.IsNaN(want) || math.Abs(got-want) > curve.Error+1e-7*max(1, math.Abs(want)) {
			t.Errorf("at %v in [%v, %v] the curve has %v, and a solve %v", budget, tight, loose, got, want)
		}
	}
}

func TestCurveAgreesWithSingleSolves(t *testing.T) {
	finiteProblems(t, testkit.Count(60, 600), func(t *testing.T, p mdp.Problem) {
		if p.Model.States.Len() <= 31 && len(p.Constraints) <= 3 {
			checkCurve(t, p)
		}
	})
	for seed := range uint64(testkit.Count(80, 1500)) {
		t.Run(fmt.Sprint("tiny ", seed), func(t *testing.T) { checkCurve(t, brute.Draw(seed, mdp.KindExpected)) })
	}
	t.Run("total reward", func(t *testing.T) { checkCurve(t, largerProblems()[2]) })
}

func TestCurveByHand(t *testing.T) {
	p := fuelled(t, "a crawl end 0 1; a walk end 1 1; a jog end 3 2; a trot end 3.1 3; a flail end 4 9; a run end 4 4", 0)
	curve, err := occupancy.CurveOf(t.Context(), p, 0, nil)
	if err != nil {
		t.Fatal(err)
	}
	if !floats.Equal(curve.Budgets, []float64{1, 2, 4}) || !floats.Equal(curve.Values, []float64{1, 3, 4}) || curve.Error != 0 {
		t.Errorf("corners %v, %v within %v", curve.Budgets, curve.Values, curve.Error)
	}
	testkit.Close(t, "between corners", curve.At(3), 3.5, 1e-15)
	if got := curve.At(math.NaN()); !math.IsNaN(got) {
		t.Errorf("at NaN: %v", got)
	}
	if curve, err = occupancy.CurveOf(t.Context(), fuelled(t, "a x b 1 0.1; b y end 0 0.2; a z end 5 1", 0), 0, nil); err != nil {
		t.Fatal(err)
	}
	testkit.Close(t, "0.3 against 0.1 + 0.2", curve.At(0.3), 1, 1e-15)
	if _, err := occupancy.CurveOf(t.Context(), p, 1, nil); !errors.Is(err, fault.ErrInput) {
		t.Errorf("a missing constraint: %v", err)
	}
}

func TestARoughCurveStatesItsError(t *testing.T) {
	p := largerProblems()[0]
	p.Constraints = p.Constraints[:1]
	full, err := occupancy.CurveOf(t.Context(), p, 0, nil)
	if err != nil {
		t.Fatal(err)
	}
	rough, err := occupancy.CurveOf(t.Context(), p, 0, &mdp.Settings{Eps: mdp.Absolute(0.01)})
	if err != nil {
		t.Fatal(err)
	}
	stopped, err := occupancy.CurveOf(testkit.CancelAfter(t.Context(), 800), p, 0, nil)
	if err != nil {
		t.Fatal(err)
	}
	if rough.Error > 0.01 || max(len(rough.Budgets), len(stopped.Budgets)) >= len(full.Budgets) {
		t.Errorf("%d corners within %v, and %d when stopped, of %d", len(rough.Budgets), rough.Error, len(stopped.Budgets), len(full.Budgets))
	}
	for _, curve := range []*occupancy.Curve{rough, stopped} {
		for i, budget := range full.Budgets {
			if short := full.Values[i] - curve.At(budget); !(short >= -1e-9 && short <= curve.Error+1e-9) {
				t.Errorf("at %v it is %v short, with a stated error of %v", budget, short, curve.Error)
			}
		}
	}
}

// Here a policy that spends nothing ties under the weights of the would-be proof, and has no rounding error to forgive.
func TestTheTightestCornerIsFeasibleBesideAnIdlePolicy(t *testing.T) {
	p := drawProblem(t, 564)
	curve, err := occupancy.CurveOf(t.Context(), p, 0, nil)
	if err != nil {
		t.Fatal(err)
	}
	testkit.Close(t, "value", solved(t, withBudget(p, 0, curve.Budgets[0]), mdp.StatusOptimal).Value, -0.0099066665818, 1e-9)
}
