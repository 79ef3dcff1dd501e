package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/coppice/coppice/internal/client"
)

// The tables are as lean as a studio could make them: plain columns, and only the two primary keys.
const postgresSchema = `
DROP TABLE IF EXISTS events, state;
CREATE TABLE events (
  seq bigint GENERATED ALWAYS AS IDENTITY (CACHE 1000), time timestamptz NOT NULL DEFAULT now(), x float8, y float8, z float8, value float4,
  world text NOT NULL, batch text NOT NULL, shard text NOT NULL, player text, level text, type text NOT NULL, actor text, component text,
  PRIMARY KEY (world, seq));
CREATE TABLE state (
  x float8, y float8, z float8, value float4, kind int2, world text, level text, actor text, component text,
  PRIMARY KEY (world, level, actor, component, x, y, z));
CHECKPOINT;`

// One statement is one transaction and one round trip.
const postgresWrite = `
WITH batch AS (
  SELECT * FROM unnest($4::text[], $5::text[], $6::text[], $7::int2[], $8::float8[], $9::float8[], $10::float8[], $11::float4[])
    AS b(player, type, component, kind, x, y, z, value)
), logged AS (
  INSERT INTO events (world, batch, shard, player, level, type, actor, component, x, y, z, value)
  SELECT $1, $2, $3, player, 'Forest', type, 'Foliage', component, x, y, z, value FROM batch
)
INSERT INTO state (world, level, actor, component, x, y, z, kind, value)
SELECT $1, 'Forest', 'Foliage', component, x, y, z, kind, value FROM batch WHERE kind < 3
ON CONFLICT (world, level, actor, component, x, y, z) DO UPDATE SET kind = excluded.kind, value = excluded.value`

type postgres struct {
	*bench
	process *process
	pool    *pgxpool.Pool
}

// postgresCommand runs one of PostgreSQL's programs, which refuse to run as root.
func (b *bench) postgresCommand(name string, args ...string) (*exec.Cmd, error) {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name); len(found) > 0 {
		name = found[len(found)-1]
	}
	cmd := exec.Command(name, args...)
	if cmd.Dir = b.dir; os.Geteuid() != 0 {
		return cmd, nil
	}
	account, err := user.Lookup("nobody")
	if err != nil {
		return nil, err
	}
	id, err := strconv.Atoi(account.Uid)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}}
	data := filepath.Join(b.dir, "postgres")
	return cmd, errors.Join(err, os.Chmod(b.dir, 0o711), os.MkdirAll(data, 0o700), os.Chown(data, id, id))
}

func (b *bench) startPostgres() (*postgres, error) {
	return b.startPostgresWith(postgresSchema, poolSize)
}

// startPostgresWith keeps its syncs, and gives it room enough that no checkpoint or eviction slows a run.
func (b *bench) startPostgresWith(schema string, connections int, settings ...string) (*postgres, error) {
	p, data := &postgres{bench: b}, filepath.Join(b.dir, "postgres")
	if _, err := os.Stat(filepath.Join(data, "PG_VERSION")); err != nil {
		cmd, err := b.postgresCommand("initdb", "--pgdata", data, "--username", "bench", "--auth", "trust", "--no-locale")
		if err != nil {
			return nil, err
		} else if out, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%w: %s; on Debian, install postgresql", err, out)
		}
	}
	port, err := freePort()
	cmd, cmdErr := b.postgresCommand("postgres", "-D", data, "-p", port, "-h", "127.0.0.1", "-k", "", "-c", "shared_buffers=2GB", "-c", "max_wal_size=16GB", "-c", "checkpoint_timeout=1h")
	if err := cmp.Or(err, cmdErr); err != nil {
		return nil, err
	}
	for _, setting := range settings {
		cmd.Args = append(cmd.Args, "-c", setting)
	}
	const url = "postgres://bench@127.0.0.1:%s/postgres?sslmode=disable&pool_max_conns=%d&pool_min_conns=%[2]d"
	if p.pool, err = pgxpool.New(b.ctx, fmt.Sprintf(url, port, connections)); err != nil {
		return nil, err
	}
	if p.process, err = launch(cmd, syscall.SIGINT, func() error { return p.pool.Ping(b.ctx) }); err != nil {
		return nil, err
	}
	if _, err := p.pool.Exec(b.ctx, schema); err != nil {
		return nil, errors.Join(err, p.stop())
	}
	return p, nil
}

func (p *postgres) connect(shard string) (write, error) {
	var names, types, components []string
	var kinds []int16
	var xs, ys, zs []float64
	var values []float32
	return func(ctx context.Context, world string, batch []deed) error {
		names, types, components, kinds, xs, ys, zs, values = names[:0], types[:0], components[:0], kinds[:0], xs[:0], ys[:0], zs[:0], values[:0]
		for i := range batch {
			d := &batch[i]
			names, types, components = append(names, players[d.player]), append(types, kindNames[d.kind]), append(components, species[d.species])
			kinds, xs, ys, zs, values = append(kinds, int16(d.kind)), append(xs, d.at[0]), append(ys, d.at[1]), append(zs, d.at[2]), append(values, d.value)
		}
		_, err := p.pool.Exec(ctx, postgresWrite, world, client.NewID(), shard, names, types, components, kinds, xs, ys, zs, values)
		return err
	}, nil
}

func (p *postgres) check(played *play) error {
	want, all := played.total()
	var got [tick]sum
	var logged int64
	err := p.pool.QueryRow(p.ctx, "SELECT count(*) FROM events").Scan(&logged)
	for k := range got {
		err = cmp.Or(err, p.pool.QueryRow(p.ctx, "SELECT count(*), sum(trunc(x)::bigint) FROM state WHERE kind = $1", k).Scan(&got[k].count, &got[k].x))
	}
	if err == nil && (logged != all || got != [tick]sum(want[:])) {
		return fmt.Errorf("there are %d events and the state %v, and the play had %d and %v", logged, got, all, want[:tick])
	}
	return err
}

func (b *bench) postgresSize(p *postgres, played *play) error {
	var size int64
	err := p.pool.QueryRow(p.ctx, "SELECT pg_total_relation_size('events') + pg_total_relation_size('state')").Scan(&size)
	_, all := played.total()
	b.note("postgres_bytes_per_event", float64(size)/float64(all))
	return err
}

func (p *postgres) stop() error {
	_, err := p.pool.Exec(p.ctx, "DROP TABLE IF EXISTS events, state") // They need not be written out.
	p.pool.Close()
	return errors.Join(err, p.process.stop())
}
