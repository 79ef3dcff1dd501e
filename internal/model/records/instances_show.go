package records

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
)

func (instances) show(p *page, level *world.Level) error {
	for id, table := range level.Tables.All() {
		if isWreck(level.Actor(id.Actor)) {
			continue
		}
		if err := p.table(id, table); err != nil || p.full {
			return err
		}
	}
	return nil
}

// tableView writes one table's entries.
type tableView struct {
	*page
	world.Binding
	id     world.TableID
	source *world.Table
	status world.Status
	basis  *design.Component
	// state is nil until the table has something on this page.
	state *events.ComponentState
}

func (p *page) table(id world.TableID, table *world.Table) (err error) {
	v := tableView{page: p, id: id, source: table}
	if v.Binding, err = p.w.Bind(p.name, id.Actor, id.Component); err != nil {
		return err
	}
	if v.status = v.Status(id, table); v.status == world.Dormant {
		return nil
	}
	if v.status == world.Applies {
		if v.basis, err = v.BasisOf(table, p.designs); err != nil {
			return err
		}
	}
	if p.single() {
		v.heading()
	}
	switch {
	case v.status != world.Applies:
		v.unmatched(world.Designed)
		v.unmatched(world.Added)
	case table.Whole:
		v.wholeList()
	default:
		v.changes()
	}
	v.unmatched(world.Unmatched)
	return nil
}

func (v *tableView) component() *events.ComponentState {
	if v.state == nil {
		v.state = &events.ComponentState{Actor: v.id.Actor, Component: v.id.Component, Mesh: v.id.Mesh}
		v.state.Design = v.designSize()
		if v.status == world.Applies && v.source.Whole {
			v.state.WholeList, v.state.AddedInPlay, v.state.CustomCount = true, v.source.InPlay, uint32(v.customCount())
		}
		add(v.page, &v.out.Components, v.state)
	}
	return v.state
}

// customCount is today's number of custom values an instance.
func (v *tableView) customCount() int {
	if v.Design != nil {
		return v.Design.CustomCount
	}
	return v.source.Basis.CustomCount
}

// heading gives the table's issues, once for all pages.
func (v *tableView) heading() {
	unmatched := v.source.Records(world.Unmatched)
	switch {
	case v.status == world.OtherMesh:
		v.issue(events.MeshChanged, v.source.Len(), "changes were made for %s, but the component shows %s; set the mesh back, or declare the rename",
			v.id.Mesh, v.Design.Mesh)
	case v.status == world.Missing:
		v.issue(events.InstancesNotMatched, v.source.Len(), "the design has no such component; restore it, or declare its rename")
	case unmatched.Len() > 0:
		for example := range unmatched.All() {
			v.issue(events.InstancesNotMatched, unmatched.Len(), "changes match no instance within %g cm, such as the one at %v; "+
				"if the ground has moved, raise height_tolerance; "+
				"otherwise undo the update that moved them, or raise match_tolerance before the next",
				v.Settings.Tolerance(), example.At)
			break
		}
	}
	if v.status != world.Applies {
		return
	}
	if v.source.Whole {
		v.component()
	}
	if count := v.takenIDs(); count > 0 {
		v.issue(events.IDInUse, count, "instances added in play have ids that the design has too, and are listed without; "+
			"keep the design's ids apart from those that shards hand out")
	}
	if count, was := v.staleCustom(); count > 0 {
		v.issue(events.CustomFloatsChanged, count, "instances had %d custom values and now have %d, so the first ones carry over; keep their order when you add or drop any",
			was, v.customCount())
	}
}

func (v *tableView) staleCustom() (count, was int) {
	if !v.Settings.SavesCustomData() {
		return 0, 0
	}
	if v.source.Whole && v.source.Basis.CustomCount != v.customCount() {
		return v.source.Counts().Entries, v.source.Basis.CustomCount
	}
	if !v.source.CustomCountChanged {
		return 0, 0
	}
	for _, list := range []world.List{world.Designed, world.Added} {
		for _, record := range v.source.Records(list).All() {
			if record.Detail.CustomIsStale(v.customCount()) {
				count, was = count+1, int(record.Detail.CustomCount)
			}
		}
	}
	return count, was
}

func (v *tableView) issue(code string, count int, format string, args ...any) {
	add(v.page, &v.out.Issues, &events.Issue{
		Code: code, Count: uint64(count), Actor: v.id.Actor, Component: v.id.Component,
		Message: v.id.Actor + "/" + v.id.Component + ": " + fmt.Sprintf(format, args...),
	})
}

func (v *tableView) changes() {
	for key, record := range entries(v.page, v.source.Records(world.Designed)) {
		state := v.instance(key, record)
		state.Id = v.basis.KeyID(key.At, key.Nth)
		if record.Detail.CustomIsStale(v.customCount()) && state.Custom != nil {
			found, _ := v.basis.At(key.At, key.Nth)
			state.Custom = carriedOver(state.Custom, v.basis.Custom(found.Instance))
		}
		switch {
		case record.Removed:
			add(v.page, &v.component().Removed, state)
		case len(state.To)+len(state.Rotation)+len(state.Scale)+len(state.Custom)+len(state.Values) > 0 || state.Animation != nil:
			v.compareWithDesign(key, state)
			add(v.page, &v.component().Changed, state)
		}
	}
	for key, record := range entries(v.page, v.source.Records(world.Added)) {
		add(v.page, &v.component().Added, v.added(key, record))
	}
}

func (v *tableView) added(key world.Key, record world.Record) *events.InstanceState {
	state := v.inFull(key, record)
	if v.isDesignedID(state.Id) {
		state.Id = nil
	}
	return state
}

// inFull is for a record that says all of its instance, and so has nothing to take from the design.
func (v *tableView) inFull(key world.Key, record world.Record) *events.InstanceState {
	state := v.instance(key, record)
	if record.Detail.CustomIsStale(v.customCount()) && state.Custom != nil {
		state.Custom = carriedOver(state.Custom, make([]float32, v.customCount()))
	}
	return state
}

// isDesignedID reports whether a standing design instance has an id. An update may have given it that of an added one (I11).
func (v *tableView) isDesignedID(id *int32) bool {
	if id == nil {
		return false
	}
	instance, designed := v.basis.WithID(*id)
	if !designed {
		return false
	}
	found := v.basis.Key(instance)
	return !v.source.Records(world.Designed).At(world.KeyOf(found.At, found.Nth)).Removed
}

func (v *tableView) takenIDs() (count int) {
	if v.basis == nil || !v.basis.HasIDs() {
		return 0
	}
	for _, record := range v.source.Records(world.Added).All() {
		if v.isDesignedID(record.Detail.SkinnedID()) {
			count++
		}
	}
	return count
}

// carriedOver returns today's values with the first ones replaced by those that were saved (U4).
func carriedOver(saved, today []float32) []float32 {
	values := slices.Clone(today)
	copy(values, saved)
	return values
}

// wholeList gives every instance in full (I8).
func (v *tableView) wholeList() {
	size, records := 0, v.source.Records(world.Designed)
	if v.basis != nil {
		size = v.basis.Len()
	}
	for instance := v.pass(size); instance < size && v.take(); instance++ {
		found := v.basis.Key(instance)
		key := world.KeyOf(found.At, found.Nth)
		record := records.At(key)
		if record.Removed {
			continue
		}
		full := designedDetail(v.basis, instance)
		if record.Detail != nil {
			full.Overlay(record.Detail)
			full.Values = record.Detail.Values
		}
		state := v.inFull(key, world.Record{Detail: &full})
		if record.Detail != nil {
			v.compareWithDesign(key, state)
		}
		add(v.page, &v.component().Instances, state)
	}
	for key, record := range entries(v.page, v.source.Records(world.Added)) {
		state := v.added(key, record)
		state.Added = true
		add(v.page, &v.component().Instances, state)
	}
}

func designedDetail(c *design.Component, instance int) world.Detail {
	looks := world.Looks{Custom: c.Custom(instance)}
	if rotation := c.Rotation(instance); rotation != design.NoRotation {
		looks.Rotation = rotation[:]
	}
	if scale := c.Scale(instance); scale != design.NoScale {
		looks.Scale = scale[:]
	}
	if animation := c.Animation(instance); animation != 0 {
		looks.Animation = &animation
	}
	detail := looks.Detail()
	detail.SetID(c.ID(instance))
	detail.CustomCount = int32(c.CustomCount)
	return detail
}

func (v *tableView) unmatched(list world.List) {
	for key, record := range entries(v.page, v.source.Records(list)) {
		state := v.instance(key, record)
		state.Added, state.Removed = list == world.Added, record.Removed
		add(v.page, &v.component().Unmatched, state)
	}
}

func (v *tableView) instance(key world.Key, record world.Record) *events.InstanceState {
	detail := cmp.Or(record.Detail, &plain)
	looks := detail.Looks()
	state := &events.InstanceState{
		At: key.At.Slice(), Nth: key.Nth, Id: looks.ID, Values: detail.Values, Was: detail.Was,
		To: looks.To, Rotation: looks.Rotation, Scale: looks.Scale, Animation: looks.Animation,
		ChangedAt: detail.ChangedAt, Uid: detail.UID,
	}
	if v.Settings.SavesCustomData() && len(looks.Custom) > 0 {
		state.Custom = looks.Custom
	}
	if record.Timed {
		state.RemovedAt = &record.RemovedAt
	}
	return state
}

var plain world.Detail
