// Package sparse holds the three loops in which planning spends its time.
//
// Each is written in Go here, and on amd64 also in assembly, which is about twice as
// fast for having no branch to mispredict and adding two products at a time. The twins
// give the same bits. Gather instructions are slower here than plain loads.
package sparse

import "math"

//go:generate go run generate.go -out sparse_amd64.s -stubs stubs_amd64.go -pkg sparse

// Rows is a run of rows of a sparse matrix: row i has the entries First[i] ≤ e < First[i+1].
type Rows struct {
	First  []int32
	Column []int32
	Entry  []float64
}

// Slice returns the rows lo ≤ i < hi.
func (r Rows) Slice(lo, hi int) Rows { return Rows{r.First[lo : hi+1], r.Column, r.Entry} }

// Row returns the columns and entries of a row.
func (r *Rows) Row(i int) ([]int32, []float64) {
	lo, hi := r.First[i], r.First[i+1]
	return r.Column[lo:hi], r.Entry[lo:hi]
}

// Copy is a row of one matrix that is to be scaled and written into another, from an entry on.
type Copy struct {
	Row, Into int32
	Scale     float64
}

// CopyRows carries out copies into another matrix.
func (r Rows) CopyRows(copies []Copy, into Rows) {
	const batch = 64
	for ; len(copies) > 0; copies = copies[min(batch, len(copies)):] {
		// Scattered rows miss the cache. Touching a batch of them in a bare loop lets the misses overlap.
		now := copies[:min(batch, len(copies))]
		for _, c := range now {
			lo, hi := r.First[c.Row], r.First[c.Row+1]
			if lo < hi {
				into.Column[c.Into], into.Entry[c.Into] = r.Column[lo]|r.Column[hi-1], r.Entry[lo]+r.Entry[hi-1]
			}
		}
		for _, c := range now {
			column, entry := r.Row(int(c.Row))
			columns, entries := into.Column[c.Into:][:len(column)], into.Entry[c.Into:][:len(column)]
			for e, j := range column {
				columns[e], entries[e] = j, c.Scale*entry[e]
			}
		}
	}
}

// Dot returns the sum of entry[e] × x[column[e]].
func Dot(column []int32, entry, x []float64) float64 {
	var even, odd float64
	entry = entry[:len(column)]
	e := 0
	for ; e+1 < len(column); e += 2 {
		even += entry[e] * x[column[e]]
		odd += entry[e+1] * x[column[e+1]]
	}
	if even += odd; e < len(column) {
		even += entry[e] * x[column[e]]
	}
	return even
}

const sumBlock = 1024

// GetSumsError bounds the error of Sums over termCount terms, relative to the sum of their sizes.
func GetSumsError(termCount int) float64 {
	return float64(min(termCount, sumBlock)+termCount/sumBlock) * 0x1p-53
}

// Sums returns Dot, added in blocks so that the error of a million terms stays small, and the sum of the terms' sizes.
func Sums(column []int32, entry, x []float64) (sum, size float64) {
	for lo := 0; lo < len(column); lo += sumBlock {
		var part float64
		for e, j := range column[lo:min(lo+sumBlock, len(column))] {
			term := entry[lo+e] * x[j]
			part, size = part+term, size+math.Abs(term)
		}
		sum += part
	}
	return sum, size
}

// Multiply sets y[i] = add[i] + row i · x, one row after another, so y may be part of x.
func (r Rows) Multiply(add, x, y []float64) {
	n := len(r.First) - 1
	must(multiply(r.First, r.Column, r.Entry[:len(r.Column)], add[:n], x, y[:n]))
}

func multiplyGo(first, column []int32, entry, add, x, y []float64) bool {
	for i := range y {
		lo, hi := first[i], first[i+1]
		y[i] = add[i] + Dot(column[lo:hi], entry[lo:hi], x)
	}
	return true
}

// Drain empties from[i] into moved[i] and adds that amount × row i to into, one row after another, so from may be part of into.
func (r Rows) Drain(from, moved, into []float64) {
	n := len(r.First) - 1
	must(drain(r.First, r.Column, r.Entry[:len(r.Column)], from[:n], moved[:n], into))
}

func drainGo(first, column []int32, entry, from, moved, into []float64) bool {
	for i := range from {
		amount := from[i]
		from[i], moved[i] = 0, moved[i]+amount
		for e := first[i]; e < first[i+1]; e++ {
			into[column[e]] += amount * entry[e]
		}
	}
	return true
}

// Best takes the rows in groups, group g being groups[g] ≤ i < groups[g+1], and finds in each the greatest
// sign × (reward[i] + discount × row i · x). It sets value[g] to that sum and position[g] to the place in
// the group of the first row that attains it to within the share tie of its size. An empty group gives 0 and −1.
// Unless lead is empty, lead[g] is set to how far the greatest is ahead of the next.
func (r Rows) Best(groups []int32, reward, x []float64, discount, sign, tie float64, value, lead []float64, position []int32) {
	n := len(groups) - 1
	if len(lead) > 0 {
		lead = lead[:n]
	}
	must(best(r.First, r.Column, r.Entry[:len(r.Column)], groups, reward[:len(r.First)-1], x, discount, sign, tie, value[:n], lead, position[:n]))
}

func bestGo(first, column []int32, entry []float64, groups []int32, reward, x []float64, discount, sign, tie float64, value, lead []float64, position []int32) bool {
	for g := range value {
		greatest, second, toBeat, at := math.Inf(-1), math.Inf(-1), math.Inf(-1), int32(0)
		for i := groups[g]; i < groups[g+1]; i++ {
			lo, hi := first[i], first[i+1]
			q := sign * (reward[i] + discount*Dot(column[lo:hi], entry[lo:hi], x))
			rounding := tie * (math.Abs(q) + math.Abs(reward[i]))
			if q-rounding > toBeat {
				at = i - groups[g]
			}
			if q+rounding > toBeat {
				toBeat = q + rounding
			}
			if q > greatest {
				greatest, second = q, greatest
			} else if q > second {
				second = q
			}
		}
		if value[g], position[g] = sign*greatest, at; groups[g] == groups[g+1] {
			value[g], position[g], greatest = 0, -1, 0
		}
		if len(lead) > 0 {
			lead[g] = greatest - second
		}
	}
	return true
}

// must is the assembly's bounds check.
func must(inRange bool) {
	if !inRange {
		panic("sparse: index out of range")
	}
}
