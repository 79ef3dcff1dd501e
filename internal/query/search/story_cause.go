package search

import (
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// abandoned is a stretch of the log that a load, a rewind or a wipe has gone back on. Neither end is in it.
type abandoned struct{ after, before uint64 }

// Aftermath is what has happened since one event to whatever that event wrote, without naming it.
type Aftermath struct {
	// Jump is the load, the rewind or the wipe that has gone back on the event, or nil.
	Jump *events.Event

	seq       uint64
	abandoned []abandoned
}

func (a *Aftermath) abandons(seq uint64) bool {
	return slices.ContainsFunc(a.abandoned, func(s abandoned) bool { return s.after < seq && seq < s.before })
}

// AftermathOf reads the jumps newest first, so that one which is itself abandoned doesn't count.
func (t *Teller) AftermathOf(seq uint64) (*Aftermath, error) {
	search := t.ofTypes(kinds.SlotLoaded.Name, kinds.WorldRewound.Name, kinds.WorldWiped.Name)
	search.From = seq + 1
	search.NewestFirst = true
	a := &Aftermath{seq: seq}
	kept := t.w.Seq
	for hit, err := range t.index.Hits(search) {
		if err != nil {
			return nil, err
		}
		if hit.Seq > kept {
			continue
		}
		kept = kinds.EarlierSeq(hit.Fact)
		if kept < seq {
			a.Jump = hit.Stamped()
			break
		}
		if len(a.abandoned) < maxHeld {
			a.abandoned = append(a.abandoned, abandoned{kept, hit.Seq})
		}
	}
	return a, nil
}

// EndOf returns the first event of an aftermath that ended an actor or, if the address has one, a component. It is nil
// if there is none.
func (t *Teller) EndOf(holder records.Address, a *Aftermath) (end *events.Event, err error) {
	search, err := t.searchFor(&events.Selection{
		Levels: []string{holder.Level}, Actors: []string{holder.Name},
		Types: []string{
			kinds.ActorDestroyed.Name, kinds.ActorsReset.Name, kinds.RecordsDropped.Name, kinds.ComponentRemoved.Name,
		},
	})
	if err != nil {
		return nil, err
	}
	search.From = a.seq + 1
	search.NewestFirst = false
	err = t.scan(search, func(hit Hit, touch kinds.Touch) bool {
		if a.abandons(hit.Seq) || hit.Fact.GetRecordsDropped().GetMoved() || !t.concerns(hit, touch, holder.Thing) {
			return false
		}
		component := t.follow(addressOf(hit.Fact.Level, touch), hit.Seq, way{}).Component
		if component != "" && component != holder.Component || holder.Component != "" && keepsInstances(hit.Fact) {
			return false
		}
		end = hit.Stamped()
		return true
	})
	return end, err
}

// keepsInstances is true for what ends or resets a placed actor at home.
func keepsInstances(fact *events.Event) bool {
	if destroyed := fact.GetActorDestroyed(); destroyed != nil {
		return !destroyed.Spawned
	}
	return slices.ContainsFunc(fact.GetActorsReset().GetActors(), func(a *events.UndoneActor) bool {
		return !a.Spawned && a.MovedTo == ""
	})
}

// RepairOf returns the rolled_back that opens an event's batch, or nil.
func (t *Teller) RepairOf(event *events.Event) (*events.RolledBack, error) {
	if event.BatchId == "" {
		return nil, nil
	}
	search := t.ofTypes(kinds.RolledBack.Name)
	search.Through = event.Seq
	search.NewestFirst = true
	for hit, err := range t.index.Hits(search) {
		if err != nil || hit.Stamped().BatchId != event.BatchId {
			return nil, err
		}
		if opening := hit.Fact.GetRolledBack(); !opening.Continued {
			return opening, nil
		}
	}
	return nil, nil
}

// IsUpdatedSince reports whether a design_set follows a seq.
func (t *Teller) IsUpdatedSince(seq uint64) bool { return t.lastUpdate() > seq }
