package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/internal/query/inspect"
)

func (a *app) checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check FILE|FOLDER",
		Short: "Find what is wrong with designs and rules, without a service",
		Long: `Find what is wrong with a design file, or a folder of them, and with the rules
that they will run under. The exit status is 1 if there is any finding.`,
		Example: `  coppice check forest.json
  coppice check maps/ --rules rules.yaml --dedicated`,
		Args: takes("a design file or folder"),
	}
	var reading readFlags
	var checker inspect.Checker
	reading.addTo(cmd)
	rulesFile := cmd.Flags().String("rules", "", "the YAML or JSON `FILE` of the rules (default: the default rules)")
	cmd.Flags().BoolVar(&checker.Dedicated, "dedicated", false, "the shards are dedicated servers")
	cmd.Flags().BoolVar(&checker.GameClock, "game-clock", false, "the shards report game_time")
	asJSON := jsonFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		checker.AllLevels = isFolder(args[0])
		designs, rules, err := a.readOffline(cmd.Context(), args[0], *rulesFile, reading, &checker)
		if err != nil {
			return err
		}
		findings := checker.Findings(designs, rules)
		if *asJSON {
			err = a.printSummary(struct {
				Levels   int                `json:"levels"`
				Findings []*inspect.Finding `json:"findings"`
			}{len(designs), findings})
		} else {
			a.printFindings(findings, len(designs))
		}
		if err == nil && len(findings) > 0 {
			return fmt.Errorf("%s after checking %s", count(len(findings), "finding"), count(len(designs), "level"))
		}
		return err
	}
	return cmd
}

func (a *app) printFindings(findings []*inspect.Finding, levels int) {
	if len(findings) == 0 {
		a.printf("found nothing wrong in %s", count(levels, "level"))
	}
	for _, f := range findings {
		where := "rules"
		if f.Level != "" {
			where = "level " + word(f.Level)
		}
		a.printf("%s: %s: %s (%d): %s; %s", where, f.Subject, f.Code, f.Count, f.Example, f.Remedy)
	}
}
