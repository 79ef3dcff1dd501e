package cluster

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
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

// skip has the followers pass over the messages From to Through, but for the first Kept entries of From.
type skip struct {
	From    uint64 `json:"from"`
	Through uint64 `json:"through"`
	Kept    uint32 `json:"kept,omitempty"`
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

// entriesKept reports whether a message is to be skipped and, if so, how many of its entries are applied all the same.
func (o orders) entriesKept(seq uint64) (kept int, skipped bool) {
	for _, s := range o.Skips {
		if seq == s.From {
			return int(s.Kept), true
		}
		if seq > s.From && seq <= s.Through {
			return 0, true
		}
	}
	return 0, false
}
