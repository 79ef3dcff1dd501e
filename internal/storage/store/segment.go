package store

import (
	"sync"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/storage/columns"
	"github.com/coppice/coppice/internal/wire/stored"
)

const (
	// segmentBytes of records close a segment: enough for its names to repeat, and little to read for one record.
	segmentBytes = 64 << 10
	// A record of more than maxColumnsRecord is stored as it is, in a segment of its own.
	maxColumnsRecord = columns.MaxBytes - segmentBytes
)

// segment is some consecutive records of a run, which go in one block.
type segment struct {
	// writer holds the records while the segment is open, and data once it is closed.
	writer    *columns.Writer
	data      []byte
	inColumns bool
	// manifest is the one whose designs number the instances, or zero: see places.go.
	manifest design.Hash

	// These are the world's seq, time and chain after the last record.
	lastSeq uint64
	time    int64
	chain   []byte
}

var writers = sync.Pool{New: func() any { return new(columns.Writer) }}

// segmentFor returns the run's last segment if that can take a record, and otherwise begins one.
func (r *Run) segmentFor(f frame, manifest design.Hash) *segment {
	isLarge := len(f.record) > maxColumnsRecord
	if len(r.segments) > 0 {
		last := r.segments[len(r.segments)-1]
		if last.inColumns && last.writer.Size() < segmentBytes && last.manifest == manifest && !isLarge {
			return last
		}
		last.close()
	}
	s := &segment{inColumns: !isLarge}
	if s.inColumns {
		s.manifest = manifest
		s.writer, _ = writers.Get().(*columns.Writer)
		s.writer.Reset(r.store.places.in(manifest))
	}
	r.segments = append(r.segments, s)
	return s
}

// add copies a record in.
func (s *segment) add(f frame, time int64, chain []byte) {
	if s.inColumns {
		s.writer.Add(columns.Record{Events: f.events(), Bytes: f.record})
	} else {
		s.data = f.appendPlain(s.data)
	}
	s.lastSeq = f.lastSeq
	s.time = time
	s.chain = chain
}

func (s *segment) close() {
	if s.writer != nil {
		s.data = s.writer.AppendTo(nil)
		s.release()
	}
}

// release gives up the segment's writer, with the records in that.
func (s *segment) release() {
	if s.writer != nil {
		s.writer.Reset(nil) // The pool must hold no design.
		writers.Put(s.writer)
		s.writer = nil
	}
}

// appendTo appends the segment's data, and leaves it as it is: a commit that has failed may be repeated.
func (s *segment) appendTo(buf []byte) []byte {
	if s.writer != nil {
		return s.writer.AppendTo(buf)
	}
	return append(buf, s.data...)
}

// entry returns what a block's directory says of the segment, but for its size. end is the head after its run.
func (s *segment) entry(end *stored.Head) *stored.Segment {
	head := copyHead(end)
	head.Seq = s.lastSeq
	head.Time = s.time
	head.Chain = s.chain
	entry := &stored.Segment{Head: head, InColumns: s.inColumns}
	if s.manifest == design.HashFrom(head.Manifest) {
		entry.HasManifestOfHead = true
	} else {
		entry.Manifest = s.manifest.Bytes()
	}
	return entry
}
