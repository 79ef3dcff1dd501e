package rollback

import (
	"cmp"
	"sort"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
)

// An actor's chain runs on through its moves, since the record that arrives has the move's seq, and its instances
// keep theirs. Three things are left for this file (M7):
//
//   - An absence is no thing of its own, so it has no chain. A visitor's reset counts as one step, which ends at home.
//   - An erasure stays behind under its old site, and has to follow the actor or be closed.
//   - An earlier record may belong in another level than the actor is in.

// departure is an actor's move out of a level, under the names that held after a number of updates.
type departure struct {
	seq     uint64
	from    undo.Site
	to      string
	updates int
}

// noteDeparture follows the fold of a fact.
func (t *Trace) noteDeparture(fact *events.Event) {
	move := fact.GetActorMoved()
	if move == nil || t.picked == 0 {
		return
	}
	from := undo.ActorSite(fact.Level, move.Actor)
	t.departures = append(t.departures, departure{t.w.Seq, from, move.ToLevel, len(t.w.Updates)})
	// The site is empty again, but not for the reason that an earlier erasure gives.
	id := identity{site: from}
	if len(t.erased[id]) > 0 {
		t.erased[id] = append(t.erased[id], &step{seq: t.w.Seq, departed: true})
	}
}

// indexDepartures files the moves that led to the present under today's names, oldest first.
func (p *planner) indexDepartures() error {
	p.departures = map[undo.Site][]departure{}
	for _, d := range p.trace.departures {
		if !p.trace.ledHere(d.seq) {
			continue
		}
		level, id, err := records.NamesToday(p.w, d.updates, d.from.Level, d.from.Table)
		if err != nil {
			return err
		}
		d.to, err = p.levelToday(d.updates, d.to)
		if err != nil {
			return err
		}
		from := undo.ActorSite(level, id.Actor)
		p.departures[from] = append(p.departures[from], d)
	}
	return nil
}

func (p *planner) levelToday(updates int, level string) (string, error) {
	today, _, err := records.NamesToday(p.w, updates, level, world.TableID{})
	return today, err
}

// levelAfter returns the level that an actor is in now, given the one that it was in at a seq.
func (p *planner) levelAfter(seq uint64, level, actor string) string {
	for {
		next, moved := firstAfter(p.departures[undo.ActorSite(level, actor)], seq)
		if !moved {
			return level
		}
		level = next.to
		seq = next.seq
	}
}

func firstAfter(list []departure, seq uint64) (departure, bool) {
	i := sort.Search(len(list), func(i int) bool { return list[i].seq > seq })
	if i == len(list) {
		return departure{}, false
	}
	return list[i], true
}

// crosses reports whether any step from the newest back to another took the actor to another level.
func crosses(newest, oldest *step) bool {
	for s := newest; oldest != nil && s != oldest.previous; s = s.previous {
		if s.crossed {
			return true
		}
	}
	return false
}

// placeActors gives each planned actor the level that its earlier record belongs in, and its home under today's name.
func (p *planner) placeActors() {
	for i := range p.preview.Changes {
		change := &p.preview.Changes[i]
		if change.Now.Kind != undo.Actor {
			continue
		}
		p.place(&change.Now, &change.Target)
	}
}

func (p *planner) place(now, target *undo.Holding) {
	home := world.DesignLevel(now.Level, now.Actor)
	wasPlaced := !target.IsSpawned() && !now.IsSpawned()
	switch {
	case !p.crossed[now.Site]:
	case now.IsSpawned() && !target.IsSpawned(): // It only has to go.
	case target.Actor.IsUndesigned():
		target.Level = p.undone[now.Site].level
	case wasPlaced:
		target.Level = home
	}
	if !wasPlaced {
		return
	}
	if home == target.Level {
		home = ""
	}
	if target.Actor == nil && home == "" {
		return
	}
	target.Actor = cmp.Or(target.Actor, &world.Actor{State: &events.ActorState{Actor: now.Table.Actor}}).Clone()
	target.Actor.State.Home = home
}
