package feed

import (
	"cmp"
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

// locate finds where to go on. The stream's last message knows best: the server may have lost
// messages that it acknowledged, and the stored cursor is up to a second old.
func (r *Relay) locate(ctx context.Context, s *stream, t *track) error {
	last, err := s.GetLastMsgForSubject(ctx, SubjectPrefix+t.world)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return r.locateByCursor(ctx, s, t)
	} else if err != nil {
		return err
	}
	at, ok := positionOf(last.Header)
	if !ok { // No relay sent that message.
		at = positionAfter(placeOf(r.cursorOf(t)))
	}
	if r.options.Shared && r.mayBeBehind(t, at, last.Sequence) {
		at.seq = min(at.seq, r.log.Head(t.world).GetSeq())
		r.advance(t, at, s, last.Sequence)
		return errOvertaken
	}
	if at, err = r.inThisLog(t, at); err != nil {
		return logFault{err}
	}
	t.on = s
	t.at = at
	t.last = last.Sequence
	r.advance(t, at, s, last.Sequence)
	return nil
}

// locateByCursor is for a world of which the stream has no message.
func (r *Relay) locateByCursor(ctx context.Context, s *stream, t *track) error {
	now, err := r.js.Stream(ctx, StreamName)
	if err != nil {
		return err
	}
	cursor := r.cursorOf(t)
	if info := now.CachedInfo(); !info.Created.Equal(s.CachedInfo().Created) {
		return errors.New("the stream was made anew")
	} else if cursor.GetStream() != s.id || cursor.Message >= info.State.FirstSeq {
		cursor = nil // Its rows did not age out: they are lost, or were never sent.
	}
	at, err := r.inThisLog(t, positionAfter(placeOf(cursor)))
	if err != nil {
		return logFault{err}
	}
	t.on = s
	t.at = at
	t.last = 0
	r.advance(t, at, s, cursor.GetMessage())
	return nil
}

// mayBeBehind reports whether the stream has rows that this node has yet to apply.
//
// Rows that the log lacks are either those, or lost to a restore. Only a node that has caught up with its cluster can
// tell. Nearly always another node is a little ahead, so that is asked only if the same message is found twice.
func (r *Relay) mayBeBehind(t *track, at position, message uint64) bool {
	head := r.log.Head(t.world)
	marksAgree := at.last.Shared(head) == at.last.Seq
	if marksAgree && at.last.Seq <= head.GetSeq() {
		return false
	}
	if marksAgree && t.doubted != message {
		t.doubted = message
		return true
	}
	return r.CatchUp == nil || !r.CatchUp(t.world)
}

// inThisLog returns a position as it is or, if the log has lost rows before it, the last one that they share.
func (r *Relay) inThisLog(t *track, at position) (position, error) {
	world := t.world
	edition := r.log.Edition(world)
	head := r.log.Head(world)
	place, err := at.last.In(head, r.log.TimeAt)
	err = cmp.Or(edition.Check(), err)
	if err != nil || place.Seq == at.last.Seq {
		return at, err
	}
	back := positionAfter(place)
	// A plain copy of a folder has no mark, but its cursor tells how much of it the feed had.
	if own := placeOf(r.cursorOf(t)); place.Seq == 0 && own.Time != 0 {
		if found, err := own.In(head, r.log.TimeAt); err == nil {
			back = back.movedTo(found.Seq, head)
		}
	}
	r.logger.Warn("the feed holds rows that a restore has lost; it goes on from the first of them, in a higher epoch",
		"world", world, "from", back.seq+1, "through", at.last.Seq)
	return back, nil
}
