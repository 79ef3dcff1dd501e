package things

import (
	"math"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
)

// A designed area or trigger whose carrier has left home has two records: a copy that travels as if it were placed,
// and at home a removal (M2). A thing has neither. It reads as it would with its carrier at home.

// tool completes an area or a trigger, of which t has the record. It reports false for such a removal.
func (v *View) tool(t Thing) (Thing, bool) {
	if t.IsPlacedTool() {
		t.ID.Actor = v.ActorAt(t.Level, t.Placed().GetActor())
	} else {
		designed, _ := v.designedIn(t.Level, t.Site)
		t.ID.Actor = ActorID{Home: t.Level, Name: designed.GetActor()}
	}
	if !t.ID.Actor.IsActor() {
		return t, true
	}
	t.Owner = t.ID.Actor
	designed, isDesigned := v.DesignedTool(&t)
	switch {
	case !isDesigned:
	case t.Level != t.Owner.Home && equalTools(t.Placed(), designed):
		t.Area.Placed = nil
		t.Trigger.Placed = nil
	case t.Level == t.Owner.Home && !t.IsThere():
		return t, !v.travels(&t)
	}
	return t, true
}

// travels reports whether a designed tool has a copy in the level that its carrier visits.
func (v *View) travels(t *Thing) bool {
	level, visitor := v.World.Visitor(t.Owner.Home, t.Owner.Name)
	if visitor == nil {
		return false
	}
	there := Thing{Holding: records.HoldingAt(v.World, undo.ToolSite(t.Kind, level, t.Value.Name))}
	return there.Placed().GetActor() == t.Owner.Name
}

// DesignedTool returns an area or a trigger as the design has it. It reports false if the
// design has none of that name, or gives it another carrier.
func (v *View) DesignedTool(t *Thing) (grid.Tool, bool) {
	designed, has := v.designedIn(t.ID.Actor.Home, t.Site)
	return designed, has && t.ID.Actor.Origin == 0 && designed.GetActor() == t.ID.Actor.Name
}

// IsDesignedName reports whether a level's design has an area or a trigger at a site, whatever carries that.
func (v *View) IsDesignedName(site undo.Site) bool {
	_, has := v.designedIn(site.Level, site)
	return has
}

func (v *View) designedIn(level string, site undo.Site) (grid.Tool, bool) {
	if site.Kind == undo.Area {
		area := v.Design(level).Area(site.Value.Name)
		return area, area != nil
	}
	trigger := v.Design(level).Trigger(site.Value.Name)
	return trigger, trigger != nil
}

func equalTools(a, b grid.Tool) bool {
	x, _ := a.(proto.Message)
	y, _ := b.(proto.Message)
	return proto.Equal(x, y)
}

// CarriedTo has an area or a trigger that follows its carrier go to a pose (A15).
func (t *Thing) CarriedTo(pose geom.Pose) {
	t.Area = t.Area.CarriedTo(pose)
	t.Trigger = t.Trigger.CarriedTo(pose)
}

// comparableTool returns the record less what changes without an event of its own: its carrier's name and pose.
func comparableTool(t Thing) proto.Message {
	if !t.IsPlacedTool() {
		return records.Content(&t.Holding)
	}
	follows := t.Area.Carriage != nil || t.Trigger.Carriage != nil
	t.CarriedTo(geom.Pose{Rotation: geom.QuaternionOf[float32](nil)})
	t.SetPlaced(t.Placed(), "")
	if follows {
		for _, shape := range t.Placed().GetShapes() {
			round(shape.ProtoReflect())
		}
	}
	return records.Content(&t.Holding)
}

// round takes the last digits off a shape's numbers, which depend on the way that it has come.
func round(shape protoreflect.Message) {
	const steps = 1e4
	for field, value := range shape.Range {
		switch {
		case field.Message() != nil:
			round(value.Message())
		case field.IsList():
			list := value.List()
			for i := range list.Len() {
				list.Set(i, protoreflect.ValueOfFloat64(math.Round(list.Get(i).Float()*steps)/steps))
			}
		}
	}
}
