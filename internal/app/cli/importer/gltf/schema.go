package gltf

import (
	"encoding/json"
	"fmt"
	"math"
)

// document is the part of glTF 2.0 that places meshes.
type document struct {
	Asset              struct{ Version string }
	ExtensionsRequired []string
	Scene              *integer
	Scenes             []struct{ Nodes []*integer }
	Nodes              []*node
	Meshes             []*mesh
	Accessors          []*accessor
	BufferViews        []*bufferView
	Buffers            []*buffer
}

type node struct {
	Name               string
	Children           []*integer
	Mesh, Skin, Camera *integer
	// JavaScript writes NaN as null, which would pass for 0 if these weren't pointers.
	Matrix, Translation, Rotation, Scale []*float64

	Extensions struct {
		Instancing *struct{ Attributes map[string]*integer } `json:"EXT_mesh_gpu_instancing"`
		Light      json.RawMessage                           `json:"KHR_lights_punctual"`
	}
}

type mesh struct {
	Name       string
	Primitives []struct {
		Attributes struct{ Position *integer }
	}
}

type accessor struct {
	BufferView    *integer
	ByteOffset    integer
	ComponentType integer
	Normalized    bool
	Count         integer
	Type          string
	Min, Max      []float64
	Sparse        *struct {
		Count           integer
		Indices, Values sparsePart
	}
}

type sparsePart struct {
	BufferView    *integer
	ByteOffset    integer
	ComponentType integer
}

type bufferView struct {
	Buffer                             *integer
	ByteOffset, ByteLength, ByteStride integer
	Extensions                         map[string]json.RawMessage
}

type buffer struct {
	URI        string
	ByteLength integer
	Extensions map[string]json.RawMessage
}

// integer is a float, since glTF lets a file write 3 as 3.0 or 3e0. That also keeps sums of lengths from overflowing.
type integer float64

// maxInteger is the last that a float64 counts exactly.
const maxInteger = 1 << 53

func (n integer) isValid() bool {
	return n >= 0 && n <= maxInteger && float64(n) == math.Trunc(float64(n))
}

func (n integer) String() string {
	if n.isValid() {
		return fmt.Sprintf("%.0f", float64(n))
	}
	return fmt.Sprintf("%g", float64(n))
}

// checkIntegers refuses a count, length or offset that isn't one.
func checkIntegers(numbers ...integer) error {
	for _, n := range numbers {
		if !n.isValid() {
			return fmt.Errorf("has %v as a count, length or offset", n)
		}
	}
	return nil
}

// lookUp follows an index into the list of that name.
func lookUp[T any](list []*T, name string, index *integer) (*T, error) {
	switch {
	case index == nil:
		return nil, fmt.Errorf("lacks an index into %s", name)
	case !index.isValid() || *index >= integer(len(list)):
		return nil, fmt.Errorf("refers to %s[%v], but the file has %d", name, *index, len(list))
	case list[int(*index)] == nil:
		return nil, fmt.Errorf("refers to %s[%v], which is null", name, *index)
	}
	return list[int(*index)], nil
}
