package world

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
)

// Carriage is how far an area or a trigger has followed its actor (A15). It is replaced rather than changed.
// Each move starts again from the shapes as they were placed, so rounding never adds up.
type Carriage struct {
	geom.Motion
	AsPlaced []*events.Shape
}

// Pose returns where an actor that has a place is now, and how it is turned.
func (a LiveActor) Pose() geom.Pose {
	rotation := a.State().GetRotation()
	if len(rotation) == 0 {
		rotation = a.Described().GetRotation()
	}
	return geom.Pose{At: geom.At(a.At()), Rotation: geom.QuaternionOf(rotation)}
}

// StartCarriage returns the carriage of shapes that are to follow an actor from where it is now,
// or nil if it has no place.
func (w *World) StartCarriage(level, actor string, shapes []*events.Shape) (*Carriage, error) {
	carrier, err := w.FindActor(level, actor)
	if err != nil || len(carrier.At()) == 0 {
		return nil, err
	}
	pose := carrier.Pose()
	return &Carriage{Motion: geom.Motion{From: pose, To: pose}, AsPlaced: shapes}, nil
}

func (c *Carriage) to(pose geom.Pose) *Carriage {
	moved := *c
	moved.To = pose
	return &moved
}

func (c *Carriage) shapes() []*events.Shape {
	moved := make([]*events.Shape, len(c.AsPlaced))
	for i, shape := range c.AsPlaced {
		moved[i] = proto.CloneOf(shape)
		c.move(moved[i])
	}
	return moved
}

func (c *Carriage) move(shape *events.Shape) {
	place := func(p []float64) []float64 { return c.Place(geom.At(p)).Slice() }
	moveBox := func(box *events.Box) {
		box.Center = place(box.Center)
		box.Rotation = c.Rotation(box.Rotation)
	}
	switch kind := shape.Kind.(type) {
	case *events.Shape_Sphere:
		kind.Sphere.Center = place(kind.Sphere.Center)
	case *events.Shape_Box:
		moveBox(kind.Box)
	case *events.Shape_Other:
		moveBox(kind.Other)
	case *events.Shape_Capsule:
		kind.Capsule.Center = place(kind.Capsule.Center)
		kind.Capsule.Rotation = c.Rotation(kind.Capsule.Rotation)
	case *events.Shape_Hull:
		for point := range slices.Chunk(kind.Hull.Points, 3) {
			copy(point, place(point))
		}
	}
}

// CarriedTo returns the record of an area whose actor has that pose. Only one that follows it differs.
func (a Area) CarriedTo(pose geom.Pose) Area {
	if a.Carriage == nil {
		return a
	}
	a.Carriage = a.Carriage.to(pose)
	a.Placed = proto.CloneOf(a.Placed)
	a.Placed.Shapes = a.Carriage.shapes()
	return a
}

// CarriedTo is [Area.CarriedTo] for a trigger.
func (t Trigger) CarriedTo(pose geom.Pose) Trigger {
	if t.Carriage == nil {
		return t
	}
	t.Carriage = t.Carriage.to(pose)
	t.Placed = proto.CloneOf(t.Placed)
	t.Placed.Shapes = t.Carriage.shapes()
	return t
}

// MovedBy returns the record of an area that play had placed so far away. One that follows its actor
// is as if it had been placed where it is then.
func (a Area) MovedBy(offset geom.Vec) Area {
	if a.Placed != nil {
		a.Placed = proto.CloneOf(a.Placed)
		a.Placed.Shapes, a.Carriage = movedBy(offset, a.Placed.Shapes, a.Carriage)
	}
	return a
}

// MovedBy is [Area.MovedBy] for a trigger.
func (t Trigger) MovedBy(offset geom.Vec) Trigger {
	if t.Placed != nil {
		t.Placed = proto.CloneOf(t.Placed)
		t.Placed.Shapes, t.Carriage = movedBy(offset, t.Placed.Shapes, t.Carriage)
	}
	return t
}

func movedBy(offset geom.Vec, shapes []*events.Shape, carriage *Carriage) ([]*events.Shape, *Carriage) {
	shift := Carriage{AsPlaced: shapes}
	shift.To.At = offset
	moved := shift.shapes()
	if carriage == nil {
		return moved, nil
	}
	pose := geom.Pose{At: shift.Place(carriage.To.At), Rotation: carriage.To.Rotation}
	return moved, &Carriage{Motion: geom.Motion{From: pose, To: pose}, AsPlaced: moved}
}

// Standing returns the record of a placed area that no longer follows.
func (a Area) Standing() Area {
	a.Carriage = nil
	a.Placed = proto.CloneOf(a.Placed)
	a.Placed.FollowsActor = false
	return a
}

// Standing is [Area.Standing] for a trigger.
func (t Trigger) Standing() Trigger {
	t.Carriage = nil
	t.Placed = proto.CloneOf(t.Placed)
	t.Placed.FollowsActor = false
	return t
}

// Detached is [Area.Standing] for an area that has no carrier any more (C3).
func (a Area) Detached() Area {
	a = a.Standing()
	a.Placed.Actor = ""
	return a
}

// Detached is [Area.Detached] for a trigger.
func (t Trigger) Detached() Trigger {
	t = t.Standing()
	t.Placed.Actor = ""
	return t
}

// carriage returns that of an attachment, or nil if it doesn't follow its owner.
func (l *Level) carriage(a Attachment) *Carriage {
	switch a.Kind {
	case CarriedArea:
		return l.Area(a.Name).Carriage
	case CarriedTrigger:
		return l.Trigger(a.Name).Carriage
	default:
		return nil
	}
}

// Carry takes the areas and triggers that follow an actor to where it is now. Their records keep their seqs.
func (w *World) Carry(level, actor string) error {
	for _, a := range slices.Collect(w.Level(level).attachmentsFrom(actor, CarriedArea)) {
		if err := w.carry(level, a); err != nil {
			return err
		}
	}
	return nil
}

func (w *World) carry(levelName string, a Attachment) error {
	level := w.Level(levelName)
	carriage := level.carriage(a)
	if carriage == nil {
		return nil
	}
	carrier, err := w.FindActor(levelName, a.Owner)
	if err != nil || len(carrier.At()) == 0 || carrier.Pose() == carriage.To {
		return err
	}
	if a.Kind == CarriedArea {
		w.SetArea(levelName, a.Name, level.Area(a.Name).CarriedTo(carrier.Pose()))
	} else {
		w.SetTrigger(levelName, a.Name, level.Trigger(a.Name).CarriedTo(carrier.Pose()))
	}
	return nil
}

// LeaveBehind has the areas and triggers that follow an actor stay where they are from now on.
func (w *World) LeaveBehind(levelName, actor string) {
	for _, a := range slices.Collect(w.Level(levelName).attachmentsFrom(actor, CarriedArea)) {
		level := w.Level(levelName)
		switch {
		case level.carriage(a) == nil:
		case a.Kind == CarriedArea:
			w.SetArea(levelName, a.Name, level.Area(a.Name).Standing())
		default:
			w.SetTrigger(levelName, a.Name, level.Trigger(a.Name).Standing())
		}
	}
}
