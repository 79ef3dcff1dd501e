package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/internal/base/program"
)

// commandLine tells the flags that were typed from those that a variable set.
type commandLine struct {
	cmd   *cobra.Command
	typed map[string]bool
}

// watchCommandLine checks cmd's arguments, which happens before variables are applied.
func watchCommandLine(cmd *cobra.Command, args cobra.PositionalArgs, flags ...string) *commandLine {
	line := &commandLine{cmd, map[string]bool{}}
	cmd.Args = func(cmd *cobra.Command, given []string) error {
		for _, name := range append(slices.Clip(flags), "nats") {
			line.typed[name] = cmd.Flags().Changed(name)
		}
		return args(cmd, given)
	}
	return line
}

// fromVariables lists the watched flags that a variable set.
func (l *commandLine) fromVariables() []string {
	var names []string
	for name, typed := range l.typed {
		if !typed && name != "nats" && l.cmd.Flags().Changed(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func variableOf(flag string) string {
	return "COPPICE_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// refuseVariables guards a command that changes a world. Heeding a forgotten
// variable would do less than was typed, and ignoring a wanted one more than was meant.
func (l *commandLine) refuseVariables() error {
	if names := l.fromVariables(); len(names) > 0 {
		return program.Usagef("%s is set, but %s takes --%s only from the command line; type the flag, or unset the variable",
			variableOf(names[0]), l.cmd.Name(), names[0])
	}
	return nil
}

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// again spells out this command with other arguments, for a POSIX shell.
func (l *commandLine) again(world string, args ...string) string {
	return l.spell(slices.Concat([]string{"--world", world}, args))
}

// spell is again for arguments that name the worlds themselves.
func (l *commandLine) spell(args []string) string {
	words := slices.Concat(strings.Fields(l.cmd.CommandPath()), args)
	// An address with a password must not end up in a ticket.
	if url := l.cmd.Flag("nats").Value.String(); l.typed["nats"] && !strings.Contains(url, "@") {
		words = append(words, "--nats", url)
	}
	for i, text := range words {
		if !shellSafe.MatchString(text) {
			words[i] = "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// given returns those of some flags that have a value, as arguments.
func (l *commandLine) given(flags ...string) []string {
	var args []string
	for _, name := range flags {
		if flag := l.cmd.Flag(name); flag.Changed {
			args = append(args, "--"+name, flag.Value.String())
		}
	}
	return args
}
