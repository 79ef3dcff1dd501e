package sequencer

import (
	"crypto/sha256"
	"errors"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/wire/lineage"
	"github.com/coppice/coppice/internal/wire/stored"
)

// applyUpkeep imports, trims, deletes or creates a world. Upkeep works on the run directly, so an error or a panic
// leaves runIsPartial set. A refusal goes to w.err, here and in the functions below.
func (t *turn) applyUpkeep(w *Write, now int64) error {
	// Upkeep has a turn to itself, so the store's head is the world's. It is nil if there is no such world.
	head := t.sequencer.store.Head(t.resident.name)

	t.runIsPartial = true
	var err error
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
	if err != nil {
		return err
	}
	t.runIsPartial = false

	// A repeat of a deletion or a creation leaves the run empty.
	hasActed := w.err == nil && !t.run.Empty()
	w.receipt = new(events.Receipt)
	// Asking the run for the head of a world that doesn't exist would create it.
	exists := head != nil || !t.run.Empty()
	if w.err == nil && exists {
		w.receipt.Seq = t.run.Head().Seq
		w.receipt.Epoch = t.run.Head().Epoch
	}
	if !hasActed || w.Action == nil {
		return nil
	}
	return t.note(w, now, w.Action)
}

// trim replaces the world's early history by a base. The plan was made outside any turn, so it is refused if the world
// has since been trimmed, restored, or rewound to before the new base.
func (t *turn) trim(w *Write, head *stored.Head, plan *stored.Trimming) error {
	name := t.resident.name
	outdated := events.Errorf(events.Unavailable, "world %s was trimmed, restored or rewound meanwhile; "+
		"ask again", name)
	if head.GetBase() != plan.Earlier || lineage.Latest(head).GetEpoch() != plan.Restored {
		w.err = outdated
		return nil
	}
	for record, err := range t.sequencer.store.Records(name, plan.Through+1, head.Seq) {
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

// deleteWorld replaces all of a world's history by an empty base. That takes a seq and an epoch, so that nothing that
// remembers the old world mistakes a new one of the same name for it.
func (t *turn) deleteWorld(head *stored.Head, now int64) error {
	empty := world.New()
	empty.Seq = head.Seq + 1
	empty.Epoch = head.Epoch + 1
	empty.Time = max(now, head.Time)
	chain := sha256.Sum256(head.Chain)
	base, err := history.EmptyBase(empty, chain[:])
	if err != nil {
		return err
	}

	next := t.run.Head()
	next.Deleted = true
	next.Epoch = empty.Epoch
	next.Horizon = empty.Time
	next.Manifest = nil
	next.Owed = 0
	next.Decided = 0
	next.Leased = 0
	next.Alarm = 0

	t.resident.mu.state = empty
	t.resident.mu.plan = snapshotPlan{since: empty.Seq}
	return t.run.SetBase(base)
}
