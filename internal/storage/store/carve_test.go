package store

import (
	"bytes"
	"testing"

	"github.com/coppice/coppice/internal/wire/stored"
)

// Whatever a page or a block holds, reading it ends without a panic, and nothing passes that lacks its checksum.
func FuzzPagesAndBlocks(f *testing.F) {
	b := block{payload: frame{firstSeq: 1, lastSeq: 1, record: []byte{8, 1}}.appendPlain(nil)}
	b.directory.Segments = []*stored.Segment{{Head: &stored.Head{World: "w", Seq: 1}, Size: uint64(len(b.payload))}}
	value, _ := b.encode() // It holds only numbers and a name.
	s := openStore(f, f.TempDir())
	f.Add(value)
	f.Add(append(make([]byte, pageCountAt), bytes.Repeat([]byte{1, 0, 0, 0}, 20)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		c := Carving{heads: map[lifetime]*stored.Head{}}
		if c.leaf(data, 0); len(c.blocks)+len(c.heads) > 0 {
			t.Fatal("something was found")
		}
		if s.verifyBlock(data, map[string]*stored.Head{"w": {}}, func(events int) {
			if events != 0 {
				t.Fatalf("%d events pass without their hash chain", events)
			}
		}) == nil {
			_, _, _ = filterBlock(data, func(s *stored.Segment) bool { return s.Size%2 == 0 }) // Only a panic would matter.
		}
	})
}
