package design

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
)

// shelf is a library with the blobs behind it.
type shelf struct {
	*Library
	t     *testing.T
	blobs map[Hash][]byte
	// fetched counts the bytes that libraries have asked for.
	fetched int
}

func newShelf(t *testing.T) *shelf {
	s := &shelf{t: t, blobs: map[Hash][]byte{}}
	s.Library = NewLibrary(s.find)
	return s
}

func (s *shelf) find(hash Hash) ([]byte, error) {
	data, ok := s.blobs[hash]
	if !ok {
		return nil, fmt.Errorf("%s was never stored", hash)
	}
	s.fetched += len(data)
	return data, nil
}

func (s *shelf) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *shelf) stage(m proto.Message) Hash {
	hash, data, err := Encode(m)
	s.must(err)
	s.blobs[hash] = data
	return hash
}

func (s *shelf) manifest(from *events.Manifest) *Manifest {
	m, err := s.Manifest(s.stage(from))
	s.must(err)
	return m
}

// merge also returns how many bytes it had to store.
func (s *shelf) merge(base *Manifest, levels map[string]string) (merged *Manifest, stored int) {
	merged, blobs, err := s.Merge(base, s.manifest(&events.Manifest{Levels: levels}))
	s.must(err)
	for _, data := range blobs {
		s.blobs[HashOf(data)] = data
		stored += len(data)
	}
	return merged, stored
}

// check holds a manifest against its model, both as it is and as a new library loads it.
func (s *shelf) check(m *Manifest, want map[string]string) {
	s.t.Helper()
	loaded, err := NewLibrary(s.find).Manifest(m.Hash())
	s.must(err)
	for _, m := range []*Manifest{m, loaded} {
		if !slices.Equal(m.Levels(), slices.Sorted(maps.Keys(want))) {
			s.t.Fatalf("it lists %d levels, which aren't the %d that it was given", len(m.Levels()), len(want))
		}
		for level, hash := range want {
			if m.DesignHash(level).String() != hash || m.DesignHash(level+"!") != (Hash{}) {
				s.t.Fatalf("level %s has the design %s; want %s, and none beside it", level, m.DesignHash(level), hash)
			}
		}
	}
}

func someLevels(random *rand.Rand, count int) map[string]string {
	levels := map[string]string{}
	for len(levels) < count {
		levels[fmt.Sprint("Cell", random.IntN(8000))] = HashOf(fmt.Append(nil, random.Uint64())).String()
	}
	return levels
}

func TestAMergeDependsOnlyOnTheLevels(t *testing.T) {
	s := newShelf(t)
	random := rand.New(rand.NewPCG(1, 1))
	want := map[string]string{}
	var m *Manifest
	for range 40 {
		overlay := someLevels(random, 1+random.IntN(2)*random.IntN(250))
		maps.Copy(want, overlay)
		m, _ = s.merge(m, overlay)
		s.check(m, want)

		// Up to the limit that is the hash of a whole push, and past it that of any other way there.
		other := s.manifest(&events.Manifest{Levels: want})
		if len(want) > maxFlatLevels {
			first := m.Levels()[0]
			others := maps.Clone(want)
			delete(others, first)
			other, _ = s.merge(s.manifest(&events.Manifest{Levels: others}), map[string]string{first: want[first]})
		}
		if other.Hash() != m.Hash() {
			t.Fatalf("the same %d levels have two hashes", len(want))
		}
	}
	if len(m.pages) < 10 {
		t.Errorf("%d levels make only %d pages", len(want), len(m.pages))
	}
}

func TestAClientsPartsMayOverlap(t *testing.T) {
	s := newShelf(t)
	random := rand.New(rand.NewPCG(2, 2))
	want := someLevels(random, 500)
	root := &events.Manifest{Levels: maps.Clone(want)}
	for range 3 {
		part := &events.Manifest{Levels: someLevels(random, 500)}
		part.Renames = []*events.Rename{{Of: events.Renamed_level, From: "a", To: "b"}}
		root.Parts = append(root.Parts, s.stage(part).String())
		maps.Copy(want, part.Levels)
	}
	m := s.manifest(root)
	s.check(m, want)

	overlay := someLevels(random, 1)
	maps.Copy(want, overlay)
	merged, _ := s.merge(m, overlay)
	s.check(merged, want)
	if len(m.Renames()) != 3 || len(merged.Renames()) != 0 {
		t.Errorf("the parts have %d renames and the merge %d; want 3 and 0", len(m.Renames()), len(merged.Renames()))
	}
}

func TestAPageEndsWhateverTheNames(t *testing.T) {
	s := newShelf(t)
	levels := map[string]string{}
	for n := 0; len(levels) < 3*maxPageLevels; n++ {
		if name := fmt.Sprint("Cell", n); !endsPage(name, 1) {
			levels[name] = HashOf(nil).String()
		}
	}
	m, _ := s.merge(s.manifest(&events.Manifest{Levels: levels}), map[string]string{"Zoo": HashOf(nil).String()})
	if len(m.pages) != 4 {
		t.Errorf("there are %d pages; want 3 full ones, and the new level's", len(m.pages))
	}
}

func TestAPushStoresAndAFoldReadsOnlyWhatChanged(t *testing.T) {
	const pushes = 200
	s := newShelf(t)
	random := rand.New(rand.NewPCG(3, 3))
	m := s.manifest(&events.Manifest{Levels: someLevels(random, 4000)})
	whole := len(s.blobs[m.Hash()])
	m, _ = s.merge(m, someLevels(random, 1))

	folding := NewLibrary(s.find)
	held, err := folding.Manifest(m.Hash())
	s.must(err)
	var stored, read int
	for range pushes {
		var bytes int
		m, bytes = s.merge(m, someLevels(random, 1))
		stored += bytes

		before := s.fetched
		next, err := folding.Manifest(m.Hash())
		s.must(err)
		read += s.fetched - before
		if next.Hash() == held.Hash() {
			t.Fatal("the push changed nothing")
		}
		held = next
	}
	t.Logf("a push stores %d bytes and its fold reads %d, of a manifest of %d", stored/pushes, read/pushes, whole)
	if max(stored, read)/pushes > whole/10 {
		t.Error("that is over a tenth")
	}
}
