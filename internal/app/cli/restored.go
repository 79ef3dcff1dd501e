package cli

import "github.com/coppice/coppice/events"

// This file has what the commands that read on from a seq do when the world was restored meanwhile.

// followLineage keeps the cursor in the history that a page of rows is of.
func (e *exporting) followLineage(world string, page *events.RowPage) {
	if page.Lineage != "" {
		e.cursor.SetLineage(world, page.Lineage)
	}
	if page.VoidFrom == 0 {
		return
	}
	e.warnf("%s was restored: its rows from seq %d to %d in earlier exports are void, and this one goes on from seq %d",
		world, page.VoidFrom, e.cursor.Worlds[world], page.VoidFrom)
	e.cursor.Worlds[world] = page.VoidFrom - 1
	if e.voidFrom == nil {
		e.voidFrom = map[string]uint64{}
	}
	e.voidFrom[world] = page.VoidFrom
}

// afterRestore returns the seq after which a log goes on, given the last that it has passed and the next answer.
func (a *app) afterRestore(world string, after uint64, page *events.History) uint64 {
	mark := page.Restored
	if mark == nil || after < mark.Seq {
		return after
	}
	a.warnf("%s was restored: its events from seq %d to %d are lost, and the log goes on from seq %d",
		world, mark.Seq, after, mark.Seq)
	return mark.Seq - 1
}
