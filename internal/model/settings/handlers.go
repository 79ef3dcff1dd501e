package settings

import (
	"iter"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
)

// Handler is what the sources say of one kind of handler on one actor (E1).
type Handler struct {
	// Given holds its settings, or is nil if it isn't attached.
	Given proto.Message
	// Source attached it or, if Removed is set, took it away.
	Source  Source
	Removed bool
}

var builtInHandlers = &events.Handlers{Physics: new(events.PhysicsHandler)}

// Handler returns the word of the last source that gives or removes a kind of handler.
func (r *Rules) Handler(kind events.HandlerKind_Value, name string, described *events.Actor) Handler {
	for source, handlers := range r.handlerSources(name, described) {
		if given := HandlerOf(handlers, kind); given != nil {
			return Handler{Given: given, Source: source}
		}
		if slices.Contains(handlers.GetRemoved(), kind) {
			return Handler{Source: source, Removed: true}
		}
	}
	return Handler{Given: HandlerOf(builtInHandlers, kind), Source: WorldDefaults}
}

// handlerSources begins with the source that applies last.
func (r *Rules) handlerSources(name string, described *events.Actor) iter.Seq2[Source, *events.Handlers] {
	return func(yield func(Source, *events.Handlers) bool) {
		if !yield(ActorsOwn, described.GetHandlers()) {
			return
		}
		for source, rule := range r.Matching(name, described) {
			if !yield(source, rule.Handlers) {
				return
			}
		}
		yield(WorldDefaults, r.Given.GetHandlers())
	}
}

// HandlerOf returns the settings that one source gives a kind of handler, or nil.
func HandlerOf(handlers *events.Handlers, kind events.HandlerKind_Value) proto.Message {
	m := handlers.ProtoReflect()
	if field := m.Descriptor().Fields().ByName(protoreflect.Name(kind.String())); m.Has(field) {
		return m.Get(field).Message().Interface()
	}
	return nil
}

// Collections returns the parameter collections that maps keep: the first of those listed, each once (E11).
func (r *Rules) Collections() []string {
	var kept []string
	for _, name := range r.Given.GetParameterCollections() {
		if name != "" && len(kept) < events.MaxCollections && !slices.Contains(kept, name) {
			kept = append(kept, name)
		}
	}
	return kept
}

// WorldTiming returns when a shard is to apply one of the world's game records, if the rules say.
func (r *Rules) WorldTiming(key string) events.ApplyTiming_Value {
	for _, handler := range slices.Backward(r.Given.GetWorldHandlers()) {
		if handler.Key == key {
			return handler.Timing
		}
	}
	return events.ApplyTiming_unspecified
}
