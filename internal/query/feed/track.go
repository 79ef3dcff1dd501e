package feed

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/internal/wire/stored"
)

// track is one world's way into the feed.
type track struct {
	world string
	// turn is held while the world is being relayed, and guards at and on.
	turn sync.Mutex
	at   position
	// on is the stream that at and last were checked against, or nil.
	on *stream
	// last is the stream's number for the world's last message, or 0 if it has none.
	last uint64
	// doubted is the number of the last message that was found to be ahead of this log.
	doubted uint64

	// The relay's lock guards these. cursor is replaced rather than changed.
	cursor    *stored.FeedCursor
	queued    bool
	notBefore time.Time
}

// errOvertaken says that another node is relaying the world.
var errOvertaken = errors.New("another node has sent these rows")

// relay sends a world's next message, and reports whether that was the last for now.
func (r *Relay) relay(ctx context.Context, s *stream, t *track) (done bool, err error) {
	t.turn.Lock()
	defer t.turn.Unlock()
	if t.on != s {
		if err := r.locate(ctx, s, t); err != nil {
			return false, err
		}
	}
	return r.send(ctx, s, t)
}

// send names the world's last message in the next, so that the stream refuses anything out of order.
func (r *Relay) send(ctx context.Context, s *stream, t *track) (done bool, err error) {
	edition := r.log.Edition(t.world)
	head := r.log.Head(t.world)
	if t.at.last.Shared(head) < t.at.last.Seq { // The world has been restored while the service ran.
		t.on = nil
		return false, nil
	}
	if t.at.seq < head.GetBase() { // Only a deletion, or a trim from before this stream, gets ahead of the feed.
		t.at = t.at.movedTo(head.Base, head)
		r.advance(t, t.at, s, t.last)
	}
	through := head.GetSeq()
	if t.at.seq >= through {
		return true, nil
	}
	msg, to, err := nextMessage(r.log, head, t.at)
	if err := cmp.Or(edition.Check(), err); err != nil {
		return false, logFault{err}
	}
	t.on = nil
	// The stream may store the message whatever becomes of ctx, and only its answer can move the cursor.
	ack, err := r.js.PublishMsg(context.WithoutCancel(ctx), msg, jetstream.WithExpectStream(StreamName), jetstream.WithExpectLastSequencePerSubject(t.last), jetstream.WithRetryAttempts(0))
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && isOutOfOrder(refusal) {
		return false, errOvertaken
	} else if err != nil {
		return false, err
	}
	t.on, t.at, t.last = s, to, ack.Sequence
	r.advance(t, to, s, ack.Sequence)
	return to.seq >= through, nil
}

func isOutOfOrder(refusal *jetstream.APIError) bool {
	const whileAnotherIsInFlight = 10164
	return refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || refusal.ErrorCode == whileAnotherIsInFlight
}

// logFault is an error of one world's log, which is no reason to doubt the stream.
type logFault struct{ error }

func (f logFault) Unwrap() error { return f.error }

// Refill has the feed go on from an earlier seq of a world. It returns once the first
// message is in the stream, which is what carries the refill through a restart.
func (r *Relay) Refill(ctx context.Context, world string, after uint64) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	s := r.stream.Load()
	if s == nil {
		return errors.New("it can't be reached")
	}
	defer r.note(world)
	t := r.trackOf(world)
	t.turn.Lock()
	defer t.turn.Unlock()
	if err := r.locate(ctx, s, t); err != nil {
		return err
	}
	if after > t.at.seq { // The feed has yet to come there, and must skip nothing.
		return nil
	}
	t.at = t.at.movedTo(after, r.log.Head(world))
	_, err := r.send(ctx, s, t)
	return err
}
