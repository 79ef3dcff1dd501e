package search

import (
	"encoding/binary"
	"math/bits"
)

// bitWriter packs numbers of up to 32 bits, from the lowest bit of each byte on.
type bitWriter struct {
	data []byte
	// pending has the count bits that are not in data yet, which are fewer than 32.
	pending uint64
	count   int
}

func (w *bitWriter) len() int { return 8*len(w.data) + w.count }

func (w *bitWriter) write(value uint32, width int) {
	w.pending |= uint64(value) << w.count
	w.count += width
	if w.count >= 32 {
		w.data = binary.LittleEndian.AppendUint32(w.data, uint32(w.pending))
		w.pending >>= 32
		w.count -= 32
	}
}

// unary writes n zeros and a one.
func (w *bitWriter) unary(n uint32) {
	for ; n >= 32; n -= 32 {
		w.write(0, 32)
	}
	w.write(1<<n, int(n)+1)
}

// finish returns the bits, padded so that a reader can load a whole word wherever it is.
func (w *bitWriter) finish() []byte {
	data := binary.LittleEndian.AppendUint32(w.data, uint32(w.pending))
	return binary.LittleEndian.AppendUint64(data, 0)
}

// bitReader reads what a bitWriter has finished.
type bitReader struct {
	data []byte
	// at counts the bits that have been read.
	at int
}

func (r *bitReader) peek() uint32 {
	return uint32(binary.LittleEndian.Uint64(r.data[r.at>>3:]) >> (r.at & 7))
}

func (r *bitReader) read(width int) uint32 {
	value := r.peek() & (1<<width - 1)
	r.at += width
	return value
}

func (r *bitReader) unary() (n uint32) {
	for r.peek() == 0 {
		n += 32
		r.at += 32
	}
	zeros := bits.TrailingZeros32(r.peek())
	r.at += zeros + 1
	return n + uint32(zeros)
}
