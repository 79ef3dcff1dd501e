package records

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// A snapshot holds a following area or trigger as it was placed, and the motion that takes it to where it is.

func storeArea(name string, a *world.Area) *stored.Area {
	area := &stored.Area{
		Name: name, Placed: a.Placed, Enabled: a.Enabled, Removed: a.Removed,
		Mark: a.Mark, Since: a.Since, Asked: a.Asked, Seq: a.Seq,
	}
	if a.Carriage != nil {
		area.Carriage = storeMotion(a.Carriage.Motion)
		area.Placed = proto.CloneOf(a.Placed)
		area.Placed.Shapes = a.Carriage.AsPlaced
	}
	return area
}

func readArea(a *stored.Area) world.Area {
	area := world.Area{
		Placed: a.Placed, Enabled: a.Enabled, Removed: a.Removed,
		Mark: a.Mark, Since: a.Since, Asked: a.Asked, Seq: a.Seq,
	}
	if a.Carriage == nil || a.Placed == nil {
		return area
	}
	area.Carriage = readCarriage(a.Carriage, a.Placed.Shapes)
	return area.CarriedTo(area.Carriage.To)
}

func storeTrigger(name string, t *world.Trigger) *stored.Trigger {
	trigger := &stored.Trigger{
		Name: name, Placed: t.Placed, Enabled: t.Enabled, Removed: t.Removed,
		Fired: t.Fired, FiredAt: t.FiredAt, Visit: t.Visit, Seq: t.Seq,
	}
	if t.Carriage != nil {
		trigger.Carriage = storeMotion(t.Carriage.Motion)
		trigger.Placed = proto.CloneOf(t.Placed)
		trigger.Placed.Shapes = t.Carriage.AsPlaced
	}
	return trigger
}

func readTrigger(t *stored.Trigger) world.Trigger {
	trigger := world.Trigger{
		Placed: t.Placed, Enabled: t.Enabled, Removed: t.Removed,
		Fired: t.Fired, FiredAt: t.FiredAt, Visit: t.Visit, Seq: t.Seq,
	}
	if t.Carriage == nil || t.Placed == nil {
		return trigger
	}
	trigger.Carriage = readCarriage(t.Carriage, t.Placed.Shapes)
	return trigger.CarriedTo(trigger.Carriage.To)
}

func storeMotion(m geom.Motion) *stored.Carriage {
	return &stored.Carriage{
		From: &stored.Pose{At: m.From.At.Slice(), Rotation: m.From.Rotation[:]},
		To:   &stored.Pose{At: m.To.At.Slice(), Rotation: m.To.Rotation[:]},
	}
}

func readCarriage(c *stored.Carriage, asPlaced []*events.Shape) *world.Carriage {
	return &world.Carriage{Motion: geom.Motion{From: readPose(c.From), To: readPose(c.To)}, AsPlaced: asPlaced}
}

// readPose takes the rotation's numbers as they are: scaling them again could change their last bits.
func readPose(p *stored.Pose) geom.Pose {
	var pose geom.Pose
	copy(pose.At[:], p.GetAt())
	copy(pose.Rotation[:], p.GetRotation())
	return pose
}
