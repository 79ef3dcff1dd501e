// Package history rebuilds a world as it was at any committed seq, from one snapshot and a tail of the log.
package history

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/budget"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/lineage"
	"github.com/coppice/coppice/projection"
	"github.com/coppice/coppice/snapshot"
)

// History is safe for concurrent use.
type History struct {
	store   *store.Store
	designs *design.Library
	log     *slog.Logger
	recent  *recent
}

// toolCacheBytes is for a command that works on a data folder, and only needs past states to fold loads.
const toolCacheBytes = 256 << 20

// New returns the history of the worlds in a store, with a cache of its own.
func New(s *store.Store, log *slog.Logger) *History {
	return NewWithin(s, log, budget.New(toolCacheBytes))
}

// NewWithin returns a history whose cache of past states shares a budget.
func NewWithin(s *store.Store, log *slog.Logger, memory *budget.Budget) *History {
	return &History{store: s, designs: s.Designs(), log: log, recent: newRecent(memory)}
}

// Designs returns the library of the store's designs.
func (h *History) Designs() *design.Library { return h.designs }

// Of returns one world's history.
func (h *History) Of(name string) projection.Source { return source{h, name} }

type source struct {
	*History
	world string
}

func (s source) Staged(hash design.Hash) (*world.World, error) {
	return snapshot.Staged(hash, s.designs)
}

func (s source) StateAt(seq uint64) (*world.World, error) {
	edition := s.store.Edition(s.world)
	return s.recent.get(moment{world: edition, seq: seq}, func() (*world.World, error) { return s.reach(edition, seq) })
}

// reach rebuilds a state. Staff who look for a moment ask for many that are close, so it goes on from the state of an
// earlier question if that is nearer than any snapshot.
func (s source) reach(edition store.Edition, seq uint64) (*world.World, error) {
	kept := s.recent.latestBetween(edition, s.store.Head(s.world).GetBase(), seq)
	if kept == nil || kept.Seq <= s.snapshotSeq(seq) {
		rebuilt, err := s.Rebuild(s.world, seq)
		return rebuilt.World, err
	}
	w := kept.Thaw()
	_, err := s.foldOn(s.world, w, seq)
	if err := cmp.Or(edition.Check(), err); err != nil {
		return nil, err
	}
	return w, nil
}

// snapshotSeq returns that of the latest snapshot at or before a seq, or 0. A damaged one counts as none here, and a
// rebuild that needs it deals with it.
func (s source) snapshotSeq(seq uint64) uint64 {
	at, _, _ := s.store.Snapshot(s.world, seq)
	return at
}

// Keep has [History.Of] find a frozen, committed state quickly for a while.
func (h *History) Keep(name string, w *world.World) {
	edition := h.store.Edition(name)
	if !h.MayBeLost(name, w) {
		h.recent.put(moment{world: edition, seq: w.Seq}, w)
	}
}

// MayBeLost reports whether a state is from before its world's latest restore, and so perhaps of another history.
func (h *History) MayBeLost(name string, w *world.World) bool {
	return w.Epoch < lineage.Latest(h.store.Head(name)).GetEpoch()
}

// Slot returns what a load, in the frozen world today, would find of the state saved at a seq, without any mends.
func (h *History) Slot(name string, today *world.World, savedSeq uint64) (*world.World, error) {
	return h.SlotState(name, today, &events.Slot{Seq: savedSeq})
}

// SlotState returns what a load would find of one of the slots of the frozen world today, with its mends.
func (h *History) SlotState(name string, today *world.World, slot *events.Slot) (*world.World, error) {
	edition := h.store.Edition(name)
	at := moment{world: edition, seq: today.Seq, epoch: today.Epoch, slot: slot.Seq, mended: slot.MendedSeq}
	return h.recent.get(at, func() (*world.World, error) {
		return projection.SlotUnderToday(today, h.Of(name), slot)
	})
}

// Rebuilt is a world and what it was rebuilt from.
type Rebuilt struct {
	World *world.World
	// Snapshot is the seq of the snapshot, or 0, and Tail the facts after it.
	Snapshot uint64
	Tail     Tail
}

// Rebuild returns a world at a committed seq, for the caller to change.
func (h *History) Rebuild(name string, seq uint64) (Rebuilt, error) {
	edition := h.store.Edition(name)
	w, err := h.restore(edition, name, seq)
	if err := cmp.Or(edition.Check(), err); err != nil {
		return Rebuilt{}, err
	}
	rebuilt := Rebuilt{World: w, Snapshot: w.Seq}
	rebuilt.Tail, err = h.foldOn(name, w, seq)
	if err := cmp.Or(edition.Check(), err); err != nil {
		return Rebuilt{}, err
	}
	return rebuilt, nil
}

// foldOn takes a world on to a later committed seq, and returns what the facts between came to.
func (h *History) foldOn(name string, w *world.World, seq uint64) (Tail, error) {
	fold := &tailFold{Source: h.Of(name), saved: map[uint64]*world.World{}}
	for record, err := range h.store.Scan(name, w.Seq+1, seq) {
		if err != nil {
			return Tail{}, err
		}
		for _, fact := range record.Events[w.Seq+1-record.Seq:] {
			if w.Seq == seq {
				break
			}
			if err := fold.apply(w, record, fact); err != nil {
				return Tail{}, fmt.Errorf("world %s: %w", name, err)
			}
		}
	}
	if w.Seq != seq {
		return Tail{}, fmt.Errorf("world %s has no seq %d", name, seq)
	}
	return fold.tail, nil
}

// restore returns the latest snapshot at or before seq, or else what the log goes on from.
func (h *History) restore(edition store.Edition, name string, seq uint64) (*world.World, error) {
	w, err := h.Snapshot(name, seq)
	if errors.Is(err, store.ErrDamaged) && edition.Check() == nil {
		h.log.Warn("a snapshot is damaged; rebuilding the world from its log", "world", name, "cause", err)
		if err := h.store.DropSnapshots(name); err != nil {
			h.log.Warn("cannot drop the damaged snapshots", "world", name, "cause", err)
		}
	} else if w != nil || err != nil {
		return w, err
	}
	return h.fromBase(name, seq)
}

// Snapshot returns a world's latest snapshot after its base and at or before seq, or nil.
func (h *History) Snapshot(name string, seq uint64) (*world.World, error) {
	at, head, err := h.store.Snapshot(name, seq)
	if err != nil || at <= h.store.Head(name).GetBase() {
		return nil, err
	}
	return snapshot.Read(head, func(id []byte) ([]byte, error) { return h.store.SnapshotPart(name, id) }, h.designs)
}

// WriteSnapshot stores a frozen, committed state.
func WriteSnapshot(s *store.Store, name string, w *world.World) error {
	sink := s.NewSnapshot(name)
	head, err := snapshot.Write(w, sink)
	if err != nil {
		return err
	}
	return sink.Finish(w.Seq, head)
}
