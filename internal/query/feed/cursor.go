package feed

import "github.com/coppice/coppice/internal/wire/stored"

func (r *Relay) cursorOf(t *track) *stored.FeedCursor {
	r.mu.Lock()
	defer r.mu.Unlock()
	return t.cursor
}

func (r *Relay) advance(t *track, to *stored.FeedCursor) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if from := t.cursor; from.GetSeq() != to.Seq || from.GetMessage() != to.Message || from.GetStream() != to.Stream {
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

// Relayed returns the seq through which a world is in the feed.
func (r *Relay) Relayed(world string) uint64 { return r.cursorOf(r.trackOf(world)).GetSeq() }

// Lag counts the committed events that are not in the feed yet.
func (r *Relay) Lag() (lag uint64) {
	for _, head := range r.log.Heads() {
		lag += head.Seq - min(r.Relayed(head.World), head.Seq)
	}
	return lag
}
