package codec

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// A tag is a field's number, shifted left by three bits, and one of these wire types.
const (
	isVarint = uint64(protowire.VarintType)
	isDouble = uint64(protowire.Fixed64Type)
	isBytes  = uint64(protowire.BytesType)
)

// wireReader reads the part of protobuf's wire format that the fast path needs. Failure is sticky, as in jsonScanner.
type wireReader struct {
	// data is what is left to read.
	data   []byte
	failed bool
}

// require fails unless ok.
func (r *wireReader) require(ok bool) {
	if !ok {
		r.failed = true
	}
}

// more reports whether another field follows.
func (r *wireReader) more() bool { return len(r.data) > 0 && !r.failed }

func (r *wireReader) varint() uint64 {
	// Nearly all tags and lengths take one byte.
	if len(r.data) > 0 && r.data[0] < 0x80 {
		v := r.data[0]
		r.data = r.data[1:]
		return uint64(v)
	}
	v, n := protowire.ConsumeVarint(r.data)
	if n < 0 {
		r.failed = true
		return 0
	}
	r.data = r.data[n:]
	return v
}

// take returns the next n bytes, or nil if there are fewer.
func (r *wireReader) take(n uint64) []byte {
	if n > uint64(len(r.data)) {
		r.failed = true
		return nil
	}
	taken := r.data[:n]
	r.data = r.data[n:]
	return taken
}

// bytes reads a length, and then so many bytes.
func (r *wireReader) bytes() []byte { return r.take(r.varint()) }

func (r *wireReader) double() float64 {
	data := r.take(8)
	if data == nil {
		return 0
	}
	return math.Float64frombits(binary.LittleEndian.Uint64(data))
}

func (r *wireReader) name(names *nameCache) string {
	name, ok := names.intern(r.bytes())
	r.require(ok)
	return name
}

// place reads a packed list of exactly three doubles.
func (r *wireReader) place() [3]float64 {
	size := r.varint()
	r.require(size == 3*8)
	return [3]float64{r.double(), r.double(), r.double()}
}

// floats reads a packed list of at least one float.
func (r *wireReader) floats() []float32 {
	data := r.bytes()
	r.require(len(data) > 0 && len(data)%4 == 0)
	list := make([]float32, len(data)/4)
	for i := range list {
		list[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return list
}
