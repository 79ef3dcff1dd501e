package inspect

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
)

// Handler is one of an actor's handlers of engine state (E1, S7).
type Handler struct {
	Kind string `json:"kind"`
	// From is the source that attaches it or, if Removed is set, takes it away.
	From     string    `json:"from"`
	Removed  bool      `json:"removed,omitempty"`
	Settings []Setting `json:"settings,omitempty"`
	// Finds names the targets that it takes.
	Finds []string `json:"finds,omitempty"`
	// Warnings each hold a code, an example and the remedy.
	Warnings []string `json:"warnings,omitempty"`
}

func (l *Level) explainHandlers(designed *design.Actor, out *Actor) error {
	var state *events.EngineState
	if record := out.Records.Actor; record != nil {
		state = proto.CloneOf(record.Value.Engine)
	}
	rules := l.world.Rules
	for _, found := range handlers.NewActor(designed.Described, state, rules, l.world.Clocks.Play).Survey() {
		handler := Handler{Kind: found.Kind.String(), From: rules.Describe(found.Source), Removed: found.Removed, Finds: found.Finds}
		if !found.Removed {
			handler.Settings = handlerSettings(found, handler.From)
		}
		for _, note := range found.Notes {
			handler.Warnings = append(handler.Warnings, note.Code+": "+note.Message)
		}
		out.Handlers = append(out.Handlers, handler)
	}
	return nil
}

func handlerSettings(found handlers.Attachment, source string) []Setting {
	own, m := sheet{given: found.Given, source: source}, found.Effective.ProtoReflect()
	for fields, i := m.Descriptor().Fields(), 0; i < fields.Len(); i++ {
		own.add(fields.Get(i).Name(), settingText(m, fields.Get(i)))
	}
	return own.settings
}

// settingText gives a list or a match that narrows nothing as "all".
func settingText(m protoreflect.Message, field protoreflect.FieldDescriptor) string {
	var parts []string
	switch value := m.Get(field); {
	case field.IsList():
		for i := range value.List().Len() {
			parts = append(parts, value.List().Get(i).String())
		}
	case field.Message() != nil:
		for fields, i := field.Message().Fields(), 0; i < fields.Len(); i++ {
			if inner := fields.Get(i); value.Message().Has(inner) {
				parts = append(parts, fmt.Sprintf("%s [%s]", inner.Name(), settingText(value.Message(), inner)))
			}
		}
	case field.Enum() != nil:
		return string(field.Enum().Values().ByNumber(value.Enum()).Name())
	default:
		return value.String()
	}
	if len(parts) == 0 {
		return "all"
	}
	return strings.Join(parts, ", ")
}

// engineRecordsOf returns one component's share of an actor's engine state, or nil.
func engineRecordsOf(w *world.World, level, actor, component string) *Message[*events.ActorState] {
	record := w.Level(level).Actors.At(world.Name(actor))
	if record == nil || !handlers.HasComponent(record.State.Engine, component) {
		return nil
	}
	share := handlers.Shifted(handlers.OfComponent(record.State.Engine, component), w.TimeAway(level))
	return &Message[*events.ActorState]{&events.ActorState{Actor: actor, Engine: share}}
}

// EngineLoss is an issue that a level's engine state would have after an update (E11, E13). Actor is empty for a collection.
type EngineLoss struct {
	ActorName
	Code    string `json:"code"`
	Count   uint64 `json:"count"`
	Message string `json:"message"`
}

func (p *preview) engineLosses(after *world.World) (losses []EngineLoss, err error) {
	for _, name := range after.Levels.Keys() {
		if !p.redesigns(after, string(name)) {
			continue
		}
		state, err := besideInstances(after, p.source, string(name))
		if err != nil {
			return nil, err
		}
		for _, issue := range state.Issues {
			switch issue.Code {
			case events.HandlerTargetMissing, events.HandlerValueSkipped, events.CollectionParameterMissing:
				losses = append(losses, EngineLoss{ActorName{state.Level, issue.Actor}, issue.Code, issue.Count, issue.Message})
			}
		}
	}
	return losses, nil
}

func (c *Checker) reportNote(about subject, note *handlers.Note) {
	cut := strings.LastIndex(note.Message, "; ")
	c.report(note.Code, about, note.Count, note.Message[:cut], note.Message[cut+len("; "):])
}

func (s *survey) checkEngineRules() {
	subjects := map[string]string{
		events.TimingNotOffered: "handlers", events.GlobalNotAllowed: "world_handlers",
		events.BadCollectionEntry: "parameter_collections", events.TooManyCollections: "parameter_collections",
	}
	for _, note := range handlers.CheckRules(s.rules.Given) {
		s.reportNote(subject{name: subjects[note.Code]}, note)
	}
	for _, name := range s.rules.Collections() {
		if s.AllLevels && !s.someMapHas(name) {
			s.report(events.BadCollectionEntry, subject{name: subjects[events.BadCollectionEntry]}, 1,
				fmt.Sprintf("no map's own level has the collection %q", name), "list it under the collections of one, or remove the entry")
		}
	}
}

func (s *survey) someMapHas(collection string) bool {
	for name := range s.maps {
		if s.levels[name].Collection(collection) != nil {
			return true
		}
	}
	return false
}

func (s *survey) checkHandlers(name string, level *design.Level) {
	for _, actor := range level.Actors {
		for _, found := range handlers.NewActor(actor.Described, nil, s.rules, 0).Survey() {
			about := subject{name, fmt.Sprintf("%s handler of actor %q", found.Kind, actor.Described.Name)}
			for _, note := range found.Notes {
				// The world's defaults are meant to pass some actors by, and the rules' own faults are given once.
				if (note.Code != events.HandlerFindsNothing || found.Source != settings.WorldDefaults) &&
					(note.Code != events.TimingNotOffered || found.Source == settings.ActorsOwn) {
					s.reportNote(about, note)
				}
			}
		}
	}
}
