package oracle

import (
	"context"
	_ "embed"
	"testing"

	"github.com/crlkit/lab/internal/linprog"
	"github.com/crlkit/lab/internal/testkit"
)

//go:embed highs.py
var highsScript string

// The statuses that settle a program, in HiGHS's words.
const (
	Optimal    = "Optimal"
	Infeasible = "Infeasible"
	Unbounded  = "Unbounded"
)

// TimeLimit is the status of a run that reached the option time_limit.
const TimeLimit = "Time limit reached"

// Options are HiGHS's, by name, as in {"solver": "ipm", "presolve": "off"}.
type Options map[string]string

// An Answer is what HiGHS found. Value, X and Duals are set if it is Optimal.
type Answer struct {
	Status  string    `json:"status"`
	Value   float64   `json:"value"`
	X       []float64 `json:"x"`
	Duals   []float64 `json:"duals"`   // by row: the change in Value for each unit added to its bounds
	Seconds float64   `json:"seconds"` // solving only
}

// HiGHS solves a batch of programs in one run of Python.
func HiGHS(ctx context.Context, python string, options Options, programs ...*linprog.Program) ([]Answer, error) {
	batch := make([]map[string]any, len(programs))
	for i, p := range programs {
		batch[i] = byColumn(p)
	}
	var answers []Answer
	err := Python(ctx, python, highsScript, map[string]any{"options": options, "programs": batch}, &answers)
	return answers, err
}

// Solve is HiGHS for a test: at tight tolerances, and skipping without Python.
func Solve(t testing.TB, programs ...*linprog.Program) []Answer {
	t.Helper()
	answers, err := HiGHS(t.Context(), testkit.Python(t), Options{
		"primal_feasibility_tolerance": "1e-10", "dual_feasibility_tolerance": "1e-10", "small_matrix_value": "1e-12",
		"mip_feasibility_tolerance": "1e-9", "mip_rel_gap": "0", "mip_abs_gap": "0", "threads": "1",
	}, programs...)
	if err != nil {
		t.Fatal(err)
	}
	return answers
}

// byColumn lays a program out as the script's Program.
func byColumn(p *linprog.Program) map[string]any {
	const infinity = 1e30 // JSON has none, and HiGHS reads anything beyond 1e20 as one
	bound := func(b float64) float64 { return min(max(b, -infinity), infinity) }
	rowLower, rowUpper := make([]float64, len(p.Rows)), make([]float64, len(p.Rows))
	for i, row := range p.Rows {
		rowLower[i], rowUpper[i] = bound(row.Lower), bound(row.Upper)
	}
	n := len(p.Columns)
	objective, lower, upper, integer := make([]float64, n), make([]float64, n), make([]float64, n), make([]bool, n)
	start, index, value := []int{0}, []int{}, []float64{}
	for j, column := range p.Columns {
		objective[j], lower[j], upper[j], integer[j] = column.Objective, bound(column.Lower), bound(column.Upper), column.Integer
		for _, e := range column.Entries {
			index, value = append(index, e.Row), append(value, e.Value)
		}
		start = append(start, len(index))
	}
	return map[string]any{
		"maximize": p.Maximize, "objective": objective, "lower": lower, "upper": upper, "integer": integer,
		"row_lower": rowLower, "row_upper": rowUpper, "start": start, "index": index, "value": value,
	}
}
