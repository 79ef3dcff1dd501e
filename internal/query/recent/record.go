package recent

import (
	"bytes"
	"iter"
	"sync"
	"unsafe"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
)

// seqField is the number of Event.seq.
const seqField = 100

// record is one of the log's, still encoded.
type record struct {
	first, last uint64
	shard       string
	// header is the part of encoded before the facts.
	encoded, header []byte
	spans           []Span

	// stamp is what all its facts get from the header, as fields of an event. The first reader makes it.
	stamp    []byte
	stamping sync.Once
}

// Span is some consecutive facts of a record that have one route. A fact that moves shards is a span by itself.
type Span struct {
	Route
	// First and Last are seqs.
	First, Last uint64

	record *record
	// encoded begins with its first fact.
	encoded []byte
}

func newRecord(from *stored.Record, encoded []byte) *record {
	r := &record{
		first:   from.Seq,
		last:    from.Seq + uint64(len(from.Events)) - 1,
		shard:   from.Shard,
		encoded: bytes.Clone(encoded),
	}
	r.header = store.HeaderOf(r.encoded)
	rest := r.encoded[len(r.header):]
	var open *Span
	for i, fact := range from.Events {
		seq := from.Seq + uint64(i)
		if route := RouteOf(fact); open == nil || route != open.Route || route.MovesShards {
			r.spans = append(r.spans, Span{Route: route, First: seq, record: r, encoded: rest})
			open = &r.spans[len(r.spans)-1]
		}
		open.Last = seq
		_, rest = cutFact(rest)
	}
	return r
}

// cutFact splits the first event off a list of them, as a Record or a History has it.
func cutFact(facts []byte) (fact, rest []byte) {
	const tagBytes = 1
	fact, size := protowire.ConsumeBytes(facts[tagBytes:])
	return fact, facts[tagBytes+size:]
}

// size is about the memory that the record takes. Its stamp is at most twice its header.
func (r *record) size() int {
	return int(unsafe.Sizeof(*r)) + cap(r.encoded) + 2*len(r.header) + cap(r.spans)*int(unsafe.Sizeof(Span{}))
}

func (r *record) makeStamp() {
	header := new(stored.Record)
	_ = header.UnmarshalVT(r.header) // This process has encoded it.
	r.stamp, _ = search.Hit{Record: header, Fact: new(events.Event)}.Stamped().MarshalVT()
}

// Writer returns the shard that wrote the facts.
func (s *Span) Writer() string { return s.record.shard }

// Decode returns the first fact.
func (s *Span) Decode() (*events.Event, error) {
	encoded, _ := cutFact(s.encoded)
	fact := new(events.Event)
	return fact, fact.UnmarshalVT(encoded)
}

// Facts yields those after a seq.
func (s *Span) Facts(after uint64) iter.Seq[Fact] {
	return func(yield func(Fact) bool) {
		s.record.stamping.Do(s.record.makeStamp)
		rest := s.encoded
		for seq := s.First; seq <= s.Last; seq++ {
			fact := Fact{Seq: seq, stamp: s.record.stamp}
			fact.encoded, rest = cutFact(rest)
			if seq > after && !yield(fact) {
				return
			}
		}
	}
}

// Fact is an event as a reader gets it, with its seq and all that its record holds for it.
type Fact struct {
	Seq            uint64
	encoded, stamp []byte
}

// Size returns the length of the event in protobuf.
func (f Fact) Size() int {
	return len(f.encoded) + protowire.SizeTag(seqField) + protowire.SizeVarint(f.Seq) + len(f.stamp)
}

// AppendTo appends the event in protobuf, in which two messages that are joined are merged.
func (f Fact) AppendTo(data []byte) []byte {
	data = append(data, f.encoded...)
	data = protowire.AppendTag(data, seqField, protowire.VarintType)
	data = protowire.AppendVarint(data, f.Seq)
	return append(data, f.stamp...)
}

// Records yields the records that have a fact after one seq and through another, and stops at the first error.
// The caller may change their facts, but those are in a [codec.Arena], and good only until the next record.
func (t Tail) Records(after, through uint64) iter.Seq2[*stored.Record, error] {
	return func(yield func(*stored.Record, error) bool) {
		for r := range t.records(after, through) {
			arena := codec.NewRecordArena()
			decoded := new(stored.Record)
			var err error
			decoded.Events, err = arena.DecodeEvents(r.encoded, store.EventsField, decoded)
			more := yield(decoded, err)
			arena.Release()
			if !more || err != nil {
				return
			}
		}
	}
}
