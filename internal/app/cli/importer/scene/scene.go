// Package scene turns a tree of nodes into a design. The readers of glTF and of Godot's scenes
// walk their files and say what they find; this package narrows that, bounds it, converts it and sums it up.
//
// Both formats let many nodes share one list of instances, so a small file can describe more than
// fits in memory. A reader therefore hands over each list unread, with its length, and no
// instance is made until all of them are known to be within the file's allowance.
package scene

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer/space"
	"github.com/coppice/coppice/internal/base/source"
)

// A file's allowance is freeInstances and one more for each byte read, up to maxInstances.
// An instance takes about 250 bytes of memory, and at least 3 of a file that doesn't share it.
const (
	freeInstances = 500_000
	maxInstances  = 1 << 24
)

// frame is the space of both formats.
var frame = space.Frame{Unit: space.Metre, Axes: space.YUpRight}

// Options say how to read a scene.
type Options struct {
	Filter
	// Mesh is the name of meshes that have none.
	Mesh   string
	Folder Folder
}

// Result is a scene's design, checked and in Coppice's space.
type Result struct {
	Design  *events.Design
	Summary *Summary
	Notes   []string
}

// Node is a node as the user can find it.
type Node struct {
	// Label is such as `node "Wood/Pines"`.
	Label  string
	At     source.Position
	Branch Branch
	World  space.Transform
}

// Errorf returns an error that names the node.
func (n Node) Errorf(format string, args ...any) error {
	return n.At.Errorf("%s: %s", n.Label, fmt.Sprintf(format, args...))
}

// Batch is the instances of one node. Batches with one actor and component are joined.
type Batch struct {
	Node
	Actor, Component, Mesh string
	// Tags are the actor's, if this batch is its first.
	Tags  []string
	Count int
	// Instance returns an instance's transform below the node, and its custom values.
	Instance func(index int) (space.Transform, []float32, error)
}

// Builder gathers one file's design.
type Builder struct {
	Options
	summary    *Summary
	notes      []string
	actors     map[string]*events.Actor
	batches    []Batch
	bytesRead  int
	spent      int
	distortion map[space.Loss]*distortion
}

// distortion counts the transforms that lose one thing.
type distortion struct {
	count int
	first string
}

// NewBuilder starts an empty design.
func NewBuilder(options Options) *Builder {
	return &Builder{
		Options:    options,
		summary:    NewSummary(),
		actors:     map[string]*events.Actor{},
		distortion: map[space.Loss]*distortion{},
	}
}

// CountBytes raises the allowance by what was read.
func (b *Builder) CountBytes(n int) { b.bytesRead += n }

// Notef warns the user.
func (b *Builder) Notef(format string, args ...any) {
	b.notes = append(b.notes, fmt.Sprintf(format, args...))
}

// LeaveOut counts things that the design will lack. what is in the plural.
func (b *Builder) LeaveOut(what string, count int) {
	if count > 0 {
		b.summary.LeftOut[what] += count
	}
}

// CheckName refuses a name that a design can't hold.
func CheckName(node Node, what, name string) error {
	if failure, bad := errors.AsType[*events.Error](events.CheckName("", name)); bad {
		return node.Errorf("%s %.600s; rename it", what, failure.Message)
	}
	return nil
}

func (b *Builder) spend(node Node, count int) error {
	allowance := min(freeInstances+b.bytesRead, maxInstances)
	if count > allowance-b.spent {
		return node.Errorf("with its %d, the file would give more than the %d instances that one of %d bytes may; "+
			"check the count, split the level, or leave nodes out with --not-node", count, allowance, b.bytesRead)
	}
	b.spent += count
	return nil
}

// AddBatch takes a node's instances.
func (b *Builder) AddBatch(batch Batch) error {
	err := cmp.Or(
		CheckName(batch.Node, "its actor's name", batch.Actor),
		CheckName(batch.Node, "its name", batch.Component),
		b.spend(batch.Node, batch.Count),
	)
	if err == nil && b.actors[batch.Actor] == nil {
		err = b.addActor(batch.Node, &events.Actor{Name: batch.Actor, Tags: batch.Tags})
	}
	b.batches = append(b.batches, batch)
	b.summary.Instances[batch.Mesh] += batch.Count
	return err
}

// AddActor takes an instanced scene, before any batch of its own. One that isn't in 3D gets no place.
func (b *Builder) AddActor(node Node, actor *events.Actor, placed bool) error {
	if placed {
		instance, err := b.instance(node, node.World)
		if err != nil {
			return node.Errorf("%v", err)
		}
		actor.At = instance.At
		actor.Rotation = instance.Rotation
		actor.Scale = instance.Scale
	}
	b.summary.Actors[actor.Class]++
	return b.addActor(node, actor)
}

// HasActor reports whether an actor was taken.
func (b *Builder) HasActor(name string) bool { return b.actors[name] != nil }

func (b *Builder) addActor(node Node, actor *events.Actor) error {
	// Actors can share their tags, as nodes can their instances.
	err := cmp.Or(CheckName(node, "its path", actor.Name), b.spend(node, len(actor.Tags)))
	if err != nil {
		return err
	}
	for _, tag := range actor.Tags {
		if err := CheckName(node, "the name of a group", tag); err != nil {
			return err
		}
	}
	b.actors[actor.Name] = actor
	return nil
}
