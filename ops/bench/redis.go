package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"github.com/redis/go-redis/v9"

	"github.com/coppice/coppice/internal/client"
)

type redisServer struct {
	*bench
	process *process
	dir     string
	client  *redis.Client
	packed  bool
}

func (b *bench) redis(packed bool) func() (*redisServer, error) {
	return func() (*redisServer, error) { return b.startRedis(packed) }
}

// startRedis syncs every write, and spares it the rewrites of its file.
func (b *bench) startRedis(packed bool) (*redisServer, error) {
	dir, err := os.MkdirTemp(b.dir, "redis-")
	port, portErr := freePort()
	if err := cmp.Or(err, portErr); err != nil {
		return nil, err
	}
	r, address := &redisServer{bench: b, dir: dir, packed: packed}, "127.0.0.1:"+port
	cmd := exec.Command("redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", dir, "--save", "",
		"--appendonly", "yes", "--appendfsync", "always", "--auto-aof-rewrite-percentage", "0")
	r.process, err = launch(cmd, syscall.SIGTERM, func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	r.client = redis.NewClient(&redis.Options{Addr: address, PoolSize: batched.shards, ReadTimeout: -1, WriteTimeout: -1})
	return r, err
}

// connect sends an XADD with named fields and an HSET for each event, in one pipeline for the batch.
func (r *redisServer) connect(shard string) (write, error) { //nolint:unparam // It implements system.
	if r.packed {
		return r.packing(shard), nil
	}
	return func(ctx context.Context, world string, batch []deed) error {
		pipeline, id := r.client.Pipeline(), client.NewID()
		for i := range batch {
			d := &batch[i]
			at := strconv.AppendFloat(nil, d.at[0], 'f', -1, 64)
			for _, v := range d.at[1:] {
				at = strconv.AppendFloat(append(at, ','), v, 'f', -1, 64)
			}
			pipeline.Do(ctx, "XADD", "events:"+world, "*", "batch", id, "shard", shard, "player", players[d.player], "level", level,
				"type", kindNames[d.kind], "actor", actor, "component", species[d.species], "at", at, "value", d.value)
			if d.kind != tick {
				pipeline.Do(ctx, "HSET", "state:"+world, level+"/"+actor+"/"+species[d.species]+"/"+string(at), fmt.Sprint(d.kind, d.value))
			}
		}
		_, err := pipeline.Exec(ctx)
		return err
	}, nil
}

// packing is Redis at its fastest: each event is one binary value, which nothing there can read, and a batch has one HSET.
func (r *redisServer) packing(shard string) write {
	return func(ctx context.Context, world string, batch []deed) error {
		pipeline, state, stream := r.client.Pipeline(), []any{"HSET", "state:" + world}, "events:"+world
		for i := range batch {
			d := &batch[i]
			packed := append(append(make([]byte, 0, 96), level+"/"+actor+"/"...), species[d.species]...)
			for _, v := range d.at {
				packed = binary.LittleEndian.AppendUint64(packed, math.Float64bits(v))
			}
			key := len(packed)
			packed = binary.LittleEndian.AppendUint32(append(packed, byte(d.kind)), math.Float32bits(d.value))
			if d.kind != tick {
				state = append(state, packed[:key], packed[key:])
			}
			pipeline.Do(ctx, "XADD", stream, "*", "event", append(append(packed, players[d.player]...), shard...))
		}
		pipeline.Do(ctx, state...)
		_, err := pipeline.Exec(ctx)
		return err
	}
}

func (r *redisServer) check(p *play) (err error) {
	var logged, kept int64
	for n := range p.worlds {
		stream, hash := r.client.XLen(r.ctx, "events:"+worldName(n)), r.client.HLen(r.ctx, "state:"+worldName(n))
		logged, kept, err = logged+stream.Val(), kept+hash.Val(), cmp.Or(err, stream.Err(), hash.Err())
	}
	if want, all := p.total(); err == nil && (logged != all || kept != all-want[tick].count) {
		return fmt.Errorf("there are %d events and %d records, and the play had %d events", logged, kept, all)
	}
	return err
}

func (r *redisServer) stop() error {
	return errors.Join(r.client.Close(), r.process.stop(), os.RemoveAll(r.dir))
}
