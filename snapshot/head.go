package snapshot

import (
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
)

const levelKind = "level"

type writer struct{ sink Sink }

type reader struct {
	w       *world.World
	part    func(id []byte) ([]byte, error)
	designs *design.Library
}

// put stores a part unless the sink has it.
func (wr writer) put(id []byte, encode func() ([]byte, error)) error {
	if has, err := wr.sink.Has(id); has || err != nil {
		return err
	}
	data, err := encode()
	if err != nil {
		return err
	}
	return wr.sink.Put(id, data)
}

func (r *reader) read(id []byte, into interface{ UnmarshalVT(data []byte) error }) error {
	data, err := r.part(id)
	if err != nil {
		return err
	}
	return into.UnmarshalVT(data)
}

func (wr writer) head(w *world.World) ([]byte, error) {
	h := &stored.Snapshot{
		Version: version, Seq: w.Seq, Epoch: w.Epoch, Time: w.Time, Rules: w.Rules.Given, Manifest: w.Manifest.Hash().Bytes(),
		Clocks: storedClocks(w.Clocks), Readings: storedReadings(w.Readings), GameRecords: w.GameRecords,
	}
	for _, renames := range w.Updates {
		h.Updates = append(h.Updates, &stored.Update{Renames: renames})
	}
	writeShards(w, h)
	writeSaves(w, h)
	for name, level := range w.Levels.All() {
		id := partID(level.Written, 0, levelKind, string(name))
		if err := wr.put(id, func() ([]byte, error) { return wr.level(string(name), level) }); err != nil {
			return nil, err
		}
		h.Parts = append(h.Parts, &stored.PartRef{Kind: levelKind, Id: id})
	}
	for _, part := range w.Foreign.Parts {
		if err := wr.put(part.ID, func() ([]byte, error) { return part.Data, nil }); err != nil {
			return nil, err
		}
		h.Parts = append(h.Parts, &stored.PartRef{Kind: part.Kind, Id: part.ID})
	}
	h.ProtoReflect().SetUnknown(w.Foreign.Fields)
	return codec.Canonical(h)
}

func (r *reader) head(h *stored.Snapshot) (err error) {
	w := r.w
	for _, ref := range h.Parts {
		if err := r.headPart(ref); err != nil {
			return err
		}
	}
	w.Seq, w.Epoch, w.Time, w.Rules = h.Seq, h.Epoch, h.Time, settings.NewRules(h.Rules)
	w.Clocks, w.Readings, w.Foreign.Fields = clocks(h.Clocks), readings(h.Readings), h.ProtoReflect().GetUnknown()
	w.GameRecords = h.GameRecords
	for _, update := range h.Updates {
		w.Updates = append(w.Updates, update.Renames)
	}
	readShards(w, h)
	readSaves(w, h)
	w.Manifest, err = r.designs.Manifest(design.HashFrom(h.Manifest))
	return err
}

func (r *reader) headPart(ref *stored.PartRef) error {
	if ref.Kind != levelKind {
		data, err := r.part(ref.Id)
		r.w.Foreign.Parts = append(r.w.Foreign.Parts, world.ForeignPart{Kind: ref.Kind, ID: ref.Id, Data: data})
		return err
	}
	var level stored.Level
	if err := r.read(ref.Id, &level); err != nil {
		return err
	}
	return r.level(&level)
}

func storedClocks(c world.Clocks) *stored.Clocks {
	return &stored.Clocks{Play: c.Play, Game: c.GameTime()}
}

func clocks(c *stored.Clocks) world.Clocks {
	if c == nil {
		return world.Clocks{}
	}
	return world.ClocksOf(c.Play, c.Game)
}

func storedReading(r world.Reading) *stored.Reading {
	return &stored.Reading{Seq: r.Seq, Clocks: storedClocks(r.Clocks)}
}

func reading(r *stored.Reading) world.Reading {
	return world.Reading{Seq: r.GetSeq(), Clocks: clocks(r.GetClocks())}
}

func storedReadings(r world.Readings) *stored.Readings {
	return &stored.Readings{Tick: storedReading(r.Tick), Check: storedReading(r.Check)}
}

func readings(r *stored.Readings) world.Readings {
	return world.Readings{Tick: reading(r.GetTick()), Check: reading(r.GetCheck())}
}
