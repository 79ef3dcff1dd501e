package revert

import (
	"slices"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/records"
	"github.com/coppice/coppice/internal/model/undo"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/query/things"
)

// A whole list stays with the design that it began from (I8). Where the moment's has another,
// one tree has two keys, a nudge apart, and so looks like two differences.

type listSite struct {
	level string
	table world.TableID
}

// withoutEqualLists leaves out the lists that differ in nothing but that.
func (r *reverter) withoutEqualLists(list []difference, designs *design.Library) []difference {
	byList := map[listSite][]*difference{}
	for i := range list {
		if d := &list[i]; r.isOfWholeList(d) {
			byList[d.listSite()] = append(byList[d.listSite()], d)
		}
	}
	isEqual := map[listSite]bool{}
	for site, differences := range byList {
		isEqual[site] = r.cancelOut(differences, designs)
	}
	return slices.DeleteFunc(list, func(d difference) bool { return r.isOfWholeList(&d) && isEqual[d.listSite()] })
}

func (r *reverter) isOfWholeList(d *difference) bool {
	return d.now.Kind == undo.Instance && !d.now.IsAdded() && records.HoldingAt(r.now.World, d.now.Site).Whole != nil
}

func (d *difference) listSite() listSite { return listSite{d.now.Level, d.now.Table} }

// cancelOut reports whether the moment's records would come back as the very ones that they replace.
func (r *reverter) cancelOut(differences []*difference, designs *design.Library) bool {
	replaced := map[undo.Site]*things.Thing{}
	for _, d := range differences {
		if d.now.HasRecord() {
			replaced[d.now.Site] = &d.now
		}
	}
	for _, d := range differences {
		if !d.then.HasRecord() {
			continue
		}
		if d.then.List == world.Unmatched { // It comes back unmatched, whatever the list's design has there.
			return false
		}
		site, err := records.Matched(r.now.World, designs, d.now.Site)
		r.now.Check(err)
		if now := replaced[site]; now == nil || !things.Same(now, &d.then) {
			return false
		}
		delete(replaced, site)
	}
	return len(replaced) == 0
}
