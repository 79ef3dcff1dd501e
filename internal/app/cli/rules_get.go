package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/wire/codec"
)

func (a *app) getRulesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "get",
		Short:   "Print a world's rules, as a file that set takes",
		Long:    "Print a world's rules as YAML, or as JSON. What is left out has its default.\n\n" + momentHelp,
		Example: "  coppice rules get --world demo > rules.yaml",
	}
	world := requireWorld(cmd)
	asJSON := jsonFlag(cmd)
	dates := a.zoneFlag(cmd)
	at := cmd.Flags().String("at", "", "the `MOMENT` whose rules to print (default now)")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx := cmd.Context()
		var moments []typedMoment
		if *at != "" {
			moments = append(moments, typedMoment{"--at", *at})
		}
		c, seqs, err := a.connectAt(ctx, dates, *world, moments...)
		if err != nil {
			return err
		}
		rules, err := rulesAt(ctx, c, *world, cmp.Or(seqs...))
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printMessage(rules)
		}
		return a.printYAML(rules)
	}
	return cmd
}

// printYAML prints a message's JSON as YAML, with its fields in their order.
func (c *console) printYAML(m codec.Message) error {
	text, err := codec.JSON.Marshal(m)
	if err != nil {
		return err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(text, &document); err != nil {
		return err
	}
	restyle(&document)
	var lines strings.Builder
	encoder := yaml.NewEncoder(&lines)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(&document), encoder.Close()); err != nil {
		return err
	}
	for line := range strings.Lines(lines.String()) {
		c.printf("%s", strings.TrimSuffix(line, "\n"))
	}
	return nil
}

// restyle drops JSON's braces and quotes. A text that printf would escape keeps its quotes, in which YAML reads that.
func restyle(node *yaml.Node) {
	if program.Printable(node.Value) == node.Value {
		node.Style = 0
	}
	for _, child := range node.Content {
		restyle(child)
	}
}
