package gltf

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"regexp"

	"github.com/coppice/coppice/events"
)

// copyNumber is what Blender and Unity put after the name of a copy.
var copyNumber = regexp.MustCompile(`(\.\d{3,}| \(\d+\))$`)

// nameMeshes names each mesh that a node shows. An index is never part of a name, since any edit of the level
// shifts those. A mesh without a name takes --mesh, or else the name that its nodes agree on, or else its shape's.
func (r *reader) nameMeshes(shown []*visit) map[*mesh]string {
	agreed := map[*mesh]string{}
	var meshes []*mesh
	for _, v := range shown {
		name := copyNumber.ReplaceAllString(v.node.Name, "")
		earlier, seen := agreed[v.mesh]
		if !seen {
			meshes = append(meshes, v.mesh)
		}
		if seen && earlier != name || events.CheckName("", name) != nil {
			name = ""
		}
		agreed[v.mesh] = name
	}
	names := map[*mesh]string{}
	shapes := map[string]string{}
	var nameless, shared []string
	for _, m := range meshes {
		shape := r.shapeName(m)
		name := cmp.Or(m.Name, r.Mesh, agreed[m], shape)
		if m.Name == "" && r.Mesh == "" {
			nameless = append(nameless, name)
		}
		if cmp.Or(shapes[name], shape) != shape {
			shared = append(shared, name)
		}
		names[m] = name
		shapes[name] = shape
	}
	if len(nameless) > 0 {
		r.Notef("meshes without a name (%d) are named after their nodes or their shapes, such as %q; "+
			"name them, or give --mesh, so that no later export changes that", len(nameless), nameless[0])
	}
	if len(shared) > 0 {
		r.Notef("meshes of different shapes share a name, such as %.100q, and so one component; "+
			"give each its own name to keep them apart", shared[0])
	}
	return names
}

// shapeName is made of the number and the bounds of a mesh's vertices, which glTF gives without the buffers.
func (r *reader) shapeName(m *mesh) string {
	hash := sha256.New()
	for _, primitive := range m.Primitives {
		a, err := lookUp(r.Accessors, "accessors", primitive.Attributes.Position)
		if err == nil && len(a.Min) <= 3 && len(a.Max) <= 3 {
			fmt.Fprintf(hash, "%v %.5g %.5g\n", a.Count, a.Min, a.Max)
		}
	}
	return fmt.Sprintf("Mesh_%.4x", hash.Sum(nil))
}
