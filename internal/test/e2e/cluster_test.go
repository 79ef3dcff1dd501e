//go:build unix

package e2e

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/test/servicetest"
)

// fleet is three nats-server processes, and some nodes on them.
type fleet struct {
	t       testing.TB
	dir     string
	urls    string
	args    []string
	brokers []*daemon
	nodes   []*daemon
	client  *client.Client

	// nodeURLs has the way to the brokers for each node that doesn't take urls.
	nodeURLs map[int]string
	// clocks has a clock for each node, or is nil if they all have the machine's.
	clocks []*wallClock
}

func newFleet(t testing.TB, nodes int, args []string) *fleet {
	return &fleet{
		t:        t,
		dir:      t.TempDir(),
		args:     args,
		brokers:  make([]*daemon, 3),
		nodes:    make([]*daemon, nodes),
		nodeURLs: map[int]string{},
	}
}

// holdPorts returns free addresses, which no listener can take until they are released.
func holdPorts(t testing.TB, n int) (addresses []string, release func()) {
	var listeners []net.Listener
	for len(listeners) < n {
		// The system hands out no port this low, so no connection takes that of a broker while it is down.
		port := 20_000 + (os.Getpid()*100+int(portsTried.Add(1)))%10_000
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil && portsTried.Load() > 10_000 {
			t.Fatal(err)
		} else if err != nil {
			continue
		}
		listeners = append(listeners, listener)
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses, func() {
		for _, listener := range listeners {
			_ = listener.Close() // It only held the port.
		}
	}
}

var portsTried atomic.Int64

func natsURLs(addresses []string) string { return "nats://" + strings.Join(addresses, ",nats://") }

// startFleet takes the brokers' sync_interval, and further arguments for the nodes.
func startFleet(t testing.TB, syncInterval string, nodes int, args ...string) *fleet {
	f := newFleet(t, nodes, args)
	ports, release := holdPorts(t, 6)
	release()
	f.urls = natsURLs(ports[:3])
	for i := range f.brokers {
		f.configure(i, brokerConfig{clients: ports[i], peers: ports[3+i], routes: ports[3:], syncInterval: syncInterval})
		f.startBroker(i)
	}
	for i := range f.nodes {
		f.startNode(i)
	}
	f.client = servicetest.Connect(t, f.urls)
	if nodes > 0 {
		f.awaitAgreement()
	}
	return f
}

type brokerConfig struct {
	clients, peers string
	routes         []string
	syncInterval   string
	// server and cluster are further settings.
	server, cluster string
}

// brokerTemplate has the pings of ops/cluster/nats.conf.
const brokerTemplate = `
server_name: %s
listen: %s
%s
jetstream {store_dir: %q, sync_interval: %q}
cluster {
	name: c, listen: %s, routes: [%s], ping_interval: "2s", ping_max: 3
	%s
}
`

func (f *fleet) configure(broker int, c brokerConfig) {
	name := fmt.Sprint("n", broker)
	store := filepath.Join(f.dir, name)
	text := fmt.Sprintf(brokerTemplate,
		name, c.clients, c.server, store, c.syncInterval, c.peers, natsURLs(c.routes), c.cluster)
	must(f.t, os.WriteFile(store+".conf", []byte(text), 0o600))
}

func (f *fleet) startBroker(i int) {
	f.brokers[i] = start(f.t, "nats-server", "-c", filepath.Join(f.dir, fmt.Sprint("n", i, ".conf")))
}

func (f *fleet) data(node int) string { return filepath.Join(f.dir, fmt.Sprint("node", node)) }

func (f *fleet) startNode(i int) {
	if f.clocks == nil {
		f.startNodeWith("ingest", i)
		return
	}
	f.nodes[i] = f.clocks[i].start(f.t, movableIngest(f.t), f.nodeArgs(i)...)
}

func (f *fleet) startNodeWith(program string, i int) {
	f.nodes[i] = start(f.t, program, f.nodeArgs(i)...)
}

func (f *fleet) nodeArgs(i int) []string {
	urls := cmp.Or(f.nodeURLs[i], f.urls)
	args := []string{
		"--nats", urls, "--cluster", "--node", fmt.Sprint("node", i), "--data", f.data(i), "--http", "127.0.0.1:0",
	}
	return append(args, f.args...)
}

func (f *fleet) status() *events.Cluster {
	status := new(events.Cluster)
	if err := f.client.Call(f.t.Context(), bus.NoWorld, "cluster", new(events.ClusterRequest), status); err != nil {
		f.t.Fatal(err)
	}
	return status
}

// awaitAgreement waits until every node serves every partition, and has found the others' logs to be its own.
func (f *fleet) awaitAgreement() {
	f.t.Helper()
	began := time.Now()
	var status *events.Cluster
	defer func() {
		if f.t.Failed() {
			f.t.Log(status)
		}
	}()
	servicetest.Eventually(f.t, "all nodes serve and agree", func() bool {
		status = f.status()
		return !slices.ContainsFunc(status.Partitions, func(p *events.Partition) bool {
			return len(p.Followers) != len(f.nodes) || slices.ContainsFunc(p.Followers, func(node *events.Follower) bool {
				if node.State == events.FollowerState_halted {
					f.t.Fatal(node)
				}
				return node.Time.AsTime().Before(began) || node.State != events.FollowerState_serving || len(node.Agrees) != len(f.nodes)-1
			})
		})
	})
}

// leader returns the broker that leads the first partition's stream.
func (f *fleet) leader() (broker int) {
	js, err := jetstream.New(f.client.Conn, jetstream.WithDefaultTimeout(time.Second))
	servicetest.Eventually(f.t, "the stream has a leader and two current replicas", func() bool {
		var stream jetstream.Stream
		if stream, err = js.Stream(f.t.Context(), "COPPICE_PARTITION_000"); err != nil {
			return false
		}
		group := stream.CachedInfo().Cluster
		_, err = fmt.Sscanf(group.Leader, "n%d", &broker)
		return err == nil && len(group.Replicas) == 2 && group.Replicas[0].Current && group.Replicas[1].Current
	})
	return broker
}
