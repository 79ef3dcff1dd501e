//go:build unix

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// awaitTrouble waits until a node says something of some partition.
func (f *fleet) awaitTrouble(node int, says string) {
	f.t.Helper()
	servicetest.Eventually(f.t, fmt.Sprintf("node %d says %q", node, says), func() bool {
		return slices.ContainsFunc(f.status().Partitions, func(p *events.Partition) bool {
			return slices.ContainsFunc(p.Followers, func(follower *events.Follower) bool {
				return follower.Node == fmt.Sprint("node", node) && strings.Contains(follower.Trouble, says)
			})
		})
	})
}

func TestAClusterUpgradesFromTheRelease(t *testing.T) {
	released := releasedProgram(t, "ingest")
	f := startFleet(t, "always", 0, "--partitions", "2")
	f.nodes = make([]*daemon, 3)
	for i := range f.nodes {
		f.startNodeWith(released, i)
	}
	f.awaitAgreement()
	load := startLoad(t, f.client, *seed, 4, 2)
	history := startCounter(t, f.urls)
	load.await(t, 100)

	// A node that is upgraded without the drain halts, harms no other, and can go back.
	f.nodes[2].stop(t)
	load.await(t, 30)
	f.startNode(2)
	f.awaitTrouble(2, "only an earlier release can decide")
	load.await(t, 30)
	f.nodes[2].stop(t)
	f.startNodeWith(released, 2)
	f.awaitAgreement()

	preview := string(f.nodes[0].coppice(t, nil, "cluster", "upgrade"))
	if strings.Count(preview, "undrained") != 6 {
		t.Fatalf("the preview says:\n%s", preview)
	}
	load.await(t, 30)
	began := time.Now()
	drained := string(f.nodes[0].coppice(t, nil, "cluster", "upgrade", "--apply"))
	if strings.Count(drained, "  drained") != 6 {
		t.Fatalf("the drain says:\n%s", drained)
	}
	for i := range f.nodes {
		f.nodes[i].stop(t)
		f.startNode(i)
		load.await(t, 30)
		t.Logf("%d upgraded nodes serve, %v after the drain began", i+1, time.Since(began))
	}
	f.awaitAgreement()

	// The release must not go on from a folder that is past the marker. A new disk gets a copy.
	f.nodes[2].stop(t)
	f.startNodeWith(released, 2)
	f.awaitTrouble(2, "it has format 2")
	load.await(t, 30)
	f.nodes[2].stop(t)
	if err := os.RemoveAll(f.data(2)); err != nil {
		t.Fatal(err)
	}
	f.startNode(2)
	f.awaitAgreement()

	history.stop()
	if err := load.audit(t, f.client); err != nil {
		t.Fatal(err)
	}
	if !porcupine.CheckOperations(counterModel, history.history) {
		t.Error("the history of appends and reads is not linearizable")
	}
	f.checkChains()
}
