package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/spelling"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/query/inspect"
)

// The causes of a nearName.
const (
	causeUnicodeForm  = "unicode_form"
	causeLetterCase   = "letter_case"
	causeRenameTarget = "rename_target"
)

// nearName is a name that an update's designs only just miss. Names are exact, since shards send them as their
// engine has them, so records don't cross such a difference. A person may not even see it.
type nearName struct {
	Kind string `json:"kind"`
	// Name is what the records would go by, and Designed what the update has in its place.
	Name     string `json:"name"`
	Designed string `json:"designed"`
	Cause    string `json:"cause"`
}

func (n nearName) String() string {
	switch n.Cause {
	case causeUnicodeForm:
		return fmt.Sprintf("the %s %+q is %+q in the update: the same letters in another Unicode form (NFC or NFD) "+
			"make another name; write it as before, or declare its rename", n.Kind, n.Name, n.Designed)
	case causeLetterCase:
		return fmt.Sprintf("the %s %q is %q in the update: another letter case "+
			"makes another name; write it as before, or declare its rename", n.Kind, n.Name, n.Designed)
	}
	return fmt.Sprintf("a rename leads to the %s %q, which the design lacks; %s",
		n.Kind, n.Name, didYouMean(n.Name, n.Designed))
}

// didYouMean spells out a difference that would not show.
func didYouMean(typed, nearest string) string {
	if isOtherForm(typed, nearest) {
		return fmt.Sprintf("%+q and %+q are the same letters in two Unicode forms (NFC and NFD); use the second",
			typed, nearest)
	}
	return fmt.Sprintf("did you mean %q?", nearest)
}

func isOtherForm(a, b string) bool { return a != b && norm.NFC.String(a) == norm.NFC.String(b) }

// plainForm is equal for names that differ only in letter case or Unicode form.
func plainForm(name string) string { return strings.ToLower(norm.NFC.String(name)) }

func twinName(kind events.Renamed_Value, name, designed string) nearName {
	cause := causeLetterCase
	if isOtherForm(name, designed) {
		cause = causeUnicodeForm
	}
	return nearName{Kind: kind.String(), Name: name, Designed: designed, Cause: cause}
}

// kindedName is a name with the kind of thing that has it.
type kindedName struct {
	kind events.Renamed_Value
	name string
}

// nearNames explains those of an update's losses that come from spelling. before is the world's manifest, and
// listed the update's. It reads only the designs of levels that lose records, which the preview has read already.
func nearNames(u *inspect.Update, before, listed *design.Manifest, renames []*events.Rename) ([]nearName, error) {
	targets := map[kindedName]bool{}
	for _, rename := range renames {
		if rename.To != "" {
			targets[kindedName{rename.Of, rename.To}] = true
		}
		if rename.ToLevel != "" {
			targets[kindedName{events.Renamed_level, rename.ToLevel}] = true
		}
	}
	found := nearLevels(before, listed, targets)
	for level, names := range namesAstray(u) {
		designed, err := listed.Level(level)
		if err != nil {
			return nil, err
		}
		known := designedNames(designed)
		for astray := range names {
			if known.exact[astray] {
				continue
			}
			twin := known.byPlainForm[kindedName{astray.kind, plainForm(astray.name)}]
			if targets[astray] {
				found = appendNearTarget(found, astray, known.byKind[astray.kind])
			} else if twin != "" {
				found = append(found, twinName(astray.kind, astray.name, twin))
			}
		}
	}
	slices.SortFunc(found, func(a, b nearName) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Designed, b.Designed))
	})
	return slices.Compact(found), nil
}

func appendNearTarget(found []nearName, target kindedName, known []string) []nearName {
	nearest := spelling.Nearest(target.name, known)
	if nearest == "" {
		return found
	}
	return append(found, nearName{target.kind.String(), target.name, nearest, causeRenameTarget})
}

// nearLevels doesn't wait for a loss. A level under a new spelling loses no record: the old level keeps its design
// and its records, and the game finds the new one empty.
func nearLevels(before, listed *design.Manifest, targets map[kindedName]bool) []nearName {
	unlisted := map[string]string{}
	for _, level := range before.Levels() {
		if !listed.Has(level) {
			unlisted[plainForm(level)] = level
		}
	}
	var found []nearName
	for _, level := range listed.Levels() {
		old := unlisted[plainForm(level)]
		if old != "" && !before.Has(level) && !targets[kindedName{events.Renamed_level, level}] {
			found = append(found, twinName(events.Renamed_level, old, level))
		}
	}
	for target := range targets {
		if target.kind == events.Renamed_level && !listed.Has(target.name) && !before.Has(target.name) {
			found = appendNearTarget(found, target, slices.DeleteFunc(slices.Clone(listed.Levels()), before.Has))
		}
	}
	return found
}

// namesAstray returns, by level, the names of the records that would apply to nothing.
func namesAstray(u *inspect.Update) map[string]map[kindedName]bool {
	levels := map[string]map[kindedName]bool{}
	add := func(level string, kind events.Renamed_Value, name string) {
		if levels[level] == nil {
			levels[level] = map[kindedName]bool{}
		}
		levels[level][kindedName{kind, name}] = true
	}
	for _, c := range u.Components {
		if c.Astray() <= c.AlreadyAstray {
			continue
		}
		add(c.Level, events.Renamed_actor, c.Actor)
		add(c.Level, events.Renamed_mesh, c.Mesh)
		if c.Component != c.Mesh { // One that is named after its mesh follows that.
			add(c.Level, events.Renamed_component, c.Component)
		}
	}
	for _, actor := range u.Actors {
		add(actor.Level, events.Renamed_actor, actor.Actor)
	}
	for _, tool := range u.Tools {
		add(tool.Level, events.Renamed_Value(events.Renamed_Value_value[tool.Kind]), tool.Name)
	}
	return levels
}

// nameIndex holds the names in one level's design.
type nameIndex struct {
	exact       map[kindedName]bool
	byPlainForm map[kindedName]string
	byKind      map[events.Renamed_Value][]string
}

func (x nameIndex) add(kind events.Renamed_Value, name string) {
	x.exact[kindedName{kind, name}] = true
	x.byPlainForm[kindedName{kind, plainForm(name)}] = name
	x.byKind[kind] = append(x.byKind[kind], name)
}

// designedNames takes nil for a level without a design.
func designedNames(level *design.Level) nameIndex {
	x := nameIndex{map[kindedName]bool{}, map[kindedName]string{}, map[events.Renamed_Value][]string{}}
	if level == nil {
		return x
	}
	for _, actor := range level.Actors {
		x.add(events.Renamed_actor, actor.Described.Name)
		for _, c := range actor.Components {
			x.add(events.Renamed_component, c.Name)
			x.add(events.Renamed_mesh, cmp.Or(c.Mesh, c.Name))
		}
	}
	for _, area := range level.Areas {
		x.add(events.Renamed_area, area.Name)
	}
	for _, trigger := range level.Triggers {
		x.add(events.Renamed_trigger, trigger.Name)
	}
	return x
}
