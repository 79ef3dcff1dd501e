package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/wire/codec"
)

const poolSize = 16

func (c *coppice) connect(shard string) (write, error) {
	// The shards share as many connections as PostgreSQL's do.
	c.shards++
	conn, err := c.connection(fmt.Sprint("pool-", c.shards%poolSize))
	return c.writer(conn, shard), err
}

// writer encodes each batch as it sends it, as the peers' drivers do.
func (c *coppice) writer(conn *nats.Conn, shard string) write {
	encoder := new(encoder)
	sender := newSender(conn, c.format)
	return func(ctx context.Context, world string, batch []deed) error {
		if c.format == codec.JSON {
			return sender.appendTo(ctx, world, encoder.json(shard, batch))
		}
		data, err := encoder.protobuf(shard, batch)
		if err != nil {
			return err
		}
		return sender.appendTo(ctx, world, data)
	}
}

// encoder uses its messages and its buffer again.
type encoder struct {
	slots []slot
	list  []*events.Event
	data  []byte
}

type slot struct {
	event   events.Event
	removed events.InstanceRemoved
	changed events.InstanceChanged
	added   events.InstanceAdded
	remove  events.Event_InstanceRemoved
	change  events.Event_InstanceChanged
	add     events.Event_InstanceAdded
	custom  [1]float32
}

// events returns a batch's events, which hold until the next call.
func (e *encoder) events(batch []deed) []*events.Event {
	if len(e.slots) < len(batch) {
		e.slots = make([]slot, len(batch))
	}
	e.list = e.list[:0]
	for i := range batch {
		d, s := &batch[i], &e.slots[i]
		s.event.Level, s.event.Player = level, players[d.player]
		switch component := species[d.species]; d.kind {
		case removal:
			s.removed.Actor, s.removed.Component, s.removed.At = actor, component, d.at[:]
			s.remove.InstanceRemoved, s.event.Body = &s.removed, &s.remove
		case change:
			s.changed.Actor, s.changed.Component, s.changed.At, s.custom[0], s.changed.Custom = actor, component, d.at[:], d.value, s.custom[:]
			s.change.InstanceChanged, s.event.Body = &s.changed, &s.change
		case addition:
			s.added.Actor, s.added.Component, s.added.At = actor, component, d.at[:]
			s.add.InstanceAdded, s.event.Body = &s.added, &s.add
		case tick:
			s.event.Level, s.event.Player, s.event.Body = "", "", clockAt(float64(d.value)).Body
		}
		e.list = append(e.list, &s.event)
	}
	return e.list
}

func (e *encoder) protobuf(shard string, batch []deed) ([]byte, error) {
	whole := &events.Batch{Id: client.NewID(), Shard: shard, Events: e.events(batch)}
	size := whole.SizeVT()
	e.data = slices.Grow(e.data[:0], size)[:size]
	_, err := whole.MarshalToSizedBufferVT(e.data)
	return e.data, err
}

func (e *encoder) json(shard string, batch []deed) []byte {
	e.data = fmt.Appendf(e.data[:0], `{"id":%q,"shard":%q,"events":[`, client.NewID(), shard)
	for i := range batch {
		e.data = append(batch[i].appendJSON(e.data), ',')
	}
	return append(e.data[:len(e.data)-1], "]}"...)
}

func (d *deed) appendJSON(text []byte) []byte {
	if d.kind == tick {
		return fmt.Appendf(text, `{"clock_advanced":{"play_time":%g}}`, d.value)
	}
	for _, piece := range [...]string{`{"level":"` + level + `","player":"`, players[d.player], `","`, kindNames[d.kind], `":{"actor":"` + actor + `","component":"`, species[d.species], `","at":[`} {
		text = append(text, piece...)
	}
	for _, v := range d.at {
		text = append(strconv.AppendFloat(text, v, 'f', -1, 64), ',')
	}
	if text[len(text)-1] = ']'; d.kind == change {
		text = append(strconv.AppendFloat(append(text, `,"custom":[`...), float64(d.value), 'f', -1, 32), ']')
	}
	return append(text, "}}"...)
}
