package cli

import (
	"cmp"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client/typed"
)

const filterHelp = `An event must meet every filter, and any one value of a filter that is repeated.
Each but --since, --until and --radius has a --not- form, such as --not-player.
--no-player counts as one more --player, and its opposite is --any-player.
Names are today's, and also pick what happened before a rename or a regrid.`

// filterFlags are the filter language of every command that picks events.
type filterFlags struct {
	dates *calendar
	// names lists the flags in a fixed order, and values holds what each was given.
	names  []string
	values map[string]*[]string
	// noPlayer is --no-player, and anyPlayer its --not- form.
	noPlayer, anyPlayer *bool
}

// traits are the filters that take names.
var traits = []struct {
	flag, help string
	list       func(*events.Selection) *[]string
}{
	{"player", "events of this `PLAYER`", func(s *events.Selection) *[]string { return &s.Players }},
	{"shard", "events that this `SHARD` wrote", func(s *events.Selection) *[]string { return &s.Shards }},
	{"type", "events of this `TYPE`, such as instance_removed", func(s *events.Selection) *[]string { return &s.Types }},
	{"level", "events in this `LEVEL`", func(s *events.Selection) *[]string { return &s.Levels }},
	{"mesh", "events about instances of this `MESH`", func(s *events.Selection) *[]string { return &s.Meshes }},
	{"actor", "events about this `ACTOR` or its instances", func(s *events.Selection) *[]string { return &s.Actors }},
	{"class", "events about actors of this `CLASS` or base class, or their instances", func(s *events.Selection) *[]string { return &s.Classes }},
	{"component", "events about this `COMPONENT`", func(s *events.Selection) *[]string { return &s.Components }},
	{"area", "events within the `AREA` of this name, as it is now", func(s *events.Selection) *[]string { return &s.Areas }},
}

func (a *app) filterFlags(cmd *cobra.Command) *filterFlags {
	f := &filterFlags{dates: a.zoneFlag(cmd), values: map[string]*[]string{}}
	add := func(name, help string) {
		f.names, f.values[name] = append(f.names, name), cmd.Flags().StringArray(name, nil, help)
	}
	addBoth := func(name, help string) {
		add(name, "only "+help)
		add("not-"+name, "no "+help)
	}
	for _, trait := range traits {
		addBoth(trait.flag, trait.help)
	}
	f.noPlayer = cmd.Flags().Bool("no-player", false, "only events without a player, or those of a --player beside it")
	f.anyPlayer = cmd.Flags().Bool("any-player", false, "no events without a player")
	f.names = append(f.names, "no-player", "any-player")
	cmd.MarkFlagsMutuallyExclusive("no-player", "any-player")
	addBoth("near", "events within --radius of `X,Y,Z`, or of X,Y at any height")
	addBoth("box", "events between the corners `X,Y,Z,X,Y,Z`, or X,Y,X,Y at any height")
	add("radius", "with --near or --not-near: the distance, in `CM`")
	add("since", "only events at or after this `TIME`, such as \"2030-01-31 18:00\" or \"2h ago\"")
	add("until", "only events at or before this `TIME`")
	return f
}

// remarkOnVariables says which filters came from the environment, where they are easily forgotten.
func (a *app) remarkOnVariables(line *commandLine, f *filterFlags) {
	for _, name := range line.fromVariables() {
		flag := "--" + name
		if values := f.values[name]; values != nil {
			flag += " " + word((*values)[0])
		} else {
			flag += "=" + line.cmd.Flag(name).Value.String()
		}
		a.remarkf("filtering by %s, as %s", variableOf(name), flag)
	}
}

// filter returns what the flags say. Anything malformed is wrong usage.
func (f *filterFlags) filter() (*events.Filter, error) {
	for _, name := range []string{"radius", "since", "until"} {
		if len(*f.values[name]) > 1 {
			return nil, program.Usagef("--%s is given more than once; give one", name)
		}
	}
	if nears := len(*f.values["near"]) + len(*f.values["not-near"]); (nears > 0) != (len(*f.values["radius"]) > 0) {
		return nil, program.Usagef("--near and --radius go together, as in --near 100,200,0 --radius 500")
	}
	only, errOnly := f.selection("")
	except, errExcept := f.selection("not-")
	since, errSince := f.bound("since")
	until, errUntil := f.bound("until")
	if err := cmp.Or(errOnly, errExcept, errSince, errUntil); err != nil {
		return nil, err
	}
	filter := &events.Filter{Only: only, Except: except, Since: since, Until: until}
	if err := filter.Check(); err != nil {
		return nil, program.Usagef("%w", withoutCode(err))
	}
	return filter, nil
}

func (f *filterFlags) bound(name string) (*timestamppb.Timestamp, error) {
	given := *f.values[name]
	if len(given) == 0 {
		return nil, nil
	}
	t, err := f.dates.time("--"+name, given[0])
	return timestamppb.New(t), err
}

// selection is nil if none of its flags is given.
func (f *filterFlags) selection(prefix string) (*events.Selection, error) {
	s := &events.Selection{NoPlayer: *f.noPlayer}
	if prefix != "" {
		s.NoPlayer = *f.anyPlayer
	}
	if slices.Contains(*f.values[prefix+"player"], "") {
		return nil, program.Usagef("--%splayer: is missing; give a name or, for events without a player, --no-player "+
			"or --any-player", prefix)
	}
	for _, trait := range traits {
		*trait.list(s) = *f.values[prefix+trait.flag]
		if err := checkNames("--"+prefix+trait.flag, *trait.list(s)...); err != nil {
			return nil, err
		}
	}
	for _, text := range *f.values[prefix+"near"] {
		shape, err := typed.Near(text, (*f.values["radius"])[0])
		if err != nil {
			return nil, program.Usagef("--%snear: %w", prefix, err)
		}
		s.Shapes = append(s.Shapes, shape)
	}
	for _, text := range *f.values[prefix+"box"] {
		shape, err := typed.Box(text)
		if err != nil {
			return nil, program.Usagef("--%sbox: %w", prefix, err)
		}
		s.Shapes = append(s.Shapes, shape)
	}
	if s.SizeVT() == 0 {
		return nil, nil
	}
	return s, nil
}

// arguments spells the flags out again, with the filter's times, so that they mean the same later and elsewhere.
func (f *filterFlags) arguments(filter *events.Filter) []string {
	var args []string
	if *f.noPlayer {
		args = append(args, "--no-player")
	}
	if *f.anyPlayer {
		args = append(args, "--any-player")
	}
	for _, name := range f.names {
		if f.values[name] == nil {
			continue
		}
		for _, value := range *f.values[name] {
			switch name {
			case "since":
				value = filter.Since.AsTime().Format(time.RFC3339Nano)
			case "until":
				value = filter.Until.AsTime().Format(time.RFC3339Nano)
			}
			args = append(args, "--"+name, value)
		}
	}
	return args
}

// warnOfFilter prints what the service has to say of a filter.
func (a *app) warnOfFilter(warnings []*events.Issue) {
	for _, warning := range warnings {
		switch {
		case a.doubts == nil || warning.Code != events.UnknownName:
			a.warnf("%s", warning.Message)
		case a.doubts.isShared(a.world):
			a.warnf("%s (each of the worlds lacks a name of the filter)", warning.Message)
		}
	}
}

func withoutIssues(list []*events.Issue, code string) []*events.Issue {
	return slices.DeleteFunc(list, func(issue *events.Issue) bool { return issue.Code == code })
}
