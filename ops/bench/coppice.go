package main

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/files"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/codec"
)

// coppice is an ingest process with its defaults.
type coppice struct {
	*bench
	process *process
	dir     string
	args    []string
	env     []string
	format  codec.Format
	worlds  int

	// brokers are the URLs of a cluster's NATS servers. Without them, the service embeds its own.
	brokers string
	// http and profiler are the addresses of its metrics, and of the hook in the folder profiled.
	http, profiler string

	url    string
	client *client.Client
	conns  map[string]*nats.Conn
	shards int
	// wiped holds each world's seq at its wipe.
	wiped map[string]uint64
}

// newData returns a data folder in which the design is staged.
func (b *bench) newData() (string, error) {
	template := filepath.Join(b.dir, "template")
	if b.staged == "" {
		c := &coppice{bench: b, dir: template}
		err := c.start()
		if err == nil {
			b.staged, err = c.client.StageDesign(b.ctx, bus.NoWorld, b.forest.design(), nil)
			err = errors.Join(err, c.halt())
		}
		if err != nil {
			return "", err
		}
	}
	dir, err := os.MkdirTemp(b.dir, "coppice-")
	if err = cmp.Or(err, os.CopyFS(dir, os.DirFS(template))); err == nil {
		syscall.Sync() // The copy must not be written out during a run.
	}
	return dir, err
}

// startPlain starts the service that most plays use.
func (b *bench) startPlain() (*coppice, error) { return b.startCoppice(16, codec.Protobuf) }

func (b *bench) startCoppice(worlds int, format codec.Format, args ...string) (*coppice, error) {
	c := &coppice{bench: b, args: args, format: format, worlds: worlds}
	return c, c.startInForest()
}

// startInForest starts the service on a new folder, and gives each of its worlds the forest.
func (c *coppice) startInForest() (err error) {
	if c.dir, err = c.newData(); err != nil {
		return err
	}
	if err := c.start(); err != nil {
		return err
	}
	if err := cmp.Or(c.eachWorld(c.found), c.eachWorld(c.touch)); err != nil {
		return errors.Join(err, c.stop())
	}
	return nil
}

func (c *coppice) start() error {
	ports, err := freePorts(3)
	if err != nil {
		return err
	}
	c.http = loopback(ports[0])
	c.profiler = loopback(ports[1])
	c.conns = map[string]*nats.Conn{}
	args := append([]string{"--data", c.dir, "--http", c.http}, c.args...)
	if c.brokers == "" {
		c.url = "nats://" + loopback(ports[2])
		args = append(args, "--listen", loopback(ports[2]))
	} else {
		c.url = c.brokers
		args = append(args, "--nats", c.brokers)
	}
	cmd := exec.Command(c.ingest, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "COPPICE_") || strings.HasPrefix(v, "OTEL_") })
	cmd.Env = append(cmd.Env, "BENCH_PROFILER="+c.profiler)
	cmd.Env = append(cmd.Env, c.env...)
	c.process, err = launch(cmd, syscall.SIGTERM, func() error {
		conn, err := c.connection("bench")
		if err != nil {
			return err
		}
		c.client = &client.Client{Conn: conn, Patience: time.Minute}
		_, err = conn.Request(bus.Subject(bus.NoWorld, "worlds"), []byte(`{"owed": true}`), time.Second)
		return err
	})
	return err
}

func (c *coppice) connection(name string) (_ *nats.Conn, err error) {
	if c.conns[name] == nil {
		c.conns[name], err = bus.Connect(c.url)
	}
	return c.conns[name], err
}

func (c *coppice) halt() error {
	for _, conn := range c.conns {
		conn.Close()
	}
	return c.process.stop()
}

func (c *coppice) stop() error {
	c.process.signal = syscall.SIGKILL // Its last snapshots would only be thrown away.
	return errors.Join(c.halt(), os.RemoveAll(c.dir))
}

// restart kills the service, and times it until every world has taken a write.
func (c *coppice) restart() (time.Duration, error) {
	c.process.signal = syscall.SIGKILL
	err, began := c.halt(), time.Now()
	if err = cmp.Or(err, c.start()); err == nil {
		err = c.eachWorld(c.touch)
	}
	return time.Since(began), err
}

func (c *coppice) eachWorld(do func(world string) error) error {
	var group errgroup.Group
	group.SetLimit(16)
	for n := range c.worlds {
		group.Go(func() error { return do(worldName(n)) })
	}
	return group.Wait()
}

func (c *coppice) send(world string, list ...*events.Event) (*events.Receipt, error) {
	return c.client.Write(c.ctx, world, &events.Batch{Shard: "bench", Events: list})
}

func clockAt(playTime float64) *events.Event {
	advanced := &events.ClockAdvanced{PlayTime: &playTime}
	return &events.Event{Body: &events.Event_ClockAdvanced{ClockAdvanced: advanced}}
}

// found gives a world the forest as its one level.
func (c *coppice) found(world string) error {
	return c.foundWith(world, level, &events.DesignSet{Staged: c.staged})
}

// foundWith gives a world a design, and turns regrowth on.
func (c *coppice) foundWith(world, level string, design *events.DesignSet) error {
	_, err := c.send(world,
		&events.Event{Level: level, Body: &events.Event_DesignSet{DesignSet: design}},
		&events.Event{Body: &events.Event_RulesSet{RulesSet: &events.Rules{Instances: &events.InstanceSettings{
			RegrowAfter: cmp.Or(c.regrowAfter, treeRegrowth), RegrowAfterPerMesh: map[string]float64{"SM_Hazel": bushRegrowth},
		}}}})
	return err
}

// touch has a world and its design in memory.
func (c *coppice) touch(world string) error {
	_, err := c.send(world, touchOf(level))
	return err
}

// touchOf returns an event that needs a level's design, and logs nothing.
func touchOf(level string) *events.Event {
	absent := &events.InstanceRemoved{Actor: actor, Component: species[0], At: []float64{-1, -1, -1}, Added: true}
	return &events.Event{Level: level, Body: &events.Event_InstanceRemoved{InstanceRemoved: absent}}
}

func (c *coppice) wipe() error {
	c.wiped = map[string]uint64{}
	for n := range c.worlds {
		receipt, err := c.send(worldName(n), &events.Event{Body: &events.Event_WorldWiped{WorldWiped: new(events.WorldWiped)}})
		if err != nil {
			return err
		}
		c.wiped[worldName(n)] = receipt.Seq
	}
	return nil
}

// await waits until the compactor owes a world nothing or, for "", any world.
func (c *coppice) await(world string) error {
	for ; ; time.Sleep(10 * time.Millisecond) {
		owed, err := c.client.Worlds(c.ctx, &events.WorldsRequest{Owed: true})
		if !slices.ContainsFunc(owed.GetWorlds(), func(w *events.WorldInfo) bool { return world == "" || w.World == world }) {
			return err
		}
	}
}

func (c *coppice) settle() error { return c.await("") }

// size is that of the data folder's files, less the design, once the lookup index and the snapshots are written.
func (c *coppice) size() (int64, error) {
	if err := cmp.Or(c.catchUp(), c.halt()); err != nil {
		return 0, err
	}
	template, err := store.OpenExisting(filepath.Join(c.bench.dir, "template"), true)
	if err != nil {
		return 0, err
	}
	_, designs, err := template.Sizes()
	return files.Used(c.dir) - designs, errors.Join(err, template.Close(), c.start())
}
