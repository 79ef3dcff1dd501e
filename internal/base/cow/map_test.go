package cow

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/coppice/coppice/internal/test/long"
)

type number int

func (n number) Compare(o number) int { return cmp.Compare(n, o) }
func (n number) Prefix() uint64       { return uint64(n / 7) }

type version struct {
	tree  Map[number, int]
	model map[number]int
}

// history grows a map to three levels and shrinks it to nothing, keeping copies on the way.
func history(seed uint64) []version {
	random := rand.New(rand.NewPCG(seed, 0))
	var versions []version
	now := version{model: map[number]int{}}
	for round := range 40 {
		owner := NewOwner()
		for range random.IntN(1500) {
			key := number(random.IntN(6000))
			if random.IntN(20) >= round {
				now.model[key] = 1 + random.IntN(3)
				Set(&now.tree, owner, key, now.model[key])
				continue
			}
			for k := key; k < key+4; k++ {
				delete(now.model, k)
				Delete(&now.tree, owner, k)
			}
		}
		versions = append(versions, version{now.tree, maps.Clone(now.model)})
	}
	return versions
}

func TestCopiesKeepTheirContents(t *testing.T) {
	long.Test(t)
	for seed := range uint64(5) {
		for i, v := range history(seed) {
			keys := slices.Sorted(maps.Keys(v.model))
			if !slices.Equal(v.tree.Keys(), keys) || v.tree.Len() != len(keys) || !maps.Equal(maps.Collect(v.tree.All()), v.model) {
				t.Fatalf("seed %d, copy %d: contents differ from the model", seed, i)
			}
			for key := number(0); key < 6000; key += 97 {
				rank, found := slices.BinarySearch(keys, key)
				if v.tree.Rank(key) != rank || v.tree.Has(key) != found || v.tree.At(key) != v.model[key] {
					t.Fatalf("seed %d, copy %d: key %d is misplaced", seed, i, key)
				}
				from, skipped := maps.Collect(v.tree.From(key)), maps.Collect(v.tree.Skip(rank))
				if len(from) != len(keys)-rank || !maps.Equal(from, skipped) {
					t.Fatalf("seed %d, copy %d: the entries from key %d are wrong", seed, i, key)
				}
			}
		}
	}
}

func TestDiffEqualsComparingEverything(t *testing.T) {
	versions := history(9)
	for i := range versions {
		before, after := versions[max(i-1-i%3, 0)], versions[i]
		var want []Change[number, int]
		for key := range number(6004) {
			if before.model[key] != after.model[key] {
				want = append(want, Change[number, int]{key, before.model[key], after.model[key]})
			}
		}
		if got := slices.Collect(Diff(before.tree, after.tree)); !slices.Equal(got, want) {
			t.Fatalf("copy %d: got %d changes, want %d", i, len(got), len(want))
		}
	}
}

type counted struct {
	n        int
	compares *int
}

func (counted) Prefix() uint64 { return 0 }

func (c counted) Compare(o counted) int {
	*c.compares++
	return cmp.Compare(c.n, o.n)
}

func TestDiffSkipsSharedNodes(t *testing.T) {
	compares := 0
	var before Map[counted, int]
	owner := NewOwner()
	for n := range 100_000 {
		Set(&before, owner, counted{2 * n, &compares}, 1)
	}
	after := before
	Set(&after, NewOwner(), counted{77_777, &compares}, 1)
	compares = 0
	if changes := slices.Collect(Diff(before, after)); len(changes) != 1 || compares > 3*fanout {
		t.Errorf("%d changes after %d comparisons, want 1 after a leaf or two", len(changes), compares)
	}
}

func TestWritersOfOneCopyKeepApart(t *testing.T) {
	for _, v := range history(7)[:20] {
		var writers sync.WaitGroup
		branches := []version{{v.tree, maps.Clone(v.model)}, {v.tree, maps.Clone(v.model)}, {v.tree, maps.Clone(v.model)}}
		for i := range branches {
			writers.Go(func() {
				b, owner, random := &branches[i], NewOwner(), rand.New(rand.NewPCG(uint64(i), 1))
				for range 300 {
					key := number(random.IntN(6000))
					b.model[key] = 10 + i
					Set(&b.tree, owner, key, b.model[key])
				}
			})
		}
		writers.Wait()
		for i, b := range append(branches, v) {
			if !maps.Equal(maps.Collect(b.tree.All()), b.model) {
				t.Fatalf("branch %d has another's writes, or lacks its own", i)
			}
		}
	}
}
