package ingest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// Were the digest to change, a batch sent again after an upgrade would get IdReused.
func TestABatchsDigestIsPinned(t *testing.T) {
	s, id := servicetest.Start(t, ingest.Options{}), client.NewID()
	request(t, s, "w.append", batchWithID(id, fellPine, ofPines("instance_added", `, "at": [1, 2, 3], "values": {"b": true, "a": 2}`)))
	s.Stop()
	data, err := store.Open(s.Options.Data)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := data.NewRun("w").Outcome(ulid.MustParseStrict(id))
	if got := fmt.Sprintf("%x", outcome.GetDigest()); got != "69c5536b9b3f06b4fc534e00" || err != nil {
		t.Errorf("the digest is %s, %v", got, err)
	}
	if err := data.Close(); err != nil {
		t.Error(err)
	}
}

func TestADrainAnswersEveryRequestThatItTook(t *testing.T) {
	const batches = 300
	s := servicetest.Start(t, ingest.Options{})
	request(t, s, "quiet.append", batch(plant))
	conn := s.Client.Conn
	replies, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		t.Fatal(err)
	}
	send := func(address, body string) {
		if err := conn.PublishRequest("coppice.v1."+address, replies.Subject, []byte(body)); err != nil {
			t.Fatal(err)
		}
	}
	send("quiet.read", `{"after": 1, "wait": 60}`)
	for range batches { // Each takes a commit of its own, so most are still queued at the drain.
		send("w.control", batch(`{"rules_set": {}}`))
	}
	request(t, s, "_.worlds", "") // Its answer shows that those before it have arrived.
	s.Stop()
	for range batches + 1 {
		if reply, err := replies.NextMsg(servicetest.Patience); err != nil || strings.Contains(string(reply.Data), "error") {
			t.Fatalf("got %v, %v", reply, err)
		}
	}
	s.Resume()
	if log := servicetest.Log(t, s.Client, "w", 0); len(log) != batches {
		t.Errorf("the log has %d events, want %d", len(log), batches)
	}
}
