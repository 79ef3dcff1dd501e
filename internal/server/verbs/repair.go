package verbs

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/planner"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// A rollback and a revert differ in how they find their plan. Both first answer with a preview, whose token names the
// seq that it was made at. To apply it, the service makes the same plan again at that seq, and so holds none meanwhile.

// entryBytes is how much protobuf each list of an answer gets, so that its JSON fits a message too.
const entryBytes = 80 << 10

// repairRequest is what the requests of both have.
type repairRequest interface {
	GetForce() bool
	GetPlan() string
	GetId() string
	GetOperator() string
	GetReason() string
}

// planning makes a preview on a frozen world, and fills in what the log is to say of it.
type planning func(w *world.World, opening *events.RolledBack) (*planner.Preview, error)

// repair previews, or applies the plan that the request names.
func (c *call) repair(verb string, request repairRequest, plan planning) (*events.Rollback, error) {
	through, err := checkApplying(request)
	if err != nil {
		return nil, err
	}
	w, err := c.World(c.world, through)
	if err != nil {
		return nil, err
	}
	opening := &events.RolledBack{Operator: request.GetOperator(), Reason: request.GetReason(), Forced: request.GetForce()}
	preview, err := plan(w, opening)
	if err != nil {
		return nil, err
	}
	answer, err := describePreview(preview, w.Seq)
	if err != nil {
		return nil, err
	}
	answer.Undoes = opening.Undoes
	switch {
	case request.GetPlan() == "":
		return answer, nil
	case request.GetPlan() != answer.Plan:
		return nil, events.Errorf(events.Invalid,
			"plan: it was previewed with another filter or force; preview again, and apply that")
	case len(preview.Changes) == 0:
		return nil, events.Errorf(events.NotFound, "the plan changes nothing; widen the filter, or force it past its conflicts")
	}
	answer.Receipt, err = c.applyRepair(verb, request, opening, preview)
	if undo.Applied(answer) > 0 {
		answer.Id = ulid.MustParseStrict(request.GetId()).String()
	}
	return answer, err
}

// checkApplying returns the seq that a request's plan was made at, or 0 if it asks for a preview.
func checkApplying(r repairRequest) (through uint64, err error) {
	if r.GetPlan() == "" {
		return 0, nil
	}
	if _, err := ulid.ParseStrict(r.GetId()); err != nil {
		return 0, events.Errorf(events.Invalid, "id: %.40q is not a ULID; a repair that is applied needs a new one", r.GetId())
	}
	if err := cmp.Or(events.CheckName("operator", r.GetOperator()), events.CheckName("reason", r.GetReason())); err != nil {
		return 0, err
	}
	if _, err := fmt.Sscanf(r.GetPlan(), "%d-", &through); err != nil || through == 0 {
		return 0, events.Errorf(events.Invalid, "plan: %.80q is not that of a preview", r.GetPlan())
	}
	return through, nil
}

func describePreview(preview *planner.Preview, through uint64) (*events.Rollback, error) {
	digest, err := preview.Digest()
	if err != nil {
		return nil, err
	}
	answer := &events.Rollback{
		Plan: fmt.Sprintf("%d-%x", through, digest), Through: through, Events: preview.Events, Warnings: preview.Warnings,
		ChangeCount: uint64(len(preview.Changes)), ConflictCount: uint64(len(preview.Conflicts)),
	}
	answer.Changes, answer.Conflicts, err = preview.Entries(entryBytes)
	return answer, err
}

// applyRepair commits the whole plan in one transaction.
func (c *call) applyRepair(
	verb string, request repairRequest, opening *events.RolledBack, preview *planner.Preview,
) (*events.Receipt, error) {
	if err := c.stageDesignsOf(preview); err != nil {
		return nil, err
	}
	digest := sha256.Sum256([]byte(request.GetPlan()))
	// A single node applies just what a cluster's followers would decode, so that the two can't differ.
	plan := undo.Decode(preview.Encode())
	return c.submit(c.ctx, verb, &sequencer.Write{
		World: c.world, ID: ulid.MustParseStrict(request.GetId()), Digest: digest[:digestBytes], Rollback: plan,
		Batch: &events.Batch{Shard: opening.Operator, Events: []*events.Event{kinds.RolledBack.New(opening)}},
		User:  c.user,
	})
}

// stageDesignsOf sees to it that this world's store has the designs of the actors that return.
// Those of another world may be in another partition.
func (c *call) stageDesignsOf(preview *planner.Preview) error {
	for _, moved := range preview.Designs {
		if _, err := c.stageDesign(moved); err != nil {
			return err
		}
	}
	hashes := map[string]bool{}
	for i := range preview.Changes {
		if actor := preview.Changes[i].Target.Actor; actor != nil && actor.State.Design != "" {
			hashes[actor.State.Design] = true
		}
	}
	return c.requireStaged(store.DesignBlob, slices.Sorted(maps.Keys(hashes))...)
}

// reserveAtLeast has the call hold some bytes, and returns how many it holds. It refuses what could never fit.
func (c *call) reserveAtLeast(size, held int64) (int64, error) {
	if size <= held {
		return held, nil
	}
	if most := c.memory.Limit / 2; size > most && held > 0 {
		return 0, events.Errorf(events.TooLarge, "the repair would take more than the %d MiB that the service has for "+
			"one; make it in several parts, by place or by time, or raise --max-memory", most>>20)
	}
	size += size / 2
	return size, c.reserve(size)
}

// refuseHalfRepair refuses a moment within a repair, for a world to go on from. A repair takes records away and makes
// them anew in many facts, and only after the last of those is the world whole.
func (c *call) refuseHalfRepair(name string, seq uint64) error {
	head := c.store.Head(name)
	if seq <= head.GetBase() || seq >= head.GetSeq() {
		return nil
	}
	var id []byte
	end := seq
	for record, err := range c.store.Records(name, seq, head.Seq) {
		if err != nil {
			return err
		}
		if !record.Rollback || id != nil && !bytes.Equal(id, record.BatchId) {
			break
		}
		id = record.BatchId
		end = record.Seq + uint64(len(record.Events)) - 1
	}
	if end == seq {
		return nil
	}
	return events.Errorf(events.Invalid, "seq %d of world %s is in the middle of a repair; "+
		"give seq %d, at which that ends, or one before its rolled_back", seq, name, end)
}
