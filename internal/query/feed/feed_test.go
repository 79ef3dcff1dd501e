package feed_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/bus/embedded"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/query/feed"
	"github.com/coppice/coppice/internal/test/long"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// rig is a service with the feed on, beside a broker that the test can stop.
type rig struct {
	*servicetest.Service
	t      *testing.T
	broker *embedded.Server
	listen string
	keys   []*events.InstanceKey
}

func start(t *testing.T, storeDir string, options feed.Options) *rig {
	t.Parallel()
	r := &rig{t: t, listen: "127.0.0.1:0"}
	r.restartBroker(storeDir, func() {})
	t.Cleanup(func() { r.broker.Close() })
	options.On = true
	r.Service = servicetest.Start(t, ingest.Options{NATS: r.broker.URL(), Feed: options})
	var design *events.Design
	design, r.keys = servicetest.Forest(1, 2, 6000)
	servicetest.Push(t, r.Client, "w", design)
	r.Write("w", servicetest.Event(t, `{"rules_set": {"instances": {"regrow_after": 60}}}`))
	return r
}

func (r *rig) restartBroker(storeDir string, meanwhile func()) {
	if r.broker != nil {
		r.broker.Close()
	}
	meanwhile()
	var err error
	if r.broker, err = embedded.Start(embedded.Options{Listen: r.listen, StoreDir: storeDir}); err != nil {
		r.t.Fatal(err)
	}
	r.listen = strings.TrimPrefix(r.broker.URL(), "nats://")
}

func (r *rig) fell(n int) {
	r.Write("w", servicetest.FellAll(r.keys[:n])...)
	r.keys = r.keys[n:]
}

func (r *rig) rowsAfter(seq uint64) []*events.Row {
	return servicetest.Rows(r.t, r.Client, "w", &events.RowsRequest{After: seq})
}

// expectAll reads the feed from its start, and returns the reader for what comes later.
func (r *rig) expectAll() *servicetest.FeedReader {
	r.t.Helper()
	reader := servicetest.ReadFeed(r.t, r.Client, "w")
	if repeats := reader.Expect(r.rowsAfter(0)); repeats > 0 {
		r.t.Errorf("%d rows came twice", repeats)
	}
	return reader
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheFeedIsTheLogThroughARestart(t *testing.T) {
	r := start(t, t.TempDir(), feed.Options{})
	r.fell(3000)
	r.Stop()
	r.Resume()
	r.Write("w", servicetest.Event(t, `{"clock_advanced": {"play_time": 60}}`)) // Its decision's rows fill several messages.
	r.expectAll()
}

func TestReceiptsComeWithoutAFeedAndItCatchesUp(t *testing.T) {
	long.Test(t)
	r := start(t, "", feed.Options{})
	r.fell(100)
	r.restartBroker(t.TempDir(), func() {})
	r.expectAll()
}

// JetStream acknowledges before it syncs, so a power cut takes it back in time.
func TestRowsThatTheBrokerLostAreSentAgain(t *testing.T) {
	long.Test(t)
	live, earlier := t.TempDir(), filepath.Join(t.TempDir(), "copy")
	r := start(t, live, feed.Options{})
	r.fell(10)
	r.expectAll()
	r.restartBroker(live, func() { must(t, os.CopyFS(earlier, os.DirFS(live))) })
	r.fell(10)
	r.expectAll()
	r.restartBroker(earlier, func() {})
	r.expectAll()
}

func TestAStreamThatWasDeletedIsFilledFromTheStart(t *testing.T) {
	long.Test(t)
	r := start(t, t.TempDir(), feed.Options{})
	r.fell(10)
	r.expectAll()
	js, err := jetstream.New(r.Client.Conn)
	must(t, err)
	must(t, js.DeleteStream(t.Context(), feed.StreamName))
	r.expectAll()
}

func TestTheStoredCursorOutlastsRowsThatAgedOut(t *testing.T) {
	r := start(t, t.TempDir(), feed.Options{MaxAge: time.Hour, MaxBytes: 1 << 20})
	r.fell(10)
	r.expectAll()
	stream := servicetest.FeedStream(t, r.Client)
	if config := stream.CachedInfo().Config; config.MaxAge != time.Hour || config.MaxBytes != 1<<20 {
		t.Errorf("the stream is bounded by %v and %d bytes", config.MaxAge, config.MaxBytes)
	}
	r.Stop()
	must(t, stream.Purge(t.Context()))
	r.Options.Feed.MaxAge = time.Minute
	r.Resume()
	r.fell(1)
	if first := servicetest.ReadFeed(t, r.Client, "w").Next(); first.Seq != 13 {
		t.Errorf("the feed goes on at seq %d", first.Seq)
	}
	if age := servicetest.FeedStream(t, r.Client).CachedInfo().Config.MaxAge; age != time.Minute {
		t.Errorf("the stream's age is still %v", age)
	}
}

func TestARefillGoesOnThroughARestart(t *testing.T) {
	r := start(t, t.TempDir(), feed.Options{})
	r.fell(3000)
	reader := r.expectAll()
	must(t, r.Client.Call(t.Context(), "w", "refill", &events.RefillRequest{After: 40}, new(events.Refill)))
	r.Stop()
	r.Resume()
	reader.Expect(r.rowsAfter(40))
	if err := r.Client.Call(t.Context(), "w", "refill", &events.RefillRequest{After: 9999}, new(events.Refill)); !client.HasCode(err, events.Invalid) {
		t.Errorf("a refill from beyond the log: %v", err)
	}
}

func TestALogThatWasRestoredSkipsNothing(t *testing.T) {
	r := start(t, t.TempDir(), feed.Options{})
	r.fell(10)
	r.expectAll()
	r.Stop()
	backup := filepath.Join(t.TempDir(), "backup")
	must(t, os.CopyFS(backup, os.DirFS(r.Options.Data)))
	r.Resume()
	r.fell(5)
	reader := r.expectAll()
	r.Stop()

	r.Options.Data, r.Options.Feed.On = backup, false
	r.Resume()
	r.fell(20)
	r.Stop()
	r.Options.Feed.On = true
	r.Resume()
	// Nothing marks a plain copy. A higher epoch keeps the new rows from passing for repeats.
	want := r.rowsAfter(12)
	for _, row := range want {
		row.Epoch++
	}
	reader.Expect(want)
}
