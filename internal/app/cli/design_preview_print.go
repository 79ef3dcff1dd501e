package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/inspect"
)

func (a *app) printPreview(p previewed) {
	if p.Seq == 0 {
		a.printf("%s doesn't exist yet, and would be made", p.World)
		return
	}
	a.printf("%s at seq %d: %s", p.World, p.Seq, headline(p.Update))
	level := ""
	for _, c := range p.Components {
		if c.Level != level {
			level = c.Level
			a.printf("level %s", word(level))
		}
		a.printf("  %s", componentLine(c))
	}
	if p.Relocated > 0 {
		a.printf("actors, areas and triggers that go to another level or name: %d", p.Relocated)
	}
	if len(p.Former) > 0 {
		a.printf("levels that lose their designs: %s", someWords(p.Former))
	}
	for _, line := range findingsOf(p) {
		a.printf("%s", line)
	}
	if p.IfRenamed == nil {
		return
	}
	suggestion := "the places suggest " + count(len(p.Renames), "rename")
	if *p.IfRenamed != (inspect.Fates{}) {
		suggestion += ", which would leave: " + describeFates(*p.IfRenamed)
	}
	a.printf("%s", suggestion)
	a.printf("put these lines at the top of a file for design push --renames:")
	for _, rename := range p.Renames {
		a.printf("%s", renameLine(rename.Value))
	}
}

func componentLine(c *inspect.ComponentFates) string {
	line := describeFates(c.Fates)
	if c.Example != nil {
		line += ", such as at " + describePlace(c.Example)
	}
	if c.AlreadyAstray > 0 {
		line += fmt.Sprintf(" (%d of them already)", c.AlreadyAstray)
	}
	return fmt.Sprintf("%s/%s (%s): %s", word(c.Actor), word(c.Component), word(c.Mesh), line)
}

// warningsOf is a dry run's report without what goes well.
func warningsOf(p previewed) []string {
	u := p.Update
	var lines []string
	for _, c := range u.Components {
		if c.Astray() > c.AlreadyAstray {
			lines = append(lines, fmt.Sprintf("level %s: %s", word(c.Level), componentLine(c)))
		}
	}
	lines = slices.Concat(someLines(lines, "components"), findingsOf(p))
	if u.IfRenamed != nil && len(lines) > 0 {
		lines = append(lines, fmt.Sprintf("the places suggest %s; --dry-run lists them", count(len(u.Renames), "rename")))
	}
	return lines
}

// findingsOf says all that an update does, beside the fates of instances.
func findingsOf(p previewed) []string {
	u := p.Update
	return slices.Concat(
		linesOf(p.NearNames, "names", nearName.String),
		linesOf(u.IdleRenames, "renames", idleRenameLine),
		linesOf(u.Actors, "actors", func(actor inspect.ActorName) string {
			return fmt.Sprintf("the record of actor %s in level %s is orphaned", word(actor.Actor), word(actor.Level))
		}),
		thingLines(u.Tools, "the record of %s %s in level %s is orphaned; declare its rename"),
		thingLines(u.Stranded, "%s %s is left in level %s, which the build lacks"),
		thingLines(u.Namesakes, "%s %s in level %s is kept under that name, since another has its own"),
		linesOf(u.Engine, "issues", func(loss inspect.EngineLoss) string {
			return fmt.Sprintf("engine state in level %s: %s (%d): %s", word(loss.Level), loss.Code, loss.Count, loss.Message)
		}),
		linesOf(u.Erasures, "areas", erasureLine),
		linesOf(u.Slots, "slots", slotLossLine),
		linesOf(u.StaleClasses, "classes", func(class string) string {
			return fmt.Sprintf("the save rules still name the class %s; set rules with its new name", word(class))
		}),
		remarksOf(u),
	)
}

func linesOf[T any](list []T, plural string, line func(T) string) []string {
	var lines []string
	for _, item := range list {
		lines = append(lines, line(item))
	}
	return someLines(lines, plural)
}

func someLines(lines []string, plural string) []string {
	if len(lines) <= mostListed {
		return lines
	}
	rest := fmt.Sprintf("and so on for %d more %s; --dry-run --json lists them all", len(lines)-mostListed, plural)
	return append(lines[:mostListed], rest)
}

func thingLines(things []inspect.Thing, format string) []string {
	return linesOf(things, "things", func(thing inspect.Thing) string {
		return fmt.Sprintf(format, thing.Kind, word(thing.Name), word(thing.Level))
	})
}

func idleRenameLine(idle inspect.IdleRename) string {
	rename := idle.Rename.Value
	line := fmt.Sprintf("the rename of %s %s does nothing: there is no %q", rename.Of, word(rename.From), idle.Unknown)
	if rename.Of == events.Renamed_grid {
		line = fmt.Sprintf("--regrid moves nothing: the world has no level of the map %q; "+
			"if its old cells name no map, push them with --in-map first", rename.From)
	}
	if idle.Nearest == "" {
		return line
	}
	return line + "; " + didYouMean(idle.Unknown, idle.Nearest)
}

func erasureLine(e *inspect.Erasure) string {
	var parts []string
	if e.Instances > 0 {
		parts = append(parts, "the changes to "+count(e.Instances, "instance"))
	}
	if len(e.Actors) > 0 {
		parts = append(parts, fmt.Sprintf("%s (%s)", count(len(e.Actors), "actor"), someWords(e.Actors)))
	}
	if len(e.Tools) > 0 {
		parts = append(parts, fmt.Sprintf("the areas and triggers %s", someWords(e.Tools)))
	}
	cause := "a reset"
	if e.Area != "" {
		cause = "area " + word(e.Area)
	}
	return fmt.Sprintf("at a next visit to level %s, %s will erase %s", word(e.Level), cause, strings.Join(parts, " and "))
}

func someWords(names []string) string {
	var words []string
	for _, name := range names {
		words = append(words, word(name))
	}
	return someOf(words)
}

func slotLossLine(slot inspect.SlotLoss) string {
	kind := "slot"
	if slot.Memory {
		kind = "memory slot"
	}
	return fmt.Sprintf("%s %s loses %d of its %s", kind, word(slot.Slot), slot.Lost, count(slot.Records, "record"))
}

func remarksOf(u *inspect.Update) []string {
	var lines []string
	if u.StrandedInstances > 0 {
		lines = append(lines, "left in levels that the build lacks: the changes to "+count(u.StrandedInstances, "instance"))
	}
	if len(u.Uncovered) > 0 {
		lines = append(lines, fmt.Sprintf("no level takes over the ground of %s; a regrid needs all of a map's cells",
			someWords(u.Uncovered)))
	}
	if len(u.Occupied) > 0 {
		lines = append(lines, fmt.Sprintf("shards are still in %s, which the build lacks; stop them, or what they write "+
			"there is left behind", someWords(u.Occupied)))
	}
	if u.Detached > 0 {
		lines = append(lines, count(u.Detached, "attachment")+" will be undone, as the parent or carrier is gone or elsewhere")
	}
	if u.UncheckedSlots > 0 {
		lines = append(lines, count(u.UncheckedSlots, "older slot")+" went unchecked; raise --slots to check them")
	}
	if u.Height != nil {
		lines = append(lines, fmt.Sprintf("only the height keeps %s from a match; set rules with instances.height_tolerance: %s",
			count(u.Height.Records, "record"), strconv.FormatFloat(u.Height.Tolerance, 'f', -1, 64)))
	}
	if u.IfRegridded != nil {
		lines = append(lines, "the map seems to be cut anew; --regrid would leave: "+describeFates(*u.IfRegridded))
	}
	return lines
}

// noInstances doesn't speak of the whole world, whose other levels may well have records.
const noInstances = "no records of instances in the update's levels"

// headline also counts the records that stay behind, which are in none of the update's levels.
func headline(u *inspect.Update) string {
	return tallyOf(noInstances, append(amountsOf(u.Total), amount{u.StrandedInstances, "left behind"}))
}

func describeFates(f inspect.Fates) string { return tallyOf(noInstances, amountsOf(f)) }

func amountsOf(f inspect.Fates) []amount {
	return []amount{
		{f.Matched, "still matched"}, {f.MatchedAnew, "matched anew"}, {f.Superseded, "superseded"}, {f.Dormant, "dormant"},
		{f.OtherMesh, "kept for another mesh"}, {f.Dropped, "dropped at the next save"}, {f.Orphaned, "orphaned"},
	}
}

// renameLine is an item of a YAML list. Its names are quoted, since a bare one might be read as a number.
// One that isn't in NFC is escaped, or a terminal or an editor might compose it on the way.
func renameLine(r *events.Rename) string {
	parts := []string{"of: " + r.Of.String()}
	fields := [][2]string{{"from", r.From}, {"to", r.To}, {"level", r.Level}, {"actor", r.Actor}, {"to_level", r.ToLevel}}
	for _, field := range fields {
		if field[1] != "" {
			quoted, _ := json.Marshal(field[1]) // A string always encodes.
			if !norm.NFC.IsNormalString(field[1]) {
				quoted = strconv.AppendQuoteToASCII(nil, field[1])
			}
			parts = append(parts, field[0]+": "+string(quoted))
		}
	}
	return "- {" + strings.Join(parts, ", ") + "}"
}
