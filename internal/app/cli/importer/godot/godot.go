// Package godot reads a design from a text scene of Godot 3 or 4.
//
// Names are node paths, which a shard can ask Godot for and which no saving changes. An instanced
// scene is an actor named by its path. A MultiMesh is a component named as its node, of the
// actor that has its parent's path.
package godot

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer/scene"
	"github.com/coppice/coppice/internal/app/cli/importer/space"
	"github.com/coppice/coppice/internal/base/source"
)

// again is the remedy for what Godot itself would not have written.
const again = "correct it, or save the scene again in Godot"

// node is a node of the level, with what it has from the nodes above it.
type node struct {
	scene.Node
	definition
	path   string
	parent *node
	// class is the path of the scene that the level instances here, if it does.
	class string
	// assumed is the unread scene whose inner nodes were taken not to move this one.
	assumed string
}

type reader struct {
	*scene.Builder
	project *project
	// own are the level's files: the scene, and those that it inherits.
	own []*file
	// classes has a key for each node that the level's own files list.
	classes map[string]string
	nodes   map[string]*node
	// The unread scenes that matter: those of actors, and those with inner nodes above something that was taken.
	unreadRoots, unreadInsides map[string]bool
}

// Read takes a whole scene. base is its file's name in the folder of the options.
func Read(base string, content []byte, options scene.Options) (*scene.Result, error) {
	r := reader{
		Builder:       scene.NewBuilder(options),
		classes:       map[string]string{},
		nodes:         map[string]*node{},
		unreadRoots:   map[string]bool{},
		unreadInsides: map[string]bool{},
	}
	if err := r.open(base, content); err != nil {
		return nil, err
	}
	if err := r.list(); err != nil {
		return nil, err
	}
	// A path sorts after its parent's, so an instanced scene is an actor before it gets components.
	for _, nodePath := range slices.Sorted(maps.Keys(r.classes)) {
		n, err := r.node(nodePath, r.project.main.nodes[root].at)
		if err != nil {
			return nil, err
		}
		if err := r.take(n); err != nil {
			return nil, err
		}
	}
	r.noteUnread(r.unreadRoots, "groups and transforms that are set only in there are not known")
	r.noteUnread(r.unreadInsides, "their inner nodes are taken not to move what this scene puts below them")
	return r.Finish()
}

func (r *reader) open(base string, content []byte) error {
	project, name := findProject(r.Builder, base)
	main, err := parseFile(name, content, "gd_scene")
	if main.guessed {
		r.Notef(source.GuessNote)
	}
	r.CountBytes(len(content))
	project.main = main
	project.files[name] = main
	r.project = project
	return err
}

// list finds the level's nodes: the scene's own, and those of the scenes that it inherits.
func (r *reader) list() error {
	inherited, err := r.project.define(r.project.main, root)
	if err != nil {
		return err
	}
	if inherited.unread != "" {
		r.Notef("the scene inherits from %q, which is missing or not a .tscn, so the level lacks the nodes in there",
			inherited.unread)
	}
	for _, l := range inherited.layers {
		r.own = append(r.own, l.file)
		for _, nodePath := range l.file.paths {
			class := ""
			if s := l.file.nodes[nodePath]; nodePath != root && s.isInstance() {
				class, err = layer{s, l.file}.scenePath()
			}
			if err != nil {
				return r.project.locate(l.file, err)
			}
			r.classes[nodePath] = cmp.Or(r.classes[nodePath], class)
		}
	}
	return nil
}

// node places a node below its parents. childAt stands in for the position of one that the scene doesn't list.
func (r *reader) node(nodePath string, childAt source.Position) (*node, error) {
	if n := r.nodes[nodePath]; n != nil {
		return n, nil
	}
	d, err := r.project.define(r.project.main, nodePath)
	if err != nil {
		return nil, err
	}
	n := &node{definition: d, path: nodePath, class: r.classes[nodePath]}
	n.Label = fmt.Sprintf("node %.200q", nodePath)
	n.At = childAt
	if own := r.project.main.nodes[nodePath]; own != nil {
		n.At = own.at
	}
	if len(d.layers) == 0 && d.unread == "" {
		return nil, n.At.Errorf("the parent %.200q is not in the scene; %s", nodePath, again)
	}
	name := path.Base(nodePath)
	if nodePath == root {
		name = d.layers[0].attributes["name"].text()
		n.parent = &node{Node: scene.Node{World: space.Identity}}
	} else {
		n.parent, err = r.node(parentOf(nodePath), n.At)
	}
	if err != nil {
		return nil, err
	}
	n.Branch = r.Enter(n.parent.Branch, name, nodePath)
	r.nodes[nodePath] = n
	return n, r.place(n)
}

// place follows Godot: a node outside 3D doesn't pass its parent's transform on, and a top-level one ignores it.
func (r *reader) place(n *node) error {
	n.World = space.Identity
	if !n.isSpatial() {
		return nil
	}
	local, err := r.project.local(n.definition)
	n.World = local
	if topLevel, _ := n.property("top_level"); !topLevel.is("true") {
		n.World = n.parent.World.Times(local)
		n.assumed = n.parent.assumed
	}
	if given, _ := n.property("transform"); given == nil && n.class == "" && n.path != root {
		n.assumed = cmp.Or(n.assumed, n.unread)
	}
	return err
}

func (r *reader) take(n *node) error {
	reference, f := n.property("multimesh")
	// The level may give a MultiMesh to an instanced scene, or to a node inside one. The scene's own are its insides.
	hasMultiMesh := slices.Contains(r.own, f) && !reference.is("null")
	if n.class != "" {
		if err := r.takeScene(n); err != nil {
			return err
		}
	}
	switch {
	case hasMultiMesh:
		return r.takeMultiMesh(n, f, reference)
	case n.path == root, n.class != "":
	case n.nodeType() == "" || !slices.Contains(r.own, n.layers[len(n.layers)-1].file):
		r.LeaveOut("changes inside instanced scenes", 1)
	default:
		r.LeaveOut(fmt.Sprintf("%.60s nodes", n.nodeType()), 1)
	}
	return nil
}

func (r *reader) takeScene(n *node) error {
	taken := r.Takes(n.Node, n.class, "instanced scenes", 1)
	if !taken {
		return nil
	}
	r.LeaveOut("insides of instanced scenes", 1)
	r.unreadInsides[n.assumed] = true
	// A model has no groups, and Godot imports it with its root at rest.
	if hasExtension(n.unread, ".tscn") || hasExtension(n.unread, ".scn") {
		r.unreadRoots[n.unread] = true
	}
	actor := &events.Actor{Name: n.path, Class: n.class, Tags: n.groups()}
	for above := n.parent; above != nil && actor.Parent == ""; above = above.parent {
		if above.class != "" && r.HasActor(above.path) {
			actor.Parent = above.path
		}
	}
	return r.AddActor(n.Node, actor, n.isSpatial())
}

func (r *reader) takeMultiMesh(n *node, f *file, reference *value) error {
	// A node that is left out may have a MultiMesh that can't be read.
	taken := r.TakesNode(n.Node, "MultiMesh nodes")
	if !taken {
		return nil
	}
	m, err := r.project.multiMesh(f, reference)
	if err != nil {
		return r.project.locate(f, err)
	}
	if !m.is3D() || !n.isSpatial() {
		r.LeaveOut("MultiMesh nodes in 2D", 1)
		return nil
	}
	batch, err := r.batch(n, m)
	if batch == nil {
		return r.project.locate(m.file, err)
	}
	r.unreadInsides[n.assumed] = true
	holder := n.parent
	if n.path == root {
		holder = n
	}
	batch.Actor = holder.path
	if !r.HasActor(holder.path) {
		batch.Tags = holder.groups()
	}
	return r.AddBatch(*batch)
}

// batch returns nil for a MultiMesh that is left out.
func (r *reader) batch(n *node, m multiMesh) (*scene.Batch, error) {
	mesh, meshErr := m.mesh()
	stored, visible, err := m.counts()
	if err := cmp.Or(meshErr, err); err != nil {
		return nil, err
	}
	mesh = cmp.Or(mesh, r.Mesh)
	if mesh == "" {
		r.LeaveOut("instances without a mesh or --mesh", stored)
		return nil, nil
	}
	if err := scene.CheckName(scene.Node{Label: "the MultiMesh", At: m.at}, "its mesh's name", mesh); err != nil {
		return nil, err
	}
	taken := r.Takes(n.Node, mesh, "instances", stored)
	if !taken {
		return nil, nil
	}
	list, err := m.instances(stored)
	if err != nil {
		return nil, err
	}
	r.LeaveOut("instances past visible_instance_count", stored-visible)
	if m.hasColours() {
		r.LeaveOut("colours of instances", visible)
	}
	return &scene.Batch{Node: n.Node, Component: path.Base(n.path), Mesh: mesh, Count: visible, Instance: list.at}, nil
}

func (r *reader) noteUnread(scenes map[string]bool, consequence string) {
	delete(scenes, "")
	if len(scenes) > 0 {
		r.Notef("instanced scenes that are missing or not a .tscn (%d), such as %q: %s",
			len(scenes), slices.Min(slices.Collect(maps.Keys(scenes))), consequence)
	}
}
