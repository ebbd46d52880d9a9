package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"time"
)

var errSkipped = errors.New("skipped")

// B is what a case measures with. A case calls Ours or Command once, and then
// at most one of Peer, HiGHS, Python and ORTools. Any failure ends the case.
type B struct {
	Ctx context.Context
	Dir string // an empty folder, removed after the case
	// Tolerance is how far the two answers may differ, relative to the larger.
	// It starts at 1e-6. An answer of NaN stands for none, and is not compared.
	Tolerance float64
	// PeerTimeout, unless 0, limits each run of HiGHS. If no run finishes, the peer's time is PeerTimeout, so the ratio is a lower bound.
	PeerTimeout time.Duration

	scratch    string // shared by all cases
	ours, peer timing
	memory     float64 // our peak, in bytes
	notes      []string
}

// A timing is an answer and the time that it took. Peers' scripts print one as JSON.
type timing struct {
	Value   float64 `json:"value"`
	Seconds float64 `json:"seconds"`
	Note    string  `json:"note"` // such as the settings that were fastest
}

// abort carries the error that ends a case.
type abort struct{ error }

func run(ctx context.Context, c Case, scratch string) (b *B, err error) {
	b = &B{Ctx: ctx, Tolerance: 1e-6, scratch: scratch}
	if b.Dir, err = os.MkdirTemp(scratch, "case"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(b.Dir)
	defer func() {
		if cause := recover(); cause != nil {
			stopped, ok := cause.(abort)
			if !ok {
				panic(cause)
			}
			err = stopped.error
		}
	}()
	c.Run(b)
	ours, theirs := b.ours.Value, b.peer.Value
	switch {
	case b.ours.Seconds == 0 || (c.Peer == "") != (b.peer.Seconds == 0):
		return nil, errors.New("the case did not time the sides that it names")
	case c.Peer != "" && math.Abs(ours-theirs) > b.Tolerance*max(math.Abs(ours), math.Abs(theirs)):
		return nil, fmt.Errorf("our answer is %.12g and that of %s is %.12g", ours, c.Peer, theirs)
	}
	return b, nil
}

// Must ends the case if err is not nil.
func (b *B) Must(err error) {
	if err != nil {
		panic(abort{err})
	}
}

// Note adds a remark to the case's row.
func (b *B) Note(format string, args ...any) { b.notes = append(b.notes, fmt.Sprintf(format, args...)) }

// Corpus returns the path of a public model, or skips the case.
func (b *B) Corpus(parts ...string) string {
	root := os.Getenv("CRLKIT_CORPUS")
	if root == "" {
		b.Must(fmt.Errorf("%w, since CRLKIT_CORPUS is not set", errSkipped))
	}
	return filepath.Join(root, filepath.Join(parts...))
}

// Ours times work, which returns its answer. The peak memory includes whatever
// the case holds at the time, such as the model.
func (b *B) Ours(work func() (float64, error)) {
	resetPeakMemory()
	b.ours = b.fastest(work)
	b.memory = peakMemory()
}

// Peer times a peer that is written in Go, such as a baseline method.
func (b *B) Peer(work func() (float64, error)) { b.peer = b.fastest(work) }

// fastest returns the best of as many runs as fit in a second.
func (b *B) fastest(work func() (float64, error)) timing {
	const mostRuns = 200
	best := timing{Seconds: math.Inf(1)}
	for runs, first := 0, time.Now(); runs < mostRuns && time.Since(first) < time.Second; runs++ {
		began := time.Now()
		value, err := work()
		best = timing{Value: value, Seconds: min(best.Seconds, time.Since(began).Seconds())}
		b.Must(errors.Join(err, b.Ctx.Err()))
	}
	return best
}
