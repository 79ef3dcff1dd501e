package inspect

import (
	"math"
	"slices"

	"github.com/coppice/coppice/areas"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Erasure is what an area would reset in a level at the next visit, beyond what is reset today.
type Erasure struct {
	Level string `json:"level"`
	// Area is empty for the areas and triggers of a level, whose reset doesn't name one.
	Area      string `json:"area,omitempty"`
	Instances int    `json:"instances"`
	// Actors names the spawned ones that go and the placed ones that are reset, and Tools the areas and triggers.
	Actors []string `json:"actors,omitempty"`
	Tools  []string `json:"tools,omitempty"`
}

// Count is that of all its records.
func (e *Erasure) Count() int { return e.Instances + len(e.Actors) + len(e.Tools) }

// doomed is a record that a return would reset.
type doomed struct {
	level, area string
	// name is empty for an instance.
	name   string
	isTool bool
	// seq wrote the record, and is the same after an update.
	seq uint64
}

// erasures compares what a return to each level would reset, before and after an update.
func erasures(before, after *world.World, designs *design.Library) ([]*Erasure, error) {
	later, err := doomedIn(after, designs)
	if err != nil || len(later) == 0 {
		return []*Erasure{}, err
	}
	today, err := doomedIn(before, designs)
	if err != nil {
		return nil, err
	}
	// All of a fork's records have one seq, so a name tells them apart where it can.
	type record struct {
		seq  uint64
		name string
	}
	named, anyName := map[record]int{}, map[record]int{}
	for _, d := range today {
		named[record{d.seq, d.name}]++
	}
	later = slices.DeleteFunc(later, func(d doomed) bool { return take(named, record{d.seq, d.name}) })
	for r, n := range named {
		anyName[record{seq: r.seq}] += n
	}
	return byArea(slices.DeleteFunc(later, func(d doomed) bool { return take(anyName, record{seq: d.seq}) })), nil
}

func take[K comparable](counts map[K]int, key K) bool {
	if counts[key] == 0 {
		return false
	}
	counts[key]--
	return true
}

func byArea(list []doomed) []*Erasure {
	all := []*Erasure{}
	found := map[[2]string]*Erasure{}
	for _, d := range list {
		key := [2]string{d.level, d.area}
		if found[key] == nil {
			found[key] = &Erasure{Level: d.level, Area: d.area}
			all = append(all, found[key])
		}
		switch e := found[key]; {
		case d.isTool:
			e.Tools = append(e.Tools, d.name)
		case d.name != "":
			e.Actors = append(e.Actors, d.name)
		default:
			e.Instances++
		}
	}
	return all
}

// doomedIn has the compactor's own code decide a return to every level, after any time away.
func doomedIn(frozen *world.World, designs *design.Library) ([]doomed, error) {
	w := frozen.Thaw()
	w.Seq++
	longAgo := math.Inf(-1)
	now := world.Reading{Seq: w.Seq, Clocks: w.Clocks}
	build := world.Build{
		Kind: world.Return, Reading: now, Judged: now, Previous: frozen.Seq,
		Left: world.Clocks{Play: longAgo, Game: longAgo, Real: longAgo, HasGame: true, HasReal: true},
	}
	for name := range frozen.Levels.All() {
		w.EditLevel(string(name)).Builds = []world.Build{build}
	}
	returned := w.Freeze()
	var atlas areas.Atlas
	var draft decision.Draft
	for name := range returned.Levels.All() {
		if err := atlas.Build(returned, designs, string(name), &draft); err != nil {
			return nil, err
		}
	}
	var list []doomed
	for _, fact := range slices.Concat(draft.Pages()...) {
		list = append(list, doomedBy(fact)...)
	}
	return list, nil
}

func doomedBy(fact *events.Event) []doomed {
	var list []doomed
	_, area := kinds.Grounds(fact)
	switch body := kinds.Body(fact).(type) {
	case *events.ChangesUndone:
		for _, entry := range body.Instances {
			list = append(list, doomed{level: fact.Level, area: area, seq: entry.Undoes})
		}
	case *events.ActorsReset:
		for _, entry := range body.Actors {
			list = append(list, doomed{level: fact.Level, area: area, name: entry.Actor, seq: entry.Undoes})
		}
	case *events.ToolsReset:
		for _, entry := range slices.Concat(body.Areas, body.Triggers) {
			list = append(list, doomed{level: fact.Level, name: entry.Name, isTool: true, seq: entry.Undoes})
		}
	}
	return list
}
