//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// A message of a version that no release has halts every follower, at every start.
func TestTheSkipCommandGetsAClusterPastAMessage(t *testing.T) {
	f := startFleet(t, "always", 2, "--partitions", "1")
	js, err := jetstream.New(f.client.Conn)
	if err != nil {
		t.Fatal(err)
	}
	subject := fmt.Sprintf("coppice.cluster.%s.propose.0", f.status().Id)
	var ack *jetstream.PubAck
	servicetest.Eventually(t, "the stream takes the message", func() bool {
		ack, err = js.Publish(t.Context(), subject, []byte("coppice\xff"), jetstream.WithMsgID("once"))
		return err == nil
	})
	for i := range f.nodes {
		f.awaitTrouble(i, fmt.Sprintf("message %d is from a later version", ack.Sequence))
	}

	args := []string{"cluster", "skip", "0", fmt.Sprint(ack.Sequence)}
	if preview := string(f.nodes[0].coppice(t, nil, args...)); !strings.Contains(preview, "with --apply") {
		t.Errorf("the preview says:\n%s", preview)
	}
	skip := program(t, "coppice", append(args, "--apply", "--nats", f.urls)...)
	skip.Stdout = t.Output()
	skip.Stderr = t.Output()
	if err := skip.Start(); err != nil {
		t.Fatal(err)
	}
	servicetest.Eventually(t, "the message is held", func() bool {
		stream, err := js.Stream(t.Context(), "COPPICE_PARTITION_000")
		return err == nil && stream.CachedInfo().Config.Metadata["coppice.orders"] != ""
	})
	for i := range f.nodes {
		f.nodes[i].kill()
		f.startNode(i)
	}
	if err := skip.Wait(); err != nil {
		t.Fatal(err)
	}
	f.awaitAgreement()
	batch := &events.Batch{Shard: "s", Events: []*events.Event{servicetest.Event(t, `{"regrowth_checked": {}}`)}}
	if _, err := f.client.Write(t.Context(), "w", batch); err != nil {
		t.Error(err)
	}
}
