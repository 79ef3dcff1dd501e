package records

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/decision"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

func (i instances) restorers() map[undo.Kind]restorer {
	return map[undo.Kind]restorer{undo.Instance: i, undo.Component: components{}}
}

func (instances) holding(w *world.World, site undo.Site) undo.Holding {
	id := site.Table
	table := w.Level(site.Level).Tables.At(id)
	h := undo.Holding{Site: site, Record: table.Records(site.List).At(site.Key)}
	h.InPlay = inPlay(id, table)
	if table != nil && table.Whole && table.Basis.Fingerprint != (design.Hash{}) {
		h.Whole = new(table.Basis)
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
	binding, err := r.World.Bind(target.Level, target.Table.Actor, target.Table.Component)
	if err != nil {
		return err
	}
	fitted, err := r.fitted(target, table, &binding)
	if err != nil {
		return err
	}
	var facts []*events.Event
	if fitted.IsAdded() {
		addition := additionOf(fitted, table.Records(world.Added))
		r.dropTakenID(addition.GetInstanceAdded(), table)
		// A game may have a namesake of the component that was added in play, and would put the instance there (I4).
		addition.GetInstanceAdded().Unmatched = binding.Design == nil && inPlay(target.Table, table) == nil
		facts = append(facts, addition)
	} else {
		facts = changesOf(fitted)
	}
	if err := r.log(target.Level, facts...); err != nil || table != nil {
		return err
	}
	return restoreList(r, target)
}

// fitted returns a record as it goes into a table: under a key of that one's design, and with as
// many custom values as there are today (U4).
func (r *Rollback) fitted(target *undo.Holding, table *world.Table, binding *world.Binding) (*undo.Holding, error) {
	if binding.Design == nil || binding.Design.Mesh != target.Table.Mesh {
		return target, nil
	}
	fitted := *target
	if target.List == world.Designed && (table != nil || target.Whole == nil) {
		site, err := Matched(r.World, r.Designs, target.Site)
		if err != nil {
			return nil, err
		}
		fitted.Site = site
	}
	if target.Record.Detail.CustomIsStale(binding.Design.CustomCount) {
		today := make([]float32, binding.Design.CustomCount)
		if found, ok := binding.Design.At(fitted.Key.At, fitted.Key.Nth); ok && fitted.List == world.Designed {
			today = binding.Design.Custom(found.Instance)
		}
		detail := target.Record.Details()
		detail.Custom = carriedOver(detail.Custom, today)
		fitted.Record.Detail = &detail
	}
	return &fitted, nil
}

// Matched returns the site of the design instance that an earlier key names in a world, or else the key as unmatched.
func Matched(w *world.World, designs *design.Library, site undo.Site) (undo.Site, error) {
	if site.IsAdded() {
		return site, nil
	}
	binding, err := w.Bind(site.Level, site.Table.Actor, site.Table.Component)
	if err != nil {
		return site, err
	}
	basis, err := binding.BasisOf(w.Level(site.Level).Tables.At(site.Table), designs)
	site.List = world.Unmatched
	if found, ok := basis.Find(site.Key.At, site.Key.Nth, nil, binding.Settings.Reach()); ok {
		site.List = world.Designed
		site.Key = world.KeyOf(found.At, found.Nth)
	}
	return site, err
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
	if detail.Origin&undo.Foreign != 0 {
		detail.Origin = 0
	}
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
			Unmatched: unmatched, Was: detail.Was,
		}
		if target.Record.Timed {
			removal.RemovedAt = new(target.Record.RemovedAt)
		}
		facts = append(facts, kinds.InstanceRemoved.New(removal))
	}
	return facts
}
