package godot

import (
	"cmp"
	"fmt"
	"math"

	"github.com/coppice/coppice/internal/app/cli/importer/space"
)

// colourNumbers is the size of an instance's colour, and of its custom data, which Godot keeps as a colour.
const colourNumbers = 4

// multiMesh is a MultiMesh resource, and the file that it is in.
type multiMesh struct {
	*section
	file *file
}

// multiMesh follows a reference in f, into a .tres if need be.
func (p *project) multiMesh(f *file, reference *value) (multiMesh, error) {
	resource, err := f.follow(reference)
	if err != nil {
		return multiMesh{}, err
	}
	m := multiMesh{resource, f}
	class := resource.attributes["type"].text()
	if resource.kind == "ext_resource" {
		m.file, err = p.openResource(f, resource)
		if err != nil {
			return m, err
		}
		m.section = m.file.resource
		class = m.file.class
	}
	if class != "MultiMesh" {
		return m, reference.at.Errorf("this names a %.40q, not a MultiMesh; %s", class, again)
	}
	return m, nil
}

func (p *project) openResource(f *file, resource *section) (*file, error) {
	name, err := resourcePath(resource)
	if err != nil {
		return nil, err
	}
	if !hasExtension(name, ".tres") {
		return nil, resource.at.Errorf("the MultiMesh %q is not text; save it as .tres, "+
			"or leave its node out with --not-node", name)
	}
	opened, err := p.open(f, resource.at, name, "gd_resource")
	switch {
	case err != nil || opened != nil:
		return opened, err
	case p.folder == "":
		return nil, resource.at.Errorf("%q can't be found from standard input; give the scene by its path", name)
	case p.whole:
		return nil, resource.at.Errorf("%q is missing from the project in %s; put it there", name, p.folder)
	}
	return nil, resource.at.Errorf("%q is missing; put it beside the scene, "+
		"or read the scene from within its project", name)
}

// is3D goes by transform_format, which Godot leaves out for 2D.
func (m multiMesh) is3D() bool { return m.properties["transform_format"].id() == "1" }

// mesh returns the mesh's path. A mesh that is built in has its name or else its type, since
// saving may change its id. It is empty if there is no mesh.
func (m multiMesh) mesh() (string, error) {
	reference := m.properties["mesh"]
	if reference == nil || reference.is("null") {
		return "", nil
	}
	resource, err := m.file.follow(reference)
	switch {
	case err != nil:
		return "", err
	case resource.kind == "ext_resource":
		return resourcePath(resource)
	}
	return cmp.Or(resource.properties["resource_name"].text(), resource.attributes["type"].text()), nil
}

// counts returns how many instances are stored, and how many of those are drawn.
func (m multiMesh) counts() (stored, visible int, err error) {
	stored, err = m.integer("instance_count", 0, math.MaxInt32)
	if err != nil {
		return 0, 0, err
	}
	const all = -1
	visible, err = m.integer("visible_instance_count", all, math.MaxInt32)
	if visible == all {
		visible = stored
	}
	return stored, min(visible, stored), err
}

// integer returns least for a property that is left out.
func (m multiMesh) integer(name string, least, most int) (int, error) {
	v := m.properties[name]
	if v == nil {
		return least, nil
	}
	n := math.NaN()
	if len(v.numbers) == 1 {
		n = v.numbers[0]
	}
	if n != math.Trunc(n) || n < float64(least) || n > float64(most) {
		return 0, v.at.Errorf("%s is not a whole number from %d to %d; correct it", name, least, most)
	}
	return int(n), nil
}

func (m multiMesh) hasColours() bool {
	return m.properties["use_colors"].is("true") || cmp.Or(m.properties["color_format"].id(), "0") != "0"
}

func (m multiMesh) hasCustomData() bool {
	return m.properties["use_custom_data"].is("true") || cmp.Or(m.properties["custom_data_format"].id(), "0") != "0"
}

// instances finds the numbers of each instance. Godot 4 has one buffer, with each instance's transform, then its
// colour and then its custom data, if those are in use. Godot 3 has an array for each, which Godot 4 loads too.
type instances struct {
	transforms, custom []float64
	// stride and customStride are the numbers from one instance to the next.
	stride, customStride int
	transform            func([]float64) space.Transform
}

func (m multiMesh) instances(count int) (*instances, error) {
	if count == 0 {
		return new(instances), nil
	}
	why := fmt.Sprintf("an instance_count of %d", count)
	if buffer := m.properties["buffer"]; buffer != nil {
		return m.fromBuffer(buffer, count, why)
	}
	array := m.properties["transform_array"]
	if array == nil {
		return nil, m.at.Errorf("this MultiMesh counts %d instances, but holds none; "+
			"if a script fills it in play, leave its node out with --not-node", count)
	}
	transforms, err := array.list(count*transformNumbers, why)
	list := &instances{transforms: transforms, stride: transformNumbers, transform: basisThenOrigin}
	custom := m.properties["custom_data_array"]
	if err == nil && custom != nil && m.hasCustomData() {
		list.customStride = colourNumbers
		list.custom, err = custom.list(count*colourNumbers, why)
	}
	return list, err
}

func (m multiMesh) fromBuffer(buffer *value, count int, why string) (*instances, error) {
	stride := transformNumbers
	if m.hasColours() {
		stride += colourNumbers
	}
	customStart := stride
	if m.hasCustomData() {
		stride += colourNumbers
	}
	numbers, err := buffer.list(count*stride, fmt.Sprintf("%s, at %d each,", why, stride))
	if err != nil {
		return nil, err
	}
	list := &instances{transforms: numbers, stride: stride, customStride: stride, transform: rowByRow}
	if m.hasCustomData() {
		list.custom = numbers[customStart:]
	}
	return list, nil
}

func (l *instances) at(index int) (space.Transform, []float32, error) {
	var custom []float32
	if l.custom != nil {
		custom = make([]float32, colourNumbers)
		for i := range custom {
			custom[i] = float32(l.custom[index*l.customStride+i])
		}
	}
	return l.transform(l.transforms[index*l.stride:]), custom, nil
}
