package records

import (
	"cmp"
	"maps"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
)

// restorer is how a repair treats one kind of record.
type restorer interface {
	holding(w *world.World, site undo.Site) undo.Holding
	// content returns what a record says, without its history, or nil if there is none.
	content(h *undo.Holding) proto.Message
	standing(h, other *undo.Holding) events.Standing_Value
	// restore logs the facts that give a change's site its target. They are ordinary ones, so that every watcher follows.
	restore(r *Rollback, change *undo.Change) error
}

// restorers holds those of all kinds.
var restorers = func() map[undo.Kind]restorer {
	all := map[undo.Kind]restorer{}
	for _, k := range levelKinds {
		maps.Copy(all, k.restorers())
	}
	for _, k := range worldKinds {
		maps.Copy(all, k.restorers())
	}
	return all
}()

// HoldingAt returns what a site holds.
func HoldingAt(w *world.World, site undo.Site) undo.Holding {
	return restorers[site.Kind].holding(w, site)
}

// Content returns what a holding's record says, without its history, or nil if there is none.
func Content(h *undo.Holding) proto.Message { return restorers[h.Kind].content(h) }

// Same reports whether two holdings of one thing would look alike in a state.
func Same(a, b *undo.Holding) bool { return proto.Equal(Content(a), Content(b)) }

// Standing sums a holding up. other is another holding of the same thing.
func Standing(h, other *undo.Holding) events.Standing_Value {
	return restorers[h.Kind].standing(h, other)
}

// Rollback is a repair that is being decided.
type Rollback struct {
	World   *world.World
	Designs *design.Library
	// Log folds a fact into World, and Warn gives an issue.
	Log  func(fact *events.Event) error
	Warn func(code, format string, args ...any)
	// ExpiresAt returns when something goes that is renewed now, or nil if it doesn't.
	ExpiresAt func(after float64) *float64
	// KeepsExpiry is set for an undo, which gives each thing the very time that it had (X8).
	KeepsExpiry bool
}

// Restore logs the facts that carry out some changes. The plan has seen to it that they fit together, so all that
// is left is their order:
//
//  1. What goes, goes, from the inside out. That frees names and keys, and no record ends unannounced with its actor.
//  2. Actors move, and take along what they hold. A designed area or trigger that is to be removed goes first.
//  3. What is to stand is made, from the outside in.
func (r *Rollback) Restore(changes []undo.Change) error {
	if err := removeInstances(r, changes); err != nil {
		return err
	}
	changes = parentsFirst(changes)
	err := r.restoreKinds(changes, isEnd, undo.Area, undo.Trigger, undo.Component, undo.Actor)
	if err != nil {
		return err
	}
	changes, err = r.leaveBehind(changes)
	if err != nil {
		return err
	}
	changes, moves, err := r.relocate(changes)
	if err != nil {
		return err
	}
	isRest := func(c *undo.Change) bool { return !isEnd(c) }
	err = r.restoreKinds(changes, isRest, undo.Actor, undo.Component, undo.Area, undo.Trigger, undo.Instance)
	if err != nil {
		return err
	}
	if err := r.restoreValues(changes); err != nil {
		return err
	}
	if err := announceLists(r, changes); err != nil {
		return err
	}
	return r.announceMoves(moves, changes)
}

// isEnd reports whether a change only takes a record away.
func isEnd(c *undo.Change) bool { return !c.Target.HasRecord() && c.Target.Site == c.Now.Site }

func (r *Rollback) restoreKinds(changes []undo.Change, takes func(*undo.Change) bool, kinds ...undo.Kind) error {
	for _, kind := range kinds {
		for i := range changes {
			if changes[i].Now.Kind != kind || !takes(&changes[i]) {
				continue
			}
			if err := restorers[kind].restore(r, &changes[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

// restoreValues has the game records that shrink come first, to make room for those that grow.
func (r *Rollback) restoreValues(changes []undo.Change) error {
	shrinks := func(c *undo.Change) bool { return c.Target.GameRecord.SizeVT() < c.Now.GameRecord.SizeVT() }
	if err := r.restoreKinds(changes, shrinks, undo.GameRecord); err != nil {
		return err
	}
	others := func(c *undo.Change) bool { return !shrinks(c) }
	return r.restoreKinds(changes, others, undo.GameRecord, undo.Parameter, undo.Player)
}

func (r *Rollback) log(level string, facts ...*events.Event) error {
	for _, fact := range facts {
		fact.Level = cmp.Or(fact.Level, level)
		if err := r.Log(fact); err != nil {
			return err
		}
	}
	return nil
}
