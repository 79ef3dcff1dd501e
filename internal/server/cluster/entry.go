package cluster

import (
	"errors"
	"fmt"
	"slices"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// errMalformed marks an entry that no node would send. That shows in the stream alone, so every follower finds the
// same, and can pass over it. Any other error may be one node's own.
var errMalformed = errors.New("the entry is malformed")

func malformed(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errMalformed, fmt.Sprintf(format, args...))
}

func decodeEntry(entry []byte) (*stored.Proposed, error) {
	proposed := new(stored.Proposed)
	if err := proposed.UnmarshalVT(entry); err != nil {
		return nil, malformed("%v", err)
	}
	return proposed, nil
}

// checkWrite tests what the sequencer takes for granted before it guards against a panic.
func checkWrite(proposed *stored.Proposed) error {
	kinds := 0
	for _, isSet := range []bool{proposed.Batch != nil, proposed.Decision != nil, proposed.Upkeep != nil} {
		if isSet {
			kinds++
		}
	}
	hasNoKind := func(event *events.Event) bool { return event.GetBody() == nil }
	switch {
	case len(proposed.Id) != len(ulid.ULID{}):
		return malformed("its id has %d bytes", len(proposed.Id))
	case events.CheckWorld(proposed.World) != nil:
		return malformed("%.80q is no world's name", proposed.World)
	case kinds != 1:
		return malformed("it must have one of a batch, a decision and upkeep")
	case proposed.Batch == nil && proposed.Rollback != nil:
		return malformed("its rollback has no batch")
	case proposed.Batch != nil && len(proposed.Batch.Events) == 0:
		return malformed("its batch has no events")
	case slices.ContainsFunc(proposed.Batch.GetEvents(), hasNoKind):
		return malformed("an event is of no kind")
	}
	return nil
}

// writeOf returns the write of an entry that is neither a blob nor joined.
func writeOf(proposed *stored.Proposed, time int64) (w *sequencer.Write, err error) {
	if err := checkWrite(proposed); err != nil {
		return nil, err
	}
	// Decoding a plan trusts its shape, and depends on nothing but the entry.
	defer func() {
		cause := recover()
		if cause != nil {
			err = malformed("its rollback's plan can't be read: %v", cause)
		}
	}()
	return &sequencer.Write{
		World:    proposed.World,
		Batch:    proposed.Batch,
		ID:       ulid.ULID(proposed.Id),
		Digest:   proposed.Digest,
		Rollback: undo.Decode(proposed.Rollback),
		Decision: proposed.Decision,
		Upkeep:   proposed.Upkeep,
		User:     proposed.User,
		Action:   proposed.Action,
		Time:     time,

		ServiceTime: proposed.RealTime,
	}, nil
}

func pageID(hash []byte) store.BlobID {
	return store.BlobID{Hash: design.HashFrom(hash), Kind: store.PageBlob}
}

// joinPages puts a large entry together, and returns it with the pages that it has used up.
func joinPages(data *store.Store, pieces *stored.Pieces) (*stored.Proposed, []store.BlobID, error) {
	var entry []byte
	var pages []store.BlobID
	for _, hash := range pieces.Hashes {
		id := pageID(hash)
		if slices.Contains(pages, id) {
			return nil, nil, malformed("it names page %s twice", id.Hash)
		}
		page, err := data.BlobOf(id)
		if errors.Is(err, store.ErrNoBlob) {
			return nil, nil, malformed("page %s was never staged", id.Hash)
		}
		if err != nil {
			return nil, nil, err
		}
		if len(page) < saltBytes {
			return nil, nil, malformed("page %s is shorter than its salt", id.Hash)
		}
		entry = append(entry, page[saltBytes:]...)
		pages = append(pages, id)
	}
	proposed, err := decodeEntry(entry)
	if err == nil && proposed.Joined != nil {
		return nil, nil, malformed("its pages name further pages")
	}
	return proposed, pages, err
}
