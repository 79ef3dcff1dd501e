package shard

import (
	"context"

	"github.com/coppice/coppice/events"
)

// PushDesign gives a level a design of any size, and returns the hash of the
// world's new manifest. The world changes in one step at the end, so a push
// that is cut off leaves the old design in place.
func (c *Client) PushDesign(ctx context.Context, level string, design *events.Design) (manifest string, err error) {
	hash, err := c.stage(ctx, design)
	if err != nil {
		return "", err
	}
	receipt, err := c.Write(ctx, designSet(level, &events.DesignSet{Staged: hash}))
	return receipt.GetDesign(), err
}

// Bind moves the world to another build, whose manifest the service already
// holds. Shards that are pinned to the old one get DesignMismatch from then on.
func (c *Client) Bind(ctx context.Context, manifest string) error {
	_, err := c.Write(ctx, designSet("", &events.DesignSet{Manifest: manifest}))
	return err
}

func designSet(level string, set *events.DesignSet) *events.Event {
	return &events.Event{Level: level, Body: &events.Event_DesignSet{DesignSet: set}}
}

func (c *Client) stage(ctx context.Context, design *events.Design) (hash string, err error) {
	if design == nil {
		return "", events.Errorf(events.Invalid, "the design is nil")
	}
	if err := design.Check(); err != nil {
		return "", err
	}
	ctx, cancel := c.whileOpen(ctx)
	defer cancel()
	return c.service.StageDesign(ctx, c.options.World, design, nil)
}
