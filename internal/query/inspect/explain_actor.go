package inspect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
)

// Actor says what saves of an actor, and why (S7).
type Actor struct {
	ActorName
	Class       string   `json:"class,omitempty"`
	BaseClasses []string `json:"base_classes,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	// InstancesFrom is the source that supplies all the instance settings, and
	// Overridden are the others that have some, from the strongest (S1).
	InstancesFrom string    `json:"instances_from"`
	Overridden    []string  `json:"overridden,omitempty"`
	Settings      []Setting `json:"settings"`
	Takes         Takes     `json:"takes"`
	Handlers      []Handler `json:"handlers"`
	Records       Records   `json:"records"`
	// Areas and Triggers are those that it carries.
	Areas    []Area     `json:"areas,omitempty"`
	Triggers []*Trigger `json:"triggers,omitempty"`
	// Place is where it counts as being for areas (A4), if anywhere.
	Place *Place `json:"place,omitempty"`
}

// Takes is what an actor's instance settings take. The totals are of the components taken.
type Takes struct {
	Components []Taken `json:"components"`
	Taken      int     `json:"taken"`
	Instances  int     `json:"instances"`
	// Bytes is the memory of their design, which all worlds share.
	Bytes int `json:"bytes"`
	// WhyNothing is set if Taken is 0.
	WhyNothing string `json:"why_nothing,omitempty"`
}

// Taken is one designed component.
type Taken struct {
	Component   string  `json:"component"`
	Mesh        string  `json:"mesh"`
	Kind        string  `json:"kind"`
	Instances   int     `json:"instances"`
	Bytes       int     `json:"bytes"`
	RegrowAfter float64 `json:"regrow_after"`
	// RestoreAfter is 0 for never.
	RestoreAfter float64 `json:"restore_after,omitempty"`
	// WhyNot is set, with the remedy, if the settings leave the component out.
	WhyNot string `json:"why_not,omitempty"`
}

// actorParts each fill in a part of an actor's explanation. Another thing that attaches to actors adds its part here.
var actorParts = []func(l *Level, designed *design.Actor, out *Actor) error{
	(*Level).explainSettings,
	(*Level).explainTakes,
	(*Level).explainHandlers,
	(*Level).explainTools,
	(*Level).explainActorsPlace,
}

// Actor explains a placed or spawned actor, or one of which only records are left.
func (l *Level) Actor(name string) (*Actor, error) {
	designed, records, err := l.findActor(name)
	if err != nil {
		return nil, err
	}
	described := designed.Described
	out := &Actor{
		ActorName: ActorName{l.name, name}, Records: records,
		Class: described.Class, BaseClasses: described.BaseClasses, Tags: described.Tags,
	}
	for _, part := range actorParts {
		if err := part(l, designed, out); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func (l *Level) findActor(name string) (*design.Actor, Records, error) {
	designed, errDesign := l.world.ActorOf(l.name, name)
	records, err := recordsOf(l.world, l.name, name)
	switch err = cmp.Or(errDesign, err); {
	case err != nil || designed != nil:
		return designed, records, err
	case !records.IsEmpty():
		return &design.Actor{Described: &events.Actor{Name: name}}, records, nil
	}
	var known []string
	if l.design != nil {
		for _, actor := range l.design.Actors {
			known = append(known, actor.Described.Name)
		}
	}
	return nil, Records{}, notFound("actor", name, known)
}

func (l *Level) explainSettings(designed *design.Actor, out *Actor) error {
	rules := l.world.Rules
	applied, defaults := rules.Instances(out.Actor, designed.Described), rules.Describe(settings.WorldDefaults)
	out.InstancesFrom = rules.Describe(applied.Source)
	for source, rule := range rules.Matching(out.Actor, designed.Described) {
		if source != applied.Source && rule.Instances != nil {
			out.Overridden = append(out.Overridden, rules.Describe(source))
		}
	}
	if applied.Source != settings.WorldDefaults && rules.Given.GetInstances() != nil {
		out.Overridden = append(out.Overridden, defaults)
	}

	own := sheet{given: applied.Given, source: out.InstancesFrom}
	own.add("mode", applied.Mode().String())
	own.add("components", applied.Components().String())
	own.add("meshes", cmp.Or(strings.Join(applied.Given.GetMeshes(), ", "), "all"))
	own.add("save_custom_data", strconv.FormatBool(applied.SavesCustomData()))
	own.add("regrow_after", number(applied.Given.GetRegrowAfter()))
	own.add("regrow_after_per_mesh", perMesh(applied.Given.GetRegrowAfterPerMesh()))
	if applied.Given.GetRestoreAfter() > 0 || len(applied.Given.GetRestoreAfterPerMesh()) > 0 {
		own.add("restore_after", number(applied.Given.GetRestoreAfter()))
		own.add("restore_after_per_mesh", perMesh(applied.Given.GetRestoreAfterPerMesh()))
	}
	own.add("match_tolerance", number(applied.Tolerance()))
	if height := applied.Reach().Height; height > 0 {
		own.add("height_tolerance", number(height))
	}
	own.add("keep_unmatched", strconv.FormatBool(applied.KeepsUnmatched()))

	shared := sheet{given: rules.Given, source: "the world's rules"}
	shared.add("reset_clock", rules.ResetClock().String())
	shared.add("max_instances", strconv.Itoa(rules.MaxInstances()))
	shared.add("save_actors", strconv.FormatBool(rules.SavesActors()))
	shared.add("remember_levels", strconv.FormatBool(rules.RemembersLevels()))
	out.Settings = slices.Concat(own.settings, shared.settings)
	return nil
}

func perMesh(seconds map[string]float64) string {
	var entries []string
	for _, mesh := range slices.Sorted(maps.Keys(seconds)) {
		entries = append(entries, fmt.Sprintf("%s=%s", mesh, number(seconds[mesh])))
	}
	return strings.Join(entries, ", ")
}

func (l *Level) explainTakes(designed *design.Actor, out *Actor) error {
	takes := Takes{Components: []Taken{}, WhyNothing: "its design has no instanced component"}
	for _, c := range designed.Components {
		binding, err := l.world.Bind(l.name, out.Actor, c.Name)
		if err != nil {
			return err
		}
		taken := Taken{
			Component: c.Name, Mesh: c.Mesh, Kind: cmp.Or(c.Kind, events.ComponentKind_static).String(),
			Instances: c.Len(), Bytes: c.Bytes(), RegrowAfter: binding.Settings.RegrowAfter(c.Mesh),
			RestoreAfter: binding.Settings.RestoreAfter(c.Mesh),
		}
		if code, why := binding.Untracked(c.Mesh, false); code != "" {
			taken.WhyNot = code + ": " + why
		} else {
			takes.Taken, takes.Instances, takes.Bytes = takes.Taken+1, takes.Instances+taken.Instances, takes.Bytes+taken.Bytes
		}
		takes.Components = append(takes.Components, taken)
	}
	if takes.Taken > 0 {
		takes.WhyNothing = ""
	} else if len(takes.Components) > 0 {
		takes.WhyNothing = takes.Components[0].WhyNot
	}
	out.Takes = takes
	return nil
}

func (l *Level) explainTools(_ *design.Actor, out *Actor) error {
	live, err := l.world.AreasOf(l.name)
	for _, area := range live {
		if area.Described.Actor == out.Actor {
			out.Areas = append(out.Areas, summarize(area))
		}
	}
	for _, trigger := range l.triggers() {
		if trigger.Actor == out.Actor {
			out.Triggers = append(out.Triggers, trigger)
		}
	}
	return err
}

func (l *Level) explainActorsPlace(designed *design.Actor, out *Actor) (err error) {
	at := designed.Described.At
	if record := out.Records.Actor; record != nil && record.Value.Spawned {
		at = record.Value.At
	}
	if len(at) == 0 {
		return nil
	}
	// One that has moved is reset by the areas of its home (M4).
	home := Level{world: l.world, name: world.DesignLevel(l.name, l.world.Level(l.name).Actor(out.Actor))}
	out.Place, err = home.placeFor(geom.At(at), designed.Described)
	return err
}
