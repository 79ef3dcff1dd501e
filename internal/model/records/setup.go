package records

import (
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/settings"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/stored"
)

// setup is a world's rules and design, and the renames of its past updates.
type setup struct {
	notRenamed
	notReset
	// Every page of a state names the design, and not just the first.
	notShown
	notRestored
}

func (setup) owns() []string { return []string{"Rules", "Manifest", "Updates"} }

// fork leaves out the past updates, which only older slots need.
func (setup) fork(to, from *world.World) {
	to.Rules = from.Rules
	to.Manifest = from.Manifest
}

func (setup) write(from *world.World, into *stored.Snapshot) {
	into.Rules = from.Rules.Given
	into.Manifest = from.Manifest.Hash().Bytes()
	for _, update := range from.Updates {
		into.Updates = append(into.Updates, &stored.Update{
			Renames: update.Renames, KeepsNamesakes: update.KeepsNamesakes, Grid: update.Grid.Bytes(),
		})
	}
}

func (setup) read(r *Reader, from *stored.Snapshot) (err error) {
	w := r.World
	w.Rules = settings.NewRules(from.Rules)
	for _, update := range from.Updates {
		w.Updates = append(w.Updates, world.Update{
			Renames: update.Renames, KeepsNamesakes: update.KeepsNamesakes, Grid: design.HashFrom(update.Grid),
		})
	}
	w.Manifest, err = r.Designs.Manifest(design.HashFrom(from.Manifest))
	return err
}
