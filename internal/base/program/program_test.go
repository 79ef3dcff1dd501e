package program_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/internal/base/program"
)

func tool() *cobra.Command {
	fell := &cobra.Command{Use: "fell"}
	world := fell.Flags().String("world", "", "")
	all := fell.Flags().Bool("all-worlds", false, "")
	apply := fell.Flags().Bool("apply", false, "")
	trees := fell.Flags().Int("max-trees", 1, "")
	fell.MarkFlagsMutuallyExclusive("world", "all-worlds")
	fell.MarkFlagsOneRequired("world", "all-worlds")
	fell.RunE = func(cmd *cobra.Command, _ []string) error {
		switch {
		case *trees < 0:
			return program.Usagef("--max-trees is negative")
		case *trees == 0:
			return errors.Join(errors.New("no trees"), errors.New("\x1b[2Jat all"))
		}
		fmt.Fprintf(cmd.OutOrStdout(), "%q %t %t %d", *world, *all, *apply, *trees)
		return nil
	}
	root := &cobra.Command{Use: "tool", CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true}}
	root.AddCommand(fell)
	return root
}

func TestRun(t *testing.T) {
	type env = map[string]string
	for _, test := range []struct {
		name, args string
		env        env
		status     int
		output     string
	}{
		{"variables fill flags", "fell", env{"COPPICE_WORLD": "a", "COPPICE_MAX_TREES": "3"}, 0, `"a" false false 3`},
		{"a flag beats its variable", "fell --world b", env{"COPPICE_WORLD": "a"}, 0, `"b" false false 1`},
		{"a flag beats its rival's variable", "fell --all-worlds", env{"COPPICE_WORLD": "a"}, 0, `"" true false 1`},
		{"cobra's flags have no variable", "fell --world a", env{"COPPICE_HELP": "me"}, 0, `"a" false false 1`},
		{"a typed destructive flag", "fell --world a --apply", nil, 0, `"a" false true 1`},
		{
			"no variable destroys", "fell --world a", env{"COPPICE_APPLY": "true"}, 0,
			"warning: COPPICE_APPLY is ignored; --apply counts only on the command line\n" + `"a" false false 1`,
		},
		{"a failure is one safe line", "fell --world a --max-trees 0", nil, 1, `tool: no trees; \x1b[2Jat all` + "\n"},
		{"a bad variable", "fell --world a", env{"COPPICE_MAX_TREES": "many"}, 2, "tool: COPPICE_MAX_TREES: invalid argument"},
		{"wrong usage found late", "fell --world a --max-trees -1", nil, 2, "tool: --max-trees is negative (see tool fell --help)\n"},
		{"a missing flag", "fell", nil, 2, "tool: at least one of the flags"},
		{"an unknown flag", "fell --axe", nil, 2, "tool: unknown flag: --axe"},
		{"a stray argument", "fell oak", nil, 2, `tool: unexpected argument "oak"`},
		{"a mistyped command", "fel", nil, 2, `tool: unknown command "fel"; did you mean fell?`},
		{"no command", "", nil, 2, "tool: give a command: fell"},
		{"help", "--help", nil, 0, "Usage:"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var output strings.Builder
			root := tool()
			root.SetOut(&output)
			root.SetErr(&output)
			status := program.RunIn(t.Context(), func(name string) string { return test.env[name] }, root, strings.Fields(test.args))
			if status != test.status || !strings.HasPrefix(output.String(), test.output) {
				t.Errorf("got status %d and %q, want %d and %q", status, output.String(), test.status, test.output)
			}
		})
	}
}

func TestPrintable(t *testing.T) {
	got := program.Printable("Café 森\t\u009b\u202e\xff")
	if want := `Café 森\t\u009b\u202e` + "\ufffd"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
