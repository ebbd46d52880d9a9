package multifrontal

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/crlkit/lab/internal/sparse"
)

// patterns gives the columns of row i of n. Columns outside [0, n) are dropped.
var patterns = map[string]func(rng *rand.Rand, i, n int) []int{
	"chain": func(_ *rand.Rand, i, _ int) []int { return []int{i + 1, i, i - 1} },
	"band":  func(_ *rand.Rand, i, _ int) []int { return []int{i + 1, i - 3, i + 2, i - 1, i + 1} },
	"hub":   func(_ *rand.Rand, i, _ int) []int { return []int{i + 1, 0} },
	"tree":  func(_ *rand.Rand, i, _ int) []int { return []int{(i - 1) / 2, 2*i + 1, 2*i + 2} },
	"grid": func(_ *rand.Rand, i, n int) []int {
		side := int(math.Sqrt(float64(n)))
		return []int{i - side, i + side, i - min(1, i%side), i + min(1, side-1-i%side)}
	},
	"tandem": func(_ *rand.Rand, i, n int) []int {
		side := int(math.Sqrt(float64(n)))
		return []int{i + side, i - min(1, i%side), i + (1-side)*min(1, side-1-i%side)}
	},
	"random": func(rng *rand.Rand, _, n int) []int { return []int{rng.IntN(n), rng.IntN(n), rng.IntN(n)} },
	"forest": func(rng *rand.Rand, _, n int) []int { return []int{rng.IntN(2 * n)} },
}

func generateSystem(name string, n int, leakScale float64) (q sparse.Rows, leak, b []float64) {
	rng := rand.New(rand.NewPCG(uint64(n), 1))
	q.First = []int32{0}
	for i := range n {
		for _, j := range patterns[name](rng, i, n) {
			if 0 <= j && j < n {
				q.Column, q.Entry = append(q.Column, int32(j)), append(q.Entry, 0.01+rng.Float64())
			}
		}
		q.First = append(q.First, int32(len(q.Column)))
		leak, b = append(leak, leakScale*(0.01+rng.Float64())), append(b, rng.Float64())
	}
	return q, leak, b
}

func factorSystem(t testing.TB, f *Factors, q sparse.Rows, leak []float64) {
	t.Helper()
	a, err := Analyze(t.Context(), q.First, q.Column, math.Inf(1))
	if err == nil {
		err = f.Factor(t.Context(), a, q, leak)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// solvePrecisely solves the system or its transpose by ordinary Gaussian elimination with 1024 bits.
func solvePrecisely(q sparse.Rows, leak, b []float64, transposed bool) []float64 {
	n := len(b)
	convert := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(1024) }
	m := make([][]*big.Float, n)
	for i := range m {
		for range n {
			m[i] = append(m[i], convert(0))
		}
		m[i] = append(m[i], convert(b[i]))
		m[i][i] = convert(leak[i])
	}
	for i := range n {
		columns, entries := q.Row(i)
		for e, j := range columns {
			target := m[i][j]
			if transposed {
				target = m[j][i]
			}
			m[i][i].Add(m[i][i], convert(entries[e]))
			target.Sub(target, convert(entries[e]))
		}
	}
	ratio, term := convert(0), convert(0)
	for k := range n {
		for i := range n {
			if i != k && m[i][k].Sign() != 0 {
				ratio.Quo(m[i][k], m[k][k])
				for j := k + 1; j <= n; j++ {
					m[i][j].Sub(m[i][j], term.Mul(ratio, m[k][j]))
				}
			}
		}
	}
	x := make([]float64, n)
	for i := range x {
		x[i], _ = ratio.Quo(m[i][n], m[i][i]).Float64()
	}
	return x
}

func checkRelativeError(t *testing.T, label string, actual, expected []float64, tolerance float64) {
	t.Helper()
	for i := range expected {
		if !(math.Abs(actual[i]-expected[i]) <= tolerance*math.Abs(expected[i])) {
			t.Fatalf("%s[%d] = %v, expected %v", label, i, actual[i], expected[i])
		}
	}
}

func TestSolveMatchesBigFloat(t *testing.T) {
	var f Factors
	for name := range patterns {
		for _, n := range []int{1, 2, 9, 100} {
			for _, leakScale := range []float64{1, 1e-200} {
				t.Run(fmt.Sprint(name, "/", n, "/", leakScale), func(t *testing.T) {
					q, leak, b := generateSystem(name, n, leakScale)
					factorSystem(t, &f, q, leak)
					x, expected := make([]float64, n), solvePrecisely(q, leak, b, false)
					f.Solve(b, x)
					checkRelativeError(t, "Solve", x, expected, 1e-14)
					f.SolveTransposed(b, x)
					checkRelativeError(t, "SolveTransposed", x, solvePrecisely(q, leak, b, true), 1e-14)
					f.Forward(b, x)
					for row := range f.UpperRows() {
						x[row.Node] += sparse.Dot(row.Columns, row.Entries, x)
						sum := row.Exit
						for _, entry := range row.Entries {
							sum += entry
						}
						checkRelativeError(t, "row sum", []float64{sum}, []float64{1}, 1e-15)
					}
					checkRelativeError(t, "UpperRows", x, expected, 1e-14)
				})
			}
		}
	}
}

func TestSolveLargeOnAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for name := range patterns {
		t.Run(name, func(t *testing.T) {
			n := 40000
			if name == "random" {
				n = 2000
			}
			q, leak, b := generateSystem(name, n, 1e-3)
			var solutions [2][]float64
			for i, threads := range []int{1, 4} {
				runtime.GOMAXPROCS(threads)
				var f Factors
				factorSystem(t, &f, q, leak)
				solutions[i] = make([]float64, n)
				f.Solve(b, solutions[i])
			}
			x := solutions[0]
			checkRelativeError(t, "x on 4 threads", solutions[1], x, 0)
			outflow, inflow := make([]float64, n), make([]float64, n)
			for i := range n {
				columns, entries := q.Row(i)
				outflow[i], inflow[i] = leak[i]*x[i], b[i]+sparse.Dot(columns, entries, x)
				for _, entry := range entries {
					outflow[i] += entry * x[i]
				}
			}
			checkRelativeError(t, "outflow", outflow, inflow, 1e-13)
		})
	}
}

func TestDissectReducesWorkOnGrid(t *testing.T) {
	for name := range patterns {
		q, _, _ := generateSystem(name, 10000, 1)
		g := symmetrize(graph{q.First, q.Column})
		nodes, hubs := g.splitHubs()
		leaves, separators := dissect(g, nodes)
		order, err := orderMinimumDegree(t.Context(), g, leaves, separators, math.Inf(1))
		order = slices.Concat(order, separators, hubs)
		if distinct := slices.Compact(slices.Sorted(slices.Values(order))); err != nil || len(order) != 10000 || len(distinct) != 10000 {
			t.Fatalf("%s: %d nodes, %d distinct, with error %v, expected a permutation of 10000", name, len(order), len(distinct), err)
		}
		// George's dissection of a k×k grid along its rows and columns takes about 20·k³ multiply-adds.
		if work := newEliminationTree(g, order).work; name == "grid" && work > 1e7 {
			t.Errorf("work %v, expected at most 1e7", work)
		}
	}
}

func TestFactorAgainMatchesFreshFactor(t *testing.T) {
	for _, name := range []string{"grid", "tandem", "tree", "hub", "forest"} {
		const n = 20000
		q, leak, b := generateSystem(name, n, 1e-3)
		var f Factors
		factorSystem(t, &f, q, leak)
		rng := rand.New(rand.NewPCG(1, 2))
		for _, changeCount := range []int{0, 1, 3, 10, 30, 1000} {
			for range changeCount {
				q.Entry[rng.IntN(len(q.Entry))] = float64(rng.IntN(3))
				leak[rng.IntN(n)] *= 2
			}
			var fresh Factors
			if err := errors.Join(f.Factor(t.Context(), f.analysis, q, leak), fresh.Factor(t.Context(), f.analysis, q, leak)); err != nil {
				t.Fatal(err)
			}
			if changeCount == 1 && name == "grid" && !slices.Contains(f.isCurrent, true) {
				t.Error("one change caused a whole factorization")
			}
			actual, expected := make([]float64, n), make([]float64, n)
			f.Solve(b, actual)
			fresh.Solve(b, expected)
			checkRelativeError(t, name, actual, expected, 0)
		}
	}
}

func TestFactorErrors(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, name := range []string{"chain", "grid"} {
		q, leak, _ := generateSystem(name, 900, 1)
		other, _, _ := generateSystem("random", 900, 1)
		a, err := Analyze(t.Context(), q.First, q.Column, 1e9)
		if err != nil {
			t.Fatal(err)
		}
		var f Factors
		for _, c := range []struct{ actual, expected error }{
			{f.Factor(t.Context(), a, q, make([]float64, 900)), ErrSingular},
			{f.Factor(t.Context(), a, other, leak), ErrPattern},
			{f.Factor(t.Context(), a, q.Slice(0, 5), leak[:5]), ErrPattern},
			{f.Factor(cancelled, a, q, leak), context.Canceled},
			{f.Factor(t.Context(), a, q, leak), nil},
		} {
			if !errors.Is(c.actual, c.expected) {
				t.Errorf("%s: error %v, expected %v", name, c.actual, c.expected)
			}
		}
	}
}

func TestAnalyzeRejectsOnlyDensePatterns(t *testing.T) {
	for name := range patterns {
		for _, n := range []int{1000, 50000} {
			q, _, _ := generateSystem(name, n, 1)
			_, err := Analyze(t.Context(), q.First, q.Column, 40*math.Pow(float64(n), 1.5))
			if errors.Is(err, ErrTooDense) != (name == "random") {
				t.Errorf("%s, n=%d: error %v", name, n, err)
			}
		}
	}
}

func BenchmarkFactors(b *testing.B) {
	for _, name := range []string{"chain", "band", "hub", "grid", "tandem", "random"} {
		for _, n := range []int{400, 10000, 1000000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				q, leak, rhs := generateSystem(name, n, 1e-3)
				x := slices.Clone(rhs)
				var a *Analysis
				var f Factors
				measure := func(phase string, run func()) {
					b.Run(phase, func(b *testing.B) {
						for b.Loop() {
							run()
						}
						b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/row")
					})
				}
				measure("analyze", func() { a, _ = Analyze(b.Context(), q.First, q.Column, 1e5*float64(n)) })
				if a != nil && f.Factor(b.Context(), a, q, leak) == nil {
					phase := fmt.Sprintf("factor(entries=%d,work=%.0f)", a.Entries/n, a.Work/float64(n))
					measure(phase, func() {
						f.isValid = false
						_ = f.Factor(b.Context(), a, q, leak)
					})
					measure("refactor", func() {
						leak[n/3] *= 1.0000001
						_ = f.Factor(b.Context(), a, q, leak)
					})
					measure("solve", func() { f.Solve(rhs, x) })
				}
			})
		}
	}
}
