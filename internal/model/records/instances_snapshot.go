package records

import (
	"errors"
	"maps"
	"slices"

	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// pageRecords keeps a part well under a megabyte. It is part of the format: ids count pages.
const pageRecords = 8192

// The bits of a record's flags.
const (
	removedFlag = 1 << iota
	timedFlag
	detailFlag
	runFlag
)

var errColumns = errors.New("a page of records is malformed")

func (instances) write(to Sink, name string, from *world.Level, into *stored.Level) error {
	for id, table := range from.Tables.All() {
		t, err := writeTable(to, name, id, table)
		if err != nil {
			return err
		}
		into.Tables = append(into.Tables, t)
	}
	return nil
}

func (instances) read(r *Reader, from *stored.Level) error {
	for _, t := range from.Tables {
		if err := readTable(r, from.Name, t); err != nil {
			return err
		}
	}
	return nil
}

func writeTable(to Sink, level string, id world.TableID, table *world.Table) (*stored.Table, error) {
	basis := table.Basis
	t := &stored.Table{
		Actor: id.Actor, Component: id.Component, Mesh: id.Mesh, Written: table.Written,
		Whole: table.Whole, InPlay: table.InPlay, CustomCountChanged: table.CustomCountChanged,
		Basis: &stored.Basis{
			Design: basis.Design.Bytes(), Actor: basis.Actor, Component: basis.Component,
			Fingerprint: basis.Fingerprint.Bytes(), Size: uint64(basis.Size), CustomCount: uint32(basis.CustomCount),
		},
	}
	for _, list := range world.Lists {
		for from := 0; from < table.Records(list).Len(); from += pageRecords {
			page := recordPageID(level, t, len(t.Pages))
			encode := func() ([]byte, error) {
				return recordPage(list, keyedRecords(table.Records(list), from, pageRecords)).MarshalVT()
			}
			if err := putPage(to, page, encode); err != nil {
				return nil, err
			}
			t.Pages = append(t.Pages, page)
		}
	}
	var err error
	if shared, ok := to.(*SharedSink); ok && len(t.Pages) > 0 {
		t.Pages, err = shared.tablePages(level, id, table)
	}
	return t, err
}

func recordPageID(level string, t *stored.Table, page int) []byte {
	return PartID(t.Written, page, "records", level, t.Actor, t.Component, t.Mesh)
}

func readTable(r *Reader, level string, t *stored.Table) (err error) {
	r.World.EditTable(level, world.TableID{Actor: t.Actor, Component: t.Component, Mesh: t.Mesh}, func(table *world.Table) {
		table.Written, table.Whole, table.InPlay, table.CustomCountChanged = t.Written, t.Whole, t.InPlay, t.CustomCountChanged
		basis := t.GetBasis()
		table.Basis = world.Basis{
			Design: design.HashFrom(basis.GetDesign()), Actor: basis.GetActor(), Component: basis.GetComponent(),
			Fingerprint: design.HashFrom(basis.GetFingerprint()), Size: int(basis.GetSize()), CustomCount: int(basis.GetCustomCount()),
		}
		if r.Seen != nil {
			table.InPlay = true // The world drops any other table that has no records, and its basis with it.
		}
		for _, id := range t.Pages {
			if r.Seen.repeats("records", id) {
				continue
			}
			var page stored.RecordPage
			if err = r.decode(id, &page); err != nil {
				return
			}
			if err = putRecords(table, &page); err != nil {
				return
			}
		}
	})
	return err
}

// keyedRecords lists at most so many records, after skipping some.
func keyedRecords(records world.Records, skip, most int) []*keyed {
	backing := make([]keyed, min(most, records.Len()-skip))
	list := make([]*keyed, 0, len(backing))
	for key, record := range records.Skip(skip) {
		if len(list) == len(backing) {
			break
		}
		backing[len(list)] = keyed{key, record}
		list = append(list, &backing[len(list)])
	}
	return list
}

func recordPage(list world.List, entries []*keyed) *stored.RecordPage {
	n := len(entries)
	p := &stored.RecordPage{
		List: uint32(list), X: make([]float64, n), Y: make([]float64, n), Z: make([]float64, n),
		Nth: make([]uint32, n), Seq: make([]uint64, n), Flags: make([]byte, n),
	}
	for i, entry := range entries {
		key, record := entry.key, entry.record
		p.X[i], p.Y[i], p.Z[i] = key.At[0], key.At[1], key.At[2]
		p.Nth[i] = key.Nth
		p.Seq[i] = record.Seq
		if record.Removed {
			p.Flags[i] |= removedFlag
		}
		if record.Timed {
			p.Flags[i] |= timedFlag
			p.RemovedAt = append(p.RemovedAt, record.RemovedAt)
		}
		if record.Run != 0 {
			p.Flags[i] |= runFlag
			p.Runs = append(p.Runs, record.Run)
		}
		if record.Detail != nil {
			p.Flags[i] |= detailFlag
			p.Details = append(p.Details, storedDetail(record))
		}
	}
	return p
}

func putRecords(table *world.Table, p *stored.RecordPage) error {
	n := len(p.Flags)
	if int(p.List) >= len(world.Lists) || len(p.X) != n || len(p.Y) != n || len(p.Z) != n || len(p.Nth) != n || len(p.Seq) != n {
		return errColumns
	}
	for i, flags := range p.Flags {
		record := world.Record{Seq: p.Seq[i], Removed: flags&removedFlag != 0, Timed: flags&timedFlag != 0}
		if record.Timed {
			if len(p.RemovedAt) == 0 {
				return errColumns
			}
			record.RemovedAt, p.RemovedAt = p.RemovedAt[0], p.RemovedAt[1:]
		}
		if flags&runFlag != 0 {
			if len(p.Runs) == 0 {
				return errColumns
			}
			record.Run = p.Runs[0]
			p.Runs = p.Runs[1:]
		}
		if flags&detailFlag != 0 {
			if len(p.Details) == 0 || !wellFormed(p.Details[0]) {
				return errColumns
			}
			record.Detail, p.Details = detailFrom(p.Details[0], record.Seq), p.Details[1:]
		}
		table.Put(world.List(p.List), world.KeyOf(geom.Vec{p.X[i], p.Y[i], p.Z[i]}, p.Nth[i]), record)
	}
	return nil
}

func wellFormed(d *stored.Detail) bool {
	return (len(d.To) == 0 || len(d.To) == 3) && (len(d.Rotation) == 0 || len(d.Rotation) == 4) && (len(d.Scale) == 0 || len(d.Scale) == 3)
}

func storedDetail(record world.Record) *stored.Detail {
	d, looks := record.Detail, record.Detail.Looks()
	s := &stored.Detail{
		To: looks.To, Rotation: looks.Rotation, Scale: looks.Scale, Custom: looks.Custom, CustomCount: d.CustomCount,
		Animation: looks.Animation, Id: looks.ID, Was: d.Was, ChangedAt: d.ChangedAt, Uid: d.UID,
	}
	if d.Origin != 0 {
		s.Age = record.Seq - d.Origin + 1
	}
	if len(d.Values) > 0 {
		for _, name := range slices.Sorted(maps.Keys(d.Values)) {
			s.Values = append(s.Values, &stored.NamedValue{Name: name, Value: d.Values[name]})
		}
	}
	return s
}

func detailFrom(s *stored.Detail, seq uint64) *world.Detail {
	d := world.Looks{To: s.To, Rotation: s.Rotation, Scale: s.Scale, Custom: s.Custom, Animation: s.Animation, ID: s.Id}.Detail()
	d.CustomCount, d.Was = s.CustomCount, s.Was
	d.ChangedAt = s.ChangedAt
	d.UID = s.Uid
	if s.Age != 0 {
		d.Origin = seq - s.Age + 1
	}
	if len(s.Values) > 0 {
		d.Values = make(world.Values, len(s.Values))
		for _, named := range s.Values {
			d.Values[named.Name] = named.Value
		}
	}
	return &d
}
