package main

import (
	"cmp"
	"errors"
	"fmt"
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
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/codec"
)

// coppice is an ingest process with its defaults.
type coppice struct {
	*bench
	process *process
	dir     string
	args    []string
	format  codec.Format
	worlds  int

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

func (b *bench) startCoppice(worlds int, format codec.Format, args ...string) (*coppice, error) {
	dir, err := b.newData()
	c := &coppice{bench: b, dir: dir, args: args, format: format, worlds: worlds, wiped: map[string]uint64{}}
	if err = cmp.Or(err, c.start()); err != nil {
		return nil, err
	}
	if err = cmp.Or(c.eachWorld(c.found), c.eachWorld(c.touch)); err != nil {
		return nil, errors.Join(err, c.stop())
	}
	return c, nil
}

func (c *coppice) start() error {
	port, err := freePort()
	if err != nil {
		return err
	}
	c.url, c.conns = "nats://127.0.0.1:"+port, map[string]*nats.Conn{}
	cmd := exec.Command(c.ingest, append([]string{"--data", c.dir, "--listen", "127.0.0.1:" + port, "--http", "127.0.0.1:0"}, c.args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "COPPICE_") || strings.HasPrefix(v, "OTEL_") })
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

// found gives a world the design, and turns regrowth on.
func (c *coppice) found(world string) error {
	_, err := c.send(world,
		&events.Event{Level: level, Body: &events.Event_DesignSet{DesignSet: &events.DesignSet{Staged: c.staged}}},
		&events.Event{Body: &events.Event_RulesSet{RulesSet: &events.Rules{Instances: &events.InstanceSettings{
			RegrowAfter: cmp.Or(c.regrowAfter, treeRegrowth), RegrowAfterPerMesh: map[string]float64{"SM_Hazel": bushRegrowth},
		}}}})
	return err
}

// touch has a world and its design in memory, by a write that needs both and logs nothing.
func (c *coppice) touch(world string) error {
	absent := &events.InstanceRemoved{Actor: actor, Component: species[0], At: []float64{-1, -1, -1}, Added: true}
	_, err := c.send(world, &events.Event{Level: level, Body: &events.Event_InstanceRemoved{InstanceRemoved: absent}})
	return err
}

func (c *coppice) wipe() error {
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
	if err := cmp.Or(c.settle(), c.halt()); err != nil {
		return 0, err
	}
	data, err := store.OpenExisting(c.dir, false)
	if err != nil {
		return 0, err
	}
	for _, head := range data.Heads() {
		err = cmp.Or(err, search.NewIndex(data).CatchUp(c.ctx, head.World))
	}
	template, templateErr := store.OpenExisting(filepath.Join(c.bench.dir, "template"), true)
	if err = errors.Join(err, data.Close(), templateErr); err != nil {
		return 0, err
	}
	_, designs, err := template.Sizes()
	return files.Used(c.dir) - designs, errors.Join(err, template.Close(), c.start())
}

// check counts a removal if it stands, or if its regrowth was announced.
func (c *coppice) check(p *play) error {
	var got [tick + 1]sum
	err := c.settle()
	for n := 0; n < p.worlds && err == nil; n++ {
		var state *events.State
		state, err = c.client.State(c.ctx, worldName(n), &events.StateRequest{Level: level})
		for _, l := range state.GetLevels() {
			for _, component := range l.Components {
				for k, list := range [][]*events.InstanceState{removal: component.Removed, change: component.Changed, addition: component.Added} {
					for _, instance := range list {
						got[k].add(instance.At)
					}
				}
			}
		}
		regrowths := &events.FindRequest{After: c.wiped[worldName(n)], Filter: &events.Filter{Only: &events.Selection{Types: []string{"instances_regrown"}}}}
		for page, findErr := range c.client.Find(c.ctx, worldName(n), regrowths) {
			err = cmp.Or(err, findErr)
			for _, event := range page.Events {
				for _, instance := range event.GetInstancesRegrown().Instances {
					got[removal].add(instance.At)
				}
			}
		}
	}
	if want, _ := p.total(); err == nil && !slices.Equal(got[:tick], want[:tick]) {
		return fmt.Errorf("the state has %v, and the play %v", got[:tick], want[:tick])
	}
	return err
}
