package scenario

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/wire/codec"
)

// ask sends a verb the request in a command's input, and returns the refusal if there is one.
func (r *run) ask(t *testing.T, d *datadriven.TestData, request, reply codec.Message) string {
	if err := parse(d.Input, request); err != nil {
		d.Fatalf(t, "%v", err)
	}
	return r.call(t, d.Cmd, request, reply)
}

func (r *run) call(t *testing.T, verb string, request, reply codec.Message) string {
	err := r.client.Call(t.Context(), worldName, verb, request, reply)
	if refusal, ok := errors.AsType[*events.Error](err); ok {
		return "refused: " + refusal.Code + "\n"
	} else if err != nil {
		t.Fatal(err)
	}
	return ""
}

func (r *run) find(t *testing.T, d *datadriven.TestData) string {
	var found events.Found
	var out strings.Builder
	out.WriteString(r.ask(t, d, new(events.FindRequest), &found))
	out.WriteString(markedLines(found.Events))
	for _, row := range found.Tally.GetRows() {
		fmt.Fprintf(&out, "%s: %d %s\n", row.Player, row.Events, row.Type)
	}
	for _, warning := range found.Warnings {
		fmt.Fprintf(&out, "%s: %s\n", warning.Code, warning.Message)
	}
	return out.String()
}

// markedLines leaves out the rollbacks' ids, which differ from run to run.
func markedLines(list []*events.Event) string {
	for _, event := range list {
		if event.UndoneBy != nil {
			event.UndoneBy.Id = ""
		}
	}
	return lines(list)
}

func (r *run) story(t *testing.T, d *datadriven.TestData) string {
	var story events.Story
	var out strings.Builder
	out.WriteString(r.ask(t, d, &events.StoryRequest{}, &story))
	out.WriteString(markedLines(story.Events) + story.Summary)
	for _, other := range story.Others {
		out.WriteString("\nalso " + line(other.Instance) + markedLines(other.Events) + other.Summary)
	}
	return out.String()
}

func (r *run) previewRepair(t *testing.T, d *datadriven.TestData) string {
	var preview events.Rollback
	rollback, revert := new(events.RollbackRequest), new(events.RevertRequest)
	r.previewed = repair{d.Cmd, rollback}
	if d.Cmd == "revert" {
		r.previewed.request = revert
	}
	var out strings.Builder
	out.WriteString(r.ask(t, d, r.previewed.request, &preview))
	for _, change := range preview.Changes {
		change.At = nil
		out.WriteString(line(change))
	}
	for _, conflict := range preview.Conflicts {
		conflict.At = nil
		conflict.Shard = ""
		out.WriteString("conflict: " + line(conflict))
	}
	for _, warning := range preview.Warnings {
		fmt.Fprintln(&out, "warning:", warning.Message)
	}
	rollback.Plan, rollback.Operator, rollback.Reason = preview.Plan, "desk", "ticket"
	revert.Plan, revert.Operator, revert.Reason = preview.Plan, "desk", "ticket"
	return out.String()
}

// repair is the request that applies a preview.
type repair struct {
	verb    string
	request codec.Message
}

func (r *run) applyRepair(t *testing.T, d *datadriven.TestData) string {
	var applied events.Rollback
	request := proto.CloneOf(r.previewed.request)
	id := request.ProtoReflect().Descriptor().Fields().ByName("id")
	request.ProtoReflect().Set(id, protoreflect.ValueOfString(client.NewID()))
	out := r.call(t, r.previewed.verb, request, &applied)
	if applied.Receipt == nil {
		return out
	}
	for _, remark := range remarks(applied.Receipt) {
		out += remark + "\n"
	}
	if facts := r.news(t, applied.Receipt.Seq); d.HasArg("facts") {
		out += lines(facts[1:])
	}
	return out
}
