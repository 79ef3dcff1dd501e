package main

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/wire/codec"
)

func (b *bench) coppiceFleet() error { return fleetRate(b, "coppice_fleet_per_s", b.startInCells) }

// startInCells starts a service whose worlds have a level for each cell.
func (b *bench) startInCells() (*coppice, error) {
	dir, err := os.MkdirTemp(b.dir, "coppice-")
	if err != nil {
		return nil, err
	}
	c := &coppice{bench: b, dir: dir, format: codec.Protobuf, worlds: fleetWorlds}
	if err := c.start(); err != nil {
		return nil, err
	}
	manifest, err := c.stageCells()
	if err == nil {
		err = c.eachWorld(func(world string) error {
			return c.foundWith(world, "", &events.DesignSet{Manifest: manifest})
		})
	}
	if err != nil {
		return nil, errors.Join(err, c.stop())
	}
	return c, nil
}

// stageCells stages each cell's trees and chests as a part of one map, and returns the manifest's hash.
func (c *coppice) stageCells() (string, error) {
	manifest := &events.Manifest{Levels: map[string]string{}}
	for n, part := range c.forest.cells() {
		design := part.design()
		design.Map = level
		x, y := cell(n).centre()
		for i, name := range chestNames {
			chest := &events.Actor{Name: name, Class: "BP_Chest", At: []float64{x + 200*float64(i), y, 0}}
			design.Actors = append(design.Actors, chest)
		}
		hash, err := c.client.StageDesign(c.ctx, bus.NoWorld, design, nil)
		if err != nil {
			return "", err
		}
		manifest.Levels[cellNames[n]] = hash
	}
	return c.client.StageManifest(c.ctx, bus.NoWorld, manifest)
}

// join starts a shard on a connection of its own, and has it enter its cells.
func (c *coppice) join(shard *fleetShard, ear *ear) (link, error) {
	conn, err := c.connection(shard.world + "/" + shard.name)
	if err != nil {
		return nil, err
	}
	list := []*events.Event{{Body: &events.Event_ShardStarted{ShardStarted: new(events.ShardStarted)}}}
	for _, n := range shard.cells {
		entered := &events.Event_LevelEntered{LevelEntered: &events.LevelEntered{By: events.Entry_stream_in}}
		list = append(list, &events.Event{Level: cellNames[n], Body: entered}, touchOf(cellNames[n]))
	}
	start, err := c.client.Write(c.ctx, shard.world, &events.Batch{Shard: shard.name, Events: list, Settle: true})
	if err != nil {
		return nil, err
	}
	l := &coppiceLink{sender: newSender(conn, codec.Protobuf), shard: shard, ear: ear, start: start}
	// A shard's first read finds out which levels it is in. That belongs to its start, and not to the play.
	_, err = c.client.Read(c.ctx, shard.world, l.firstRead())
	return l, err
}

func (c *coppice) fleetHoldings() (holdings, error) {
	return c.holdings(fleetWorlds, &events.StateRequest{Map: level, WithAllPlayers: true})
}

// coppiceLink fences its batches and follows its levels with one watch, as Coppice's own clients do.
type coppiceLink struct {
	sender *sender
	shard  *fleetShard
	ear    *ear
	// start is the receipt of the shard's start and entries.
	start *events.Receipt
}

func (l *coppiceLink) write(ctx context.Context, deeds []fleetDeed) error {
	batch := &events.Batch{Id: client.NewID(), Shard: l.shard.name, Epoch: &l.start.Epoch, Session: &l.start.Session}
	for i := range deeds {
		batch.Events = append(batch.Events, deeds[i].event())
	}
	data, err := batch.MarshalVT()
	if err != nil {
		return err
	}
	return l.sender.appendTo(ctx, l.shard.world, data)
}

func (l *coppiceLink) firstRead() *events.ReadRequest {
	return &events.ReadRequest{After: l.start.Seq, Epoch: l.start.Epoch, Shard: l.shard.name, Session: &l.start.Session}
}

func (l *coppiceLink) watch(ctx context.Context) error {
	hear := func(event *events.Event) {
		if s, ok := sightingOf(event); ok {
			l.ear.heard.add(s)
		}
	}
	return l.sender.watch(ctx, l.shard.world, l.firstRead(), hear, l.ear.isFull)
}

func (d *fleetDeed) event() *events.Event {
	if d.kind == tick {
		return clockAt(float64(d.value))
	}
	event := &events.Event{Player: players[d.player]}
	if d.cell != nowhere {
		event.Level = cellNames[d.cell]
	}
	component := species[d.species]
	switch d.kind {
	case removal:
		removed := &events.InstanceRemoved{Actor: actor, Component: component, At: d.at[:]}
		event.Body = &events.Event_InstanceRemoved{InstanceRemoved: removed}
	case change:
		changed := &events.InstanceChanged{Actor: actor, Component: component, At: d.at[:], Custom: []float32{d.value}}
		event.Body = &events.Event_InstanceChanged{InstanceChanged: changed}
	case addition:
		added := &events.InstanceAdded{Actor: actor, Component: component, At: d.at[:]}
		event.Body = &events.Event_InstanceAdded{InstanceAdded: added}
	case actorValue:
		changed := &events.ActorChanged{Actor: chestNames[d.which], Values: d.named(chestValue)}
		event.Body = &events.Event_ActorChanged{ActorChanged: changed}
	case playerValue:
		changed := &events.PlayerChanged{Values: d.named(stats[d.which])}
		event.Body = &events.Event_PlayerChanged{PlayerChanged: changed}
	}
	return event
}

func (d *fleetDeed) named(name string) map[string]*structpb.Value {
	return map[string]*structpb.Value{name: structpb.NewNumberValue(float64(d.value))}
}

// sightingOf reports false for what is no deed of the play, such as an entry or a regrowth.
func sightingOf(event *events.Event) (sighting, bool) {
	s := sighting{cell: everywhere}
	if n, err := strconv.Atoi(strings.TrimPrefix(event.Level, cellPrefix)); err == nil {
		s.cell = cell(n)
	}
	switch body := event.Body.(type) {
	case *events.Event_InstanceRemoved:
		s.kind = removal
		s.x = int64(body.InstanceRemoved.At[0])
	case *events.Event_InstanceChanged:
		s.kind = change
		s.x = int64(body.InstanceChanged.At[0])
		s.value = body.InstanceChanged.Custom[0]
	case *events.Event_InstanceAdded:
		s.kind = addition
		s.x = int64(body.InstanceAdded.At[0])
	case *events.Event_ClockAdvanced:
		s.kind = tick
		s.value = float32(body.ClockAdvanced.GetPlayTime())
	case *events.Event_ActorChanged:
		s.kind = actorValue
		s.value = float32(body.ActorChanged.Values[chestValue].GetNumberValue())
	case *events.Event_PlayerChanged:
		s.kind = playerValue // None is due, so the check fails.
	default:
		return s, false
	}
	return s, true
}
