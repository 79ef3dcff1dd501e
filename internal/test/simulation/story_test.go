package simulation

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// written is a record that stands, as a story and a filter would ask for it today.
type written struct {
	seq   uint64
	story *events.StoryRequest
	// only is nil for an area or a trigger, which no filter names.
	only *events.Selection
}

// checkStories holds that a thing has one history: the story of any record has the event that last wrote it, and a
// filter by today's names finds that event.
func (r *run) checkStories(t *rapid.T) {
	base := r.service.Store.Head(r.world).GetBase()
	for name, level := range r.plain.now().Levels.All() {
		all := slices.Concat(writtenThings(string(name), level), writtenInstances(string(name), level))
		for _, record := range all {
			if record.seq > base {
				r.checkStory(t, record)
			}
		}
	}
}

func (r *run) checkStory(t *rapid.T, record written) {
	isIt := func(event *events.Event) bool { return event.Seq == record.seq }
	fact := r.plain.facts[record.seq]
	story, err := r.client.Story(r.ctx, r.world, record.story)
	// Records under two meshes may share a key (U3), and one of them is then among the others.
	isOthers := slices.ContainsFunc(story.GetOthers(), func(other *events.Story) bool {
		return other.Instance.Nth == record.story.Instance.Nth && other.Mesh != story.Mesh &&
			slices.ContainsFunc(other.Events, isIt)
	})
	if err != nil || !slices.ContainsFunc(story.Events, isIt) && !isOthers {
		t.Fatalf("the story of %v lacks %v: %v %v", record.story, fact, story, err)
	}
	// A fork, an update or a parent's end writes records that it doesn't name.
	if record.only == nil || !kinds.Of(fact).Undoable {
		return
	}
	for touch := range kinds.Touches(fact) {
		if touch.Mesh == "" { // The design lacked the component then.
			record.only.Meshes = nil
		}
	}
	request := &events.FindRequest{Filter: &events.Filter{Only: record.only}}
	for page, err := range r.client.Find(r.ctx, r.world, request) {
		must(t, err)
		if slices.ContainsFunc(page.Events, isIt) {
			return
		}
	}
	t.Fatalf("the filter %v doesn't find %v", record.only, fact)
}

func writtenThings(name string, level *world.Level) []written {
	var list []written
	for actor, record := range level.Actors.All() {
		if !record.IsAbsence() {
			only := &events.Selection{Levels: []string{name}, Actors: []string{string(actor)}}
			list = append(list, written{record.Seq, &events.StoryRequest{Level: name, Actor: string(actor)}, only})
		}
	}
	for area, record := range level.Areas.All() {
		list = append(list, written{record.Seq, &events.StoryRequest{Level: name, Area: string(area)}, nil})
	}
	for trigger, record := range level.Triggers.All() {
		list = append(list, written{record.Seq, &events.StoryRequest{Level: name, Trigger: string(trigger)}, nil})
	}
	return list
}

func writtenInstances(name string, level *world.Level) []written {
	var list []written
	for id, table := range level.Tables.All() {
		for _, kind := range world.Lists {
			for key, record := range table.Records(kind).All() {
				instance := &events.InstanceKey{
					Actor: id.Actor, Component: id.Component, At: key.At.Slice(), Nth: key.Nth,
					Added: kind == world.Added,
				}
				only := &events.Selection{
					Levels: []string{name}, Actors: []string{id.Actor}, Components: []string{id.Component},
					Shapes: []*events.Shape{{Kind: &events.Shape_Sphere{Sphere: &events.Sphere{Center: instance.At}}}},
				}
				if id.Mesh != "" {
					only.Meshes = []string{id.Mesh}
				}
				list = append(list, written{record.Seq, &events.StoryRequest{Level: name, Instance: instance}, only})
			}
		}
	}
	return list
}
