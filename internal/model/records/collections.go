package records

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/internal/wire/stored"
)

// collections are the values of a map's parameter collections, which its own level holds (E11).
type collections struct{}

func (collections) owns() []string { return []string{"Collections"} }

func (collections) fork(f *forking, name string, from *world.Level) {
	for id, value := range from.Collections.All() {
		value.Seq = forkSeq
		f.w.SetCollectionValue(name, id, value)
	}
}

func (collections) write(_ Sink, _ string, from *world.Level, into *stored.Level) error {
	for id, record := range from.Collections.All() {
		value := &events.CollectionValue{Collection: id.Collection, Value: record.Value}
		into.Collections = append(into.Collections, &stored.CollectionValue{Seq: record.Seq, Value: value})
	}
	return nil
}

func (collections) read(r *Reader, from *stored.Level) error {
	for _, c := range from.Collections {
		id := world.ParameterID{Collection: c.Value.GetCollection(), Name: c.Value.GetValue().GetName()}
		r.World.SetCollectionValue(from.Name, id, world.CollectionValue{Seq: c.Seq, Value: c.Value.GetValue()})
	}
	return nil
}

// rename has a map's values follow its own level to a new name.
func (collections) rename(m move) error {
	to := m.to()
	if to == m.from {
		return nil
	}
	m.later(func() {
		m.w.MarkUnpruned(m.from)
		m.w.MarkUnpruned(to)
		for id, value := range m.level.Collections.All() {
			if m.w.Level(to).Collections.At(id).Seq < value.Seq {
				m.w.SetCollectionValue(to, id, value)
			}
		}
	})
	return nil
}

func (collections) reset(r *Restart) error {
	r.collectionsReset = r.level().Collections.Len() > 0
	return nil
}

func (collections) show(p *page, level *world.Level) error {
	if level.Collections.Len() == 0 {
		return nil
	}
	designed, err := p.w.Manifest.Level(p.name)
	for _, name := range p.w.Rules.Collections() {
		c := handlers.Collection{Name: name, Defaults: designed.Collection(name)}
		for _, value := range c.Loadable(slices.Collect(level.ValuesOf(name))) {
			if p.single() {
				add(p, &p.out.Collections, &events.CollectionValue{Collection: name, Value: value})
			}
		}
		if len(c.Notes) > 0 && p.single() {
			p.issues(c.Issues(""))
		}
		if p.full {
			break
		}
	}
	return err
}

func (c collections) restorers() map[undo.Kind]restorer {
	return map[undo.Kind]restorer{undo.Parameter: c}
}

func (collections) holding(w *world.World, site undo.Site) undo.Holding {
	return undo.Holding{Site: site, Parameter: w.Level(site.Level).Collections.At(site.Value)}
}

func (collections) content(h *undo.Holding) proto.Message {
	if h.Parameter.Value == nil {
		return nil
	}
	return h.Parameter.Value
}

func (collections) standing(h, _ *undo.Holding) events.Standing_Value {
	if h.Parameter.Value == nil {
		return events.Standing_as_designed
	}
	return events.Standing_changed
}

func (collections) restore(r *Rollback, change *undo.Change) error {
	id := change.Now.Value
	// A parameter without a value is back at its default.
	value := cmp.Or(change.Target.Parameter.Value, &events.Parameter{Name: id.Name})
	fact := &events.CollectionChanged{Collection: id.Collection, Values: []*events.Parameter{value}}
	return r.log(change.Now.Level, kinds.CollectionChanged.New(fact))
}
