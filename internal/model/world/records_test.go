package world

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
)

// somewhere returns one of few places, so that instances stack, and share strips and whole centimetres.
func somewhere(random *rand.Rand) geom.Vec {
	return geom.Vec{float64(random.IntN(9)-4) * 700, float64(random.IntN(12)-6) / 4, float64(random.IntN(2))}
}

func grove(random *rand.Rand) *design.Component {
	described := new(events.Component)
	for range 300 {
		described.Instances = append(described.Instances, &events.Instance{At: somewhere(random).Slice()})
	}
	return design.NewComponent(described)
}

// twins are a table whose records are kept by key, and one with the same records that is numbered now and then.
type twins struct{ byKey, byNumber Table }

// playOn returns the next state of both tables.
func (pair twins) playOn(random *rand.Rand, basis *design.Component) twins {
	pair.byKey.owner, pair.byNumber.owner = cow.NewOwner(), cow.NewOwner()
	if random.IntN(4) == 0 {
		pair.byNumber.Number(basis)
	}
	for range random.IntN(12) {
		found := basis.Key(random.IntN(basis.Len()))
		key := KeyOf(found.At, found.Nth)
		record := Record{Seq: 1 + random.Uint64N(9), Removed: true}
		if random.IntN(3) > 0 {
			record = record.timed(float64(random.IntN(5)))
		}
		roll := random.IntN(300)
		for _, table := range []*Table{&pair.byKey, &pair.byNumber} {
			switch {
			case roll < 2:
				table.Clear(Designed)
			case roll < 3:
				table.Put(Designed, KeyOf(found.At, 999), record)
			case roll < 10:
				table.TimeRemovals(7)
			case roll < 100:
				table.Drop(Designed, key)
			default:
				table.Put(Designed, key, record)
			}
		}
	}
	return pair
}

func TestRecordsReadTheSameByKeyAndByNumber(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	basis := grove(random)
	states, numbered := []twins{{}}, 0
	for range 2000 {
		earlier := states[max(0, len(states)-1-random.IntN(20)*random.IntN(2))]
		now := states[max(0, len(states)-1-random.IntN(10)/9)].playOn(random, basis)
		states = append(states, now)
		want, got := now.byKey.Records(Designed), now.byNumber.Records(Designed)
		if got.numbering != nil {
			numbered++
		}

		key := KeyOf(somewhere(random), random.Uint32N(3))
		found := basis.Key(random.IntN(basis.Len()))
		record, _ := got.Of(basis, found)
		box := geom.Around(key.At, geom.Vec{800, 1, 1})
		for name, same := range map[string]bool{
			"Keys":   slices.Equal(got.Keys(), want.Keys()),
			"Get":    got.At(key) == want.At(key) && got.Has(key) == want.Has(key),
			"Of":     record == want.At(KeyOf(found.At, found.Nth)),
			"Rank":   got.Rank(key) == want.Rank(key),
			"From":   maps.Equal(maps.Collect(got.From(key)), maps.Collect(want.From(key))),
			"Within": maps.Equal(maps.Collect(Within(got, box)), maps.Collect(Within(want, box))),
			"DiffRecords": slices.Equal(
				slices.Collect(DiffRecords(earlier.byNumber.Records(Designed), got)),
				slices.Collect(cow.Diff(earlier.byKey.lists[Designed].byKey, want.byKey))),
		} {
			if !same {
				t.Fatalf("%s differs in state %d, at %v", name, len(states), key)
			}
		}
		checkTimings(t, &earlier.byNumber, &now.byNumber)
	}
	if numbered < len(states)/4 {
		t.Errorf("only %d states of %d were numbered", numbered, len(states))
	}
}

func timedRemovals(table *Table) map[Key]float64 {
	timed := map[Key]float64{}
	for key, record := range table.Records(Designed).All() {
		if record.Timed {
			timed[key] = record.RemovedAt
		}
	}
	return timed
}

func checkTimings(t *testing.T, earlier, now *Table) {
	t.Helper()
	timed := timedRemovals(earlier)
	for timing := range now.TimingsSince(earlier, Designed) {
		at, has := timed[timing.Key]
		if has != timing.Ceased || has && at != timing.RemovedAt {
			t.Fatalf("%+v comes while the removal is %v, %t", timing, at, has)
		}
		timed[timing.Key] = timing.RemovedAt
		if timing.Ceased {
			delete(timed, timing.Key)
		}
	}
	if want := timedRemovals(now); !maps.Equal(timed, want) {
		t.Fatalf("the timings lead to %v, want %v", timed, want)
	}
}

func TestTimingsComeInTheOrderOfTheirFolds(t *testing.T) {
	table := Table{owner: cow.NewOwner()}
	remove := func(y, reading float64) Timing {
		key := KeyOf(geom.Vec{0, y, 0}, 0)
		table.Put(Designed, key, Record{Seq: 1, Removed: true}.timed(reading))
		return Timing{Key: key, RemovedAt: reading}
	}
	remove(5, 1)
	earlier := table
	table.owner = cow.NewOwner()
	want := []Timing{remove(9, 2), remove(1, 3)}
	if got := slices.Collect(table.TimingsSince(&earlier, Designed)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDesignsShareTheInstancesOfAnUnchangedComponent(t *testing.T) {
	first, again := grove(rand.New(rand.NewPCG(1, 2))), grove(rand.New(rand.NewPCG(1, 2)))
	if other := grove(rand.New(rand.NewPCG(1, 3))); first.Numbering() != again.Numbering() || first.Numbering() == other.Numbering() {
		t.Error("a numbering must be shared by equal components, and by no others")
	}
}
