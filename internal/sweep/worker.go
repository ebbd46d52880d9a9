package sweep

import (
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// Serve is the worker's side. It answers each command line that arrives on in with the JSON that
// run returns for it, if any, or else with run's error. It returns as soon as in ends, even in
// the middle of a job, so that a sweep that is killed leaves no worker behind.
func Serve(in io.Reader, out io.Writer, run func(args []string) ([]byte, error)) {
	for requests := jsontext.NewDecoder(in); ; {
		var args []string
		if json.UnmarshalDecode(requests, &args) != nil {
			return
		}
		go func() { // the next request comes only after this answer
			output, err := run(args)
			if len(output) == 0 {
				output, _ = json.Marshal(failure(err), getJSONOptions())
			}
			_, _ = out.Write(output) // this fails only if the sweep has gone, and then in ends
		}()
	}
}

// A worker is a process that calls Serve. It starts with its first job, and again after a crash.
type worker struct {
	program []string
	dir     string
	threads int

	process  *exec.Cmd
	requests io.WriteCloser
	answers  *jsontext.Decoder
	stderr   firstLine
}

// ask runs one job. A crash is the job's failure; an error means that no worker can be started.
func (w *worker) ask(ctx context.Context, args []string) (answer Answer, err error) {
	if w.process == nil {
		if err := w.start(ctx); err != nil {
			return Answer{}, fmt.Errorf("cannot start a worker: %w", err)
		}
	}
	if json.MarshalWrite(w.requests, args, getJSONOptions()) == nil && json.UnmarshalDecode(w.answers, &answer, getJSONOptions()) == nil {
		return answer, nil
	}
	ending := w.stop()
	if w.stderr.text == "" {
		return failure(fmt.Errorf("its process ended (%w), perhaps for lack of memory: try fewer --workers", ending)), nil
	}
	return failure(fmt.Errorf("its process ended (%w): %s", ending, w.stderr.text)), nil
}

func (w *worker) start(ctx context.Context) (err error) {
	process := exec.CommandContext(ctx, w.program[0], w.program[1:]...)
	w.stderr = firstLine{}
	process.Dir, process.Stderr = w.dir, &w.stderr
	process.Env = append(os.Environ(), fmt.Sprint("GOMAXPROCS=", w.threads))
	if w.requests, err = process.StdinPipe(); err != nil {
		return err
	}
	answers, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	w.process, w.answers = process, jsontext.NewDecoder(answers)
	return nil
}

// stop ends the process, if there is one, and says how it ended.
func (w *worker) stop() error {
	process := w.process
	if process == nil {
		return nil
	}
	w.process = nil
	w.requests.Close()
	_ = process.Wait() // its state says the same
	return &exec.ExitError{ProcessState: process.ProcessState}
}

// firstLine keeps the start of what is written to it, which is where Go names the cause of a crash.
type firstLine struct {
	text  string
	ended bool
}

func (f *firstLine) Write(p []byte) (int, error) {
	if !f.ended {
		f.text, _, f.ended = strings.Cut(f.text+string(p), "\n")
	}
	return len(p), nil
}
