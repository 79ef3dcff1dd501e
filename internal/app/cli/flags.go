package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
)

// worldName is a flag that takes only what can name a world.
type worldName string

func (w *worldName) String() string { return string(*w) }
func (w *worldName) Type() string   { return "NAME" }

func (w *worldName) Set(name string) error {
	*w = worldName(name)
	return withoutCode(events.CheckWorld(name))
}

// requireWorld gives cmd and its subcommands the flag --world.
func requireWorld(cmd *cobra.Command) *string {
	world := new(string)
	cmd.PersistentFlags().Var((*worldName)(world), "world", "the world (required)")
	_ = cmd.MarkPersistentFlagRequired("world") // It fails only for a flag that doesn't exist.
	return world
}

// refuseRepeats has every command refuse a flag that takes one value and is given two, of which the last would win.
func refuseRepeats(cmd *cobra.Command, args []string) {
	for _, child := range cmd.Commands() {
		refuseRepeats(child, args)
	}
	work := cmd.RunE
	if work == nil {
		return
	}
	cmd.RunE = func(cmd *cobra.Command, given []string) error {
		// The command line is read once more, and nothing is set.
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.SetOutput(io.Discard)
		flags.AddFlagSet(cmd.Flags())
		values := map[string]string{}
		err := flags.ParseAll(args, func(flag *pflag.Flag, value string) error {
			_, takesMany := flag.Value.(pflag.SliceValue)
			if earlier, has := values[flag.Name]; has && earlier != value && !takesMany {
				return program.Usagef("--%s is given more than once; give one", flag.Name)
			}
			values[flag.Name] = value
			return nil
		})
		if err != nil {
			return err
		}
		return work(cmd, given)
	}
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print JSON")
}

// takes accepts exactly the named arguments.
func takes(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("give %s", strings.Join(names[len(args):], " and "))
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

// checkNames makes a malformed name on the command line wrong usage.
func checkNames(flag string, names ...string) error {
	for _, name := range names {
		if err := events.CheckName(flag, name); err != nil {
			return program.Usagef("%w", withoutCode(err))
		}
	}
	return nil
}

// withoutCode drops the "Invalid:" from a check that the service had no part in.
func withoutCode(err error) error {
	if failure, ok := errors.AsType[*events.Error](err); ok {
		return errors.New(failure.Message)
	}
	return err
}
