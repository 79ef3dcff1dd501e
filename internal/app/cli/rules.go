package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/mirror"
	"github.com/coppice/coppice/internal/wire/codec"
)

func (a *app) rulesCommand() *cobra.Command {
	set := a.setRulesCommand()
	cmd := &cobra.Command{Use: "rules", Short: "Say what a world saves, and when things regrow", Example: set.Example}
	cmd.AddCommand(set, a.getRulesCommand())
	return cmd
}

func (a *app) setRulesCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set FILE",
		Short: "Set a world's rules from a YAML or JSON file",
		Long: `Set a world's rules from a YAML or JSON file (- is standard input).

The file holds the whole rules: what it leaves out goes back to its default.
For several worlds, set only shows what would change unless you give --apply.`,
		Example: "  coppice rules set rules.yaml --world demo\n  coppice rules set rules.yaml --all-worlds --apply",
	}
	worlds := realmFlags(cmd)
	asJSON := jsonFlag(cmd)
	apply := cmd.Flags().Bool("apply", false, "set the rules of several worlds")
	line := watchCommandLine(cmd, takes("a file"))

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx := cmd.Context()
		rules, err := read(ctx, a, input{path: args[0]}, importer.Rules)
		if err != nil {
			return err
		}
		if worlds.one() != "" {
			c, err := a.connect()
			if err != nil {
				return err
			}
			return a.setRules(ctx, c, worlds.one(), rules, *asJSON)
		}
		c, names, err := worlds.open(ctx, a)
		if err != nil {
			return err
		}
		done := a.eachWorld(ctx, names, func(in *app, world string) (bool, error) {
			differs, err := in.previewRules(ctx, c, world, rules, *asJSON)
			if err != nil || !differs || !*apply {
				return differs, err
			}
			return true, in.setRules(ctx, c, world, rules, *asJSON)
		})
		return a.report(done, *apply, *asJSON, line.spell(slices.Concat(args, done.remaining(*apply), []string{"--apply"})))
	}
	return cmd
}

func (a *app) setRules(ctx context.Context, c *client.Client, world string, rules *events.Rules, asJSON bool) error {
	receipt, err := a.apply(ctx, c, world, &events.Event{Body: &events.Event_RulesSet{RulesSet: rules}})
	if err != nil {
		return err
	}
	if asJSON {
		return a.printMessage(receipt)
	}
	a.printf("set the rules of %s at seq %d", world, receipt.Seq)
	return nil
}

// previewRules prints how a world's rules differ from some others, and reports whether they do.
func (a *app) previewRules(ctx context.Context, c *client.Client, world string, next *events.Rules, asJSON bool) (bool, error) {
	now, err := rulesAt(ctx, c, world, 0)
	isNew := client.HasCode(err, events.NotFound)
	if isNew {
		a.warnf("there is no such world, so this makes it, or fails if it was deleted")
	} else if err != nil {
		return false, err
	}
	changes, err := ruleChanges(now, next)
	if err != nil {
		return false, err
	}
	if asJSON {
		return isNew || len(changes) > 0, a.printSummary(map[string][]ruleChange{"changes": changes})
	}
	for _, change := range changes {
		a.printf("%s: %s -> %s", change.Rule, cmp.Or(string(change.Now), "default"), cmp.Or(string(change.Becomes), "default"))
	}
	return isNew || len(changes) > 0, nil
}

// rulesAt returns the rules of a world at a seq or, for 0, now. They are empty, and not nil, if it has none.
func rulesAt(ctx context.Context, c *client.Client, world string, seq uint64) (*events.Rules, error) {
	w, err := mirror.New(ctx, c).StateAt(ctx, world, seq)
	if err != nil {
		return new(events.Rules), err
	}
	return cmp.Or(w.Rules.Given, new(events.Rules)), nil
}

// ruleChange is one setting that differs. A side is empty where it is left to its default.
type ruleChange struct {
	Rule    string          `json:"rule"`
	Now     json.RawMessage `json:"now,omitempty"`
	Becomes json.RawMessage `json:"becomes,omitempty"`
}

func ruleChanges(now, next *events.Rules) ([]ruleChange, error) {
	before, beforeErr := codec.JSON.Marshal(now)
	after, afterErr := codec.JSON.Marshal(next)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return nil, err
	}
	return appendChanges([]ruleChange{}, "", before, after), nil
}

// appendChanges goes down into objects, and takes any other value whole.
func appendChanges(changes []ruleChange, path string, now, becomes json.RawMessage) []ruleChange {
	if bytes.Equal(now, becomes) {
		return changes
	}
	// A side that is no object stays without members.
	var before, after map[string]json.RawMessage
	_ = json.Unmarshal(now, &before)
	_ = json.Unmarshal(becomes, &after)
	names := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	if len(names) == 0 {
		return append(changes, ruleChange{Rule: path, Now: now, Becomes: becomes})
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		changes = appendChanges(changes, strings.TrimPrefix(path+"."+name, "."), before[name], after[name])
	}
	return changes
}
