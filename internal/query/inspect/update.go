package inspect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection"
)

// Update is what a design_set would do to a world's records (U6).
type Update struct {
	// Components has those of the levels that the update lists, and any other that it affects.
	Components []*ComponentFates `json:"components"`
	Total      Fates             `json:"total"`
	// Actors are the actors' own records that would apply to no actor.
	Actors []ActorName `json:"orphaned_actors"`
	// Engine says which engine records and collection values would fit nothing, and so go at the next save.
	Engine []EngineLoss `json:"lost_engine_state,omitempty"`
	// Renames go with those that the update already declares.
	Renames []Message[*events.Rename] `json:"suggested_renames"`
	// IfRenamed is the total with the suggested renames, if there are any.
	IfRenamed *Fates `json:"total_if_renamed,omitempty"`
}

// ActorName names an actor within a world.
type ActorName struct {
	Level string `json:"level"`
	Actor string `json:"actor"`
}

// ComponentName names the records that were made for one mesh of one component.
type ComponentName struct {
	ActorName
	Component string `json:"component"`
	Mesh      string `json:"mesh"`
}

func nameOf(level string, id world.TableID) ComponentName {
	return ComponentName{ActorName{level, id.Actor}, id.Component, id.Mesh}
}

func (n ComponentName) id() world.TableID {
	return world.TableID{Actor: n.Actor, Component: n.Component, Mesh: n.Mesh}
}

func (n ComponentName) compare(o ComponentName) int {
	return cmp.Or(strings.Compare(n.Level, o.Level), n.id().Compare(o.id()))
}

// Fates counts each record under one heading.
type Fates struct {
	// Matched stay with the instance in the same place.
	Matched int `json:"matched"`
	// MatchedAnew go to an instance nearby, or apply again after they didn't.
	MatchedAnew int `json:"matched_anew"`
	// Orphaned are kept, but match no instance (U2).
	Orphaned int `json:"orphaned"`
	// OtherMesh are kept for another mesh than the component shows (U3).
	OtherMesh int `json:"other_mesh"`
	// Dropped apply to nothing, and without keep_unmatched go at the next save.
	Dropped int `json:"dropped"`
	// Dormant aren't tracked under the settings (S2).
	Dormant int `json:"dormant"`
	// Superseded go at once: the design now says the same, or a newer record takes their instance.
	Superseded int `json:"superseded"`
}

// Astray counts the records that would apply to nothing.
func (f Fates) Astray() int { return f.Orphaned + f.OtherMesh + f.Dropped }

func (f *Fates) add(o Fates) {
	*f = Fates{
		f.Matched + o.Matched, f.MatchedAnew + o.MatchedAnew, f.Orphaned + o.Orphaned, f.OtherMesh + o.OtherMesh,
		f.Dropped + o.Dropped, f.Dormant + o.Dormant, f.Superseded + o.Superseded,
	}
}

// ComponentFates is what becomes of one component's records, under the names that they would have.
type ComponentFates struct {
	ComponentName
	Fates
	// AlreadyAstray counts those of the records astray that apply to nothing today either.
	AlreadyAstray int `json:"already_astray"`
	// Example is the place of a record astray: if there is one, of a record that applies today.
	Example []float64 `json:"example,omitempty"`

	// was is the name before the update's renames.
	was       ComponentName
	tolerance float64
	changed   bool
}

// PreviewUpdate tries a design_set that names a manifest on a copy of a frozen world.
func PreviewUpdate(w *world.World, source projection.Source, set *events.DesignSet) (*Update, error) {
	listed, err := source.Designs().Manifest(design.ParseHash(set.Manifest))
	if err != nil {
		return nil, err
	}
	p := &preview{before: w, source: source, set: set, listed: listed}
	result, err := p.try(nil)
	if err != nil {
		return nil, err
	}
	update := &Update{Components: []*ComponentFates{}, Actors: result.actors, Renames: []Message[*events.Rename]{}, Total: result.total}
	for _, c := range result.components {
		if p.concerns(c) {
			update.Components = append(update.Components, c)
		}
	}
	if update.Engine, err = p.engineLosses(result.after); err != nil {
		return nil, err
	}
	renames, total, err := p.suggest(result)
	for _, rename := range renames {
		update.Renames, update.IfRenamed = append(update.Renames, Message[*events.Rename]{rename}), &total
	}
	return update, err
}

type preview struct {
	before *world.World
	source projection.Source
	set    *events.DesignSet
	// listed is the manifest that the update names, before any merge.
	listed *design.Manifest
}

func (p *preview) lists(level string) bool { return p.listed.DesignHash(level) != design.Hash{} }

func (p *preview) concerns(c *ComponentFates) bool { return c.changed || p.lists(c.Level) }

// outcome is one trial of the update.
type outcome struct {
	after      *world.World
	components []*ComponentFates
	actors     []ActorName
	total      Fates
}

// try applies the update with more renames, which come first and so beat its own.
func (p *preview) try(more []*events.Rename) (*outcome, error) {
	set := proto.CloneOf(p.set)
	set.Renames = slices.Concat(more, set.Renames)
	after, _, err := trial(p.before, p.source, &events.Event{Body: &events.Event_DesignSet{DesignSet: set}})
	if err != nil {
		return nil, err
	}
	fates, err := compareRecords(p.before, after)
	if err != nil {
		return nil, err
	}
	o := &outcome{after: after}
	o.components = slices.SortedFunc(maps.Values(fates), func(a, b *ComponentFates) int { return a.compare(b.ComponentName) })
	for _, c := range o.components {
		if p.concerns(c) {
			o.total.add(c.Fates)
		}
	}
	o.actors, err = p.orphanedActors(after)
	return o, err
}

func (p *preview) redesigns(after *world.World, level string) bool {
	return p.lists(level) || after.Manifest.DesignHash(level) != p.before.Manifest.DesignHash(level)
}

// orphanedActors looks only at the levels whose designs the update gives or takes.
func (p *preview) orphanedActors(after *world.World) ([]ActorName, error) {
	orphans := []ActorName{}
	for _, name := range after.Levels.Keys() {
		level := string(name)
		if !p.redesigns(after, level) {
			continue
		}
		state, err := besideInstances(after, p.source, level)
		if err != nil {
			return nil, err
		}
		for _, actor := range state.Actors {
			if actor.Unmatched {
				orphans = append(orphans, ActorName{level, actor.Actor})
			}
		}
	}
	return orphans, nil
}
