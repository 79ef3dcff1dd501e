package scenario

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/coppice/coppice/events"
)

func (r *run) atomic(t *testing.T, d *datadriven.TestData) string {
	batch := &events.Batch{Shard: argument(t, d, "shard", "eu-1"), Atomic: true}
	for text := range strings.Lines(d.Input) {
		event := new(events.Event)
		if err := parse("{"+text+"}", event); err != nil {
			d.Fatalf(t, "%s: %v", text, err)
		}
		if event.Level == "" && event.ConcernsOneLevel() {
			event.Level = argument(t, d, "level", defaultLevel)
		}
		batch.Events = append(batch.Events, event)
	}
	receipt, err := r.client.Write(t.Context(), worldName, batch)
	if refusal, ok := errors.AsType[*events.Error](err); ok {
		return fmt.Sprintf("%d: refused: %s %s", refusal.GetIndex()+1, refusal.Code, refusal.Issue.GetCode())
	}
	if err != nil {
		t.Fatal(err)
	}
	facts := r.news(t, receipt.Seq)
	if !d.HasArg("facts") {
		facts = nil
	}
	return strings.Join(append([]string{"stored"}, remarks(receipt)...), "; ") + "\n" + lines(facts)
}

func (r *run) state(t *testing.T, d *datadriven.TestData) string {
	var state events.State
	refused := r.ask(t, d, new(events.StateRequest), &state)
	return refused + lines(state.GameRecords) + lines(state.Levels) + lines(state.Players)
}
