package sweep

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/crlkit/lab/internal/table"
)

var (
	answerColumns  = []string{"status", "solver", "value", "bound", "gap", "feasible"}
	optionalColumn = onDemand(`^((achieved|met)\d+|reach_probability)$`)
)

func isResultColumn(name string) bool {
	name = strings.ToLower(name)
	return slices.Contains(answerColumns, name) || name == "job" || name == "message" || optionalColumn().MatchString(name)
}

// publish writes the tables from the journal, and returns what they show.
// A shard that finishes meanwhile may have its complete tables replaced by these, so they are then written again.
func (t *Table) publish(ctx context.Context, j *journal, out string) (answers, error) {
	shown, err := j.read()
	for err == nil {
		if err := errors.Join(t.writeResults(ctx, out, shown), t.writeTimings(ctx, out, shown)); err != nil {
			return nil, err
		}
		var now answers
		now, err = j.read()
		if err == nil && (reflect.DeepEqual(now, shown) || slices.ContainsFunc(t.Jobs, func(job Job) bool { return now.of(job).Status == Pending })) {
			return shown, nil
		}
		shown = now
	}
	return nil, err
}

func (t *Table) writeResults(ctx context.Context, out string, all answers) error {
	header, width := []string{"job"}, 0
	for _, column := range t.columns {
		header = append(header, column.name)
	}
	header = append(header, answerColumns...)
	for _, job := range t.Jobs {
		width = max(width, len(all.of(job).Constraints))
	}
	for i := 1; i <= width; i++ {
		header = append(header, fmt.Sprint("constraint", i), fmt.Sprint("achieved", i), fmt.Sprint("met", i))
	}
	hasUntil := indexOf(t.columns, "until") >= 0
	if hasUntil {
		header = append(header, "reach_probability")
	}
	return table.Write(ctx, filepath.Join(out, resultsName), append(header, "message"), func(w *table.Writer) error {
		for i, job := range t.Jobs {
			w.Int(i + 1)
			writeText(w, job.cells...)
			all.of(job).write(w, width, hasUntil)
			w.End()
		}
		return nil
	})
}

// write adds an answer's cells, with room for width constraints.
func (a Answer) write(w *table.Writer, width int, hasUntil bool) {
	judged := func(met bool) string {
		if a.Value == nil {
			return ""
		}
		return strconv.FormatBool(met)
	}
	writeText(w, a.Status, a.Method)
	w.Number(orNaN(a.Value), orNaN(a.Bound), orNaN(a.Gap))
	writeText(w, judged(!slices.ContainsFunc(a.Constraints, func(v Verdict) bool { return !v.Met })))
	for _, v := range a.Constraints {
		writeText(w, v.Constraint)
		writeText(w.Number(orNaN(v.Achieved)), judged(v.Met))
	}
	for range width - len(a.Constraints) {
		w.Blank().Blank().Blank()
	}
	if hasUntil {
		w.Number(orNaN(a.ReachProbability))
	}
	writeText(w, a.Error+strings.Join(a.Notes, "; "))
}

// writeTimings keeps times apart from the results, which are the same on every run.
func (t *Table) writeTimings(ctx context.Context, out string, all answers) error {
	return table.Write(ctx, filepath.Join(out, timingsName), []string{"job", "seconds"}, func(w *table.Writer) error {
		for i, job := range t.Jobs {
			w.Int(i + 1).Number(orNaN(all.of(job).Seconds)).End()
		}
		return nil
	})
}

func writeText(w *table.Writer, cells ...string) {
	for _, cell := range cells {
		if cell == "" {
			w.Blank()
		} else {
			w.Label(cell)
		}
	}
}

func orNaN(x *float64) float64 {
	if x == nil {
		return math.NaN()
	}
	return *x
}
