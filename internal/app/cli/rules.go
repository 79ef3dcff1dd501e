package cli

import (
	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer"
)

func (a *app) rulesCommand() *cobra.Command {
	const example = "  coppice rules set rules.yaml --world demo"
	set := &cobra.Command{
		Use:   "set FILE",
		Short: "Set a world's rules from a YAML or JSON file",
		Long: `Set a world's rules from a YAML or JSON file (- is standard input).

The file holds the whole rules: what it leaves out goes back to its default.`,
		Example: example,
		Args:    takes("a file"),
	}
	world, asJSON := requireWorld(set), jsonFlag(set)
	set.RunE = func(cmd *cobra.Command, args []string) error {
		rules, err := read(cmd.Context(), a, input{path: args[0]}, importer.Rules)
		if err != nil {
			return err
		}
		c, err := a.connect()
		if err != nil {
			return err
		}
		receipt, err := a.apply(cmd.Context(), c, *world, &events.Event{Body: &events.Event_RulesSet{RulesSet: rules}})
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printMessage(receipt)
		}
		a.printf("set the rules of %s at seq %d", *world, receipt.Seq)
		return nil
	}

	cmd := &cobra.Command{Use: "rules", Short: "Say what a world saves, and when things regrow", Example: example}
	cmd.AddCommand(set)
	return cmd
}
