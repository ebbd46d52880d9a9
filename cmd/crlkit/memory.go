package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"time"
)

const (
	// executableBytes is the resident size of the program's code and data, which the runtime's metrics omit.
	executableBytes = 16e6
	// minMemoryLimit leaves as much again for the runtime and a small problem.
	minMemoryLimit = 2 * executableBytes
	// memoryPollInterval is short enough that a process touches only a few megabytes between two samples.
	memoryPollInterval = 2 * time.Millisecond
	// The garbage collector aims at collectionFraction of the limit. At cancellationFraction the solver is stopped,
	// which leaves the rest for evaluating its policy.
	collectionFraction, cancellationFraction = 0.8, 0.9
	// At abortFraction of the limit, the process ends without waiting for a collection, during which a new table would be filled.
	abortFraction = 1.5
)

// delayFirstCollection lets the heap reach 32 MB, not 4, before it is first collected.
// A short command would otherwise spend a tenth of its time collecting.
func delayFirstCollection() {
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(800)
		runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
	}
}

// memoryLimit is the value of --memory-limit.
type memoryLimit struct {
	byteCount int64  // 0 if the flag is absent
	stop      func() // set by enforce
}

func (l *memoryLimit) Type() string { return "gigabytes" }

func (l *memoryLimit) String() string {
	return strconv.FormatFloat(float64(l.byteCount)/1e9, 'g', -1, 64)
}

func (l *memoryLimit) Set(text string) error {
	gigabytes, err := strconv.ParseFloat(strings.TrimRight(text, "GgBb "), 64)
	if err != nil || !(gigabytes > 0 && gigabytes < 1e9) {
		return errors.New("give a number of gigabytes above 0, such as 8 or 0.5")
	}
	l.byteCount = int64(math.Ceil(gigabytes * 1e9))
	return nil
}

// getProcessLimit returns the limit on resident memory, which cannot be below what the program needs to run.
func (l *memoryLimit) getProcessLimit() float64 { return max(float64(l.byteCount), minMemoryLimit) }

// getSolverLimit returns Settings.MemoryLimit: the part of the limit that the loaded model leaves.
func (l *memoryLimit) getSolverLimit() int64 {
	if l.byteCount == 0 {
		return 0
	}
	debug.FreeOSMemory()
	availableBytes := collectionFraction*l.getProcessLimit() - measureResidentBytes()
	return max(1, min(l.byteCount, int64(availableBytes)))
}

// enforce keeps the resident memory within the limit until release is called. Near the limit it cancels the returned context.
// If the memory still grows beyond the limit, it calls abort, which must end the process.
func (l *memoryLimit) enforce(parent context.Context, abort func(cause *stopError)) context.Context {
	limit := l.getProcessLimit()
	cause := &stopError{memoryLimitName, fmt.Sprintf("the memory limit of %s GB was reached: raise --memory-limit", l)}
	previousLimit := debug.SetMemoryLimit(int64(collectionFraction*limit - executableBytes))
	ctx, cancel := context.WithCancelCause(parent)
	isAbove := func(threshold float64) bool {
		if measureResidentBytes() > threshold {
			debug.FreeOSMemory()
		}
		return measureResidentBytes() > threshold
	}
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(memoryPollInterval); ; {
			select {
			case <-done:
				return
			case <-ticks:
			}
			if measureResidentBytes() > abortFraction*limit {
				abort(cause)
			}
			if ctx.Err() == nil && isAbove(cancellationFraction*limit) {
				cancel(cause)
			}
			if ctx.Err() != nil && isAbove(limit) {
				abort(cause)
			}
		}
	}()
	l.stop = func() {
		done <- struct{}{}
		cancel(nil)
		debug.SetMemoryLimit(previousLimit)
	}
	return ctx
}

// release ends enforce, if it is active. After it returns, abort cannot be called, so a report can be printed.
func (l *memoryLimit) release() {
	if l.stop != nil {
		l.stop()
		l.stop = nil
	}
}

// measureResidentBytes returns an upper estimate of the resident memory: pages that are mapped but untouched count.
func measureResidentBytes() float64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return executableBytes + float64(samples[0].Value.Uint64()-samples[1].Value.Uint64())
}
