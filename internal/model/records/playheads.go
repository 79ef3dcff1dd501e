package records

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/handlers"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// levelClocks are the clocks that levels' playheads go by (E9).
type levelClocks struct{ notRestored }

func (levelClocks) owns() []string { return []string{"Clock"} }

func (levelClocks) fork(f *forking, name string, from *world.Level) {
	f.w.EditLevel(name).Clock = from.Clock
}

func (levelClocks) write(_ Sink, _ string, from *world.Level, into *stored.Level) error {
	into.PlayheadLag = from.Clock.Lag
	into.PlayheadsStartedAt = from.Clock.Started
	into.PlayheadsStoppedAt = from.Clock.Stopped
	return nil
}

func (levelClocks) read(r *Reader, from *stored.Level) error {
	r.World.EditLevel(from.Name).Clock = world.LevelClock{
		Lag: from.PlayheadLag, Started: from.PlayheadsStartedAt, Stopped: from.PlayheadsStoppedAt,
	}
	return nil
}

// rename has the clock follow its level, unless actors already go by another under the new name.
func (levelClocks) rename(m move) error {
	if m.to() == m.from {
		return nil
	}
	m.later(func() {
		if m.w.Level(m.to()).Actors.Len() == 0 {
			m.w.EditLevel(m.to()).Clock = m.level.Clock
		}
	})
	return nil
}

// reset lets the clock run on, as the world's do.
func (levelClocks) reset(*Restart) error { return nil }

func (levelClocks) show(*page, *world.Level) error { return nil }

// SettlePlayheads moves a world's playheads on to its present, before it gets the next design (E14).
// With renames, an actor's next design may be under any name, so all are moved on. That does no harm.
func SettlePlayheads(w *world.World, next *design.Manifest, renames bool) error {
	for key, level := range w.Freeze().Levels.All() {
		name := string(key)
		if !renames && !level.HasVisitors() && next.DesignHash(name) == w.Manifest.DesignHash(name) {
			continue
		}
		for _, record := range level.Actors.All() {
			if record.State.Spawned || !handlers.HasPlayheads(record.State.Engine) {
				continue
			}
			actor, err := w.FindActor(name, record.State.Actor)
			if err != nil {
				return err
			}
			coming, err := next.Level(world.DesignLevel(name, record))
			if err != nil {
				return err
			}
			if renames || !hasSameTargets(actor, world.LiveActor{Design: coming.Actor(actor.Name)}) {
				// The record keeps its seq: an update is no play, and must not hold off a reset.
				w.UpdateActor(name, actor.Name, settled(w, name, actor))
			}
		}
	}
	return nil
}

func hasSameTargets(a, b world.LiveActor) bool {
	return proto.Equal(a.Described().GetTargets(), b.Described().GetTargets())
}

// Settled is [SettlePlayheads] for an earlier state that is about to catch up with today's. Both stay as they are.
func Settled(earlier, today *world.World) (*world.World, error) {
	w := earlier.Thaw()
	w.Seq = today.Seq // What changes is written now, and snapshots tell their parts apart by that.
	err := SettlePlayheads(w, today.Manifest, len(today.Updates) > len(earlier.Updates))
	w.Seq = earlier.Seq
	return w.Freeze(), err
}

// settled returns an actor's record with its playheads as they are in w.
func settled(w *world.World, level string, actor world.LiveActor) *world.Actor {
	a := handlers.NewActor(actor.Described(), proto.CloneOf(actor.State().Engine), w.Rules, w.LevelTime(level))
	a.Settle()
	return actor.Record.WithEngine(a.Result())
}
