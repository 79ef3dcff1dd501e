// Package gltf reads a design from glTF 2.0, as JSON or as GLB. A node with a mesh is an instance of it, or
// many with EXT_mesh_gpu_instancing. As in a table, all instances of a mesh form one component of one actor:
// exporters number and regroup their nodes anew each time, but keep the names of meshes.
package gltf

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/coppice/coppice/internal/app/cli/importer/scene"
	"github.com/coppice/coppice/internal/app/cli/importer/space"
	"github.com/coppice/coppice/internal/app/cli/importer/table"
	"github.com/coppice/coppice/internal/base/source"
)

// again is the remedy for what only an exporter can mend.
const again = "export the file again"

// placesNothing matches the extensions that are read, or that can't change where a mesh stands.
var placesNothing = regexp.MustCompile(`_(gpu_instancing|materials?_|texture_|lights?_|draco_|meshopt_|techniques_)`)

// widths are the sizes of the attributes that place an instance.
var widths = map[string]int{"TRANSLATION": 3, "ROTATION": 4, "SCALE": 3}

type reader struct {
	*document
	*scene.Builder
	storage map[*buffer]*storage
	files   map[string]*storage
}

// Read takes a whole file of either form.
func Read(content []byte, options scene.Options) (*scene.Result, error) {
	r := reader{Builder: scene.NewBuilder(options), storage: map[*buffer]*storage{}, files: map[string]*storage{}}
	r.CountBytes(len(content))
	if err := r.open(content); err != nil {
		return nil, err
	}
	visits, err := r.walk()
	if err != nil {
		return nil, err
	}
	var shown []*visit
	for _, v := range visits {
		kind := v.node.unread()
		if kind != "" {
			r.LeaveOut(kind, 1)
		} else if v.mesh != nil {
			shown = append(shown, v)
		}
	}
	names := r.nameMeshes(shown)
	for _, v := range shown {
		if err := r.add(v, names[v.mesh]); err != nil {
			return nil, err
		}
	}
	return r.Finish()
}

func (r *reader) open(content []byte) error {
	encoded, chunk, err := unpack(content)
	if err != nil {
		return err
	}
	text := source.NewReader(bytes.NewReader(encoded))
	r.document, err = parse(text.Rest())
	if err := cmp.Or(text.Err(), err); err != nil {
		return err
	}
	if text.Guessed() {
		r.Notef(source.GuessNote)
	}
	unknown := slices.DeleteFunc(r.ExtensionsRequired, placesNothing.MatchString)
	if len(unknown) > 0 {
		r.Notef("the file requires %.60q, which is not applied; if that moves meshes, export without it",
			unknown[:min(len(unknown), 5)])
	}
	return r.findBuffers(chunk)
}

// unread says what a node is, if it is something that a design doesn't take. A mere group is not.
func (n *node) unread() string {
	switch {
	case n.Mesh != nil && n.Skin != nil:
		// glTF ignores such a node's transform.
		return "skinned meshes, which their joints place"
	case n.Mesh != nil:
		return ""
	case n.Camera != nil:
		return "cameras"
	case n.Extensions.Light != nil:
		return "lights"
	case n.Extensions.Instancing != nil:
		return "instanced nodes without a mesh"
	case len(n.Children) == 0:
		return "empty nodes"
	}
	return ""
}

// add takes a node that has a mesh. One without instancing is one instance, with no attributes.
func (r *reader) add(v *visit, mesh string) error {
	if err := scene.CheckName(v.Node, "its mesh's name", mesh); err != nil {
		return err
	}
	var indices map[string]*integer
	if v.node.Extensions.Instancing != nil {
		indices = v.node.Extensions.Instancing.Attributes
	}
	count, err := r.count(indices)
	taken := r.Takes(v.Node, mesh, "instances", count)
	if !taken {
		return nil
	}
	if err != nil {
		return v.Errorf("%v; %s", err, again)
	}
	attributes := map[string]*attribute{}
	for _, name := range slices.Sorted(maps.Keys(indices)) {
		if widths[name] == 0 {
			r.LeaveOut(fmt.Sprintf("values of the instance attribute %.40q", name), count)
			continue
		}
		attributes[name], err = r.attribute(r.Accessors[int(*indices[name])], widths[name])
		if err != nil {
			return v.Errorf("%s: accessors[%v] %v; %s", name, *indices[name], err, again)
		}
	}
	return r.AddBatch(scene.Batch{
		Node:      v.Node,
		Actor:     table.DefaultActor,
		Component: mesh,
		Mesh:      mesh,
		Count:     count,
		Instance:  instances(attributes["TRANSLATION"], attributes["ROTATION"], attributes["SCALE"]),
	})
}

// count returns the number of instances that a node's attributes agree on.
func (r *reader) count(indices map[string]*integer) (int, error) {
	count := integer(1)
	names := slices.Sorted(maps.Keys(indices))
	for i, name := range names {
		a, err := lookUp(r.Accessors, "accessors", indices[name])
		switch {
		case err != nil:
			return 0, fmt.Errorf("%.40s %w", name, err)
		case !a.Count.isValid() || a.Count > math.MaxInt32:
			return 0, fmt.Errorf("%.40s: accessors[%v] counts %v elements, which can't be",
				name, *indices[name], a.Count)
		case i > 0 && a.Count != count:
			return 0, fmt.Errorf("%.40s counts %v instances, but %.40s %v", names[0], count, name, a.Count)
		}
		count = a.Count
	}
	return int(count), nil
}

func instances(translation, rotation, scale *attribute) func(int) (space.Transform, []float32, error) {
	return func(index int) (space.Transform, []float32, error) {
		pose := space.Rest
		translation.fill(pose.At[:], index)
		rotation.fill(pose.Rotation[:], index)
		scale.fill(pose.Scale[:], index)
		if err := checkRotation(pose.Rotation); err != nil {
			return space.Identity, nil, fmt.Errorf("%w; %s", err, again)
		}
		return pose.Transform(), nil, nil
	}
}

// refuse is for a fault whose place the text gives, as glTF's own paths do.
func refuse(format string, args ...any) error { return source.Position{}.Errorf(format, args...) }
