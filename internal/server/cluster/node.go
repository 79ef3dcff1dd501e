package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/server/verbs"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/streams"
)

// Node takes any request, and has a follower of its partition answer: its own, or another node's.
// It is safe for concurrent use.
type Node struct {
	identity
	options Options
	data    string
	config  verbs.KeeperConfig
	conn    *nats.Conn
	js      jetstream.JetStream
	control jetstream.Stream
	log     *slog.Logger

	follow []int
	// followers has nil for the partitions that this node doesn't follow.
	followers []*follower
	seen      atomic.Pointer[followers]
	contact   contact
	// gate bounds the requests that wait for a barrier or for another node. It is passed before anything is proposed.
	gate    *verbs.Gate
	designs *design.Library

	// lastReport is the number of the last report that was acknowledged. It belongs to whoever publishes them.
	lastReport uint64

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	left    sync.Once
}

// Start joins the cluster, or founds it. The node's partitions then catch up, and meanwhile other nodes answer for
// them. ctx bounds only the start.
func Start(
	ctx context.Context, conn *nats.Conn, data string, options Options, config verbs.KeeperConfig,
) (*Node, error) {
	js, err := streams.Open(conn, options.Domain, jetstream.WithDefaultTimeout(askTimeout))
	if err != nil {
		return nil, err
	}
	config.Feed.Shared = true
	config.Feed.Replicas = cmp.Or(config.Feed.Replicas, options.replicas())
	n := &Node{options: options, data: data, config: config, conn: conn, js: js, log: config.Log}
	n.gate = verbs.NewGate(config.Memory)
	if err := n.join(ctx); err != nil {
		return nil, err
	}
	n.life, n.end = context.WithCancel(context.Background())
	n.designs = design.NewLibrary(func(hash design.Hash) ([]byte, error) {
		return n.Blob(n.life, store.BlobID{Hash: hash})
	})
	n.followers = make([]*follower, n.partitions)
	var starts []func()
	for _, p := range n.follow {
		f, life := n.newFollower(n.life, p)
		n.followers[p] = f
		starts = append(starts, func() { f.run(life) })
	}
	// The first report holds the trimming back, so it comes before a follower looks where the stream begins.
	if err := n.announce(ctx); err != nil {
		n.end()
		return nil, fmt.Errorf("cannot announce this node: %w", err)
	}
	for _, start := range starts {
		n.running.Go(start)
	}
	n.running.Go(func() { n.keepReporting(n.life) })
	n.running.Go(func() { n.keepInTouch(n.life) })
	n.running.Go(func() { n.watchBroker(n.life) })
	return n, nil
}

// announce makes the node's name known as taken, and publishes its first report.
func (n *Node) announce(ctx context.Context) error {
	_, err := n.conn.Subscribe(n.subject("node", n.options.Node), func(msg *nats.Msg) {
		_ = msg.Respond(nil) // Whoever asks only wants to know that the node is there.
	})
	if err != nil {
		return err
	}
	for tries := joinPatience / askTimeout; ; tries-- {
		err := n.publishReport(ctx, n.report())
		if err == nil || tries == 0 {
			return err
		}
		waited := clock.Pause(ctx, retryAfter)
		if !waited {
			return err
		}
	}
}

// Keepers returns those of the partitions that are open.
func (n *Node) Keepers() (keepers []*verbs.Keeper) {
	for _, p := range n.follow {
		if f := n.followers[p]; f.opened.Load() {
			keepers = append(keepers, f.service)
		}
	}
	return keepers
}

// queueBytes bounds both what a follower has deferred, and what it has yet to read. Followers share a part of the limit.
func (n *Node) queueBytes() int {
	const least = 2 << 20 // Two of the largest messages.
	const most = 32 << 20
	share := n.config.Memory.Limit / 16 / int64(len(n.follow))
	return int(min(max(share, least), most))
}

// Partitions says how many the cluster has.
func (n *Node) Partitions() int { return n.partitions }

// Leave stops following, and leaves the stores open. It must follow the last answer.
func (n *Node) Leave() {
	n.left.Do(func() {
		n.end()
		n.running.Wait()
		n.signOff()
	})
}

// Close must follow the last answer.
func (n *Node) Close() (err error) {
	n.Leave()
	for _, p := range n.follow {
		err = errors.Join(err, n.followers[p].close())
	}
	return err
}
