package handlers

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
)

// playhead is a record, or an event, whose position moves with time.
type playhead interface {
	report
	GetAsOf() float64
}

func asOfField(p playhead) protoreflect.FieldDescriptor { return fieldOf(p.ProtoReflect(), "as_of") }

func setAsOf(p playhead, asOf float64) {
	p.ProtoReflect().Set(asOfField(p), protoreflect.ValueOfFloat64(asOf))
}

// playheadsOf lists one handler's records if they are playheads. state may be nil.
func playheadsOf(state *events.EngineState, h *handler[report]) []playhead {
	var list []playhead
	for _, record := range partOf(state, h.kind).all() {
		if p, ok := record.(playhead); ok {
			list = append(list, p)
		}
	}
	return list
}

// HasPlayheads reports whether a state, which may be nil, holds a position that moves with time.
func HasPlayheads(state *events.EngineState) bool {
	if state == nil {
		return false
	}
	for _, h := range handlers {
		if len(playheadsOf(state, h)) > 0 {
			return true
		}
	}
	return false
}

// Retimed returns a copy of a state in which each as_of is converted, or state itself if it has none.
func Retimed(state *events.EngineState, convert func(asOf float64) float64) *events.EngineState {
	if !HasPlayheads(state) {
		return state
	}
	state = proto.CloneOf(state)
	for _, h := range handlers {
		for _, p := range playheadsOf(state, h) {
			setAsOf(p, convert(p.GetAsOf()))
		}
	}
	return state
}

// Shifted is [Retimed] for a state that goes over to a clock which is some seconds ahead.
func Shifted(state *events.EngineState, seconds float64) *events.EngineState {
	if seconds == 0 {
		return state
	}
	return Retimed(state, func(asOf float64) float64 { return asOf + seconds })
}

func playheadIn(event *events.Event) playhead {
	h := handlerOf(event)
	if h == nil {
		return nil
	}
	p, _ := h.of(event).(playhead)
	return p
}

// MovesPlayhead reports whether an event is about a position that moves with time.
func MovesPlayhead(event *events.Event) bool { return playheadIn(event) != nil }

// Retime converts a fact's as_of, if it has one.
func Retime(fact *events.Event, convert func(asOf float64) float64) {
	if p := playheadIn(fact); p != nil {
		setAsOf(p, convert(p.GetAsOf()))
	}
}

// reportTime returns the as_of of a fact that follows a record. A late report that leaves the
// position to the record can't hold earlier than that does, or the time between would count twice.
func (a *Actor) reportTime(before playhead, givesPosition bool) *float64 {
	if givesPosition || !before.ProtoReflect().Has(asOfField(before)) {
		return new(a.now)
	}
	return new(max(a.now, before.GetAsOf()))
}

// Settle moves each running playhead on to now, so that another design applies only from now on (E14).
// Updates and loads fold this, so what it does is part of the stored format.
func (a *Actor) Settle() {
	for _, h := range handlers {
		list := playheadsOf(a.State, h)
		if len(list) == 0 {
			continue
		}
		if a.attach(h).Given == nil { // Its records wait unseen, and time passes for them too.
			partOf(a.settings, h.kind).set(h.defaults)
		}
		for _, p := range list {
			a.settle(h, p)
		}
	}
}

func (a *Actor) settle(h *handler[report], p playhead) {
	var component string
	if of, ok := p.(ofComponent); ok {
		component = of.GetComponent()
	}
	if a.target(h, component) == nil {
		return
	}
	asOf := max(a.now, p.GetAsOf())
	h.runOn(a, p)
	setAsOf(p, asOf)
}
