package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/coppice/coppice/bus/conformance/internal/word"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer/space"
	"github.com/coppice/coppice/internal/wire/codec"
)

// engines has the space of each engine that a driver may stand in for, and the flags that tell coppice of it.
// The engine without a name is in Coppice's own space.
var engines = map[string]struct {
	frame space.Frame
	flags []string
}{
	"unity": {space.Frame{Unit: metres, Axes: space.YUpLeft}, []string{"--unit", "m", "--up", "y", "--handed", "left"}},
	"godot": {space.Frame{Unit: metres, Axes: space.YUpRight}, []string{"--unit", "m", "--up", "y"}},
}

var metres, _ = space.ParseUnit("m")

// design reads a step's YAML as a design. The places that are left of its words are those of Foliage/Pines.
func (s *step) design() (*events.Design, error) {
	design := new(events.Design)
	if err := s.parse(design); err != nil {
		return nil, err
	}
	pines, err := parseInstances(s.rest())
	if len(pines) > 0 {
		component := &events.Component{Name: defaultComponent, Mesh: "SM_Pine", Kind: events.ComponentKind_foliage}
		component.Instances = pines
		foliage := &events.Actor{Name: defaultActor, Class: "Foliage", Components: []*events.Component{component}}
		design.Actors = append(design.Actors, foliage)
	}
	return design, err
}

// design gives a level its design, in the service and in the games that enter it from now on.
// With "unbound", it only stages a manifest of that one level.
func (p *play) design(step *step) (string, error) {
	level := step.level()
	name := step.option("as", "")
	isUnbound := step.flag("unbound")
	design, err := step.design()
	if err != nil {
		return "", err
	}
	p.builds[level] = design
	hash, err := p.service.admin.StageDesign(p.step, worldName, design, nil)
	if err != nil {
		return "", err
	}
	var manifest string
	if isUnbound {
		build := &events.Manifest{Levels: map[string]string{level: hash}}
		manifest, err = p.service.admin.StageManifest(p.step, worldName, build)
	} else {
		var receipt *events.Receipt
		set := &events.Event_DesignSet{DesignSet: &events.DesignSet{Staged: hash}}
		receipt, err = p.write(&events.Event{Level: level, Body: set})
		manifest = receipt.GetDesign()
	}
	if name != "" {
		p.manifests[name] = manifest
	}
	return "", err
}

// importDesign is design for one in an engine's space, which `coppice design push` converts.
func (p *play) importDesign(step *step) (string, error) {
	level := step.level()
	engine := step.option("space", "")
	design, err := step.design()
	if err != nil {
		return "", err
	}
	p.builds[level] = design
	_, err = p.pushByCommand(worldName, level, engine, design)
	return "", err
}

// pushByCommand returns the world's manifest afterwards.
func (p *play) pushByCommand(world, level, engine string, design *events.Design) (string, error) {
	text, err := codec.JSON.Marshal(design)
	if err != nil {
		return "", err
	}
	path := filepath.Join(p.folder, "design.json")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return "", err
	}
	args := []string{"design", "push", path, "--world", world, "--level", level, "--nats", p.service.address("nats")}
	if err := p.coppice(append(args, engines[engine].flags...)...); err != nil {
		return "", err
	}
	history, err := p.service.admin.Read(p.step, world, &events.ReadRequest{Limit: 1})
	return history.GetDesign(), err
}

// push has the game build and push a design. With "compared", the manifest must be the one that the command makes.
func (s *shard) push(step *step) (string, error) {
	level := step.level()
	isCompared := step.flag("compared")
	design, err := step.design()
	if err != nil {
		return "", err
	}
	s.play.builds[level] = design
	receipt := new(events.Receipt)
	failure, err := s.complete(receipt, "push", level, word.Of(design))
	if failure != "" || err != nil || !isCompared {
		return failure, err
	}
	manifest, err := s.play.pushByCommand("reference", level, s.engine, design)
	if err == nil && manifest != receipt.Design {
		err = fmt.Errorf("the manifest is %q, but coppice design push makes %q", receipt.Design, manifest)
	}
	return "", err
}

// prefab says what the games that open from now on make of a class.
func (p *play) prefab(step *step) (string, error) {
	prefab := new(events.Actor)
	err := step.parse(prefab)
	p.prefabs[prefab.Class] = prefab
	return "", err
}

// addPrefab gives a spawn the design of its class, as a game would.
func (p *play) addPrefab(event *events.Event) {
	spawned := event.GetActorSpawned()
	if prefab := p.prefabs[spawned.GetClass()]; prefab != nil {
		spawned.Design = &events.Actor{Components: prefab.Components}
	}
}
