package cluster

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coppice/coppice/internal/wire/stored"
)

// cursor is how far a store has followed its stream.
type cursor struct {
	*stored.Cursor
	// semantics is the version of the rules that is in force there.
	semantics byte
}

// place is where an entry is in its stream.
type place struct {
	Message uint64 `json:"message"`
	Entry   uint32 `json:"entry"`
}

func placeOf(d *stored.Deferred) place { return place{Message: d.Message, Entry: d.Entry} }

func (p place) compare(to place) int {
	return cmp.Or(cmp.Compare(p.Message, to.Message), cmp.Compare(p.Entry, to.Entry))
}

// deferredHashBytes of a message's hash tell it from another that has taken its number.
const deferredHashBytes = 8

// nextPlace returns the first entry that a cursor has not passed.
func nextPlace(c *stored.Cursor) place { return place{Message: c.Seq + 1, Entry: c.Entries} }

// hasApplied reports whether a cursor has passed an entry without deferring it.
func hasApplied(c *stored.Cursor, at place) bool {
	_, isDeferred := slices.BinarySearchFunc(c.Deferred, at, func(d *stored.Deferred, at place) int {
		return placeOf(d).compare(at)
	})
	return !isDeferred && at.compare(nextPlace(c)) < 0
}

// firstDeferred returns the first message of which a write is deferred, or 0.
func (c *cursor) firstDeferred() uint64 {
	if len(c.Deferred) == 0 {
		return 0
	}
	return c.Deferred[0].Message
}

// settled returns the message up to which every write is applied.
func (c *cursor) settled() uint64 { return settledOf(c.Seq, c.firstDeferred()) }

func settledOf(passed, firstDeferred uint64) uint64 {
	if firstDeferred == 0 {
		return passed
	}
	return min(passed, firstDeferred-1)
}

// versionedCursor and a version begin a stored cursor that is past a marker. No protobuf message begins with that byte,
// so version 1 can't read such a cursor. If it could, it would go on behind the marker, and give receipts for writes
// that all other nodes pass over.
const versionedCursor = 0

// clone shares the elements of the deferred list, which never change.
func (c *cursor) clone() *cursor {
	return &cursor{semantics: c.semantics, Cursor: &stored.Cursor{
		Stream:   c.Stream,
		Seq:      c.Seq,
		Hash:     c.Hash,
		Entries:  c.Entries,
		Digest:   slices.Clone(c.Digest),
		Deferred: slices.Clone(c.Deferred),
	}}
}

func (c *cursor) encode() ([]byte, error) {
	encoded, err := c.MarshalVT()
	if err != nil || c.semantics == firstSemantics {
		return encoded, err
	}
	return append([]byte{versionedCursor, c.semantics}, encoded...), nil
}

func decodeCursor(encoded []byte) (*cursor, error) {
	c := &cursor{Cursor: new(stored.Cursor), semantics: firstSemantics}
	if len(encoded) >= 2 && encoded[0] == versionedCursor {
		c.semantics = encoded[1]
		encoded = encoded[2:]
	}
	if c.semantics > semantics {
		return nil, halt{error: fmt.Errorf("this partition's folder %s; upgrade this node", fromLaterVersion)}
	}
	return c, c.UnmarshalVT(encoded)
}

// loadCursor takes the follower to the cursor that its store has.
func (f *follower) loadCursor() error {
	data := f.service.Store
	if err := data.Recover(); err != nil {
		return err
	}
	encoded, err := data.Cursor()
	if err != nil {
		return err
	}
	cursor, err := decodeCursor(encoded)
	if err != nil {
		return err
	}
	if encoded == nil {
		// The store has never followed. The digest begins with the worlds that it was restored with, if any.
		cursor.Digest = make([]byte, digestBytes)
		for _, head := range data.Heads() {
			cursor.Digest = digestAfter(cursor.Digest, head.World, head.Chain)
		}
	}

	// Digests are compared only at the end of a message, since every follower passes those.
	var marks []mark
	if cursor.Entries == 0 {
		marks = []mark{markOf(cursor.Seq, cursor.Digest)}
	}
	f.progress.forgetUnsettledMarks()
	f.moveTo(move{to: cursor, marks: marks, durable: true})
	return nil
}

// storeCursor commits a cursor that has moved only in memory, so that the stream can be trimmed up to it.
func (f *follower) storeCursor() error {
	if f.progress.isDurable() {
		return nil
	}
	encoded, err := f.cursor.encode()
	if err != nil {
		return err
	}
	if err := f.service.Store.CommitAt(nil, encoded); err != nil {
		return err
	}
	f.moveTo(move{to: f.cursor, durable: true})
	return nil
}

// moveTo sets the cursor, and shows that to the other goroutines.
func (f *follower) moveTo(m move) {
	f.cursor = m.to
	f.progress.advance(m)
}
