package simulation

import (
	"bytes"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/internal/wire/kinds"
)

// Any steps come before a backup, between that and a restore, and after the mark.
func TestRestoresAmongAllElse(t *testing.T) {
	rapid.Check(t, func(t2 *rapid.T) {
		r := start(t.Context(), t2, map[*kinds.Kind]int{})
		steps := r.steps()
		names := slices.Sorted(maps.Keys(steps))
		for _, then := range []func(*rapid.T){r.backUp, r.backUp, r.restore, r.restore, r.checkPast} {
			for range 2 {
				// Rapid favours the first of a list, so the list is turned by a count that moves on.
				drawn := rapid.IntRange(0, len(names)-1).Draw(t2, "")
				steps[names[(drawn+7*int(r.ids))%len(names)]](t2)
			}
			then(t2)
			r.checkPresent(t2)
		}
	})
}

// backup is an export of the run's world, and how far the plain fold had come.
type backup struct {
	world  string
	file   []byte
	facts  []*events.Event
	states []*world.World
	lagged uint64
}

func (r *run) backUp(t *rapid.T) {
	t.Logf("back up %s at seq %d", r.world, r.plain.w.Seq)
	var file bytes.Buffer
	_, err := r.client.Backup(r.ctx, r.world, new(events.BackupRequest), &file)
	must(t, err)
	r.backups = append(r.backups, backup{
		world: r.world, file: file.Bytes(), lagged: r.lagged,
		facts: slices.Clip(r.plain.facts), states: slices.Clip(r.plain.states),
	})
}

// restore puts any backup of the world back, even one of a history that an earlier restore has lost.
func (r *run) restore(t *rapid.T) {
	r.backups = slices.DeleteFunc(r.backups, func(b backup) bool { return b.world != r.world })
	if len(r.backups) == 0 { // Play has moved on to a fork or a copy.
		r.backUp(t)
		r.playAnything(t)
	}
	b := r.backups[rapid.IntRange(0, len(r.backups)-1).Draw(t, "")]
	t.Logf("restore %s to seq %d", r.world, len(b.facts)-1)
	epoch := r.plain.w.Epoch
	mark, err := r.client.Restore(r.ctx, r.world, bytes.NewReader(b.file), &events.RestoreRequest{Id: r.newID()})
	must(t, err)
	if mark.Seq != uint64(len(b.facts)) || mark.Epoch <= epoch {
		t.Fatalf("the restore to seq %d, in epoch %d, has the mark %v", len(b.facts)-1, epoch, mark)
	}
	r.plain.facts = b.facts
	r.plain.states = b.states
	r.plain.w = r.plain.now().Thaw()
	r.lagged = b.lagged
	r.watcher = nil
	r.follow(t)
	if r.speaker(t).oneIn(2) {
		_, err := r.service.Store.Reclaim(r.ctx)
		must(t, err)
	}
	must(t, r.service.Store.VerifyLog(func(int) {}))
	r.checkSlots(t)
}
