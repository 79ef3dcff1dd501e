// Package parts lays a world's state out as a snapshot's head and parts, and reads it back.
//
// A part's id is made of what it holds and of the seq that last changed that, so within one world an id
// always stands for the same bytes, and snapshots share every part that hasn't changed.
package parts

import (
	"errors"
	"fmt"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
)

// version rises only when an older program could no longer read a snapshot
// correctly. A new kind of part doesn't raise it (U8).
const version = 1

// ErrNewer is wrapped by the error for a snapshot whose version this program doesn't know.
var ErrNewer = errors.New("written by a later version of Coppice")

// These are the kinds of part that this version's heads refer to.
const (
	levelKind   = "level"
	playersKind = "players"
)

// Write puts a frozen world's parts into sink, and returns the head.
func Write(w *world.World, sink records.Sink) ([]byte, error) {
	head := &stored.Snapshot{Version: version, Seq: w.Seq, Epoch: w.Epoch, Time: w.Time, LastRollback: w.LastRollback}
	head.RestoredSeq = w.LastRestore.Seq
	head.RestoredEpoch = w.LastRestore.Epoch
	records.WriteWorld(w, head)
	for name, level := range w.Levels.All() {
		id := records.PartID(level.Written, 0, levelKind, string(name))
		encode := func() ([]byte, error) { return records.WriteLevel(sink, string(name), level) }
		if err := records.PutPart(sink, id, encode); err != nil {
			return nil, err
		}
		head.Parts = append(head.Parts, &stored.PartRef{Kind: levelKind, Id: id})
	}
	if w.PlayersWritten != 0 {
		id := records.PartID(w.PlayersWritten, 0, playersKind)
		if err := records.PutPart(sink, id, func() ([]byte, error) { return records.WritePlayers(sink, w) }); err != nil {
			return nil, err
		}
		head.Parts = append(head.Parts, &stored.PartRef{Kind: playersKind, Id: id})
	}
	for _, part := range w.Foreign.Parts {
		if err := records.PutPart(sink, part.ID, func() ([]byte, error) { return part.Data, nil }); err != nil {
			return nil, err
		}
		head.Parts = append(head.Parts, &stored.PartRef{Kind: part.Kind, Id: part.ID})
	}
	head.ProtoReflect().SetUnknown(w.Foreign.Fields)
	return codec.Canonical(head)
}

// Read is the reverse of [Write]. The world is the caller's to change.
func Read(head []byte, part func(id []byte) ([]byte, error), designs *design.Library) (*world.World, error) {
	return read(head, &records.Reader{Part: part, Designs: designs})
}

func decodeHead(head []byte) (*stored.Snapshot, error) {
	h := new(stored.Snapshot)
	if err := h.UnmarshalVT(head); err != nil {
		return nil, err
	}
	if h.Version > version {
		return nil, fmt.Errorf("snapshot format %d was %w, and this one reads up to %d; upgrade it", h.Version, ErrNewer, version)
	}
	return h, nil
}

func read(head []byte, r *records.Reader) (*world.World, error) {
	h, err := decodeHead(head)
	if err != nil {
		return nil, err
	}
	w := world.New()
	r.World = w
	for _, ref := range h.Parts {
		if err := readPart(r, ref); err != nil {
			return nil, err
		}
	}
	if err := r.ReadWorld(h); err != nil {
		return nil, err
	}
	w.Seq = h.Seq
	w.Epoch = h.Epoch
	w.Time = h.Time
	w.LastRollback = h.LastRollback
	w.LastRestore = world.Restore{Seq: h.RestoredSeq, Epoch: h.RestoredEpoch}
	w.Foreign.Fields = h.ProtoReflect().GetUnknown()
	return w, nil
}

// readPart keeps a part that a later version wrote, so that it can be written back (U8).
func readPart(r *records.Reader, ref *stored.PartRef) error {
	switch ref.Kind {
	case levelKind:
		return r.ReadLevel(ref.Id)
	case playersKind:
		return r.ReadPlayers(ref.Id)
	}
	data, err := r.Part(ref.Id)
	foreign := &r.World.Foreign
	foreign.Parts = append(foreign.Parts, world.ForeignPart{Kind: ref.Kind, ID: ref.Id, Data: data})
	return err
}
