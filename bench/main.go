// Command bench times crlkit beside its peers, on the same work in the same
// run, checks that the answers agree, and prints a Markdown table.
//
//	go run ./bench [-write docs/performance.md] [suite | suite/case]...
//
// Names may hold wildcards. The peers are installed from conda-forge, unless
// CRLKIT_PYTHON and CRLKIT_ORTOOLS_PYTHON name interpreters that have them.
// Cases on public models are skipped unless CRLKIT_CORPUS names their folder.
//
// Each suite is one file, which registers its cases.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"path"
	"runtime/pprof"
	"slices"

	"github.com/crlkit/lab/internal/fault"
	"github.com/crlkit/lab/internal/files"
)

// A Case is one row of the table.
type Case struct {
	Name   string  // selects it, after the suite's name and a slash
	Title  string  // the work that is done
	Peer   string  // "" if ours is timed alone
	Target float64 // the least ratio of the peer's time to ours, or 0
	Memory float64 // the most bytes that we may use, or 0
	Slow   bool    // it runs only when named, or with -slow
	Run    func(b *B)

	suite string
}

func (c Case) fullName() string { return c.suite + "/" + c.Name }

var suites = map[string][]Case{}

// register adds cases to a suite. Call it from init, and leave all work to Run.
func register(suite string, cases ...Case) {
	for _, c := range cases {
		c.suite = suite
		suites[suite] = append(suites[suite], c)
	}
}

var (
	verbose       = flag.Bool("v", false, "print each configuration of a case that reports only its worst one")
	maxStateCount = flag.Int("max-states", 1_000_000, "the largest state `count` in the suites families and scaling")
)

func main() {
	list := flag.Bool("list", false, "list the cases and stop")
	slow := flag.Bool("slow", false, "also run the slow cases")
	page := flag.String("write", "", "put the rows between the markers in this Markdown `file`")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this `file`")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	cases, err := selected(flag.Args(), *slow || *list)
	switch {
	case err != nil:
	case *list:
		for _, c := range cases {
			fmt.Printf("%-32s %s\n", c.fullName(), c.Title)
		}
	case *profile != "":
		err = files.Write(ctx, *profile, func(w io.Writer) error {
			defer pprof.StopCPUProfile()
			return errors.Join(pprof.StartCPUProfile(w), runAll(ctx, cases, *page))
		})
	default:
		err = runAll(ctx, cases, *page)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// selected returns the cases that the patterns name, or all of them.
func selected(patterns []string, slow bool) ([]Case, error) {
	if len(patterns) == 0 {
		patterns = []string{"*"}
	}
	var chosen []Case
	var known []string
	unmatched := slices.Clone(patterns)
	for _, suite := range slices.Sorted(maps.Keys(suites)) {
		known = append(known, suite)
		for _, c := range suites[suite] {
			known = append(known, c.fullName())
			names := func(pattern string) bool {
				byName, _ := path.Match(pattern, c.fullName()) // a bad pattern matches nothing
				bySuite, _ := path.Match(pattern, suite)
				return byName || bySuite && (slow || !c.Slow)
			}
			if slices.ContainsFunc(patterns, names) {
				chosen, unmatched = append(chosen, c), slices.DeleteFunc(unmatched, names)
			}
		}
	}
	if len(unmatched) > 0 {
		return nil, fault.Unknown("suite or case", unmatched[0], known)
	}
	return chosen, nil
}

func runAll(ctx context.Context, cases []Case, page string) error {
	scratch, err := os.MkdirTemp("", "crlkit-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	var rows []string
	var failures error
	fmt.Println(header)
	for _, c := range cases {
		b, err := run(ctx, c, scratch)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errSkipped):
			fmt.Fprintf(os.Stderr, "%s: %v\n", c.fullName(), err)
		case err != nil:
			fmt.Fprintf(os.Stderr, "%s failed\n", c.fullName())
			failures = errors.Join(failures, fmt.Errorf("%s: %w", c.fullName(), err))
		default:
			rows = append(rows, row(c, b))
			fmt.Println(rows[len(rows)-1])
		}
	}
	if page != "" {
		failures = errors.Join(failures, writeRows(ctx, page, rows))
	}
	return failures
}
