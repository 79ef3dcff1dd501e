// Package rows flattens logged events, and states, into the rows of the feed and of exports.
package rows

import (
	"bytes"
	"iter"
	"time"

	"github.com/oklog/ulid/v2"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Maker makes the rows of one world's facts, which it must be given in order. It may be given only some.
type Maker struct {
	World string
	// Lends says that the caller keeps no row beyond its turn in the loop, so that the next can take its memory.
	Lends bool

	lent   rowParts
	record *stored.Record
	// passed counts the record's facts that epoch and clocks include.
	passed  int
	epoch   uint64
	clocks  world.Clocks
	time    *timestamppb.Timestamp
	batchID string
}

// rowParts holds a row side by side with the values that it points to.
type rowParts struct {
	row        events.Row
	play, game float64
	matched    bool
}

// Rows yields the rows of a record's fact at seq, each with the thing that it is about. It takes the fact apart.
func (m *Maker) Rows(record *stored.Record, seq uint64) iter.Seq2[kinds.Touch, *events.Row] {
	return func(yield func(kinds.Touch, *events.Row) bool) {
		fact := m.passTo(record, seq)
		cause := causeOf(record, fact)
		var room [1]kinds.Touch
		things := room[:0]
		for thing := range kinds.Touches(fact) {
			things = append(things, thing)
		}
		if len(things) == 0 { // A decision without entries still has its seq.
			things = room[:]
		}
		details := detailsOf(fact)
		for part, thing := range things {
			row := m.newRow(fact, thing)
			row.Seq = seq
			row.Part = uint32(part)
			row.Cause = cause
			row.Detail = details.of(part)
			if !yield(thing, row) {
				return
			}
		}
	}
}

// newRow returns a row with what the record, the fact that was last passed and one of its things give it.
func (m *Maker) newRow(fact *events.Event, thing kinds.Touch) *events.Row {
	p := &m.lent
	if !m.Lends {
		p = new(rowParts)
	}
	p.play = m.clocks.Play
	p.game = m.clocks.Game
	p.matched = !thing.Unmatched
	p.row = events.Row{
		World: m.World, Epoch: m.epoch, Time: m.time, PlayTime: &p.play,
		Shard: m.record.Shard, BatchId: m.batchID, User: m.record.User,
		Type: fact.Type(), Player: fact.Player, Level: fact.Level,
		Actor: thing.Actor, Component: thing.Component, Mesh: thing.Mesh,
	}
	if m.clocks.HasGame {
		p.row.GameTime = &p.game
	}
	if len(thing.At) == 3 {
		p.row.X, p.row.Y, p.row.Z = &thing.At[0], &thing.At[1], &thing.At[2]
		if thing.Component != "" {
			p.row.Matched = &p.matched
		}
	}
	return &p.row
}

// passTo brings the epoch and the clocks to just after a fact, and returns it.
func (m *Maker) passTo(record *stored.Record, seq uint64) *events.Event {
	if record != m.record {
		if m.record == nil || !bytes.Equal(record.BatchId, m.record.BatchId) {
			if m.batchID = ""; len(record.BatchId) == len(ulid.ULID{}) {
				m.batchID = ulid.ULID(record.BatchId).String()
			}
		}
		m.record, m.passed, m.epoch, m.clocks = record, 0, record.Epoch, world.ClocksOf(record.PlayTime, record.GameTime)
		m.time = timestamppb.New(time.UnixMicro(record.Time))
	}
	for ; record.Seq+uint64(m.passed) <= seq; m.passed++ {
		fact := record.Events[m.passed]
		m.clocks.Take(fact)
		if kinds.Of(fact).ReplacesState {
			m.epoch++
		}
		if restore := fact.GetWorldRestored(); restore != nil {
			m.epoch = restore.Epoch
		}
	}
	return record.Events[seq-record.Seq]
}

func causeOf(record *stored.Record, fact *events.Event) string {
	cause, _ := kinds.Grounds(fact)
	switch {
	case record.Rollback:
		return events.Cause_rollback.String()
	case cause == events.Cause_unspecified:
		return ""
	default:
		return cause.String()
	}
}
