package events

import "cmp"

// body is the message in an event. Its methods are generated from the options on its fields.
type body interface {
	// checkFields checks each field by itself.
	checkFields() *fault
	hasBulk() bool
	hasValue() bool
}

// A body has one of these where the options can't say all that makes it well formed.
type (
	checker       interface{ check() *fault }
	checkerWithin interface{ checkWithin(event *Event) *fault }
)

// orEmpty lets a check read a body that a Go program left nil.
func orEmpty[T any](body *T) *T {
	if body == nil {
		return new(T)
	}
	return body
}

// Check returns an *Error that names the field at fault unless the event is
// well formed. What depends on the world's state is reported as an issue instead.
func (x *Event) Check() error {
	return x.check().err()
}

func (x *Event) check() *fault {
	if x == nil {
		return faultf("", "is null")
	}
	if f := cmp.Or(
		checkKnown(x.unknownFields),
		checkOptionalName("level", x.Level),
		checkOptionalName("player", x.Player),
		checkSeconds("play_time", x.PlayTime),
		x.checkRealTime(),
		x.checkFields(),
	); f != nil {
		return f
	}
	kind, body := x.kind(), x.body()
	if body == nil {
		return faultf("", `has no type: give one, such as "instance_removed": {…}`)
	}
	if kind.verb == "" {
		return faultf(x.Type(), "is written only by the service")
	}
	if f := x.checkShapeAndSize(body); f != nil {
		return f
	}
	if f := x.checkBody(kind, body); f != nil {
		return f.in(x.Type())
	}
	return x.checkScope()
}

func (x *Event) checkShapeAndSize(body body) *fault {
	if quick, ok := asFrequent(body); ok {
		if quick.mayBeLarge {
			if f := x.checkSize(); f != nil {
				return f
			}
		}
		if f := checkKnown(quick.unknown); f != nil {
			return f.in(x.Type())
		}
		return nil
	}
	if f := checkShape(x); f != nil || body.hasBulk() {
		return f
	}
	return x.checkSize()
}

func (x *Event) checkSize() *fault {
	if size := x.SizeVT(); size > MaxEventBytes {
		return tooLargef(x.Type(), "has %d bytes; an event has at most %d", size, MaxEventBytes)
	}
	return nil
}

func (x *Event) checkBody(kind *kind, body body) *fault {
	if f := body.checkFields(); f != nil {
		return f
	}
	if kind.needsValue && !body.hasValue() {
		return faultf("", "changes nothing: give at least one value")
	}
	switch own := body.(type) {
	case checker:
		return own.check()
	case checkerWithin:
		return own.checkWithin(x)
	default:
		return nil
	}
}

func (x *Event) checkScope() *fault {
	needed := x.ConcernsOneLevel()
	switch {
	case needed && x.Level == "":
		return faultf("level", "is missing, and %s needs one", x.Type())
	case !needed && x.Verb() == "control" && x.Level != "":
		return faultf("level", "%s changes the whole world; leave the level out", x.Type())
	default:
		return nil
	}
}

func (x *ClockAdvanced) checkWithin(event *Event) *fault {
	if x.PlayTime == nil && x.GameTime == nil && event.PlayTime == nil && event.RealTime == nil {
		return faultf("", "needs play_time, game_time or both")
	}
	return cmp.Or(checkSeconds("play_time", x.PlayTime), checkFinite("game_time", x.GetGameTime()))
}

func (x *RegrowthChecked) check() *fault {
	return checkFinite("game_time", x.GetGameTime())
}
