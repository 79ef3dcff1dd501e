package console

import (
	"cmp"
	"net/http"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
)

// toldStory is a thing's history, and the thing as it is now.
type toldStory struct {
	Story asJSON[*events.Story] `json:"story"`
	// Record is null for what is gone.
	Record *inspected `json:"record"`
	// IsWhole is set if the world's log begins with its design, so that a thing without events was never touched.
	IsWhole bool `json:"is_whole"`
}

// story takes the request of the story verb.
func (c *console) story(r *http.Request) (reply, error) {
	request, story := new(events.StoryRequest), new(events.Story)
	if err := readMessage(r, request); err != nil {
		return reply{}, err
	}
	if err := c.call(r, "story", request, story); err != nil {
		return reply{}, err
	}
	first, err := c.firstEvent(r)
	if err != nil {
		return reply{}, err
	}
	told := toldStory{Story: asJSON[*events.Story]{story}, IsWhole: first.GetSeq() == 1 && first.GetWorldForked() == nil}
	if story.Standing == events.Standing_gone {
		return jsonReply(told)
	}
	_, today, err := c.worldAt(r)
	if err != nil {
		return reply{}, err
	}
	e := entryOf(today, request, story)
	thing, err := inspect(today, e.entryID, e)
	if err != nil {
		return reply{}, err
	}
	told.Record = &thing
	return jsonReply(told)
}

// entryOf returns the record of a story's thing.
func entryOf(w *world.World, request *events.StoryRequest, story *events.Story) entry {
	level := cmp.Or(story.Level, story.MovedTo, request.Level)
	key := story.Instance
	if key == nil {
		e := named(level, "actor", cmp.Or(story.Name, request.Actor), nil)
		if record := w.Level(level).Actor(e.table.Actor); record != nil {
			e.message = record.State
		}
		return e
	}
	e := entry{entryID: entryID{
		level: level,
		kind:  "instance",
		table: world.TableID{Actor: key.Actor, Component: key.Component, Mesh: story.Mesh},
		key:   world.KeyOf(geom.At(key.At), key.Nth),
		list:  world.ListOf(key.Added, story.Standing == events.Standing_unmatched),
	}}
	held := records.HoldingAt(w, undo.InstanceSite(level, e.table, e.list, e.key))
	e.message, _ = records.Content(&held).(codec.Message)
	return e
}
