// A small shard in Go: it designs a forest, loads it, fells a pine and hears it regrow.
//
//	go run .
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/oklog/ulid/v2"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

const world, level = "example-go", "Forest"

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	conn, err := bus.Connect(cmp.Or(os.Getenv("COPPICE_NATS"), bus.DefaultURL))
	if err != nil {
		return err
	}
	defer conn.Close()
	client, err := shard.Open(ctx, shard.Options{Conn: conn, World: world, Shard: "go-1"})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, client.Close(ctx)) }()

	if err := design(ctx, client); err != nil {
		return err
	}
	state, err := client.Load(ctx, level)
	if err != nil {
		return err
	}
	down := 0
	for _, component := range state.Levels[0].Components {
		down += len(component.Removed)
	}
	fmt.Printf("loaded %s with %d trees down\n", level, down)

	if err := fellTwice(ctx, conn); err != nil {
		return err
	}
	later := &events.ClockAdvanced{PlayTime: new(state.GetPlayTime() + 60)}
	if err := client.Send(ctx, &events.Event{Body: &events.Event_ClockAdvanced{ClockAdvanced: later}}); err != nil {
		return err
	}
	for event, err := range client.Watch(ctx, state) {
		if err != nil {
			return err
		}
		for _, pine := range event.GetInstancesRegrown().GetInstances() {
			fmt.Printf("the pine at %g,%g has regrown\n", pine.At[0], pine.At[1])
			return nil
		}
	}
	return nil
}

// design is usually a step of the game's build, and not of its servers.
func design(ctx context.Context, client *shard.Client) error {
	pines := &events.Component{Name: "Pines", Mesh: "SM_Pine", Instances: []*events.Instance{{At: []float64{100, 200, 0}}, {At: []float64{300, 50, 0}}}}
	if _, err := client.PushDesign(ctx, level, &events.Design{Actors: []*events.Actor{{Name: "Foliage", Components: []*events.Component{pines}}}}); err != nil {
		return err
	}
	rules := &events.Rules{Instances: &events.InstanceSettings{RegrowAfter: 60}}
	_, err := client.Write(ctx, &events.Event{Body: &events.Event_RulesSet{RulesSet: rules}})
	return err
}

// fellTwice shows why a retry is safe. A game calls client.Write, which sends a
// batch again under its id, as here, whenever the receipt doesn't come.
func fellTwice(ctx context.Context, conn *nats.Conn) error {
	batch, err := protojson.Marshal(&events.Batch{Id: ulid.Make().String(), Shard: "go-1", Events: []*events.Event{{
		Level: level, Player: "p7",
		Body: &events.Event_InstanceRemoved{InstanceRemoved: &events.InstanceRemoved{Actor: "Foliage", Component: "Pines", At: []float64{100, 200, 0}}},
	}}})
	if err != nil {
		return err
	}
	for range 2 {
		reply, err := conn.RequestWithContext(ctx, bus.Subject(world, "append"), batch)
		if err != nil {
			return err
		}
		var receipt events.Receipt
		switch err := protojson.Unmarshal(reply.Data, &receipt); {
		case err != nil || len(receipt.Issues) > 0:
			return fmt.Errorf("the pine was not felled: %s", reply.Data)
		case receipt.Duplicate:
			fmt.Println("sent it again: a duplicate")
		default:
			fmt.Println("felled the pine")
		}
	}
	return nil
}
