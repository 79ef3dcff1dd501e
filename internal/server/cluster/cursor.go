package cluster

import "github.com/coppice/coppice/internal/wire/stored"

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
	cursor := new(stored.Cursor)
	if err := cursor.UnmarshalVT(encoded); err != nil {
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
	encoded, err := f.cursor.MarshalVT()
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
func (f *follower) moveTo(cursor *stored.Cursor, marks []mark, durable bool) {
	f.cursor = cursor
	f.progress.advance(cursor.Seq, marks, durable)
}
