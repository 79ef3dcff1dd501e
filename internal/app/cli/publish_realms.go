package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/oklog/ulid/v2"
	"github.com/spf13/cobra"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client"
)

// severalPublished is what publish needs for several worlds.
type severalPublished struct {
	line  *commandLine
	apply bool
	plan  string
}

func publishFlagsForSeveral(cmd *cobra.Command) *severalPublished {
	s := new(severalPublished)
	cmd.Flags().BoolVar(&s.apply, "apply", false, "send the events to several worlds")
	cmd.Flags().StringVar(&s.plan, "plan", "", "with --apply: the `TOKEN` of an earlier run, whose events no world gets twice")
	s.line = watchCommandLine(cmd, takes("a file"), "plan")
	return s
}

func (s *severalPublished) publish(ctx context.Context, a *app, worlds *realms, p publication) (err error) {
	if err := s.line.refuseVariables(); err != nil {
		return err
	}
	if s.plan != "" && !s.apply {
		return program.Usagef("--plan goes with --apply")
	}
	if p.run, err = ulid.ParseStrict(cmp.Or(s.plan, client.NewID())); err != nil {
		return program.Usagef("--plan: %.40q is not a token that publish printed", s.plan)
	}
	c, names, err := worlds.open(ctx, a)
	if err != nil {
		return err
	}
	if !s.apply {
		if err := p.preview(a); err != nil {
			return err
		}
	}
	done := a.eachWorld(ctx, names, func(in *app, world string) (bool, error) {
		if s.apply {
			return p.sendTo(ctx, in, c, world)
		}
		_, err := head(ctx, c, world)
		if client.HasCode(err, events.NotFound) {
			in.warnf("there is no such world, so this makes it, or fails if it was deleted")
			err = nil
		}
		return len(p.batches) > 0, err
	})
	again := slices.Concat([]string{p.file.path}, done.remaining(s.apply), s.line.given("shard"))
	if p.atomic {
		again = append(again, "--atomic")
	}
	return a.report(done, s.apply, p.asJSON, s.line.spell(append(again, "--plan", p.run.String(), "--apply")))
}

// preview counts the events of each type, which are the same for every world.
func (p publication) preview(a *app) error {
	types := map[string]int{}
	for _, entry := range slices.Concat(p.batches...) {
		types[entry.Event.Type()]++
	}
	if p.asJSON {
		return a.printSummary(map[string]any{"types": types, "plan": p.run.String()})
	}
	var amounts []amount
	for _, name := range slices.Sorted(maps.Keys(types)) {
		amounts = append(amounts, amount{types[name], name})
	}
	a.printf("each world would get %s", tallyOf("no events", amounts))
	return nil
}

// idWithin returns the id of a run's nth batch. It has the run's time, by which a world tells that an id is too old.
func idWithin(run ulid.ULID, nth int) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d", run, nth))
	return ulid.MustNew(run.Time(), bytes.NewReader(sum[:])).String()
}
