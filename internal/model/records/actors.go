package records

import (
	"cmp"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/codec"
	"github.com/coppice/coppice/internal/wire/stored"
)

// actors are the records of placed and spawned actors, each with its engine state and its game records.
type actors struct{}

func (actors) owns() []string {
	return []string{"Actors", "ActorsWritten", "spawned", "attached", "visitors"}
}

func (actors) fork(f *forking, name string, from *world.Level) {
	for actor, record := range from.Actors.All() {
		renumbered := *record
		renumbered.Seq = forkSeq
		renumbered.Origin = 0
		f.w.SetActor(name, string(actor), &renumbered)
	}
}

// pageActors is part of the format, as pageRecords is.
const pageActors = 1024

func (actors) write(to Sink, name string, from *world.Level, into *stored.Level) error {
	into.ActorsWritten = from.ActorsWritten
	for first := 0; first < from.Actors.Len(); first += pageActors {
		id := actorPageID(into, len(into.ActorPages))
		if err := putPage(to, id, func() ([]byte, error) { return codec.Canonical(actorPage(from, first)) }); err != nil {
			return err
		}
		into.ActorPages = append(into.ActorPages, id)
	}
	var err error
	if shared, ok := to.(*SharedSink); ok && len(into.ActorPages) > 0 {
		into.ActorPages, err = shared.actorPages(name, from)
	}
	return err
}

func actorPageID(level *stored.Level, page int) []byte {
	return PartID(level.ActorsWritten, page, "actors", level.Name)
}

func actorPage(level *world.Level, first int) *stored.ActorPage {
	page := new(stored.ActorPage)
	for _, actor := range level.Actors.Skip(first) {
		page.Actors = append(page.Actors, storedActor(actor))
		if len(page.Actors) == pageActors {
			break
		}
	}
	return page
}

func storedActor(actor *world.Actor) *stored.Actor {
	return &stored.Actor{Seq: actor.Seq, State: actor.State, Origin: actor.Origin}
}

func (actors) read(r *Reader, from *stored.Level) error {
	for _, id := range from.ActorPages {
		if r.Seen.repeats("actors", id) {
			continue
		}
		var page stored.ActorPage
		if err := r.decode(id, &page); err != nil {
			return err
		}
		for _, actor := range page.Actors {
			record, err := world.NewActor(actor.Seq, actor.State, r.Designs)
			if err != nil {
				return err
			}
			record.Origin = actor.Origin
			r.World.SetActor(from.Name, actor.State.Actor, record)
		}
	}
	r.World.EditLevel(from.Name).ActorsWritten = from.ActorsWritten
	return nil
}

func (actors) rename(m move) error {
	for name, before := range m.level.Actors.All() {
		if before.IsAbsence() { // houseVisitors makes it anew, wherever the actor's home is then.
			m.w.SetActor(m.from, string(name), nil)
			continue
		}
		record := m.withHomeRenamed(m.withComponentsRenamed(before))
		to, newName := m.actorName(string(name))
		_, newParent := m.actorName(record.State.GetParent())
		if record == before && to == m.from && newName == string(name) && newParent == record.State.GetParent() {
			continue
		}
		moved := *record
		moved.State = proto.CloneOf(record.State)
		moved.State.Actor = newName
		if m.KeepsNamesakes { // A fact of the first release must fold as it always has.
			moved.Origin = record.Identity(m.from)
		}
		if moved.State.Parent != nil {
			moved.State.Parent = &newParent
		}
		m.w.SetActor(m.from, string(name), nil)
		m.later(func() {
			if there := m.w.Level(to).Actors.At(world.Name(newName)); there == nil || there.Seq < moved.Seq {
				ahead := m.w.LevelTime(to) - m.level.Clock.Read(m.w.Clocks.Play)
				moved.State.Engine = handlers.Shifted(moved.State.Engine, ahead)
				m.w.SetActor(to, newName, &moved)
			}
		})
	}
	return nil
}

// withComponentsRenamed returns record itself unless the update renames one of its engine state's components.
func (m move) withComponentsRenamed(record *world.Actor) *world.Actor {
	state := record.State
	if state.Engine == nil || state.Spawned {
		return record
	}
	renamed := handlers.Renamed(state.Engine, func(name string) string {
		return cmp.Or(m.find(events.Renamed_component, name, m.designLevel(state.Actor), state.Actor).GetTo(), name)
	})
	if renamed == state.Engine {
		return record
	}
	return record.WithEngine(renamed)
}

func (actors) reset(r *Restart) error {
	for name, record := range r.level().Actors.All() {
		actor, err := r.World.FindActor(r.Level, string(name))
		if err != nil {
			return err
		}
		kept, err := r.KeepsActor(actor.Name)
		if err != nil {
			return err
		}
		if !kept && r.isOlder(record.Seq) {
			r.Draft.ResetActor(r.why(), actor)
		}
	}
	return nil
}

func (actors) show(p *page, level *world.Level) error {
	if !p.w.Rules.SavesActors() {
		return nil
	}
	for name := range entries(p, level.Actors) {
		actor, err := p.w.FindActor(p.name, string(name))
		if err != nil {
			return err
		}
		state := actor.State()
		if isWreck(actor.Record) {
			continue
		}
		if actor.Record.IsAbsence() {
			add(p, &p.out.Actors, p.shownAbsence(actor.Name))
			continue
		}
		if actor.Design == nil {
			state = proto.CloneOf(state)
			state.Unmatched, state.Engine = true, nil // It has no targets to set.
			add(p, &p.out.Issues, &events.Issue{
				Code: events.ActorsNotMatched, Count: 1, Actor: actor.Name,
				Message: fmt.Sprintf("%s: the design has no such actor; restore it, or declare its rename", actor.Name),
			})
		} else if state = p.loadable(actor); state == nil {
			continue
		}
		// A fact of the first release may have left the name of a parent that is gone.
		stray, err := p.w.IsStray(p.name, world.Attachment{Owner: state.GetParent(), Kind: world.Child})
		if err != nil {
			return err
		}
		if stray {
			state = proto.CloneOf(state)
			state.Parent = actor.NoParent()
		}
		if actor.Record.IsVisitor() && actor.Design != nil {
			state = inFull(state, actor.Described())
		}
		add(p, &p.out.Actors, state)
	}
	return nil
}

// loadable returns an actor's record with its engine state as a load sets it
// now, or nil if that leaves nothing to say. The actor has a design.
func (p *page) loadable(actor world.LiveActor) *events.ActorState {
	if actor.State().Engine == nil {
		return actor.State()
	}
	state := proto.CloneOf(actor.State())
	a := handlers.NewActor(actor.Described(), state.Engine, p.w.Rules, p.w.LevelTime(p.name))
	p.issues(a.Show())
	if state.Engine = a.Result(); state.SizeVT() == (&events.ActorState{Actor: actor.Name}).SizeVT() {
		return nil
	}
	return state
}
