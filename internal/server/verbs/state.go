package verbs

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// bookmark is what a page token stands for. It holds no secret: any state that it names could be asked for.
type bookmark struct {
	// seq is the world's, and saved that of the slot asked for, or 0.
	seq, saved uint64
	records.Position
}

// maxAskedFor bounds the players, and the actors, that one request names. Each actor is looked for in each level.
const maxAskedFor = 1000

const bookmarkFormat = "%d-%d-%d-%d"

func (c *call) state(request *events.StateRequest) (*events.State, error) {
	_, err := c.head()
	if err != nil {
		return nil, err
	}
	if err := checkStateRequest(request); err != nil {
		return nil, err
	}
	pages := c.pager()
	var at bookmark
	var today *world.World
	if request.Page == "" {
		today, at.saved, err = c.firstPage(request)
	} else {
		today, at, err = c.laterPage(pages, request.Page)
	}
	if err != nil {
		return nil, err
	}
	w, err := c.asLoaded(today, at.saved)
	if err != nil {
		return nil, err
	}
	levels, err := levelsOf(request, w)
	if err != nil {
		return nil, err
	}
	if err := c.reserve(pageBytes); err != nil {
		return nil, err
	}
	listing := records.Listing{
		Levels: levels, WithDesign: request.WithDesign, Actors: request.Actors,
		Players: distinct(request.Players), AllPlayers: request.WithAllPlayers, NoGameRecords: request.WithoutGameRecords,
	}
	page, next, err := records.Show(w, c.history.Designs(), listing, at.Position, c.budget)
	if err != nil {
		return nil, err
	}
	if request.AtTime != nil && request.Page == "" {
		page.TimeInDoubt, err = c.mayCutWrongly(request.AtTime.AsTime(), today.Seq)
		if err != nil {
			return nil, err
		}
	}
	if next != nil {
		c.history.Keep(c.world, today)
		page.Next = pages.token(bookmarkFormat, today.Seq, at.saved, next.Level, next.Entry)
	}
	if request.Level == "" && len(request.Levels) == 0 {
		page.Levels = slices.DeleteFunc(page.Levels, func(l *events.LevelState) bool { return proto.Equal(l, &events.LevelState{Level: l.Level}) })
	}
	return page, nil
}

// asLoaded returns today's world as a load of the slot that was saved at a seq would leave it. For 0, that is today's.
func (c *call) asLoaded(today *world.World, saved uint64) (w *world.World, err error) {
	if saved == 0 {
		return today, nil
	}
	slot := cmp.Or(today.SlotSavedAt(saved), &events.Slot{Seq: saved})
	err = c.rebuilding(func() (err error) {
		w, err = c.history.SlotState(c.world, today, slot)
		return err
	})
	return w, err
}

func checkStateRequest(request *events.StateRequest) error {
	moments := 0
	for _, given := range []bool{request.AtSeq != nil, request.AtTime != nil, request.Slot != ""} {
		if given {
			moments++
		}
	}
	if moments > 1 {
		return events.Errorf(events.Invalid, "give at most one of at_seq, at_time and slot")
	}
	if request.WithAllPlayers && len(request.Players) > 0 {
		return events.Errorf(events.Invalid, "give players or with_all_players, not both")
	}
	if err := cmp.Or(checkAskedFor("players", request.Players), checkAskedFor("actors", request.Actors)); err != nil {
		return err
	}
	return checkLevelNames(slices.DeleteFunc([]string{request.Level, request.Map}, func(name string) bool { return name == "" }), request.Levels)
}

func checkAskedFor(field string, names []string) error {
	if len(names) > maxAskedFor {
		return events.Errorf(events.TooLarge, "%s: %d names are more than %d; ask in several requests", field, len(names), maxAskedFor)
	}
	for _, name := range names {
		if err := events.CheckName(field, name); err != nil {
			return err
		}
	}
	return nil
}

// distinct keeps the first of each name.
func distinct(names []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		repeated := seen[name]
		seen[name] = true
		return repeated
	})
}

func checkLevelNames(lists ...[]string) error {
	for _, level := range slices.Concat(lists...) {
		if err := events.CheckName("level", level); err != nil {
			return err
		}
	}
	return nil
}

// firstPage returns the world at the moment asked for and, for a slot, the seq that it was saved at.
func (c *call) firstPage(request *events.StateRequest) (w *world.World, saved uint64, err error) {
	switch {
	case request.AtSeq != nil:
		w, err = c.stateAt(*request.AtSeq)
	case request.AtTime != nil:
		var seq uint64
		if seq, err = c.store.SeqAt(c.world, request.AtTime.AsTime().UnixMicro()); err == nil && seq == 0 && c.store.Head(c.world).Base > 0 {
			err = store.ErrTrimmed
		} else if err == nil && seq == 0 {
			err = events.Errorf(events.NotFound, "at_time: %s is before world %s began",
				clock.Format(request.AtTime.AsTime()), c.world)
		} else if err == nil {
			w, err = c.stateAt(seq)
		}
	case request.Slot != "":
		if w, err = c.sequencer.Current(c.world); err != nil {
			break
		}
		if saved = w.SlotsOf(request.Memory).At(world.Name(request.Slot)).GetSeq(); saved == 0 {
			err = events.Errorf(events.NotFound, "world %s has no slot %.80q; `coppice slots` lists them", c.world, request.Slot)
		}
	default:
		w, err = c.built(request)
	}
	return w, saved, err
}

func (c *call) stateAt(seq uint64) (*world.World, error) {
	if last := c.store.Head(c.world).GetSeq(); seq < 1 || seq > last {
		return nil, events.Errorf(events.NotFound, "world %s has no seq %d; it runs from 1 to %d", c.world, seq, last)
	}
	if w, ok := c.history.Cached(c.world, seq); ok {
		return w, nil
	}
	var w *world.World
	err := c.rebuilding(func() (err error) {
		w, err = c.history.Of(c.world).StateAt(seq)
		return err
	})
	if errors.Is(err, store.ErrTrimmed) {
		return nil, tooOld(c.world, c.store.Head(c.world).Base)
	}
	return w, err
}

func (c *call) laterPage(pages pager, token string) (*world.World, bookmark, error) {
	var at bookmark
	if err := pages.scan(token, bookmarkFormat, &at.seq, &at.saved, &at.Level, &at.Entry); err != nil {
		return nil, at, err
	}
	if at.saved > at.seq || at.Level < 0 || at.Entry < 0 {
		return nil, at, notANext(token)
	}
	w, err := c.stateAt(at.seq)
	return w, at, err
}

// built returns the present state, once none of the levels asked for owes a build.
func (c *call) built(request *events.StateRequest) (*world.World, error) {
	ctx, cancel := context.WithTimeout(c.ctx, compactorPatience)
	defer cancel()
	for {
		w, err := c.sequencer.Current(c.world)
		if err != nil {
			return nil, err
		}
		levels, err := levelsOf(request, w)
		if err != nil {
			return nil, err
		}
		building := slices.IndexFunc(levels, func(level string) bool { return len(w.Level(level).Builds) > 0 })
		if building < 0 {
			return w, nil
		}
		if !c.store.Await(ctx, c.world, func(head *stored.Head) bool { return head.Seq > w.Seq }) {
			return nil, events.Errorf(events.Building, "the build of %s is not decided yet; ask again, and check that a compactor is running", levels[building])
		}
	}
}

// levelsOf lists the levels that a request asks for, each once.
func levelsOf(request *events.StateRequest, w *world.World) ([]string, error) {
	var levels []string
	listed := map[string]bool{"": true}
	for _, level := range append([]string{request.Level}, request.Levels...) {
		if !listed[level] {
			levels, listed[level] = append(levels, level), true
		}
	}
	onlyPlayers := len(request.Players) > 0 && len(request.Actors) == 0
	if request.Map == "" && (len(levels) > 0 || onlyPlayers) {
		return levels, nil
	}
	for name := range w.Levels.All() {
		level, of := string(name), ""
		if request.Map != "" {
			var err error
			if of, err = w.Manifest.MapOf(level); err != nil {
				return nil, err
			}
		}
		if of == request.Map && !listed[level] {
			levels = append(levels, level)
		}
	}
	return levels, nil
}
