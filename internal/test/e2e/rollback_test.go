package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/codec"
)

// A rollback, its undo and a revert, each far larger than a message, meet a kill as soon as the service writes to its file.
func TestALargeRepairIsAllOrNothingThroughAKill(t *testing.T) {
	const felled = 30_000
	data := t.TempDir()
	service := startIngest(t, data, nil)
	c := servicetest.Connect(t, service.nats)
	design, keys := servicetest.Forest(3, 5, felled)
	servicetest.Push(t, c, "w", design)
	for chunk := range slices.Chunk(keys, 5000) {
		batch := &events.Batch{Shard: "eu-1"}
		for _, key := range chunk {
			batch.Events = append(batch.Events, servicetest.Fell(key))
		}
		if _, err := c.Write(t.Context(), "w", batch); err != nil {
			t.Fatal(err)
		}
	}
	written := func() time.Time {
		info, err := os.Stat(filepath.Join(data, store.FileName))
		if err != nil {
			t.Fatal(err)
		}
		return info.ModTime()
	}
	rollback := &events.RollbackRequest{Filter: &events.Filter{Only: &events.Selection{Players: []string{"p7"}}}}
	undo := &events.RollbackRequest{Undo: "last"}
	revert := &events.RevertRequest{Reversion: &events.Reversion{ToSeq: 1, Part: &events.Part{Levels: []string{servicetest.Level}}}}
	for _, round := range []struct {
		verb    string
		request codec.Message
		removed int
	}{{"rollback", rollback, 0}, {"rollback", undo, felled}, {"revert", revert, 0}} {
		verb, request := round.verb, round.request
		var preview events.Rollback
		if err := c.Call(t.Context(), "w", verb, request, &preview); err != nil || preview.ChangeCount != felled {
			t.Fatal(preview.ChangeCount, err)
		}
		switch r := request.(type) {
		case *events.RollbackRequest:
			r.Plan, r.Id, r.Operator, r.Reason = preview.Plan, client.NewID(), "desk", "test"
		case *events.RevertRequest:
			r.Plan, r.Id, r.Operator, r.Reason = preview.Plan, client.NewID(), "desk", "test"
		}
		// This client gives up at the kill, so that the state can be seen before any retry.
		once, before, sent := &client.Client{Conn: c.Conn, Patience: time.Nanosecond}, written(), make(chan error)
		go func() { sent <- once.Call(t.Context(), "w", verb, request, new(events.Rollback)) }()
		servicetest.Eventually(t, "the service writes", func() bool { return !written().Equal(before) })
		service.kill()
		t.Log("the request that met the kill:", <-sent)
		service = startIngest(t, data, service)
		if n := len(shownRemoved(t, service)); n != 0 && n != felled {
			t.Fatalf("after the kill %d of %d stems are removed", n, felled)
		}
		if err := c.Call(t.Context(), "w", verb, request, new(events.Rollback)); err != nil {
			t.Fatal(err)
		}
		if n := len(shownRemoved(t, service)); n != round.removed {
			t.Fatalf("after the retry %d stems are removed, want %d", n, round.removed)
		}
	}
}
