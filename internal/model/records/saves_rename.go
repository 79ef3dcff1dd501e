package records

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/world"
)

// renameSaves has slots follow their map, and the saves that wait follow their map and their triggers.
// It must come before the levels' records move, since it finds a trigger's carrier under the old names.
func renameSaves(w *world.World, r renames) error {
	before := w.Freeze()
	for _, memory := range []bool{false, true} {
		for name, slot := range before.SlotsOf(memory).All() {
			if slot.Map == "" || r.level(slot.Map) == slot.Map {
				continue
			}
			renamed := proto.CloneOf(slot)
			renamed.Map = r.level(slot.Map)
			cow.Set(w.SlotsOf(memory), w.Owner, name, renamed)
		}
	}
	for _, save := range before.Waiting() {
		renamed, err := renameWaiting(w, r, save)
		if err != nil {
			return err
		}
		*w.WaitingOf(save.Kind) = renamed
	}
	return nil
}

func renameWaiting(w *world.World, r renames, before *events.WaitingSave) (save *events.WaitingSave, err error) {
	save = proto.CloneOf(before)
	for _, name := range save.Replaced {
		name.Level, name.Trigger, err = triggerAfter(w, r, name.Level, name.Trigger)
		if err != nil {
			return nil, err
		}
	}
	// A save that the first release logged has no map, and its fold follows no rename.
	if save.Map == "" {
		return save, nil
	}
	save.Map = r.level(save.Map)
	if save.Trigger == "" {
		save.Level = r.level(save.Level)
		return save, nil
	}
	save.Level, save.Trigger, err = triggerAfter(w, r, save.Level, save.Trigger)
	return save, err
}

// triggerAfter returns a trigger's level and name after the update.
func triggerAfter(w *world.World, r renames, level, name string) (newLevel, newName string, err error) {
	m := move{renames: r, w: w, from: level, level: w.Level(level)}
	placed := m.level.Trigger(name).Placed
	to, _, err := m.tool(events.Renamed_trigger, name, placed.GetActor(), placed != nil)
	return to.Level, to.Name, err
}

// renamePawns keeps them inside their triggers, which would else fire for them again. It too goes by the old names.
func renamePawns(w *world.World, r renames) (err error) {
	if !r.KeepsNamesakes {
		return nil
	}
	before := w.Freeze().Inside
	w.Inside = cow.Map[world.PawnID, world.Pawn]{}
	for id, pawn := range before.All() {
		id.Level, id.Trigger, err = triggerAfter(w, r, id.Level, id.Trigger)
		if err != nil {
			return err
		}
		cow.Set(&w.Inside, w.Owner, id, pawn)
	}
	return nil
}

// WaitingTriggersToday lists, under today's names, the triggers whose checkpoint waited in a frozen, earlier state.
func WaitingTriggersToday(today, earlier *world.World) ([]*events.TriggerName, error) {
	if len(earlier.WaitingTriggers()) == 0 {
		return nil, nil
	}
	w := earlier.Thaw()
	w.Manifest = today.Manifest
	passage := Passage{Before: earlier.Manifest, Live: true}
	err := passage.Through(w, today.Updates[min(len(earlier.Updates), len(today.Updates)):])
	return w.WaitingTriggers(), err
}
