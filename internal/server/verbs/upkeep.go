package verbs

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/query/audit"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/lineage"
	"github.com/coppice/coppice/internal/wire/stored"
)

var upkeepVerbs = []Verb{
	{"backup", "Get a backup of everything, or of one world", OneWorld | NoWorld, typed((*call).backup)},
	{"import", "Make a world from its backup", OneWorld, typed((*call).importWorld)},
	{"restore", "Preview or apply the replacing of a world by its backup", OneWorld, typed((*call).restore)},
	{"trim", "Preview or apply the folding of older history into a base", OneWorld, typed((*call).trim)},
	{"delete", "Preview or apply the deletion of a world", OneWorld, typed((*call).deleteWorld)},
	{"keep", "Keep a manifest that no world needs, forget it, or list those", OneWorld | NoWorld, typed((*call).keep)},
	{"audit", "List what staff have done, in all worlds or in one", OneWorld | NoWorld, typed((*call).audit)},
	{"create", "Have a deleted world take writes again", OneWorld, typed((*call).create)},
}

// upkeep stores a change of what is kept of a world. The audit list gets the fields of the details.
func (c *call) upkeep(verb string, upkeep *stored.Upkeep, details ...codec.Message) (*events.Receipt, error) {
	action := &events.Action{Type: verb, Detail: audit.Detail(details...)}
	receipt, err := c.submit(c.ctx, verb, &sequencer.Write{World: c.world, Upkeep: upkeep, User: c.user, Action: action})
	wake(c.trimmed)
	return receipt, err
}

func (c *call) importWorld(request *events.ImportRequest) (*events.Imported, error) {
	switch {
	case c.store.Head(c.world) != nil:
		return nil, events.Errorf(events.Invalid, "world %s exists, or did; import under another name", c.world)
	case (len(request.Piece) > 0) == (len(request.Pieces) > 0):
		return nil, events.Errorf(events.Invalid, "give a piece, or the hashes of all the pieces")
	case len(request.Pieces) > events.MaxImportBytes/events.MaxBatchBytes:
		return nil, events.Errorf(events.TooLarge, "a world of more than %d bytes can't be imported; trim it, or restore its backup to a folder", events.MaxImportBytes)
	case len(request.Piece) > 0:
		return &events.Imported{Hash: design.HashOf(request.Piece).String()}, c.order.Stage(store.Blob{Kind: store.PageBlob, Data: request.Piece})
	}
	pieces := new(stored.Pieces)
	for _, hash := range request.Pieces {
		pieces.Hashes = append(pieces.Hashes, design.ParseHash(hash).Bytes())
	}
	receipt, err := c.upkeep("import", &stored.Upkeep{Action: &stored.Upkeep_Import{Import: pieces}})
	return &events.Imported{Seq: receipt.GetSeq()}, err
}

func (c *call) deleteWorld(request *events.DeleteRequest) (*events.Deletion, error) {
	head := c.store.Head(c.world)
	if request.Apply && head.GetDeleted() { // It is a repeat.
		return &events.Deletion{World: c.world, Applied: true}, nil
	}
	w, err := c.World(c.world, 0)
	if err != nil {
		return nil, err
	}
	answer := &events.Deletion{
		World: c.world, Events: w.Seq - head.GetBase(), Slots: uint64(len(history.SlotSeqs(w))), Time: timestamppb.New(time.UnixMicro(w.Time)), Applied: request.Apply,
	}
	if request.Apply {
		_, err = c.upkeep("delete", &stored.Upkeep{Action: &stored.Upkeep_Delete{Delete: true}},
			&events.Deletion{Events: answer.Events, Slots: answer.Slots})
	}
	return answer, err
}

func (c *call) create(*events.CreateRequest) (*events.Receipt, error) {
	if c.store.Head(c.world) == nil {
		return nil, events.Errorf(events.NotFound, "there never was a world %q; a new one comes to be with its first event", c.world)
	}
	return c.upkeep("create", &stored.Upkeep{Action: &stored.Upkeep_Create{Create: true}})
}

func (c *call) trim(request *events.TrimRequest) (*events.Trim, error) {
	head, err := c.head()
	if err != nil {
		return nil, err
	}
	horizon := request.Before.AsTime()
	if !request.Before.IsValid() || horizon.After(c.clock.Latest()) {
		return nil, events.Errorf(events.Invalid, "before: give a time in the past; older history goes")
	}
	answer, plan := &events.Trim{World: c.world, Base: head.Base}, &stored.Trimming{Earlier: head.Base, Horizon: horizon.UnixMicro()}
	plan.Restored = lineage.Latest(head).GetEpoch()
	seq, err := c.store.SeqAt(c.world, plan.Horizon)
	if err == nil && c.feed != nil && c.feed.Relayed(c.world) < seq {
		answer.HeldByFeed = true
		seq, plan.Horizon, err = c.lastBatchBefore(c.feed.Relayed(c.world)+1, head)
	}
	if err != nil {
		return nil, err
	}
	if seq <= head.Base {
		if request.Apply {
			wake(c.sweepAsked) // There is no history to free, but there may be designs.
		}
		return answer, nil
	}
	// Batch ids from before the horizon are refused, so one set by a clock that is in doubt could bar every write.
	plan.Horizon = min(plan.Horizon, max(c.clock.Now().UnixMicro(), head.Time))
	then, err := c.stateAt(seq)
	if err != nil {
		return nil, err
	}
	answer.Events, answer.Base, answer.Slots, answer.Applied = seq-head.Base, seq, uint64(len(history.SlotSeqs(then))), request.Apply
	if request.Apply {
		err = c.applyTrim(plan, seq)
	}
	return answer, err
}

// lastBatchBefore returns a seq that ends a batch, and a time, both before the event at seq.
func (c *call) lastBatchBefore(seq uint64, head *stored.Head) (uint64, int64, error) {
	for record, err := range c.store.Records(c.world, max(seq, head.Base+1), head.Seq) {
		if err != nil {
			return 0, 0, err
		}
		seq, err = c.store.SeqAt(c.world, record.Time-1)
		return seq, record.Time - 1, err
	}
	return 0, 0, nil
}

// applyTrim does the long work first, so that the world's writers wait only for the commit.
func (c *call) applyTrim(plan *stored.Trimming, seq uint64) error {
	w, err := c.World(c.world, 0)
	if err != nil {
		return err
	}
	rewinds, err := c.search(&events.Filter{Only: &events.Selection{Types: []string{"world_rewound"}}}, w)
	if err != nil {
		return err
	}
	var rewoundTo []uint64
	rewinds.From, plan.Through = seq+1, w.Seq
	for hit, err := range c.index.Hits(rewinds) {
		if err != nil {
			return err
		} else if to := hit.Fact.GetWorldRewound().ToSeq; to < seq {
			rewoundTo = append(rewoundTo, to)
		}
	}
	if plan.Base, err = c.history.MakeBase(c.world, seq, rewoundTo); err == nil {
		_, err = c.upkeep("trim", &stored.Upkeep{Action: &stored.Upkeep_Trim{Trim: plan}},
			&events.Trim{Events: seq - plan.Earlier, Base: seq},
			&events.TrimRequest{Before: timestamppb.New(time.UnixMicro(plan.Horizon))})
	}
	return err
}
