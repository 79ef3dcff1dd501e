package cluster

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

var errStreamGone = errors.New("the stream is gone")

// followStream reads and applies messages, and returns only with an error. It begins at the stored cursor rather than
// the one in memory, since a commit that failed may be on disk all the same.
func (f *follower) followStream(ctx context.Context) error {
	f.backlog.abandon()
	f.backlog = newBacklog(f.service.Sequencer, f.node.queueBytes())
	if err := f.loadCursor(); err != nil {
		return err
	}
	announcements, err := f.node.conn.SubscribeSync(f.subject("ordered"))
	if err != nil {
		return err
	}
	defer announcements.Unsubscribe() //nolint:errcheck // It fails only on a connection that is closed.
	// What is dropped past this limit is fetched later.
	if err := announcements.SetPendingLimits(nats.DefaultSubPendingMsgsLimit, f.node.queueBytes()); err != nil {
		return err
	}
	if err := f.checkIdentity(ctx); err != nil {
		return err
	}

	if next := f.cursor.settled() + 1; next != f.begunAt {
		f.begunAt = next
		f.log.Info("following", "next", next)
	}

	r := &reader{conn: f.node.conn, stream: streamName(f.partition), announcements: announcements}
	r.domain = f.node.options.Domain
	if err := f.resume(ctx, r); err != nil {
		return err
	}
	return f.keepUp(ctx, r)
}

// keepUp applies the messages after the cursor as they come, and returns only with an error.
func (f *follower) keepUp(ctx context.Context, r *reader) (err error) {
	// behind is set while the stream probably has more than will be announced, so that waiting would waste time.
	behind := true
	maintained := time.Now()
	stride := 1
	for {
		var messages []message
		if !behind {
			listening, stop := f.backlog.untilATurnEnds(ctx)
			messages = r.announced(listening, f.cursor.Seq)
			stop()
		}
		if len(messages) == 0 {
			// A slow turn may have ended.
			if err := f.apply(nil); err != nil {
				return err
			}
			messages, err = f.fetchNext(ctx, r)
			if err != nil {
				return f.leave(err)
			}
			behind = len(messages) > 1 && r.idle()
		}
		stride, err = f.applyInStrides(messages, stride)
		if err != nil {
			return err
		}
		if time.Since(maintained) > reportEvery {
			maintained = time.Now()
			if err := f.maintain(ctx); err != nil {
				return f.leave(err)
			}
		}
		if err := ctx.Err(); err != nil {
			return f.leave(err)
		}
	}
}

// leave commits the deferred writes, and returns the reason to stop following. The stream may be lost, and a later start
// could then not read them again.
func (f *follower) leave(reason error) error {
	if errors.Is(reason, errHeld) {
		return reason
	}
	a := applier{follower: f}
	return errors.Join(reason, a.settle())
}

// applyInStrides applies stride messages, then twice as many, and so on, and returns the next stride.
//
// Each start and each retry begins with a stride of one. So if a message kills or stalls the follower, every attempt at
// least halves the way to it, until it is the first. The log and the error then name it.
func (f *follower) applyInStrides(messages []message, stride int) (int, error) {
	for len(messages) > 0 {
		some := messages[:min(stride, len(messages))]
		messages = messages[len(some):]
		if err := f.apply(some); err != nil {
			return 0, fmt.Errorf("%s: %w", nameOf(some), err)
		}
		if stride < readMessages {
			stride *= 2
			if err := f.storeCursor(); err != nil {
				return 0, err
			}
		}
	}
	return stride, nil
}

func nameOf(messages []message) string {
	if len(messages) == 1 {
		return fmt.Sprint("message ", messages[0].seq)
	}
	return fmt.Sprintf("messages %d to %d", messages[0].seq, messages[len(messages)-1].seq)
}

// fetchNext asks a replica for the messages after the cursor. It asks for the cursor's own message too, whose hash
// shows that the stream is still the one that was followed.
func (f *follower) fetchNext(ctx context.Context, r *reader) ([]message, error) {
	applied := f.cursor.Seq
	messages, _ := r.fetch(ctx, max(applied, 1), readMessages) // A failure only means asking again.
	if len(messages) == 0 {
		return nil, nil
	}
	first := messages[0]
	switch first.seq {
	case applied:
		hash := sha256.Sum256(first.data)
		if !bytes.Equal(hash[:], f.cursor.Hash) {
			return nil, f.anotherMessageAt(applied)
		}
		return messages[1:], nil
	case applied + 1:
		return messages, nil
	default:
		return nil, lastingHalt("the stream %s has a hole: this node needs message %d, and the next there is %d",
			r.stream, applied+1, first.seq)
	}
}

// maintain stores the cursor and, if nothing has come for a while, checks that the stream is still there.
// It also looks while a write stays deferred, since an operator may want to skip one that never ends.
func (f *follower) maintain(ctx context.Context) error {
	if err := f.storeCursor(); err != nil {
		return err
	}
	// Under load some write is often deferred, but not the same one as a moment ago.
	isStuck := f.cursor.firstDeferred() != 0 && f.cursor.firstDeferred() == f.wasDeferred
	f.wasDeferred = f.cursor.firstDeferred()
	if !f.progress.isQuiet() && !isStuck {
		return nil
	}
	err := f.checkIdentity(ctx)
	_, mustHalt := errors.AsType[halt](err)
	if mustHalt || errors.Is(err, errStreamGone) {
		return err
	}
	// A stream that is choosing a leader can't be asked, which is no reason to stop serving.
	return f.checkHold()
}

// checkIdentity checks that the stream is the one that the cursor is in, and that it still has the next message.
// A new cursor adopts the stream that it finds. The operator's orders come with the same answer.
func (f *follower) checkIdentity(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lookEvery)
	defer cancel()
	name := streamName(f.partition)
	stream, err := f.node.js.Stream(ctx, name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return fmt.Errorf("%s: %w", name, errStreamGone)
	}
	if err != nil {
		return fmt.Errorf("the stream %s doesn't answer: %w", name, err)
	}

	info := stream.CachedInfo()
	id := info.Config.Metadata[idKey]
	if f.cursor.Stream != "" && f.cursor.Stream != id {
		return lastingHalt("the stream %s was %s, and what it ordered since is unknown; %s",
			name, madeAnew, f.progress.extent())
	}
	if next := f.cursor.settled() + 1; info.State.FirstSeq > next {
		return lastingHalt("the stream %s has a hole: this node needs message %d, which is gone", name, next)
	}
	f.cursor.Stream = id
	orders, err := ordersOf(info.Config)
	if err != nil {
		return err
	}
	f.orders = orders
	return nil
}
