package feed

import (
	"context"
	"errors"
	"iter"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/internal/storage/store"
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

// send is relay for a track that is located, and whose turn the caller has.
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
	if t.at.seq >= head.GetSeq() {
		return true, nil
	}
	err = compose(head, t.at, r.records(edition, t.at.seq, head), func(msg *nats.Msg, to position) error {
		if err := edition.Check(); err != nil {
			return logFault{err}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return r.publish(ctx, s, t, msg, to)
	})
	if _, ofLog := errors.AsType[logFault](err); ofLog && edition.Check() != nil {
		return false, logFault{edition.Check()}
	}
	return err == nil && t.at.seq >= head.Seq, err
}

// records yields a world's records after a seq and through a head. Only a relay that is behind reads them from the disk.
func (r *Relay) records(edition store.Edition, after uint64, head *stored.Head) iter.Seq2[*stored.Record, error] {
	if r.Recent != nil {
		if tail, ok := r.Recent.Tail(edition, after, head); ok {
			return tail.Records(after, head.Seq)
		}
	}
	return r.log.Scan(head.World, after+1, head.Seq)
}

// publish names the world's last message in the next, so that the stream refuses anything out of order.
func (r *Relay) publish(ctx context.Context, s *stream, t *track, msg *nats.Msg, to position) error {
	t.on = nil
	// The stream may store the message whatever becomes of ctx, and only its answer can move the cursor.
	ack, err := r.js.PublishMsg(context.WithoutCancel(ctx), msg,
		jetstream.WithExpectStream(StreamName), jetstream.WithExpectLastSequencePerSubject(t.last), jetstream.WithRetryAttempts(0))
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok && isOutOfOrder(refusal) {
		return errOvertaken
	} else if err != nil {
		return err
	}
	t.on = s
	t.at = to
	t.last = ack.Sequence
	r.advance(t, to, s, ack.Sequence)
	return nil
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
