package snapshot_test

import (
	"bytes"
	"errors"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
	"github.com/coppice/coppice/snapshot"
)

// shelf keeps parts by id, and counts those that it is given.
type shelf struct {
	parts map[string][]byte
	puts  int
}

func newShelf() *shelf { return &shelf{parts: map[string][]byte{}} }

func (s *shelf) Has(id []byte) (bool, error) { return s.parts[string(id)] != nil, nil }

func (s *shelf) Put(id, data []byte) error {
	s.parts[string(id)] = data
	s.puts++
	return nil
}

func (s *shelf) write(t *testing.T, w *world.World) *stored.Snapshot {
	t.Helper()
	data, err := snapshot.Write(w.Freeze(), s)
	head := new(stored.Snapshot)
	if err := errors.Join(err, head.UnmarshalVT(data)); err != nil {
		t.Fatal(err)
	}
	return head
}

func (s *shelf) read(head *stored.Snapshot) (*world.World, error) {
	data, err := head.MarshalVT()
	if err != nil {
		return nil, err
	}
	return snapshot.Read(data, func(id []byte) ([]byte, error) { return s.parts[string(id)], nil }, design.NewLibrary(nil))
}

func fellIn(w *world.World, level, component string) {
	w.Seq++
	w.EditTable(level, world.TableID{Actor: "Foliage", Component: component}, func(table *world.Table) {
		table.Put(world.Unmatched, world.KeyOf(geom.Vec{float64(w.Seq)}, 0), world.Record{Seq: w.Seq, Removed: true})
	})
}

func TestSnapshotsShareWhatHasNotChanged(t *testing.T) {
	w, parts := world.New(), newShelf()
	for _, level := range []string{"Cave", "Forest", "Shore"} {
		fellIn(w, level, "Oaks")
		fellIn(w, level, "Pines")
	}
	first := parts.write(t, w)
	fellIn(w, "Forest", "Pines")
	parts.puts = 0
	second := parts.write(t, w)
	if parts.puts != 2 {
		t.Errorf("the second snapshot wrote %d parts, want one level and one page", parts.puts)
	}
	for want, head := range map[int]*stored.Snapshot{6: first, 7: second} {
		if got, err := parts.read(head); err != nil || got.Counts.Unmatched != want {
			t.Errorf("the snapshot of %d records reads as %+v, %v", want, got, err)
		}
	}
}

// U8
func TestWhatALaterVersionWroteIsWrittenBack(t *testing.T) {
	w, old := world.New(), newShelf()
	fellIn(w, "Forest", "Pines")
	head := old.write(t, w)
	field := protowire.AppendString(protowire.AppendTag(nil, 999, protowire.BytesType), "weather")
	head.ProtoReflect().SetUnknown(field)
	level := string(head.Parts[0].Id)
	old.parts[level] = append(old.parts[level], field...)
	head.Parts, old.parts["tide"] = append(head.Parts, &stored.PartRef{Kind: "tides", Id: []byte("tide")}), []byte("high")

	w, err := old.read(head)
	if err != nil {
		t.Fatal(err)
	}
	fellIn(w, "Forest", "Pines")
	fresh := newShelf()
	head = fresh.write(t, w)
	if got := head.ProtoReflect().GetUnknown(); !bytes.Equal(got, field) {
		t.Errorf("the head's unknown fields are %q", got)
	}
	if !bytes.HasSuffix(fresh.parts[string(head.Parts[0].Id)], field) {
		t.Error("the level lost its unknown field")
	}
	if last := head.Parts[len(head.Parts)-1]; last.Kind != "tides" || string(fresh.parts[string(last.Id)]) != "high" {
		t.Errorf("the parts are %v", head.Parts)
	}
	head.Version++
	if _, err := fresh.read(head); !errors.Is(err, snapshot.ErrNewer) {
		t.Errorf("a newer format: %v", err)
	}
}
