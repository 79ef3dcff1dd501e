package history

import (
	"fmt"
	"slices"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/parts"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/snapshot"
)

// MakeBase returns what can replace a world's log up to seq, which must end a batch. It
// holds the state then, those of the slots that stood then, and those at the seqs in also.
//
// It goes through those states in order, with one in memory at a time, and they share their records.
func (h *History) MakeBase(name string, seq uint64, also []uint64) (*stored.Base, error) {
	then, err := h.Of(name).StateAt(seq)
	if err != nil {
		return nil, err
	}
	chain, err := h.store.ChainAt(name, seq)
	if err != nil {
		return nil, err
	}
	var earlier *stored.Base
	if h.store.Head(name).GetBase() > 0 {
		if earlier, err = h.store.Base(name); err != nil {
			return nil, err
		}
	}
	base := &stored.Base{Seq: seq, Chain: chain, Time: then.Time}
	shared := records.NewSharedSink()
	seqs := slices.Concat(also, SlotSeqs(then), []uint64{seq})
	slices.Sort(seqs)
	seqs = slices.Compact(seqs)
	if base.States, err = carryOver(earlier, seqs, shared); err != nil {
		return nil, err
	}
	var w *world.World
	for _, at := range seqs[len(base.States):] {
		if w, err = h.advance(name, earlier, w, at); err != nil {
			return nil, err
		}
		state := w.Freeze()
		if at != seq {
			// Only a load reads such a state, and takes no slots from it. Each would list all those before it.
			state.Saves = world.Saves{}
		}
		head, err := snapshot.Write(state, shared)
		if err != nil {
			return nil, err
		}
		base.States = append(base.States, &stored.BaseState{Seq: at, Head: head})
	}
	base.Parts = shared.Parts
	return base, nil
}

// carryOver returns the states at the first of some sorted seqs, for as long as an earlier base has them in the form
// that a new one needs. It puts their parts into shared. That base's own state isn't in this form, since it lists its slots.
func carryOver(earlier *stored.Base, seqs []uint64, shared *records.SharedSink) ([]*stored.BaseState, error) {
	kept := parts.SetOf(earlier.GetParts())
	bySeq := map[uint64]*stored.BaseState{}
	for _, state := range earlier.GetStates() {
		bySeq[state.Seq] = state
	}
	var carried []*stored.BaseState
	for _, seq := range seqs {
		state := bySeq[seq]
		if state == nil || seq >= earlier.Seq {
			break
		}
		isCarried, err := kept.Carry(state.Head, shared)
		if err != nil || !isCarried {
			return carried, err
		}
		carried = append(carried, state)
	}
	return carried, nil
}

// advance returns a world at a seq, for the caller to change. It goes on from w, which is earlier or nil, where it can.
func (h *History) advance(name string, base *stored.Base, w *world.World, seq uint64) (*world.World, error) {
	switch {
	case seq <= base.GetSeq():
		return stateInBase(base, seq, h.designs)
	case w == nil || w.Seq < base.GetSeq():
		rebuilt, err := h.Rebuild(name, seq)
		return rebuilt.World, err
	default:
		_, err := h.foldOn(name, w, seq)
		return w, err
	}
}

// EmptyBase returns the base of a world that begins anew as w.
func EmptyBase(w *world.World, chain []byte) (*stored.Base, error) {
	shared := records.NewSharedSink()
	head, err := snapshot.Write(w, shared)
	states := []*stored.BaseState{{Seq: w.Seq, Head: head}}
	return &stored.Base{Seq: w.Seq, Chain: chain, Time: w.Time, States: states, Parts: shared.Parts}, err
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
