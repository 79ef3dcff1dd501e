package records

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/world"
)

func TestAVersionsPagesDoNotDependOnTheVersionsBeforeIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	sink := NewSharedSink()
	running := newRecordPager(world.Designed)
	w := world.New()
	for round := range 400 {
		w.Freeze()
		for range random.IntN(40) {
			key := world.KeyOf(geom.Vec{float64(random.IntN(300)), 0, 0}, 0)
			// Seqs repeat and go back, as after a load, and half of them end a page.
			seq := 1 + random.Uint64N(5000)
			for wantsEnd := random.IntN(2) == 0; wantsEnd && !endsPage(seq); {
				seq++
			}
			w.EditTable("Forest", world.TableID{}, func(table *world.Table) {
				if random.IntN(100) < round%100 {
					table.Drop(world.Designed, key)
				} else {
					table.Put(world.Designed, key, world.Record{Seq: seq, Removed: random.IntN(2) == 0})
				}
			})
		}
		version := w.Level("Forest").Tables.At(world.TableID{}).Records(world.Designed)
		got, err := running.write(sink, version)
		if err != nil {
			t.Fatal(err)
		}
		want, err := newRecordPager(world.Designed).write(sink, version)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("round %d gives %d pages, and the version alone %d others: %v", round, len(got), len(want), err)
		}
	}
}

func TestASkimKeepsTheBasisOfATableWhosePagesItHasSeen(t *testing.T) {
	sink := NewSharedSink()
	seen := Seen{}
	w := world.New()
	id := world.TableID{Actor: "Foliage", Component: "Pines"}
	part := func(id []byte) ([]byte, error) {
		for _, part := range sink.Parts {
			if string(part.Id) == string(id) {
				return part.Data, nil
			}
		}
		return nil, errColumns
	}
	for n := range byte(2) {
		w.Seq++
		w.EditTable("Forest", id, func(table *world.Table) {
			table.Basis.Design[0] = 1 + n
			table.Put(world.Designed, world.Key{}, world.Record{Seq: 1, Removed: true})
		})
		written, err := writeTable(sink, "Forest", id, w.Freeze().Level("Forest").Tables.At(id))
		if err != nil {
			t.Fatal(err)
		}
		reader := &Reader{World: world.New(), Part: part, Seen: seen}
		if err := readTable(reader, "Forest", written); err != nil {
			t.Fatal(err)
		}
		table := reader.World.Level("Forest").Tables.At(id)
		if table == nil || table.Basis.Design[0] != 1+n || table.Len() != int(1-n) {
			t.Errorf("state %d has the table %+v", n, table)
		}
	}
}
