package verbs

import (
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/search"
)

// maxMarkable bounds the events of one tally that a rollback may have undone. Their seqs are held until its end.
const maxMarkable = 100_000

func (c *call) tally(search *search.Search, w *world.World) (*events.Tally, error) {
	type heading struct{ player, kind string }
	tally := new(events.Tally)
	rows := map[heading]*events.TallyRow{}
	markable := map[uint64]*events.TallyRow{}
	budget := c.budget
	for hit, err := range c.index.Hits(search) {
		if err != nil {
			return nil, err
		}
		if isContinuation(hit.Fact) {
			continue
		}
		h := heading{hit.Fact.Player, hit.Fact.Type()}
		row := rows[h]
		if row == nil {
			row = &events.TallyRow{Player: h.player, Type: h.kind}
			rows[h] = row
			tally.Rows = append(tally.Rows, row)
		}
		countIn(row, hit)
		tally.Events++
		if row.Events == 1 {
			budget -= row.SizeVT() + 24 // Its counts grow.
		}
		if hit.Seq < w.LastRollback {
			markable[hit.Seq] = row
		}
		if budget <= 0 || len(markable) == maxMarkable {
			break
		}
	}
	marks, err := c.past(w).Undone(slices.Sorted(maps.Keys(markable)))
	for seq, by := range marks {
		if by.Partly {
			markable[seq].PartlyUndone++
		} else {
			markable[seq].Undone++
		}
	}
	return tally, err
}

func countIn(row *events.TallyRow, hit search.Hit) {
	at := timestamppb.New(time.UnixMicro(hit.Record.Time))
	if row.Events == 0 || hit.Seq < row.FirstSeq {
		row.FirstSeq = hit.Seq
		row.FirstTime = at
	}
	if hit.Seq > row.LastSeq {
		row.LastSeq = hit.Seq
		row.LastTime = at
	}
	row.Events++
}
