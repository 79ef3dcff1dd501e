package verbs

import (
	"cmp"
	"slices"

	"github.com/oklog/ulid/v2"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/planner"
	"github.com/coppice/coppice/internal/query/rollback"
	"github.com/coppice/coppice/internal/query/search"
	"github.com/coppice/coppice/internal/wire/kinds"
)

func (c *call) rollback(request *events.RollbackRequest) (*events.Rollback, error) {
	if err := CheckRollback(request); err != nil {
		return nil, err
	}
	return c.repair("rollback", request, func(w *world.World, opening *events.RolledBack) (_ *planner.Preview, err error) {
		filter := request.Filter
		opening.Filter = filter
		if request.Undo != "" {
			if opening.Undoes, filter, err = c.toUndo(request.Undo, w); err != nil {
				return nil, err
			}
		}
		preview, err := c.previewRollback(filter, w, request.Force)
		if err != nil {
			return nil, err
		}
		warnings, err := c.filterWarnings(request.Filter, w)
		preview.Warnings = append(warnings, preview.Warnings...)
		return preview, err
	})
}

// CheckRollback refuses a request that is malformed, or whose filter would take nearly all of a world.
func CheckRollback(r *events.RollbackRequest) error {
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
			return events.Errorf(events.Invalid, "filter.only.types: a rollback can't undo %s, only what play did to "+
				"records; revert puts a place back whatever changed it", kind)
		}
	}
	return nil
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
		if hit.Fact.GetRolledBack().Continued {
			continue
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

// previewRollback replays the log from the first event that a filter picks, up to a frozen world's seq.
func (c *call) previewRollback(filter *events.Filter, w *world.World, force bool) (*planner.Preview, error) {
	search, err := c.search(filter, w)
	if err != nil {
		return nil, err
	}
	picking := rollback.Picking{Matcher: search.Matcher, Last: search.Through}
	picking.ByPlayer = len(filter.GetOnly().GetPlayers()) > 0 || filter.GetOnly().GetNoPlayer()
	first, err := firstHit(c.index, search)
	if err != nil || first.Seq == 0 {
		return new(planner.Preview), err
	}
	picking.First = first.Seq
	if picking.Revisited, err = c.revisited(w, first.Seq); err != nil {
		return nil, err
	}
	// The replay makes a state of its own, and the plan's indexes take about as much again.
	state := 2 * w.Footprint()
	held, err := c.reserveAtLeast(state, 0)
	if err != nil {
		return nil, err
	}
	// What comes before the first event in its batch may be part of the same deed.
	rebuilt, err := c.history.Rebuild(c.world, max(first.Record.Seq-1, c.store.Head(c.world).GetBase()))
	if err != nil {
		return nil, err
	}
	trace := rollback.NewTrace(rebuilt.World, c.history.Of(c.world), picking)
	for record, err := range c.store.Records(c.world, rebuilt.World.Seq+1, w.Seq) {
		if err = cmp.Or(err, c.ctx.Err()); err == nil {
			err = trace.Follow(record, w.Seq)
		}
		if err == nil {
			held, err = c.reserveAtLeast(state+trace.Footprint(), held)
		}
		if err != nil {
			return nil, err
		}
	}
	preview, err := trace.Plan(force)
	return preview, cmp.Or(err, search.Matcher.Err())
}

// firstHit returns the zero Hit if there is none.
func firstHit(index *search.Index, s *search.Search) (search.Hit, error) {
	for hit, err := range index.Hits(s) {
		return hit, err
	}
	return search.Hit{}, nil
}

// revisited lists the seqs, from one on, that a load or a rewind has gone back to.
func (c *call) revisited(w *world.World, from uint64) (seqs []uint64, err error) {
	types := []string{kinds.SlotLoaded.Name, kinds.WorldRewound.Name}
	search, err := c.search(&events.Filter{Only: &events.Selection{Types: types}}, w)
	if err != nil {
		return nil, err
	}
	search.From = from
	for hit, err := range c.index.Hits(search) {
		if err != nil {
			return nil, err
		}
		seqs = append(seqs, kinds.EarlierSeq(hit.Fact))
	}
	return seqs, nil
}
