package feed

import (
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
	head := r.log.Head(t.world)
	if t.at.seq < head.GetBase() { // Only a deletion, or a trim from before this stream, gets ahead of the feed.
		t.at = position{seq: head.Base}
		r.advance(t, &stored.FeedCursor{Seq: head.Base, Stream: s.id, Message: t.last})
	}
	through := head.GetSeq()
	if t.at.seq >= through {
		return true, nil
	}
	msg, to, err := nextMessage(r.log, t.world, t.at, through)
	if err != nil {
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
	r.advance(t, &stored.FeedCursor{Seq: to.seq, Stream: s.id, Message: ack.Sequence})
	return to.seq >= through, nil
}

func isOutOfOrder(refusal *jetstream.APIError) bool {
	const whileAnotherIsInFlight = 10164
	return refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence || refusal.ErrorCode == whileAnotherIsInFlight
}

// locate finds where to go on. The stream's last message knows best: the server may have lost
// messages that it acknowledged, and the stored cursor is up to a second old.
func (r *Relay) locate(ctx context.Context, s *stream, t *track) error {
	cursor, head := r.cursorOf(t), r.log.Head(t.world).GetSeq()
	last, err := s.GetLastMsgForSubject(ctx, SubjectPrefix+t.world)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		now, err := r.js.Stream(ctx, StreamName)
		if err != nil {
			return err
		}
		if info := now.CachedInfo(); !info.Created.Equal(s.CachedInfo().Created) {
			return errors.New("the stream was made anew")
		} else if cursor.GetStream() != s.id || cursor.Message >= info.State.FirstSeq {
			cursor = nil // Its rows did not age out: they are lost, or were never sent.
		}
		t.on, t.at, t.last = s, position{seq: min(cursor.GetSeq(), head)}, 0
		r.advance(t, &stored.FeedCursor{Seq: t.at.seq, Stream: s.id, Message: cursor.GetMessage()})
		return nil
	} else if err != nil {
		return err
	}
	at, ok := positionOf(last.Header)
	if ok && at.lastSeq() > head && r.options.Shared {
		r.advance(t, &stored.FeedCursor{Seq: head, Stream: s.id, Message: last.Sequence})
		return errOvertaken
	}
	if ok, err = r.isOurs(t.world, at); err != nil {
		return logFault{err}
	} else if !ok {
		at = position{seq: min(cursor.GetSeq(), head)}
		r.logger.Warn("the feed holds rows that this log doesn't, as after a restore; later rows will reuse their seqs", "world", t.world, "after", at.seq)
	}
	t.on, t.at, t.last = s, at, last.Sequence
	r.advance(t, &stored.FeedCursor{Seq: at.seq, Stream: s.id, Message: last.Sequence})
	return nil
}

// isOurs reports whether the log has the row before a position.
func (r *Relay) isOurs(world string, at position) (bool, error) {
	if at.time != 0 && at.lastSeq() <= r.log.Head(world).GetBase() {
		return true, nil
	}
	for record, err := range r.log.Records(world, at.lastSeq(), at.lastSeq()) {
		return record.GetTime() == at.time, err
	}
	return false, nil
}

// logFault is an error of one world's log, which is no reason to doubt the stream.
type logFault struct{ error }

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
	t.at = position{seq: after}
	_, err := r.send(ctx, s, t)
	return err
}
