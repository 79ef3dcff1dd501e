package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/coppice/coppice/events"
)

func (c *coppice) check(p *play) error {
	if c.hasFeed() {
		if err := c.eachWorld(c.checkFeed); err != nil {
			return err
		}
	}
	got, err := c.holdings(p.worlds, &events.StateRequest{Level: level})
	if err != nil {
		return err
	}
	want, _ := p.total()
	if !slices.Equal(got[:tick], want[:tick]) {
		return fmt.Errorf("the state has %v, and the play %v", got[:tick], want[:tick])
	}
	return nil
}

// checkFeed fails unless the feed's last row of a world is of its last event.
func (c *coppice) checkFeed(world string) error {
	js, err := jetstream.New(c.client.Conn)
	if err != nil {
		return err
	}
	stream, err := js.Stream(c.ctx, "COPPICE_FEED")
	if err != nil {
		return err
	}
	message, err := stream.GetLastMsgForSubject(c.ctx, "coppice.feed.v1."+world)
	if err != nil {
		return err
	}
	var row struct{ Seq uint64 }
	for line := range bytes.Lines(message.Data) {
		if err := json.Unmarshal(line, &row); err != nil {
			return err
		}
	}
	seq, err := c.seq(world)
	if err != nil {
		return err
	}
	if row.Seq != seq {
		return fmt.Errorf("the feed has %s up to seq %d of %d", world, row.Seq, seq)
	}
	return nil
}

// seq returns that of a world's last event.
func (c *coppice) seq(world string) (uint64, error) {
	history, err := c.client.Read(c.ctx, world, &events.ReadRequest{Limit: 1})
	return history.GetSeq(), err
}

// holdings sums what request gives in each world. A removal counts if it stands, or if its regrowth was announced.
func (c *coppice) holdings(worlds int, request *events.StateRequest) (held holdings, err error) {
	if err := c.settle(); err != nil {
		return held, err
	}
	regrowths := &events.Filter{Only: &events.Selection{Types: []string{"instances_regrown"}}}
	for n := range worlds {
		world := worldName(n)
		state, err := c.client.State(c.ctx, world, request)
		if err != nil {
			return held, err
		}
		held.addState(state)
		sinceWipe := &events.FindRequest{After: c.wiped[world], Filter: regrowths}
		for page, err := range c.client.Find(c.ctx, world, sinceWipe) {
			if err != nil {
				return held, err
			}
			for _, event := range page.Events {
				for _, instance := range event.GetInstancesRegrown().Instances {
					held[removal].add(instance.At)
				}
			}
		}
	}
	return held, nil
}

func (h *holdings) addState(state *events.State) {
	for _, l := range state.Levels {
		for _, c := range l.Components {
			for k, list := range [][]*events.InstanceState{removal: c.Removed, change: c.Changed, addition: c.Added} {
				for _, instance := range list {
					h[k].add(instance.At)
				}
			}
		}
		for _, a := range l.Actors {
			for _, value := range a.Values {
				h[actorValue].addValue(value.GetNumberValue())
			}
		}
	}
	for _, player := range state.Players {
		for _, value := range player.Values {
			h[playerValue].addValue(value.GetNumberValue())
		}
	}
}
