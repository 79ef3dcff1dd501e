//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"syscall"
	"testing"

	"github.com/coppice/coppice/internal/test/servicetest"
)

// meanwhile is how many receipts each world must get while a fault lasts, so the cluster has served without its victim.
const meanwhile = 10

// saboteur does harm to a cluster under load.
type saboteur struct {
	t       *testing.T
	fleet   *fleet
	network *network
	load    *load
	random  *rand.Rand
}

// clusterFault is over when its function returns, except that a clock stays wrong through the faults that follow.
type clusterFault struct {
	kind string
	deal func()
}

func (s *saboteur) faults() []clusterFault {
	f := s.fleet
	return []clusterFault{
		{"kill a node", func() { s.killNode(func(int) {}) }},
		{"wipe a node", func() { s.killNode(func(node int) { must(s.t, os.RemoveAll(f.data(node))) }) }},
		{"pause a node", func() { s.pause(f.nodes[s.anyNode()]) }},
		{"kill the leading broker", func() { s.killBroker(f.leader()) }},
		{"kill another broker", func() { s.killBroker(peersOf(f.leader())[s.random.IntN(2)]) }},
		{"pause the leading broker", func() { s.pause(f.brokers[f.leader()]) }},
		{"cut a broker from its peers", func() { s.cutBroker(s.network.around) }},
		{"cut a broker one way", s.cutOneWay},
		{"cut a node from all brokers", s.cutNode},
		{"clock ahead while running", func() { s.jump(s.anyNode(), ahead) }},
		{"clock back while running", func() { s.jump(s.anyNode(), back) }},
		{"clock ahead at a start", func() { s.killNode(func(node int) { s.jump(node, ahead) }) }},
		{"clock back at a start", func() { s.killNode(func(node int) { s.jump(node, back) }) }},
	}
}

func (s *saboteur) anyNode() int { return s.random.IntN(len(s.fleet.nodes)) }

func (s *saboteur) awaitService() { s.load.awaitEach(s.t, meanwhile) }

func (s *saboteur) killNode(whileDown func(node int)) {
	victim := s.anyNode()
	s.fleet.nodes[victim].kill()
	s.awaitService()
	whileDown(victim)
	s.fleet.startNode(victim)
}

func (s *saboteur) killBroker(victim int) {
	s.fleet.brokers[victim].kill()
	s.awaitService()
	s.fleet.startBroker(victim)
}

func (s *saboteur) pause(victim *daemon) {
	signal(s.t, victim, syscall.SIGSTOP)
	s.awaitService()
	signal(s.t, victim, syscall.SIGCONT)
}

// cutBroker cuts some of a broker's links to its peers. It mostly takes the leader, whose loss does the most harm.
func (s *saboteur) cutBroker(linksOf func(broker int) []*link) {
	victim := s.fleet.leader()
	if s.random.IntN(4) == 0 {
		victim = peersOf(victim)[s.random.IntN(2)]
	}
	s.moveShardsOff(victim)
	mend := cut(s.t, linksOf(victim))
	s.awaitService()
	mend()
}

// cutOneWay leaves a broker mute or deaf to its peers.
func (s *saboteur) cutOneWay() {
	if s.random.IntN(2) == 0 {
		s.cutBroker(s.network.from)
	} else {
		s.cutBroker(s.network.to)
	}
}

// moveShardsOff is needed since a shard on a lone broker is promised no answer. The counter's clients stay where they
// are, so that a stale answer from that side would be seen.
func (s *saboteur) moveShardsOff(broker int) {
	conn := s.fleet.client.Conn
	servicetest.Eventually(s.t, "the shards are on another broker", func() bool {
		name := conn.ConnectedServerName()
		if name == fmt.Sprint("n", broker) {
			must(s.t, conn.ForceReconnect())
			return false
		}
		return name != ""
	})
}

func (s *saboteur) cutNode() {
	victim := s.anyNode()
	node := s.fleet.nodes[victim]
	servicetest.Eventually(s.t, "the node is ready", func() bool { return isReady(s.t, node) })
	mend := cut(s.t, s.network.ofNode(victim))
	servicetest.Eventually(s.t, "the node has failed its readiness", func() bool { return !isReady(s.t, node) })
	s.awaitService()
	mend()
	servicetest.Eventually(s.t, "the node is ready again", func() bool { return isReady(s.t, node) })
}

func (s *saboteur) jump(node int, way direction) { s.fleet.clocks[node].jump(s.t, s.random, way) }

func (s *saboteur) setClocksRight() {
	for _, clock := range s.fleet.clocks {
		clock.set(s.t, 0)
	}
}
