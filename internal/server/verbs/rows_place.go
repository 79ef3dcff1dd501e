package verbs

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/query/rows"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/lineage"
	"github.com/coppice/coppice/internal/wire/stored"
)

// placeOf returns where a reader of rows goes on. After a restore that may be before the request's after.
func (c *call) placeOf(request *events.RowsRequest, head *stored.Head) (lineage.Place, error) {
	place, err := lineage.Parse(request.Lineage, request.After)
	if err != nil {
		return place, events.Errorf(events.Invalid, "lineage: %.80q is not that of an answer; "+
			"send the one that came with after, or start from 0 without any", request.Lineage)
	}
	if request.Lineage != "" {
		place, err = place.In(head, c.store.TimeAt)
	}
	switch {
	case err != nil:
		return place, err
	case place.Seq > head.Seq:
		return place, events.Errorf(events.Invalid, "after: %d is past world %s's last seq, %d; "+
			"if the data was restored, export it again", place.Seq, c.world, head.Seq)
	case place.Seq != 0 && place.Seq < head.Base:
		return place, events.Errorf(events.TooOld, "after: world %s keeps its history from seq %d on, "+
			"so rows after %d would have a gap; start from 0", c.world, head.Base, place.Seq)
	}
	return place, nil
}

// lineageAt returns the token of a reader that has gone on from a place to a seq.
func (c *call) lineageAt(seq uint64, from lineage.Place, head *stored.Head) (string, error) {
	to := lineage.Place{Seq: seq, Epoch: from.Epoch, Floor: from.Floor, Marks: lineage.Through(head.Restores, seq)}
	if seq <= head.Base {
		return to.Token(), nil
	}
	row, err := c.firstRowAt(seq, from)
	if err != nil {
		return "", err
	}
	to.Epoch = row.Epoch
	to.Time = row.Time.AsTime().UnixMicro()
	return to.Token(), nil
}

// firstRowAt returns the first row of a committed event, as the reader at a place gets it.
func (c *call) firstRowAt(seq uint64, reader lineage.Place) (*events.Row, error) {
	maker := rows.Maker{World: c.world}
	for record, err := range c.store.Records(c.world, seq, seq) {
		if err != nil {
			return nil, err
		}
		for _, row := range maker.Rows(record, seq) {
			row.Epoch = max(row.Epoch, reader.Floor)
			return row, nil
		}
	}
	return nil, fmt.Errorf("world %s has no row at seq %d", c.world, seq)
}

// breakRow voids a reader's rows after a place where no mark does, and where its filter picks no row that would.
func breakRow(place lineage.Place, head *stored.Head) *events.Row {
	return &events.Row{
		World: head.World,
		Seq:   place.Seq + 1,
		Epoch: place.Floor,
		Time:  timestamppb.New(time.UnixMicro(head.Time)),
		Type:  kinds.WorldRestored.Name,
	}
}
