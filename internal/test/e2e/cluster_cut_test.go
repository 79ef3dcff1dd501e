//go:build unix

package e2e

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coppice/coppice/internal/test/servicetest"
)

// cable is a TCP proxy on loopback. While it is cut it passes nothing on and closes nothing, as a dead link does.
type cable struct {
	to  string
	cut *atomic.Bool
}

func listenOnLoopback(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func (c cable) serve(listener net.Listener) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		go c.carry(near)
	}
}

// openAfter returns another URL for a broker, which hangs up on its clients until open is set.
func openAfter(t *testing.T, open *atomic.Bool, broker *daemon) string {
	listener := listenOnLoopback(t)
	sound := cable{to: strings.TrimPrefix(broker.nats, "nats://"), cut: new(atomic.Bool)}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			if open.Load() {
				go sound.carry(near)
			} else {
				_ = near.Close() // The client tries its next URL.
			}
		}
	}()
	return "nats://" + listener.Addr().String()
}

// carry ends when either side closes, which the end of the test sees to.
func (c cable) carry(near net.Conn) {
	defer near.Close() //nolint:errcheck // Nothing is left to lose.
	far, err := net.Dial("tcp", c.to)
	if err != nil {
		return
	}
	var both sync.WaitGroup
	for _, way := range [][2]net.Conn{{near, far}, {far, near}} {
		both.Go(func() {
			_, _ = io.Copy(cutWriter{way[0], c.cut}, way[1]) // Any end of the copy ends the connection.
			_ = way[0].Close()
		})
	}
	both.Wait()
}

type cutWriter struct {
	io.Writer
	cut *atomic.Bool
}

func (w cutWriter) Write(data []byte) (int, error) {
	if w.cut.Load() {
		return len(data), nil
	}
	return w.Writer.Write(data)
}

const cuttableConfig = `
server_name: %s
listen: %s
http: %s
jetstream {store_dir: %q}
cluster {name: c, listen: %s, advertise: %q, routes: [nats://%s], ping_interval: "2s", ping_max: 3}
`

// startCuttableFleet starts three brokers, of which the first has all its routes through cables, and no node.
// It also returns the URL that lists the first one's clients.
func startCuttableFleet(t *testing.T, cut *atomic.Bool) (f *fleet, clientsURL string) {
	f = &fleet{t: t, dir: t.TempDir(), args: []string{"--partitions", "2"}, brokers: make([]*daemon, 3)}
	// Brokers tell each other where to find them. That must be no way around the cables, so they name a deaf port.
	nowhere := listenOnLoopback(t).Addr().String()
	cables := []net.Listener{listenOnLoopback(t), listenOnLoopback(t), listenOnLoopback(t)}
	ports := freePorts(t, 9)
	clients := ports[:3]
	peers := ports[3:6]
	monitors := ports[6:]
	var through []string
	for i, listener := range cables {
		go cable{to: peers[i], cut: cut}.serve(listener)
		through = append(through, listener.Addr().String())
	}
	routes := [][]string{{through[1], through[2]}, {through[0], peers[2]}, {through[0], peers[1]}}
	for i := range f.brokers {
		name := fmt.Sprint("n", i)
		config := fmt.Sprintf(cuttableConfig, name, clients[i], monitors[i], filepath.Join(f.dir, name),
			peers[i], nowhere, strings.Join(routes[i], ", nats://"))
		if err := os.WriteFile(filepath.Join(f.dir, name+".conf"), []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
		f.startBroker(i)
	}
	return f, "http://" + monitors[0] + "/connz"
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
	var cut atomic.Bool
	f, clientsURL := startCuttableFleet(t, &cut)
	// The nodes are given all three brokers, but only the first lets them in before the cut, so they sit on it.
	f.urls = f.brokers[0].nats
	for _, broker := range f.brokers[1:] {
		f.urls += "," + openAfter(t, &cut, broker)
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
	sitting := pageAt(t, clientsURL)
	cut.Store(true)
	began := time.Now()
	awaited := map[*daemon]bool{}
	for i, node := range f.nodes {
		if strings.Contains(sitting, fmt.Sprint("coppice node node", i)) {
			awaited[node] = true
		}
	}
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
