package handlers

import (
	"cmp"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Timelines keep their position and how they run (E5).
func init() {
	register(handler[*events.TimelineState]{
		kind:     events.HandlerKind_timelines,
		defaults: &events.TimelinesHandler{Timing: events.ApplyTiming_after_begin_play, RunUpdate: new(true), FireEvents: new(false)},
		event:    kinds.TimelineChanged,
		admit: func(a *Actor, e *events.TimelineState) {
			e.Position, e.Rate = a.seconds("position", e.Position), a.rate(e.Rate)
		},
		complete: completeTimeline,
		keep:     func(a *Actor, e *events.TimelineState) { a.State.Timelines = put(a.State.Timelines, e) },
		runOn: func(a *Actor, t *events.TimelineState) {
			if t.GetPlaying() {
				a.advanceTimeline(t)
			}
		},
		show: func(a *Actor) {
			for _, timeline := range a.State.Timelines {
				a.advanceTimeline(timeline)
			}
		},
	})
}

func completeTimeline(a *Actor, e *events.TimelineState) {
	before := cmp.Or(proto.CloneOf(recordOf(a.State.Timelines, e.Component)), &events.TimelineState{Component: e.Component, Playing: new(false)})
	e.AsOf = a.reportTime(before, e.Position != nil)
	a.advanceTimeline(before)
	e.Position, e.Playing, e.Reversing = cmp.Or(e.Position, before.Position), cmp.Or(e.Playing, before.Playing), cmp.Or(e.Reversing, before.Reversing)
	e.Rate = cmp.Or(e.Rate, before.Rate)
	e.Looping = cmp.Or(e.Looping, before.Looping)
}

func (a *Actor) advanceTimeline(t *events.TimelineState) {
	target := find(a.targets.Timelines, t.Component)
	end, looping := endOf(target.Length), *cmp.Or(t.Looping, &target.Looping)
	position := min(t.GetPosition(), end)
	if t.GetPlaying() {
		speed := speedOf(t.Rate, t.GetReversing())
		position = confine(position+a.travelled(t.GetAsOf(), speed), end, looping)
		t.Playing = new(looping || !hasRunOut(position, speed, end))
	}
	t.Position, t.AsOf = &position, nil
}
