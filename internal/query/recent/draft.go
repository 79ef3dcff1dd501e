package recent

import (
	"time"

	"github.com/coppice/coppice/internal/wire/stored"
)

// Draft gathers the records of one turn. No reader sees it before it is published, so it is abandoned by dropping it.
type Draft struct {
	log   *Log
	world string
	// isKept is false if nobody would read the records, or they have outgrown a tail.
	isKept bool
	commit commit
}

// NewDraft opens the draft of a world's turn.
func (l *Log) NewDraft(world string) Draft {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Draft{log: l, world: world, isKept: l.keepsAll || l.watched[world] != nil}
}

// Add takes in the turn's next record, with its canonical bytes. It keeps neither.
func (d *Draft) Add(record *stored.Record, encoded []byte) {
	if !d.isKept {
		return
	}
	kept := newRecord(record, encoded)
	d.commit.records = append(d.commit.records, kept)
	d.commit.bytes += kept.size()
	if d.commit.bytes > tailBytes {
		d.isKept = false
		d.commit = commit{}
	}
}

// Publish hands the records on. It must come once they are on disk, and before the world's next commit.
func (d *Draft) Publish() {
	l := d.log
	if len(d.commit.records) == 0 {
		l.Refresh(d.world)
		return
	}
	d.commit.at = time.Now()
	edition := l.store.Edition(d.world)
	tail, _ := l.tails.Get(edition)
	tail = tail.with(d.commit)
	l.tails.Put(edition, tail, int64(tail.bytes))

	l.mu.Lock()
	defer l.mu.Unlock()
	if ws := l.watched[d.world]; ws != nil {
		ws.tell(d.commit.records, l.store.Head(d.world))
	}
}
