// Package exact is a reference solver for problems with expectation constraints, in 512-bit floating point.
// Tests compare the product with it. It reads a model's arrays and a policy's rule, and shares no numerical code with the solvers.
//
// Every distribution is normalized to sum to 1. Linear systems are solved without subtraction,
// so their accuracy does not depend on how slowly a policy terminates.
package exact

import (
	"math"
	"math/big"
)

const (
	// precision is the number of mantissa bits.
	precision = 512
	// significantBits is the relative size, in bits, below which a difference counts as rounding error.
	significantBits = 400
)

// newNumber returns value at the working precision.
func newNumber(value float64) *big.Float { return new(big.Float).SetPrec(precision).SetFloat64(value) }

// newVector returns length zeros.
func newVector(length int) []*big.Float {
	vector := make([]*big.Float, length)
	for index := range vector {
		vector[index] = newNumber(0)
	}
	return vector
}

func multiply(a, b *big.Float) *big.Float { return newNumber(0).Mul(a, b) }
func divide(a, b *big.Float) *big.Float   { return newNumber(0).Quo(a, b) }

// getExponent returns the binary exponent of value, or a very small one for 0.
func getExponent(value *big.Float) int {
	if value.Sign() == 0 {
		return math.MinInt32
	}
	return value.MantExp(nil)
}

// toFloat returns the float64 that is nearest to value.
func toFloat(value *big.Float) float64 {
	nearest, _ := value.Float64()
	return nearest
}

// roundUp returns the least float64 that is at least value.
func roundUp(value *big.Float) float64 {
	nearest, accuracy := value.Float64()
	if accuracy == big.Below {
		return math.Nextafter(nearest, math.Inf(1))
	}
	return nearest
}

// accumulator holds the temporaries of addProduct, which then does not allocate.
type accumulator struct{ product, sum big.Float }

// addProduct adds a × b to target. A result that is only the rounding error of a cancellation becomes 0.
func (acc *accumulator) addProduct(target, a, b *big.Float) {
	acc.product.SetPrec(precision).Mul(a, b)
	acc.sum.SetPrec(precision).Add(target, &acc.product)
	if getExponent(&acc.sum) < getExponent(target)-significantBits {
		acc.sum.SetInt64(0)
	}
	target.Set(&acc.sum)
}

// computeDot returns the inner product of a and b.
func (acc *accumulator) computeDot(a, b []*big.Float) *big.Float {
	sum := newNumber(0)
	for index := range a {
		acc.addProduct(sum, a[index], b[index])
	}
	return sum
}
