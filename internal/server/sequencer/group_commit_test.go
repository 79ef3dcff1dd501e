package sequencer

import (
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coppice/coppice/internal/storage/store"
)

// fakeDisk holds each transaction of a group commit open until the test gives it a result.
type fakeDisk struct {
	t       *testing.T
	commits *groupCommit
	// begun gets the sizes of each transaction's runs, in ascending order.
	begun   chan []int
	results chan error
	// coreWait is set before the first offer.
	coreWait time.Duration
}

// withFakeDisk runs a test on a fake clock, which moves only while every goroutine is blocked.
func withFakeDisk(t *testing.T, test func(*testing.T, *fakeDisk)) {
	synctest.Test(t, func(t *testing.T) {
		d := &fakeDisk{t: t, begun: make(chan []int, 1), results: make(chan error)}
		d.commits = newGroupCommit(func(runs []*store.Run) error {
			var sizes []int
			for _, run := range runs {
				sizes = append(sizes, run.Size())
			}
			slices.Sort(sizes)
			d.begun <- sizes
			return <-d.results
		}, func() time.Duration { return d.coreWait })
		go d.commits.serve()
		defer d.commits.close()
		test(t, d)
	})
}

func grow(run *store.Run, size int) *store.Run {
	run.AddBlob(store.Blob{Data: make([]byte, size)})
	return run
}

// offer starts a writer, and returns where its result will come.
func (d *fakeDisk) offer(run *store.Run, arrived signal, extend func() (bool, error)) <-chan error {
	result := make(chan error, 1)
	d.commits.enter()
	go func() {
		defer d.commits.leave()
		result <- d.commits.commit(run, arrived, extend)
	}()
	synctest.Wait()
	return result
}

func (d *fakeDisk) offerBytes(size int) <-chan error {
	return d.offer(grow(new(store.Run), size), nil, nil)
}

// expect waits for the next transaction, and returns how long that took to begin.
func (d *fakeDisk) expect(sizes ...int) time.Duration {
	d.t.Helper()
	began := time.Now()
	got := <-d.begun
	if !slices.Equal(got, sizes) {
		d.t.Errorf("the transaction has runs of %v bytes, want %v", got, sizes)
	}
	return time.Since(began)
}

func TestALoneRunWaitsOnlyForItsOwnSync(t *testing.T) {
	withFakeDisk(t, func(t *testing.T, d *fakeDisk) {
		result := d.offerBytes(1)
		waited := d.expect(1)
		if waited != 0 {
			t.Errorf("it waited %v for nobody", waited)
		}
		synctest.Wait()
		if len(result) > 0 {
			t.Error("it was answered before the sync ended")
		}
		d.results <- nil
		must(t, <-result)
	})
}

func TestRunsOfferedDuringASyncShareTheNextAndItsResult(t *testing.T) {
	withFakeDisk(t, func(t *testing.T, d *fakeDisk) {
		first := d.offerBytes(1)
		d.expect(1)
		later := []<-chan error{d.offerBytes(2), d.offerBytes(3), d.offerBytes(4)}
		d.results <- nil
		must(t, <-first)

		d.expect(2, 3, 4)
		full := errors.New("the disk is full")
		d.results <- full
		for _, result := range later {
			if err := <-result; !errors.Is(err, full) {
				t.Errorf("a run of the failed group got %v", err)
			}
		}
	})
}

func TestTheCommitterRestsWhileTheCoresAreCrowded(t *testing.T) {
	for coreWait, want := range map[time.Duration]time.Duration{0: 0, time.Millisecond: 4 * time.Millisecond, time.Hour: maxRest} {
		withFakeDisk(t, func(t *testing.T, d *fakeDisk) {
			d.coreWait = coreWait
			first := d.offerBytes(1)
			d.expect(1)
			began := time.Now()
			d.results <- nil
			must(t, <-first)
			if late := time.Since(began); late != 0 {
				t.Errorf("the rest held up a receipt by %v", late)
			}

			second := d.offerBytes(2)
			if rested := d.expect(2); rested != want {
				t.Errorf("with a wait of %v for a core, it rested for %v, want %v", coreWait, rested, want)
			}
			d.results <- nil
			must(t, <-second)
			time.Sleep(maxRest) // On the fake clock. The committer must be awake when the test ends.
		})
	}
}

func TestHowLongAGroupWaitsForABusyWriter(t *testing.T) {
	for _, c := range []struct {
		name          string
		size          int
		busyFor, want time.Duration
	}{
		{"until it leaves", 1, gatherTime / 2, gatherTime / 2},
		{"no longer than gatherTime", 1, time.Hour, gatherTime},
		{"not at all when full", groupBytes, time.Hour, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			withFakeDisk(t, func(t *testing.T, d *fakeDisk) {
				d.commits.enter()
				leaving := time.AfterFunc(c.busyFor, d.commits.leave)
				defer leaving.Stop()

				result := d.offerBytes(c.size)
				waited := d.expect(c.size)
				if waited != c.want {
					t.Errorf("it waited %v, want %v", waited, c.want)
				}
				d.results <- nil
				must(t, <-result)
			})
		})
	}
}

func TestARunGrowsUntilItIsTakenOrFull(t *testing.T) {
	for _, c := range []struct {
		name       string
		room, want int
	}{
		{"taken", 100, 4},
		{"full", 2, 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			withFakeDisk(t, func(t *testing.T, d *fakeDisk) {
				d.offerBytes(9)
				d.expect(9)

				run := grow(new(store.Run), 1)
				arrived := newSignal()
				result := d.offer(run, arrived, func() (bool, error) {
					grow(run, 1)
					return run.Size() < c.room, nil
				})
				for range 3 {
					arrived.notify()
					synctest.Wait()
				}
				d.results <- nil
				d.expect(c.want)

				arrived.notify()
				synctest.Wait()
				if run.Size() != c.want {
					t.Error("the run grew while it was being written")
				}
				d.results <- nil
				must(t, <-result)
			})
		})
	}
}

func TestARunThatIsEmptyOrFailsToGrowIsNotWritten(t *testing.T) {
	withFakeDisk(t, func(t *testing.T, d *fakeDisk) {
		must(t, <-d.offer(new(store.Run), nil, nil))
		d.offerBytes(1)
		d.expect(1)

		partial := errors.New("the run holds part of a write")
		arrived := newSignal()
		arrived.notify()
		result := d.offer(grow(new(store.Run), 2), arrived, func() (bool, error) { return false, partial })
		if err := <-result; !errors.Is(err, partial) {
			t.Errorf("its writer got %v", err)
		}

		d.offerBytes(3)
		d.results <- nil
		d.expect(3)
		d.results <- nil
	})
}
