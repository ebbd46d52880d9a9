package sweep

import (
	"slices"
	"strconv"
	"strings"

	"github.com/crlkit/lab/crlkit/learn"
	"github.com/crlkit/lab/internal/table"
)

// A trait says how a column is read or used.
type trait uint

const (
	numeric     trait = 1 << iota // may be written with a decimal comma
	tolerance                     // a number whose per cent sign means "relative"
	boolean                       // yes or no
	repeated                      // holds several values, separated by semicolons
	file                          // may name a file, whose contents are part of the job
	solverOnly                    // ignored by a learner
	learnerOnly                   // ignored by a solver
	notFlag                       // only copied to the results, or written into other cells
)

// An option is a column of the table. Most are the flag of the same name.
type option struct {
	name    string
	traits  trait
	aliases []string
}

func (o option) is(t trait) bool { return o.traits&t != 0 }

// options are the known columns, in the order of the result table.
var options = []option{
	{"name", notFlag, []string{"id", "label", "job", "experiment"}},
	{"model", notFlag | file, []string{"models"}},
	{"start", file, nil},
	{"discount", numeric, []string{"gamma"}},
	{"horizon", numeric, nil},
	{"reward", 0, nil},
	{"minimize", boolean, []string{"minimise"}},
	{"normalize", boolean, []string{"normalise"}},
	{"until", repeated, nil},
	{"constraint", repeated, []string{"constraints"}},
	{"deterministic", boolean, nil},
	{"costs", repeated | file, nil},
	{"cost-label", repeated, nil},
	{"cost-array", repeated, nil},
	{"transition-array", 0, nil},
	{"reward-array", 0, nil},
	{"start-array", 0, nil},
	{"layout", 0, nil},
	{"method", 0, []string{"methods"}},
	{"eps", tolerance | solverOnly, []string{"epsilon"}},
	{"slack", tolerance | solverOnly, nil},
	{"confidence", numeric | solverOnly, nil},
	{"samples", numeric | learnerOnly, nil},
	{"seed", numeric | learnerOnly, nil},
	{"batch", numeric | learnerOnly, nil},
	{"time-limit", numeric, nil},
	{"memory-limit", numeric | solverOnly, nil},
	{"comment", notFlag, []string{"comments", "note", "notes", "remark", "remarks", "description"}},
}

// read returns a cell's text, with a number or a yes or no in the form that a flag takes.
// What cannot be read is left as it is, to fail its own job and no other.
func (o option) read(row *table.Row, column int) string {
	text := row.Text(column)
	switch {
	case o.is(boolean):
		if yes, err := row.Bool(column); err == nil && text != "" {
			return strconv.FormatBool(yes)
		}
	case o.is(tolerance) && strings.HasSuffix(text, "%"):
		return strings.Replace(text, ",", ".", 1)
	case o.is(notFlag) && !strings.Contains(text, ","): // it may be part of a name, as 007 is
	case o.is(numeric | tolerance):
		if x, err := row.Number(column); err == nil && x <= 1<<53 { // a larger seed would lose digits
			return string(table.AppendNumber(nil, x))
		}
	}
	return text
}

// values returns what a cell gives to its flag: nothing, if it is blank or says no.
func (o option) values(cell string) []string {
	values := []string{cell}
	if o.is(repeated) {
		values = split(cell, ";")
	}
	return slices.DeleteFunc(values, func(v string) bool { return v == "" || o.is(boolean) && v == "false" })
}

// command returns the command line that a job's cells stand for.
func command(columns []option, cells []string) []string {
	cell := func(name string) string {
		if i := indexOf(columns, name); i >= 0 {
			return cells[i]
		}
		return ""
	}
	method := strings.ToLower(cell("method"))
	args, ignored := []string{"solve"}, learnerOnly
	if slices.Contains(learn.Methods(), method) || method == "" && cell("samples") != "" {
		args, ignored = []string{"learn"}, solverOnly
	}
	for i, column := range columns {
		if column.is(notFlag | ignored) {
			continue
		}
		for _, value := range column.values(cells[i]) {
			if column.name == "method" {
				value = method
			}
			args = append(args, "--"+column.name+"="+value)
		}
	}
	if model := cell("model"); model != "" {
		args = append(args, "--", model)
	}
	return args
}

func indexOf(columns []option, name string) int {
	return slices.IndexFunc(columns, func(o option) bool { return strings.EqualFold(o.name, name) })
}

func split(text, separator string) []string {
	parts := strings.Split(text, separator)
	for i := range parts {
		parts[i] = strings.TrimSpace(parts[i])
	}
	return parts
}
