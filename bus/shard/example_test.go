package shard_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
)

// Two shards fell one tree, and the receipts say who gets the wood.
func Example() {
	url, stop := serveThreePines()
	defer stop()
	ctx := context.Background()

	for _, name := range []string{"eu-1", "eu-2"} {
		client, err := shard.Open(ctx, shard.Options{URL: url, World: "realm", Shard: name})
		must(err)
		receipt, err := client.Write(ctx, &events.Event{Level: "Forest", Body: &events.Event_InstanceRemoved{
			InstanceRemoved: &events.InstanceRemoved{Actor: "Foliage", Component: "Pines", At: []float64{100, 0, 0}},
		}})
		must(err)
		if len(receipt.Issues) == 0 {
			fmt.Println(name, "gets the wood")
		} else {
			fmt.Println(name, "gets", receipt.Issues[0].Code)
		}
		must(client.Close(ctx))
	}
	// Output:
	// eu-1 gets the wood
	// eu-2 gets AlreadyRemoved
}

// A shard loads, watches, and loads again when it is told to.
func ExampleClient_Watch() {
	url, stop := serveThreePines()
	defer stop()
	ctx := context.Background()
	client, err := shard.Open(ctx, shard.Options{URL: url, World: "realm", Shard: "eu-1"})
	must(err)
	defer func() { must(client.Close(ctx)) }()

	for _, happening := range []*events.Event{wipe(), fell(2)} {
		state, err := client.Load(ctx, "Forest")
		must(err)
		fmt.Println("loaded epoch", state.Epoch)
		must(client.Send(ctx, happening))

		for event, err := range client.Watch(ctx, state) {
			if errors.Is(err, shard.ErrReload) {
				break
			}
			must(err)
			fmt.Println(event.Type(), "by", event.Shard)
			return
		}
	}
	// Output:
	// loaded epoch 1
	// loaded epoch 2
	// instance_removed by eu-1
}

// The game names instances by index, and the tracker knows which they are.
func ExampleTracker() {
	url, stop := serveThreePines()
	defer stop()
	ctx := context.Background()
	client, err := shard.Open(ctx, shard.Options{URL: url, World: "realm", Shard: "eu-1"})
	must(err)
	defer func() { must(client.Close(ctx)) }()

	design, list := row(3), new(engine)
	for _, pine := range design {
		list.Add(shard.Instance{At: pine.At})
	}
	forest := client.Level("Forest")
	pines := forest.Track(shard.Component{Actor: "Foliage", Name: "Pines", Design: design, List: list})
	state, err := client.Load(ctx, "Forest")
	must(err)
	forest.Restore(state)

	for range 2 {
		list.Remove(0) // The engine swaps its last pine in.
		event := pines.Removed(0)
		fmt.Println("index 0 was the pine at", event.GetInstanceRemoved().At)
		must(client.Send(ctx, event))
	}
	// Output:
	// index 0 was the pine at [0 0 0]
	// index 0 was the pine at [200 0 0]
}

// serveThreePines stands in for an ingest that runs elsewhere.
func serveThreePines() (url string, stop func()) {
	ctx := context.Background()
	data, err := os.MkdirTemp("", "coppice-example-")
	must(err)
	service, err := ingest.Start(ingest.Options{Data: data, Listen: "127.0.0.1:0"})
	must(err)
	tool, err := shard.Open(ctx, shard.Options{URL: service.URL(), World: "realm", Shard: "editor"})
	must(err)
	_, err = tool.PushDesign(ctx, "Forest", designOf(row(3)))
	must(errors.Join(err, tool.Close(ctx)))
	return service.URL(), func() { must(errors.Join(service.Close(), os.RemoveAll(data))) }
}

func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}
