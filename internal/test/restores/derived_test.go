package restores

import (
	"bytes"
	"slices"
	"testing"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/test/inmemory"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func TestSearchesGoByTheNewHistorysSummaries(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	service := inmemory.Start(t, sequencer.Tuning{})
	defer service.Close()
	c := service.Client()
	design, keys := servicetest.Forest(1, 2, 8200) // One summary covers 8,192 events.
	servicetest.Push(t, c, valley, design)
	var export bytes.Buffer
	_, err := c.Backup(ctx, valley, new(events.BackupRequest), &export)
	must(t, err)

	index := search.NewIndex(service.Store)
	for _, player := range []string{"ann", "bob"} {
		for some := range slices.Chunk(servicetest.FellAll(keys), 1000) {
			for _, event := range some {
				event.Player = player
			}
			_, err := c.Write(ctx, valley, &events.Batch{Shard: "s", Events: some})
			must(t, err)
		}
		for wantSummaries := range uint64(2) {
			summaries, err := service.Store.CountSummaries(valley)
			must(t, err)
			found, err := c.Tally(ctx, valley, &events.Filter{Only: &events.Selection{Players: []string{player}}}, 0)
			must(t, err)
			same(t, "summaries and events", []uint64{wantSummaries, 8200}, []uint64{summaries, found.Tally.Events})
			must(t, index.CatchUp(ctx, valley))
		}
		request := &events.RestoreRequest{Id: ulid.Make().String()}
		_, err := c.Restore(ctx, valley, bytes.NewReader(export.Bytes()), request)
		must(t, err)
	}
}

// The compactor has decided past the seqs that the new clock event gets.
func TestACompactorRegrowsWhatARestoreHasFelledAgain(t *testing.T) {
	t.Parallel()
	for name, isExternal := range map[string]bool{"hosted": false, "external": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t, ingest.Options{ExternalCompactor: isExternal})
			if isExternal {
				r.StartCompactor()
			}
			rules := servicetest.Event(t, `{"rules_set": {"instances": {"regrow_after": 60}}}`)
			batch := &events.Batch{Shard: "designer", Events: []*events.Event{rules}}
			_, err := r.Client.Write(t.Context(), valley, batch)
			must(t, err)
			r.fell(valley, 3)
			file := r.backup()
			for _, stems := range []int{10, 1, 30} {
				r.fell(valley, stems)
				r.Write(valley, servicetest.Event(t, `{"clock_advanced": {"play_time": 60}}`))
				log := r.log(valley)
				same(t, "what regrew", 3+stems, len(log[len(log)-1].GetInstancesRegrown().GetInstances()))
				r.restoreValley(file)
			}
		})
	}
}
