package cli

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/program"
	"github.com/coppice/coppice/internal/client/typed"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// mendFlagNames are the flags that say what is mended, and how.
var mendFlagNames = []string{
	"slot", "memory", "player", "level", "actor", "component", "place", "nth", "added", "uid", "mesh",
	"set", "set-text", "drop", "drop-record",
}

// mendFlags is what a mend's command line says. A mend of the present takes a few of a slot_mended's fields.
type mendFlags struct {
	flags               *pflag.FlagSet
	mend                *events.SlotMended
	place               string
	set, setText, drops []string
}

func newMendFlags(cmd *cobra.Command) *mendFlags {
	flags := cmd.Flags()
	e := new(events.SlotMended)
	f := &mendFlags{flags: flags, mend: e}
	flags.StringVar(&e.Slot, "slot", "", "mend this `SLOT`, and not the present")
	flags.BoolVar(&e.Memory, "memory", false, "with --slot: it is a memory slot")
	flags.StringVar(&e.OfPlayer, "player", "", "the record of this `PLAYER`")
	flags.StringVar(&e.Level, "level", "", "with --actor: its `LEVEL`")
	flags.StringVar(&e.Actor, "actor", "", "the record of this `ACTOR`")
	flags.StringVar(&e.Component, "component", "", "with --slot and --actor: an instance of this `COMPONENT`")
	flags.StringVar(&f.place, "place", "", "with --component: the instance's exact `X,Y,Z`")
	flags.Uint32Var(&e.Nth, "nth", 0, "with --place: number `N` of the instances there, from 0")
	flags.BoolVar(&e.Added, "added", false, "with --place: the instance was added in play")
	flags.StringVar(&e.Uid, "uid", "", "with --component: the instance's `UID`, in place of --place")
	flags.StringVar(&e.Mesh, "mesh", "", "with --component: the record's `MESH`, if several have one")
	flags.StringArrayVar(&f.set, "set", nil, "set `NAME=VALUE`, which is a number, true or false (repeatable)")
	flags.StringArrayVar(&f.setText, "set-text", nil, "set `NAME=TEXT`, whatever that looks like (repeatable)")
	flags.StringArrayVar(&f.drops, "drop", nil, "drop the value of this `NAME` (repeatable)")
	flags.BoolVar(&e.Drop, "drop-record", false, "with --slot: drop the whole record")
	flags.StringVar(&e.Reason, "reason", "", "why, as `TEXT` for the log (required)")
	requireFlags(cmd, "reason")
	return f
}

// event returns the mend, or says how the flags are misused.
func (f *mendFlags) event() (*events.Event, error) {
	if err := cmp.Or(f.checkNames(), f.checkSubject(), f.readPlace(), f.readValues()); err != nil {
		return nil, err
	}
	e := f.mend
	switch {
	case e.Drop && len(e.Values) > 0:
		return nil, program.Usagef("--drop-record leaves no values to set or drop; give one or the other")
	case !e.Drop && len(e.Values) == 0:
		return nil, program.Usagef("give --set, --set-text or --drop, or with --slot --drop-record")
	case e.Slot != "":
		return kinds.SlotMended.New(e), nil
	}
	live := &events.ValuesMended{Actor: e.Actor, OfPlayer: e.OfPlayer, Values: e.Values, Reason: e.Reason}
	return kinds.ValuesMended.In(&events.Event{Level: e.Level}, live), nil
}

// checkNames refuses an empty name too: an unset variable in a script must not turn a slot's mend on the present.
func (f *mendFlags) checkNames() error {
	for _, name := range []string{"slot", "player", "level", "actor", "component", "uid", "mesh", "reason"} {
		if err := checkNames("--"+name, f.flags.Lookup(name).Value.String()); err != nil && f.flags.Changed(name) {
			return err
		}
	}
	return nil
}

func (f *mendFlags) checkSubject() error {
	given := func(names ...string) bool { return slices.ContainsFunc(names, f.flags.Changed) }
	switch {
	case given("player") && given("level", "actor", "component"):
		return program.Usagef("--player names the record by itself; leave out --level, --actor and --component")
	case !given("player") && (!given("level") || !given("actor")):
		return program.Usagef("give --player, or --level and --actor")
	case !given("slot") && given("memory", "component", "drop-record"):
		return program.Usagef("--memory, --component and --drop-record go with --slot; " +
			"`coppice drop` drops an actor's records from the present")
	case !given("component") && given("place", "nth", "added", "uid", "mesh"):
		return program.Usagef("--place, --nth, --added, --uid and --mesh name an instance; give its --component")
	case given("component") && given("place") == given("uid"), given("uid") && given("nth", "added"):
		return program.Usagef("name the instance either by --place, with any --nth and --added, or by --uid")
	default:
		return nil
	}
}

func (f *mendFlags) readPlace() error {
	if !f.flags.Changed("place") {
		return nil
	}
	at, err := typed.Coordinates(f.place)
	if err != nil {
		return program.Usagef("--place: %w", err)
	}
	if len(at) != 3 {
		return program.Usagef("--place %q has %s; give X,Y,Z, as `coppice show --slot` lists them",
			f.place, count(len(at), "number"))
	}
	f.mend.At = at
	return nil
}

func (f *mendFlags) readValues() error {
	f.mend.Values = map[string]*structpb.Value{}
	for _, given := range f.set {
		name, text, _ := strings.Cut(given, "=")
		value := numberOrBoolean(text)
		if value == nil {
			return program.Usagef("--set %q: give NAME= and a number, true or false; for a text, use --set-text", given)
		}
		if err := f.put("--set", name, value); err != nil {
			return err
		}
	}
	for _, given := range f.setText {
		name, text, hasText := strings.Cut(given, "=")
		if !hasText {
			return program.Usagef("--set-text %q: give NAME=TEXT", given)
		}
		if err := f.put("--set-text", name, structpb.NewStringValue(text)); err != nil {
			return err
		}
	}
	for _, name := range f.drops {
		if err := f.put("--drop", name, structpb.NewNullValue()); err != nil {
			return err
		}
	}
	return nil
}

// numberOrBoolean returns nil for any other text.
func numberOrBoolean(text string) *structpb.Value {
	if text == "true" || text == "false" {
		return structpb.NewBoolValue(text == "true")
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
		return nil
	}
	return structpb.NewNumberValue(n)
}

func (f *mendFlags) put(flag, name string, value *structpb.Value) error {
	if f.mend.Values[name] != nil {
		return program.Usagef("%s: the value %q is given twice; give it once", flag, name)
	}
	f.mend.Values[name] = value
	return checkNames("the name in "+flag, name)
}

// arguments spells out the flags that were given, to run the command again.
func (f *mendFlags) arguments() []string {
	var args []string
	for _, name := range mendFlagNames {
		flag := f.flags.Lookup(name)
		list, isList := flag.Value.(pflag.SliceValue)
		switch {
		case !flag.Changed || flag.Value.Type() == "bool" && flag.Value.String() == "false":
		case isList:
			for _, item := range list.GetSlice() {
				args = append(args, "--"+name, item)
			}
		case flag.Value.Type() == "bool":
			args = append(args, "--"+name)
		default:
			args = append(args, "--"+name, flag.Value.String())
		}
	}
	return args
}

// names returns those of the record that is mended.
func (f *mendFlags) names() *events.Selection {
	e := f.mend
	return &events.Selection{
		Players: ifNamed(e.OfPlayer), Levels: ifNamed(e.Level), Actors: ifNamed(e.Actor), Components: ifNamed(e.Component),
	}
}

// subject names the record in words.
func (f *mendFlags) subject() string {
	e := f.mend
	where := " in level " + word(e.Level)
	component := word(e.Actor) + "/" + word(e.Component)
	text := "actor " + word(e.Actor) + where
	switch {
	case e.OfPlayer != "":
		text = "player " + word(e.OfPlayer)
	case e.Uid != "":
		text = "instance " + word(e.Uid) + " of " + component + where
	case e.Component != "":
		text = component + " at " + describePlace(e.At) + where
	}
	if e.Slot != "" {
		text += " of slot " + word(e.Slot)
	}
	return text
}
