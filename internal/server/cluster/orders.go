package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/internal/wire/stored"
)

// ordersKey is the stream's metadata that holds its orders, as JSON.
const ordersKey = "coppice.orders"

var errHeld = errors.New("held for `coppice cluster skip`; if that has ended, run it again")

// orders are an operator's exceptions to a stream. They can't be messages, which would queue behind the one that no
// follower gets past. A follower reads them before its first message, at every start and after every stall.
type orders struct {
	Hold  hold   `json:"hold,omitzero"`
	Skips []skip `json:"skips,omitempty"`
}

// hold stops the followers before a message. They report its token, which tells that from any earlier hold.
type hold struct {
	Message uint64 `json:"message"`
	Token   string `json:"token"`
}

// skip has the followers pass over the messages From to Through, but for the entries that one of them had applied.
type skip struct {
	From    uint64 `json:"from"`
	Through uint64 `json:"through"`
	// Reached is the first entry that no follower had passed. Those before it are kept, but for Deferred.
	Reached  place   `json:"reached"`
	Deferred []place `json:"deferred,omitempty"`
}

func ordersOf(config jetstream.StreamConfig) (orders, error) {
	var o orders
	text := config.Metadata[ordersKey]
	if text == "" {
		return o, nil
	}
	if err := json.Unmarshal([]byte(text), &o); err != nil {
		return o, fmt.Errorf("the metadata %s of the stream %s can't be read: %w; put back what Coppice wrote there",
			ordersKey, config.Name, err)
	}
	return o, nil
}

// skipsRestFrom reports whether an entry is to be skipped, and all those after it in its message.
func (o orders) skipsRestFrom(at place) bool {
	return slices.ContainsFunc(o.Skips, func(s skip) bool {
		return s.spans(at.Message) && at.compare(s.Reached) >= 0
	})
}

func (s skip) spans(seq uint64) bool { return s.From <= seq && seq <= s.Through }

// isSkipped reports whether the orders pass over an entry, and logs it if so.
func (f *follower) isSkipped(at place) bool {
	lists := func(s skip) bool { return slices.Contains(s.Deferred, at) }
	if !f.orders.skipsRestFrom(at) && !slices.ContainsFunc(f.orders.Skips, lists) {
		return false
	}
	f.log.Warn("passing over an entry, as `coppice cluster skip` has ordered", "message", at.Message, "entry", at.Entry)
	return true
}

// checkHold stops a follower that has passed the held message, but has deferred a write of it.
func (f *follower) checkHold() error {
	isHeld := func(d *stored.Deferred) bool { return d.Message == f.orders.Hold.Message }
	if slices.ContainsFunc(f.cursor.Deferred, isHeld) {
		return f.stopAtHold()
	}
	return nil
}

// stopAtHold tells the operator where the cursor is. The follower must commit nothing more while the hold stands.
func (f *follower) stopAtHold() error {
	f.progress.setHold(f.orders.Hold.Token, f.cursor.clone().Cursor)
	return errHeld
}
