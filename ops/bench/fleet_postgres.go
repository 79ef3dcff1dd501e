package main

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/coppice/coppice/internal/client"
)

// The fleet on PostgreSQL is built for the highest rate at which every shard still gets every change.
//
// Shards poll. NOTIFY holds one lock for the whole database through each commit's sync, so commits can't share syncs,
// and it wakes every listener for each of them.
//
// A poll can't go by a sequence, whose numbers commit out of order, and a counter for each world would make its shards
// wait for each other's syncs. So events are ordered by their transaction's id, and a poll takes only those below
// the oldest that is still running. That misses none, and takes no lock.
const (
	fleetSchema = `
DROP TABLE IF EXISTS events, state;
CREATE TABLE events (
  tx xid8 NOT NULL DEFAULT pg_current_xact_id(), time timestamptz NOT NULL DEFAULT now(),
  x float8, y float8, z float8, value float4, nth int2, cell int2, kind int2,
  world text NOT NULL, batch text NOT NULL, shard text NOT NULL, player text, owner text, name text,
  PRIMARY KEY (world, tx, nth));
CREATE TABLE state (
  x float8, y float8, z float8, value float4, kind int2, cell int2, world text, owner text, name text,
  PRIMARY KEY (world, cell, owner, name, x, y, z));
CHECKPOINT;`

	// Instances and values share one table, so that a batch is one statement with two inserts.
	fleetWrite = `
WITH logged AS (
  INSERT INTO events (world, batch, shard, nth, player, cell, kind, owner, name, x, y, z, value) VALUES %s
  RETURNING world, cell, owner, name, x, y, z, kind, value
)
INSERT INTO state (world, cell, owner, name, x, y, z, kind, value) SELECT * FROM logged WHERE kind <> %d
ON CONFLICT (world, cell, owner, name, x, y, z) DO UPDATE SET kind = excluded.kind, value = excluded.value`

	fleetPoll = `
SELECT tx, shard, player, cell, kind, owner, name, x, y, z, value FROM events
WHERE world = $1 AND tx > $2 AND tx < pg_snapshot_xmin(pg_current_snapshot()) AND cell = ANY($3::int2[])
ORDER BY tx, nth`

	// pollEvery lets a shard hear late, to spare the database. Under load, Coppice puts a watch off by as much.
	pollEvery = 100 * time.Millisecond
	// The shards share a pool, as they would behind PgBouncer, but without paying for that.
	fleetPoolSize = 32
)

// fleetWrites has a statement for each size of batch, which pgx prepares once. For so few rows, that beats unnest.
var fleetWrites = func() (bySize [largestBatch + 1]string) {
	const ofBatch, ofEvent = 3, 9 // How many parameters each has.
	var rows []string
	for nth := range largestBatch {
		row := []string{"$1", "$2", "$3", fmt.Sprint(nth)}
		for i := range ofEvent {
			row = append(row, fmt.Sprint("$", ofBatch+nth*ofEvent+i+1))
		}
		rows = append(rows, "("+strings.Join(row, ", ")+")")
		bySize[len(rows)] = fmt.Sprintf(fleetWrite, strings.Join(rows, ", "), tick)
	}
	return bySize
}()

func (b *bench) postgresFleet() error {
	start := func() (*postgres, error) {
		// Each statement is planned once, and not for the empty tables that it first meets.
		return b.startPostgresWith(fleetSchema, fleetPoolSize,
			"plan_cache_mode=force_generic_plan", "enable_seqscan=off", "enable_bitmapscan=off", "jit=off")
	}
	return fleetRate(b, "postgres_fleet_per_s", start)
}

func (p *postgres) join(shard *fleetShard, ear *ear) (link, error) { //nolint:unparam // It implements host.
	l := &postgresLink{host: p, shard: shard, ear: ear, cells: []int16{int16(everywhere)}}
	for _, c := range shard.cells {
		l.cells = append(l.cells, int16(c))
	}
	return l, nil
}

func (p *postgres) fleetHoldings() (held holdings, err error) {
	const query = `
SELECT kind, count(*), sum(trunc(CASE WHEN kind < $1 THEN x ELSE value END)::bigint) FROM state GROUP BY kind`
	rows, err := p.pool.Query(p.ctx, query, int16(tick))
	if err != nil {
		return held, err
	}
	var k kind
	var s sum
	_, err = pgx.ForEachRow(rows, []any{&k, &s.count, &s.x}, func() error {
		held[k] = s
		return nil
	})
	return held, err
}

// postgresLink lets a poll ride along with a write, so that a busy shard makes one round trip for each batch.
type postgresLink struct {
	host  *postgres
	shard *fleetShard
	cells []int16

	// mu is held for a round trip, and guards the rest.
	mu  sync.Mutex
	ear *ear
	// after is the last transaction that the shard has heard of.
	after  uint64
	polled time.Time
	args   []any
}

func (l *postgresLink) write(ctx context.Context, batch []fleetDeed) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.args = append(l.args[:0], l.shard.world, client.NewID(), l.shard.name)
	for _, d := range batch {
		owner, name := d.key()
		l.args = append(l.args, players[d.player], int16(d.cell), int16(d.kind), owner, name)
		l.args = append(l.args, d.at[0], d.at[1], d.at[2], d.value)
	}
	var trip pgx.Batch
	l.queuePollIfDue(&trip)
	trip.Queue(fleetWrites[len(batch)], l.args...)
	return l.host.pool.SendBatch(ctx, &trip).Close()
}

func (l *postgresLink) watch(ctx context.Context) error {
	for {
		select {
		case <-time.After(pollEvery):
		case <-ctx.Done():
			return ctx.Err()
		}
		done, err := l.pollIfIdle(ctx)
		if done || err != nil {
			return err
		}
	}
}

// pollIfIdle polls for a shard that isn't writing, and reports whether that has heard all.
func (l *postgresLink) pollIfIdle(ctx context.Context) (done bool, err error) {
	if !l.mu.TryLock() {
		return false, nil
	}
	defer l.mu.Unlock()
	var trip pgx.Batch
	l.queuePollIfDue(&trip)
	if trip.Len() > 0 {
		err = l.host.pool.SendBatch(ctx, &trip).Close()
	}
	return l.ear.isFull(), err
}

func (l *postgresLink) queuePollIfDue(trip *pgx.Batch) {
	if time.Since(l.polled) < pollEvery {
		return
	}
	l.polled = time.Now()
	trip.Queue(fleetPoll, l.shard.world, l.after, l.cells).Query(l.hear)
}

func (l *postgresLink) hear(rows pgx.Rows) error {
	var shard, player, owner, name string
	var where, what int16
	var at [3]float64
	var value float32
	row := []any{&l.after, &shard, &player, &where, &what, &owner, &name, &at[0], &at[1], &at[2], &value}
	_, err := pgx.ForEachRow(rows, row, func() error {
		l.ear.heard.add(sighting{kind: kind(what), cell: cell(where), x: int64(at[0]), value: value})
		return nil
	})
	return err
}

// key returns whose row a deed writes, and which: an actor's component or value, or a player's value.
func (d *fleetDeed) key() (owner, name string) {
	switch d.kind {
	case actorValue:
		return chestNames[d.which], chestValue
	case playerValue:
		return players[d.player], stats[d.which]
	default:
		return actor, species[d.species]
	}
}
