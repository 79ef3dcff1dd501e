package simulation

import (
	"fmt"
	"strings"

	"github.com/coppice/coppice/events"
)

// build is the game's present design. Each field is one way in which an update can change it.
type build struct {
	// These names are switched by renames. The chest is also moved between the cells.
	westCell, chest, pines, mesh string
	chestInEast                  bool
	// nudge moves the pines within the tolerance, and thinned leaves some out.
	nudge   float64
	thinned bool
	// bare leaves out an actor, a trigger and a collection's parameter.
	bare bool
	// recut gives the radio's targets other lengths, and it and the weather defaults that play sets too.
	recut bool
	// border, unless it is 0, cuts the cells' pines at that x and gives the cells bounds. raised lifts the pines.
	border, raised float64
	// These names are switched by renames too.
	den, gate string
}

const (
	isle     = "Isle"
	eastCell = "East"
	cave     = "Cave"
)

var firstBuild = build{westCell: "West", chest: "Chest", pines: "Pines", mesh: "SM_Pine", den: "Den", gate: "Gate"}

func (b build) levels() []string { return []string{b.westCell, eastCell, isle, cave} }

// places are along x, where the instances and actors stand. Two pines share the first.
var places = []float64{100, 200, 300, 400}

const (
	radioTargets = `{
		"materials": [{"name": "Body", "slots": [{"name": "Paint", "parameters": [{"name": "Rust", "scalar": 0}]}]}],
		"timelines": [{"name": "Dial", "length": 30}],
		"sequence": {"asset": {"name": "LS_Intro", "length": 40}},
		"montages": [{"name": "Arm", "montages": [{"name": "AM_Wave", "length": 20}]}],
		"audio": [{"name": "Speaker", "asset": {"name": "S_Jig", "length": 50, "looping": true}}],
		"physics": {}}`
	designedAreas = `[
		{"name": "Den", "resets": "on_revisit", "shapes": [{"sphere": {"center": [150, 0, 0], "radius": 70}}]},
		{"name": "Camp", "resets": "after_game_time", "reset_after": 30, "actor": "Rack",
			"shapes": [{"box": {"center": [300, 0, 0], "extent": [20, 20, 20]}}]}]`
	gate = `{"name": "Gate", "preset": "checkpoint_volume", "shapes": [{"sphere": {"center": [100, 0, 0], "radius": 9}}]}`
	bell = `{"name": "Bell", "action": "autosave", "fires": "once_per_visit", "actor": "Rack",
		"shapes": [{"sphere": {"center": [200, 0, 0], "radius": 9}}]}`
	shrine = `{"name": "Shrine", "action": "open_slot_screen", "cooldown": 5}`
)

// design returns one level's, in JSON.
func (b build) design(level string) string {
	var pines []string
	if b.covers(level, places[0]) {
		pines = append(pines, fmt.Sprintf(`{"at": [%g, 0, %g]}`, places[0]+b.nudge, b.raised))
	}
	for i, x := range places {
		if b.covers(level, x) && (!b.thinned || i%2 == 0) {
			pines = append(pines, fmt.Sprintf(`{"at": [%g, 0, %g], "custom": [1]}`, x+b.nudge, b.raised))
		}
	}
	actors := []string{
		fmt.Sprintf(`{"name": "Foliage", "components": [
			{"name": %q, "mesh": %q, "kind": "foliage", "instances": [%s]},
			{"name": "Herd", "mesh": "SK_Deer", "kind": "skinned",
				"instances": [{"at": [100, 0, 0], "id": 1}, {"at": [200, 0, 0], "id": 2}]}]}`,
			b.pines, b.mesh, strings.Join(pines, ",")),
		`{"name": "Rack", "class": "BP_Rack", "base_classes": ["BP_Store"], "at": [200, 0, 0],
			"instances": {"mode": "whole_list"},
			"components": [{"name": "Pegs", "mesh": "SM_Peg", "instances": [{"at": [100, 0, 0]}, {"at": [300, 0, 0]}]}]}`,
		`{"name": "Radio", "at": [100, 0, 0], "targets": ` + b.radioTargets() + `}`,
	}
	triggers := []string{gate, bell}
	parameters := []string{`{"name": "Fog", "scalar": 0}`}
	if b.recut {
		parameters[0] = `{"name": "Fog", "scalar": 2}`
	}
	if !b.bare {
		actors = append(actors, `{"name": "Sword", "at": [400, 0, 0], "parent": "Rack"}`)
		triggers = append(triggers, shrine)
		parameters = append(parameters, `{"name": "Wind", "scalar": 1}`)
	}
	if level == b.chestLevel() {
		actors = append(actors, fmt.Sprintf(`{"name": %q, "at": [300, 0, 0], "values": {"gold": 50}}`, b.chest))
	}
	areas := designedAreas
	if level == b.westCell {
		actors = append(actors, b.boat()...)
		triggers = append(triggers, helm)
		areas = strings.Replace(areas, "[", "["+deck+",", 1)
	}
	more := fmt.Sprintf(`"map": %q`, isle) + b.bounds(level)
	if level == isle || level == cave {
		more = fmt.Sprintf(`"collections": [{"name": "Weather", "parameters": [%s]}]`, strings.Join(parameters, ","))
	}
	whole := fmt.Sprintf(`{"actors": [%s], "areas": %s, "triggers": [%s], %s}`,
		strings.Join(actors, ","), areas, strings.Join(triggers, ","), more)
	return strings.NewReplacer(`"Den"`, fmt.Sprintf("%q", b.den), `"Gate"`, fmt.Sprintf("%q", b.gate)).Replace(whole)
}

func (b build) radioTargets() string {
	if !b.recut {
		return radioTargets
	}
	return strings.NewReplacer(
		`"length": 40`, `"length": 400`,
		`"length": 50`, `"length": 35`,
		`"scalar": 0`, `"scalar": 1`,
		`"name": "Paint"`, `"name": "Paint", "open_parameters": true`,
	).Replace(radioTargets)
}

func (b build) chestLevel() string {
	if b.chestInEast {
		return eastCell
	}
	return b.westCell
}

// toggle switches a name between two, and returns the rename.
func toggle(of events.Renamed_Value, name *string, a, b string) *events.Rename {
	rename := &events.Rename{Of: of, From: *name, To: a}
	if *name == a {
		rename.To = b
	}
	*name = rename.To
	return rename
}

// updates each change a build, and return the rename that goes with that, if one does.
var updates = []func(*build) *events.Rename{
	func(b *build) *events.Rename { return toggle(events.Renamed_component, &b.pines, "Pines", "Firs") },
	func(b *build) *events.Rename { return toggle(events.Renamed_mesh, &b.mesh, "SM_Pine", "SM_Fir") },
	func(b *build) *events.Rename { return toggle(events.Renamed_actor, &b.chest, "Chest", "Coffer") },
	func(b *build) *events.Rename { return toggle(events.Renamed_level, &b.westCell, "West", "Sunset") },
	func(b *build) *events.Rename {
		from := b.chestLevel()
		b.chestInEast = !b.chestInEast
		return &events.Rename{Of: events.Renamed_actor, From: b.chest, Level: from, ToLevel: b.chestLevel()}
	},
	func(b *build) *events.Rename { return toggle(events.Renamed_area, &b.den, "Den", "Lair") },
	func(b *build) *events.Rename { return toggle(events.Renamed_trigger, &b.gate, "Gate", "Arch") },
	func(*build) *events.Rename {
		return &events.Rename{Of: events.Renamed_class, From: "BP_Barn", To: "BP_Shed"}
	},
	func(b *build) *events.Rename { b.nudge = 0.3 - b.nudge; return nil },
	func(b *build) *events.Rename { b.thinned = !b.thinned; return nil },
	func(b *build) *events.Rename { b.bare = !b.bare; return nil },
	func(b *build) *events.Rename { b.recut = !b.recut; return nil },
}
