package handlers

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/settings"
)

// find returns the first item of a name, or the zero value.
func find[T named](items []T, name string) (found T) {
	if i := slices.IndexFunc(items, func(item T) bool { return item.GetName() == name }); i >= 0 {
		found = items[i]
	}
	return found
}

// recordOf returns a component's record, or the zero value.
func recordOf[R ofComponent](records []R, component string) (found R) {
	if i := slices.IndexFunc(records, func(r R) bool { return r.GetComponent() == component }); i >= 0 {
		found = records[i]
	}
	return found
}

// put replaces the record of a component, or adds it.
func put[R ofComponent](records []R, record R) []R {
	if i := slices.IndexFunc(records, func(r R) bool { return r.GetComponent() == record.GetComponent() }); i >= 0 {
		records[i] = record
		return records
	}
	return append(records, record)
}

// nameOf is "" for a target of which an actor has only one.
func nameOf(target proto.Message) string {
	if n, ok := target.(named); ok {
		return n.GetName()
	}
	return ""
}

func (p part) named(name string) proto.Message {
	for _, item := range p.all() {
		if nameOf(item) == name {
			return item
		}
	}
	return nil
}

// target returns a handler's target of that name, or nil.
func (a *Actor) target(h *handler[report], name string) proto.Message {
	return partOf(a.targets, h.kind).named(name)
}

// takes reports whether an attached handler's components leave a target in (E1).
func (a *Actor) takes(h *handler[report], target proto.Message) bool {
	narrowing, canNarrow := settings.HandlerOf(a.settings, h.kind).(narrowed)
	c, isComponent := target.(component)
	if !canNarrow || !isComponent || narrowing.GetComponents().SizeVT() == 0 {
		return true
	}
	match := narrowing.GetComponents()
	return slices.Contains(match.Names, c.GetName()) || slices.Contains(match.Classes, c.GetClass()) ||
		slices.ContainsFunc(c.GetTags(), func(tag string) bool { return slices.Contains(match.Tags, tag) })
}

// joined returns first's targets, and those of second that it has no namesake of. It shares memory with both.
func joined(first, second *events.Targets) *events.Targets {
	if second == nil {
		return cmp.Or(first, new(events.Targets))
	}
	all := &events.Targets{Clips: slices.Clone(first.GetClips())}
	for _, h := range handlers {
		for _, target := range partOf(first, h.kind).all() {
			partOf(all, h.kind).add(target)
		}
	}
	addNew(all, second, first)
	return all
}

// addNew adds to into those of more's targets and clips that known lacks.
func addNew(into, more, known *events.Targets) {
	for _, h := range handlers {
		has := map[string]bool{}
		for _, target := range partOf(known, h.kind).all() {
			has[nameOf(target)] = true
		}
		for _, target := range partOf(more, h.kind).all() {
			if !has[nameOf(target)] {
				partOf(into, h.kind).add(target)
			}
		}
	}
	for _, clip := range more.GetClips() {
		if find(known.GetClips(), clip.Name) == nil {
			into.Clips = append(into.Clips, clip)
		}
	}
}

// addTargets keeps what a target first held as its design (E12).
func (a *Actor) addTargets(more *events.Targets) {
	added := cmp.Or(a.State.Added, new(events.Targets))
	if addNew(added, proto.CloneOf(more), a.targets); added.SizeVT() > 0 {
		a.State.Added = added
	}
}

func holds(targets *events.Targets, component string) bool {
	return slices.ContainsFunc(handlers, func(h *handler[report]) bool { return partOf(targets, h.kind).named(component) != nil })
}

// DropComponent drops a component's records from a state, and the component itself if play added it.
func DropComponent(state *events.EngineState, name string) {
	for _, h := range handlers {
		partOf(state, h.kind).filter(func(record proto.Message) bool {
			of, ok := record.(ofComponent)
			return !ok || of.GetComponent() != name
		})
		partOf(state.Added, h.kind).filter(func(target proto.Message) bool { return nameOf(target) != name })
	}
	if state.Added.SizeVT() == 0 {
		state.Added = nil
	}
}

// OfComponent returns what [DropComponent] would take from a state, which may be nil. It shares memory with that.
func OfComponent(state *events.EngineState, name string) *events.EngineState {
	share := &events.EngineState{Added: new(events.Targets)}
	for _, h := range handlers {
		for _, record := range partOf(state, h.kind).all() {
			if of, ok := record.(ofComponent); ok && of.GetComponent() == name {
				partOf(share, h.kind).add(record)
			}
		}
		if target := partOf(state.GetAdded(), h.kind).named(name); target != nil {
			partOf(share.Added, h.kind).add(target)
		}
	}
	if share.Added.SizeVT() == 0 {
		share.Added = nil
	}
	return share
}

// HasComponent reports whether a state, which may be nil, holds anything of a component.
func HasComponent(state *events.EngineState, name string) bool {
	return OfComponent(state, name).SizeVT() > 0
}

// Renamed returns a state whose records follow an update's new names for components (U6), or
// state itself if none has one. Where two come to share a name, the renamed one's records stay.
func Renamed(state *events.EngineState, newName func(component string) string) *events.EngineState {
	result := state
	for _, h := range handlers {
		movedTo := map[string]string{}
		target := func(of ofComponent) string {
			if holds(state.GetAdded(), of.GetComponent()) { // Its name isn't the design's.
				return of.GetComponent()
			}
			return newName(of.GetComponent())
		}
		for _, record := range partOf(state, h.kind).all() {
			if of, ok := record.(ofComponent); ok && target(of) != of.GetComponent() {
				movedTo[target(of)] = of.GetComponent()
			}
		}
		if len(movedTo) == 0 {
			continue
		}
		if result == state {
			result = proto.CloneOf(state)
		}
		partOf(result, h.kind).filter(func(record proto.Message) bool {
			of, _ := record.(ofComponent)
			from, to := of.GetComponent(), target(of)
			record.ProtoReflect().Set(fieldOf(record.ProtoReflect(), "component"), protoreflect.ValueOfString(to))
			return cmp.Or(movedTo[to], from) == from
		})
	}
	return result
}
