package servicetest

import (
	"bytes"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go/jetstream"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/query/feed"
	"github.com/coppice/coppice/internal/wire/codec"
)

// Rows returns the rows that a request asks for, of all pages.
func Rows(t testing.TB, c *client.Client, world string, request *events.RowsRequest) (all []*events.Row) {
	t.Helper()
	for {
		var page events.RowPage
		if err := c.Call(t.Context(), world, "rows", request, &page); err != nil {
			t.Fatal(err)
		}
		if all, request.Page = append(all, page.Rows...), page.Next; page.Next == "" {
			return all
		}
	}
}

// FeedStream waits until the feed's stream exists.
func FeedStream(t testing.TB, c *client.Client) (stream jetstream.Stream) {
	t.Helper()
	js, err := jetstream.New(c.Conn)
	if err != nil {
		t.Fatal(err)
	}
	Eventually(t, "the feed has a stream", func() bool {
		stream, err = js.Stream(t.Context(), feed.StreamName)
		return err == nil
	})
	return stream
}

// FeedReader reads one world's rows from the start of the feed, as an analyst's consumer would.
type FeedReader struct {
	t        testing.TB
	messages jetstream.MessagesContext
	pending  []*events.Row
}

// ReadFeed returns a reader that stops with the test.
func ReadFeed(t testing.TB, c *client.Client, world string) *FeedReader {
	t.Helper()
	var messages jetstream.MessagesContext
	// JetStream drops the request while a broker is rejoining its cluster.
	Eventually(t, "the feed has a consumer", func() bool {
		consumer, err := FeedStream(t, c).OrderedConsumer(t.Context(), jetstream.OrderedConsumerConfig{FilterSubjects: []string{feed.SubjectPrefix + world}})
		if err == nil {
			messages, err = consumer.Messages(jetstream.PullMaxMessages(20), jetstream.PullExpiry(2*time.Second))
		}
		return err == nil
	})
	t.Cleanup(messages.Stop)
	return &FeedReader{t: t, messages: messages}
}

// Next waits for the next row.
func (r *FeedReader) Next() *events.Row {
	r.t.Helper()
	for len(r.pending) == 0 {
		message, err := r.messages.Next(jetstream.NextMaxWait(Patience))
		if err != nil {
			r.t.Fatalf("waiting for a row: %v", err)
		}
		for line := range bytes.Lines(message.Data()) {
			row := new(events.Row)
			if err := codec.JSON.Unmarshal(line, row); err != nil {
				r.t.Fatal(err)
			}
			r.pending = append(r.pending, row)
		}
	}
	row := r.pending[0]
	r.pending = r.pending[1:]
	return row
}

// Expect reads until it has had these rows, in order and without a gap. It returns how many of them came again.
func (r *FeedReader) Expect(want []*events.Row) (repeats int) {
	r.t.Helper()
	seen := map[[2]uint64]*events.Row{}
	for len(want) > 0 {
		row := r.Next()
		id := [2]uint64{row.Seq, uint64(row.Part)}
		if seen[id] != nil {
			repeats++
		} else {
			seen[id], want = want[0], want[1:]
		}
		if !proto.Equal(seen[id], row) {
			r.t.Fatalf("the feed differs from the log:\n%s", cmp.Diff(seen[id], row, protocmp.Transform()))
		}
	}
	return repeats
}
