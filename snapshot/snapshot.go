// Package snapshot turns a world's state into bytes and back.
//
// A snapshot is a head and parts, and snapshots share every part that hasn't changed.
//
// The package serves Coppice's own programs; its parameters are internal types.
package snapshot

import (
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/parts"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// ErrNewer is wrapped by the error for a snapshot whose version this program doesn't know.
var ErrNewer = parts.ErrNewer

// Sink takes a snapshot's parts. A part comes after those that it refers to.
type Sink interface {
	// Has reports whether the part, and so all that it refers to, is there already.
	Has(id []byte) (bool, error)
	Put(id, data []byte) error
}

// Write puts a frozen world's parts into sink, and returns the head.
func Write(w *world.World, sink Sink) ([]byte, error) {
	return parts.Write(w, sink)
}

// Read is the reverse of [Write]. The world is the caller's to change.
func Read(head []byte, part func(id []byte) ([]byte, error), designs *design.Library) (*world.World, error) {
	return parts.Read(head, part, designs)
}

// Cost estimates, in records, what a snapshot would write that one at an earlier seq hasn't.
func Cost(w *world.World, since uint64) int {
	cost := w.Levels.Len() + w.Slots.Len() + w.Shards.Len() + w.Present.Len()
	if w.PlayersWritten > since {
		cost += w.Players.Len()
	}
	for _, level := range w.Levels.All() {
		if level.Written <= since {
			continue
		}
		cost += level.Tables.Len() + level.Areas.Len() + level.Triggers.Len() + level.Collections.Len()
		if level.ActorsWritten > since {
			cost += level.Actors.Len()
		}
		for _, table := range level.Tables.All() {
			if table.Written > since {
				cost += table.Len()
			}
		}
	}
	return cost
}

// Pack returns a frozen world's whole snapshot in one piece. Equal states give equal bytes.
func Pack(w *world.World) ([]byte, error) {
	var b bundle
	var err error
	if b.Head, err = Write(w, &b); err != nil {
		return nil, err
	}
	return b.MarshalVT()
}

// Unpack is the reverse of [Pack].
func Unpack(data []byte, designs *design.Library) (*world.World, error) {
	var b stored.Bundle
	if err := b.UnmarshalVT(data); err != nil {
		return nil, err
	}
	return FromParts(b.Head, b.Parts, designs)
}

// FromParts is [Read] with the parts at hand.
func FromParts(head []byte, list []*stored.BundledPart, designs *design.Library) (*world.World, error) {
	return Read(head, parts.SetOf(list).Get, designs)
}

type bundle struct{ stored.Bundle }

func (*bundle) Has([]byte) (bool, error) { return false, nil }

func (b *bundle) Put(id, data []byte) error {
	b.Parts = append(b.Parts, &stored.BundledPart{Id: id, Data: data})
	return nil
}

// Staged unpacks the state that is stored under a hash.
func Staged(hash design.Hash, designs *design.Library) (*world.World, error) {
	data, err := designs.Bytes(hash)
	if err != nil {
		return nil, err
	}
	return Unpack(data, designs)
}
