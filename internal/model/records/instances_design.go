package records

import (
	"math"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

// This is what a state gives only with with_design. A shard has the design itself, so a load goes without.

// designSize returns nil if the table's records apply to no designed component.
func (v *tableView) designSize() *events.DesignSize {
	if !v.withDesign || v.status != world.Applies || v.Design == nil {
		return nil
	}
	return &events.DesignSize{Instances: uint32(v.Design.Len()), CustomCount: uint32(v.Design.CustomCount)}
}

// compareWithDesign gives a changed design instance's state its design, its present and the distance between them.
func (v *tableView) compareWithDesign(key world.Key, state *events.InstanceState) {
	if !v.withDesign {
		return
	}
	found, ok := v.basis.At(key.At, key.Nth)
	if !ok {
		return
	}
	detail := designedDetail(v.basis, found.Instance)
	state.Design = instanceOf(found.At, detail.Looks())

	// The state's parts are those that a load sets, under today's settings and number of custom values.
	present := detail
	changed := world.Looks{
		To: state.To, Rotation: state.Rotation, Scale: state.Scale, Custom: state.Custom, Animation: state.Animation,
	}.Detail()
	present.Overlay(&changed)
	state.Now = instanceOf(found.At, present.Looks())
	state.Moved = math.Sqrt(found.At.DistanceSquared(geom.At(state.Now.At)))
}

// DesignedInstance returns all that a component's design says of the instance under a key, or nil if it has none.
func DesignedInstance(c *design.Component, key world.Key) *events.Instance {
	found, ok := c.At(key.At, key.Nth)
	if !ok {
		return nil
	}
	detail := designedDetail(c, found.Instance)
	return instanceOf(found.At, detail.Looks())
}

func instanceOf(designedAt geom.Vec, looks world.Looks) *events.Instance {
	instance := &events.Instance{
		At: looks.To, Rotation: looks.Rotation, Scale: looks.Scale,
		Custom: looks.Custom, Id: looks.ID, Animation: looks.Animation,
	}
	if len(instance.At) == 0 {
		instance.At = designedAt.Slice()
	}
	return instance
}
