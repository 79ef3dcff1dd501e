package cluster

import (
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/internal/wire/stored"
)

// cursor is how far a store has followed its stream.
type cursor struct {
	*stored.Cursor
	// semantics is the version of the rules that is in force there.
	semantics byte
}

// versionedCursor and a version begin a stored cursor that is past a marker. No protobuf message begins with that byte,
// so version 1 can't read such a cursor. If it could, it would go on behind the marker, and give receipts for writes
// that all other nodes pass over.
const versionedCursor = 0

func (c *cursor) clone() *cursor {
	return &cursor{Cursor: proto.CloneOf(c.Cursor), semantics: c.semantics}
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
	f.moveTo(cursor, marks, true)
	return nil
}

// storeCursor commits a cursor that only barriers have moved, so that the stream can be trimmed past them.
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
	f.moveTo(f.cursor, nil, true)
	return nil
}

// moveTo sets the cursor, and shows that to the other goroutines. marks are those of the messages that it has passed,
// and durable says whether the cursor is on disk.
func (f *follower) moveTo(cursor *cursor, marks []mark, durable bool) {
	f.cursor = cursor
	f.progress.advance(cursor, marks, durable)
}
