package notebook

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/crlkit/lab/crlkit/lesson"
)

// Runner runs notebooks through nbclient.
type Runner struct {
	Python  string // one that has nbconvert
	DataDir string // where the kernel is installed
}

// Usage is what the kernel spent on a notebook, on one core.
type Usage struct {
	Seconds float64
	Memory  uint64 // bytes taken from the system, at the peak
}

// meter is a last cell that prints the kernel's memory and age. Its monotonic clock, m, counts from its start.
const meter = `import (meterFmt "fmt"; meterRuntime "runtime"; meterTime "time")
var meterStats meterRuntime.MemStats
meterRuntime.ReadMemStats(&meterStats)
meterFmt.Print(meterStats.Sys, meterTime.Now())`

// Run returns the notebook with the outputs of a fresh run in dir. The error describes the first cell that failed,
// unless it is tagged raises-exception.
func (r Runner) Run(ctx context.Context, n Notebook, dir string) (Notebook, Usage, error) {
	var input, complaints bytes.Buffer
	metered := Notebook{append(slices.Clip(n.Cells), codeCell(meter))}
	if err := metered.encode(&input); err != nil {
		return n, Usage{}, err
	}
	command := exec.CommandContext(ctx, r.Python, "-m", "nbconvert", "--stdin", "--stdout", "--to=notebook", "--execute",
		"--allow-errors", "--ExecutePreprocessor.timeout=300", "--ExecutePreprocessor.coalesce_streams=True", "--log-level=ERROR")
	command.Dir, command.Stdin, command.Stderr = dir, &input, &complaints
	command.Env = append(os.Environ(), "JUPYTER_PATH="+r.DataDir, "GOMAXPROCS=1")
	output, err := command.Output()
	if err != nil {
		return n, Usage{}, fmt.Errorf("nbconvert: %w\n%s", err, &complaints)
	}
	var ran Notebook
	if err := json.Unmarshal(output, &ran); err != nil {
		return n, Usage{}, err
	}
	var usage Usage
	last := len(ran.Cells) - 1
	memory, age, _ := strings.Cut(ran.Cells[last].Printed(), " m=")
	_, err = fmt.Sscan(age+" "+memory, &usage.Seconds, &usage.Memory)
	ran.Cells = ran.Cells[:last]
	ran.tidy()
	return ran, usage, errors.Join(ran.firstFailure(), err)
}

func codeCell(source string) Cell { return Cell{Type: "code", Source: Text(source)} }

// tidy drops the empty outputs that progress bars leave.
func (n Notebook) tidy() {
	for i, cell := range n.Cells {
		n.Cells[i].Outputs = slices.DeleteFunc(cell.Outputs, func(output Output) bool {
			data, _ := output["data"].(map[string]any)
			return output["output_type"] == "display_data" && len(data) == 1 && data["text/plain"] != nil && output.Plain() == ""
		})
	}
}

func (n Notebook) firstFailure() error {
	for _, cell := range n.Cells {
		failed := slices.ContainsFunc(cell.Outputs, func(output Output) bool { return output["output_type"] == "error" })
		if failed && !cell.has("raises-exception") {
			return fmt.Errorf("this cell failed:\n%s\n\n%s", cell.Source, cell.Printed())
		}
	}
	return nil
}

// CheckBlank requires, of a notebook that has been run, that each exercise has a check which it does not pass.
func (n Notebook) CheckBlank() error {
	var order []string
	for _, cell := range n.Cells {
		for _, tag := range []string{exercise, check, solution} {
			if cell.has(tag) {
				order = append(order, tag)
			}
		}
		if printed := cell.Printed(); cell.has(check) && !strings.Contains(printed, lesson.Verdict{}.String()) {
			return fmt.Errorf("this check should show that the blank exercise does not pass:\n%s\n\n%s", cell.Source, printed)
		}
	}
	if !slices.Equal(order, slices.Repeat([]string{exercise, check, solution}, len(order)/3)) {
		return fmt.Errorf("the cells of each exercise must be tagged %s, %s and %s, in that order; found %v", exercise, check, solution, order)
	}
	return nil
}

// CheckSolutions runs the notebook with each solution after its exercise, and requires every check to pass.
// The notebook must have passed CheckBlank.
func (r Runner) CheckSolutions(ctx context.Context, n Notebook, dir string) (Usage, error) {
	var solved Notebook
	var pending Cell
	for _, cell := range n.Cells {
		switch {
		case cell.has(check):
			pending = cell
		case cell.has(solution):
			solved.Cells = append(solved.Cells, codeCell(cell.code()), pending)
		default:
			solved.Cells = append(solved.Cells, cell)
		}
	}
	solved, usage, err := r.Run(ctx, solved, dir)
	for _, cell := range solved.Cells {
		printed := cell.Printed()
		passed := strings.Contains(printed, lesson.Verdict{Passed: true}.String()) && !strings.Contains(printed, lesson.Verdict{}.String())
		if err == nil && cell.has(check) && !passed {
			err = fmt.Errorf("the solution does not pass this check:\n%s\n\n%s", cell.Source, printed)
		}
	}
	return usage, err
}

// Count returns the numbers of exercises and of figures.
func (n Notebook) Count() (exercises, figures int) {
	for _, cell := range n.Cells {
		if cell.has(exercise) {
			exercises++
		}
		for _, output := range cell.Outputs {
			if output.IsFigure() {
				figures++
			}
		}
	}
	return exercises, figures
}

// WasRun reports whether every cell of code has been run.
func (n Notebook) WasRun() bool {
	return !slices.ContainsFunc(n.Cells, func(c Cell) bool { return c.Type == "code" && c.Count == nil })
}
