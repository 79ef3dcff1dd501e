package view

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
)

// loadable returns an actor's record with its engine state as a load sets it
// now, or nil if that leaves nothing to say. The actor has a design.
func (p *page) loadable(actor world.LiveActor) *events.ActorState {
	if actor.State().Engine == nil {
		return actor.State()
	}
	state := proto.CloneOf(actor.State())
	a := handlers.NewActor(actor.Described(), state.Engine, p.w.Rules, p.w.Clocks.Play)
	p.issues(a.Show())
	if state.Engine = a.Result(); state.SizeVT() == (&events.ActorState{Actor: actor.Name}).SizeVT() {
		return nil
	}
	return state
}

func (p *page) issues(list []*events.Issue) {
	for _, issue := range list {
		add(p, &p.out.Issues, issue)
	}
}

func (p *page) collections(level *world.Level) error {
	if level.Collections.Len() == 0 {
		return nil
	}
	designed, err := p.w.Manifest.Level(p.name)
	for _, name := range p.w.Rules.Collections() {
		c := handlers.Collection{Name: name, Defaults: designed.Collection(name)}
		for _, value := range c.Loadable(slices.Collect(level.ValuesOf(name))) {
			if p.single() {
				add(p, &p.out.Collections, &events.CollectionValue{Collection: name, Value: value})
			}
		}
		if len(c.Notes) > 0 && p.single() {
			p.issues(c.Issues(""))
		}
		if p.full {
			break
		}
	}
	return err
}

// gameRecords returns the world's, each with its timing.
func gameRecords(w *world.World) (list []*events.GameRecord) {
	for _, record := range w.GameRecords {
		list = append(list, &events.GameRecord{Key: record.Key, Data: record.Data, Timing: w.Rules.WorldTiming(record.Key)})
	}
	return list
}
