package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/crlkit/lab/crlkit"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/view"
	"github.com/crlkit/lab/internal/families"
	"github.com/crlkit/lab/internal/linprog"
	"github.com/crlkit/lab/internal/oracle"
)

func init() {
	for _, family := range families.All {
		register("families", Case{Name: family.Name, Title: "worst configuration", Peer: "HiGHS", Target: 3, Run: func(b *B) {
			b.reportWorst(compareFamily(b, family))
		}})
	}
	register("families", Case{
		Name: "geometric-mean", Title: "all families and sizes", Peer: "HiGHS", Target: 30, Run: reportGeometricMean,
	})
	register("structured",
		Case{Name: "uniform-chain", Title: "chain of 100,000 identical states, γ 1, 1 constraint", Peer: "HiGHS", Target: 3,
			Run: func(b *B) { b.compareWithHiGHS(families.NewUniformChain(100_000)) }},
		Case{Name: "riverswim", Title: "RiverSwim, 8,000 states, γ 0.9999, 1 constraint", Peer: "HiGHS", Target: 3,
			Run: func(b *B) { b.compareWithHiGHS(families.NewLongRiverSwim(8000)) }},
		Case{Name: "slack-machine", Title: "machine replacement, 80,000 states, γ 0.999, 1 slack constraint", Peer: "HiGHS", Target: 3,
			Run: func(b *B) { b.compareWithHiGHS(families.NewSlackMachine(80_000)) }},
		Case{Name: "infeasible-grid", Title: "slippery grid, 20×20, γ 0.99, 100 constraints, infeasible", Peer: "HiGHS", Target: 3,
			Run: compareInfeasibleGrid},
	)
}

// newFamilyProblem returns a problem of family at discount 0.999, with a uniform start and regional budgets that are mostly binding.
func newFamilyProblem(b *B, family families.Family, stateCount, constraintCount int) mdp.Problem {
	model := family.Generate(families.Config{StateCount: stateCount, Seed: 1, CostCount: constraintCount})
	problem, err := families.AddBudgets(b.Ctx, mdp.Problem{Model: model, Discount: 0.999, Start: mdp.Uniform()}, 0.5, crlkit.Solve)
	b.Must(err)
	return problem
}

// compareWithHiGHS times both solvers on problem.
func (b *B) compareWithHiGHS(problem mdp.Problem) {
	b.solve(problem)
	b.timeStructuredHiGHS(problem)
}

// timeStructuredHiGHS times HiGHS on problem, with each of the settings that is fastest on some structured model.
func (b *B) timeStructuredHiGHS(problem mdp.Problem) {
	occupancy, err := linprog.OccupancyOf(problem)
	b.Must(err)
	// HiGHS allows each flow balance an absolute error of 1e-7, which is large beside the mass 1/stateCount of a uniform start.
	b.Tolerance = 1e-3
	b.PeerTimeout = time.Duration(max(5, 5*b.ours.Seconds) * float64(time.Second)) // long enough to decide the target
	b.HiGHS(&occupancy.Program,
		oracle.Options{"solver": "ipm", "presolve": "off", "run_crossover": "off"},
		oracle.Options{"solver": "ipm", "presolve": "on", "run_crossover": "off"},
		oracle.Options{"solver": "simplex", "presolve": "off"},
		oracle.Options{"solver": "simplex", "presolve": "on"},
	)
}

func compareInfeasibleGrid(b *B) {
	problem, err := families.NewInfeasibleGrid(b.Ctx, crlkit.Solve)
	b.Must(err)
	b.Ours(func() (float64, error) {
		result, err := crlkit.Solve(b.Ctx, problem, nil)
		if err == nil && result.Status != mdp.StatusInfeasible {
			err = fmt.Errorf("the status is %s, expected %s", result.Status, mdp.StatusInfeasible)
		}
		return math.NaN(), err
	})
	b.timeStructuredHiGHS(problem)
}

// measurePart runs one configuration of a case, and returns its measurement with label as a note.
func (b *B) measurePart(label, peer string, measure func(*B)) *B {
	part, err := run(b.Ctx, Case{Peer: peer, Run: measure}, b.scratch)
	if err != nil {
		b.Must(fmt.Errorf("%s: %w", label, err))
	}
	part.Note("%s", label)
	if *verbose {
		fmt.Fprintf(os.Stderr, "%s: ours %.3g s, peer %.3g s %s\n", label, part.ours.Seconds, part.peer.Seconds, part.peer.Note)
	}
	return part
}

// reportWorst makes the part with the least ratio of the peer's time to ours the result of the case.
func (b *B) reportWorst(parts []*B) {
	worst := slices.MinFunc(parts, func(x, y *B) int { return cmp.Compare(x.peer.Seconds/x.ours.Seconds, y.peer.Seconds/y.ours.Seconds) })
	b.ours, b.peer, b.memory, b.notes = worst.ours, worst.peer, worst.memory, worst.notes
}

// familyComparisons caches compareFamily by family name, so that the geometric mean repeats no measurement.
var familyComparisons = map[string][]*B{}

// compareFamily times both solvers on family, at two sizes and with two numbers of constraints.
func compareFamily(b *B, family families.Family) []*B {
	if parts, ok := familyComparisons[family.Name]; ok {
		return parts
	}
	var parts []*B
	for _, stateCount := range slices.Compact([]int{1000, min(3000, max(1000, *maxStateCount))}) {
		for _, constraintCount := range []int{1, 10} {
			label := fmt.Sprintf("%s states, K %d", view.Count(stateCount), constraintCount)
			parts = append(parts, b.measurePart(label, "HiGHS", func(part *B) {
				part.compareWithHiGHS(newFamilyProblem(part, family, stateCount, constraintCount))
			}))
		}
	}
	familyComparisons[family.Name] = parts
	return parts
}

func reportGeometricMean(b *B) {
	var ours, theirs []float64
	for _, family := range families.All {
		for _, part := range compareFamily(b, family) {
			ours, theirs = append(ours, part.ours.Seconds), append(theirs, part.peer.Seconds)
		}
	}
	b.ours.Seconds, b.peer.Seconds = stat.GeometricMean(ours, nil), stat.GeometricMean(theirs, nil)
}
