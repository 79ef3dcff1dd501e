package inspect

import (
	"fmt"
	"math"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/cow"
	"github.com/coppice/coppice/internal/world"
	"github.com/coppice/coppice/projection"
)

// Records is what a world keeps of one actor.
type Records struct {
	// Actor is the actor's own record, if it has one.
	Actor      *Message[*events.ActorState] `json:"actor,omitempty"`
	Components []ComponentRecords           `json:"components"`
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

func recordsOf(w *world.World, state *events.LevelState, actor string) (Records, error) {
	records := Records{Components: []ComponentRecords{}}
	for _, record := range state.Actors {
		if record.Actor == actor {
			records.Actor = &Message[*events.ActorState]{record}
		}
	}
	for id, kept := range w.Level(state.Level).Tables.From(world.TableID{Actor: actor}) {
		if id.Actor != actor {
			break
		}
		t, err := bindTable(w, nameOf(state.Level, id), kept)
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
	state, err := besideInstances(w, source, level)
	if err != nil {
		return Records{}, err
	}
	all, err := recordsOf(w, state, drop.Actor)
	if drop.Component == "" {
		return all, err
	}
	one := Records{Components: []ComponentRecords{}}
	for _, c := range all.Components {
		if c.Component == drop.Component {
			one.Components = append(one.Components, c)
		}
	}
	return one, err
}
