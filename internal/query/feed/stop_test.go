package feed_test

import (
	"bytes"
	"context"
	"log/slog"
	"net"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/internal/query/feed"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// tripwire is a connection that calls trip just before it sends a message of the feed.
type tripwire struct {
	net.Conn
	trip func()
}

func (w tripwire) Dial(network, address string) (_ net.Conn, err error) {
	w.Conn, err = new(net.Dialer).Dial(network, address)
	return &w, err
}

func (w tripwire) Write(data []byte) (int, error) {
	if bytes.Contains(data, []byte("HPUB "+feed.SubjectPrefix)) {
		w.trip()
	}
	return w.Conn.Write(data)
}

func TestAStopStoresTheCursorOfTheMessageInFlight(t *testing.T) {
	r := start(t, "", feed.Options{})
	r.fell(10)
	r.Stop()
	r.restartBroker(t.TempDir(), func() {})
	log, err := store.Open(r.Options.Data)
	must(t, err)
	defer func() { must(t, log.Close()) }()

	ctx, stop := context.WithTimeout(t.Context(), servicetest.Patience)
	defer stop()
	conn, err := nats.Connect(r.broker.URL(), nats.SetCustomDialer(tripwire{trip: stop}))
	must(t, err)
	defer conn.Close()
	relay, err := feed.New(log, conn, feed.Options{On: true}, slog.New(slog.DiscardHandler))
	must(t, err)
	relay.Run(ctx)

	cursors, err := log.FeedCursors()
	must(t, err)
	if got, want := cursors["w"].GetSeq(), log.Head("w").Seq; got != want {
		t.Errorf("the stored cursor is at seq %d, and the feed at %d", got, want)
	}
}
