package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"

	"github.com/crlkit/lab/crlkit"
	"github.com/crlkit/lab/crlkit/mdp"
	"github.com/crlkit/lab/crlkit/modelio"
	"github.com/crlkit/lab/internal/fault"
)

// loadModel reads MODEL. A sweep's worker replaces it by one that remembers.
var loadModel = crlkit.Load

// problemFlags are the PROBLEM of a command line. Each overrides what the file states.
type problemFlags struct {
	cmd         *cobra.Command
	given       mdp.Problem
	start       string
	untilLabels []string
	constraints []string
	reading     modelio.Options
	memoryLimit memoryLimit

	// apply sets these from the flags and the loaded model.
	problem  mdp.Problem
	settings mdp.Settings
	loadTime time.Time
}

// addProblemFlags adds the flags that state a problem.
func addProblemFlags(cmd *cobra.Command) *problemFlags {
	f, flags := &problemFlags{cmd: cmd}, cmd.Flags()
	flags.SortFlags = false
	flags.Float64Var(&f.given.Discount, "discount", 0, "discount `G` in (0, 1]; 1 without a horizon is total reward")
	flags.IntVar(&f.given.Horizon, "horizon", 0, "number of steps `H`; alone, it means discount 1")
	flags.StringVar(&f.start, "start", "", "first `STATE`, a label, uniform, or a CSV file with state,probability")
	flags.StringVar(&f.given.Reward, "reward", "", "`COLUMN` to optimise (default \"reward\", or the only one)")
	flags.BoolVar(&f.given.Minimize, "minimize", false, "minimise the reward; with --until, as a shortest path")
	flags.BoolVar(&f.given.Normalize, "normalize", false, "multiply values and costs by 1-G, and read budgets in those units")
	flags.StringArrayVar(&f.untilLabels, "until", nil, "make the states with this `LABEL` terminal; may be repeated")
	flags.StringArrayVar(&f.constraints, "constraint", nil, "`TEXT` such as 'E[fuel] <= 3', 'almost-sure[fuel] <= 3', 'anytime[fuel] <= 3',\n"+
		"'P[fuel > 3] <= 0.05', 'P[anytime fuel > 3] <= 0.05' or 'P[reach hole] <= 0.05';\nmay be repeated; none drops those of MODEL")
	return f
}

// addModelFlags is addProblemFlags with the flags that say how to read MODEL.
func addModelFlags(cmd *cobra.Command) *problemFlags {
	f, flags := addProblemFlags(cmd), cmd.Flags()
	flags.StringArrayVar(&f.reading.CostFiles, "costs", nil, "attach the costs in a CSV `FILE` keyed by state, action or next")
	flags.StringArrayVar(&f.reading.CostLabels, "cost-label", nil, "attach a cost of 1 for each move into a labelled state, as `NAME=LABEL`")
	flags.StringArrayVar(&f.reading.CostArrays, "cost-array", nil, ".npz: read an array as a cost, as `NAME=ARRAY`")
	flags.StringVar(&f.reading.Transitions, "transition-array", "", ".npz: the `ARRAY` of transitions (default P or tx_mat)")
	flags.StringVar(&f.reading.Rewards, "reward-array", "", ".npz: the `ARRAY` of rewards (default R or r_mat)")
	flags.StringVar(&f.reading.Start, "start-array", "", ".npz: the `ARRAY` of start probabilities (default d_0)")
	flags.StringVar(&f.reading.Layout, "layout", "", ".npz: `sas` for [S, A, S] or ass for [A, S, S], where the shape fits both")
	choices(cmd, "layout", "sas", "ass")
	return f
}

// withDeterministic also adds --deterministic.
func (f *problemFlags) withDeterministic() *problemFlags {
	f.cmd.Flags().BoolVar(&f.given.Deterministic, "deterministic", false, "rule out policies that toss coins")
	return f
}

// load reads MODEL and applies the flags. Signals are further columns that the command will use.
func (f *problemFlags) load(model string, signals ...string) (mdp.Problem, error) {
	if err := f.parse(); err != nil { // before a long read
		return mdp.Problem{}, err
	}
	options := f.reading
	options.Signals = append(signals, f.given.Reward)
	for _, c := range f.given.Constraints {
		if c.Kind != mdp.KindReach {
			options.Signals = append(options.Signals, c.Signal)
		}
	}
	options.Signals = slices.DeleteFunc(options.Signals, func(name string) bool { return name == "" })
	problem, err := loadModel(f.cmd.Context(), model, &options)
	if err != nil {
		return mdp.Problem{}, err
	}
	return f.apply(problem)
}

func (f *problemFlags) parse() error {
	switch changed := f.cmd.Flags().Changed; { // in a Problem, 0 means unstated
	case changed("discount") && !(f.given.Discount > 0 && f.given.Discount <= 1):
		return fault.Input("--discount is %v: it must be above 0 and at most 1 (for one step, give --horizon 1)", f.given.Discount)
	case changed("horizon") && (f.given.Horizon < 1 || f.given.Horizon > mdp.MaxHorizon):
		return fault.Input("--horizon is %d: it must be from 1 to %d, which is the limit", f.given.Horizon, mdp.MaxHorizon)
	}
	f.given.Constraints = nil
	if slices.Equal(f.constraints, []string{"none"}) {
		return nil
	}
	for _, text := range f.constraints {
		c, err := mdp.ParseConstraint(norm.NFC.String(text))
		if err != nil {
			return err
		}
		f.given.Constraints = append(f.given.Constraints, c)
	}
	return nil
}

// apply overrides a problem, whose model must be set, with the flags that were given.
func (f *problemFlags) apply(p mdp.Problem) (mdp.Problem, error) {
	if err := f.parse(); err != nil {
		return p, err
	}
	if len(p.Constraints) > 0 && len(f.constraints) > 0 {
		p.Model.Notes = append(p.Model.Notes, fmt.Sprintf("--constraint replaced the stated constraints %q", p.Constraints))
	}
	override(f, "discount", &p.Discount, f.given.Discount)
	override(f, "horizon", &p.Horizon, f.given.Horizon)
	override(f, "reward", &p.Reward, f.given.Reward)
	override(f, "minimize", &p.Minimize, f.given.Minimize)
	override(f, "normalize", &p.Normalize, f.given.Normalize)
	override(f, "until", &p.Until, mdp.AnyOf(f.untilLabels...))
	override(f, "deterministic", &p.Deterministic, f.given.Deterministic)
	override(f, "constraint", &p.Constraints, f.given.Constraints)
	var err error
	if f.cmd.Flags().Changed("start") {
		p.Start, err = f.readStart(p.Model)
	}
	f.problem, f.settings.MemoryLimit = p, f.memoryLimit.getSolverLimit()
	f.loadTime = time.Now()
	return p, err
}

func override[T any](f *problemFlags, flag string, stated *T, given T) {
	if f.cmd.Flags().Changed(flag) {
		*stated = given
	}
}

// readStart takes --start as the first that fits of: uniform, a state, a label, a file.
func (f *problemFlags) readStart(m *mdp.Model) (mdp.Start, error) {
	if f.start == "uniform" {
		return mdp.Uniform(), nil
	}
	for _, name := range []string{f.start, norm.NFC.String(strings.TrimSpace(f.start))} {
		if _, ok := m.States.Index(name); ok {
			return mdp.From(name), nil
		}
	}
	if states := m.Tags[f.start]; len(states) > 0 {
		start := mdp.Start{Probabilities: map[string]float64{}}
		for _, state := range states {
			start.Probabilities[m.States.Name(int(state))] += 1 / float64(len(states))
		}
		return start, nil
	}
	if info, err := os.Stat(f.start); (err != nil || info.IsDir()) && !looksLikeFile(f.start) {
		return mdp.Start{}, fmt.Errorf("--start: %w", fault.Unknown("state", f.start, append(m.States.All(), "uniform")))
	}
	start, rescaled, err := modelio.ReadStart(f.cmd.Context(), f.start, m)
	noteRescaled(m, f.start, rescaled)
	return start, err
}

func looksLikeFile(name string) bool {
	return strings.ContainsRune(name, filepath.Separator) || slices.Contains([]string{".csv", ".tsv", ".txt", ".gz"}, strings.ToLower(filepath.Ext(name)))
}

// readPolicy reads the file of a --policy flag.
func readPolicy(cmd *cobra.Command, path string, m *mdp.Model) (*mdp.Policy, error) {
	policy, rescaled, err := modelio.ReadPolicy(cmd.Context(), path, m)
	noteRescaled(m, path, rescaled)
	return policy, err
}

func noteRescaled(m *mdp.Model, path string, rescaled bool) {
	if rescaled {
		m.Notes = append(m.Notes, "the rounded probabilities in "+path+" were rescaled to sum to 1")
	}
}

// inputs lists the files that a command on a model reads.
func (f *problemFlags) inputs(model string) []string {
	return append([]string{model, f.start}, f.reading.CostFiles...)
}

// inFile names the model in an input error that was found only after reading it.
func inFile(model string, err error) error {
	if errors.Is(err, fault.ErrInput) && !strings.Contains(err.Error(), model) {
		return fmt.Errorf("%s: %w", model, err)
	}
	return err
}
