package records

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Sink takes a snapshot's parts. A part comes after those that it refers to.
type Sink interface {
	// Has reports whether the part, and so all that it refers to, is there already.
	Has(id []byte) (bool, error)
	Put(id, data []byte) error
}

// PutPart encodes and stores a part, unless the sink has it.
func PutPart(to Sink, id []byte, encode func() ([]byte, error)) error {
	if has, err := to.Has(id); has || err != nil {
		return err
	}
	data, err := encode()
	if err != nil {
		return err
	}
	return to.Put(id, data)
}

// PartID begins with the seq, so that a store which sorts ids writes new parts side by side.
func PartID(written uint64, page int, names ...string) []byte {
	hash := sha256.New()
	for _, name := range names {
		hash.Write(append([]byte(name), 0))
	}
	id := binary.BigEndian.AppendUint64(nil, written)
	id = append(id, hash.Sum(nil)[:16]...)
	return binary.BigEndian.AppendUint32(id, uint32(page))
}

// WriteWorld adds to a snapshot's head all that belongs to no level.
func WriteWorld(w *world.World, into *stored.Snapshot) {
	for _, kind := range worldKinds {
		kind.write(w, into)
	}
}

// WriteLevel returns a level's part of a snapshot, once the parts that it refers to are in the sink.
func WriteLevel(to Sink, name string, level *world.Level) ([]byte, error) {
	part := &stored.Level{Name: name, Written: level.Written, Changed: level.Changed}
	for _, kind := range levelKinds {
		if err := kind.write(to, name, level, part); err != nil {
			return nil, err
		}
	}
	part.ProtoReflect().SetUnknown(level.Foreign)
	return codec.Canonical(part)
}

// Reader fills a new world from a snapshot.
type Reader struct {
	World   *world.World
	Part    func(id []byte) ([]byte, error)
	Designs *design.Library
	// Seen, if set, has the reader leave out the levels and pages that are in it, and add the others.
	// The world is then good only for finding what it refers to.
	Seen Seen
}

// Seen is the parts that have been read of some states that share them.
type Seen map[seenPart]bool

type seenPart struct{ kind, id string }

// repeats notes a part, and reports whether it was there already. A nil Seen notes nothing.
func (s Seen) repeats(kind string, id []byte) bool {
	if s == nil {
		return false
	}
	part := seenPart{kind, string(id)}
	wasSeen := s[part]
	s[part] = true
	return wasSeen
}

func (r *Reader) decode(id []byte, into codec.Message) error {
	data, err := r.Part(id)
	if err != nil {
		return err
	}
	return into.UnmarshalVT(data)
}

// ReadWorld is the reverse of [WriteWorld].
func (r *Reader) ReadWorld(head *stored.Snapshot) error {
	for _, kind := range worldKinds {
		if err := kind.read(r, head); err != nil {
			return err
		}
	}
	return nil
}

// ReadLevel is the reverse of [WriteLevel].
func (r *Reader) ReadLevel(id []byte) error {
	if r.Seen.repeats("level", id) {
		return nil
	}
	part := new(stored.Level)
	if err := r.decode(id, part); err != nil {
		return err
	}
	for _, kind := range levelKinds {
		if err := kind.read(r, part); err != nil {
			return err
		}
	}
	// Putting the records in has moved the level's seqs, so they are set last.
	level := r.World.EditLevel(part.Name)
	level.Written = part.Written
	level.Changed = part.Changed
	level.Foreign = part.ProtoReflect().GetUnknown()
	r.World.MarkUnswept(part.Name)
	return nil
}
