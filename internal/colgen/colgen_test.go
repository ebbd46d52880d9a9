package colgen_test

import (
	"context"
	"errors"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/crlkit/lab/internal/colgen"
	"github.com/crlkit/lab/internal/testkit"
)

type column = colgen.Column[int]

func newColumn(reward, cost float64) *column {
	return &column{Totals: []float64{reward, cost}, Magnitudes: []float64{math.Abs(reward), math.Abs(cost)}, Tolerance: 1e-12}
}

// maximize solves the program over a list of columns, which its pricer searches exhaustively.
func maximize(ctx context.Context, columns []*column, budget float64) (colgen.Solution[int], error) {
	price := func(_ context.Context, weights []float64, _ bool) (best *column, bound float64, _ error) {
		bound = math.Inf(-1)
		for _, c := range columns {
			if value := floats.Dot(weights, c.Totals); c.IsRay && value > 1e-12 {
				return c, math.Inf(1), nil
			} else if !c.IsRay && value > bound {
				best, bound = c, value
			}
		}
		return best, bound, nil
	}
	pool := colgen.Pool[int]{Price: price, Budgets: []float64{budget}}
	return pool.NewMaster(colgen.Goal{Objective: []float64{1, 0}, Rows: []int{0}}).Maximize(ctx)
}

// findBestPair returns the exact optimum, which mixes at most two columns, or −Inf.
func findBestPair(columns []*column, budget float64) float64 {
	subtract := func(a, b float64) *big.Rat {
		return new(big.Rat).Sub(new(big.Rat).SetFloat64(a), new(big.Rat).SetFloat64(b))
	}
	best := math.Inf(-1)
	for _, low := range columns {
		for _, high := range columns {
			if low.Totals[1] > budget {
				continue
			}
			value := subtract(low.Totals[0], 0)
			if high.Totals[1] > budget {
				gain := subtract(budget, low.Totals[1])
				gain.Quo(gain, subtract(high.Totals[1], low.Totals[1]))
				value.Add(value, gain.Mul(gain, subtract(high.Totals[0], low.Totals[0])))
			}
			rounded, _ := value.Float64()
			best = max(best, rounded)
		}
	}
	return best
}

func TestMaximizeWithColumnsOfAnyMagnitude(t *testing.T) {
	for seed := range uint64(testkit.Count(300, 5000)) {
		random := rand.New(rand.NewPCG(seed, 1))
		drawPenalty := func() float64 { return float64(random.IntN(4)/3) * math.Pow(10, 30*random.Float64()) }
		var columns []*column
		for range 2 + random.IntN(12) {
			cost := random.Float64()
			columns = append(columns, newColumn(1+math.Sqrt(cost)*random.Float64()-drawPenalty(), cost+drawPenalty()))
		}
		if random.IntN(3) == 0 {
			columns = append(columns, newColumn(0, 0))
		}
		budget := random.Float64()
		expected := findBestPair(columns, budget)
		actual, err := maximize(t.Context(), columns, budget)
		tolerance := 1e-9 * math.Abs(expected)
		switch {
		case err != nil:
			t.Errorf("seed %d: %v", seed, err)
		case math.IsInf(expected, -1) != (actual.Farkas != nil):
			t.Errorf("seed %d: Farkas = %v, but the optimum is %v", seed, actual.Farkas, expected)
		case actual.Farkas == nil && !(math.Abs(actual.Value-expected) <= tolerance && math.Abs(actual.Bound-expected) <= tolerance):
			t.Errorf("seed %d: value %v and bound %v, expected %v", seed, actual.Value, actual.Bound, expected)
		}
	}
}

func TestMaximizeWithARay(t *testing.T) {
	ray := newColumn(3, 2)
	ray.IsRay = true
	actual, err := maximize(t.Context(), []*column{newColumn(1, 1), ray}, 5)
	if err != nil || actual.Value != 7 || actual.Multipliers[0] != 1.5 {
		t.Errorf("solution = %+v with error %v, expected the value 7 and the multiplier 1.5", actual, err)
	}
	ray.Totals[1] = 0
	_, err = maximize(t.Context(), []*column{newColumn(1, 1), ray}, 5)
	if unbounded, ok := errors.AsType[*colgen.UnboundedError[int]](err); !ok || unbounded.Ray != ray {
		t.Errorf("error = %v, expected the ray that costs nothing", err)
	}
}
