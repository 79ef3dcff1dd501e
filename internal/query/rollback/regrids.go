package rollback

import (
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
)

// A record that stands has followed every update, and its chain with it. One that the plan brings back has missed
// those since its step, and so has to catch up with their regrids and their classes.

// build names the time between two updates.
type build struct {
	manifest design.Hash
	updates  int
}

// regridded returns where the regrids since a step would have put what it replaced, given its site under today's names.
func (p *planner) regridded(s *step, site undo.Site) (undo.Site, error) {
	then := build{s.manifest.Hash(), s.updates}
	since, known := p.regrids[then]
	if !known {
		var err error
		since, err = records.RegriddedSince(p.w, s.manifest, s.updates)
		if err != nil {
			return site, err
		}
		p.regrids[then] = since
	}
	held := s.before
	held.Site = site
	return since.Site(held), nil
}

// renameClasses gives the spawned actors that the plan brings back today's classes.
func (p *planner) renameClasses() {
	for i := range p.preview.Changes {
		change := &p.preview.Changes[i]
		if undone := p.undone[change.Now.Site]; undone != nil {
			change.Target.Actor = records.WithClassesToday(p.w, undone.updates, undone.before.Level, change.Target.Actor)
		}
	}
}

func isRegrid(update world.Update) bool { return len(update.Regridded()) > 0 }
