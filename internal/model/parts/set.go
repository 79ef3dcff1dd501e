package parts

import (
	"fmt"
	"iter"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Set has the parts of one or more snapshots, by their ids.
type Set map[string][]byte

// SetOf returns the parts in a list.
func SetOf(list []*stored.BundledPart) Set {
	set := make(Set, len(list))
	for _, part := range list {
		set[string(part.Id)] = part.Data
	}
	return set
}

func (s Set) has(id []byte) bool {
	_, ok := s[string(id)]
	return ok
}

// Get returns the part with an id.
func (s Set) Get(id []byte) ([]byte, error) {
	data, ok := s[string(id)]
	if !ok {
		return nil, fmt.Errorf("the snapshot lacks its part %x", id)
	}
	return data, nil
}

// Skim yields each of a base's states without the levels and pages that an earlier one had, so it costs by the base's
// size and not by the states'. Together they refer to all that the whole states do, and they are good for nothing else.
func Skim(base *stored.Base, designs *design.Library) iter.Seq2[*world.World, error] {
	return func(yield func(*world.World, error) bool) {
		reader := &records.Reader{Part: SetOf(base.GetParts()).Get, Designs: designs, Seen: records.Seen{}}
		for _, state := range base.GetStates() {
			if !yield(read(state.Head, reader)) {
				return
			}
		}
	}
}

// Carry puts all that a head needs into a sink, without reading any page, and reports whether it did.
// It does nothing unless the parts came from such a sink too.
func (s Set) Carry(head []byte, to *records.SharedSink) (bool, error) {
	h, err := decodeHead(head)
	if err != nil {
		return false, err
	}
	pages := &records.Pages{Has: s.has}
	for _, ref := range h.Parts {
		if err := s.list(ref, pages, to); err != nil {
			return false, err
		}
	}
	if pages.IsUnshared {
		return false, nil
	}
	for _, id := range pages.IDs {
		if err := records.PutPart(to, id, func() ([]byte, error) { return s.Get(id) }); err != nil {
			return false, err
		}
	}
	return true, nil
}

// list adds a part to pages, after those that it refers to, unless the sink has it.
func (s Set) list(ref *stored.PartRef, pages *records.Pages, to records.Sink) error {
	if has, err := to.Has(ref.Id); has || err != nil {
		return err
	}
	data, err := s.Get(ref.Id)
	if err != nil {
		return err
	}
	switch ref.Kind {
	case levelKind:
		err = pages.AddLevel(data)
	case playersKind:
		err = pages.AddPlayers(data)
	}
	pages.IDs = append(pages.IDs, ref.Id)
	return err
}
