//go:build unix

package e2e

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/internal/test/servicetest"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Nothing tells a node that the peer which took its request has died. One that waits the request out is still catching
// up when the test's patience ends.
func TestANewNodeAsksAgainForACopyThatIsLost(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "2m", 2, "--partitions", "1")
	plantRow(t, f.client, "w")
	servicetest.Eventually(t, "the stream is trimmed, so that a new node needs a copy", func() bool {
		return f.status().Partitions[0].First > 1
	})
	forwarded, err := f.client.Conn.SubscribeSync(fmt.Sprintf("coppice.cluster.%s.partition.0", f.status().Id))
	must(t, err)
	must(t, f.client.Conn.Flush())

	f.nodes[1].kill()
	must(t, os.RemoveAll(f.data(1)))
	signal(t, f.nodes[0], syscall.SIGSTOP)
	f.startNode(1)
	awaitForward(t, forwarded, "backup")
	must(t, forwarded.Unsubscribe())

	f.nodes[0].kill()
	f.startNode(0)
	f.awaitAgreement()
	f.checkChains()
}

// awaitForward waits until a node has passed on a request with that verb.
func awaitForward(t *testing.T, forwarded *nats.Subscription, verb string) {
	var request stored.Forward
	for request.Verb != verb {
		msg, err := forwarded.NextMsg(servicetest.Patience)
		must(t, err)
		must(t, request.UnmarshalVT(msg.Data))
	}
}
