package records

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// restorer is how a rollback treats one kind of record.
type restorer interface {
	siteKind() undo.Kind
	// writes lists the records of this kind that a fact writes, for one of the things that it concerns.
	writes(fact *events.Event, touched kinds.Touch) []Write
	holding(w *world.World, site undo.Site) undo.Holding
	// content returns what a record says, without its history, or nil if there is none.
	content(h *undo.Holding) proto.Message
	standing(h, other *undo.Holding) events.Standing_Value
	// describe names the thing in an entry of a preview.
	describe(w *world.World, change *undo.Change, entry *events.RollbackEntry) error
	// restore logs the ordinary facts that carry out a change, so that every watcher follows.
	restore(r *Rollback, change *undo.Change) error
}

// restorers are those of the kinds that have one.
var restorers = func() (list []restorer) {
	add := func(k kind) {
		if r := k.restorer(); r != nil {
			list = append(list, r)
		}
	}
	for _, k := range levelKinds {
		add(k)
	}
	for _, k := range worldKinds {
		add(k)
	}
	return list
}()

func restorerOf(site undo.Site) restorer {
	return restorers[slices.IndexFunc(restorers, func(r restorer) bool { return r.siteKind() == site.Kind })]
}

// Write is a fact's writing of one record. The two sites differ if the fact moves it.
type Write struct{ Before, After undo.Site }

func writeInPlace(site undo.Site) Write { return Write{site, site} }

// Writes lists the records that a fact writes for one of the things that it concerns, as far as a rollback follows them.
func Writes(fact *events.Event, touched kinds.Touch) []Write {
	if kind := kinds.Of(fact); !kind.Undoable && !kind.Erases {
		return nil
	}
	for _, r := range restorers {
		if list := r.writes(fact, touched); list != nil {
			return list
		}
	}
	return nil
}

// HoldingAt returns what a site holds.
func HoldingAt(w *world.World, site undo.Site) undo.Holding { return restorerOf(site).holding(w, site) }

// Content returns what a holding's record says, without its history, or nil if there is none.
func Content(h *undo.Holding) proto.Message { return restorerOf(h.Site).content(h) }

// Same reports whether two holdings of one thing would look alike in a state.
func Same(a, b *undo.Holding) bool { return proto.Equal(Content(a), Content(b)) }

// Standing sums a holding up. other is another holding of the same thing.
func Standing(h, other *undo.Holding) events.Standing_Value {
	return restorerOf(h.Site).standing(h, other)
}

// Describe returns a change as a preview lists it. w is the world that it was planned on.
func Describe(w *world.World, change *undo.Change) (*events.RollbackEntry, error) {
	now, target := &change.Now, &change.Target
	entry := &events.RollbackEntry{Level: now.Level, Now: Standing(now, target), Becomes: Standing(target, now)}
	return entry, restorerOf(now.Site).describe(w, change, entry)
}

// IsOutdated reports whether a thing has been written since a change was planned for it.
func IsOutdated(w *world.World, change *undo.Change) bool {
	planned := &change.Now
	now := HoldingAt(w, planned.Site)
	switch {
	case planned.IsValue():
		return !Same(&now, planned)
	case planned.IsAdded() && planned.Seq() == 0: // It is gone, and comes back beside whatever has its key now.
		return false
	default:
		return now.Seq() != planned.Seq()
	}
}

// Rollback is one that is being decided.
type Rollback struct {
	World   *world.World
	Designs *design.Library
	// Log folds a fact into World, and Warn gives an issue.
	Log  func(fact *events.Event) error
	Warn func(code, format string, args ...any)
	// ExpiresAt returns when something goes that is renewed now, or nil if it doesn't.
	ExpiresAt func(after float64) *float64
}

// Restore logs the facts that carry out some changes.
func (r *Rollback) Restore(changes []undo.Change) error {
	// Instances go before anything returns. That frees their keys, and a spawned actor's end would take them unannounced.
	if err := removeInstances(r, changes); err != nil {
		return err
	}
	changes = slices.Clone(changes)
	slices.SortStableFunc(changes, restoringOrder)
	for i := range changes {
		if err := restorerOf(changes[i].Now.Site).restore(r, &changes[i]); err != nil {
			return err
		}
	}
	if err := r.relocate(changes); err != nil {
		return err
	}
	return detachStrays(r, changes)
}

// restoringOrder has actors stand before their instances do. Values come last, and
// of those the game records that shrink come first, to make room for those that grow.
func restoringOrder(a, b undo.Change) int {
	if !a.Now.IsValue() || !b.Now.IsValue() {
		return cmp.Compare(a.Now.Kind, b.Now.Kind)
	}
	growth := func(c undo.Change) int { return c.Target.GameRecord.SizeVT() - c.Now.GameRecord.SizeVT() }
	return cmp.Compare(growth(a), growth(b))
}

func (r *Rollback) log(level string, facts ...*events.Event) error {
	for _, fact := range facts {
		fact.Level = cmp.Or(fact.Level, level)
		r.renew(fact)
		if err := r.Log(fact); err != nil {
			return err
		}
	}
	return nil
}
