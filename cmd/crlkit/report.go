package main

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/files"
	"github.com/crlkit/lab/internal/jsonfloat"
)

// fields is the object that --json prints.
type fields map[string]any

// printJSON prints object on one line with sorted keys, or nothing if it cannot be encoded. A nil slice or map
// is null, and invalid UTF-8, as in a file name, becomes U+FFFD.
func printJSON(out io.Writer, object fields) error {
	encoded, err := json.Marshal(object, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsonfloat.GetOptions(),
		json.FormatNilSliceAsNull(true), json.FormatNilMapAsNull(true))
	if err != nil {
		return err
	}
	_, err = out.Write(append(encoded, '\n'))
	return err
}

// report prints a command's answer, as a summary or as JSON.
type report struct {
	cmd    *cobra.Command
	flags  *problemFlags // nil if the command has no PROBLEM
	asJSON bool
}

// addReportFlags adds --json.
func addReportFlags(cmd *cobra.Command, flags *problemFlags) *report {
	r := &report{cmd: cmd, flags: flags}
	cmd.Flags().BoolVar(&r.asJSON, "json", false, "print one JSON object in place of the summary")
	return r
}

// print prints an answer, and returns what the command should: the exit status that goes with its status.
func (r *report) print(summary fmt.Stringer, status mdp.Status, object fields) (err error) {
	if r.flags != nil {
		r.flags.memoryLimit.release()
	}
	meter.clear()
	object = maps.Clone(object)
	object["status"] = status
	if notes, _ := object["notes"].([]string); status == mdp.StatusLimit {
		object["limit"] = r.getLimitName(notes)
	}
	if r.asJSON {
		if r.flags != nil {
			object["terminal"] = listTerminalStates(r.flags.problem)
		}
		err = printJSON(r.cmd.OutOrStdout(), object)
	} else if status == mdp.StatusLimit {
		_, err = fmt.Fprintf(r.cmd.OutOrStdout(), "%v\n\nLimit reached: %s\n", summary, object["limit"])
	} else {
		_, err = fmt.Fprintln(r.cmd.OutOrStdout(), summary)
	}
	switch {
	case err == nil && status == mdp.StatusInfeasible:
		return exitInfeasible
	case err == nil && status == mdp.StatusLimit:
		return exitLimit
	}
	return err
}

// resultFields returns the usual keys, for a command to add to.
func (r *report) resultFields(result *mdp.Result) fields {
	object := fields{
		"method": result.Method, "value": result.Value, "bound": result.Bound, "gap": result.Gap,
		"seconds": result.Seconds, "constraints": r.constraintFields(result.Constraints), "notes": notesOn(result.Problem.Model, result.Notes...),
	}
	if result.Policy == nil {
		object["gap"] = nil
	}
	if len(result.Proof) > 0 {
		object["proof"] = result.Proof
	}
	return addEvaluationFields(object, &result.Evaluation)
}

// addEvaluationFields adds the keys that an evaluation has only with --until or on an estimated model.
func addEvaluationFields(object fields, e *mdp.Evaluation) fields {
	if e.Problem.Until != "" {
		object["reach_probability"] = e.ReachProbability
	}
	return withUncertainty(object, e)
}

// listTerminalStates returns the names of the states that have no action or that --until makes terminal, in the model's order.
func listTerminalStates(problem mdp.Problem) []string {
	states := problem.Model.Terminals()
	if problem.Until != "" {
		untilStates, _ := problem.Model.Tagged(problem.Until) // the command has validated the label
		for _, state := range untilStates {
			states = append(states, int(state))
		}
		slices.Sort(states)
	}
	names := []string{}
	for _, state := range slices.Compact(states) {
		names = append(names, problem.Model.States.Name(state))
	}
	return names
}

// notesOn lists the notes of a model, if there is one, and then those of an answer. It is never null in JSON.
func notesOn(m *mdp.Model, answer ...string) []string {
	notes := []string{}
	if m != nil {
		notes = append(notes, m.Notes...)
	}
	return append(notes, answer...)
}

// constraintFields lists verdicts, each under the text that the user typed.
func (r *report) constraintFields(verdicts []mdp.Verdict) []fields {
	typed, _ := r.cmd.Flags().GetStringArray("constraint")
	list := make([]fields, len(verdicts))
	for i, v := range verdicts {
		list[i] = fields{"constraint": v.Constraint.String(), "achieved": v.Achieved, "met": v.Met}
		if len(typed) == len(verdicts) {
			list[i]["constraint"] = typed[i]
		}
		for key, x := range map[string]float64{"price": v.Price, "least": v.Least} {
			if !math.IsNaN(x) {
				list[i][key] = x
			}
		}
	}
	return list
}

// checkOutput refuses, before any long work, an output file that cannot be written or is also an input. It may be "".
func checkOutput(path string, inputs ...string) error {
	if path == "" {
		return nil
	}
	if out, err := os.Stat(path); err == nil && out.Mode().IsRegular() {
		for _, input := range inputs {
			if in, err := os.Stat(input); err == nil && os.SameFile(in, out) {
				return fault.Input("%s is also an input, and would be lost: write to another file", path)
			}
		}
	}
	return files.Writable(path)
}
