package main

import (
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/crlkit/lab/crlkit/mdp"
)

// addLimitFlags adds --time-limit and --memory-limit, which fill in the settings returned.
func (f *problemFlags) addLimitFlags() *mdp.Settings {
	addTimeLimitFlag(f.cmd, &f.settings.TimeLimit)
	f.cmd.Flags().Var(&f.memoryLimit, "memory-limit", "`GB` of memory that the process may use (default: 2 for a method's tables)")
	return &f.settings
}

func addTimeLimitFlag(cmd *cobra.Command, limit *time.Duration) {
	cmd.Flags().Func("time-limit", "return the best answer after a `DURATION` such as 30s or 5m", func(text string) (err error) {
		if _, err := strconv.ParseFloat(text, 64); err == nil {
			text += "s"
		}
		if *limit, err = time.ParseDuration(text); err != nil || *limit <= 0 {
			return errors.New("give a duration above 0, such as 30s, 5m or 1h")
		}
		return nil
	})
}

// addToleranceFlag adds a flag such as --eps, which is absolute or, with a per cent sign, relative.
func addToleranceFlag(cmd *cobra.Command, tolerance *mdp.Tolerance, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) (err error) {
		*tolerance, err = mdp.ParseTolerance(text)
		return err
	})
}
