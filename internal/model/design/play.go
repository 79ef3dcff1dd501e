package design

import (
	"golang.org/x/sync/errgroup"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/codec"
)

// manyInstances is where making a design's tables for play would hold up its first writes by tens of milliseconds.
const manyInstances = 1 << 16

// ExpectPlay has each large design's [Numbering] and [PlaceList] made as it is loaded, and not by the first writes to
// it. Nothing else may use the library meanwhile.
func (l *Library) ExpectPlay() { l.expectsPlay = true }

// index is [NewLevel], with the tables for play if those are due.
func (l *Library) index(hash Hash, from *events.Design) (*Level, error) {
	if !l.expectsPlay || codec.CountInstances(from) < manyInstances {
		return NewLevel(hash, from), nil
	}
	var places *PlaceList
	var listing errgroup.Group
	listing.Go(func() (err error) {
		if places, err = l.placeList(hash); err == nil {
			places.fillSlots.Do(places.fill)
		}
		return err
	})

	level := NewLevel(hash, from)
	for _, actor := range level.Actors {
		for _, component := range actor.Components {
			component.Numbering()
		}
	}
	if err := listing.Wait(); err != nil {
		return nil, err
	}
	level.placeList = places
	return level, nil
}
