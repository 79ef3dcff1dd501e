package feed

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/internal/wire/lineage"
	"github.com/coppice/coppice/internal/wire/stored"
)

func (r *Relay) cursorOf(t *track) *stored.FeedCursor {
	r.mu.Lock()
	defer r.mu.Unlock()
	return t.cursor
}

// placeOf returns where a cursor stands. One whose lineage can't be read only causes repeats.
func placeOf(cursor *stored.FeedCursor) lineage.Place {
	place, _ := lineage.Parse(cursor.GetLineage(), cursor.GetSeq())
	return place
}

// advance notes that a stream has a world's rows up to a position, the last of them in some message.
func (r *Relay) advance(t *track, at position, s *stream, message uint64) {
	to := &stored.FeedCursor{Seq: at.seq, Lineage: at.last.Token(), Stream: s.id, Message: message}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !proto.Equal(t.cursor, to) {
		t.cursor, r.unstored[t.world] = to, to
	}
}

func (r *Relay) storeCursors() {
	r.mu.Lock()
	cursors := r.unstored
	r.unstored = map[string]*stored.FeedCursor{}
	r.mu.Unlock()
	if len(cursors) == 0 {
		return
	}
	if err := r.log.PutFeedCursors(cursors); err != nil {
		r.logger.Warn("cannot store the feed's cursors; some rows may be sent twice", "cause", err)
	}
}

// Relayed returns the seq through which a world is in the feed. What a restore has lost doesn't count.
func (r *Relay) Relayed(world string) uint64 {
	return placeOf(r.cursorOf(r.trackOf(world))).Shared(r.log.Head(world))
}

// Lag counts the committed events that are not in the feed yet.
func (r *Relay) Lag() (lag uint64) {
	for _, head := range r.log.Heads() {
		lag += head.Seq - min(r.Relayed(head.World), head.Seq)
	}
	return lag
}
