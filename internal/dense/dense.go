// Package dense holds the dense kernels of the sparse factorizations and of the interior-point method.
//
// Each kernel has a portable implementation, and on amd64 one in assembly that gives the same bits.
package dense

import "math"

//go:generate go run generate.go -out dense_amd64.s -stubs stubs_amd64.go -pkg dense

// FlushThreshold is the magnitude below which Divide and Flush return 0. Arithmetic on subnormal numbers is slow,
// and a value that decays by a factor above 1/2 never leaves their range.
const FlushThreshold = 1e-290

// AddProduct adds AᵀB to C, where C is m×n, A is k×m and B is k×n. The matrices are row-major with the given strides.
// Each entry of C receives its k terms in order, by fused multiply-add. C must not overlap A or B.
func AddProduct(m, n, k int, a []float64, aStride int, b []float64, bStride int, c []float64, cStride int) {
	if m <= 0 || n <= 0 || k <= 0 {
		return
	}
	_, _, _ = a[(k-1)*aStride+m-1], b[(k-1)*bStride+n-1], c[(m-1)*cStride+n-1]
	switch {
	case hasAVX512:
		addProductAVX512(m, n, k, &a[0], aStride, &b[0], bStride, &c[0], cStride)
	case hasAVX2:
		addProductAVX2(m, n, k, &a[0], aStride, &b[0], bStride, &c[0], cStride)
	default:
		for i := range m {
			row := c[i*cStride:][:n]
			for l := range k {
				scale := a[l*aStride+i]
				for j, entry := range b[l*bStride:][:n] {
					row[j] = math.FMA(scale, entry, row[j])
				}
			}
		}
	}
}

// AddUpperProduct adds the first m rows of AᵀA to C, where A is k×n. The entries of C below the diagonal become unspecified.
func AddUpperProduct(m, n, k int, a []float64, aStride int, c []float64, cStride int) {
	const blockRows = 16
	for i := 0; i < m && k > 0; i += blockRows {
		AddProduct(min(blockRows, m-i), n-i, k, a[i:], aStride, a[i:], aStride, c[i*cStride+i:], cStride)
	}
}

// Dot returns the sum of x[i] × y[i] over the indices of x.
func Dot(x, y []float64) float64 {
	y = y[:len(x)]
	if hasAVX2 {
		return dotAVX2(x, y)
	}
	var s [8]float64
	for i := range x {
		s[i%8] = math.FMA(x[i], y[i], s[i%8])
	}
	return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]))
}

// Divide sets x[i] to Flush(x[i] / divisor).
func Divide(x []float64, divisor float64) {
	if hasAVX2 {
		divideAVX2(x, divisor, FlushThreshold)
		return
	}
	for i := range x {
		x[i] = Flush(x[i] / divisor)
	}
}

// Flush returns 0 if the magnitude of x is below FlushThreshold, and otherwise x.
func Flush(x float64) float64 {
	if math.Abs(x) < FlushThreshold {
		return 0
	}
	return x
}
