package records

import (
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// realClock ties a world's real_time to the service's time. It runs on through a load (X3).
type realClock struct {
	notRenamed
	notReset
	notShown
	notRestored
}

func (realClock) owns() []string { return []string{"RealOrigin"} }

func (realClock) fork(to, from *world.World) { to.RealOrigin = from.RealOrigin }

func (realClock) write(from *world.World, into *stored.Snapshot) { into.RealOrigin = from.RealOrigin }

func (realClock) read(r *Reader, from *stored.Snapshot) error {
	r.World.RealOrigin = from.RealOrigin
	return nil
}
