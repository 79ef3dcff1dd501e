package feed

import (
	"fmt"

	"github.com/nats-io/nats.go"

	"github.com/coppice/coppice/internal/query/rows"
	"github.com/coppice/coppice/internal/storage/store"
)

const (
	// messageBytes is where a message closes. It is small enough not to hold up the receipts that share its server.
	messageBytes = 128 << 10
	maxLineBytes = 800 << 10

	// positionHeader says where a message ends, so that the stream itself tells a relay where to go on.
	positionHeader = "Coppice-Position"
	positionFormat = "%d %d %d"
)

// position lies between two rows: after all those of seq, and part more.
type position struct {
	seq  uint64
	part uint32
	// time is that of the last row before it. A log that was restored and has grown again has another.
	time int64
}

func positionOf(header nats.Header) (p position, ok bool) {
	_, err := fmt.Sscanf(header.Get(positionHeader), positionFormat, &p.seq, &p.part, &p.time)
	return p, err == nil
}

// lastSeq is that of the last row before p.
func (p position) lastSeq() uint64 { return p.seq + uint64(min(p.part, 1)) }

// nextMessage returns the rows that follow a position, up to seq through, and the position after them.
func nextMessage(log *store.Store, world string, from position, through uint64) (*nats.Msg, position, error) {
	body, to, err := nextLines(log, world, from, through)
	header := nats.Header{"Content-Type": {"application/jsonl"}, positionHeader: {fmt.Sprintf(positionFormat, to.seq, to.part, to.time)}}
	return &nats.Msg{Subject: SubjectPrefix + world, Header: header, Data: body}, to, err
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
				before := len(body)
				if body = rows.AppendLine(body, row); len(body)-before > maxLineBytes {
					row.Detail = rows.Omitted
					body = rows.AppendLine(body[:before], row)
				}
				at.part, at.time = row.Part+1, record.Time
			}
			at.seq, at.part = seq, 0
		}
	}
	return body, at, nil
}
