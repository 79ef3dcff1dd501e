package cluster

import (
	"context"
	"encoding/json"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/internal/wire/streams"
)

const (
	// lookEvery is how long a follower hears nothing before it asks, since the last announcement may have been lost.
	lookEvery = 500 * time.Millisecond
	// A follower reads at most so much at once, which then shares a commit.
	readMessages = 1024
	readBytes    = 8 << 20
)

// message is one of a stream's messages, with its number there.
type message struct {
	seq  uint64
	data []byte
}

func messageOf(msg *nats.Msg) message {
	seq, _ := strconv.ParseUint(msg.Header.Get("Nats-Sequence"), 10, 64)
	return message{seq: seq, data: msg.Data}
}

// reader gets a stream's messages in two ways. The fast path is to listen: the stream's leader announces each message,
// whole, as it commits. But an announcement is sent only once and may be lost, so the reader can also fetch messages by
// number from any replica. Either way it returns only consecutive messages.
type reader struct {
	conn          *nats.Conn
	stream        string
	domain        string
	announcements *nats.Subscription
}

// announced waits a while for the message after seq, and returns it with those that have already come behind it.
// If it returns none, the caller has to fetch.
func (r *reader) announced(ctx context.Context, seq uint64) []message {
	ctx, cancel := context.WithTimeout(ctx, lookEvery)
	defer cancel()
	var messages []message
	size := 0
	for size < readBytes && len(messages) < readMessages {
		if len(messages) > 0 && r.idle() {
			break
		}
		msg, err := r.announcements.NextMsgWithContext(ctx)
		if err != nil {
			break
		}
		m := messageOf(msg)
		if m.seq <= seq {
			continue // It has been fetched already.
		}
		if m.seq > seq+1 {
			break // An announcement was lost.
		}
		messages = append(messages, m)
		seq = m.seq
		size += len(m.data)
	}
	return messages
}

// idle reports whether no announcement waits. One that does tells at once whether there is more to fetch.
func (r *reader) idle() bool {
	pending, _, _ := r.announcements.Pending()
	return pending == 0
}

// directGet is JetStream's request for a batch of messages from any replica.
type directGet struct {
	Seq      uint64 `json:"seq"`
	Batch    int    `json:"batch"`
	MaxBytes int    `json:"max_bytes"`
}

// fetch returns up to count messages from seq on, as one replica has them. If the message at seq is gone, they begin
// later. It fails only if it has none.
func (r *reader) fetch(ctx context.Context, seq uint64, count int) ([]message, error) {
	ctx, cancel := context.WithTimeout(ctx, ackTimeout)
	defer cancel()
	answers, err := r.conn.SubscribeSync(r.conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer answers.Unsubscribe() //nolint:errcheck // It fails only on a connection that is closed.
	request, err := json.Marshal(directGet{Seq: seq, Batch: count, MaxBytes: readBytes})
	if err != nil {
		return nil, err
	}
	if err := r.conn.PublishRequest(streams.APIPrefix(r.domain)+"DIRECT.GET."+r.stream, answers.Subject, request); err != nil {
		return nil, err
	}

	var messages []message
	for {
		msg, err := answers.NextMsgWithContext(ctx)
		if err != nil && len(messages) == 0 {
			return nil, err
		}
		// An answer with a status ends the batch, or says that there is nothing.
		if err != nil || msg.Header.Get("Status") != "" {
			return consecutive(messages), nil
		}
		messages = append(messages, messageOf(msg))
	}
}

// consecutive cuts messages at their first gap. That may be only an answer that was dropped. If it is a real hole, the
// next fetch meets it right after the cursor, where the caller looks for one.
func consecutive(messages []message) []message {
	for i, m := range messages {
		if m.seq != messages[0].seq+uint64(i) {
			return messages[:i]
		}
	}
	return messages
}
