package shard_test

import (
	"context"
	"fmt"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

// A shard says once that the music has begun, and a later load says where it is.
func ExampleClient_Load_engineState() {
	url, stop := serveThreePines()
	defer stop()
	ctx := context.Background()
	client, err := shard.Open(ctx, shard.Options{URL: url, World: "realm", Shard: "eu-1"})
	must(err)
	defer func() { must(client.Close(ctx)) }()

	_, err = client.PushDesign(ctx, "Tavern", &events.Design{Actors: []*events.Actor{{
		Name:     "Radio",
		Handlers: &events.Handlers{Audio: new(events.AudioHandler)},
		Targets:  &events.Targets{Audio: []*events.SoundTarget{{Name: "Speaker", Asset: &events.Clip{Name: "S_Jig", Length: 30, Looping: true}}}},
	}}})
	must(err)
	must(client.Send(ctx, &events.Event{Level: "Tavern", PlayTime: new(100.0), Body: &events.Event_SoundChanged{
		SoundChanged: &events.SoundState{Actor: "Radio", Component: "Speaker", Playback: events.Playback_playing},
	}}))
	must(client.Send(ctx, clockAt(150)))

	state, err := client.Load(ctx, "Tavern")
	must(err)
	for _, actor := range state.Levels[0].Actors {
		for _, sound := range actor.Engine.GetAudio() {
			fmt.Println(actor.Actor, sound.Component, sound.Playback, "at", sound.GetPosition(), actor.Engine.Handlers.Audio.Timing)
		}
	}
	// Output:
	// Radio Speaker playing at 20 after_begin_play
}
