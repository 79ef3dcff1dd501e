package order_test

import (
	"flag"
	"log"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/coppice/coppice/bus/shard/internal/order"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func TestSwappingMatchesASlice(t *testing.T) {
	matchesASlice(t, order.Swapping, func(ids []int, index int) []int {
		ids[index] = ids[len(ids)-1]
		return ids[:len(ids)-1]
	})
}

func TestShiftingMatchesASlice(t *testing.T) {
	matchesASlice(t, order.Shifting, func(ids []int, index int) []int { return slices.Delete(ids, index, index+1) })
}

func matchesASlice(t *testing.T, empty func() order.Order, remove func(ids []int, index int) []int) {
	const most = 40
	rapid.Check(t, func(t *rapid.T) {
		got, want := empty(), []int(nil)
		for _, toggled := range rapid.SliceOfN(rapid.IntRange(0, most), 100, 300).Draw(t, "ids") {
			if index := slices.Index(want, toggled); index >= 0 {
				got.Remove(index)
				want = remove(want, index)
			} else {
				got.Append(toggled)
				want = append(want, toggled)
			}
			if got.Len() != len(want) {
				t.Fatalf("Len = %d, want %d", got.Len(), len(want))
			}
			for id := range most + 1 {
				index, ok := got.Index(id)
				if ok != slices.Contains(want, id) || ok && (want[index] != id || got.At(index) != id) {
					t.Fatalf("Index(%d) = %d, %t in %v", id, index, ok, want)
				}
			}
		}
	})
}
