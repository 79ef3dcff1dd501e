package handlers

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/settings"
)

// Attachment is a handler that some source gives to an actor, or takes from it (S7).
type Attachment struct {
	Kind events.HandlerKind_Value
	settings.Handler
	// Effective is Given as it acts, with every default.
	Effective proto.Message
	// Finds names the targets that it takes. The only one of its kind has the kind's name.
	Finds []string
	Notes Notes
}

// Survey lists an actor's handlers, what they find and what is amiss with that (S8).
func (a *Actor) Survey() (list []Attachment) {
	all := a.targets
	for _, h := range handlers {
		found := Attachment{Kind: h.kind, Handler: a.attach(h)}
		if found.Given != nil {
			a.targets = new(events.Targets)
			found.Effective, found.Finds = settings.HandlerOf(a.settings, h.kind), a.gather(h, all)
			h.survey(a)
			a.checkTiming(h, found.Given)
			found.Notes, a.Notes, a.targets = a.Notes, nil, all
		}
		if found.Given != nil || found.Removed {
			list = append(list, found)
		}
	}
	return list
}

// gather makes those of all that a handler takes the actor's targets, and returns their names.
func (a *Actor) gather(h *handler[report], all *events.Targets) (names []string) {
	offered := partOf(all, h.kind).all()
	for _, target := range offered {
		if a.takes(h, target) {
			partOf(a.targets, h.kind).add(target)
			if names = append(names, nameOf(target)); nameOf(target) == "" {
				names[len(names)-1] = h.kind.String()
			}
		}
	}
	switch {
	case len(names) > 0 || h.kind == events.HandlerKind_physics: // A body needs no description.
	case len(offered) > 0:
		a.note(events.HandlerFindsNothing, "the components of its %s handler take none of its targets; list one of their names, classes or tags", h.kind)
	default:
		a.note(events.HandlerFindsNothing, "it has no targets for its %s handler; list them under targets.%[1]s, or remove the handler from it", h.kind)
	}
	return names
}

func offers(h *handler[report], timing events.ApplyTiming_Value) bool {
	return h.early || timing != events.ApplyTiming_before_begin_play
}

func (n *Notes) checkTimings(source *events.Handlers) {
	for _, h := range handlers {
		n.checkTiming(h, settings.HandlerOf(source, h.kind))
	}
}

// checkTiming notes settings, which may be nil, that ask for a timing which their handler doesn't offer (E2).
func (n *Notes) checkTiming(h *handler[report], given proto.Message) {
	if own, ok := given.(timed); ok && !offers(h, own.GetTiming()) {
		n.note(events.TimingNotOffered, "the %s handler can't apply before begin play, and applies after it; use after_begin_play or when_asked", h.kind)
	}
}

// CheckWorldKey notes a key that names one of the engine's handlers, which the whole world can't have (E2).
func CheckWorldKey(key string) (notes Notes) {
	notes.checkWorldKey(key)
	return notes
}

func (n *Notes) checkWorldKey(key string) {
	if events.HandlerKind_Value_value[key] != 0 {
		n.note(events.GlobalNotAllowed, "%s is a handler of actors, which the world can't have; attach it under handlers, or give your own another key", key)
	}
}

// CheckRules notes what rules set in vain.
func CheckRules(rules *events.Rules) (notes Notes) {
	notes.checkTimings(rules.GetHandlers())
	for _, rule := range rules.GetSaveRules() {
		notes.checkTimings(rule.GetHandlers())
	}
	for _, own := range rules.GetWorldHandlers() {
		notes.checkWorldKey(own.GetKey())
	}
	listed := map[string]bool{}
	for _, name := range rules.GetParameterCollections() {
		switch {
		case name == "":
			notes.note(events.BadCollectionEntry, "an entry of parameter_collections is empty; name a collection, or remove the entry")
			continue
		case listed[name]:
			notes.note(events.BadCollectionEntry, "parameter_collections lists %q twice; remove one", name)
		case len(listed) >= events.MaxCollections:
			notes.note(events.TooManyCollections, "%q is past the %d parameter_collections that a map keeps; list fewer", name, events.MaxCollections)
		}
		listed[name] = true
	}
	return notes
}
