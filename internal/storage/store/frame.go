package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/coppice/coppice/internal/storage/columns"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
)

// frame is one record, still encoded.
type frame struct {
	firstSeq, lastSeq uint64
	record            []byte
}

// EventsField is the number of Record.events, which come last.
const EventsField = 15

var errCutShort = fmt.Errorf("%w: a record is cut short", ErrDamaged)

func newFrame(events uint64, record []byte) (frame, error) {
	if len(record) < 2 {
		return frame{}, errCutShort
	}
	seq, _ := protowire.ConsumeVarint(record[1:]) // A record begins with its seq.
	return frame{firstSeq: seq, lastSeq: seq + events - 1, record: record}, nil
}

func (f frame) events() uint64 { return f.lastSeq + 1 - f.firstSeq }

// HeaderOf returns an encoded record's bytes before its events.
func HeaderOf(record []byte) []byte {
	for rest := record; ; {
		field, _, n := protowire.ConsumeField(rest)
		if n < 0 || field == EventsField {
			return record[:len(record)-len(rest)]
		}
		rest = rest[n:]
	}
}

// decode returns the record with its events.
func (f frame) decode() (*stored.Record, error) {
	record := new(stored.Record)
	return record, record.UnmarshalVT(f.record)
}

// decodeIn is decode into an arena.
func (f frame) decodeIn(arena *codec.Arena) (record *stored.Record, err error) {
	record = new(stored.Record)
	record.Events, err = arena.DecodeEvents(f.record, EventsField, record)
	return record, err
}

// frameReader reads segments. The frames of one last until it reads the next.
type frameReader struct {
	places  *placeLists
	columns *columns.Reader
}

var readers = sync.Pool{New: func() any { return new(columns.Reader) }}

// newReader returns a reader for the caller to release.
func (p *placeLists) newReader() frameReader {
	reader, _ := readers.Get().(*columns.Reader)
	return frameReader{places: p, columns: reader}
}

func (r frameReader) release() { readers.Put(r.columns) }

// framesOf returns the records of a segment with some data.
func (r frameReader) framesOf(segment *stored.Segment, data []byte) ([]frame, error) {
	if !segment.InColumns {
		return plainFrames(data)
	}
	records, err := r.columns.Read(data, r.places.in(manifestOf(segment)))
	if errors.Is(err, columns.ErrMalformed) {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	if err != nil {
		return nil, err
	}
	frames := make([]frame, len(records))
	for i, record := range records {
		if frames[i], err = newFrame(record.Events, record.Bytes); err != nil {
			return nil, err
		}
	}
	return frames, nil
}

// appendPlain appends a record as a plain segment has it: the number of its events, its length, and its bytes.
func (f frame) appendPlain(data []byte) []byte {
	return protowire.AppendBytes(binary.AppendUvarint(data, f.events()), f.record)
}

func plainFrames(data []byte) ([]frame, error) {
	var frames []frame
	for len(data) > 0 {
		events, n := protowire.ConsumeVarint(data)
		if n < 0 {
			return nil, errCutShort
		}
		record, size := protowire.ConsumeBytes(data[n:])
		f, err := newFrame(events, record)
		if err != nil {
			return nil, err
		}
		frames = append(frames, f)
		data = data[n+size:]
	}
	return frames, nil
}
