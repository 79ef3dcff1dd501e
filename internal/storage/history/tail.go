package history

import (
	"maps"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/projection"
)

const (
	// savesAtHand is how many saves' states a rebuild keeps as it goes. They share all that hasn't changed between them.
	savesAtHand = 8
	// loadWeight is for the nodes that are copied after a save and a load have frozen the world.
	loadWeight = 100
)

// Tail sums up the facts after a snapshot. The writer and a rebuild both keep one, so the writer knows what a rebuild
// would cost. The zero Tail has no facts.
//
// Folding a load needs the state that was saved. A rebuild has that at hand if the save is one of the tail's latest,
// as it nearly always is. Any other load takes a second rebuild, which may take a third.
type Tail struct {
	// Weight estimates, in records, what it costs to fold the facts.
	Weight int
	// ReachesBack is set if a load or a rewind needs a state that isn't at hand.
	ReachesBack bool
	// saves has the seqs of the states at hand, from the earliest.
	saves []uint64
}

// Add notes the fact at a seq. w is the world at that seq, or soon after.
func (t *Tail) Add(w *world.World, seq uint64, fact *events.Event) {
	kind := kinds.Of(fact)
	t.Weight += weight(w, kind, fact)
	switch {
	case kind == kinds.SlotSaved.Kind:
		if len(t.saves) == savesAtHand {
			t.saves = t.saves[1:]
		}
		t.saves = append(t.saves, seq)
	case kind == kinds.DesignSet.Kind || kind == kinds.RulesSet.Kind:
		// Each load of an earlier save may now match every record again, and so shares nothing with it.
		t.saves = nil
	case kind.ReplacesState:
		earlier := kinds.EarlierSeq(fact)
		if earlier != 0 && !slices.Contains(t.saves, earlier) {
			t.ReachesBack = true
		}
	}
}

func weight(w *world.World, kind *kinds.Kind, fact *events.Event) int {
	switch {
	case kind == kinds.DesignSet.Kind: // Every record may be matched again.
		return 1 + w.Counts.Entries + w.Levels.Len() + w.Manifest.Weight()
	case kind == kinds.SlotLoaded.Kind: // Every table is checked against its design.
		tables := 0
		for _, level := range w.Levels.All() {
			tables += level.Tables.Len()
		}
		return loadWeight + w.Levels.Len() + tables
	case kind.Verb == traits.Verb_control:
		return 1 + w.Levels.Len()
	case kind.HasEntries():
		return kinds.Count(fact)
	default:
		return 1
	}
}

// tailFold folds a tail, and is the source for its loads.
type tailFold struct {
	projection.Source
	tail Tail
	// saved has the frozen state at each of tail.saves.
	saved map[uint64]*world.World
}

func (f *tailFold) StateAt(seq uint64) (*world.World, error) {
	if w := f.saved[seq]; w != nil {
		return w, nil
	}
	return f.Source.StateAt(seq)
}

func (f *tailFold) apply(w *world.World, record *stored.Record, fact *events.Event) error {
	if err := projection.Fold(w, f, record, fact); err != nil {
		return err
	}
	f.tail.Add(w, w.Seq, fact)
	if fact.GetSlotSaved() != nil {
		f.saved[w.Seq] = w.Freeze()
		maps.DeleteFunc(f.saved, func(seq uint64, _ *world.World) bool { return !slices.Contains(f.tail.saves, seq) })
	}
	return nil
}
