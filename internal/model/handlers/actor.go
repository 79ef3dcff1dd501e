package handlers

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Actor is one actor at one moment, as its handlers see it.
type Actor struct {
	// State is never nil, and is the Actor's own to change.
	State *events.EngineState
	Notes

	described *events.Actor
	rules     *settings.Rules
	now       float64
	// targets are the designed ones, then those added in play.
	targets *events.Targets
	// settings holds those of each handler that [Actor.attach] found, with their defaults.
	settings *events.Handlers
	// refusal leaves out the event being decided, and unsaved does if nothing else of it is kept.
	refusal, unsaved *Note
}

// NewActor takes over state, which may be nil. now is a reading of its level's clock.
func NewActor(described *events.Actor, state *events.EngineState, rules *settings.Rules, now float64) *Actor {
	if state == nil {
		state = new(events.EngineState)
	}
	return &Actor{
		State: state, described: described, rules: rules, now: now,
		targets: joined(described.GetTargets(), state.Added), settings: new(events.Handlers),
	}
}

// Result returns the state, or nil if it holds nothing.
func (a *Actor) Result() *events.EngineState {
	if a.State.SizeVT() == 0 {
		return nil
	}
	return a.State
}

// attach works out a handler's settings. The result's Given is nil if the actor doesn't have it.
func (a *Actor) attach(h *handler[report]) settings.Handler {
	found := a.rules.Handler(h.kind, a.described.GetName(), a.described)
	if found.Given == nil {
		return found
	}
	effective := proto.Clone(h.defaults)
	proto.Merge(effective, found.Given)
	if timing, ok := effective.(timed); ok && !offers(h, timing.GetTiming()) {
		m := effective.ProtoReflect()
		m.Set(fieldOf(m, "timing"), protoreflect.ValueOfEnum(events.ApplyTiming_after_begin_play.Number()))
	}
	partOf(a.settings, h.kind).set(effective)
	return found
}

// Decide turns an event for which [ActorOf] names the actor into its fact, and notes
// what it leaves out of it. It returns why, if the whole event is to be left out.
func (a *Actor) Decide(event *events.Event) *Note {
	if h := handlerOf(event); h != nil {
		a.decide(h, h.of(event))
	} else if removed := event.GetTargetRemoved(); removed != nil && !holds(a.State.Added, removed.Component) {
		a.refuse(events.HandlerTargetMissing, "play added no target %q; only those of targets_added can be removed", removed.Component)
	}
	if a.refusal != nil {
		return a.refusal
	}
	before := a.State.SizeVT()
	a.Fold(event)
	if size := a.State.SizeVT(); size > max(before, events.MaxEngineBytes) {
		a.refuse(events.HandlerEntriesDropped, "its engine state would have %d bytes, and the most is %d; narrow its handlers, or split the actor",
			size, events.MaxEngineBytes)
	}
	return a.refusal
}

func (a *Actor) decide(h *handler[report], e report) {
	if a.attach(h).Given == nil {
		a.refuse(events.NotTracked, "it has no %s handler; attach one in the rules or in its design", h.kind)
		return
	}
	if of, ok := e.(ofComponent); ok {
		switch target := a.target(h, of.GetComponent()); {
		case target == nil:
			a.refuse(events.HandlerTargetMissing, "it has no %q among its targets for %s; list it in the design, or send targets_added", of.GetComponent(), h.kind)
		case !a.takes(h, target):
			a.refuse(events.NotTracked, "its %s handler's components leave %q out; add it there", h.kind, of.GetComponent())
		}
	}
	if a.refusal == nil {
		h.admit(a, e)
	}
	switch {
	case a.refusal != nil:
	case carriesValues(e):
		h.complete(a, e)
	case len(a.Notes) > 0:
		a.refusal, a.Notes = a.Notes[0], a.Notes[1:]
	case a.unsaved != nil:
		a.refusal = a.unsaved
	default:
		a.refuse(events.HandlerValueSkipped, "the event holds no value; give at least one")
	}
}

// Fold applies a fact that [Actor.Decide] made.
func (a *Actor) Fold(fact *events.Event) {
	if h := handlerOf(fact); h != nil {
		e := proto.CloneOf(h.of(fact))
		kinds.Clear(e, traits.Holds_actor)
		h.keep(a, e)
	} else if removed := fact.GetTargetRemoved(); removed != nil {
		DropComponent(a.State, removed.Component)
	} else {
		a.addTargets(fact.GetTargetsAdded().GetTargets())
	}
}

// Prune drops the records whose targets are gone, as a save does (E13). Those of a handler that isn't attached now stay.
func (a *Actor) Prune() {
	for _, h := range handlers {
		if partOf(a.State, h.kind).isSet() && a.attach(h).Given != nil {
			a.prune(h)
		}
	}
}

// DropDesigned prunes, and then drops what an update has made equal to the design (E3).
// It reports whether there was any of the second.
func (a *Actor) DropDesigned() bool {
	a.Prune()
	before := a.State.SizeVT()
	for _, h := range handlers {
		if partOf(a.State, h.kind).isSet() && a.attach(h).Given != nil {
			h.dropDesigned(a)
		}
	}
	return a.State.SizeVT() < before
}

func (a *Actor) prune(h *handler[report]) {
	partOf(a.State, h.kind).filter(func(record proto.Message) bool {
		of, ok := record.(ofComponent)
		if ok && a.target(h, of.GetComponent()) == nil {
			a.missing("its %s target %q", h.kind, of.GetComponent())
			return false
		}
		return true
	})
	h.prune(a)
}

// Show turns the state into what a load sets, and returns each handler's issues.
func (a *Actor) Show() (issues []*events.Issue) {
	for _, h := range handlers {
		records := partOf(a.State, h.kind)
		if !records.isSet() || a.attach(h).Given == nil {
			records.clear()
			continue
		}
		a.prune(h)
		records.filter(func(record proto.Message) bool {
			of, ok := record.(ofComponent)
			return !ok || a.takes(h, a.target(h, of.GetComponent()))
		})
		if records.isSet() {
			h.dropDesigned(a)
		}
		if records.isSet() {
			h.show(a)
		}
		if options := optionsOf(settings.HandlerOf(a.settings, h.kind)); records.isSet() && proto.Size(options) > 0 {
			if a.State.Handlers == nil {
				a.State.Handlers = new(events.Handlers)
			}
			partOf(a.State.Handlers, h.kind).set(options)
		}
		issues, a.Notes = append(issues, a.Issues(a.described.GetName())...), nil
	}
	return issues
}
