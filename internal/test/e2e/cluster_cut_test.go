//go:build unix

package e2e

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coppice/coppice/internal/test/servicetest"
)

// openAfter returns another URL for a broker, which hangs up on its clients until open is set.
func openAfter(t *testing.T, open *atomic.Bool, broker *daemon) string {
	listener := listenOnLoopback(t)
	sound := cable{to: strings.TrimPrefix(broker.nats, "nats://"), out: new(link), back: new(link)}
	go accept(listener, func(near net.Conn) {
		if open.Load() {
			sound.carry(near)
		} else {
			_ = near.Close() // The client tries its next URL.
		}
	})
	return "nats://" + listener.Addr().String()
}

func isReady(t *testing.T, node *daemon) bool { return pageAt(t, node.http+"/readyz") == "ready" }

func pageAt(t *testing.T, url string) string {
	answer, err := http.Get(url)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close() //nolint:errcheck // It was only read.
	text, err := io.ReadAll(answer.Body)
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(text))
}

func TestNodesLeaveABrokerThatIsCutFromItsPeers(t *testing.T) {
	t.Parallel()
	var isCut atomic.Bool
	f, network := startCabledFleet(t, "2m", 0, "--partitions", "2")
	// The nodes are given all three brokers, but only the first lets them in before the cut, so they sit on it.
	f.urls = f.brokers[0].nats
	for _, broker := range f.brokers[1:] {
		f.urls += "," + openAfter(t, &isCut, broker)
	}
	f.nodes = make([]*daemon, 2)
	for i := range f.nodes {
		f.startNode(i)
	}
	f.client = servicetest.Connect(t, f.brokers[1].nats)
	f.awaitAgreement()
	load := startLoad(t, f.client, *seed, 3, 2)
	load.await(t, 30)

	// On a busy machine, a node may have moved already.
	awaited := map[*daemon]bool{}
	for i, node := range f.nodes {
		if network.hasClient(t, 0, fmt.Sprint("coppice node node", i)) {
			awaited[node] = true
		}
	}
	isCut.Store(true)
	began := time.Now()
	cut(t, network.around(0))
	t.Logf("%d nodes are on the broker that is cut off", len(awaited))
	servicetest.Eventually(t, "those nodes have failed their readiness", func() bool {
		maps.DeleteFunc(awaited, func(node *daemon, _ bool) bool { return !isReady(t, node) })
		return len(awaited) == 0
	})
	t.Logf("they have failed their readiness after %v", time.Since(began))
	load.await(t, 30)
	t.Logf("the writers have gone on after %v", time.Since(began))
	for _, node := range f.nodes {
		servicetest.Eventually(t, "the node is ready again", func() bool { return isReady(t, node) })
	}
	f.awaitAgreement()
	t.Logf("the nodes agree after %v", time.Since(began))
	if err := load.audit(t, f.client); err != nil {
		t.Fatal(err)
	}
}
