package godot

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/coppice/coppice/internal/app/cli/importer/scene"
)

// maxLayers is how deep scenes may instance or inherit each other. Only a loop comes near it.
const maxLayers = 32

// layer is what one file says of a node.
type layer struct {
	*section
	file *file
}

// definition is all that is said of a node. A scene saves only what differs from the scenes that it instances or
// inherits, so a node has a layer from each of those that has it. The outermost comes first, and wins.
type definition struct {
	layers []layer
	// unread is the scene that has the rest, if that is missing or isn't text.
	unread string
}

// define follows a path of f down through the scenes that it leads into.
func (p *project) define(f *file, nodePath string) (definition, error) {
	var d definition
	for range maxLayers {
		own := f.nodes[nodePath]
		if own != nil {
			d.layers = append(d.layers, layer{own, f})
		}
		if own != nil && own.attributes["type"] != nil && !own.isInstance() {
			return d, nil
		}
		holder := nodePath
		for holder != root && !f.nodes[holder].isInstance() {
			holder = parentOf(holder)
		}
		if !f.nodes[holder].isInstance() {
			return d, nil
		}
		inner, resource, err := p.instanced(layer{f.nodes[holder], f})
		if inner == nil {
			d.unread = resource
			return d, err
		}
		f = inner
		if nodePath == holder {
			nodePath = root
		} else {
			nodePath = strings.TrimPrefix(nodePath, holder+"/")
		}
	}
	return d, p.locate(f, f.nodes[root].at.Errorf("the scene instances or inherits itself; break this loop of scenes"))
}

func (s *section) isInstance() bool {
	return s != nil && (s.attributes["instance"] != nil || s.attributes["instance_placeholder"] != nil)
}

// scenePath returns the path of the scene that a node instances.
func (l layer) scenePath() (string, error) {
	if reference := l.attributes["instance"]; reference != nil {
		resource, err := l.file.follow(reference)
		if err != nil {
			return "", err
		}
		return resourcePath(resource)
	}
	name := l.attributes["instance_placeholder"].text()
	return name, scene.CheckName(scene.Node{Label: "the placeholder", At: l.at}, "its path", name)
}

// instanced returns the scene that a node instances, or only its path if it can't be read.
func (p *project) instanced(l layer) (*file, string, error) {
	resource, err := l.scenePath()
	if err != nil || !hasExtension(resource, ".tscn") {
		return nil, resource, p.locate(l.file, err)
	}
	f, err := p.open(l.file, l.at, resource, "gd_scene")
	return f, resource, err
}

// property returns the value that counts, with its file, or nil.
func (d definition) property(names ...string) (*value, *file) {
	for _, l := range d.layers {
		for _, name := range names {
			if v := l.properties[name]; v != nil {
				return v, l.file
			}
		}
	}
	return nil, nil
}

// nodeType is empty if it isn't known.
func (d definition) nodeType() string {
	if len(d.layers) == 0 {
		return ""
	}
	return d.layers[len(d.layers)-1].attributes["type"].text()
}

func (d definition) groups() []string {
	groups := map[string]bool{}
	for _, l := range d.layers {
		if v := l.attributes["groups"]; v != nil {
			for _, group := range v.texts {
				groups[group] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(groups))
}

// outside3D matches Godot's types that aren't a Node3D. Those that are can't be listed, since extensions add to them.
var outside3D = regexp.MustCompile(`^(Node|WorldEnvironment|Timer|Tween|HTTPRequest|ResourcePreloader|` +
	`AudioStreamPlayer|Animation(Player|Tree)|Multiplayer(Spawner|Synchronizer)|NavigationAgent(3D)?|Window|` +
	`(Sub)?Viewport|Canvas\w+|Control|Panel|Label|Sprite|TileMap(Layer)?|\w*(2D|Container|Rect|Button))$`)

// isSpatial reports whether the node is in 3D. Of an unknown type, the properties of 2D and of controls tell.
func (d definition) isSpatial() bool {
	nodeType := d.nodeType()
	if len(nodeType) > maxPathBytes || outside3D.MatchString(nodeType) {
		return false
	}
	v, _ := d.property("transform", "position", "scale")
	rotation, _ := d.property("rotation")
	return !v.is("Vector2") && !v.is("Transform2D") && (rotation == nil || len(rotation.numbers) != 1)
}
