package backup

import (
	"context"
	"slices"
	"strings"
	"time"
)

// Pruning keeps every moment of the last Keep restorable, and deletes nothing unless a sound chain makes up for it.
// Its times are confirmed ones, so a clock that jumps ahead makes nothing old. With a zero time nothing is old either.

// pruneLine deletes what lies before the line's anchor: its last whole backup that is older than Keep.
func (f *Follower) pruneLine(ctx context.Context, own *era, l *line, arrived *arrival, now time.Time) error {
	files, err := listFiles(ctx, f.place, arrived.dir)
	if err != nil {
		return err
	}
	if !isSound(files, arrived.number) {
		l.log.Error("a backup has gone from its place; making a whole one", "place", f.place.describe(arrived.dir))
		l.isBroken.Store(true)
		return nil
	}
	anchor := lastWhole(files, now.Add(-f.options.Keep))
	if anchor < 0 {
		return nil
	}
	if err := f.removeBefore(ctx, arrived.dir, files[anchor].number); err != nil {
		return err
	}

	// The anchor also makes up for the lines of nodes that have gone, or have had their disks replaced.
	lines, err := own.lines(ctx, f.place)
	if err != nil {
		return err
	}
	for _, dir := range lines[l.partition] {
		if dir == arrived.dir {
			continue
		}
		if err := f.pruneIfEnded(ctx, dir, files[anchor], now); err != nil {
			return err
		}
	}
	return nil
}

func (f *Follower) pruneIfEnded(ctx context.Context, dir string, anchor file, now time.Time) error {
	files, err := listFiles(ctx, f.place, dir)
	if err != nil || len(files) == 0 {
		return err
	}
	last := files[len(files)-1]
	if !f.hasEnded(last.time, now) || isFurther(last, anchor) {
		return nil
	}
	return f.removeBefore(ctx, dir, last.number+1)
}

// hasEnded tells an old writer from an idle one, which still makes its whole backups.
func (f *Follower) hasEnded(lastWritten, now time.Time) bool {
	return lastWritten.Before(now.Add(-max(f.options.Keep, 2*f.options.WholeEvery)))
}

// pruneEras deletes the earlier histories, once the service's own has lasted for Keep and can be restored.
func (f *Follower) pruneEras(ctx context.Context, own *era, earlier []*era, now time.Time) error {
	if len(earlier) == 0 || own.Began.After(now.Add(-f.options.Keep)) {
		return nil
	}
	trial := Plan{place: f.place}
	if err := trial.addEra(ctx, own); err != nil {
		return err
	}
	for _, e := range earlier {
		last, err := lastWritten(ctx, f.place, e)
		if err == nil && f.hasEnded(last, now) {
			err = f.removeEra(ctx, e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *Follower) removeEra(ctx context.Context, e *era) error {
	const afterAll = ^uint64(0)
	lines, err := e.lines(ctx, f.place)
	if err != nil {
		return err
	}
	for _, dir := range slices.Concat(lines...) {
		if err := f.removeBefore(ctx, dir, afterAll); err != nil {
			return err
		}
	}
	return f.place.remove(ctx, e.dir, []string{markerName})
}

// removeBefore deletes a line's files up to a number, with the drafts that a kill has left of them, and nothing else.
func (f *Follower) removeBefore(ctx context.Context, dir string, number uint64) error {
	found, err := f.place.list(ctx, dir)
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range found {
		name, _, _ := strings.Cut(strings.TrimPrefix(entry.name, "."), ".part-")
		parsed, ok := parseFile(listed{name: name})
		if ok && parsed.number < number {
			names = append(names, entry.name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	// From the back, so that what an interruption leaves is still a chain.
	slices.Sort(names)
	slices.Reverse(names)
	if err := f.place.remove(ctx, dir, names); err != nil {
		return err
	}
	f.log.Info("pruned old backups", "place", f.place.describe(dir), "files", len(names))
	return nil
}
