package scene

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer/space"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/base/source"
)

// Finish makes the instances. Actors and components are sorted, so that their order in the file doesn't count.
func (b *Builder) Finish() (*Result, error) {
	slices.SortStableFunc(b.batches, func(x, y Batch) int { return cmp.Compare(x.Component, y.Component) })
	for _, batch := range b.batches {
		if err := b.fill(lastComponent(b.actors[batch.Actor], batch), batch); err != nil {
			return nil, err
		}
	}
	design := new(events.Design)
	for _, name := range slices.Sorted(maps.Keys(b.actors)) {
		design.Actors = append(design.Actors, b.actors[name])
	}
	frame.Convert(design)
	if failure, bad := errors.AsType[*events.Error](design.Check()); bad {
		return nil, source.Position{}.Errorf("its design is refused: %s", failure.Message)
	}
	b.noteDistortion()
	return &Result{Design: design, Summary: b.summary, Notes: b.notes}, nil
}

// lastComponent returns the batch's component, which is the actor's last since batches come sorted.
func lastComponent(actor *events.Actor, batch Batch) *events.Component {
	n := len(actor.Components)
	if n == 0 || actor.Components[n-1].Name != batch.Component {
		component := &events.Component{Name: batch.Component, Mesh: batch.Mesh, Kind: events.ComponentKind_foliage}
		actor.Components = append(actor.Components, component)
	}
	return actor.Components[len(actor.Components)-1]
}

func (b *Builder) fill(component *events.Component, batch Batch) error {
	component.Instances = slices.Grow(component.Instances, batch.Count)
	for i := range batch.Count {
		instance, err := b.instanceOf(batch, i)
		switch {
		case err != nil && batch.Count == 1:
			return batch.Errorf("%v", err)
		case err != nil:
			return batch.Errorf("instance %d: %v", i, err)
		}
		component.Instances = append(component.Instances, instance)
	}
	return nil
}

func (b *Builder) instanceOf(batch Batch, index int) (*events.Instance, error) {
	local, custom, err := batch.Instance(index)
	if err != nil {
		return nil, err
	}
	if !geom.Finite(custom...) {
		return nil, fmt.Errorf("the custom data %g are not finite 32-bit numbers; correct them", custom)
	}
	instance, err := b.instance(batch.Node, batch.World.Times(local))
	if err != nil {
		return nil, err
	}
	instance.Custom = custom
	return instance, nil
}

// instance is still in the file's space. It leaves out a rotation or scale that does nothing, as a table may.
func (b *Builder) instance(node Node, world space.Transform) (*events.Instance, error) {
	pose, loss := world.Pose()
	instance := &events.Instance{
		At:       slices.Clone(pose.At[:]),
		Rotation: narrow(pose.Rotation[:], space.Rest.Rotation[:]),
		Scale:    narrow(pose.Scale[:], space.Rest.Scale[:]),
	}
	if !geom.Finite(instance.At...) || !geom.Finite(instance.Rotation...) || !geom.Finite(instance.Scale...) {
		return nil, errors.New("the transform has a number that is too large or not a number; " +
			"correct it, or its parents'")
	}
	for _, coordinate := range instance.At {
		if math.Abs(frame.Unit.Centimetres(coordinate)) > events.MaxCoordinate {
			return nil, fmt.Errorf("%g m is beyond ±%g cm; correct the transform, or its parents'",
				coordinate, events.MaxCoordinate)
		}
	}
	if b.distortion[loss] == nil {
		b.distortion[loss] = &distortion{first: node.Label}
	}
	b.distortion[loss].count++
	return instance, nil
}

func narrow(values, rest []float64) []float32 {
	// Less than this is what splitting a matrix leaves of a zero.
	const noise = 1e-12
	narrowed := make([]float32, len(values))
	for i, v := range values {
		if !(math.Abs(v) < noise) {
			narrowed[i] = float32(v)
		}
	}
	if slices.EqualFunc(narrowed, rest, func(v float32, atRest float64) bool { return float64(v) == atRest }) {
		return nil
	}
	return narrowed
}

func (b *Builder) noteDistortion() {
	if d := b.distortion[space.Shear]; d != nil {
		b.Notef("a design can't keep a shear, found in %d of the transforms, first in %s; their places are exact, "+
			"their rotations and scales approximate; to avoid it, scale the parents of turned nodes evenly",
			d.count, d.first)
	}
	if d := b.distortion[space.Collapse]; d != nil {
		b.Notef("a basis that is scaled to nothing shows no rotation, found in %d of the transforms, first in %s; "+
			"they are kept at their places, unturned", d.count, d.first)
	}
}
