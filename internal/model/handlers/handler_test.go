package handlers

import (
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
)

// What handlers share goes by names, which the compiler can't hold a new one to.
func TestEveryKindHasAHandlerAndItsFields(t *testing.T) {
	if want := len(events.HandlerKind_Value_name) - 1; len(handlers) != want {
		t.Errorf("%d handlers are registered for %d kinds", len(handlers), want)
	}
	for _, h := range handlers {
		for _, m := range []proto.Message{new(events.Handlers), new(events.Targets), new(events.EngineState)} {
			if partOf(m, h.kind).field == nil {
				t.Fatalf("%s has no field %s", proto.MessageName(m), h.kind)
			}
		}
		if partOf(new(events.Handlers), h.kind).field.Message() != h.defaults.ProtoReflect().Descriptor() {
			t.Errorf("the defaults of %s are not its settings", h.kind)
		}
		if partOf(new(events.EngineState), h.kind).field.Message() != h.of(nil).ProtoReflect().Descriptor() {
			t.Errorf("the event of %s is not its record", h.kind)
		}
	}
}
