package records

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/geom"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/match"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
)

// Reconcile brings every table into line with today's design and settings. It
// leaves alone those whose component is unchanged (U1).
func Reconcile(w *world.World) error {
	for _, level := range w.Levels.Keys() {
		if err := reconcileLevel(w, string(level)); err != nil {
			return err
		}
	}
	return nil
}

// RetryOrphans has the next [Reconcile] match each table again that has unmatched records, if its height_tolerance is
// greater than under some earlier rules. A studio may learn of that setting only from the update that needed it.
func RetryOrphans(w *world.World, earlier *settings.Rules) error {
	for name, level := range w.Freeze().Levels.All() {
		for id, table := range level.Tables.All() {
			if table.Counts().Unmatched == 0 {
				continue
			}
			binding, err := w.Bind(string(name), id.Actor, id.Component)
			if err != nil {
				return err
			}
			isPinned := table.Whole && table.Basis.Fingerprint != binding.Basis().Fingerprint
			if !isPinned && binding.Settings.Reach().Height > earlier.Instances(id.Actor, binding.Described()).Reach().Height {
				w.EditTable(string(name), id, func(table *world.Table) { table.Basis = world.Basis{} })
			}
		}
	}
	return nil
}

// reconcileLevel is [Reconcile] for one level.
func reconcileLevel(w *world.World, level string) error {
	if w.MarkUnswept(level); !w.IsPruned(level) { // A mark from an earlier design must not count again if that design returns.
		w.MarkUnpruned(level)
	}
	if w.Level(level).HasVisitors() { // The mark goes by the level's own design, and says nothing of theirs.
		w.MarkUnpruned(level)
	}
	for _, id := range w.Level(level).Tables.Keys() {
		binding, err := w.Bind(level, id.Actor, id.Component)
		if err != nil {
			return err
		}
		if id.Mesh == "" && binding.Design != nil {
			meshless := *w.Level(level).Tables.At(id)
			w.SetTable(level, id, nil)
			id.Mesh = binding.Design.Mesh
			merge(w, level, id, &meshless)
		}
		reconcileTable(w, level, id, &binding)
	}
	return nil
}

func reconcileTable(w *world.World, level string, id world.TableID, b *world.Binding) {
	table := w.Level(level).Tables.At(id)
	if table == nil || table.InPlay || b.Design != nil && b.Design.Mesh != id.Mesh {
		return
	}
	whole := table.Whole
	if mode := b.Settings.Mode(); b.Design != nil && mode != events.Mode_off {
		whole = mode == events.Mode_whole_list
	}
	basis := b.Basis()
	pinned := whole && table.Whole && table.Basis.Fingerprint != design.Hash{}
	stale := table.Basis.Fingerprint != basis.Fingerprint || b.Design == nil && table.Records(world.Designed).Len() > 0
	if stale = stale && !pinned; !stale && whole == table.Whole {
		return
	}
	w.EditTable(level, id, func(table *world.Table) {
		if table.Whole = whole; stale {
			rematch(table, id, b.Design, b.Settings.Reach())
			table.Basis = basis
		}
	})
}

type keyed struct {
	key    world.Key
	record world.Record
}

// rematch gives every removal and change to an instance of a new design, which may be nil.
func rematch(table *world.Table, id world.TableID, to *design.Component, reach geom.Reach) {
	var records []keyed
	var changes []match.Change
	for _, list := range []world.List{world.Designed, world.Unmatched} {
		for key, record := range table.Records(list).All() {
			records = append(records, keyed{key, record})
			changes = append(changes, match.Change{At: key.At, Nth: key.Nth, ID: record.Detail.SkinnedID()})
		}
		table.Clear(list)
	}
	for i, instance := range match.Instances(changes, to, reach) {
		if old := records[i]; instance == match.None {
			putNewer(table, world.Unmatched, old.key, old.record)
		} else {
			found := to.Key(instance)
			key := world.KeyOf(found.At, found.Nth)
			if record := carryOver(rekeyed(old.record, id, old.key, id, key), to, found); record.Removed || record.Detail.Differs() {
				table.Put(world.Designed, key, record)
			}
		}
	}
	table.CustomCountChanged = to != nil && anyCustomFor(table, to.CustomCount)
}

// carryOver fits a record to the instance that it now belongs to.
func carryOver(record world.Record, to *design.Component, found design.Found) world.Record {
	if record.Detail == nil && !to.HasIDs() {
		return record
	}
	detail := record.Details()
	detail.Unset(detail.AsDesigned(to, found))
	detail.SetID(to.ID(found.Instance))
	record.Detail = &detail
	return record
}

// anyCustomFor reports whether any record's custom values were set for another count.
func anyCustomFor(table *world.Table, count int) bool {
	for _, list := range world.Lists {
		for _, record := range table.Records(list).All() {
			if record.Detail.CustomIsStale(count) {
				return true
			}
		}
	}
	return false
}

// rekeyed has a removal remember the key that it was made under, while that differs from its present one (G9).
func rekeyed(record world.Record, oldID world.TableID, oldKey world.Key, id world.TableID, key world.Key) world.Record {
	oldID.Mesh, id.Mesh = "", ""
	if !record.Removed || oldID == id && oldKey == key {
		return record
	}
	detail := record.Details()
	if detail.Was == nil {
		detail.Was = schemaKey(oldID, oldKey)
	} else if proto.Equal(detail.Was, schemaKey(id, key)) {
		detail.Was = nil
	}
	record.Detail = &detail
	return record
}

func schemaKey(id world.TableID, key world.Key) *events.InstanceKey {
	return &events.InstanceKey{Actor: id.Actor, Component: id.Component, At: key.At.Slice(), Nth: key.Nth}
}

// putNewer writes a record unless a later event wrote one for the same key.
func putNewer(table *world.Table, list world.List, key world.Key, record world.Record) {
	if table.Records(list).At(key).Seq <= record.Seq {
		table.Put(list, key, record)
	}
}

// merge adds a table's records to those under id, and leaves the result to be matched again.
func merge(w *world.World, level string, id world.TableID, from *world.Table) {
	if !w.Level(level).Tables.Has(id) {
		w.SetTable(level, id, from)
		return
	}
	w.EditTable(level, id, func(table *world.Table) {
		for key, record := range from.Records(world.Added).All() {
			if table.Records(world.Added).Has(key) {
				key = world.KeyOf(key.At, world.LowestFreeNth(table.Records(world.Added), key.At))
			}
			table.Put(world.Added, key, record)
		}
		for _, list := range []world.List{world.Designed, world.Unmatched} {
			for key, record := range from.Records(list).All() {
				if table.Records(world.Designed).Has(key) {
					putNewer(table, world.Designed, key, record)
				} else {
					putNewer(table, world.Unmatched, key, record)
				}
			}
		}
		if !table.InPlay {
			table.Basis = world.Basis{}
		}
	})
}
