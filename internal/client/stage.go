package client

import (
	"context"
	"maps"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// StageDesign stores a design of any size and returns its hash. No world
// changes. sent, if not nil, is told of each page's instances as they are stored.
// Staged content is shared by all worlds; world only gives the request its address.
func (c *Client) StageDesign(ctx context.Context, world string, design *events.Design, sent func(instances int)) (string, error) {
	var hashes []string
	for _, page := range codec.DesignPages(design) {
		hash, err := c.stage(ctx, world, &events.StageRequest{Content: &events.StageRequest_Design{Design: page}})
		if err != nil {
			return "", err
		}
		hashes = append(hashes, hash)
		if sent != nil {
			sent(codec.CountInstances(page))
		}
	}
	if len(hashes) == 1 {
		return hashes[0], nil
	}
	return c.stage(ctx, world, &events.StageRequest{Content: &events.StageRequest_Design{Design: &events.Design{Parts: hashes}}})
}

// levelsAPage keeps a page of the longest names within a message.
const levelsAPage = 1000

// StageManifest stores a manifest of staged designs and returns its hash. No world changes.
func (c *Client) StageManifest(ctx context.Context, world string, manifest *events.Manifest) (string, error) {
	if len(manifest.Levels) > levelsAPage {
		joined := &events.Manifest{Renames: manifest.Renames}
		for names := range slices.Chunk(slices.Sorted(maps.Keys(manifest.Levels)), levelsAPage) {
			part := &events.Manifest{Levels: make(map[string]string, len(names))}
			for _, name := range names {
				part.Levels[name] = manifest.Levels[name]
			}
			hash, err := c.StageManifest(ctx, world, part)
			if err != nil {
				return "", err
			}
			joined.Parts = append(joined.Parts, hash)
		}
		joined.Parts = append(joined.Parts, manifest.Parts...)
		manifest = joined
	}
	return c.stage(ctx, world, &events.StageRequest{Content: &events.StageRequest_Manifest{Manifest: manifest}})
}

func (c *Client) stage(ctx context.Context, world string, request *events.StageRequest) (string, error) {
	var staged events.Staged
	err := c.Call(ctx, world, "stage", request, &staged)
	return staged.Hash, err
}
