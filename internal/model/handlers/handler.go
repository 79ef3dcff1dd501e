// Package handlers holds the rules of engine state: what handlers keep of an
// actor's materials, timelines, sequence, montages, sounds and body, and what
// maps keep of parameter collections (E1 to E14).
//
// Each handler is one file, which registers it. What they share finds a
// handler's settings, targets and records in the schema by the name of its kind.
//
// Nothing here runs when time passes: a position is kept with the time at
// which it held, and is worked out when a state or the next event needs it.
package handlers

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// report is the body of an event about one actor's engine state.
type report interface {
	proto.Message
	GetActor() string
}

// handler is the shape of every handler. R is its event, which is also its
// record. Where R names a component, the steps meet only those that the actor has.
type handler[R report] struct {
	kind events.HandlerKind_Value
	// defaults is its settings message, with every default filled in.
	defaults proto.Message
	// early is true if it can apply before begin play (E2).
	early bool
	// event is the kind of event that reports to it.
	event kinds.Typed[R]

	// admit takes out of an event what can't be kept, or refuses it.
	admit func(a *Actor, e R)
	// complete, if set, makes an admitted event a fact that holds by itself.
	complete func(a *Actor, e R)
	// keep folds a copy of a fact, less its actor, into a.State. It reads no setting.
	keep func(a *Actor, e R)
	// runOn, for a record with an as_of, moves it on to now if it is running.
	runOn func(a *Actor, record R)
	// prune, if set, drops from a.State the parts of a target that today's design lacks.
	prune func(a *Actor)
	// dropDesigned, if set, drops from the pruned records in a.State what today's design says too.
	dropDesigned func(a *Actor)
	// show turns the pruned records in a.State into what a load sets.
	show func(a *Actor)
	// survey, if set, notes what is amiss in the actor's design.
	survey func(a *Actor)
}

// handlers is in the order of their kinds.
var handlers []*handler[report]

func register[R report](h handler[R]) {
	ofAny := func(step func(*Actor, R)) func(*Actor, report) {
		return func(a *Actor, e report) {
			if own, ok := e.(R); ok && step != nil {
				step(a, own)
			}
		}
	}
	optional := func(step func(*Actor)) func(*Actor) {
		if step == nil {
			return func(*Actor) {}
		}
		return step
	}
	handlers = append(handlers, &handler[report]{
		kind: h.kind, defaults: h.defaults, early: h.early,
		event: kinds.Typed[report]{Kind: h.event.Kind, Body: func(event *events.Event) report { return h.event.Body(event) }},
		admit: ofAny(h.admit), complete: ofAny(h.complete), keep: ofAny(h.keep), runOn: ofAny(h.runOn),
		prune: optional(h.prune), dropDesigned: optional(h.dropDesigned), show: h.show, survey: optional(h.survey),
	})
	slices.SortFunc(handlers, func(a, b *handler[report]) int { return cmp.Compare(a.kind, b.kind) })
}

// of returns an event's body if that is this handler's.
func (h *handler[R]) of(event *events.Event) R { return h.event.Body(event) }

// Events lists the kinds of event that change an actor's engine state.
func Events() []*kinds.Kind {
	list := []*kinds.Kind{kinds.TargetsAdded.Kind, kinds.TargetRemoved.Kind}
	for _, h := range handlers {
		list = append(list, h.event.Kind)
	}
	return list
}

// handlerOf returns nil for an event that is no handler's.
func handlerOf(event *events.Event) *handler[report] {
	for _, h := range handlers {
		if h.event.Kind == kinds.Of(event) {
			return h
		}
	}
	return nil
}

// ActorOf returns the actor whose engine state an event changes, or "" for any other event.
func ActorOf(event *events.Event) string {
	if h := handlerOf(event); h != nil {
		return h.of(event).GetActor()
	}
	return cmp.Or(event.GetTargetsAdded().GetActor(), event.GetTargetRemoved().GetActor())
}
