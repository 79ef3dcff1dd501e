package cli

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/inspect"
)

// printEngineState prints a line for each of an actor's engine and game records.
func (a *app) printEngineState(margin string, actor *events.ActorState) {
	engine := actor.Engine.ProtoReflect()
	for _, field := range setFields(engine) {
		if !field.IsList() {
			a.printf("%s%-9s %s", margin, field.Name(), describe(engine.Get(field).Message()))
			continue
		}
		for list, i := engine.Get(field).List(), 0; i < list.Len(); i++ {
			record := list.Get(i).Message()
			a.printf("%s%-9s %s", margin, field.Name(), describe(record, "slots"))
			if materials, ok := record.Interface().(*events.MaterialState); ok {
				a.printSlots(margin+"  ", materials.Slots)
			}
		}
	}
	a.printGameRecords(margin, actor.GameRecords)
}

func (a *app) printSlots(margin string, slots []*events.MaterialSlot) {
	for _, slot := range slots {
		a.printf("%s", strings.TrimRight(fmt.Sprintf("%sslot %s %s", margin, word(slot.Name), describe(slot.ProtoReflect(), "name", "parameters")), " "))
		for _, parameter := range slot.Parameters {
			a.printf("%s  %s %s", margin, word(parameter.Name), describe(parameter.ProtoReflect(), "name"))
		}
	}
}

func (a *app) printGameRecords(margin string, records []*events.GameRecord) {
	for _, record := range records {
		a.printf("%sgame record %s", margin, describe(record.ProtoReflect()))
	}
}

// describeBytes gives enough of opaque data to tell two apart; --json has all of it.
func describeBytes(data []byte) string {
	return fmt.Sprintf("(%s, sha256 %.4x)", count(len(data), "byte"), sha256.Sum256(data))
}

func (a *app) printHandlers(handlers []inspect.Handler) {
	for _, h := range handlers {
		switch {
		case h.Removed:
			a.printf("its %s handler is removed by %s", h.Kind, h.From)
		case len(h.Finds) > 0:
			a.printf("its %s handler comes from %s, and finds %s: %s", h.Kind, h.From, count(len(h.Finds), "target"), someOf(h.Finds))
		default:
			a.printf("its %s handler comes from %s", h.Kind, h.From)
		}
		for _, warning := range h.Warnings {
			a.printf("  %s", warning)
		}
		a.printSettings(h.Settings)
	}
}
