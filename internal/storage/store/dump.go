package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/wire/stored"
)

// ErrForeignMark says that an incremental backup can't go on from a mark.
var ErrForeignMark = errors.New("the earlier backup is not of this data folder")

// dump writes one archive. The log never changes behind its head, so it needs no long transaction.
type dump struct {
	*Store
	out *ArchiveWriter
	// world is set if the dump is of one.
	world string
	heads map[string]*stored.Head
	// The dump holds the blocks after since, through this one.
	since, through uint64
	// edition must last until all is read, since a restore changes what lies behind a head.
	edition Edition
	// changes is set if a trail knows all that came after since. Then the dump looks at nothing else.
	changes *changes
	// interrupted, if set, returns an error once the dump is no longer wanted.
	interrupted func() error
}

func markAt(id string, block uint64) string { return fmt.Sprintf("%s-%d", id, block) }

// beginDump needs s.dumping.
func (s *Store) beginDump(out io.Writer, begin *stored.Begin) (*dump, error) {
	d, err := s.fixDump(begin, nil)
	if err != nil {
		return nil, err
	}
	return d, d.start(out, begin)
}

// fixDump fixes what a dump holds: the worlds' heads, at one commit. It cuts the trail there, unless that is nil.
func (s *Store) fixDump(begin *stored.Begin, trail *Trail) (*dump, error) {
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	err := s.recover()
	if err != nil {
		return nil, err
	}
	if begin.Cursor, err = s.Cursor(); err != nil {
		return nil, err
	}
	d := &dump{Store: s, world: begin.World, heads: map[string]*stored.Head{}, through: s.writer.lastBlock}
	if begin.Since != "" {
		block, ours := strings.CutPrefix(begin.Since, s.id+"-")
		d.since, err = strconv.ParseUint(block, 10, 64)
		if !ours || err != nil || d.since > d.through {
			return nil, ErrForeignMark
		}
	}
	begin.Time = time.Now().UnixMicro()
	begin.Mark = markAt(s.id, d.through)
	d.edition = s.Edition(begin.World)
	d.fixHeads(begin.Mark, trail)
	if begin.Since == "" {
		return d, nil
	}
	return d, checkNoneReplacedAfter(d.since, slices.Collect(maps.Values(d.heads)))
}

// fixHeads takes only those that have changed, if a trail knows them.
func (d *dump) fixHeads(mark string, trail *Trail) {
	if trail != nil {
		taken := trail.take(mark)
		if !taken.isPartial {
			d.changes = &taken
			d.heads = taken.heads
			return
		}
	}
	for _, head := range d.Heads() {
		if d.world == "" || d.world == head.World {
			d.heads[head.World] = head
		}
	}
}

// start begins the archive, with the heads and the bases.
func (d *dump) start(out io.Writer, begin *stored.Begin) (err error) {
	if d.out, err = NewArchiveWriter(out, begin); err != nil {
		return err
	}
	worlds := slices.Sorted(maps.Keys(d.heads))
	for _, world := range worlds {
		if err := d.out.Write(&stored.Entry{Item: &stored.Entry_Head{Head: d.heads[world]}}); err != nil {
			return err
		}
	}
	for _, world := range worlds {
		if d.heads[world].Base == 0 || d.changes != nil && !d.changes.bases[world] {
			continue
		}
		if err := d.base(world); err != nil {
			return err
		}
	}
	return nil
}

// Owns reports whether a mark is that of a backup of this store.
func (s *Store) Owns(mark string) bool { return strings.HasPrefix(mark, s.id+"-") }

func (d *dump) base(world string) error {
	_, value, err := d.copyOf(basesBucket, withKey(baseKey(world)))
	if err != nil {
		return err
	}
	if d.Head(world).Base != d.heads[world].Base {
		return fmt.Errorf("world %s was trimmed just as the backup began", world)
	}
	return d.out.Write(&stored.Entry{Item: &stored.Entry_Base{Base: &stored.Pair{Key: []byte(world), Value: value}}})
}

// Dump writes a backup of all that is committed now, or of what has come since begin's mark. Commits go on meanwhile.
func (s *Store) Dump(out io.Writer, begin *stored.Begin) error {
	s.dumping.RLock()
	defer s.dumping.RUnlock()
	s.dumps.Add(1)
	defer s.dumps.Add(-1)
	d, err := s.beginDump(out, begin)
	if err != nil {
		return err
	}
	return d.finish()
}

// finish writes all that follows the bases.
func (d *dump) finish() error {
	steps := []func() error{d.blobs, d.blocks, d.outcomes, d.actions, d.snapshots, d.feed, d.edition.Check}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return d.out.Close()
}

// DumpWorld writes a backup of one world, with the blobs that needed lists for it up to a seq.
func (s *Store) DumpWorld(out io.Writer, world string, needed func(through uint64) ([]BlobID, error)) error {
	s.dumping.RLock()
	defer s.dumping.RUnlock()
	d, err := s.beginDump(out, &stored.Begin{World: world})
	if err != nil {
		return err
	}
	head := d.heads[world]
	ids, err := needed(head.Seq)
	for _, id := range ids {
		var data []byte
		if err == nil {
			data, err = s.Blob(id.Hash)
		}
		if err == nil {
			err = d.out.Write(&stored.Entry{Item: &stored.Entry_Blob{Blob: &stored.Pair{Key: id.key(), Value: compress(nil, data)}}})
		}
	}
	for next := head.Base + 1; err == nil && next <= head.Seq; {
		next, err = d.worldBlocks(head, next)
		err = cmp.Or(d.edition.Check(), err)
	}
	if err == nil {
		err = cmp.Or(d.outcomes(), d.edition.Check())
	}
	if err != nil {
		return err
	}
	return d.out.Close()
}

// worldBlocks writes some of a world's segments, each as a block of its own, and returns the seq after them.
func (d *dump) worldBlocks(head *stored.Head, next uint64) (uint64, error) {
	positions, err := d.locate(head.World, next)
	for _, p := range positions {
		if err != nil || next > head.Seq {
			break
		}
		isWanted := func(s *stored.Segment) bool { return s.Head.GetWorld() == head.World && s.Head.Seq == p.lastSeq }
		var value []byte
		if _, value, err = d.copyOf(blocksBucket, withKey(number(p.block))); err == nil {
			value, _, err = filterBlock(value, isWanted)
		}
		if next = p.lastSeq + 1; err == nil {
			err = d.out.Write(&stored.Entry{Item: &stored.Entry_Block{Block: value}})
		}
	}
	return next, err
}

// each writes the entries that convert makes of a bucket's pairs. It may give nil for one.
func (d *dump) each(bucket []byte, convert func(*stored.Pair) *stored.Entry) error {
	for pair, err := range d.candidates(bucket) {
		if err != nil {
			return err
		}
		if entry := convert(pair); entry != nil {
			if err := d.out.Write(entry); err != nil {
				return err
			}
		}
	}
	return nil
}

// blobs gives each with its mark, which may be later than the dump's commit. A node that begins from the copy goes
// through every change after that commit, so it frees and keeps what its peers do.
func (d *dump) blobs() error {
	for pair, err := range d.candidates(blobsBucket) {
		if err != nil {
			return err
		}
		mark, isStored, err := d.MarkOf(blobIDOf(pair.Key))
		if err != nil {
			return err
		}
		var after uint64
		after, pair.Value = splitBlob(pair.Value)
		if !isStored || d.changes == nil && after < d.since && mark != Kept {
			continue
		}
		if err := d.out.Write(&stored.Entry{Item: &stored.Entry_Blob{Blob: pair}, Mark: new(int64(mark))}); err != nil {
			return err
		}
	}
	return nil
}

func (d *dump) blocks() error {
	for pair, err := range d.walkFrom(blocksBucket, nil, number(d.since+1)) {
		if err != nil || binary.BigEndian.Uint64(pair.Key) > d.through {
			return err
		}
		if err := d.out.Write(&stored.Entry{Item: &stored.Entry_Block{Block: pair.Value}}); err != nil {
			return err
		}
	}
	return nil
}

func (d *dump) outcomes() error {
	return d.each(outcomesBucket, func(pair *stored.Pair) *stored.Entry {
		var outcome stored.Outcome
		_, world := splitOutcomeKey(pair.Key)
		if d.world != "" && world != d.world || outcome.UnmarshalVT(pair.Value) != nil || outcome.After < d.since || outcome.After > d.through {
			return nil
		}
		return &stored.Entry{Item: &stored.Entry_Outcome{Outcome: pair}}
	})
}

// snapshots come before their parts, which were written before them, so none lacks a part.
// They can be made again, so an incremental backup has none, and damage only ends them.
func (d *dump) snapshots() error {
	if d.since > 0 || d.changes != nil {
		return nil
	}
	err := d.each(snapshotsBucket, func(pair *stored.Pair) *stored.Entry {
		return &stored.Entry{Item: &stored.Entry_Snapshot{Snapshot: pair}}
	})
	if err == nil {
		err = d.each(partsBucket, func(pair *stored.Pair) *stored.Entry { return &stored.Entry{Item: &stored.Entry_Part{Part: pair}} })
	}
	if errors.Is(err, ErrDamaged) {
		return nil
	}
	return err
}

func (d *dump) feed() error {
	return d.each(feedBucket, func(pair *stored.Pair) *stored.Entry { return &stored.Entry{Item: &stored.Entry_Feed{Feed: pair}} })
}

// splitBlob parts a blob's value into the last block before it was stored, and its zstd frame.
func splitBlob(value []byte) (after uint64, compressed []byte) {
	after, n := protowire.ConsumeVarint(value)
	return after, value[max(n, 0):]
}

// blobOf checks a backup's blob against its hash.
func blobOf(pair *stored.Pair) (Blob, error) {
	data, err := decompress(pair.Value)
	if hash := design.HashOf(data); err != nil || len(pair.Key) != len(hash)+1 || !bytes.HasPrefix(pair.Key, hash[:]) {
		return Blob{}, fmt.Errorf("%w: the design %x is not what its hash says", ErrDamaged, pair.Key)
	}
	return Blob{BlobKind(pair.Key[len(pair.Key)-1]), data}, nil
}
