//go:build unix

package e2e

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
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
}

func freePorts(t testing.TB, n int) (addresses []string) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close() //nolint:errcheck // It only held the port.
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

// startFleet takes the brokers' sync_interval, and further arguments for the nodes.
func startFleet(t testing.TB, syncInterval string, nodes int, args ...string) *fleet {
	ports := freePorts(t, 6)
	f := &fleet{t: t, dir: t.TempDir(), urls: "nats://" + strings.Join(ports[:3], ",nats://"), args: args, brokers: make([]*daemon, 3), nodes: make([]*daemon, nodes)}
	for i := range f.brokers {
		config := fmt.Sprintf("server_name: n%d\nlisten: %s\njetstream {store_dir: %q, sync_interval: %q}\ncluster {name: c, listen: %s, routes: [nats://%s]}\n",
			i, ports[i], filepath.Join(f.dir, fmt.Sprint("n", i)), syncInterval, ports[3+i], strings.Join(ports[3:], ", nats://"))
		if err := os.WriteFile(filepath.Join(f.dir, fmt.Sprint("n", i, ".conf")), []byte(config), 0o600); err != nil {
			t.Fatal(err)
		}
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

func (f *fleet) startBroker(i int) {
	f.brokers[i] = start(f.t, "nats-server", "-c", filepath.Join(f.dir, fmt.Sprint("n", i, ".conf")))
}

func (f *fleet) data(node int) string { return filepath.Join(f.dir, fmt.Sprint("node", node)) }

func (f *fleet) startNode(i int) { f.startNodeWith("ingest", i) }

func (f *fleet) startNodeWith(program string, i int) {
	args := []string{
		"--nats", f.urls, "--cluster", "--node", fmt.Sprint("node", i), "--data", f.data(i), "--http", "127.0.0.1:0",
	}
	f.nodes[i] = start(f.t, program, append(args, f.args...)...)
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
