package verbs

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/rollback"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/server/sequencer"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// entryBytes is how much protobuf each list of an answer gets, so that its JSON fits a message too.
const entryBytes = 80 << 10

func (c *call) rollback(request *events.RollbackRequest) (*events.Rollback, error) {
	if err := checkRollbackRequest(request); err != nil {
		return nil, err
	}
	var through uint64
	if _, err := fmt.Sscanf(request.Plan, "%d-", &through); request.Plan != "" && (err != nil || through == 0) {
		return nil, events.Errorf(events.Invalid, "plan: %.80q is not that of a preview", request.Plan)
	}
	w, err := c.World(c.world, through)
	if err != nil {
		return nil, err
	}
	answer, filter := &events.Rollback{Through: w.Seq}, request.Filter
	if request.Undo != "" {
		if answer.Undoes, filter, err = c.toUndo(request.Undo, w); err != nil {
			return nil, err
		}
	}
	preview, err := c.preview(filter, w, request.Force)
	if err == nil {
		err = describePreview(answer, preview, w)
	}
	switch {
	case err != nil || request.Plan == "":
		return answer, err
	case request.Plan != answer.Plan:
		return nil, events.Errorf(events.Invalid, "plan: it was previewed with another filter or force; preview again, and apply that")
	case len(preview.Changes) == 0:
		return nil, events.Errorf(events.NotFound, "the plan changes nothing; widen the filter, or force it past its conflicts")
	}
	answer.Id = ulid.MustParseStrict(request.Id).String()
	answer.Receipt, err = c.applyRollback(request, answer.Undoes, &preview.Plan)
	return answer, err
}

func checkRollbackRequest(r *events.RollbackRequest) error {
	if err := r.Filter.Check(); err != nil {
		return err
	}
	switch narrowed := r.Filter.GetOnly().SizeVT() > 0 || r.Filter.GetSince() != nil; {
	case r.Undo != "" && r.Filter.SizeVT() > 0:
		return events.Errorf(events.Invalid, "an undo reverses a whole rollback, and takes no filter")
	case r.Undo == "" && !narrowed:
		return events.Errorf(events.Invalid, "a rollback needs a filter that says whose or which events, or since when; to undo everything, rewind the world")
	}
	for _, kind := range r.Filter.GetOnly().GetTypes() {
		if !kinds.Named(kind).Undoable {
			return events.Errorf(events.Invalid, "filter.only.types: a rollback can't undo %s, only what play did to instances, actors and engine state", kind)
		}
	}
	if r.Plan == "" {
		return nil
	}
	if _, err := ulid.ParseStrict(r.Id); err != nil {
		return events.Errorf(events.Invalid, "id: %.40q is not a ULID; a rollback that is applied needs a new one", r.Id)
	}
	return cmp.Or(events.CheckName("operator", r.Operator), events.CheckName("reason", r.Reason))
}

// toUndo finds a rollback, and returns the filter that picks its events. "last"
// is the latest that is no undo, and hasn't been undone.
func (c *call) toUndo(id string, w *world.World) (string, *events.Filter, error) {
	search, err := c.search(&events.Filter{Only: &events.Selection{Types: []string{"rolled_back"}}}, w)
	if err != nil {
		return "", nil, err
	}
	search.NewestFirst = true
	wanted, _ := ulid.ParseStrict(id)
	var undone []string
	for hit, err := range c.index.Hits(search) {
		if err != nil {
			return "", nil, err
		}
		found := stamped(hit.Fact, hit.Seq, hit.Record)
		undoes, stands := found.GetRolledBack().Undoes, !slices.Contains(undone, found.BatchId)
		if found.BatchId == wanted.String() || id == "last" && undoes == "" && stands {
			return found.BatchId, &events.Filter{Only: &events.Selection{BatchIds: []string{found.BatchId}}, Since: found.Time, Until: found.Time}, nil
		}
		if stands {
			undone = append(undone, undoes)
		}
	}
	return "", nil, events.Errorf(events.NotFound, "undo: world %s has no such rollback to reverse; `coppice log --type rolled_back` lists them", c.world)
}

// preview replays the log from the first event that a filter picks, up to a frozen world's seq.
func (c *call) preview(filter *events.Filter, w *world.World, force bool) (*rollback.Preview, error) {
	search, err := c.search(filter, w)
	if err != nil {
		return nil, err
	}
	last := search.Through
	first, err := firstHit(c.index, search)
	if err != nil || first == 0 {
		return new(rollback.Preview), err
	}
	// The replay makes a state of its own, and its trace holds about as much again.
	if err := c.reserve(2 * w.Footprint()); err != nil {
		return nil, err
	}
	defer c.release()
	rebuilt, err := c.history.Rebuild(c.world, first-1)
	if err != nil {
		return nil, err
	}
	trace := rollback.NewTrace(rebuilt.World, c.history.Of(c.world), search.Matcher, last)
	for record, err := range c.store.Records(c.world, first, w.Seq) {
		if err = cmp.Or(err, c.ctx.Err()); err != nil {
			return nil, err
		}
		for _, fact := range record.Events[trace.Seq()+1-record.Seq : min(uint64(len(record.Events)), w.Seq+1-record.Seq)] {
			if err := trace.Follow(record, fact); err != nil {
				return nil, err
			}
		}
	}
	return trace.Plan(force)
}

func firstHit(index *search.Index, search *search.Search) (uint64, error) {
	for hit, err := range index.Hits(search) {
		return hit.Seq, err
	}
	return 0, nil
}

func describePreview(answer *events.Rollback, preview *rollback.Preview, w *world.World) error {
	digest, err := preview.Digest()
	if err != nil {
		return err
	}
	answer.Plan, answer.Events = fmt.Sprintf("%d-%x", w.Seq, digest), preview.Events
	answer.ChangeCount, answer.ConflictCount = uint64(len(preview.Changes)), uint64(len(preview.Conflicts))
	for i, size := 0, 0; i < len(preview.Changes) && size < entryBytes; i++ {
		entry, err := records.Describe(w, &preview.Changes[i])
		if err != nil {
			return err
		}
		answer.Changes, size = append(answer.Changes, entry), size+entry.SizeVT()
	}
	for i, size := 0, 0; i < len(preview.Conflicts) && size < entryBytes; i++ {
		conflict := &preview.Conflicts[i]
		entry, err := records.Describe(w, &conflict.Change)
		if err != nil {
			return err
		}
		entry.Seq, entry.Player, entry.Type = conflict.Seq, conflict.Player, conflict.Type
		answer.Conflicts, size = append(answer.Conflicts, entry), size+entry.SizeVT()
	}
	return nil
}

// applyRollback commits the whole plan in one transaction.
func (c *call) applyRollback(request *events.RollbackRequest, undoes string, plan *undo.Plan) (*events.Receipt, error) {
	opening := &events.RolledBack{Operator: request.Operator, Reason: request.Reason, Filter: request.Filter, Undoes: undoes, Forced: request.Force}
	digest := sha256.Sum256([]byte(request.Plan))
	return c.submit(c.ctx, "rollback", &sequencer.Write{
		World: c.world, ID: ulid.MustParseStrict(request.Id), Digest: digest[:digestBytes], Rollback: plan,
		Batch: &events.Batch{Shard: request.Operator, Events: []*events.Event{{Body: &events.Event_RolledBack{RolledBack: opening}}}},
	})
}
