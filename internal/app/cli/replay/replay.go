// Package replay plays a stretch of one world's history into another, as its shards
// sent it. The other world decides anew under its own rules, so what the service
// derived (regrowth, resets, firings and their saves) is left out.
package replay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/client"
	"github.com/coppice/coppice/internal/client/mirror"
)

// ownShard writes the events that no shard of the source can be named for.
const ownShard = "coppice-replay"

// batchRoom is what a batch has for events, besides its own fields.
const batchRoom = events.MaxBatchBytes - 2*events.MaxNameBytes

// Stretch is the events of Source after From, up to and including Until.
type Stretch struct {
	Source      string
	From, Until uint64
	// Target must exist.
	Target string
	// Pace, if set, is called before each batch with its logged time since the first, and may wait.
	Pace func(ctx context.Context, elapsed time.Duration) error
	// Advance, if set, is told how many more of the source's events are done.
	Advance func(n int)
}

// Report says what came of a replay.
type Report struct {
	// Played counts the events sent, and Derived those that are left for the target to conclude.
	Played  int `json:"played"`
	Derived int `json:"derived"`
	// Through is the source's last seq that is done, and Seq the target's after the last receipt.
	Through uint64 `json:"through,string"`
	Seq     uint64 `json:"seq,string"`
	// Lost is what could not be carried over, and Issues what the target answered.
	Lost   []Remark `json:"lost"`
	Issues []Remark `json:"issues"`
	// Differing names where the worlds end in different states, if they began under the same rules and design.
	Differing []string `json:"differing,omitempty"`
}

// Remark counts the events that share one fate.
type Remark struct {
	What     string `json:"what"`
	Count    int    `json:"count"`
	FirstSeq uint64 `json:"first_seq,string"`
	// Message is that of an issue's first event.
	Message string `json:"message,omitempty"`
}

func note(list *[]Remark, what, message string, seq uint64) {
	if i := slices.IndexFunc(*list, func(r Remark) bool { return r.What == what }); i >= 0 {
		(*list)[i].Count++
	} else {
		*list = append(*list, Remark{what, 1, seq, message})
	}
}

type player struct {
	Stretch
	Report
	translator
	client  *client.Client
	service *mirror.Mirror
	epoch   uint64
	// alike is set if the worlds began under the same rules and design.
	alike bool
	// began is the logged time of the first batch.
	began time.Time
	// The batch being gathered, its size, and the source's seq of each of its events.
	pending *events.Batch
	size    int
	seqs    []uint64
	// taken is the source's last seq that is done or pending.
	taken uint64
	// causedEarlier is the source's last seq that is a result of the event before the stretch.
	causedEarlier uint64
}

// Play returns once every event has its receipt. After an error, the report says how far it got.
func Play(ctx context.Context, c *client.Client, s Stretch) (Report, error) {
	p := &player{Stretch: s, client: c, service: mirror.New(ctx, c), pending: new(events.Batch), taken: s.From}
	p.Report = Report{Through: s.From, Lost: []Remark{}, Issues: []Remark{}}
	err := p.seat(ctx)
	for err == nil && p.taken < s.Until {
		err = p.playPage(ctx)
	}
	if err == nil {
		err = p.flush(ctx)
	}
	if err == nil && p.alike {
		err = p.compareEnds(ctx)
	}
	return p.Report, err
}

func (p *player) seat(ctx context.Context) error {
	source, errSource := p.service.StateAt(ctx, p.Source, p.From)
	target, err := p.service.StateAt(ctx, p.Target, 0)
	if err = cmp.Or(errSource, err); err != nil {
		return err
	}
	p.epoch, p.Seq = target.Epoch, target.Seq
	p.alike = isSetUpAlike(source, target)
	p.translator = newTranslator(p.service.Designs(), source)
	p.causedEarlier, err = afterResults(ctx, p.client, p.service, p.Source, p.From)
	if err != nil {
		return err
	}
	for _, event := range seating(source, target) {
		shard := event.Shard
		event.Shard = ""
		if err := p.add(ctx, shard, p.From, event); err != nil {
			return err
		}
	}
	err = p.flush(ctx)
	p.Played = 0 // These were not of the stretch.
	return err
}

func (p *player) playPage(ctx context.Context) error {
	page, err := p.client.Read(ctx, p.Source, &events.ReadRequest{After: p.taken})
	if err != nil {
		return err
	}
	if len(page.Events) == 0 {
		return fmt.Errorf("world %s ends at seq %d, before %d", p.Source, page.Seq, p.Until)
	}
	for _, fact := range page.Events[:min(uint64(len(page.Events)), p.Until-p.taken)] {
		if err := p.take(ctx, fact); err != nil {
			return err
		}
		if p.taken = fact.Seq; p.Advance != nil {
			p.Advance(1)
		}
	}
	return nil
}

func (p *player) take(ctx context.Context, fact *events.Event) error {
	// A batch stays whole, since what follows a clock event within it came before the decisions.
	if (fact.BatchId != p.batch || isServicesReading(fact)) && (p.pending.Settle || p.Pace != nil) {
		if err := p.flush(ctx); err != nil {
			return err
		}
	}
	event, lost, err := p.translate(fact)
	switch {
	case err != nil:
		return err
	case lost != "":
		note(&p.Lost, lost, "", fact.Seq)
	case event != nil:
		if err := p.pace(ctx, fact.Time.AsTime()); err != nil {
			return err
		}
		// A block may have been lifted by another shard's event.
		return p.add(ctx, cmp.Or(fact.GetSaveUnblocked().GetShard(), fact.Shard, ownShard), fact.Seq, event)
	case fact.Seq <= p.causedEarlier:
		note(&p.Lost, anEarlyCause, "", fact.Seq)
	case !p.rollback:
		p.Derived++
	}
	return nil
}

func (p *player) pace(ctx context.Context, logged time.Time) error {
	if p.Pace == nil || len(p.seqs) > 0 {
		return nil
	}
	if p.began.IsZero() {
		p.began = logged
	}
	return p.Pace(ctx, logged.Sub(p.began))
}

func (p *player) add(ctx context.Context, shard string, seq uint64, event *events.Event) error {
	const framing = 4
	size, list := event.SizeVT()+framing, p.pending.Events
	if len(list) > 0 && (shard != p.pending.Shard || event.Verb() != list[0].Verb() || len(list) == events.MaxBatchEvents || p.size+size > batchRoom) {
		if err := p.flush(ctx); err != nil {
			return err
		}
	}
	p.pending.Shard, p.pending.Events, p.pending.Settle = shard, append(p.pending.Events, event), p.pending.Settle || event.IsClockEvent()
	p.size, p.seqs = p.size+size, append(p.seqs, seq)
	return nil
}

func (p *player) flush(ctx context.Context) error {
	if len(p.seqs) > 0 {
		p.pending.Epoch = new(p.epoch)
		receipt, err := p.client.Write(ctx, p.Target, p.pending)
		if err != nil {
			return fmt.Errorf("seqs %d to %d: %w", p.seqs[0], p.seqs[len(p.seqs)-1], err)
		}
		for _, issue := range receipt.Issues {
			for _, index := range issue.Indexes {
				// The target has lifted such a block by itself, when its shard left.
				if issue.Code != events.BlockNotFound && int(index) < len(p.seqs) {
					note(&p.Issues, issue.Code, issue.Message, p.seqs[index])
				}
			}
		}
		p.Played, p.Seq, p.epoch = p.Played+len(p.seqs), receipt.Seq, receipt.Epoch
	}
	p.Through, p.pending, p.size, p.seqs = p.taken, new(events.Batch), 0, nil
	return nil
}
