package records

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/base/traits"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

func (i instances) restorer() restorer { return i }

func (instances) siteKind() undo.Kind { return undo.Instance }

func (instances) writes(fact *events.Event, touched kinds.Touch) []Write {
	if writes := kinds.Of(fact).Writes; writes != traits.Writes_instance && writes != traits.Writes_new_instance {
		return nil
	}
	write := writeInPlace(undo.InstanceSite(
		fact.Level,
		world.TableID{Actor: touched.Actor, Component: touched.Component, Mesh: touched.Mesh},
		world.ListOf(touched.Added, touched.Unmatched),
		world.KeyOf(geom.At(touched.At), touched.Nth),
	))
	// An added instance's key is its own place, so a move gives it another.
	if change := fact.GetInstanceChanged(); change.GetAdded() && len(change.To) > 0 {
		write.After.Key = world.KeyOf(geom.At(change.To), change.ToNth)
	}
	return []Write{write}
}

func (instances) holding(w *world.World, site undo.Site) undo.Holding {
	id := site.Table
	table := w.Level(site.Level).Tables.At(id)
	h := undo.Holding{Site: site, Record: table.Records(site.List).At(site.Key)}
	if table != nil && table.InPlay {
		h.InPlay = &events.ComponentAdded{
			Actor: id.Actor, Component: id.Component, Mesh: id.Mesh, CustomCount: uint32(table.Basis.CustomCount),
		}
	}
	return h
}

func (instances) content(h *undo.Holding) proto.Message {
	if h.Seq() == 0 {
		return nil
	}
	looks := h.Record.Detail.Looks()
	state := &events.InstanceState{
		Removed: h.Record.Removed, To: looks.To, Rotation: looks.Rotation, Scale: looks.Scale, Custom: looks.Custom,
		Animation: looks.Animation, Values: h.Record.Details().Values, Uid: h.Record.Details().UID,
	}
	if h.Record.Timed {
		state.RemovedAt = &h.Record.RemovedAt
	}
	if h.IsAdded() {
		state.At = h.Key.At.Slice()
	}
	return state
}

func (instances) standing(h, other *undo.Holding) events.Standing_Value {
	switch {
	case h.Seq() == 0 && (h.IsAdded() || other.IsAdded()):
		return events.Standing_gone
	case h.Seq() == 0:
		return events.Standing_as_designed
	case h.IsAdded():
		return events.Standing_added
	case h.List == world.Unmatched:
		return events.Standing_unmatched
	case h.Record.Removed:
		return events.Standing_removed
	default:
		return events.Standing_changed
	}
}

func (instances) describe(_ *world.World, change *undo.Change, entry *events.RollbackEntry) error {
	now := &change.Now
	entry.Mesh = now.Table.Mesh
	entry.At = now.Key.At.Slice()
	entry.Instance = &events.InstanceKey{
		Actor: now.Table.Actor, Component: now.Table.Component, At: entry.At, Nth: now.Key.Nth, Added: now.IsAdded(),
		Uid: cmp.Or(now.Record.Details().UID, change.Target.Record.Details().UID),
	}
	return nil
}

// removeInstances drops the records that the changes' instances have now, as a reset would.
func removeInstances(r *Rollback, changes []undo.Change) error {
	var draft decision.Draft
	for _, change := range changes {
		now := change.Now
		if now.Kind != undo.Instance || now.Seq() == 0 {
			continue
		}
		table, err := decision.Bind(r.World, r.Designs, now.Level, now.Table)
		if err != nil {
			return err
		}
		draft.Undo(decision.Why{Level: now.Level, Cause: events.Cause_rollback}, table.Change(now.List, now.Key, now.Record))
	}
	return r.log("", slices.Concat(draft.Pages()...)...)
}

// restore makes the earlier record anew. removeInstances has dropped the present one.
func (instances) restore(r *Rollback, change *undo.Change) error {
	target := &change.Target
	if target.Seq() == 0 {
		return nil
	}
	uid := target.Record.Details().UID
	if r.World.Level(target.Level).HasUID(target.Table.Actor, target.Table.Component, uid) {
		r.Warn(events.UIDExists, "an instance with the uid %q has been added again, so the earlier one stays away", uid)
		return nil
	}
	table := r.World.Level(target.Level).Tables.At(target.Table)
	var facts []*events.Event
	if target.InPlay != nil && table == nil {
		facts = append(facts, kinds.ComponentAdded.New(target.InPlay))
	}
	if target.IsAdded() {
		addition := additionOf(target, table.Records(world.Added))
		r.dropTakenID(addition.GetInstanceAdded(), table)
		facts = append(facts, addition)
	} else {
		facts = append(facts, changesOf(target)...)
	}
	return r.log(target.Level, facts...)
}

// dropTakenID brings an instance back without its skinned id if another has that by now (I11).
func (r *Rollback) dropTakenID(e *events.InstanceAdded, table *world.Table) {
	if e.Id == nil {
		return
	}
	if _, taken := table.AddedWithID(*e.Id); taken {
		r.Warn(events.IDInUse, "another instance of %s/%s has the id %d by now, so the one that returns has none",
			e.Actor, e.Component, *e.Id)
		e.Id = nil
	}
}

// additionOf returns the fact that brings an added instance back among those that stand now, with its identity.
func additionOf(target *undo.Holding, standing world.Records) *events.Event {
	nth := target.Key.Nth
	if standing.Has(target.Key) {
		nth = world.LowestFreeNth(standing, target.Key.At)
	}
	id, detail := target.Table, target.Record.Details()
	looks := detail.Looks()
	return kinds.InstanceAdded.New(&events.InstanceAdded{
		Actor: id.Actor, Component: id.Component, Mesh: id.Mesh, At: target.Key.At.Slice(), Nth: nth, Id: looks.ID,
		Rotation: looks.Rotation, Scale: looks.Scale, Custom: looks.Custom, Animation: looks.Animation,
		Values: detail.Values, Origin: detail.Origin, Uid: detail.UID,
	})
}

// changesOf returns the facts that give a design instance a record: a change, a removal, or both.
func changesOf(target *undo.Holding) (facts []*events.Event) {
	id, detail := target.Table, target.Record.Details()
	looks := detail.Looks()
	at := target.Key.At.Slice()
	unmatched := target.List == world.Unmatched
	if detail.Differs() {
		facts = append(facts, kinds.InstanceChanged.New(&events.InstanceChanged{
			Actor: id.Actor, Component: id.Component, Mesh: id.Mesh, At: at, Nth: target.Key.Nth, Id: looks.ID,
			To: looks.To, Rotation: looks.Rotation, Scale: looks.Scale, Custom: looks.Custom, Animation: looks.Animation,
			Values: detail.Values, Unmatched: unmatched, ChangedAt: detail.ChangedAt,
		}))
	}
	if target.Record.Removed {
		removal := &events.InstanceRemoved{
			Actor: id.Actor, Component: id.Component, Mesh: id.Mesh, At: at, Nth: target.Key.Nth, Id: looks.ID,
			Unmatched: unmatched,
		}
		if target.Record.Timed {
			removal.RemovedAt = new(target.Record.RemovedAt)
		}
		facts = append(facts, kinds.InstanceRemoved.New(removal))
	}
	return facts
}
