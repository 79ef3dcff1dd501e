package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
)

// realms are the flags --world, which may be repeated, and --all-worlds.
type realms struct {
	names []string
	all   bool
}

func realmFlags(cmd *cobra.Command) *realms {
	r := new(realms)
	cmd.Flags().Var(r, "world", "the world; repeat the flag for several")
	cmd.Flags().BoolVar(&r.all, "all-worlds", false, "every world")
	cmd.MarkFlagsOneRequired("world", "all-worlds")
	cmd.MarkFlagsMutuallyExclusive("world", "all-worlds")
	return r
}

func (r *realms) String() string     { return strings.Join(r.names, ",") }
func (r *realms) Type() string       { return "NAME" }
func (r *realms) GetSlice() []string { return r.names }

func (r *realms) Set(list string) error {
	for name := range strings.SplitSeq(list, ",") {
		if err := r.Append(name); err != nil {
			return err
		}
	}
	return nil
}

func (r *realms) Append(name string) error {
	if !slices.Contains(r.names, name) {
		r.names = append(r.names, name)
	}
	return withoutCode(events.CheckWorld(name))
}

func (r *realms) Replace(names []string) error {
	r.names = nil
	return r.Set(strings.Join(names, ","))
}

// one returns the world if just one is named, or else "". --all-worlds counts as several, however few there are.
func (r *realms) one() string {
	if len(r.names) != 1 {
		return ""
	}
	return r.names[0]
}

// open connects for a long command, and lists the worlds.
func (r *realms) open(ctx context.Context, a *app) (*client.Client, []string, error) {
	if len(r.names) > 0 {
		c, err := a.connectForLong(ctx, r.names[0])
		return c, r.names, err
	}
	c, err := a.connectForLong(ctx, bus.NoWorld)
	if err != nil {
		return nil, nil, err
	}
	list, err := c.Worlds(ctx, new(events.WorldsRequest))
	if err == nil && len(list.Worlds) == 0 {
		return nil, nil, errors.New("--all-worlds: the service has no world yet; check --nats")
	}
	var names []string
	for _, w := range list.GetWorlds() {
		names = append(names, w.World)
	}
	return c, names, err
}

// in returns the app for what concerns one of several worlds.
func (a *app) in(world string) *app {
	within := *a
	within.console = a.of(world)
	return &within
}

// outcome says which worlds a command has changed, or would, and in which it has failed.
type outcome struct {
	changed, unchanged, failed []string
}

// eachWorld goes on past a world that fails, so that one doesn't leave the rest undone.
func (a *app) eachWorld(ctx context.Context, worlds []string, work func(in *app, world string) (bool, error)) outcome {
	var t outcome
	for _, world := range worlds {
		if ctx.Err() != nil {
			t.failed = append(t.failed, world)
			continue
		}
		in := a.in(world)
		hasChanged, err := work(in, world)
		switch {
		case err != nil:
			in.remarkf("failed: %v", err)
			t.failed = append(t.failed, world)
		case hasChanged:
			t.changed = append(t.changed, world)
		default:
			t.unchanged = append(t.unchanged, world)
		}
		_ = a.flush() // A failure shows again at the command's last flush.
	}
	return t
}

// report prints the outcome, on standard error if the results are JSON. again is the command that goes on.
func (a *app) report(t outcome, isApplied, asJSON bool, again string) error {
	say := a.printf
	if asJSON {
		say = a.remarkf
	}
	headings := []string{"changed", "left as they were"}
	if !isApplied {
		headings = []string{"with --apply, would change", "would stay as they are"}
	}
	for i, worlds := range [][]string{t.changed, t.unchanged} {
		if len(worlds) > 0 {
			say("%s (%s): %s", headings[i], count(len(worlds), "world"), strings.Join(worlds, ", "))
		}
	}
	switch {
	case !isApplied && len(t.changed) > 0:
		say("to apply just this:")
		say("  %s", again)
	case isApplied && len(t.failed) > 0:
		say("to go on, without doing anything twice:")
		say("  %s", again)
	}
	return t.failure()
}

func (t outcome) failure() error {
	if len(t.failed) == 0 {
		return nil
	}
	return fmt.Errorf("failed in %s: %s", count(len(t.failed), "world"), strings.Join(t.failed, ", "))
}

// remaining returns the arguments that name the worlds in which a command has yet to act.
func (t outcome) remaining(isApplied bool) []string {
	worlds := t.changed
	if isApplied {
		worlds = t.failed
	}
	return []string{"--world", strings.Join(worlds, ",")}
}
