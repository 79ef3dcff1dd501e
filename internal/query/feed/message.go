package feed

import (
	"fmt"
	"iter"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/rows"
	"github.com/coppice/coppice/internal/wire/lineage"
	"github.com/coppice/coppice/internal/wire/stored"
)

const (
	// messageBytes is where a message closes, at the end of a record. It is small enough not to hold up the receipts
	// that share its server. Only past splitBytes does it close within a record.
	messageBytes = 128 << 10
	splitBytes   = 192 << 10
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

// composer makes a world's next message or, if that ends within a record, as many as finish the record.
// So no record is decoded twice.
type composer struct {
	head *stored.Head
	// send is lent each message, with the position after it.
	send func(*nats.Msg, position) error

	maker rows.Maker
	body  []byte
	at    position
}

var bodies = sync.Pool{New: func() any { return new([]byte) }}

// compose sends rows of some records, from a position on.
func compose(head *stored.Head, from position, records iter.Seq2[*stored.Record, error], send func(*nats.Msg, position) error) error {
	body := bodies.Get().(*[]byte)
	c := composer{head: head, send: send, maker: rows.Maker{World: head.World, Lends: true}, body: (*body)[:0], at: from}
	defer func() {
		*body = c.body
		bodies.Put(body)
	}()
	for record, err := range records {
		if err != nil {
			return logFault{err}
		}
		wasSplit, err := c.addRecord(record)
		if err != nil {
			return err
		}
		if wasSplit || len(c.body) >= messageBytes {
			break
		}
	}
	return c.flush()
}

func (c *composer) addRecord(record *stored.Record) (wasSplit bool, err error) {
	end := record.Seq + uint64(len(record.Events))
	for seq := max(c.at.seq+1, record.Seq); seq < end; seq++ {
		for _, row := range c.maker.Rows(record, seq) {
			if row.Part < c.at.part {
				continue
			}
			if len(c.body) >= splitBytes {
				wasSplit = true
				if err := c.flush(); err != nil {
					return true, err
				}
			}
			c.addRow(row, record.Time)
		}
		c.at.seq = seq
		c.at.part = 0
	}
	return wasSplit, nil
}

func (c *composer) addRow(row *events.Row, time int64) {
	floor := c.at.last.Floor
	row.Epoch = max(row.Epoch, floor)
	before := len(c.body)
	c.body = rows.AppendLine(c.body, row)
	if len(c.body)-before > maxLineBytes {
		row.Detail = rows.Omitted
		c.body = rows.AppendLine(c.body[:before], row)
	}
	c.at.part = row.Part + 1
	c.at.last = lineage.Place{Seq: row.Seq, Epoch: row.Epoch, Time: time, Floor: floor}
}

func (c *composer) flush() error {
	to := c.at
	to.last.Marks = lineage.Through(c.head.Restores, to.last.Seq)
	header := nats.Header{
		"Content-Type": {"application/jsonl"},
		positionHeader: {fmt.Sprintf(positionFormat, to.seq, to.part, to.last.Time)},
		lineageHeader:  {to.last.Token()},
	}
	msg := &nats.Msg{Subject: SubjectPrefix + c.head.World, Header: header, Data: c.body}
	c.body = c.body[:0]
	return c.send(msg, to)
}
