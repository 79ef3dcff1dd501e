package cluster

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/stored"
)

// outlivedName is the file in a partition's folder that lists the peers that were down while the follower served, each
// with the time of its last report. As long as that report is the last, the peer can't be further on, so a start need
// not wait for it. To lose the file costs only that wait, so it isn't synced.
const outlivedName = "OUTLIVED"

// noteOutlived brings the file up with the partition's reports. Its calls must not overlap.
func (f *follower) noteOutlived(reports map[string]*stored.Standing) {
	// If this node's own report is old, all of them may be from a copy.
	own := reports[f.node.options.Node]
	if own == nil || own.Follower.State == events.FollowerState_silent || !f.progress.isServing() {
		return
	}
	outlived := map[string]time.Time{}
	for peer, report := range reports {
		if report.Follower.State == events.FollowerState_silent {
			outlived[peer] = report.Follower.Time.AsTime()
		}
	}
	if maps.EqualFunc(outlived, f.readOutlived(), time.Time.Equal) {
		return
	}
	text, err := json.Marshal(outlived)
	if err == nil {
		err = os.WriteFile(filepath.Join(f.dir, outlivedName), text, 0o600)
	}
	if err != nil {
		f.log.Warn("cannot note which nodes are down; the next start may wait for them", "cause", err)
	}
}

// readOutlived returns none if the file is missing or torn.
func (f *follower) readOutlived() map[string]time.Time {
	var outlived map[string]time.Time
	text, err := os.ReadFile(filepath.Join(f.dir, outlivedName))
	if err != nil || json.Unmarshal(text, &outlived) != nil {
		return nil
	}
	return outlived
}
