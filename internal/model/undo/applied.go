package undo

import "github.com/coppice/coppice/events"

// Applied returns how many things a repair has changed: those of its plan, less those written since its preview.
func Applied(done *events.Rollback) uint64 {
	changed := done.ChangeCount
	for _, issue := range done.Receipt.GetIssues() {
		if issue.Code == events.ChangedSincePreview {
			changed -= issue.Count
		}
	}
	return changed
}
