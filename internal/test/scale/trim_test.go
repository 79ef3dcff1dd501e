package scale

import (
	"bytes"
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/parts"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/snapshot"
)

func (g *growing) history() *history.History {
	return history.New(g.Store, slog.New(slog.DiscardHandler))
}

func (g *growing) trim() {
	g.t.Helper()
	g.must(g.Call(g.t.Context(), "w", "trim", &events.TrimRequest{Before: timestamppb.Now(), Apply: true}, new(events.Trim)))
}

// sweep frees every design that seems unused.
func (g *growing) sweep() {
	g.t.Helper()
	_, err := g.history().Sweep(g.t.Context(), history.Sweep{WithoutGrace: true, Commit: g.Sequencer.Mark})
	g.must(err)
}

// playAndSave changes an instance, an actor and a player, and saves a new slot.
func (g *growing) playAndSave(tree *events.InstanceKey, n int) {
	g.t.Helper()
	g.write(
		servicetest.Fell(tree),
		servicetest.Event(g.t, `{"level": "Forest", "actor_spawned": {"actor": "Cart%d", "class": "Cart", "at": [0, 0, 0]}}`, n),
		servicetest.Event(g.t, `{"player": "p%d", "player_changed": {"values": {"gold": 1}}}`, n),
		servicetest.Event(g.t, `{"slot_saved": {"slot": "s%d"}}`, n),
	)
}

// A step that went through each slot's records would cost thirty times as much with the many slots.
func TestTrimsAndSweepsCostByWhatSlotsDoNotShare(t *testing.T) {
	steps := []string{"a trim", "a sweep", "a second trim"}
	costs := func(slots int) []uint64 {
		g := startGrowing(t)
		left := g.fellForest()
		for n := range slots {
			g.playAndSave(left[n], n)
		}
		g.Restart()
		first := allocated(g.trim)
		sweep := allocated(g.sweep)
		g.write(servicetest.Fell(left[slots]))
		return []uint64{first, sweep, allocated(g.trim)}
	}
	few, many := costs(2), costs(100)
	for i, step := range steps {
		t.Logf("%s allocates %d KiB with 2 slots, and %d with 100", step, few[i]>>10, many[i]>>10)
		if many[i] > 3*few[i] {
			t.Error("that is over three times as much")
		}
	}
}

// checkBaseNames holds that the base names each part of a packed state. A snapshot after a load may refer to those,
// and a trim frees the others.
func (g *growing) checkBaseNames(packed []byte) {
	g.t.Helper()
	base, err := g.Store.Base("w")
	g.must(err)
	named := parts.SetOf(base.Parts)
	bundle := new(stored.Bundle)
	g.must(bundle.UnmarshalVT(packed))
	for _, part := range bundle.Parts {
		if _, ok := named[string(part.Id)]; !ok {
			g.t.Fatalf("the base doesn't name the part %x", part.Id)
		}
	}
}

// Each design here is needed only by one slot, whose records are those of the slot before it.
func TestSlotsAndTheirDesignsOutlastTrimsAndSweeps(t *testing.T) {
	g := startGrowing(t)
	forest, keys := servicetest.Forest(1, 1, 3000)
	servicetest.Push(t, g.Client(), "w", forest)
	g.write(servicetest.FellAll(keys[100:])...)
	want := map[uint64][]byte{}
	pack := func(w *world.World, err error) []byte {
		g.must(err)
		state := *w
		state.Saves = world.Saves{}
		data, err := snapshot.Pack(&state)
		g.must(err)
		return data
	}
	noteSlots := func() {
		w, err := g.World("w", 0)
		g.must(err)
		for _, seq := range history.SlotSeqs(w) {
			if want[seq] == nil {
				want[seq] = pack(g.history().Of("w").StateAt(seq))
			}
		}
	}
	var bases []design.Hash
	for n := range 4 {
		g.playAndSave(keys[n], n)
		// A whole list keeps its design through updates, so the manifest doesn't name that.
		hut := fmt.Sprintf(`{"actors": [{"name": "Hut", "instances": {"mode": "whole_list"}, "components": [
			{"name": "Logs", "mesh": "Log", "instances": [{"at": [0, 0, 0]}, {"at": [%d, 0, 0]}]}]}]}`, 100+n)
		g.write(servicetest.Event(t, `{"level": "Camp%d", "design_set": {"design": %s}}`, n, hut))
		g.write(servicetest.Event(t, `{"level": "Camp%d", "instance_removed": {"actor": "Hut", "component": "Logs", "at": [0, 0, 0]}}`, n))
		g.write(servicetest.Event(t, `{"level": "Camp%d", "design_set": {"design": {"actors": [{"name": "Hut"}]}}}`, n))
		g.write(servicetest.Event(t, `{"slot_saved": {"slot": "camp%d"}}`, n))
		w, err := g.World("w", 0)
		g.must(err)
		for _, table := range w.Level(fmt.Sprint("Camp", n)).Tables.All() {
			bases = append(bases, table.Basis.Design)
		}
		g.write(servicetest.Event(t, `{"slot_loaded": {"slot": "s%d"}}`, n/2))
		noteSlots()
		g.trim()
		g.sweep()
		g.Restart()
		for seq, data := range want {
			if !bytes.Equal(pack(g.history().Of("w").StateAt(seq)), data) {
				t.Fatalf("after trim %d, the slot at seq %d is another", n, seq)
			}
			g.checkBaseNames(data)
		}
	}
	if len(bases) != 4 || slices.Contains(bases, design.Hash{}) {
		t.Fatalf("the huts' designs are %v", bases)
	}
	for _, hash := range bases {
		_, err := g.Store.Blob(hash)
		g.must(err)
	}
}
