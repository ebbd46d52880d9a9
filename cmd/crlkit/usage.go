package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/crlkit/lab/internal/fault"
)

// arguments checks that a command has exactly the named arguments.
func arguments(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < len(names) {
			return fault.Input("missing %s", strings.Join(names[len(args):], " and "))
		}
		if len(args) > len(names) {
			return fault.Input("unexpected argument %q: put a value that has spaces in quotes", args[len(names)])
		}
		return nil
	}
}

// choices offers a flag's values to the shell's completion.
func choices(cmd *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}

// require makes flags mandatory.
func require(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		cobra.CheckErr(cmd.MarkFlagRequired(flag))
	}
}

func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	name := unknown.GetSpecifiedName()
	if name == "gamma" {
		name = "discount"
	}
	var known []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
	if nearest, ok := fault.Nearest(name, known); ok {
		return fmt.Errorf("%w: did you mean --%s?", err, nearest)
	}
	return err
}

// countedValue is the value of a single-valued flag, with the number of times that it was given.
// It also hides the IsBoolFlag method of a boolean, so that the help omits [=true|false].
type countedValue struct {
	pflag.Value
	occurrenceCount int
}

func (v *countedValue) Set(text string) error {
	v.occurrenceCount++
	return v.Value.Set(text)
}

// countOccurrences prepares a flag for checkRepeatedFlags. Set itself cannot fail on a repeat, since shell completion parses twice.
func countOccurrences(flag *pflag.Flag) {
	if _, isRepeatable := flag.Value.(pflag.SliceValue); !isRepeatable {
		flag.Value = &countedValue{Value: flag.Value}
	}
}

// checkRepeatedFlags rejects a single-valued flag that was given more than once.
func checkRepeatedFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if value, ok := flag.Value.(*countedValue); ok && value.occurrenceCount > 1 {
			err = fault.Input("--%s is given %d times: give it once", flag.Name, value.occurrenceCount)
		}
	})
	return err
}
