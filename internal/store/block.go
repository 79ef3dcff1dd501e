package store

import (
	"encoding/binary"
	"fmt"
	"sync/atomic"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/coppice/coppice/internal/stored"
)

// A block's value is the length of its directory, the directory, and one zstd
// frame of its segments. A segment is a run of frames: the number of a record's
// events, its length, and its bytes.

// blockBytes is where a block closes: enough to compress well, and little to
// decompress for a reader who wants one world of many.
const blockBytes = 32 << 10

type block struct {
	number    uint64
	directory stored.Directory
	payload   []byte
}

func (b *block) encode() ([]byte, error) {
	directory, err := b.directory.MarshalVT()
	value := make([]byte, 0, len(directory)+len(b.payload)/2)
	return compress(protowire.AppendBytes(value, directory), b.payload), err
}

// decodeDirectory returns the rest of the value too.
func decodeDirectory(value []byte, directory *stored.Directory) ([]byte, error) {
	data, n := protowire.ConsumeBytes(value)
	if n < 0 {
		return nil, fmt.Errorf("%w: a block has no directory", ErrDamaged)
	}
	return value[n:], directory.UnmarshalVT(data)
}

// segment returns a world's frames.
func (b *block) segment(world string) []byte {
	rest := b.payload
	for _, segment := range b.directory.Segments {
		size := min(segment.Size, uint64(len(rest)))
		if segment.Head.GetWorld() == world {
			return rest[:size]
		}
		rest = rest[size:]
	}
	return nil
}

// frame is one record, still encoded.
type frame struct {
	firstSeq, lastSeq uint64
	record            []byte
}

func appendFrame(segment []byte, events int, record []byte) []byte {
	return protowire.AppendBytes(binary.AppendUvarint(segment, uint64(events)), record)
}

func nextFrame(segment []byte) (f frame, rest []byte, err error) {
	events, n := protowire.ConsumeVarint(segment)
	if n > 0 {
		segment = segment[n:]
		f.record, n = protowire.ConsumeBytes(segment)
	}
	if n < 0 || len(f.record) < 2 {
		return f, nil, fmt.Errorf("%w: a record is cut short", ErrDamaged)
	}
	f.firstSeq, _ = protowire.ConsumeVarint(f.record[1:]) // A record begins with its seq.
	f.lastSeq = f.firstSeq + events - 1
	return f, segment[n:], nil
}

// blockCache keeps the blocks that watchers read soon after each other.
type blockCache [256]atomic.Pointer[block]

func (c *blockCache) clear() {
	for i := range c {
		c[i].Store(nil)
	}
}

func (s *Store) block(n uint64) (*block, error) {
	slot := &s.blocks[n%uint64(len(s.blocks))]
	if b := slot.Load(); b != nil && b.number == n {
		return b, nil
	}
	key, value, err := s.copyOf(blocksBucket, withPrefix(number(n)))
	if err == nil && key == nil {
		err = fmt.Errorf("%w: it is missing", ErrDamaged)
	}
	b := &block{number: n}
	if err == nil {
		value, err = decodeDirectory(value, &b.directory)
	}
	if err == nil {
		b.payload, err = decompress(value)
	}
	if err != nil {
		return nil, fmt.Errorf("block %d of the log: %w", n, err)
	}
	slot.Store(b)
	return b, nil
}
