// Package triggers decides and folds what pawns and the game do to triggers (T1 to T10).
package triggers

import (
	"cmp"
	"slices"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/cow"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
	"github.com/coppice/coppice/projection/internal/slots"
)

func init() {
	batch.Register(kinds.TriggerEntered, batch.Rule[*events.TriggerTouched]{Decide: enter, Fold: foldEntry})
	batch.Register(kinds.TriggerLeft, batch.Rule[*events.TriggerTouched]{Decide: leave, Fold: foldLeave})
	batch.Register(kinds.TriggerUsed, batch.Rule[*events.TriggerTouched]{
		Decide: use,
		Fold:   batch.OnlyHistory[*events.TriggerTouched],
	})
	batch.Register(kinds.SlotScreenRequested, batch.Rule[*events.SlotScreenRequested]{
		Fold: batch.OnlyHistory[*events.SlotScreenRequested],
	})
}

// mayFire is the absence of a reason not to.
const mayFire = events.NotFired_unspecified

// touch is a pawn's entry into a trigger, or its use of one.
type touch struct {
	*batch.Batch
	*events.TriggerTouched
	trigger world.LiveTrigger
}

func pawnOf(level, shard string, e *events.TriggerTouched) world.PawnID {
	id := world.PawnID{Level: level, Trigger: e.Trigger, Pawn: e.Pawn}
	if e.Namesake {
		id.Of = shard
	}
	return id
}

// isNamesake reports whether the shard's pawn must be kept apart from another shard's of that name (T7).
// One that was kept apart stays so until it leaves, even if the other has left first.
func isNamesake(b *batch.Batch, e *events.TriggerTouched) bool {
	id := world.PawnID{Level: b.Event.Level, Trigger: e.Trigger, Pawn: e.Pawn}
	first, taken := b.World.Inside.Get(id)
	id.Of = b.Shard
	return taken && first.Shard != b.Shard || b.World.Inside.Has(id)
}

// enter decides a trigger_entered. The pawn counts as inside even if nothing fires.
func enter(b *batch.Batch, e *events.TriggerTouched) error {
	trigger, ok, err := find(b, e.Trigger)
	c := touch{b, e, trigger}
	switch {
	case !ok:
		c.answer(events.NotFired_not_found)
		return err
	case int(e.Shape) >= trigger.Shapes():
		c.answer(events.NotFired_no_shape)
		return b.Skip(events.ShapeNotFound, "trigger %q has %d shapes, and none numbered %d; give it one, or fire it with trigger_used",
			e.Trigger, trigger.Shapes(), e.Shape)
	}
	e.Namesake = isNamesake(b, e)
	again := c.wasInside()
	if err := b.Keep(); err != nil {
		return err
	}
	switch {
	case again:
		c.answer(events.NotFired_already_inside)
	case !settings.On(trigger.Given.TriggerOnOverlap):
		c.answer(events.NotFired_overlap_off)
	case e.Restoring || len(b.World.Level(b.Event.Level).Builds) > 0:
		c.answer(events.NotFired_building)
	default:
		return c.try()
	}
	return nil
}

// wasInside reports whether the entry adds nothing (T7). Where all players must be
// inside, a repeat may say that there are fewer of them now, which does.
func (c touch) wasInside() bool {
	pawn, inside := c.World.Inside.Get(pawnOf(c.Event.Level, c.Shard, c.TriggerTouched))
	if c.trigger.Takes() != events.Takes_all_players {
		return inside
	}
	players := c.playersInside()
	return players[c.Event.Player] && (!inside || int(pawn.Players) <= len(players))
}

func (c touch) playersInside() map[string]bool {
	players := map[string]bool{}
	for _, pawn := range c.World.PawnsIn(c.Event.Level, c.Trigger) {
		if pawn.Player != "" {
			players[pawn.Player] = true
		}
	}
	return players
}

// leave decides a trigger_left. One from a pawn that isn't known to be inside, as after a load, says nothing new.
func leave(b *batch.Batch, e *events.TriggerTouched) error {
	if _, ok, err := find(b, e.Trigger); !ok {
		return err
	}
	e.Namesake = isNamesake(b, e)
	pawn := b.World.Inside.At(pawnOf(b.Event.Level, b.Shard, e))
	if !slices.Contains(pawn.Shapes, e.Shape) {
		return nil
	}
	return b.Keep()
}

// use decides a trigger_used (T8).
func use(b *batch.Batch, e *events.TriggerTouched) error {
	trigger, ok, err := find(b, e.Trigger)
	c := touch{b, e, trigger}
	if !ok {
		c.answer(events.NotFired_not_found)
		return err
	}
	if err := b.Keep(); err != nil {
		return err
	}
	return c.try()
}

func (c touch) answer(why events.NotFired_Value) {
	c.Receipt.Triggers = append(c.Receipt.Triggers, &events.TriggerResult{Index: uint32(c.Index), Fired: new(why == mayFire), Why: why})
}

func (c touch) try() error {
	action, why := c.action(), c.whyNot()
	if why == mayFire && action == events.TriggerAction_checkpoint && !slots.CanCheckpoint(c.Batch) {
		why = events.NotFired_save_failed
	}
	if c.answer(why); why != mayFire {
		return nil
	}
	// The firing goes first, so that the save already holds it (T2).
	fact := c.Derive()
	kinds.TriggerFired.In(fact, &events.TriggerFired{Trigger: c.Trigger, Action: action, Pawn: c.Pawn})
	if err := c.Log(fact); err != nil {
		return err
	}
	return c.act(action)
}

func (c touch) whyNot() events.NotFired_Value {
	_, cooling := c.trigger.ReadyAt(c.World.Clocks.Play)
	switch takes := c.trigger.Takes(); {
	case !c.trigger.IsOn():
		return events.NotFired_disabled
	case takes != events.Takes_any_pawn && c.Event.Player == "":
		return events.NotFired_not_a_player
	case takes == events.Takes_local_players && !c.isLocal():
		if c.dedicated() {
			c.Warn(events.LocalPlayersOnServer, "trigger %q takes only local players, and a dedicated shard has none; let it take any_player", c.Trigger)
		}
		return events.NotFired_not_local
	case takes == events.Takes_all_players && len(c.playersInside()) < max(int(c.Players), 1):
		return events.NotFired_waiting_for_players
	case c.trigger.Triggered && c.trigger.Fires() != events.Fires_always:
		return events.NotFired_already_triggered
	case cooling:
		return events.NotFired_cooling_down
	case c.Veto:
		return events.NotFired_vetoed
	default:
		return mayFire
	}
}

func (c touch) dedicated() bool { return c.World.Shards.At(world.Name(c.Shard)).Dedicated }

func (c touch) isLocal() bool { return c.Local && !c.dedicated() }

// action is what the trigger does for this pawn (T9).
func (c touch) action() events.TriggerAction_Value {
	switch action := c.trigger.Action(); {
	case action != events.TriggerAction_automatic:
		return action
	case c.isLocal() && c.ShowsScreen:
		return events.TriggerAction_open_slot_screen
	default:
		return events.TriggerAction_checkpoint
	}
}

func (c touch) act(action events.TriggerAction_Value) error {
	given := c.trigger.Given
	save := &events.WaitingSave{Location: given.Location, Level: c.Event.Level, Trigger: c.Trigger}
	switch action {
	case events.TriggerAction_checkpoint:
		save.Kind, save.Checkpoint = events.SlotKind_checkpoint, cmp.Or(given.Checkpoint, given.Name)
		return slots.Request(c.Batch, save)
	case events.TriggerAction_autosave:
		save.Kind, save.Reason, save.IgnoreGap = events.SlotKind_autosave, cmp.Or(given.Reason, given.Actor, given.Name), given.IgnoreGap
		return slots.Request(c.Batch, save)
	default:
		if !c.isLocal() {
			c.Warn(events.RemotePlayer, "trigger %q asks for a slot screen for a remote player; send it to that player's client, or use automatic", c.Trigger)
		}
		fact := c.Derive()
		fact.Body = &events.Event_SlotScreenRequested{SlotScreenRequested: &events.SlotScreenRequested{
			Trigger: c.Trigger, Mode: cmp.Or(given.ScreenMode, events.ScreenMode_save),
		}}
		return c.Log(fact)
	}
}

// foldEntry folds a trigger_entered.
func foldEntry(f batch.Fact, e *events.TriggerTouched) error {
	id := pawnOf(f.Level, f.Writer, e)
	shapes := f.World.Inside.At(id).Shapes
	if !slices.Contains(shapes, e.Shape) {
		shapes = append(slices.Clip(shapes), e.Shape)
	}
	cow.Set(&f.World.Inside, f.World.Owner, id, world.Pawn{Shard: f.Writer, Player: f.Player, Shapes: shapes, Players: e.Players})
	return nil
}

// foldLeave folds a trigger_left. A pawn has left once it is in none of the shapes (T7).
func foldLeave(f batch.Fact, e *events.TriggerTouched) error {
	id := pawnOf(f.Level, f.Writer, e)
	pawn := f.World.Inside.At(id)
	if pawn.Shapes = slices.DeleteFunc(slices.Clone(pawn.Shapes), func(shape uint32) bool { return shape == e.Shape }); len(pawn.Shapes) == 0 {
		cow.Delete(&f.World.Inside, f.World.Owner, id)
	} else {
		cow.Set(&f.World.Inside, f.World.Owner, id, pawn)
	}
	return nil
}
