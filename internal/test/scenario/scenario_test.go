package scenario

import (
	"bytes"
	"flag"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/google/go-cmp/cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/mirror"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/snapshot"
)

const worldName = "scenario"

func TestScenarios(t *testing.T) {
	// One host rewrites the files, and the next run holds the others to them.
	memoryOnly := testing.Short() || flag.Lookup("rewrite").Value.String() == "true"
	for name, start := range hosts {
		if memoryOnly && name != "memory" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
				t.Parallel()
				r := new(run)
				r.host, r.client = start(t, r.clockFor(t, path))
				datadriven.RunTest(t, path, r.command)
				checkAgainstReplay(t, r.client)
			})
		})
	}
}

// checkAgainstReplay holds the service's state, to the byte, to a fold of the whole log.
func checkAgainstReplay(t *testing.T, c *client.Client) {
	served, _, err := c.Fetch(t.Context(), worldName, &events.FetchRequest{What: &events.FetchRequest_StateAt{}})
	if err != nil {
		t.Fatal(err)
	}
	replayed, err := mirror.New(t.Context(), c).Current(t.Context(), worldName, world.New())
	if err != nil {
		t.Fatal(err)
	}
	want, err := snapshot.Pack(replayed)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(served, want) {
		t.Errorf("the service's state (-) differs from a replay of its log (+):\n%s", cmp.Diff(served, want))
	}
}
