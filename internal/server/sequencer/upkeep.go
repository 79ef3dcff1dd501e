package sequencer

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// barred returns why a world takes no such write at all, which comes before any look at its id.
func (t *turn) barred(w *Write) *events.Error {
	head := t.store.Head(t.name)
	switch {
	case head.GetDeleted() && !w.Upkeep.GetCreate() && !w.Upkeep.GetDelete():
		return events.Errorf(events.NotFound, "world %s was deleted; write to another, or make it again with `coppice world create`", t.name)
	case w.Batch != nil && store.IsTooOld(w.ID, head):
		return events.Errorf(events.TooOld, "id: %s is from before the history that world %s keeps, so a repeat can't be told; check the sender's clock", w.ID, t.name)
	}
	for _, event := range w.Batch.GetEvents() {
		if rewind := event.GetWorldRewound(); rewind != nil && rewind.ToSeq < head.GetBase() {
			return events.Errorf(events.TooOld, "world %s keeps its history from seq %d on; rewind to a later one, or load a slot", t.name, head.Base)
		}
	}
	return nil
}

// upkeep has a turn to itself, so the store's head is the world's.
func (t *turn) upkeep(w *Write, now int64) (err error) {
	head := t.store.Head(t.name)
	switch action := w.Upkeep.Action.(type) {
	case *stored.Upkeep_Import:
		err = t.importWorld(w, head, action.Import)
	case *stored.Upkeep_Trim:
		err = t.trim(w, head, action.Trim)
	case *stored.Upkeep_Delete:
		if head != nil && !head.Deleted {
			err = t.deleteWorld(head, now)
		}
	case *stored.Upkeep_Create:
		if head.GetDeleted() {
			t.run.Head().Deleted = false
		}
	default:
		err = errors.New("a later version of Coppice asked for this upkeep; upgrade this program")
	}
	if w.receipt = new(events.Receipt); w.err == nil && err == nil && (head != nil || !t.run.Empty()) {
		w.receipt = &events.Receipt{Seq: t.run.Head().Seq, Epoch: t.run.Head().Epoch}
	}
	return err
}

func (t *turn) trim(w *Write, head *stored.Head, plan *stored.Trimming) error {
	outdated := events.Errorf(events.Unavailable, "world %s was trimmed or rewound meanwhile; ask again", t.name)
	if head.GetBase() != plan.Earlier {
		w.err = outdated
		return nil
	}
	for record, err := range t.store.Records(t.name, plan.Through+1, head.Seq) {
		if err != nil {
			return err
		}
		for _, fact := range record.Events {
			if rewind := fact.GetWorldRewound(); rewind != nil && rewind.ToSeq < plan.Base.Seq {
				w.err = outdated
				return nil
			}
		}
	}
	t.run.Head().Horizon = max(head.Horizon, plan.Horizon)
	return t.run.SetBase(plan.Base)
}

// deleteWorld takes a seq and an epoch, so that nothing that remembers the old world mistakes the new one for it.
func (t *turn) deleteWorld(head *stored.Head, now int64) error {
	empty := world.New()
	empty.Seq, empty.Epoch, empty.Time = head.Seq+1, head.Epoch+1, max(now, head.Time)
	chain := sha256.Sum256(head.Chain)
	base, err := history.EmptyBase(empty, chain[:])
	if err != nil {
		return err
	}
	next := t.run.Head()
	next.Epoch, next.Manifest, next.Owed, next.Decided, next.Horizon, next.Deleted = empty.Epoch, nil, 0, 0, empty.Time, true
	t.state, t.snapshotPlan = empty, snapshotPlan{since: empty.Seq}
	return t.run.SetBase(base)
}

func (t *turn) importWorld(w *Write, head *stored.Head, pieces *stored.Pieces) error {
	var readers []io.Reader
	for _, hash := range pieces.Hashes {
		piece, err := t.store.Blob(design.HashFrom(hash))
		if errors.Is(err, store.ErrNoBlob) || head != nil {
			w.err = events.Errorf(events.NotFound, "the piece %x is not staged; import the file again", hash)
		} else if err != nil {
			return err
		}
		readers = append(readers, bytes.NewReader(piece))
	}
	if head != nil {
		w.err = events.Errorf(events.Invalid, "world %s exists; import under another name", t.name)
	} else if w.err == nil {
		if err := t.run.Import(io.MultiReader(readers...)); err != nil {
			w.err, t.run = events.Errorf(events.Invalid, "the world can't be imported: %v; export it again", err), t.store.NewRun(t.name)
		}
	}
	for _, hash := range pieces.Hashes {
		t.run.DropBlob(store.BlobID{Hash: design.HashFrom(hash), Kind: store.PageBlob})
	}
	return nil
}
