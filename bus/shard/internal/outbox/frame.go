package outbox

import (
	"encoding/binary"
	"hash/crc32"
)

// The file is magic and then frames. A frame is a CRC-32C of its remainder, the length of its data, its kind, a count
// of calls, and the data. The numbers are 32 bits, with the lowest byte first.
const (
	magic     = "coppice outbox 1\n"
	headBytes = 4 + 4 + 1 + 4
)

// The kinds of frame.
const (
	// ownerFrame is the first, and says whose events these are.
	ownerFrame = 'o'
	callFrame  = 'c'
	// beginFrame has the head of a request for the oldest count calls.
	beginFrame = 'b'
	// finishFrame drops the oldest count calls, and has the new note.
	finishFrame = 'f'
)

// maxBeginBytes is ample for a request's head.
const maxBeginBytes = 4 << 10

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type frame struct {
	kind  byte
	count int
	data  []byte
}

func (f frame) size() int { return headBytes + len(f.data) }

func (f frame) appendTo(buf []byte) []byte {
	start := len(buf)
	buf = append(buf, 0, 0, 0, 0)
	buf = binary.LittleEndian.AppendUint32(buf, uint32(len(f.data)))
	buf = append(buf, f.kind)
	buf = binary.LittleEndian.AppendUint32(buf, uint32(f.count))
	buf = append(buf, f.data...)
	binary.LittleEndian.PutUint32(buf[start:], crc32.Checksum(buf[start+4:], castagnoli))
	return buf
}

// firstFrame reports false unless data begins with a whole and sound frame.
func firstFrame(data []byte) (frame, bool) {
	if len(data) < headBytes {
		return frame{}, false
	}
	end := headBytes + uint64(binary.LittleEndian.Uint32(data[4:]))
	if end > uint64(len(data)) || crc32.Checksum(data[4:end], castagnoli) != binary.LittleEndian.Uint32(data) {
		return frame{}, false
	}
	return frame{kind: data[8], count: int(binary.LittleEndian.Uint32(data[9:])), data: data[headBytes:end]}, true
}

// holdsBegin reports whether a beginFrame lies anywhere in data. All before such a frame was synced, so a fault there
// is damage, and not the torn end of a write.
func holdsBegin(data []byte) bool {
	for i := 0; i+headBytes <= len(data); i++ {
		if data[i+8] != beginFrame {
			continue
		}
		if _, sound := firstFrame(data[i:min(i+maxBeginBytes, len(data))]); sound {
			return true
		}
	}
	return false
}
