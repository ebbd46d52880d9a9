package vector

// A row may hold the nodes of a nondecreasing piecewise-linear upper bound on a function. The functions
// here shift and resample such a row so that it stays an upper bound, with an error of second order in the node spacing.

// FitAbove prepares a row for shifts to the left. For −1 < θ ≤ 0, the nodes
//
//	row[j] + θ·slopes[j] − θ(1+θ)·lifts[j]
//
// bound the function at j + θ from above, and so do their chords. They lie between row[j−1] and row[j].
//
// A chord passes below a concave corner, by θ(1+θ) times the change of slope. Lifting both of its ends by that much damps oscillations.
// Where that would overshoot, as at a jump, only the left end is lifted, by limiting the slope.
func FitAbove(slopes, lifts, row []float64) {
	slopes, lifts = slopes[:len(row)], lifts[:len(row)]
	var left, lastCorner float64
	for j := range row {
		right := getRise(row, j)
		slope := min(left, 2*right)
		corner := max(0, slope-right)
		slopes[j], lifts[j] = slope, max(corner, lastCorner-(left-slope))
		left, lastCorner = right, corner
	}
}

// FitBelow sets slopes so that row[j] + θ·slopes[j], for 0 ≤ θ < 1, interpolates a row without anticipating a jump. It proves no bound.
func FitBelow(slopes, row []float64) {
	slopes = slopes[:len(row)]
	var left float64
	for j := range row {
		right := getRise(row, j)
		slopes[j], left = min(right, 2*left), right
	}
}

// getRise returns row[j+1] − row[j], or 0 at the end. A fall is rounding error, which interpolation must not amplify, so it is 0 too.
func getRise(row []float64, j int) float64 {
	if j+1 < len(row) {
		return max(0, row[j+1]-row[j])
	}
	return 0
}

// Coarsen doubles the node spacing of a row in place, and returns the (len(row)+1)/2 nodes. The last node extends to the right.
func Coarsen(row []float64) []float64 {
	last := len(row) - 1
	for i := 0; 2*i <= last; i++ {
		middle, right := row[min(2*i+1, last)], row[min(2*i+2, last)]
		row[i] = max(row[2*i], middle-(right-middle))
	}
	return row[:(len(row)+1)/2]
}
