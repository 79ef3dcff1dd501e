package history

import (
	"fmt"
	"slices"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/snapshot"
)

// MakeBase returns what can replace a world's log up to seq, which must end a batch. It
// holds the state then, those of the slots that stood then, and those at the seqs in also.
func (h *History) MakeBase(name string, seq uint64, also []uint64) (*stored.Base, error) {
	then, err := h.Rebuild(name, seq)
	if err != nil {
		return nil, err
	}
	chain, err := h.store.ChainAt(name, seq)
	if err != nil {
		return nil, err
	}
	b := newBase(seq, chain, then.World.Time)
	for _, at := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(also, SlotSeqs(then.World), []uint64{seq})))) {
		state := then
		if at != seq {
			if state, err = h.Rebuild(name, at); err != nil {
				return nil, err
			}
		}
		if err := b.add(state.World); err != nil {
			return nil, err
		}
	}
	return b.Base, nil
}

// EmptyBase returns the base of a world that begins anew as w.
func EmptyBase(w *world.World, chain []byte) (*stored.Base, error) {
	b := newBase(w.Seq, chain, w.Time)
	return b.Base, b.add(w)
}

// SlotSeqs lists the seq of each of a world's slots.
func SlotSeqs(w *world.World) (seqs []uint64) {
	for _, memory := range []bool{false, true} {
		for _, slot := range w.SlotsOf(memory).All() {
			seqs = append(seqs, slot.Seq)
		}
	}
	return seqs
}

// baseWriter is a sink that keeps each part once.
type baseWriter struct {
	*stored.Base
	has map[string]bool
}

func newBase(seq uint64, chain []byte, time int64) baseWriter {
	return baseWriter{&stored.Base{Seq: seq, Chain: chain, Time: time}, map[string]bool{}}
}

func (b baseWriter) Has(id []byte) (bool, error) { return b.has[string(id)], nil }

func (b baseWriter) Put(id, data []byte) error {
	b.has[string(id)], b.Parts = true, append(b.Parts, &stored.BundledPart{Id: id, Data: data})
	return nil
}

func (b baseWriter) add(w *world.World) error {
	head, err := snapshot.Write(w, b)
	b.States = append(b.States, &stored.BaseState{Seq: w.Seq, Head: head})
	return err
}

// Origin returns the state that a world's log goes on from: that of its base, or a new world.
func (h *History) Origin(name string) (*world.World, error) {
	return h.fromBase(name, h.store.Head(name).GetSeq())
}

// fromBase returns the state at an earlier seq that a world's base keeps, or else the world's origin.
func (h *History) fromBase(name string, seq uint64) (*world.World, error) {
	if h.store.Head(name).GetBase() == 0 {
		return world.New(), nil
	}
	base, err := h.store.Base(name)
	if err != nil {
		return nil, err
	}
	w, err := stateInBase(base, min(seq, base.Seq), h.designs)
	if err != nil {
		return nil, fmt.Errorf("world %s: %w", name, err)
	}
	return w, nil
}

func hasState(base *stored.Base, seq uint64) bool {
	return slices.ContainsFunc(base.GetStates(), func(s *stored.BaseState) bool { return s.Seq == seq })
}

// stateInBase returns one of the states that a base keeps, for the caller to change.
func stateInBase(base *stored.Base, seq uint64, designs *design.Library) (*world.World, error) {
	for _, state := range base.GetStates() {
		if state.Seq == seq {
			return snapshot.FromParts(state.Head, base.Parts, designs)
		}
	}
	return nil, fmt.Errorf("seq %d: %w", seq, store.ErrTrimmed)
}
