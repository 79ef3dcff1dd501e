// Package audit makes and reads the list of what staff have had the service do.
package audit

import (
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// maxDetailBytes keeps the list small, since it is kept for good. The log has the whole event while it has any.
const maxDetailBytes = 4 << 10

// omitted stands for a detail that is larger.
const omitted = `{"omitted":true}`

// OfBatch returns an action for each event of a control or support batch, or for a repair.
// It must be called before the batch is decided, which changes the events.
func OfBatch(batch *events.Batch) []*events.Action {
	actions := make([]*events.Action, len(batch.Events))
	for i, event := range batch.Events {
		action := &events.Action{Type: event.Type(), Shard: batch.Shard}
		if body, hasReason := kinds.Body(event).(interface{ GetReason() string }); hasReason {
			action.Reason = body.GetReason()
		}
		if body, hasOperator := kinds.Body(event).(interface{ GetOperator() string }); hasOperator {
			action.Operator = body.GetOperator()
		}
		action.Detail = detailOf(event)
		actions[i] = action
	}
	return actions
}

// detailOf gives an event's level and player, and those fields of its body that an action has none for.
func detailOf(event *events.Event) string {
	if event.SizeVT() > maxDetailBytes && event.GetRolledBack() == nil {
		return omitted
	}
	body := proto.CloneOf(kinds.Body(event))
	fields := body.ProtoReflect().Descriptor().Fields()
	// A mend's expect repeats the values that it drops, which may be dropped so that they are forgotten.
	for _, name := range []protoreflect.Name{"operator", "reason", "undone", "partly_undone", "expect"} {
		if field := fields.ByName(name); field != nil {
			body.ProtoReflect().Clear(field)
		}
	}
	return Detail(&events.Event{Level: event.Level, Player: event.Player}, body)
}

// Detail gives the fields of some messages as one JSON object, or "" if they have none.
func Detail(messages ...codec.Message) string { return Extend("", messages...) }

// Extend adds the fields of some messages to a detail.
func Extend(detail string, messages ...codec.Message) string {
	var members []string
	if detail != "" {
		members = append(members, detail[1:len(detail)-1])
	}
	for _, message := range messages {
		text, err := codec.JSON.Marshal(message)
		if err != nil || len(text) > maxDetailBytes {
			return omitted
		}
		if inner := string(text[1 : len(text)-1]); inner != "" {
			members = append(members, inner)
		}
	}
	if len(members) == 0 {
		return ""
	}
	return "{" + strings.Join(members, ",") + "}"
}

// MarkRefused notes in a batch's actions which of its events were not stored, and why.
func MarkRefused(actions []*events.Action, receipt *events.Receipt, refusal *events.Error) {
	for _, action := range actions {
		action.Refused = refusal.GetCode()
	}
	for _, issue := range receipt.GetIssues() {
		if issue.GetApplied() {
			continue
		}
		for _, index := range issue.Indexes {
			if int(index) < len(actions) {
				actions[index].Refused = issue.Code
			}
		}
	}
}

// Types lists those that an action can have.
func Types() []string {
	types := []string{"backup", "create", "delete", "import", "keep", "refill", "restore", "rolled_back", "trim"}
	for _, kind := range kinds.All {
		if kind.Verb == traits.Verb_control || kind.Verb == traits.Verb_support {
			types = append(types, kind.Name)
		}
	}
	slices.Sort(types)
	return types
}
