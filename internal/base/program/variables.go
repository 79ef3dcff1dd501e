package program

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// typedOnly are the flags that destroy or widen. A variable outlives the command
// that it was exported for, so these count only on the command line. They are
// known by name, so that a new command can't forget to mark them.
var typedOnly = []string{"all-worlds", "apply", "force", "regrid", "replace", "yes"}

// exclusiveGroups is the annotation in which cobra lists a flag's mutually exclusive groups.
const exclusiveGroups = "cobra_annotation_mutually_exclusive"

// Annotations of a flag.
const (
	otherVariables = "coppice_other_variables"
	beatenBy       = "coppice_beaten_by"
)

// AlsoFrom has a flag take another program's variable where its own is unset.
func AlsoFrom(flag *pflag.Flag, variable string) { annotate(flag, otherVariables, variable) }

// BeatsVariable has one flag, if it is typed, keep another from taking its variable.
func BeatsVariable(flags *pflag.FlagSet, typed, other string) {
	annotate(flags.Lookup(other), beatenBy, typed)
}

func annotate(flag *pflag.Flag, name, value string) {
	if flag.Annotations == nil {
		flag.Annotations = map[string][]string{}
	}
	flag.Annotations[name] = append(flag.Annotations[name], value)
}

// applyVariables sets each flag that wasn't typed from its variable. An empty variable is unset.
func applyVariables(cmd *cobra.Command, getenv func(string) string) error {
	var open []*pflag.Flag
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		// Cobra's own flags have no variable: COPPICE_VERSION is a likely name in a build script.
		_, cobras := flag.Annotations[cobra.FlagSetByCobraAnnotation]
		if !cobras && !flag.Changed && !rivalTyped(cmd.Flags(), flag) {
			open = append(open, flag)
		}
	})
	for _, flag := range open {
		variable := "COPPICE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		for _, other := range flag.Annotations[otherVariables] {
			if getenv(variable) == "" {
				variable = other
			}
		}
		switch value := getenv(variable); {
		case value == "":
		case slices.Contains(typedOnly, flag.Name):
			cmd.PrintErrf("warning: %s is ignored; --%s counts only on the command line\n", variable, flag.Name)
		default:
			if err := cmd.Flags().Set(flag.Name, value); err != nil {
				return fmt.Errorf("%s: %w", variable, err)
			}
		}
	}
	return nil
}

// rivalTyped reports whether the command line has a flag that excludes this one, and so beats its variable.
func rivalTyped(flags *pflag.FlagSet, flag *pflag.Flag) bool {
	groups := slices.Concat(flag.Annotations[exclusiveGroups], flag.Annotations[beatenBy])
	return slices.ContainsFunc(groups, func(group string) bool {
		return slices.ContainsFunc(strings.Fields(group), flags.Changed)
	})
}
