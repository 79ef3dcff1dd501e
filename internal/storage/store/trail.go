package store

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/wire/stored"
)

const (
	// spanBytes of an outcome's key are its batch id's time, to a quarter of a second. A trail notes those, so it
	// grows with time and not with the rate of batches, and an id from a wrong clock costs no more than another.
	spanBytes = 5
	// maxNoted spans and blobs take some 16 MiB. Past that a trail forgets them, and the next piece searches.
	maxNoted = 1 << 17
)

// Trail notes what each commit changes, so that an incremental backup costs by that, and not by the store's size.
//
// Commits add to pending. [Trail.Cut] moves that to taken, between two commits, and the piece holds all of taken. Only
// [Trail.Shipped] empties it, so what a lost piece had is in the next one too.
//
// It is only in memory. Where it can't know all, after a start or a commit that failed, one piece searches the store.
type Trail struct {
	store *Store
	// patience is how long the freeing of trimmed history waits for that history to be shipped.
	patience time.Duration

	// mu comes after the writer's lock.
	mu             sync.Mutex
	pending, taken changes
	// mark is where the last shipped piece ends, and cutMark where the last cut does.
	mark, cutMark string
	// cuts counts them, and shippedCuts is that count as of the last one shipped.
	cuts, shippedCuts int
	cutIsOpen         bool
	shipped           signal
}

// changes is what some commits have changed. Its worlds are bounded as the catalog's are.
type changes struct {
	hasAny bool
	// isPartial says that there may be more than the sets have.
	isPartial bool
	heads     map[string]*stored.Head
	// bases and feeds hold worlds, blobs holds keys, and spans the beginnings of keys.
	bases, feeds, blobs, spans map[string]bool
}

func newChanges() changes {
	return changes{
		heads: map[string]*stored.Head{},
		bases: map[string]bool{},
		feeds: map[string]bool{},
		blobs: map[string]bool{},
		spans: map[string]bool{},
	}
}

func (c *changes) add(later changes) {
	c.hasAny = c.hasAny || later.hasAny
	c.isPartial = c.isPartial || later.isPartial
	maps.Copy(c.heads, later.heads)
	maps.Copy(c.bases, later.bases)
	maps.Copy(c.feeds, later.feeds)
	maps.Copy(c.blobs, later.blobs)
	maps.Copy(c.spans, later.spans)
	c.bound()
}

func (c *changes) bound() {
	if len(c.blobs)+len(c.spans) > maxNoted {
		c.isPartial = true
		c.blobs = map[string]bool{}
		c.spans = map[string]bool{}
	}
}

// NewTrail replaces the store's earlier trail. It goes on from a backup's mark or, if that is empty, from now.
func (s *Store) NewTrail(mark string, patience time.Duration) *Trail {
	t := &Trail{store: s, patience: patience, mark: mark, pending: newChanges(), taken: newChanges()}
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	if mark == "" {
		t.mark = markAt(s.id, s.writer.lastBlock)
	}
	if mark != "" || s.writer.suspect.Load() {
		t.lose()
	}
	s.trail.Store(t)
	return t
}

// Mark returns where the next piece begins.
func (t *Trail) Mark() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.mark
}

// HasChanges reports whether a piece would hold anything.
func (t *Trail) HasChanges() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pending.hasAny || t.taken.hasAny
}

// Shipped says that the piece of the last cut is safe.
func (t *Trail) Shipped() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.taken = newChanges()
	t.mark = t.cutMark
	t.shippedCuts = t.cuts
	t.shipped.fire()
}

// take needs the writer's lock. The result stays as it is until the next call.
func (t *Trail) take(mark string) changes {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.taken.hasAny {
		t.taken.add(t.pending)
	} else {
		t.taken = t.pending
	}
	t.pending = newChanges()
	t.cutMark = mark
	t.cuts++
	t.cutIsOpen = true
	return t.taken
}

func (t *Trail) closeCut() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cutIsOpen = false
}

// The store calls the methods below whether or not it has a trail, so they take nil.

// noteCommit must come before the catalog shows the commit.
func (t *Trail) noteCommit(runs []*Run, c *commit) {
	// A cluster's cursor moves while nothing is written, and is worth no piece.
	if t == nil || !slices.ContainsFunc(runs, func(r *Run) bool { return !r.Empty() }) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	noted := &t.pending
	noted.hasAny = true
	for _, b := range c.blocks {
		for _, segment := range b.directory.Segments {
			noted.heads[segment.Head.World] = segment.Head
		}
	}
	for world := range c.bases {
		noted.bases[world] = true
	}
	var span string
	for _, o := range c.outcomes {
		if o.key[:spanBytes] != span {
			span = o.key[:spanBytes]
			noted.spans[span] = true
		}
	}
	for _, blob := range c.blobs {
		noted.blobs[string(BlobID{Hash: design.HashOf(blob.Data), Kind: blob.Kind}.key())] = true
	}
	for _, change := range c.marks {
		noted.blobs[string(change.Blob)] = true
	}
	noted.bound()
}

func (t *Trail) noteFeed(cursors map[string]*stored.FeedCursor) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for world := range cursors {
		t.pending.hasAny = true
		t.pending.feeds[world] = true
	}
}

// lose says that the file may have changes that the trail lacks.
func (t *Trail) lose() {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pending.hasAny = true
	t.pending.isPartial = true
}

// awaitBases gives the next piece time to take the last events of a trimmed or deleted world, before they are freed.
// A restore to the moment before a deletion needs those.
func (t *Trail) awaitBases(ctx context.Context) {
	if t == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, t.patience)
	defer cancel()
	t.mu.Lock()
	defer t.mu.Unlock()
	needed := 0
	switch {
	case len(t.pending.bases) > 0:
		needed = t.cuts + 1
	case len(t.taken.bases) > 0:
		needed = t.cuts
	}
	for t.shippedCuts < needed && ctx.Err() == nil {
		shipped := t.shipped.wait()
		t.mu.Unlock()
		select {
		case <-shipped:
		case <-ctx.Done():
		}
		t.mu.Lock()
	}
}

// readsReplacedHistory reports whether a piece is being read that was cut before some world got its present base.
// A piece that is cut later has that base, and so can be read while the history behind it is freed.
func (t *Trail) readsReplacedHistory() bool {
	if t == nil {
		return false
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.cutIsOpen && (len(t.pending.bases) > 0 || t.pending.isPartial)
}
