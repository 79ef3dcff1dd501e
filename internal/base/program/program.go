// Package program runs a cobra command the way that all of Coppice's programs
// do: every flag has a COPPICE_ variable, a failure is one line on standard
// error, and the exit status tells failure from wrong usage.
package program

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// Exit statuses.
const (
	success    = 0
	failure    = 1
	wrongUsage = 2
)

// Run runs root with args and the process's environment, and returns the exit
// status. Commands do their work in RunE, and take no arguments unless they set
// Args. Run alters the tree of commands, so each call needs a new one.
func Run(ctx context.Context, root *cobra.Command, args []string) int {
	return RunIn(ctx, os.Getenv, root, args)
}

// RunIn is [Run] in another environment.
func RunIn(ctx context.Context, getenv func(string) string, root *cobra.Command, args []string) int {
	r := run{getenv: getenv}
	r.prepare(root)
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetArgs(append([]string{}, args...)) // Given nil, cobra would read os.Args.

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return success
	}
	status, text := failure, err.Error()
	if _, misused := errors.AsType[usageError](err); misused || !r.began {
		status, text = wrongUsage, fmt.Sprintf("%s (see %s --help)", text, cmd.CommandPath())
	}
	fmt.Fprintf(root.ErrOrStderr(), "%s: %s\n", root.Name(), Printable(strings.ReplaceAll(text, "\n", "; ")))
	return status
}

// Usagef returns an error that counts as wrong usage although RunE returns it.
func Usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

type usageError struct{ error }

type run struct {
	getenv func(string) string
	// began is set once cobra has accepted the command line.
	began bool
}

func (r *run) prepare(cmd *cobra.Command) {
	for _, child := range cmd.Commands() {
		r.prepare(child)
	}
	if !cmd.Runnable() {
		// Left to itself, cobra answers a missing subcommand with help and success.
		cmd.RunE = missingSubcommand
	}
	if work := cmd.RunE; work != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			r.began = true
			return work(cmd, args)
		}
	}
	checkArgs := cmd.Args
	if checkArgs == nil {
		checkArgs = noArguments
	}
	// Args is the first hook that cobra calls after parsing the flags.
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := checkArgs(cmd, args); err != nil {
			return err
		}
		return applyVariables(cmd, r.getenv)
	}
}

func missingSubcommand(cmd *cobra.Command, _ []string) error {
	var names []string
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			names = append(names, child.Name())
		}
	}
	return Usagef("give a command: %s", strings.Join(names, ", "))
}

func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if !cmd.HasSubCommands() {
		return fmt.Errorf("unexpected argument %q", args[0])
	}
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		return fmt.Errorf("unknown command %q; did you mean %s?", args[0], near[0])
	}
	return fmt.Errorf("unknown command %q", args[0])
}
