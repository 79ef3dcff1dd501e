package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/coppice/coppice/internal/query/inspect"
)

func (a *app) printActor(actor *inspect.Actor) {
	heading := fmt.Sprintf("actor %s in level %s", word(actor.Actor), word(actor.Level))
	if actor.Class != "" {
		heading += ", class " + word(actor.Class)
	}
	if len(actor.BaseClasses) > 0 {
		heading += ", base classes " + strings.Join(actor.BaseClasses, " ")
	}
	if len(actor.Tags) > 0 {
		heading += ", tags " + strings.Join(actor.Tags, " ")
	}
	a.printf("%s", heading)
	a.printf("its instance settings come from %s", actor.InstancesFrom)
	for _, source := range actor.Overridden {
		a.printf("  and not from %s", source)
	}
	a.printSettings(actor.Settings)
	a.printTakes(actor.Takes)
	a.printHandlers(actor.Handlers)
	if actor.Records.IsEmpty() {
		a.printf("it has no records")
	} else {
		a.printf("its records")
		a.printActorsRecords(actor.Records)
	}
	for _, area := range actor.Areas {
		a.printf("it carries area %s", describeArea(area))
	}
	for _, trigger := range actor.Triggers {
		a.printf("it carries trigger %s: %s", word(trigger.Name), describeTriggerState(trigger))
	}
	if actor.Place != nil {
		a.printPlace(actor.Place)
	}
}

func (a *app) printSettings(settings []inspect.Setting) {
	var rows [][]string
	for _, s := range settings {
		rows = append(rows, []string{"  " + s.Name, s.Value, s.Source})
	}
	a.printTable(rows)
}

func (a *app) printTakes(takes inspect.Takes) {
	if takes.Taken == 0 {
		a.printf("they take no component: %s", takes.WhyNothing)
	} else {
		a.printf("they take %d of %s, %s, %s", takes.Taken, count(len(takes.Components), "component"), count(takes.Instances, "instance"), memory(takes.Bytes))
	}
	for _, c := range takes.Components {
		fate := "taken, " + memory(c.Bytes)
		if c.RegrowAfter > 0 {
			fate += ", regrows after " + number(c.RegrowAfter) + " s"
		}
		if c.RestoreAfter > 0 {
			fate += ", is restored after " + number(c.RestoreAfter) + " s"
		}
		a.printf("  %s (%s, %s): %s, %s", word(c.Component), word(c.Mesh), c.Kind, count(c.Instances, "instance"), cmp.Or(c.WhyNot, fate))
	}
}

func memory(bytes int) string {
	switch {
	case bytes >= 1<<20:
		return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
	case bytes >= 1<<10:
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	}
	return count(bytes, "byte")
}

func (a *app) printActorsRecords(records inspect.Records) {
	if records.Actor != nil {
		a.printf("  the actor: %s", cmp.Or(describe(records.Actor.Value.ProtoReflect(), "actor", "engine", "game_records"), "as designed, but for these"))
		a.printEngineState("    ", records.Actor.Value)
	}
	for _, c := range records.Components {
		line := tallyOf("empty", []amount{{c.Removed, "removed"}, {c.Changed, "changed"}, {c.Added, "added"}, {c.Unmatched, "unmatched"}})
		if c.Status != "applies" {
			line += " (" + c.Status + ")"
		}
		a.printf("  %s (%s): %s", word(c.Component), word(c.Mesh), line)
	}
	for _, name := range records.Areas {
		a.printf("  what play did to its area %s", word(name))
	}
	for _, name := range records.Triggers {
		a.printf("  what play did to its trigger %s", word(name))
	}
}

// flagged lists the words whose conditions hold.
func flagged(first string, words ...condition) string {
	for _, w := range words {
		if w.holds {
			first += ", " + w.word
		}
	}
	return first
}

type condition struct {
	holds bool
	word  string
}

func describeArea(area inspect.Area) string {
	settings := describe(area.Described.Value.ProtoReflect(), "name", "shapes", "enabled")
	return describeAreaName(area.AreaName) + ": " +
		flagged(settings, condition{!area.Enabled, "off"}, condition{area.Marked, "marked"}, condition{area.Placed, "placed in play"})
}

func describeAreaName(name inspect.AreaName) string {
	return word(name.Name) + " of " + word(name.Level)
}

func describeAreaNames(names []inspect.AreaName) string {
	var parts []string
	for _, name := range names {
		parts = append(parts, describeAreaName(name))
	}
	return cmp.Or(strings.Join(parts, " and "), "no area")
}

func (a *app) printOverlaps(area *inspect.Overlaps) {
	a.printf("area %s", describeArea(area.Area))
	if len(area.Others) == 0 {
		a.printf("no other area overlaps it")
	}
	for _, other := range area.Others {
		a.printf("overlaps %s", describeArea(other.Area))
		a.printf("  decided by %s: %s", describeAreaNames(other.Decides), other.Why)
	}
}

func (a *app) printPlace(p *inspect.Place) {
	whom := "an actor without a class or tags"
	if p.Actor != "" {
		whom = word(p.Actor)
	}
	a.printf("%s over %s, for %s", count(len(p.Areas), "area"), describePlace(p.At), whom)
	for _, say := range p.Areas {
		a.printf("  %s", describeArea(say.Area))
		switch {
		case say.WhyNotActor == "" && say.WhyNotInstances == "":
			a.printf("    has a say about the actor and its instances")
		case say.WhyNotActor == say.WhyNotInstances:
			a.printf("    has no say: %s", say.WhyNotActor)
		default:
			a.printf("    about the actor: %s; about its instances: %s", describeSay(say.WhyNotActor), describeSay(say.WhyNotInstances))
		}
	}
	a.printf("for the actor, decided by %s", describeAreaNames(p.DecidesActor))
	a.printf("for its instances, decided by %s", describeAreaNames(p.DecidesInstances))
	if p.HoldsRegrowth == nil {
		a.printf("no area holds regrowth")
	} else {
		a.printf("regrowth is held by %s", describeAreaName(*p.HoldsRegrowth))
	}
}

func describeSay(whyNot string) string {
	if whyNot == "" {
		return "a say"
	}
	return "no say, since " + whyNot
}

func (a *app) printTrigger(trigger *inspect.Trigger) {
	a.printf("trigger %s in level %s: %s", word(trigger.Name), word(trigger.Level), describeTriggerState(trigger))
	if trigger.Actor != "" {
		a.printf("carried by %s", word(trigger.Actor))
	}
	a.printSettings(trigger.Settings)
	for _, shape := range trigger.Shapes {
		a.printf("  %s", describe(shape.Value.ProtoReflect()))
	}
}

func describeTriggerState(t *inspect.Trigger) string {
	state := "not triggered"
	if t.Triggered {
		state = "triggered"
	}
	return flagged(state, condition{t.ReadyAt != nil, "cooling down until play time " + optionalNumber(t.ReadyAt)},
		condition{!t.Enabled, "off"}, condition{t.Removed, "removed"}, condition{t.Placed, "placed in play"})
}
