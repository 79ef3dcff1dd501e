package cli

import (
	"context"
	"math"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/spelling"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/mirror"
	"github.com/coppice/coppice/internal/model/design"
)

// maxLevelsForMap bounds the designs that are fetched only to check the name of a map.
const maxLevelsForMap = 256

// warnOfUnknownNames gives the warnings that `coppice log` has for names that neither the world nor its log knows.
// It is for commands whose answer to a misspelt name looks like a true one.
func (a *app) warnOfUnknownNames(ctx context.Context, c *client.Client, world string, names *events.Selection) {
	if names.SizeVT() == 0 {
		return
	}
	// No event is after that seq, so the answer has only the warnings.
	request := &events.FindRequest{Filter: &events.Filter{Only: names}, After: math.MaxUint64, Limit: 1}
	var found events.Found
	if err := c.Call(ctx, world, "find", request, &found); err != nil {
		return // The command does its work without the advice.
	}
	a.warnOfFilter(found.Warnings)
}

// warnOfUnknownMap warns if no level of a manifest is of a map. It says nothing where it can't be sure.
func (a *app) warnOfUnknownMap(ctx context.Context, c *client.Client, manifestHash, name string) {
	if manifestHash == "" {
		return
	}
	manifest, err := mirror.New(ctx, c).Designs().Manifest(design.ParseHash(manifestHash))
	if err != nil || len(manifest.Levels()) > maxLevelsForMap {
		return
	}
	var known []string
	for _, level := range manifest.Levels() {
		mapName, err := manifest.MapOf(level)
		if err != nil || mapName == name {
			return
		}
		known = append(known, mapName)
	}
	if nearest := spelling.Nearest(name, known); nearest != "" {
		a.warnf("the design has no map %q; did you mean %q?", name, nearest)
		return
	}
	a.warnf("the design has no map %q; check its spelling and its case", name)
}

// ifNamed lists the name of a flag that takes one, unless it is left out.
func ifNamed(name string) []string {
	if name == "" {
		return nil
	}
	return []string{name}
}

// namesWithoutRecords returns those of a request that none of the states has anything for. The others need no check.
func namesWithoutRecords(request *events.StateRequest, states ...*events.State) *events.Selection {
	names := &events.Selection{
		Levels:  slices.Clone(request.Levels),
		Actors:  slices.Clone(request.Actors),
		Players: slices.Clone(request.Players),
	}
	without := func(list []string, name string) []string {
		return slices.DeleteFunc(list, func(other string) bool { return other == name })
	}
	for _, state := range states {
		for _, player := range state.Players {
			if len(setFields(player.ProtoReflect())) > 1 {
				names.Players = without(names.Players, player.Player)
			}
		}
		for _, level := range state.Levels {
			if len(recordLists(level.ProtoReflect())) > 0 {
				names.Levels = without(names.Levels, level.Level)
			}
			for _, actor := range level.Actors {
				names.Actors = without(names.Actors, actor.Actor)
			}
			for _, component := range level.Components {
				names.Actors = without(names.Actors, component.Actor)
			}
		}
	}
	return names
}
