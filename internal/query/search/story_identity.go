package search

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/grid"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// A repair or a load can bring a spawned actor back in another level than the one that it ended in, and no move in
// the log leads there. After a regrid, for one, a child's end counts in the cell that covers its own place, but it
// returns in its parent's cell. Only the actor's identity links the two.

// Returned finds where a spawned actor stands that its own level lacks. The account is that of [Teller.Actor].
// It reports false if the actor is gone indeed.
func (t *Teller) Returned(actor grid.Thing, account *Account) (grid.Thing, bool, error) {
	// The namesakes come first, since the identity may take an earlier state to find.
	namesakes := map[uint64]grid.Thing{}
	plainName := records.Unnumbered(actor.Name)
	for levelName, level := range t.w.Levels.All() {
		for name, record := range level.Actors.All() {
			if record.State.Spawned && records.Unnumbered(string(name)) == plainName {
				namesakes[record.Identity(string(levelName))] = actorIn(string(levelName), string(name))
			}
		}
	}
	if len(namesakes) == 0 {
		return actor, false, nil
	}
	identity, err := t.lastIdentity(account.Events())
	standing, stands := namesakes[identity]
	return standing, stands, err
}

// lastIdentity returns that of the spawned actor which the last of a story's events concerns, or 0.
func (t *Teller) lastIdentity(story []*events.Event) (uint64, error) {
	for _, event := range slices.Backward(story) {
		if origin := cmp.Or(event.GetActorSpawned().GetOrigin(), event.GetActorRestored().GetOrigin()); origin != 0 {
			return origin, nil
		}
		seq := event.Seq - 1
		if event.GetActorSpawned() != nil || event.GetActorRestored() != nil {
			seq = event.Seq
		}
		for touch := range kinds.Touches(event) {
			then, err := t.stateAt(seq)
			if err != nil {
				return 0, err
			}
			return then.Level(event.Level).Actor(touch.Actor).Identity(event.Level), nil
		}
	}
	return 0, nil
}

// sinceSpawning adds the events of the level that an actor was spawned in, if no route has led the account there.
func (t *Teller) sinceSpawning(actor grid.Thing, account *Account) error {
	record := t.w.Level(actor.Level).Actor(actor.Name)
	// An origin that is no earlier seq isn't that of a spawning in this log.
	if record == nil || record.Origin >= record.Seq || account.Cut {
		return nil
	}
	aliases, err := t.anchor(account, record.Origin, false)
	if err != nil || len(aliases) == 0 {
		return err
	}
	return t.actorThrough(aliases[0].Thing, record.Seq, account)
}
