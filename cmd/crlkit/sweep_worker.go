package main

import (
	"bytes"
	"context"
	"os"
	"reflect"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crlkit/lab/crlkit"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/modelio"
	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/sweep"
)

const workerName = "sweep-worker"

func workerCommand() *cobra.Command {
	return &cobra.Command{Use: workerName, Hidden: true, Args: cobra.NoArgs, Run: func(*cobra.Command, []string) {
		notifySignals() // a job cut short must not pass for an answer, so only the sweep heeds them
		loadModel = (&lastModel{}).load
		sweep.Serve(os.Stdin, os.Stdout, runJob)
	}}
}

// runJob returns what solve or learn prints with --json.
func runJob(args []string) ([]byte, error) {
	cmd := commands()[args[0]]()
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	var output bytes.Buffer
	cmd.SetOut(&output)
	cmd.SetArgs(append([]string{"--json"}, args[1:]...))
	started := false
	prepare(cmd, &started)
	err := cmd.ExecuteContext(context.Background())
	if err != nil && !started {
		err = fault.Input("%s: %w", args[0], err)
	}
	return output.Bytes(), err
}

// lastModel spares consecutive jobs on one model from reading it again.
type lastModel struct {
	name    string
	options modelio.Options
	problem mdp.Problem
}

func (l *lastModel) load(ctx context.Context, name string, options *modelio.Options) (mdp.Problem, error) {
	if l.problem.Model == nil || name != l.name || !reflect.DeepEqual(*options, l.options) {
		*l = lastModel{name: name, options: *options}
		problem, err := crlkit.Load(ctx, name, options)
		if err != nil {
			return mdp.Problem{}, err
		}
		l.problem = problem
	}
	problem, model := l.problem, *l.problem.Model
	problem.Model, model.Notes = &model, slices.Clip(model.Notes) // a command adds notes
	return problem, nil
}
