//go:build unix

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// network is a fleet's links, each of which can be cut. The test's own clients reach every broker directly.
type network struct {
	// routes[i][j] carries what broker i sends to broker j.
	routes [3][3]link
	// nodes has each node's links to and from all the brokers.
	nodes []struct{ out, in link }
	// monitors has the brokers' HTTP addresses.
	monitors []string
}

// cabledCluster is what a broker needs beyond brokerConfig. Brokers tell each other, and their clients, where to find
// them. That must be no way around the cables, so they name a deaf port to the first and nothing to the second.
const cabledCluster = "advertise: %q, no_advertise: true"

// startCabledFleet starts three brokers whose routes go through cables. It lays cables for some nodes, and starts none.
func startCabledFleet(t testing.TB, syncInterval string, nodes int, args ...string) (*fleet, *network) {
	f := newFleet(t, nodes, args)
	ports, release := holdPorts(t, 9)
	clients := ports[:3]
	peers := ports[3:6]
	n := &network{nodes: make([]struct{ out, in link }, nodes), monitors: ports[6:]}
	nowhere := listenOnLoopback(t).Addr().String()
	for i := range f.brokers {
		var routes []string
		for _, j := range peersOf(i) {
			routes = append(routes, lay(t, peers[j], &n.routes[i][j], &n.routes[j][i]))
		}
		f.configure(i, brokerConfig{
			clients: clients[i], peers: peers[i], routes: routes, syncInterval: syncInterval,
			server: "http: " + n.monitors[i], cluster: fmt.Sprintf(cabledCluster, nowhere),
		})
	}
	f.urls = natsURLs(clients)
	for node := range nodes {
		var through []string
		for _, address := range clients {
			through = append(through, lay(t, address, &n.nodes[node].out, &n.nodes[node].in))
		}
		f.nodeURLs[node] = natsURLs(through)
	}
	release()
	for i := range f.brokers {
		f.startBroker(i)
	}
	return f, n
}

func peersOf(broker int) []int { return []int{(broker + 1) % 3, (broker + 2) % 3} }

// from returns the links on which a broker sends to its peers.
func (n *network) from(broker int) (links []*link) {
	for _, peer := range peersOf(broker) {
		links = append(links, &n.routes[broker][peer])
	}
	return links
}

// to returns the links on which a broker hears from its peers.
func (n *network) to(broker int) (links []*link) {
	for _, peer := range peersOf(broker) {
		links = append(links, &n.routes[peer][broker])
	}
	return links
}

func (n *network) around(broker int) []*link { return slices.Concat(n.from(broker), n.to(broker)) }

func (n *network) ofNode(node int) []*link { return []*link{&n.nodes[node].out, &n.nodes[node].in} }

// hasClient reports whether a broker has a connection of that name.
func (n *network) hasClient(t *testing.T, broker int, name string) bool {
	return strings.Contains(pageAt(t, "http://"+n.monitors[broker]+"/connz"), name)
}
