package vector

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// interpolate returns a row's piecewise-linear function at a position.
func interpolate(row []float64, position float64) float64 {
	j := int(min(position, float64(len(row)-2)))
	return row[j] + (position-float64(j))*(row[j+1]-row[j])
}

// drawRow returns a nondecreasing row with flat parts, slopes and jumps.
func drawRow(rng *rand.Rand) []float64 {
	row := make([]float64, 21)
	for j := 1; j < len(row); j++ {
		row[j] = row[j-1] + []float64{0, 1, 1 + rng.Float64(), 100 * rng.Float64()}[rng.IntN(4)]
	}
	return row
}

func TestFitAboveBoundsTheShiftedRow(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		row, theta := drawRow(rng), -rng.Float64()
		slopes, lifts, shifted := make([]float64, len(row)), make([]float64, len(row)), make([]float64, len(row))
		FitAbove(slopes, lifts, row)
		for j := range row {
			shifted[j] = row[j] + theta*slopes[j] - theta*(1+theta)*lifts[j]
			if shifted[j] > row[j]+1e-12 {
				t.Fatalf("node %d of %v rises to %v at a shift of %v", j, row, shifted[j], theta)
			}
		}
		for j := range len(row) - 1 { // a chord is lowest, against the row, at the row's own nodes
			if interpolate(shifted, float64(j)-theta) < row[j]-1e-12 || j > 0 && shifted[j] < interpolate(row, float64(j)+theta)-1e-12 {
				t.Fatalf("%v, shifted by %v, is above %v near node %d", row, theta, shifted, j)
			}
		}
	}
}

func TestCoarsenBoundsTheRow(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		row := drawRow(rng)
		coarse := Coarsen(slices.Clone(row))
		for j := range row {
			if actual := interpolate(coarse, float64(j)/2); actual < row[j]-1e-12 || coarse[j/2] > row[min(j+1, len(row)-1)] || math.IsNaN(actual) {
				t.Fatalf("%v does not bound %v at node %d", coarse, row, j)
			}
		}
	}
}
