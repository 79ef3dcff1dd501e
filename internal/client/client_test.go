package client_test

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/bus/embedded"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
)

func TestBeingHeldUsesUpNoPatience(t *testing.T) {
	const patience = 200 * time.Millisecond
	broker, err := embedded.Start(embedded.Options{Listen: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(broker.Close)
	conn, err := broker.Connect()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	failure, _ := (&events.Failure{Error: events.Errorf(events.Unavailable, "stopping")}).MarshalVT()
	history, _ := (&events.History{Through: 7}).MarshalVT()
	first := true
	if _, err := conn.Subscribe(bus.Subject("w", "read"), func(msg *nats.Msg) {
		reply := &nats.Msg{Data: history}
		if first { // It is held for longer than the patience, and then the service restarts.
			<-time.After(2 * patience)
			first, reply = false, &nats.Msg{Data: failure, Header: nats.Header{"Nats-Service-Error": {"stopping"}}}
		}
		if err := msg.RespondMsg(reply); err != nil {
			t.Error(err)
		}
	}); err != nil {
		t.Fatal(err)
	}
	c := client.Client{Conn: conn, Patience: patience}
	if got, err := c.Read(t.Context(), "w", &events.ReadRequest{Wait: 1e300}); got.GetThrough() != 7 {
		t.Errorf("got %v, %v", got, err)
	}
}
