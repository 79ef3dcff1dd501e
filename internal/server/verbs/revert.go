package verbs

import (
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/planner"
	"github.com/coppice/coppice/internal/query/revert"
	"github.com/coppice/coppice/internal/query/things"
)

func (c *call) revert(request *events.RevertRequest) (*events.Rollback, error) {
	wanted := request.Reversion
	if err := wanted.Check(); err != nil {
		return nil, err
	}
	return c.repair("revert", request, func(w *world.World, opening *events.RolledBack) (*planner.Preview, error) {
		opening.Reversion = wanted
		if wanted.FromWorld != "" {
			return c.previewCopy(wanted, w, request.Force)
		}
		then, original, err := c.momentOf(wanted, w, c.world)
		if err != nil {
			return nil, err
		}
		return revert.Plan(w, then, original, design.NewLibrary(c.blob), wanted.Part, request.Force)
	})
}

// momentOf returns the moment that a revert names under a world's present design, and under its own.
func (c *call) momentOf(wanted *events.Reversion, today *world.World, name string) (then, original *world.World, err error) {
	seq := wanted.ToSeq
	slot := today.Slots.At(world.Name(wanted.ToSlot))
	if wanted.ToSlot != "" {
		seq = slot.GetSeq()
	}
	switch {
	case seq == 0:
		return nil, nil, events.Errorf(events.NotFound, "world %s has no slot %.80q; `coppice slots` lists them", name, wanted.ToSlot)
	case seq > today.Seq:
		return nil, nil, events.Errorf(events.NotFound, "world %s has no seq %d; it runs from 1 to %d", name, seq, today.Seq)
	}
	if err := c.refuseHalfRepair(name, seq); err != nil {
		return nil, nil, err
	}
	if original, err = c.anyWorld(name, seq); err != nil {
		return nil, nil, err
	}
	// The moment is held twice, and the plan's indexes of both states take about as much again.
	if _, err := c.reserveAtLeast(2*original.Footprint()+today.Footprint(), 0); err != nil {
		return nil, nil, err
	}
	then, err = things.UnderToday(today, original, slot)
	return then, original, err
}

// anyWorld is [Service.World] for a world that may be in another partition.
func (c *call) anyWorld(name string, seq uint64) (*world.World, error) {
	if c.cluster != nil && name != c.world {
		return c.cluster.World(name, seq)
	}
	return c.World(name, seq)
}

func (c *call) previewCopy(wanted *events.Reversion, w *world.World, force bool) (*planner.Preview, error) {
	other, err := c.anyWorld(wanted.FromWorld, 0)
	if err != nil {
		return nil, err
	}
	source := revert.Source{Part: wanted.Part, Designs: design.NewLibrary(c.blob)}
	if len(wanted.Offset) > 0 {
		source.Offset = geom.At(wanted.Offset)
	}
	if source.World, _, err = c.momentOf(wanted, other, wanted.FromWorld); err != nil {
		return nil, err
	}
	return revert.Copy(w, source, force)
}
