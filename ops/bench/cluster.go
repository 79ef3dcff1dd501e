package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/wire/codec"
)

// clusterTrees keeps the set-up short, since each of the partitions takes the design through its stream.
const clusterTrees = 50_000

var clustered = shape{shards: 16, worlds: 16, batch: 100}

// cluster is two nodes, on three brokers that sync each write. The brokers run in this process.
type cluster struct {
	*bench
	dir     string
	brokers []*natsserver.Server
	nodes   []*coppice
}

// clusterRate counts up to the last receipt, since the release doesn't tell when its index has caught up.
func (b *bench) clusterRate() error {
	return using(b.startCluster, func(c *cluster) error {
		p := c.forest.play(clustered)
		err := c.nodes[0].profile("coppice_cluster", func() error {
			return b.noteRate(b.name+"_cluster_per_s", c, func() (timing, error) {
				return b.drive(c, p, b.either(96_000, 480_000), 0)
			})
		})
		if err != nil {
			return err
		}
		return c.check(p)
	})
}

func (b *bench) startCluster() (*cluster, error) {
	own := *b
	own.forest = &forest{b.forest.trees[:clusterTrees]}
	c := &cluster{bench: &own, dir: filepath.Join(b.dir, "cluster")}
	for _, step := range []func() error{c.startBrokers, c.startNodes, c.foundWorlds} {
		if err := step(); err != nil {
			return nil, errors.Join(err, c.stop())
		}
	}
	return c, nil
}

func (c *cluster) startBrokers() error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	var routes []string
	for _, port := range ports {
		routes = append(routes, "nats://"+loopback(port))
	}
	for i, port := range ports {
		name := fmt.Sprint("broker-", i)
		broker, err := natsserver.NewServer(&natsserver.Options{
			ServerName: name,
			Host:       "127.0.0.1",
			Port:       natsserver.RANDOM_PORT,
			JetStream:  true,
			StoreDir:   filepath.Join(c.dir, name),
			SyncAlways: true,
			Cluster:    natsserver.ClusterOpts{Name: "bench", Host: "127.0.0.1", Port: port},
			Routes:     natsserver.RoutesFromStr(strings.Join(routes, ",")),
			NoSigs:     true,
		})
		if err != nil {
			return err
		}
		broker.Start()
		c.brokers = append(c.brokers, broker)
	}
	return c.until("the brokers have a leader", 10*time.Millisecond, func() (bool, error) {
		return slices.ContainsFunc(c.brokers, (*natsserver.Server).JetStreamIsLeader), nil
	})
}

// startNodes returns once both nodes serve every partition.
func (c *cluster) startNodes() error {
	var urls []string
	for _, broker := range c.brokers {
		urls = append(urls, broker.ClientURL())
	}
	for _, name := range []string{"a", "b"} {
		node := &coppice{
			bench:   c.bench,
			dir:     filepath.Join(c.dir, name),
			args:    []string{"--cluster", "--node", name},
			brokers: strings.Join(urls, ","),
			format:  codec.Protobuf,
			worlds:  clustered.worlds,
		}
		if err := node.start(); err != nil {
			return err
		}
		c.nodes = append(c.nodes, node)
	}
	return c.awaitFollowers()
}

// awaitFollowers waits until each node serves every partition, and has applied what its stream holds now.
func (c *cluster) awaitFollowers() error {
	var first *events.Cluster
	return c.until("both nodes serve and have caught up", 100*time.Millisecond, func() (bool, error) {
		now := new(events.Cluster)
		err := c.nodes[0].client.Call(c.ctx, bus.NoWorld, "cluster", new(events.ClusterRequest), now)
		if err != nil {
			return false, err
		}
		first = cmp.Or(first, now)
		for i, partition := range now.Partitions {
			isBehind := func(f *events.Follower) bool {
				return f.State != events.FollowerState_serving || f.Applied < first.Partitions[i].Last
			}
			if len(partition.Followers) < len(c.nodes) || slices.ContainsFunc(partition.Followers, isBehind) {
				return false, nil
			}
		}
		return true, nil
	})
}

func (c *cluster) foundWorlds() (err error) {
	node := c.nodes[0]
	design := c.forest.design()
	for n := range node.worlds {
		world := worldName(n)
		if c.staged, err = node.client.StageDesign(c.ctx, world, design, nil); err != nil {
			return err
		}
		if err := cmp.Or(node.found(world), node.touch(world)); err != nil {
			return err
		}
	}
	return c.awaitFollowers()
}

// connect uses Coppice's own client, since a cluster may ask for a batch again while it changes a leader.
func (c *cluster) connect(shard string) (write, error) {
	conn, err := c.nodes[0].connection(shard)
	service := &client.Client{Conn: conn, Patience: patience}
	encoder := new(encoder)
	return func(ctx context.Context, world string, batch []deed) error {
		_, err := service.Write(ctx, world, &events.Batch{Shard: shard, Events: encoder.events(batch)})
		return err
	}, err
}

func (c *cluster) check(p *play) error { return c.nodes[0].check(p) }

func (c *cluster) stop() (err error) {
	for _, node := range c.nodes {
		err = errors.Join(err, node.stop())
	}
	for _, broker := range c.brokers {
		broker.Shutdown()
		broker.WaitForShutdown()
	}
	return errors.Join(err, os.RemoveAll(c.dir))
}
