// Package updates carries records over to new designs, names and settings (U1 to U7).
package updates

import (
	"runtime"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.DesignSet, batch.Rule[*events.DesignSet]{Decide: setDesign, Fold: foldDesign})
}

// setDesign decides a design_set that names a stored manifest.
func setDesign(b *batch.Batch, e *events.DesignSet) error {
	w, designs := b.World, b.Source.Designs()
	given, err := designs.Manifest(design.ParseHash(e.Manifest))
	if err != nil {
		return err
	}
	result := given
	if e.Merge {
		without, err := formerCells(w.Manifest, given, slices.Concat(e.Renames, given.Renames()))
		if err != nil {
			return err
		}
		var blobs [][]byte
		result, blobs, err = designs.Merge(w.Manifest, given, without...)
		if err != nil {
			return err
		}
		b.Blobs = append(b.Blobs, blobs...)
	}
	// Every shard of a new build may bind it, and its renames must apply only once.
	if result.Hash() != w.Manifest.Hash() || !wasLastUpdate(w, given.Renames()) {
		e.Renames = slices.Concat(e.Renames, given.Renames())
	}
	b.Event.ChangesOnly = changedByDesign(w, given, e)
	e.Manifest, e.Merge = result.Hash().String(), false
	e.Detaches = w.HasAttachments()
	e.KeepsNamesakes = len(e.Renames) > 0
	b.Receipt.Design = e.Manifest
	err = b.Keep()
	runtime.KeepAlive(result) // A merged manifest isn't stored yet: the fold finds it only while it is held.
	return err
}

func wasLastUpdate(w *world.World, list []*events.Rename) bool {
	if len(w.Updates) == 0 {
		return false
	}
	last := w.Updates[len(w.Updates)-1].Renames
	return len(last) >= len(list) &&
		slices.EqualFunc(last[len(last)-len(list):], list, func(a, b *events.Rename) bool { return proto.Equal(a, b) })
}

// foldDesign folds a design_set. It runs the matcher, so the matcher's results are part of the stored format.
func foldDesign(f batch.Fact, e *events.DesignSet) error {
	next, err := f.Source.Designs().Manifest(design.ParseHash(e.Manifest))
	if err != nil {
		return err
	}
	if f.PlayheadsAt != nil {
		if err := records.SettlePlayheads(f.World, next, len(e.Renames) > 0); err != nil {
			return err
		}
	}
	passage := records.Passage{Before: f.World.Manifest, Live: true, Detaches: e.Detaches}
	f.World.Manifest = next
	if len(e.Renames) > 0 {
		update := world.Update{Renames: e.Renames, KeepsNamesakes: e.KeepsNamesakes}
		if len(update.Regridded()) > 0 {
			update.Grid = next.Hash()
		}
		f.World.Updates = append(slices.Clip(f.World.Updates), update)
		if err := passage.Through(f.World, []world.Update{update}); err != nil {
			return err
		}
	}
	return reconcile(f.World, e.Detaches)
}

// CatchUp replaces a world's saved part with that of its earlier self, under
// today's names, design and settings (U7), and with a slot's patches (V7). Only a fact that says so detaches (C3).
func CatchUp(w, earlier *world.World, patches []*events.SlotPatch, detaches bool) error {
	today := w.Clocks
	w.Saved = earlier.Saved
	w.Clocks = w.Clocks.WithRealOf(today)
	passage := records.Passage{Before: earlier.Manifest, Detaches: detaches, Patches: patches, SavedSeq: earlier.Seq}
	if err := passage.Through(w, w.Updates[min(len(earlier.Updates), len(w.Updates)):]); err != nil {
		return err
	}
	if err := records.RetryOrphans(w, earlier.Rules); err != nil {
		return err
	}
	return reconcile(w, detaches)
}

// UnderToday returns a saved state as a load would find it, before any build. Both worlds are frozen, and stay so.
func UnderToday(today, saved *world.World, patches []*events.SlotPatch) (*world.World, error) {
	saved, err := records.Settled(saved, today)
	if err != nil {
		return nil, err
	}
	w := today.Thaw()
	if err := CatchUp(w, saved, patches, true); err != nil {
		return nil, err
	}
	w.Seq = saved.Seq
	w.Epoch = saved.Epoch
	w.Time = saved.Time
	return w, nil
}

func reconcile(w *world.World, detaches bool) error {
	err := records.Reconcile(w)
	if err != nil || !detaches {
		return err
	}
	return w.SettleAttachments()
}
