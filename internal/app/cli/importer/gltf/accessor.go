package gltf

import (
	"encoding/binary"
	"fmt"
	"math"
	"sort"
)

// component is how an accessor stores one number.
type component struct {
	bytes int
	read  func([]byte) float64
	// one is the stored value that stands for 1 in a normalised accessor.
	one float64
}

// The component types have OpenGL's numbers.
const (
	signedByte    = 5120
	unsignedByte  = 5121
	signedShort   = 5122
	unsignedShort = 5123
	unsignedInt   = 5125
	float         = 5126
)

var order = binary.LittleEndian

var components = map[integer]component{
	signedByte:    {1, func(b []byte) float64 { return float64(int8(b[0])) }, math.MaxInt8},
	unsignedByte:  {1, func(b []byte) float64 { return float64(b[0]) }, math.MaxUint8},
	signedShort:   {2, func(b []byte) float64 { return float64(int16(order.Uint16(b))) }, math.MaxInt16},
	unsignedShort: {2, func(b []byte) float64 { return float64(order.Uint16(b)) }, math.MaxUint16},
	unsignedInt:   {4, func(b []byte) float64 { return float64(order.Uint32(b)) }, math.MaxUint32},
	float:         {4, func(b []byte) float64 { return float64(math.Float32frombits(order.Uint32(b))) }, 1},
}

// array is elements that are known to lie within their bytes.
type array struct {
	component
	content       []byte
	count, stride int
}

func (a array) number(element, part int) float64 {
	return a.read(a.content[element*a.stride+part*a.bytes:])
}

// attribute is an accessor that is checked, and read where it lies.
type attribute struct {
	// dense is empty without a buffer view: the elements are then zeros.
	dense array
	// The elements at indices are replaced by values.
	indices, values array
	normalized      bool
}

// fill sets vector to an element. A nil attribute leaves it as it is.
func (a *attribute) fill(vector []float64, element int) {
	if a == nil {
		return
	}
	from := a.dense
	place, replaced := sort.Find(a.indices.count, func(i int) int { return element - int(a.indices.number(i, 0)) })
	if replaced {
		from = a.values
		element = place
	}
	if from.count == 0 {
		clear(vector)
		return
	}
	for part := range vector {
		vector[part] = from.number(element, part)
		if a.normalized {
			// A signed type has one more value below zero than above.
			vector[part] = max(vector[part]/from.one, -1)
		}
	}
}

// attribute opens an accessor of vectors with width parts.
func (r *reader) attribute(a *accessor, width int) (*attribute, error) {
	c, known := components[a.ComponentType]
	switch wanted := fmt.Sprint("VEC", width); {
	case a.Type != wanted:
		return nil, fmt.Errorf("has type %.20q, not %s", a.Type, wanted)
	case !known:
		return nil, fmt.Errorf("has the unknown componentType %v", a.ComponentType)
	}
	result := &attribute{normalized: a.Normalized && a.ComponentType != float}
	var err error
	if a.BufferView != nil {
		result.dense, err = r.array(a.BufferView, a.ByteOffset, a.Count, c, width)
	}
	if err != nil || a.Sparse == nil {
		return result, err
	}
	result.indices, err = r.sparseIndices(a)
	if err != nil {
		return nil, fmt.Errorf("has a list of sparse indices that %w", err)
	}
	result.values, err = r.array(a.Sparse.Values.BufferView, a.Sparse.Values.ByteOffset, a.Sparse.Count, c, width)
	if err != nil {
		return nil, fmt.Errorf("has a list of sparse values that %w", err)
	}
	return result, nil
}

func (r *reader) sparseIndices(a *accessor) (array, error) {
	part := a.Sparse.Indices
	if part.ComponentType != unsignedByte && part.ComponentType != unsignedShort && part.ComponentType != unsignedInt {
		return array{}, fmt.Errorf("has componentType %v, which is not an unsigned integer", part.ComponentType)
	}
	indices, err := r.array(part.BufferView, part.ByteOffset, a.Sparse.Count, components[part.ComponentType], 1)
	if err != nil {
		return array{}, err
	}
	previous := integer(-1)
	for i := range indices.count {
		index := integer(indices.number(i, 0))
		switch {
		case index <= previous:
			return array{}, fmt.Errorf("doesn't rise: %v follows %v", index, previous)
		case index >= a.Count:
			return array{}, fmt.Errorf("names element %v of only %v", index, a.Count)
		}
		previous = index
	}
	return indices, nil
}

func (r *reader) array(view *integer, offset, count integer, c component, width int) (array, error) {
	if err := checkIntegers(offset, count); err != nil {
		return array{}, err
	}
	content, stride, err := r.view(view)
	if err != nil || count == 0 {
		return array{}, err
	}
	size := integer(c.bytes * width)
	if stride == 0 {
		stride = size
	}
	// The last element needs no padding after it.
	switch end := offset + stride*(count-1) + size; {
	case stride < size:
		return array{}, fmt.Errorf("has elements of %v bytes, but bufferViews[%v] a byteStride of %v",
			size, *view, stride)
	case end > integer(len(content)):
		return array{}, fmt.Errorf("counts %v elements, which need %v bytes, but bufferViews[%v] holds %d",
			count, end, *view, len(content))
	}
	return array{component: c, content: content[int(offset):], count: int(count), stride: int(stride)}, nil
}
