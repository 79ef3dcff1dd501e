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

	record *stored.Record
	// passed counts the record's facts that epoch and clocks include.
	passed  int
	epoch   uint64
	clocks  world.Clocks
	time    *timestamppb.Timestamp
	batchID string
}

// Rows yields the rows of a record's fact at seq, each with the thing that it is about. It takes the fact apart.
func (m *Maker) Rows(record *stored.Record, seq uint64) iter.Seq2[kinds.Touch, *events.Row] {
	return func(yield func(kinds.Touch, *events.Row) bool) {
		fact := m.passTo(record, seq)
		var things []kinds.Touch
		for thing := range kinds.Touches(fact) {
			things = append(things, thing)
		}
		if len(things) == 0 { // A decision without entries still has its seq.
			things = []kinds.Touch{{}}
		}
		kind, cause := fact.Type(), causeOf(record, fact)
		play, game := m.clocks.Play, m.clocks
		for part, detail := range details(fact) {
			thing := things[part]
			row := &events.Row{
				World: m.World, Seq: seq, Part: uint32(part), Epoch: m.epoch, Time: m.time, Type: kind, Cause: cause,
				Shard: record.Shard, Player: fact.Player, Level: fact.Level, Actor: thing.Actor, Component: thing.Component, Mesh: thing.Mesh,
				PlayTime: &play, GameTime: game.GameTime(), BatchId: m.batchID, Detail: detail, User: record.User,
			}
			if len(thing.At) == 3 {
				row.X, row.Y, row.Z = &thing.At[0], &thing.At[1], &thing.At[2]
				if thing.Component != "" {
					row.Matched = new(!thing.Unmatched)
				}
			}
			if !yield(thing, row) {
				return
			}
		}
	}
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
