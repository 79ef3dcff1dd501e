package cli

import (
	"slices"
	"strings"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/client"
)

func TestBatchesKeepToTheLimitOfBytes(t *testing.T) {
	longest := strings.Repeat("n", events.MaxNameBytes)
	entry := importer.Entry{Event: &events.Event{Level: longest, Body: &events.Event_LevelLeft{LevelLeft: new(events.LevelLeft)}}}
	entries := slices.Repeat([]importer.Entry{entry}, 4000)
	batches, err := cutBatches("e.jsonl", entries)
	if len(batches) != 3 || len(slices.Concat(batches...)) != len(entries) {
		t.Fatalf("got %d batches and error %v", len(batches), err)
	}
	for _, b := range batches {
		sent := &events.Batch{Id: client.NewID(), Shard: longest, Epoch: new(uint64(1)), Settle: true, Events: b.events()}
		if sent.SizeVT() > events.MaxBatchBytes {
			t.Errorf("a batch has %d bytes", sent.SizeVT())
		}
	}
}

func TestAnEventThatFitsNoBatchIsRefused(t *testing.T) {
	huge := &events.Event{Level: strings.Repeat("n", events.MaxBatchBytes)}
	if _, err := cutBatches("e.jsonl", []importer.Entry{{Event: huge, Line: 7}}); err == nil || !strings.HasPrefix(err.Error(), "e.jsonl:7: ") {
		t.Errorf("got %v", err)
	}
}
