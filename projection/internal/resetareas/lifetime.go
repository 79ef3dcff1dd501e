package resetareas

import (
	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/kinds"
	"github.com/coppice/coppice/projection/internal/batch"
)

func init() {
	batch.Register(kinds.AreaRenewed, batch.Rule[*events.AreaRenewed]{Decide: renew, Fold: foldRenewal})
}

// renew decides an area_renewed (X6).
func renew(b *batch.Batch, e *events.AreaRenewed) error {
	area, err := b.World.FindArea(b.Event.Level, e.Name)
	switch {
	case err != nil:
		return err
	case area.Described == nil:
		return b.Skip(events.AreaNotFound, "%s has no area %q; renew it where its carrier has moved to, or "+
			"place it again if it has expired", b.Event.Level, e.Name)
	case area.Placed == nil:
		return b.Skip(events.NoLifetime, "%q is of the design, and never expires; renew only placed areas", e.Name)
	}
	after, ok := b.Renewal(e.Name, e.ExpiresAfter, area.Placed.ExpiresAfter)
	if !ok {
		return nil
	}
	e.ExpiresAfter = &after
	e.ExpiresAt = b.ExpiresAt(after)
	return b.Keep()
}

func foldRenewal(f batch.Fact, e *events.AreaRenewed) error {
	area := f.World.Level(f.Level).Area(e.Name)
	if area.Placed == nil {
		return nil
	}
	area.Placed = proto.CloneOf(area.Placed)
	area.Placed.ExpiresAfter = e.GetExpiresAfter()
	area.Placed.ExpiresAt = e.ExpiresAt
	area.Seq = f.World.Seq
	f.World.SetArea(f.Level, e.Name, area)
	return nil
}

// expire leaves in a compactor's list the areas that must go as things are now (X7).
func expire(b *batch.Batch, e *events.ToolsReset) error {
	hands := b.World.HandsIn(b.Event.Level)
	var expired []*events.UndoneTool
	for _, entry := range e.Areas {
		area := b.World.Level(b.Event.Level).Area(entry.Name)
		held, err := hands.Hold(area.Placed.GetActor())
		if err != nil {
			return err
		}
		if !held && area.Placed != nil && b.HasExpired(area.Placed.ExpiresAt) {
			entry.Undoes = area.Seq
			expired = append(expired, entry)
		}
	}
	e.Areas = expired
	return nil
}
