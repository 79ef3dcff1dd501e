package simulation

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/world"
)

// entry is one line of a shown state, with what a part goes by. It owes nothing to how a repair tells things apart.
type entry struct {
	level string
	// actor is the one that it is or belongs to, and parent that one's if the entry is the actor's own.
	actor, parent      string
	isListedAsDesigned bool
	isActor            bool
	// plantedIn is the component of an instance that play has added.
	plantedIn string
	// places is empty for what has none of its own.
	places [][]float64
	text   string
}

// isPlantedAs reports whether two entries are of one added instance, which updates have left in two levels.
func (e entry) isPlantedAs(other entry) bool {
	return e.plantedIn != "" && e.plantedIn == other.plantedIn && e.level != other.level &&
		slices.Equal(e.places[0], other.places[0])
}

// entriesOf lists what a shard would load of a world.
func entriesOf(t *rapid.T, source *plain, w *world.World) (list []entry) {
	state := proto.CloneOf(shown(t, source, w))
	add := func(e entry, kind string, m proto.Message) {
		roundNumbers(m.ProtoReflect())
		e.text = f("%s %s %v", e.level, kind, m)
		list = append(list, e)
	}
	for _, record := range state.GameRecords {
		add(entry{}, "game record", record)
	}
	for _, player := range state.Players {
		add(entry{}, "player", player)
	}
	for _, level := range state.Levels {
		designed, err := w.Manifest.Level(level.Level)
		must(t, err)
		for _, c := range level.Components {
			name := f("%s/%s/%s", c.Actor, c.Component, c.Mesh)
			if c.AddedInPlay {
				add(entry{level: level.Level, actor: c.Actor}, "component "+name, new(events.InstanceState))
			}
			lists := map[string][]*events.InstanceState{
				"removed": c.Removed, "changed": c.Changed, "added": c.Added, "unmatched": c.Unmatched, "listed": c.Instances,
			}
			for kind, instances := range lists {
				for _, i := range instances {
					e := entry{level: level.Level, actor: c.Actor, places: [][]float64{i.At, i.To}}
					e.isListedAsDesigned = kind == "listed" && !i.Added && i.Design == nil
					if i.Added || kind == "added" {
						e.plantedIn = name
					}
					i.Design, i.Now, i.Moved = nil, nil, 0
					add(e, kind+" "+name, i)
				}
			}
		}
		for _, a := range level.Actors {
			live, err := w.FindActor(level.Level, a.Actor)
			must(t, err)
			places := [][]float64{live.At(), live.Home()}
			if live.Record.IsVisitor() { // Its absence has its design place.
				places = places[:1]
			}
			add(entry{level: level.Level, actor: a.Actor, parent: live.Parent(), isActor: true, places: places}, "actor", a)
		}
		for name, record := range w.Level(level.Level).Actors.All() {
			if record.IsVisitor() && record.State.Destroyed { // Only its home lists it.
				add(entry{level: level.Level, actor: string(name), isActor: true}, "wreck", record.State)
			}
		}
		for _, a := range level.Areas {
			add(toolEntry(level.Level, a.Name, a.Placed, designed.Area(a.Name)), "area", a)
		}
		for _, trigger := range level.Triggers {
			add(toolEntry(level.Level, trigger.Trigger, trigger.Placed, designed.Trigger(trigger.Trigger)), "trigger", trigger)
		}
		for _, value := range level.Collections {
			add(entry{level: level.Level}, "collection", value)
		}
	}
	return list
}

func toolEntry[T interface {
	comparable
	grid.Tool
}](level, name string, placed, designed T) entry {
	var none T
	tool := placed
	if tool == none {
		tool = designed
	}
	// One that nothing carries stands for itself, wherever it is placed anew.
	e := entry{level: level, actor: cmp.Or(tool.GetActor(), "tool "+name)}
	if middle := grid.MiddleOf(tool); middle != nil {
		e.places = [][]float64{middle.Slice()}
	}
	return e
}

// roundNumbers takes off the last digits, in which a shape differs that was carried there and back.
func roundNumbers(m protoreflect.Message) {
	round := func(v protoreflect.Value) protoreflect.Value {
		return protoreflect.ValueOfFloat64(math.Round(v.Float()*1e4)/1e4 + 0)
	}
	for field, value := range m.Range {
		switch isNumber := field.Kind() == protoreflect.DoubleKind; {
		case field.IsMap():
		case field.IsList():
			for i := range value.List().Len() {
				if isNumber {
					value.List().Set(i, round(value.List().Get(i)))
				} else if field.Message() != nil {
					roundNumbers(value.List().Get(i).Message())
				}
			}
		case isNumber:
			m.Set(field, round(value))
		case field.Message() != nil:
			roundNumbers(value.Message())
		}
	}
}

// texts returns the lines of the entries that pass a test, less what matches a pattern.
func texts(list []entry, ignored *regexp.Regexp, passes func(entry) bool) []string {
	var lines []string
	for _, e := range list {
		if passes == nil || passes(e) {
			lines = append(lines, strings.Join(strings.Fields(ignored.ReplaceAllString(e.text, "")), " "))
		}
	}
	slices.Sort(lines)
	return lines
}

func checkLines(t *rapid.T, what string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s:\n- got  %s\n+ want %s", what, strings.Join(without(got, want), "\n- got  "), strings.Join(without(want, got), "\n+ want "))
	}
}

// without returns the lines of a list that another lacks, or has fewer of.
func without(lines, others []string) []string {
	others = slices.Clone(others)
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		i := slices.Index(others, line)
		if i >= 0 {
			others[i] = ""
		}
		return i >= 0
	})
}
