package restores

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/ingest"
	"github.com/coppice/coppice/internal/storage/backup"
	"github.com/coppice/coppice/internal/test/servicetest"
)

func TestOneWorldIsRestoredFromAPlaceThatThenFollowsOn(t *testing.T) {
	t.Parallel()
	place := filepath.Join(t.TempDir(), "backups")
	r := start(t, ingest.Options{Backup: backup.Options{Place: place, Every: 50 * time.Millisecond}})
	awaitBackup := func(says string) {
		servicetest.Eventually(t, "the place has "+says, func() bool {
			output := new(transcript)
			command(t.Context(), r.URL(), output, "verify", place)
			return strings.Contains(output.String(), says)
		})
	}
	restoreTo := func(seq int, log []*events.Event) {
		until := log[seq-1].Time.AsTime().Format(time.RFC3339Nano)
		r.run(0, "restored valley", "restore", place, "--world", valley, "--until", until, "--apply")
		r.wantRestored(log[:seq])
	}
	r.fell(valley, 9)
	r.fell(valley, 20)
	awaitBackup("31 events")
	r.fell(valley, 1)
	lost := r.log(valley)
	awaitBackup("32 events")

	restoreTo(10, lost)
	r.fell(valley, 3)
	awaitBackup("15 events")
	restoreTo(30, lost) // The place still has what the first restore lost.
	r.fell(moor, 5)
	awaitBackup("37 events")
	want := r.log(valley)
	r.restoreAll(place)
	r.wantRestored(want)
}
