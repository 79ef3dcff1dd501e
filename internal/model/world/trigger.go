package world

import (
	"cmp"
	"iter"
	"math"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/settings"
)

// Trigger is how one trigger differs from the design. It is replaced rather than changed.
type Trigger struct {
	// Placed is set for a trigger placed in play. Its shapes are where they are now.
	Placed *events.Trigger
	// Carriage is set while the trigger follows its actor.
	Carriage *Carriage
	// Enabled is set if play switched the trigger against its own setting.
	Enabled *bool
	// Removed is true for a designed trigger that play removed.
	Removed bool
	// Fired is set from a firing until a rearming. FiredAt is its play time, and Visit the level's LastBuild then.
	Fired   bool
	FiredAt float64
	Visit   uint64
	// Seq is the event that last wrote the record.
	Seq uint64
}

// PastVisit is the Visit of a firing in any visit that is over. No build begins at that seq.
const PastVisit = math.MaxUint64

// Rearmed returns the record without its firing, as written by seq.
func (t Trigger) Rearmed(seq uint64) Trigger {
	t.Fired = false
	t.FiredAt = 0
	t.Visit = 0
	t.Seq = seq
	return t
}

// Trigger returns a copy of a trigger's record, which is zero if it has none.
func (l *Level) Trigger(name string) Trigger {
	if trigger := l.Triggers.At(Name(name)); trigger != nil {
		return *trigger
	}
	return Trigger{}
}

// SetTrigger replaces a trigger's record. One that holds only its Seq goes.
func (w *World) SetTrigger(levelName, name string, trigger Trigger) {
	level := w.EditLevel(levelName)
	w.unindex(level, Attachment{level.Trigger(name).Placed.GetActor(), CarriedTrigger, name})
	if trigger == (Trigger{Seq: trigger.Seq}) {
		cow.Delete(&level.Triggers, w.Owner, Name(name))
		return
	}
	w.index(level, Attachment{trigger.Placed.GetActor(), CarriedTrigger, name})
	cow.Set(&level.Triggers, w.Owner, Name(name), &trigger)
}

// LiveTrigger is a trigger with what play did to it. Its Given is nil if it doesn't exist.
type LiveTrigger struct {
	settings.Trigger
	Record Trigger
	// Triggered is true if it has fired and, where it fires once a visit, in this one (T5).
	Triggered bool
}

// FindTrigger looks a trigger up.
func (w *World) FindTrigger(levelName, name string) (LiveTrigger, error) {
	level := w.Level(levelName)
	t := LiveTrigger{Record: level.Trigger(name)}
	if t.Given = t.Record.Placed; t.Given == nil && !t.Record.Removed {
		designed, err := w.Manifest.Level(levelName)
		if err != nil {
			return t, err
		}
		t.Given = designed.Trigger(name)
	}
	t.Triggered = t.Given != nil && t.Record.Fired && (t.Fires() != events.Fires_once_per_visit || t.Record.Visit == level.LastBuild)
	return t, nil
}

// IsOn reports whether the trigger is switched on.
func (t LiveTrigger) IsOn() bool { return settings.On(cmp.Or(t.Record.Enabled, t.Given.Enabled)) }

// ReadyAt returns the play time at which the trigger's cooldown ends, if that is later than now.
func (t LiveTrigger) ReadyAt(now float64) (float64, bool) {
	ready := t.Record.FiredAt + t.Given.GetCooldown()
	return ready, t.Record.Fired && now < ready
}

// PawnID names a pawn inside a trigger.
type PawnID struct {
	Level, Trigger, Pawn string
	// Of is the pawn's shard if another shard had a pawn of this name inside first, and otherwise empty.
	// Logs of the first release know a pawn by its name alone, and so must their fold.
	Of string
}

// Compare orders pawns by level, trigger, name and shard.
func (id PawnID) Compare(o PawnID) int {
	return cmp.Or(
		strings.Compare(id.Level, o.Level),
		strings.Compare(id.Trigger, o.Trigger),
		strings.Compare(id.Pawn, o.Pawn),
		strings.Compare(id.Of, o.Of),
	)
}

// Prefix is for cow.Map.
func (id PawnID) Prefix() uint64 { return cow.PrefixOf(id.Level) }

// Pawn is a pawn inside a trigger (T7).
type Pawn struct {
	Shard, Player string
	// Shapes are those of the trigger's that it is in. The list is replaced rather than changed.
	Shapes []uint32
	// Players is how many had a pawn when it last entered one.
	Players uint32
}

// PawnsIn yields the pawns inside a level's triggers or, if trigger is set, inside that one.
func (w *World) PawnsIn(level, trigger string) iter.Seq2[PawnID, Pawn] {
	return func(yield func(PawnID, Pawn) bool) {
		for id, pawn := range w.Inside.From(PawnID{Level: level, Trigger: trigger}) {
			if id.Level != level || trigger != "" && id.Trigger != trigger || !yield(id, pawn) {
				return
			}
		}
	}
}

// ForgetPawns takes out of a level's triggers, or out of one, the pawns of a shard or, for "", of all.
func (w *World) ForgetPawns(level, trigger, shard string) {
	var gone []PawnID
	for id, pawn := range w.PawnsIn(level, trigger) {
		if shard == "" || pawn.Shard == shard {
			gone = append(gone, id)
		}
	}
	for _, id := range gone {
		cow.Delete(&w.Inside, w.Owner, id)
	}
}
