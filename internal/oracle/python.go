// Package oracle asks programs written by others, HiGHS above all, for the
// answers that tests and benchmarks compare ours with.
package oracle

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"fmt"
	"os/exec"
)

// Python runs a script's source, which reads request as JSON from stdin and
// writes response as JSON to stdout.
func Python(ctx context.Context, python, source string, request, response any) error {
	input, err := json.Marshal(request)
	if err != nil {
		return err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, python, "-c", source)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", python, err, &stderr)
	}
	if err := json.Unmarshal(output, response, json.RejectUnknownMembers(true)); err != nil {
		return fmt.Errorf("%s wrote %.200q: %w", python, output, err)
	}
	return nil
}
