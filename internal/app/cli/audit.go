package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/query/audit"
)

func (a *app) auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "List what staff have done, newest first",
		Long: `List control and support actions, repairs, trims, deletes, imports and backups, newest first.

USER is the login that the service verified. OPERATOR and REASON are the sender's own word.
No trim or deletion erases this list.`,
		Example: `  coppice audit --since "1d ago"
  coppice audit --by desk --type rolled_back --world eu-1`,
	}
	request := new(events.AuditRequest)
	flags := cmd.Flags()
	flags.StringArrayVar(&request.Worlds, "world", nil, "only the actions in this `WORLD`; all by default")
	flags.StringArrayVar(&request.Users, "by", nil, `only those of this `+"`USER`"+`, or with "" those without one`)
	flags.StringArrayVar(&request.Types, "type", nil, "only those of this `TYPE`, such as slot_loaded or trim")
	since := flags.String("since", "", "only those at or after this `TIME`")
	until := flags.String("until", "", "only those at or before this `TIME`")
	limit := flags.Uint32("limit", 0, "list at most this `NUMBER`")
	asJSON := jsonFlag(cmd)
	dates := a.zoneFlag(cmd)
	line := watchCommandLine(cmd, takes(), "world", "by", "type", "since", "until", "limit")

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		for _, name := range line.fromVariables() {
			a.remarkf("filtering by %s, as --%s %s", variableOf(name), name, cmd.Flag(name).Value)
		}
		if err := checkAuditFilter(request); err != nil {
			return err
		}
		if request.Since, err = dates.timestamp("--since", *since); err != nil {
			return err
		}
		if request.Until, err = dates.timestamp("--until", *until); err != nil {
			return err
		}
		request.Limit = *limit
		return a.listActions(cmd.Context(), request, *asJSON)
	}
	return cmd
}

// timestamp is nil for a flag that isn't given.
func (c *calendar) timestamp(flag, text string) (*timestamppb.Timestamp, error) {
	if text == "" {
		return nil, nil
	}
	t, err := c.time(flag, text)
	return timestamppb.New(t), err
}

// checkAuditFilter refuses what no action could match, since an empty list would say that nothing was done.
func checkAuditFilter(request *events.AuditRequest) error {
	for _, world := range request.Worlds {
		if err := events.CheckWorld(world); err != nil {
			return program.Usagef("--world: %w", withoutCode(err))
		}
	}
	types := audit.Types()
	for _, name := range request.Types {
		if !slices.Contains(types, name) {
			return program.Usagef("--type %s is no action; use one of %s", word(name), strings.Join(types, ", "))
		}
	}
	return nil
}

func (a *app) listActions(ctx context.Context, request *events.AuditRequest, asJSON bool) error {
	c, err := a.connect()
	if err != nil {
		return err
	}
	limit := int(request.Limit)
	for listed := 0; ; {
		var page events.ActionList
		if err := c.Call(ctx, bus.NoWorld, "audit", request, &page); err != nil {
			return err
		}
		if err := a.printActions(page.Actions, listed == 0, asJSON); err != nil {
			return err
		}
		listed += len(page.Actions)
		if page.Next == "" && listed == 0 {
			a.remarkf("no action is on record for that")
		}
		if page.Next == "" || limit > 0 && listed >= limit {
			return nil
		}
		request.Page = page.Next
		request.Limit = uint32(max(limit-listed, 0))
	}
}

func (a *app) printActions(actions []*events.Action, withHeading, asJSON bool) error {
	var rows [][]string
	for _, action := range actions {
		if asJSON {
			if err := a.printMessage(action); err != nil {
				return err
			}
			continue
		}
		rows = append(rows, rowOfAction(action))
	}
	if withHeading && len(rows) > 0 {
		rows = slices.Insert(rows, 0, []string{"TIME", "WORLD", "SEQ", "USER", "ACTION", "OPERATOR", "REASON", "DETAIL"})
	}
	a.printTable(rows)
	return nil
}

func rowOfAction(action *events.Action) []string {
	cell := func(text string) string { return word(cmp.Or(text, "-")) }
	seq := "-"
	if action.Seq > 0 {
		seq = fmt.Sprint(action.Seq)
	}
	what := action.Type
	if action.Refused != "" {
		what += " (refused: " + action.Refused + ")"
	}
	return []string{
		moment(action.Time), cell(action.World), seq, cell(action.User), what,
		cell(cmp.Or(action.Operator, action.Shard)), cell(action.Reason), cmp.Or(action.Detail, "-"),
	}
}
