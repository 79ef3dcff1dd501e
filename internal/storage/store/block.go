package store

import (
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/coppice/coppice/internal/wire/stored"
)

// A block's value is the length of its directory, the directory, and one zstd frame of its segments. A segment is some
// records of one world, in columns or plain. Format 1 had only plain ones.

// blockBytes is where a block closes: enough to compress well, and little to
// decompress for a reader who wants one world of many.
const blockBytes = 16 << 10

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

func decodeBlock(value []byte) (*block, error) {
	b := new(block)
	rest, err := decodeDirectory(value, &b.directory)
	if err == nil {
		b.payload, err = decompress(rest)
	}
	return b, err
}

// segments yields each segment with its data.
func (b *block) segments() iter.Seq2[*stored.Segment, []byte] {
	return func(yield func(*stored.Segment, []byte) bool) {
		rest := b.payload
		for _, segment := range b.directory.Segments {
			size := min(segment.Size, uint64(len(rest)))
			if !yield(segment, rest[:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

// segment returns the one with which a world's records reach a seq, and its data. It returns nil if there is none.
func (b *block) segment(world string, lastSeq uint64) (*stored.Segment, []byte) {
	for segment, data := range b.segments() {
		if segment.Head.GetWorld() == world && segment.Head.Seq == lastSeq {
			return segment, data
		}
	}
	return nil, nil
}

// filterBlock returns a block's value with only some of its segments, or nil if that leaves none.
func filterBlock(value []byte, keep func(*stored.Segment) bool) (filtered []byte, changed bool, err error) {
	var directory stored.Directory
	if _, err := decodeDirectory(value, &directory); err != nil {
		return nil, false, err
	} else if !slices.ContainsFunc(directory.Segments, keep) {
		return nil, true, nil
	} else if len(slices.DeleteFunc(directory.Segments, keep)) == 0 {
		return value, false, nil
	}
	whole, err := decodeBlock(value)
	if err != nil {
		return nil, false, err
	}
	var kept block
	for segment, data := range whole.segments() {
		if keep(segment) {
			kept.directory.Segments = append(kept.directory.Segments, segment)
			kept.payload = append(kept.payload, data...)
		}
	}
	filtered, err = kept.encode()
	return filtered, true, err
}

// blockCache keeps the blocks that watchers read soon after each other.
type blockCache [256]atomic.Pointer[block]

// maxCachedBlock bounds the cache at 64 MiB. A larger block holds one large record,
// which costs more to decode than to decompress.
const maxCachedBlock = 256 << 10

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
	var b *block
	if err == nil {
		b, err = decodeBlock(value)
	}
	if err != nil {
		return nil, fmt.Errorf("block %d of the log: %w", n, err)
	}
	b.number = n
	if len(b.payload) <= maxCachedBlock {
		slot.Store(b)
	}
	return b, nil
}
