package feed

import (
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/internal/query/rows"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/lineage"
	"github.com/coppice/coppice/internal/wire/stored"
)

const (
	// messageBytes is where a message closes. It is small enough not to hold up the receipts that share its server.
	messageBytes = 128 << 10
	maxLineBytes = 800 << 10

	// positionHeader says where a message ends, so that the stream itself tells a relay where to go on.
	positionHeader = "Coppice-Position"
	positionFormat = "%d %d %d"
	// lineageHeader says which of the world's histories that is in.
	lineageHeader = "Coppice-Lineage"
)

// position lies between two rows: after all those of seq, and part more.
type position struct {
	seq  uint64
	part uint32
	// last is the place of the last row before it.
	last lineage.Place
}

// positionAfter returns the position after all the rows up to a place.
func positionAfter(last lineage.Place) position { return position{seq: last.Seq, last: last} }

func positionOf(header nats.Header) (p position, ok bool) {
	var time int64
	if _, err := fmt.Sscanf(header.Get(positionHeader), positionFormat, &p.seq, &p.part, &time); err != nil {
		return p, false
	}
	var err error
	p.last, err = lineage.Parse(header.Get(lineageHeader), p.seq+uint64(min(p.part, 1)))
	p.last.Time = time
	return p, err == nil
}

// movedTo returns the position after another seq of the same history.
func (p position) movedTo(seq uint64, head *stored.Head) position {
	marks := lineage.Through(head.GetRestores(), seq)
	return positionAfter(lineage.Place{Seq: seq, Epoch: p.last.Epoch, Floor: p.last.Floor, Marks: marks})
}

// nextMessage returns the rows that follow a position, up to a head, and the position after them.
func nextMessage(log *store.Store, head *stored.Head, from position) (*nats.Msg, position, error) {
	body, to, err := nextLines(log, head.World, from, head.Seq)
	to.last.Marks = lineage.Through(head.Restores, to.last.Seq)
	header := nats.Header{
		"Content-Type": {"application/jsonl"},
		positionHeader: {fmt.Sprintf(positionFormat, to.seq, to.part, to.last.Time)},
		lineageHeader:  {to.last.Token()},
	}
	return &nats.Msg{Subject: SubjectPrefix + head.World, Header: header, Data: body}, to, err
}

func nextLines(log *store.Store, world string, at position, through uint64) ([]byte, position, error) {
	var body []byte
	maker := rows.Maker{World: world}
	for record, err := range log.Records(world, at.seq+1, through) {
		if err != nil {
			return nil, at, err
		}
		for seq := max(at.seq+1, record.Seq); seq < record.Seq+uint64(len(record.Events)); seq++ {
			for _, row := range maker.Rows(record, seq) {
				if row.Part < at.part {
					continue
				}
				if len(body) >= messageBytes {
					return body, at, nil
				}
				row.Epoch = max(row.Epoch, at.last.Floor)
				before := len(body)
				if body = rows.AppendLine(body, row); len(body)-before > maxLineBytes {
					row.Detail = rows.Omitted
					body = rows.AppendLine(body[:before], row)
				}
				at.part = row.Part + 1
				at.last = lineage.Place{Seq: seq, Epoch: row.Epoch, Time: record.Time, Floor: at.last.Floor}
			}
			at.seq, at.part = seq, 0
		}
	}
	return body, at, nil
}
