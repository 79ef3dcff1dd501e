package e2e

import (
	"flag"
	"math/rand/v2"
	"testing"

	"github.com/coppice/coppice/internal/test/servicetest"
)

var (
	kills = flag.Int("kills", 15, "how many faults a run of the fault suite has")
	seed  = flag.Uint64("seed", 1, "the seed of its play and its faults")
)

// survive kills ingest, the compactor and the broker under load, and returns what is wrong afterwards.
func survive(t *testing.T, ingest string, kills int) error {
	data, random := t.TempDir(), rand.New(rand.NewPCG(*seed, 0))
	broker := startBroker(t, "-p", "-1")
	starts := []func() *daemon{
		func() *daemon { return startBroker(t, "-p", broker.port()) },
		func() *daemon {
			return start(t, ingest, "--data", data, "--nats", broker.nats, "--http", "", "--compactor", "external")
		},
		func() *daemon { return start(t, "compactor", "--nats", broker.nats) },
	}
	running := []*daemon{broker, starts[1](), starts[2]()}
	c := servicetest.Connect(t, broker.nats)
	load := startLoad(t, c, *seed, 3, 3)
	var killed [3]int
	for done := 0; done < kills; {
		load.await(t, 1+random.IntN(120))
		// Each bit is a process. ingest is in most of the sets, and the broker comes back first.
		victims := []int{2, 2, 2, 1, 4, 6, 3, 7}[random.IntN(8)]
		for i, d := range running {
			if victims>>i&1 == 1 {
				d.kill()
				killed[i], done = killed[i]+1, done+1
			}
		}
		for i := range running {
			if victims>>i&1 == 1 {
				running[i] = starts[i]()
			}
		}
	}
	if err := load.audit(t, c); err != nil {
		return err
	}
	running[1].kill()
	t.Logf("%d receipts; kills of the broker, ingest and the compactor: %v; %s", load.receipts.Load(), killed, running[1].coppice(t, nil, "verify", "--data", data))
	return nil
}

func TestKillsLoseAndDoubleNothing(t *testing.T) {
	if err := survive(t, "ingest", *kills); err != nil {
		t.Fatal(err)
	}
}
