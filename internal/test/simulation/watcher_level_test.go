package simulation

import (
	"cmp"
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/bus/shard"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// watchedLevel is one level of a watcher. Its instances are in the hands of the Go client's own trackers.
type watchedLevel struct {
	name string
	// source gives the build, the rules and the play clock.
	source   *plain
	designed *design.Level

	trackers *shard.Level
	lists    map[[2]string]*engineList
	actors   map[string]*events.ActorState
	areas    map[string]*events.AreaState
	triggers map[string]*events.TriggerState
	values   map[world.ParameterID]*events.Parameter
}

// engineList is a component's instances in a game.
type engineList struct {
	// madeWith is the mesh of a component that was added in play.
	madeWith  string
	instances []shard.Instance
}

func (l *engineList) Add(instance shard.Instance)            { l.instances = append(l.instances, instance) }
func (l *engineList) Set(index int, instance shard.Instance) { l.instances[index] = instance }
func (l *engineList) Remove(index int)                       { l.instances = slices.Delete(l.instances, index, index+1) }

func loadLevel(t *rapid.T, source *plain, name string, state *events.State) *watchedLevel {
	designed, err := source.w.Manifest.Level(name)
	must(t, err)
	l := &watchedLevel{
		name: name, source: source, designed: designed, trackers: new(shard.Client).Level(name),
		lists: map[[2]string]*engineList{}, actors: map[string]*events.ActorState{}, areas: map[string]*events.AreaState{},
		triggers: map[string]*events.TriggerState{}, values: map[world.ParameterID]*events.Parameter{},
	}
	saved := new(events.LevelState)
	if i := slices.IndexFunc(state.Levels, func(s *events.LevelState) bool { return s.Level == name }); i >= 0 {
		saved = state.Levels[i]
	}
	for _, actor := range designed.Actors {
		l.trackActor(actor.Described.Name, actor, false)
	}
	for _, actor := range saved.Actors {
		if !actor.Unmatched {
			l.setActor(t, actor)
		}
	}
	for _, c := range saved.Components {
		if c.AddedInPlay {
			l.addComponent(c.Actor, c.Component, c.Mesh)
		}
	}
	l.trackers.Restore(state)
	for _, area := range saved.Areas {
		l.areas[area.Name] = proto.CloneOf(area)
	}
	for _, trigger := range saved.Triggers {
		l.triggers[trigger.Trigger] = proto.CloneOf(trigger)
	}
	for _, c := range saved.Collections {
		l.values[world.ParameterID{Collection: c.Collection, Name: c.Value.Name}] = c.Value
	}
	return l
}

// designOf returns an actor's in the game's build, or nil.
func (l *watchedLevel) designOf(t *rapid.T, state *events.ActorState) *design.Actor {
	if state.Spawned && state.Home == "" {
		record, err := world.NewActor(0, state, l.source.designs)
		must(t, err)
		return record.Design
	}
	home, err := l.source.w.Manifest.Level(cmp.Or(state.Home, l.name))
	must(t, err)
	return home.Actor(state.Actor)
}

// setActor makes a spawned actor, if the game lacks it.
func (l *watchedLevel) setActor(t *rapid.T, state *events.ActorState) {
	if state.Spawned && !l.actors[state.Actor].GetSpawned() {
		l.trackActor(state.Actor, l.designOf(t, state), true)
	}
	l.actors[state.Actor] = state
}

func (l *watchedLevel) saves(name string, actor *design.Actor) bool {
	var described *events.Actor
	if actor != nil {
		described = actor.Described
	}
	return l.source.w.Rules.Instances(name, described).Mode() != events.Mode_off
}

func (l *watchedLevel) trackActor(name string, actor *design.Actor, spawned bool) {
	if !l.saves(name, actor) {
		return
	}
	for _, c := range actor.Components {
		list := new(engineList)
		component := shard.Component{Actor: name, Name: c.Name, Spawned: spawned, List: list, Shifts: true}
		for i := range c.Len() {
			instance := &events.Instance{At: c.Key(i).At.Slice(), Custom: c.Custom(i)}
			if id, has := c.ID(i); has {
				instance.Id = &id
			}
			component.Design = append(component.Design, instance)
			list.Add(shard.Instance{At: instance.At, Custom: instance.Custom, ID: instance.Id})
		}
		l.lists[[2]string{name, c.Name}] = list
		l.trackers.Track(component)
	}
}

func (l *watchedLevel) addComponent(actor, name, mesh string) {
	if l.saves(actor, l.designed.Actor(actor)) {
		list := &engineList{madeWith: mesh}
		l.lists[[2]string{actor, name}] = list
		l.trackers.Track(shard.Component{Actor: actor, Name: name, List: list, Shifts: true})
	}
}

// apply takes one of a repair's facts.
func (l *watchedLevel) apply(t *rapid.T, fact *events.Event) {
	l.trackers.Apply(fact)
	switch e := kinds.Body(fact).(type) {
	case *events.InstanceAdded, *events.InstanceChanged, *events.InstanceRemoved, *events.ChangesUndone:
	case *events.ComponentAdded:
		l.addComponent(e.Actor, e.Component, e.Mesh)
	case *events.ComponentRemoved:
		delete(l.lists, [2]string{e.Actor, e.Component})
	case *events.ActorRestored:
		l.restoreActor(t, proto.CloneOf(e.State))
	case *events.ActorsReset:
		for _, actor := range e.Actors {
			delete(l.actors, actor.Actor)
			maps.DeleteFunc(l.lists, func(id [2]string, _ *engineList) bool { return actor.Spawned && id[0] == actor.Actor })
		}
	case *events.CollectionChanged:
		for _, value := range e.Values {
			l.values[world.ParameterID{Collection: e.Collection, Name: value.Name}] = value
		}
	default:
		l.applyToTools(t, fact)
	}
}

// restoreActor runs the playheads on to the present, as an engine would.
func (l *watchedLevel) restoreActor(t *rapid.T, state *events.ActorState) {
	actor := l.designOf(t, state)
	if actor == nil {
		return
	}
	if state.Engine != nil {
		engine := handlers.NewActor(actor.Described, state.Engine, l.source.w.Rules, l.source.w.Clocks.Play)
		engine.Show()
		state.Engine = engine.Result()
	}
	l.setActor(t, state)
}

func (l *watchedLevel) applyToTools(t *rapid.T, fact *events.Event) {
	switch e := kinds.Body(fact).(type) {
	case *events.ToolsReset:
		for _, area := range e.Areas {
			delete(l.areas, area.Name)
		}
		for _, trigger := range e.Triggers {
			delete(l.triggers, trigger.Name)
		}
	case *events.Area:
		l.areas[e.Name] = &events.AreaState{Name: e.Name, Placed: e}
	case *events.AreaRemoved:
		l.areas[e.Name] = &events.AreaState{Name: e.Name, Removed: l.designed.Area(e.Name) != nil}
	case *events.AreaEnabled:
		l.area(e.Name).Enabled = e.Enabled
	case *events.AreaMarked:
		l.area(e.Name).Marked = true
	case *events.Trigger:
		l.triggers[e.Name] = &events.TriggerState{Trigger: e.Name, Placed: e}
	case *events.TriggerRemoved:
		l.triggers[e.Trigger] = &events.TriggerState{Trigger: e.Trigger, Removed: l.designed.Trigger(e.Trigger) != nil}
	case *events.TriggerEnabled:
		l.trigger(e.Trigger).Enabled = e.Enabled
	case *events.ToolRestored:
		if e.Area != "" {
			l.area(e.Area).Enabled = e.Enabled
			l.area(e.Area).Removed = e.Removed
		} else {
			l.trigger(e.Trigger).Enabled = e.Enabled
			l.trigger(e.Trigger).Removed = e.Removed
		}
	default:
		t.Fatalf("a watcher doesn't know what to do with a repair's %v", fact)
	}
}

func (l *watchedLevel) area(name string) *events.AreaState {
	l.areas[name] = cmp.Or(l.areas[name], &events.AreaState{Name: name})
	return l.areas[name]
}

func (l *watchedLevel) trigger(name string) *events.TriggerState {
	l.triggers[name] = cmp.Or(l.triggers[name], &events.TriggerState{Trigger: name})
	return l.triggers[name]
}

// lines lists what the game has in the level.
func (l *watchedLevel) lines() []string {
	lines := l.toolLines()
	for id, list := range l.lists {
		lines = append(lines, f("component %v %s", id, list.madeWith))
		for _, i := range list.instances {
			lines = append(lines, lineOf(f("instance of %v", id), &events.InstanceState{
				At: i.At, Rotation: i.Rotation, Scale: i.Scale, Custom: i.Custom, Id: i.ID, Animation: i.Animation, Values: i.Values,
			}))
		}
	}
	for name, actor := range l.actors {
		actor = proto.CloneOf(actor)
		actor.MovedTo = "" // An actor's home hears nothing of its moves between other levels (M6).
		if !proto.Equal(actor, &events.ActorState{Actor: name}) {
			lines = append(lines, lineOf("actor", actor))
		}
	}
	for id, value := range l.values {
		defaults := l.designed.Collection(id.Collection)
		if value.Type() != "" && defaults[id.Name] != nil && !proto.Equal(value, defaults[id.Name]) {
			lines = append(lines, lineOf(id.Collection, value))
		}
	}
	slices.Sort(lines)
	return lines
}

// toolLines leaves out the shapes that an engine carries along by itself, and the firings, which the service decides.
func (l *watchedLevel) toolLines() (lines []string) {
	for name, area := range l.areas {
		area = proto.CloneOf(area)
		if area.Placed.GetFollowsActor() {
			area.Placed.Shapes = nil
		}
		if !proto.Equal(area, &events.AreaState{Name: name}) {
			lines = append(lines, lineOf("area", area))
		}
	}
	for name, trigger := range l.triggers {
		trigger = &events.TriggerState{Placed: proto.CloneOf(trigger.Placed), Enabled: trigger.Enabled, Removed: trigger.Removed}
		if trigger.Placed.GetFollowsActor() {
			trigger.Placed.Shapes = nil
		}
		if trigger.SizeVT() > 0 {
			lines = append(lines, lineOf("trigger "+name, trigger))
		}
	}
	return lines
}
