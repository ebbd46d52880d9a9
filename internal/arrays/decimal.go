package arrays

import "math"

// DecimalError is the relative error up to which an amount counts as the decimal number that it stands for.
// It allows for amounts that were themselves computed in floating point, as 100 − 99.9 is.
const DecimalError = 0x1p-42

// GetDecimalTolerance returns how far from an integer a count of decimal units may be. Only its own rounding error can exceed 0.001.
func GetDecimalTolerance(count float64) float64 {
	return max(0x1p-50*math.Abs(count), min(DecimalError*math.Abs(count), 0.001))
}

// FindDecimalUnit returns the largest decimal number that divides every amount of magnitude at most span.
// It reports false if there is none, or if span is too many units for float64 to count them exactly.
func FindDecimalUnit(amounts []float64, span float64) (unit float64, ok bool) {
	const maxUnits = 1 << 48 // up to which an amount's rounding error stays well below one unit
	scale, divisor := 1.0, int64(0)
	for _, amount := range amounts {
		magnitude := math.Abs(amount)
		if magnitude > span*(1+DecimalError) {
			continue
		}
		for x := magnitude * scale; math.Abs(x-math.Round(x)) > GetDecimalTolerance(x)/2; x = magnitude * scale {
			if scale, divisor = 10*scale, 10*divisor; span*scale > maxUnits || scale > 1e22 {
				return 0, false
			}
		}
		if divisor != 1 {
			divisor = computeGCD(divisor, int64(math.Round(min(magnitude*scale, maxUnits))))
		}
	}
	if divisor == 0 && 0 < span && span < 1 { // any unit would divide the amounts, but it must also resolve span
		return math.Pow10(int(math.Floor(math.Log10(span)))), span > 1e-22
	}
	return float64(max(divisor, 1)) / scale, span*scale <= maxUnits
}

func computeGCD(a, b int64) int64 {
	for a != 0 {
		a, b = b%a, a
	}
	return b
}
