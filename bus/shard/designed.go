package shard

import (
	"maps"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
)

// designed finds a component's design instances, whose ids are their positions in the design.
type designed struct {
	instances []*events.Instance
	tolerance float64
	// stacks holds each place's stretch of members, which are ids in the design's order.
	stacks  map[geom.Vec]span
	members []uint32
	nth     []uint32
	skinned map[int32]int
	// near is built when first needed: a shard with the service's own numbers never does.
	near *geom.Tree
}

func newDesigned(instances []*events.Instance, tolerance float64) designed {
	d := designed{
		instances: instances,
		tolerance: tolerance,
		stacks:    make(map[geom.Vec]span, len(instances)),
		members:   make([]uint32, len(instances)),
		nth:       make([]uint32, len(instances)),
		skinned:   map[int32]int{},
	}
	for id, instance := range instances {
		size := d.stacks[d.place(id)].to
		d.nth[id], d.stacks[d.place(id)] = size, span{to: size + 1}
		if instance.Id != nil {
			d.skinned[*instance.Id] = id
		}
	}
	var used uint32
	for id := range instances {
		stack := d.stacks[d.place(id)]
		if d.nth[id] == 0 {
			stack = span{used, used + stack.to}
			used, d.stacks[d.place(id)] = stack.to, stack
		}
		d.members[stack.from+d.nth[id]] = uint32(id)
	}
	return d
}

func (d *designed) has(id int) bool       { return id < len(d.instances) }
func (d *designed) place(id int) geom.Vec { return geom.At(d.instances[id].At) }

// stackAt returns the ids in the design place nearest to at, within the tolerance.
func (d *designed) stackAt(at geom.Vec) []uint32 {
	stack, exact := d.stacks[at]
	if !exact {
		if d.near == nil {
			d.near = new(geom.NewTree(slices.Collect(maps.Keys(d.stacks))))
		}
		if nearest, ok := d.near.Nearest(at, geom.Reach{Distance: d.tolerance}); ok {
			stack = d.stacks[d.near.Places()[nearest]]
		}
	}
	return d.members[stack.from:stack.to]
}

func (d *designed) find(k key) (id int, ok bool) {
	if k.added {
		return 0, false
	}
	stack := d.stackAt(k.at)
	if int(k.nth) >= len(stack) {
		return 0, false
	}
	return int(stack[k.nth]), true
}

// status returns an instance as it is before anyone plays.
func (d *designed) status(id int) status {
	return status{standing: true, key: key{at: d.place(id), nth: d.nth[id]}, Instance: plain(d.instances[id])}
}
