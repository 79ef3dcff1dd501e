package inspect

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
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
	// Tools are the records of designed areas and triggers that the design would lack.
	Tools []Thing `json:"orphaned_tools"`
	// Stranded is what play has made in levels that the build lacks.
	Stranded []Thing `json:"stranded"`
	// StrandedInstances counts the records of instances there that would otherwise apply.
	StrandedInstances int `json:"stranded_instances"`
	// Former are the levels that lose their designs. Uncovered are those of a regrid whose ground no level takes over,
	// and Occupied those that a shard is in.
	Former    []string `json:"former_levels,omitempty"`
	Uncovered []string `json:"uncovered_levels,omitempty"`
	Occupied  []string `json:"occupied_levels,omitempty"`
	// Relocated counts the actors, areas and triggers that get another level or name.
	Relocated int `json:"relocated"`
	// Namesakes are under the new names that keep them from another's (U9).
	Namesakes []Thing `json:"namesakes"`
	// Detached counts the children, areas and triggers that would be parted from their owners (C3).
	Detached int        `json:"detached"`
	Erasures []*Erasure `json:"erased_at_next_visit"`
	// Records counts the world's. Lost counts those that apply today, and would be orphaned, stranded or erased.
	Records int `json:"records"`
	Lost    int `json:"lost"`
	// Slots has only those that lose something.
	Slots          []SlotLoss `json:"slots"`
	UncheckedSlots int        `json:"unchecked_slots"`

	IdleRenames []IdleRename `json:"idle_renames"`
	// StaleClasses are renamed, and still named by the save rules.
	StaleClasses []string    `json:"stale_classes"`
	Height       *HeightHint `json:"height_hint,omitempty"`
	// IfRegridded is the total with a regrid, if that would lose less.
	IfRegridded *Fates `json:"total_if_regridded,omitempty"`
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
	was     ComponentName
	reach   geom.Reach
	changed bool
}

// Scope says how far a preview looks.
type Scope struct {
	// WholeBuild is unset for an update of one level, which says nothing of the others.
	WholeBuild bool
	// Slots is how many of the newest to try, and Past returns the world as it was at a seq.
	Slots int
	Past  func(seq uint64) (*world.World, error)
}

// PreviewUpdate tries a design_set that names a manifest on a copy of a frozen world.
func PreviewUpdate(w *world.World, source projection.Source, set *events.DesignSet, scope Scope) (*Update, error) {
	listed, err := source.Designs().Manifest(design.ParseHash(set.Manifest))
	if err != nil {
		return nil, err
	}
	if listed == nil { // A hash of zeros stands for none.
		return nil, events.Errorf(events.NotFound, "no manifest is staged under the hash %s; stage it first", set.Manifest)
	}
	p := &preview{Scope: scope, before: w, source: source, set: set, listed: listed}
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
	if err := p.addLosses(update, result); err != nil {
		return nil, err
	}
	return update, p.addAdvice(update, result)
}

// addLosses finds all that the update costs, beside the fates of instances.
func (p *preview) addLosses(u *Update, o *outcome) error {
	var errs [7]error
	var astrayBefore, astrayAfter int
	u.Stranded = o.stranded.things
	u.StrandedInstances = o.stranded.instances
	u.Namesakes = namesakes(p.before, o.after)
	u.Detached = countAttachments(p.before) - countAttachments(o.after)
	u.Engine, errs[0] = p.engineLosses(o.after)
	u.Tools, errs[1] = orphanedTools(p.before, o.after)
	u.Erasures, errs[2] = erasures(p.before, o.after, p.source.Designs())
	u.Slots, u.UncheckedSlots, errs[3] = p.slotLosses(o.after, o.lacks)
	astrayBefore, errs[4] = countAstray(p.before)
	astrayAfter, errs[5] = countAstray(o.after)
	u.Former, u.Uncovered, errs[6] = p.formerLevels(o.after)
	u.Occupied = slices.DeleteFunc(slices.Clone(u.Former), func(level string) bool { return !o.after.IsOccupied(level) })
	u.Relocated = countRelocated(p.before, o.after)

	u.Records = countRecords(p.before)
	newlyAstray := len(u.Tools)
	for _, c := range o.components {
		newlyAstray += c.Astray() - c.AlreadyAstray
	}
	// The difference also has the actors, but old orphans that match again would hide new ones in it.
	u.Lost = max(newlyAstray, astrayAfter-astrayBefore) + o.stranded.count()
	for _, erasure := range u.Erasures {
		u.Lost += erasure.Count()
	}
	return cmp.Or(errs[:]...)
}

// addAdvice says what would lose less. Where a regrid helps, no renames are suggested: they would merge cells.
func (p *preview) addAdvice(u *Update, o *outcome) (err error) {
	u.StaleClasses = p.staleClasses()
	u.IdleRenames, err = p.idleRenames()
	if err != nil {
		return err
	}
	u.Height, err = p.heightHint(o)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(u.IdleRenames, func(idle IdleRename) bool { return idle.Rename.Value.Of == events.Renamed_grid }) {
		return nil // It is that which has to be mended.
	}
	if o.loss() > 0 {
		regridded, err := p.tryRegrid()
		if err != nil {
			return err
		}
		if regridded != nil && regridded.loss() < o.loss() {
			u.IfRegridded = &regridded.total
			return nil
		}
	}
	renames, total, err := p.suggest(o)
	for _, rename := range renames {
		u.Renames = append(u.Renames, Message[*events.Rename]{rename})
		u.IfRenamed = &total
	}
	return err
}

type preview struct {
	Scope
	before *world.World
	source projection.Source
	set    *events.DesignSet
	// listed is the manifest that the update names, before any merge.
	listed *design.Manifest
}

func (p *preview) lists(level string) bool { return p.listed.Has(level) }

func (p *preview) concerns(c *ComponentFates) bool { return c.changed || p.lists(c.Level) }

// outcome is one trial of the update.
type outcome struct {
	after      *world.World
	components []*ComponentFates
	actors     []ActorName
	total      Fates
	// lacks holds the levels that the build lacks.
	lacks    map[string]bool
	stranded stranded
}

// loss counts what nobody would find.
func (o *outcome) loss() int { return o.astray() + o.stranded.count() }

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
	o.lacks, err = p.lacking(after)
	if err != nil {
		return nil, err
	}
	o.stranded, err = strandedIn(after, o.lacks)
	if err != nil {
		return nil, err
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
