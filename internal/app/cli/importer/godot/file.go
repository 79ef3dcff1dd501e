package godot

import (
	"bytes"
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/coppice/coppice/internal/base/source"
)

const (
	// root is the path of a scene's root, as Godot writes it.
	root = "."
	// maxDepth and maxPathBytes bound the work for each node, which looks at every node above it.
	maxDepth     = 100
	maxPathBytes = 2048
)

// wanted are the properties that are read, of nodes and of resources.
var wanted = map[string]bool{
	"transform": true, "position": true, "translation": true, "rotation": true, "rotation_degrees": true,
	"rotation_order": true, "quaternion": true, "scale": true, "top_level": true, "multimesh": true,

	"mesh": true, "resource_name": true, "transform_format": true, "instance_count": true,
	"visible_instance_count": true, "use_colors": true, "use_custom_data": true, "buffer": true,
	"transform_array": true, "color_format": true, "custom_data_format": true, "custom_data_array": true,
}

// file is a .tscn or a .tres.
type file struct {
	// name is its path in the project, with slashes.
	name    string
	guessed bool
	// external and internal are the resources, by their ids.
	external, internal map[string]*section
	// resource is what a .tres holds, and class is its type.
	resource *section
	class    string
	// nodes are by their paths, which paths has in the file's order.
	nodes map[string]*section
	paths []string
}

// parseFile takes a file whose first heading is of the given kind.
func parseFile(name string, content []byte, kind string) (*file, error) {
	text := source.NewReader(bytes.NewReader(content))
	f := &file{
		name:     name,
		external: map[string]*section{},
		internal: map[string]*section{},
		nodes:    map[string]*section{},
	}
	err := f.read(parser{Reader: text, wanted: wanted}, kind)
	f.guessed = text.Guessed()
	return f, cmp.Or(text.Err(), err)
}

func (f *file) read(p parser, kind string) error {
	head, err := p.section()
	if err != nil {
		return err
	}
	if head == nil || head.kind != kind {
		return source.Position{Line: 1}.Errorf("the file doesn't start with [%s]; %s", kind, again)
	}
	// Godot 3 writes format 2. Godot 4 writes 3, or 4 if some arrays that aren't read here are in base64.
	format := head.attributes["format"].id()
	if format != "2" && format != "3" && format != "4" {
		return head.at.Errorf("format %.20q is not that of Godot 3 or 4; save the file with one of those", format)
	}
	f.class = head.attributes["type"].text()
	for {
		s, err := p.section()
		switch {
		case err != nil:
			return err
		case s != nil:
			if err := f.add(s); err != nil {
				return err
			}
		case f.resource == nil && kind == "gd_resource", f.nodes[root] == nil && kind == "gd_scene":
			return p.Position().Errorf("the file ends before its first [node] or its [resource]; was it cut short?")
		default:
			return nil
		}
	}
}

func (f *file) add(s *section) error {
	switch s.kind {
	case "ext_resource":
		return addResource(f.external, s)
	case "sub_resource":
		return addResource(f.internal, s)
	case "resource":
		f.resource = s
	case "node":
		return f.addNode(s)
	case "connection", "editable":
	default:
		return s.at.Errorf("a scene has no heading [%.40s] here; %s", s.kind, again)
	}
	return nil
}

func addResource(resources map[string]*section, s *section) error {
	id := s.attributes["id"].id()
	if first := resources[id]; first != nil {
		return s.at.Errorf("the resource on line %d has the id %.40q too; give each its own", first.at.Line, id)
	}
	resources[id] = s
	return nil
}

func (f *file) addNode(s *section) error {
	name := s.attributes["name"].text()
	nodePath := root
	if parent := s.attributes["parent"]; parent != nil {
		nodePath = path.Join(parent.text(), name)
	}
	switch first := f.nodes[nodePath]; {
	case name == "" || name == "." || name == ".." || strings.Contains(name, "/"):
		return s.at.Errorf("%.40q can't be a node's name; rename it", name)
	case !fs.ValidPath(nodePath):
		return s.at.Errorf("the parent of %.40q is outside the scene; give a path from its root", name)
	case len(nodePath) > maxPathBytes || strings.Count(nodePath, "/") >= maxDepth:
		return s.at.Errorf("the path of %.40q has more than %d nodes or %d bytes; nest it less deeply",
			name, maxDepth, maxPathBytes)
	case first != nil && nodePath == root:
		return s.at.Errorf("node %.40q has no parent, but the root is on line %d; give it one", name, first.at.Line)
	case first != nil:
		return s.at.Errorf("node %.200q is also on line %d; give each its own name", nodePath, first.at.Line)
	}
	if groups := s.attributes["groups"]; groups != nil {
		groups.texts = slices.Compact(slices.Sorted(slices.Values(groups.texts)))
	}
	f.nodes[nodePath] = s
	f.paths = append(f.paths, nodePath)
	return nil
}

// parentOf is path.Dir without the cleaning, which would read the whole path again at each step up.
func parentOf(nodePath string) string {
	end := strings.LastIndexByte(nodePath, '/')
	if end < 0 {
		return root
	}
	return nodePath[:end]
}

// follow returns the resource that a reference in this file names.
func (f *file) follow(reference *value) (*section, error) {
	var resources map[string]*section
	switch reference.word {
	case "ExtResource":
		resources = f.external
	case "SubResource":
		resources = f.internal
	default:
		return nil, reference.at.Errorf("expected ExtResource(…) or SubResource(…); %s", again)
	}
	resource := resources[reference.id()]
	if resource == nil {
		return nil, reference.at.Errorf("the file has no %s with the id %.40q; %s",
			reference.word, reference.id(), again)
	}
	return resource, nil
}
