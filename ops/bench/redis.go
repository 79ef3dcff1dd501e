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
	"syscall"

	"github.com/redis/go-redis/v9"
)

type redisServer struct {
	*bench
	process *process
	dir     string
	client  *redis.Client
}

// startRedis syncs every write, and spares it the rewrites of its file.
func (b *bench) startRedis() (*redisServer, error) {
	dir, err := os.MkdirTemp(b.dir, "redis-")
	port, portErr := freePort()
	if err := cmp.Or(err, portErr); err != nil {
		return nil, err
	}
	r, address := &redisServer{bench: b, dir: dir}, "127.0.0.1:"+port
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

// connect sends an XADD for each event, and one HSET for them all, in one pipeline. Each event is packed into one short value.
func (r *redisServer) connect(shard string) (write, error) {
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
	}, nil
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
