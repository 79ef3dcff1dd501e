package shard

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Apply brings the lists up to date with an event from [Client.Watch], and must
// get them all, in order. It passes over events for other levels and untracked
// components, those that the last restored state already held, and the game's
// own coming back.
//
// Tracking ends, without a call to the list, for the components of an actor that
// is destroyed or moves away, or of a spawned one that is reset, and for those that a build ends.
func (l *Level) Apply(event *events.Event) {
	if event.Level != l.name {
		return
	}
	if apply := appliers[kinds.Of(event)]; apply != nil {
		apply(l, event)
	}
}

// appliers has an entry for each kind of fact that changes a tracked list, or
// ends its tracking. A test holds it to the kinds that write instances.
var appliers = map[*kinds.Kind]func(*Level, *events.Event){
	kinds.InstanceRemoved.Kind:   (*Level).instanceRemoved,
	kinds.InstanceChanged.Kind:   (*Level).instanceChanged,
	kinds.InstanceAdded.Kind:     (*Level).instanceAdded,
	kinds.ComponentRemoved.Kind:  (*Level).componentRemoved,
	kinds.InstancesRegrown.Kind:  decisionApplier(kinds.InstancesRegrown, (*Tracker).undone),
	kinds.InstancesReset.Kind:    decisionApplier(kinds.InstancesReset, (*Tracker).undone),
	kinds.InstancesDelisted.Kind: decisionApplier(kinds.InstancesDelisted, (*Tracker).gone),
	kinds.ActorDestroyed.Kind:    (*Level).actorDestroyed,
	kinds.ActorMoved.Kind:        (*Level).actorMoved,
	kinds.ActorsReset.Kind:       (*Level).actorsReset,
	kinds.LevelBuilt.Kind:        (*Level).built,

	// A list shows neither an empty component, nor records that applied to nothing.
	kinds.ComponentAdded.Kind:     nil,
	kinds.InstancesForgotten.Kind: nil,
}

func (l *Level) isOwn(event *events.Event) bool { return event.Shard == l.client.options.Shard }

func (l *Level) instanceRemoved(event *events.Event) {
	fact := event.GetInstanceRemoved()
	l.route(event, fact, func(t *Tracker) { t.applyRemoval(fact, l.isOwn(event)) })
}

func (l *Level) instanceChanged(event *events.Event) {
	fact := event.GetInstanceChanged()
	l.route(event, fact, func(t *Tracker) { t.applyChange(fact, l.isOwn(event)) })
}

func (l *Level) instanceAdded(event *events.Event) {
	fact := event.GetInstanceAdded()
	l.route(event, fact, func(t *Tracker) { t.applyAddition(fact, l.isOwn(event)) })
}

func (l *Level) componentRemoved(event *events.Event) {
	l.route(event, event.GetComponentRemoved(), func(t *Tracker) { t.restore(event.Seq, nil) })
}

// decisionApplier returns the applier of a decision, each of whose instances has the same outcome.
func decisionApplier(kind kinds.Typed[*events.ChangesUndone], outcome func(*Tracker, *record) status) func(*Level, *events.Event) {
	return func(l *Level, event *events.Event) {
		for _, entry := range kind.Body(event).Instances {
			l.route(event, entry, func(t *Tracker) { t.applyDecision(entry, outcome) })
		}
	}
}

func (l *Level) actorDestroyed(event *events.Event) {
	l.endActor(event, event.GetActorDestroyed().Actor)
}

func (l *Level) actorsReset(event *events.Event) {
	for _, actor := range event.GetActorsReset().Actors {
		if actor.Spawned { // A placed actor's instances reset by their own places.
			l.endActor(event, actor.Actor)
		}
	}
}

func (l *Level) built(event *events.Event) {
	for _, ended := range event.GetLevelBuilt().EndedComponents {
		l.route(event, ended, func(t *Tracker) {
			if len(t.ledger.stacks) == 0 { // The service spares one that has gained an instance meanwhile.
				l.untrack(t)
			}
		})
	}
}

func (l *Level) endActor(event *events.Event, actor string) {
	if l.ending[actor] > 0 {
		if l.ending[actor]--; l.ending[actor] == 0 {
			delete(l.ending, actor)
		}
		return
	}
	for _, t := range l.trackers[actor] {
		if event.Seq > t.restored {
			l.untrack(t)
		}
	}
}

type ofComponent interface {
	GetActor() string
	GetComponent() string
}

func (l *Level) route(event *events.Event, part ofComponent, apply func(*Tracker)) {
	if t := l.trackers[part.GetActor()][part.GetComponent()]; t != nil && l.ending[part.GetActor()] == 0 && event.Seq > t.restored {
		apply(t)
	}
}
