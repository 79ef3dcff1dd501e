package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// lookEvery is how long a follower hears nothing before it asks: the notice of the last message may be lost.
	lookEvery = 500 * time.Millisecond
	// A follower takes so much at once, which then shares a commit.
	readMessages = 1024
	readBytes    = 8 << 20
)

// message is one of a stream's, by its number there.
type message struct {
	seq  uint64
	data []byte
}

// reader gets a stream's messages as its leader announces them, or by asking any replica.
type reader struct {
	conn   *nats.Conn
	stream string
	live   *nats.Subscription
}

func messageOf(msg *nats.Msg) message {
	seq, _ := strconv.ParseUint(msg.Header.Get("Nats-Sequence"), 10, 64)
	return message{seq, msg.Data}
}

// announced returns the messages that follow seq without a gap. If it finds none, the caller has to fetch.
func (r *reader) announced(ctx context.Context, seq uint64) (run []message) {
	waiting, cancel := context.WithTimeout(ctx, lookEvery)
	defer cancel()
	for size := 0; size < readBytes && len(run) < readMessages; {
		if len(run) > 0 && r.idle() {
			break
		}
		msg, err := r.live.NextMsgWithContext(waiting)
		if err != nil {
			break
		}
		if m := messageOf(msg); m.seq == seq+1 {
			run, seq, size = append(run, m), m.seq, size+len(m.data)
		} else if m.seq > seq {
			break
		}
	}
	return run
}

// idle reports whether no announcement waits. One that does tells at once whether there is more to fetch.
func (r *reader) idle() bool {
	pending, _, _ := r.live.Pending()
	return pending == 0
}

// fetch returns some messages from seq on, as one replica has them. That leaves out any that are gone.
func (r *reader) fetch(ctx context.Context, seq uint64) (run []message, err error) {
	ctx, cancel := context.WithTimeout(ctx, ackTimeout)
	defer cancel()
	answers, err := r.conn.SubscribeSync(r.conn.NewInbox())
	if err != nil {
		return nil, err
	}
	defer answers.Unsubscribe() //nolint:errcheck // It fails only on a connection that is closed.
	request, err := json.Marshal(struct {
		Seq      uint64 `json:"seq"`
		Batch    int    `json:"batch"`
		MaxBytes int    `json:"max_bytes"`
	}{seq, readMessages, readBytes})
	err = errors.Join(err, r.conn.PublishRequest("$JS.API.DIRECT.GET."+r.stream, answers.Subject, request))
	for err == nil {
		var msg *nats.Msg
		if msg, err = answers.NextMsgWithContext(ctx); err == nil && msg.Header.Get("Status") != "" {
			break // That is the end, or there is nothing.
		} else if err == nil {
			run = append(run, messageOf(msg))
		}
	}
	// Only the first may follow a gap, which the caller sees. A later gap could be an answer that was dropped.
	for i := range run {
		if run[i].seq != run[0].seq+uint64(i) {
			return run[:i], nil
		}
	}
	if len(run) > 0 {
		return run, nil
	}
	return nil, err
}
