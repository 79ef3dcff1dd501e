package e2e

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func TestALostFolderComesBackFromAFolder(t *testing.T) {
	place := filepath.Join(t.TempDir(), "backups")
	loseTheFolderUnderLoad(t, place, place)
}

// acknowledged maps a world and a batch id to the seq of its receipt.
type acknowledged map[[2]string]uint64

// loseTheFolderUnderLoad does so twice, since a restored service must go on in the same place.
// dir has the place's files.
func loseTheFolderUnderLoad(t *testing.T, place, dir string) {
	owed := acknowledged{}
	data := t.TempDir()
	flags := []string{"--backup-to", place, "--backup-every", "50ms", "--backup-whole-every", "300ms"}
	service := startIngest(t, data, nil, flags...)
	const stems = 20_000
	design, keys := servicetest.Forest(1, 2, stems)
	for _, world := range loadedWorlds {
		servicetest.Push(t, servicetest.Connect(t, service.nats), world, design)
	}
	for era := 1; era <= 2; era++ {
		pieces := func() int {
			paths, _ := filepath.Glob(fmt.Sprintf("%s/%06d-*/*/[0-9]*.piece", dir, era))
			return len(paths)
		}
		soFar, stop := keepFelling(t, service, era, keys[(era-1)*stems/2:era*stems/2])
		servicetest.Eventually(t, "the backup follows the load", func() bool { return pieces() > 8 })
		maps.Copy(owed, soFar())
		// Each period sends one piece. The next may have been cut already, but the one after it has not.
		twoPeriodsOn := pieces() + 2
		servicetest.Eventually(t, "two periods have passed", func() bool { return pieces() >= twoPeriodsOn })
		service.kill()
		stop()
		if err := os.RemoveAll(data); err != nil {
			t.Fatal(err)
		}

		if out, err := program(t, "coppice", "restore", place, "--data", data).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		service = startIngest(t, data, nil, flags...)
		logged := acknowledged{}
		c := servicetest.Connect(t, service.nats)
		for _, world := range loadedWorlds {
			for _, event := range servicetest.Log(t, c, world, 0) {
				logged[[2]string{world, event.BatchId}] = event.Seq
			}
		}
		for batch, seq := range owed {
			if logged[batch] != seq {
				t.Fatalf("restore %d has %v at seq %d, and its receipt said %d", era, batch, logged[batch], seq)
			}
		}
		t.Logf("restore %d has all of %d batches", era, len(owed))
	}
	if len(owed) == 0 {
		t.Error("nothing was acknowledged")
	}
}

var loadedWorlds = []string{"north", "south", "east"}

// keepFelling writes to each world until stop is called. soFar returns what has been acknowledged.
func keepFelling(
	t *testing.T, service *daemon, round int, keys []*events.InstanceKey,
) (soFar func() acknowledged, stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	c := servicetest.Connect(t, service.nats)
	var writers sync.WaitGroup
	var mu sync.Mutex
	receipts := acknowledged{}
	for _, world := range loadedWorlds {
		writers.Go(func() {
			for n := 0; ctx.Err() == nil; n++ {
				felling := servicetest.Fell(keys[n%len(keys)])
				batch := &events.Batch{Shard: fmt.Sprint("s", round), Events: []*events.Event{felling}}
				receipt, err := c.Write(ctx, world, batch)
				if err != nil {
					return // The service has been killed.
				}
				if n >= len(keys) {
					continue // A stem that is down already logs nothing.
				}
				mu.Lock()
				receipts[[2]string{world, batch.Id}] = receipt.Seq
				mu.Unlock()
			}
		})
	}
	soFar = func() acknowledged {
		mu.Lock()
		defer mu.Unlock()
		return maps.Clone(receipts)
	}
	stop = func() {
		cancel()
		writers.Wait()
	}
	t.Cleanup(stop)
	return soFar, stop
}
