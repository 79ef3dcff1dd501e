package scenario

import (
	"bytes"
	"flag"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/google/go-cmp/cmp"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/client/mirror"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/server/cluster"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/snapshot"
)

const worldName = "scenario"

var hostings = map[string]ingest.Options{
	"hosted":   {},
	"external": {ExternalCompactor: true},
	"cluster":  {Cluster: cluster.Options{On: true, Node: "a", Partitions: 2, Replicas: 1}},
	// Nearly every step then meets a world that has just come out of a snapshot.
	"forgetful": {Tuning: sequencer.Tuning{MinTail: 1, TailFactor: 1e-9, Idle: time.Millisecond}},
}

func TestScenarios(t *testing.T) {
	for name, options := range hostings {
		if flag.Lookup("rewrite").Value.String() == "true" && name != "hosted" {
			continue // One writes the files; the next run holds the others to them.
		}
		t.Run(name, func(t *testing.T) {
			datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
				t.Parallel()
				r := &run{Service: servicetest.Start(t, options)}
				if options.ExternalCompactor {
					r.stopCompactor = r.StartCompactor()
				}
				datadriven.RunTest(t, path, r.command)
				checkAgainstReplay(t, r.Service)
			})
		})
	}
}

// checkAgainstReplay holds the service's state, to the byte, to a fold of the whole log.
func checkAgainstReplay(t *testing.T, s *servicetest.Service) {
	served, _, err := s.Client.Fetch(t.Context(), worldName, &events.FetchRequest{What: &events.FetchRequest_StateAt{}})
	if err != nil {
		t.Fatal(err)
	}
	replayed, err := mirror.New(t.Context(), s.Client).Current(t.Context(), worldName, world.New())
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
