package main

import (
	"bytes"
	"encoding/json/v2"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
)

// Command times the crlkit program from start to exit, with --json added, and
// returns its report. Its answer is the report's "value", or else its "victim".
func (b *B) Command(args ...string) map[string]any {
	program := b.build("crlkit", "github.com/crlkit/lab/cmd/crlkit")
	var output []byte
	resetPeakMemory()
	b.ours = b.fastest(func() (float64, error) {
		var process *os.ProcessState
		output, process = b.execute(program, append(args, "--json")...)
		b.memory = peakMemoryOf(process)
		return math.NaN(), nil
	})
	var report map[string]any
	b.Must(json.Unmarshal(output, &report))
	for _, key := range []string{"victim", "value"} {
		if value, ok := report[key].(float64); ok {
			b.ours.Value = value
		}
	}
	return report
}

// build compiles a program, once in a run, and returns its path.
func (b *B) build(name, source string) string {
	program := filepath.Join(b.scratch, name+".exe")
	if _, err := os.Stat(program); err != nil {
		b.execute("go", "build", "-o", program, source)
	}
	return program
}

func (b *B) execute(program string, args ...string) ([]byte, *os.ProcessState) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(b.Ctx, program, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		b.Must(fmt.Errorf("%s: %w\n%s", cmd, err, &stderr))
	}
	return output, cmd.ProcessState
}
