package main

import (
	"maps"
	"slices"
	"strconv"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/coppice/coppice/bus/conformance/internal/word"
	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
)

// list is an engine's list of instances. Its exported methods are those that the tracker calls.
type list struct {
	game      *game
	shifts    bool
	instances []shard.Instance
	tracker   *shard.Tracker
}

func (l *list) Add(instance shard.Instance) {
	l.game.touched++
	l.instances = append(l.instances, instance)
}

func (l *list) Set(index int, instance shard.Instance) {
	l.game.touched++
	l.instances[index] = instance
}

func (l *list) Remove(index int) {
	l.game.touched++
	l.take(index)
}

func (l *list) take(index int) {
	if l.shifts {
		l.instances = slices.Delete(l.instances, index, index+1)
		return
	}
	last := len(l.instances) - 1
	l.instances[index] = l.instances[last]
	l.instances = l.instances[:last]
}

func (l *list) fill(instances []*events.Instance) {
	l.instances = nil
	for _, in := range instances {
		l.instances = append(l.instances, shard.Instance{
			At: in.At, Rotation: in.Rotation, Scale: in.Scale, Custom: in.Custom, ID: in.Id, Animation: in.Animation,
		})
	}
}

func instanceOf(in *events.InstanceState) shard.Instance {
	return shard.Instance{
		At: in.At, Rotation: in.Rotation, Scale: in.Scale, Custom: in.Custom, ID: in.Id, Animation: in.Animation,
		Values: in.Values,
	}
}

// setParts makes the game's own change to an instance.
func setParts(instance *shard.Instance, parts shard.Instance) {
	setIfGiven(&instance.At, parts.At)
	setIfGiven(&instance.Rotation, parts.Rotation)
	setIfGiven(&instance.Scale, parts.Scale)
	setIfGiven(&instance.Custom, parts.Custom)
	if parts.Animation != nil {
		instance.Animation = parts.Animation
	}
	values := map[string]*structpb.Value{}
	maps.Copy(values, instance.Values)
	for name, value := range parts.Values {
		values[name] = value
		if value.AsInterface() == nil {
			delete(values, name)
		}
	}
	instance.Values = values
}

func setIfGiven[T any](part *[]T, given []T) {
	if len(given) > 0 {
		*part = given
	}
}

// findList reads a LIST, and returns nil if the game has none such.
func (g *game) findList(args *arguments) *list {
	level := g.levels[args.word()]
	actor := args.word()
	component := args.word()
	if level == nil || level.actors[actor] == nil {
		return nil
	}
	return level.actors[actor].lists[component]
}

func (g *game) needList(args *arguments) *list {
	l := g.findList(args)
	if l == nil {
		fault("the game has no such list")
	}
	return l
}

func (g *game) remove(args *arguments) {
	call := args.word()
	l := g.needList(args)
	index := args.number()
	l.take(index)
	g.report(play{call: call, event: l.tracker.Removed(index)})
}

func (g *game) change(args *arguments) {
	call := args.word()
	l := g.needList(args)
	index := args.number()
	parts := instanceOf(message(args, new(events.InstanceState)))
	setParts(&l.instances[index], parts)
	g.report(play{call: call, event: l.tracker.Changed(index, parts)})
}

func (g *game) add(args *arguments) {
	call := args.word()
	l := g.needList(args)
	added := message(args, new(events.InstanceState))
	l.instances = append(l.instances, instanceOf(added))
	g.report(play{call: call, event: l.tracker.AddedAs(added.Uid, instanceOf(added))})
}

func (g *game) clear(args *arguments) {
	call := args.word()
	l := g.needList(args)
	l.instances = nil
	g.report(play{call: call, event: l.tracker.Cleared()})
}

// sync blocks the game, as Tracker.Sync does.
func (g *game) sync(args *arguments) {
	call := args.word()
	l := g.needList(args)
	contents := message(args, new(events.Component)).Instances
	l.fill(contents)
	receipt, err := l.tracker.Sync(g.life, contents)
	g.conclude(call, receipt, err)
}

func (g *game) list(args *arguments) {
	l := g.findList(args)
	if l == nil {
		g.note("none")
		return
	}
	all := new(events.ComponentState)
	for _, in := range l.instances {
		all.Instances = append(all.Instances, &events.InstanceState{
			At: in.At, Rotation: in.Rotation, Scale: in.Scale, Custom: in.Custom, Id: in.ID, Animation: in.Animation,
			Values: in.Values,
		})
	}
	g.note("list", word.Of(all))
}

func (g *game) key(args *arguments) {
	l := g.needList(args)
	key := l.tracker.Key(args.number())
	index, found := l.tracker.Index(key)
	if !found {
		fault("the tracker has no index for its own key %v", key)
	}
	g.note("key", word.Of(key), strconv.Itoa(index))
}
