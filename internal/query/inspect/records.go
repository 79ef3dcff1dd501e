package inspect

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection"
)

// Records is what a world keeps of one actor.
type Records struct {
	// Actor is the actor's own record, if it has one.
	Actor      *Message[*events.ActorState] `json:"actor,omitempty"`
	Components []ComponentRecords           `json:"components"`
	// Areas and Triggers name those that it carries and that have a record.
	Areas    []string `json:"areas,omitempty"`
	Triggers []string `json:"triggers,omitempty"`
}

// IsEmpty reports whether the actor is as designed.
func (r Records) IsEmpty() bool {
	return r.Actor == nil && len(r.Components)+len(r.Areas)+len(r.Triggers) == 0
}

// ComponentRecords counts the records for one mesh of one component, dormant ones too.
type ComponentRecords struct {
	Component string `json:"component"`
	Mesh      string `json:"mesh"`
	// Status is applies, dormant, other_mesh or missing.
	Status    string `json:"status"`
	Removed   int    `json:"removed"`
	Changed   int    `json:"changed"`
	Added     int    `json:"added"`
	Unmatched int    `json:"unmatched"`
}

var statusWords = map[world.Status]string{
	world.Applies: "applies", world.Dormant: "dormant", world.OtherMesh: "other_mesh", world.Missing: "missing",
}

// besideInstances returns a level's state without its components, which may be millions of records.
func besideInstances(w *world.World, source projection.Source, level string) (*events.LevelState, error) {
	bare := w.Thaw()
	bare.EditLevel(level).Tables = cow.Map[world.TableID, *world.Table]{}
	state, _, err := projection.View(bare.Freeze(), source, []string{level}, projection.Position{}, math.MaxInt)
	if err != nil {
		return nil, err
	}
	return state.Levels[0], nil
}

// recordsOf reads the world itself, since its state leaves out what is dormant.
func recordsOf(w *world.World, level, actor string) (Records, error) {
	found, errActor := w.FindActor(level, actor)
	attached, err := w.AttachedTo(level, actor)
	if err = cmp.Or(errActor, err); err != nil {
		return Records{}, err
	}
	records, state := Records{Components: []ComponentRecords{}}, w.Level(level)
	if state.Actors.Has(world.Name(actor)) {
		record := proto.CloneOf(found.State())
		record.Unmatched = found.Design == nil
		record.Engine = handlers.Shifted(record.Engine, w.TimeAway(level))
		records.Actor = &Message[*events.ActorState]{record}
	}
	records.Areas = slices.DeleteFunc(slices.Clone(attached.Areas), func(name string) bool { return !state.Areas.Has(world.Name(name)) })
	records.Triggers = slices.DeleteFunc(slices.Clone(attached.Triggers), func(name string) bool { return !state.Triggers.Has(world.Name(name)) })
	for id, kept := range state.Tables.From(world.TableID{Actor: actor}) {
		if id.Actor != actor {
			break
		}
		t, err := bindTable(w, nameOf(level, id), kept)
		if err != nil {
			return Records{}, err
		}
		n := kept.Counts()
		records.Components = append(records.Components, ComponentRecords{id.Component, id.Mesh, statusWords[t.status], n.Removed, n.Changed, n.Added, n.Unmatched})
	}
	return records, nil
}

// PreviewDrop returns what a records_dropped event would take from a frozen
// world (V5). It fails where the service would leave the event out.
func PreviewDrop(w *world.World, source projection.Source, level string, drop *events.RecordsDropped) (Records, error) {
	_, issues, err := trial(w, source, &events.Event{Level: level, Body: &events.Event_RecordsDropped{RecordsDropped: proto.CloneOf(drop)}})
	if err != nil {
		return Records{}, err
	}
	for _, issue := range issues {
		if !issue.GetApplied() {
			return Records{}, fmt.Errorf("%s: %s", issue.Code, issue.Message)
		}
	}
	all, err := recordsOf(w, level, drop.Actor)
	if drop.Component == "" {
		return all, err
	}
	one := Records{Actor: engineRecordsOf(w, level, drop.Actor, drop.Component), Components: []ComponentRecords{}}
	for _, c := range all.Components {
		if c.Component == drop.Component {
			one.Components = append(one.Components, c)
		}
	}
	return one, err
}
