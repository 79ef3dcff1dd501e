package cow

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

// arrayVersion is an array beside the plain map that it must agree with.
type arrayVersion struct {
	array Array[int]
	plain map[int]int
}

func (v arrayVersion) check(t *testing.T, length int, random *rand.Rand) {
	t.Helper()
	indexes := slices.Sorted(maps.Keys(v.plain))
	skip := random.IntN(len(indexes) + 1)
	var got []int
	for index, value := range v.array.Skip(skip) {
		got = append(got, index)
		if value != v.plain[index] {
			t.Fatalf("index %d yields %d, want %d", index, value, v.plain[index])
		}
	}
	if !slices.Equal(got, indexes[skip:]) || v.array.Len() != len(indexes) {
		t.Fatalf("of %d, after %d come %v, want %v", v.array.Len(), skip, got, indexes[skip:])
	}
	for _, index := range []int{0, random.IntN(length), length - 1, length} {
		rank, has := slices.BinarySearch(indexes, index)
		if got := v.array.Rank(index); got != rank {
			t.Fatalf("index %d has rank %d, want %d", index, got, rank)
		}
		if value, ok := v.array.Get(index); index < length && (ok != has || value != v.plain[index]) {
			t.Fatalf("index %d holds %d, %t, want %d", index, value, ok, v.plain[index])
		}
	}
}

func TestCopiesOfAnArrayKeepTheirValues(t *testing.T) {
	for _, length := range []int{1, 64, 65, 4096, 300_000} {
		random := rand.New(rand.NewPCG(1, uint64(length)))
		versions := []arrayVersion{{NewArray[int](length), map[int]int{}}}
		for round := range 200 {
			from := versions[max(0, len(versions)-1-random.IntN(3))]
			next, owner := arrayVersion{from.array, maps.Clone(from.plain)}, NewOwner()
			for range random.IntN(30) {
				// The indexes come in clumps, so that pages fill and empty.
				index := (random.IntN(8)*(length/7) + random.IntN(70)) % length
				want := next.plain[index]
				var old int
				if random.IntN(100) < round%100 {
					old = Unset(&next.array, owner, index)
					delete(next.plain, index)
				} else {
					next.plain[index] = 1 + random.IntN(3)
					old = Put(&next.array, owner, index, next.plain[index])
				}
				if old != want {
					t.Fatalf("index %d held %d, want %d", index, old, want)
				}
			}
			checkArrayDiff(t, versions[random.IntN(len(versions))], next)
			checkArrayDiff(t, arrayVersion{plain: map[int]int{}}, next)
			versions = append(versions, next)
		}
		for _, v := range versions {
			v.check(t, length, random)
		}
	}
}

func checkArrayDiff(t *testing.T, before, after arrayVersion) {
	t.Helper()
	patched, last := maps.Clone(before.plain), -1
	for change := range DiffArrays(before.array, after.array) {
		if change.Key <= last || change.Old == change.New || change.Old != patched[change.Key] {
			t.Fatalf("after index %d comes %+v, where there was %d", last, change, patched[change.Key])
		}
		last, patched[change.Key] = change.Key, change.New
	}
	maps.DeleteFunc(patched, func(_, value int) bool { return value == 0 })
	if !maps.Equal(patched, after.plain) {
		t.Fatalf("the changes lead to %v, want %v", patched, after.plain)
	}
}
