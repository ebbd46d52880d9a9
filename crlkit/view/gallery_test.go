package view

import (
	"bytes"
	"encoding/json/v2"
	"encoding/xml"
	"image/png"
	"math"
	"math/rand/v2"
	"testing"
)

func apply(xs []float64, f func(float64) float64) []float64 {
	ys := make([]float64, len(xs))
	for i, x := range xs {
		ys[i] = f(x)
	}
	return ys
}

func noise(rows, columns int) [][]float64 {
	rng := rand.New(rand.NewPCG(1, 2))
	values := make([][]float64, rows)
	for i := range values {
		values[i] = apply(make([]float64, columns), func(float64) float64 { return rng.NormFloat64() })
	}
	return values
}

// gallery has a figure of every kind.
func gallery() map[string]*Figure {
	ts, samples := Range(0, 20, 400), apply(Range(1, 7, 40), func(x float64) float64 { return math.Pow(10, x) })
	runs := noise(9, len(samples))
	for _, run := range runs {
		for i := range run {
			run[i] = math.Exp(run[i]/2) / math.Sqrt(samples[i])
		}
	}
	errors := func() *Figure {
		return NewFigure("Error against samples", "samples", "gap |V − V*|").LogX().LogY().MedianBand("dissipative, ρ = 0.5", samples, runs).
			Line("plain", samples, apply(samples, func(x float64) float64 { return 1 / math.Log(x) })).HLine("target ≤ ε", 1e-3)
	}
	spiral := func(f func(float64) float64) []float64 {
		return apply(ts, func(t float64) float64 { return math.Exp(-t/6) * f(t) })
	}
	xs, ys := Barycentric([][]float64{{1, 0, 0}, {0.5, 0.5, 0}, {0.2, 0.3, 0.5}})
	nan := math.NaN()
	return map[string]*Figure{
		"lines": NewFigure("Lines", "time", "value").Line("sine", ts, apply(ts, math.Sin)).Steps("steps", nil, []float64{0, 1, 0.5, nan, -1, 0}).Marked().
			Scatter("points", []float64{10, 15}, []float64{0.3, 0.6}).VLine("deadline", 12).HLine("budget", 0.8).Text(15, 0.6, "a remark"),
		"band":    errors(),
		"journal": errors().Journal(),
		"bars":    NewFigure("Bars", "policy", "value").Bars("clean", []string{"optimal", "robust"}, []float64{3, 2.5}).Bars("attacked", []string{"optimal", "robust"}, []float64{-1.6, 2}),
		"heat":    HeatMap("Heat", "action", "state").Heat("occupancy", noise(3, 5)).Categories([]string{"low", "mid", "high"}, []string{"service 0.2, flow 0.1", "b", "c", "d", "e"}),
		"grid": GridMap("Grid", []string{"S..#", ".#..", "..~G"}).Heat("value", [][]float64{{1, 2, 3, nan}, {2, nan, 4, 5}, {3, 4, 5, 6}}).
			Moves([]Move{{Cell{0, 0}, Cell{0, 1}, 0.7}, {Cell{0, 0}, Cell{1, 0}, 0.3}, {Cell{1, 0}, Cell{2, 0}, 1}, {Cell{2, 2}, Cell{2, 3}, 1}, {Cell{2, 3}, Cell{2, 3}, 1}}).
			Shade("attacker", []Cell{{2, 0}, {2, 1}}).Route("path", []Cell{{0, 0}, {0, 1}, {0, 2}, {1, 2}, {1, 3}}),
		"field": NewFigure("Field", "x", "y").Square().Field(-1.2, 1.2, -1.2, 1.2, func(x, y float64) (float64, float64) { return -y - x/6, x - y/6 }).
			Line("trajectory", spiral(math.Cos), spiral(math.Sin)),
		"simplex": Simplex("Simplex", "up", "middle", "down").Polygon("best replies", xs, ys).Scatter("chosen", xs[2:], ys[2:]),
		"payoffs": Payoffs("Payoffs", []string{"U", "D", "S"}, []string{"L", "R"}, [][]float64{{0, 1}, {1, 0}, {100, -0.25}}, [][]float64{{5, 0}, {10, 0}, {0, 0.125}}).
			BestResponses().Shade("played", []Cell{{1, 0}}),
		"noisy line": NewFigure("100,000 points", "step", "value").Line("", nil, noise(1, 100_000)[0]),
		"noisy heat": HeatMap("90,000 cells", "column", "row").Heat("value", noise(300, 300)),
		"cloud":      NewFigure("20,000 points", "x", "y").Scatter("", noise(2, 20_000)[0], noise(2, 20_000)[1]),
		"panels":     Panels(errors(), GridMap("Maze", []string{"S.#", "..G"})).Titled("Side by side"),
	}
}

func TestEveryKindIsSmallAndWellFormed(t *testing.T) {
	for name, f := range gallery() {
		bundle, err := f.MIMEBundle()
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if stored, err := json.Marshal(bundle); err != nil || len(stored) > 200_000 {
			t.Errorf("%s takes %d bytes in a notebook (%v)", name, len(stored), err)
		}
		if svg, ok := bundle[svgType].(string); ok {
			err = xml.Unmarshal([]byte(svg), new(struct{}))
		} else {
			_, err = png.Decode(bytes.NewReader(bundle[pngType].([]byte)))
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
