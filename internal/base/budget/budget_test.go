package budget_test

import (
	"testing"
	"time"

	"github.com/coppice/coppice/internal/base/budget"
)

const mib = 1 << 20

func TestCachesGiveWayToWorkFromTheLeastRecentlyUsed(t *testing.T) {
	b := budget.New(10 * mib)
	words, numbers := budget.NewCache[string, string](b), budget.NewCache[int, int](b)
	words.Put("old", "a", 3*mib)
	numbers.Put(1, 1, 3*mib)
	words.Put("new", "b", 3*mib)
	words.Get("old")

	release := b.TryReserve(3 * mib)
	_, hasOld := words.Get("old")
	_, hasNumber := numbers.Get(1)
	_, hasNew := words.Get("new")
	if !hasOld || hasNumber || !hasNew || b.Used() > 10*mib {
		t.Errorf("kept: %t, %t, %t, in %d bytes; want only the number gone", hasOld, hasNumber, hasNew, b.Used())
	}
	release()
	words.Forget(time.Now())
	if b.Used() != 0 {
		t.Errorf("%d bytes are still used", b.Used())
	}
}

func TestWorkLargerThanTheBudgetRunsAlone(t *testing.T) {
	b := budget.New(mib)
	release, err := b.Reserve(t.Context(), 5*mib)
	if err != nil {
		t.Fatal(err)
	}
	if b.TryReserve(1) != nil {
		t.Error("other work found room")
	}
	release()
	if b.TryReserve(mib) == nil {
		t.Error("the bytes were not given back")
	}
}
