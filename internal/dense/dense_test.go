package dense

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// runImplementations runs test once for each implementation that the CPU supports.
func runImplementations(t *testing.T, test func(*testing.T)) {
	avx2, avx512 := hasAVX2, hasAVX512
	defer func() { hasAVX2, hasAVX512 = avx2, avx512 }()
	for level, name := range []string{"portable", "AVX2", "AVX512"} {
		hasAVX2, hasAVX512 = avx2 && level >= 1, avx512 && level >= 2
		t.Run(name, test)
	}
}

func generateVector(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = rng.NormFloat64()
	}
	return x
}

func TestAddProductAllShapes(t *testing.T) {
	runImplementations(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 1))
		for m := range 20 {
			for n := range 36 {
				k := rng.IntN(7)
				a, b, actual := generateVector(rng, k*(m+1)), generateVector(rng, k*(n+2)), generateVector(rng, m*(n+3))
				expected := slices.Clone(actual)
				for i := range m * n {
					entry := &expected[i/n*(n+3)+i%n]
					for l := range k {
						*entry = math.FMA(a[l*(m+1)+i/n], b[l*(n+2)+i%n], *entry)
					}
				}
				AddProduct(m, n, k, a, m+1, b, n+2, actual, n+3)
				if !slices.Equal(actual, expected) {
					t.Fatalf("m=%d, n=%d, k=%d: actual %v, expected %v", m, n, k, actual, expected)
				}
			}
		}
	})
}

func TestDotAllLengths(t *testing.T) {
	portable := map[int]float64{}
	runImplementations(t, func(t *testing.T) {
		rng := rand.New(rand.NewPCG(1, 2))
		for n := range 40 {
			x, y := generateVector(rng, n+4), generateVector(rng, n+4)
			actual, expected := Dot(x[:n], y), 0.0
			for i := range n {
				expected += x[i] * y[i]
			}
			if !hasAVX2 {
				portable[n] = actual
			}
			if math.Abs(actual-expected) > 1e-13 || actual != portable[n] {
				t.Errorf("n=%d: actual %v, expected %v, portable %v", n, actual, expected, portable[n])
			}
		}
	})
}

func TestDivideFlushes(t *testing.T) {
	runImplementations(t, func(t *testing.T) {
		input := []float64{3, -6, 2e-290, -2e-290, 3e-200, math.Inf(1), 1e-320, -1, 9}
		quotients := []float64{1, -2, 0, 0, input[4] / 3, math.Inf(1), 0, -1.0 / 3, 3}
		for n := range len(input) + 1 {
			actual, expected := slices.Clone(input), slices.Concat(quotients[:n], input[n:])
			Divide(actual[:n], 3)
			if !slices.Equal(actual, expected) {
				t.Errorf("n=%d: actual %v, expected %v", n, actual, expected)
			}
		}
	})
}

func BenchmarkAddProduct(b *testing.B) {
	for _, n := range []int{10, 30, 100, 1000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			k := min(n, 128)
			x, c := generateVector(rand.New(rand.NewPCG(1, 3)), k*n), make([]float64, n*n)
			for b.Loop() {
				AddProduct(n, n, k, x, n, x, n, c, n)
			}
			b.ReportMetric(float64(b.N*n*n*k)/float64(b.Elapsed()), "FMA/ns")
		})
	}
}
