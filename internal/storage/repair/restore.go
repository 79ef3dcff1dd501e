// Package repair works on data folders that no service has open: it restores, verifies and salvages them.
package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/oklog/ulid/v2"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/base/files"
	"github.com/coppice/coppice/internal/storage/history"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Progress is told how many more events have been gone through.
type Progress func(events int)

// Restoring says what to restore.
type Restoring struct {
	// Files are a whole backup and any that went on from it, in any order.
	Files []string
	// Pieces stand in for Files, and are in order. Note goes with them, into the new folder's [store.Store.BackupNote].
	Pieces []Piece
	Note   []byte
	// Until, unless it is zero, leaves out what came later.
	Until time.Time
	// Wants, if set, picks the worlds.
	Wants    func(world string) bool
	Progress Progress
	// Unmarked leaves the logs as the backups have them, for a folder that no service is to run on.
	Unmarked bool
	// Operator, Reason and Source, which names the backups, are for the audit list.
	Operator, Reason, Source string
}

// Described returns what the audit list is to say of the backups and the moment.
func (r Restoring) Described() *events.RestoreRequest {
	described := &events.RestoreRequest{Source: r.Source}
	if !r.Until.IsZero() {
		described.Until = timestamppb.New(r.Until)
	}
	return described
}

// Restore makes a data folder from backups, verifies it, and ends each world with a world_restored.
// The folder has its file only if all went well.
func Restore(ctx context.Context, dir string, r Restoring) (report *Report, err error) {
	pieces, err := r.pieces()
	if err != nil {
		return nil, err
	}
	err = Build(dir, func(s *store.Store) error {
		loader := s.NewLoader()
		cut := timeCut{until: r.Until}
		if loader.Wants = r.Wants; !r.Until.IsZero() {
			loader.Until = r.Until.UnixMicro()
			loader.Keeps = cut.keeps
		}
		if err := loadPieces(ctx, loader, pieces); err != nil {
			return err
		}
		worlds, err := loader.Finish(nil)
		for name, world := range worlds {
			switch {
			case err != nil:
			case errors.Is(world.Fault, store.ErrTrimmed):
				err = fmt.Errorf("world %s can't be restored to that time: %w; use an earlier backup", name, world.Fault)
			case world.Fault != nil:
				err = fmt.Errorf("world %s: %w; the backups don't belong together", name, world.Fault)
			case world.Cut:
				err = mendHead(s, name)
			}
		}
		if err == nil {
			report, err = verify(ctx, s, r.Progress, true)
		}
		if err == nil {
			report.WrongTimes = cut.wrongTimes
		}
		if err == nil && !r.Unmarked {
			err = errors.Join(markWorlds(ctx, s), r.note(s))
		}
		if err == nil && r.Note != nil {
			err = s.SetBackupNote(r.Note)
		}
		return err
	})
	return report, err
}

// timeCut ends each world at a time, and notes those where the first record that it leaves out may be from before.
type timeCut struct {
	until      time.Time
	wrongTimes []string
}

func (c *timeCut) keeps(world string, record *stored.Record) bool {
	if record.Time <= c.until.UnixMicro() {
		return true
	}
	var sent time.Time
	if len(record.BatchId) == len(ulid.ULID{}) {
		sent = ulid.ULID(record.BatchId).Timestamp()
	}
	if clock.Misplaces(c.until, sent, time.UnixMicro(record.Time), time.Now()) {
		c.wrongTimes = append(c.wrongTimes, world)
	}
	return false
}

// Begins checks a backup's file, and returns what each of its archives begins with.
func Begins(path string) ([]*stored.Begin, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	begins, err := store.CheckArchive(file)
	if errors.Is(err, store.ErrUnsoundArchive) {
		return nil, fmt.Errorf("%s is %w; use another copy of it, or another backup", path, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return begins, nil
}

// inOrder checks that some files are a whole backup and an unbroken line of later ones, and sorts them.
func inOrder(paths []string) ([]string, error) {
	first := map[string]*stored.Begin{}
	for _, path := range paths {
		begins, err := Begins(path)
		if err != nil {
			return nil, err
		}
		first[path] = begins[0]
	}
	paths = slices.Compact(slices.SortedFunc(slices.Values(paths), func(a, b string) int { return cmp.Compare(first[a].Time, first[b].Time) }))
	marks := []string{""}
	for i, path := range paths {
		switch begin := first[path]; {
		case !slices.Contains(marks, begin.Since):
			return nil, fmt.Errorf("%s goes on from an earlier backup that is not among these; name the whole backup and each one since", path)
		case i > 0 && begin.Since == "":
			return nil, fmt.Errorf("%s and %s are both whole backups; name one, and those that went on from it", paths[0], path)
		}
		marks = append(marks, first[path].Mark)
	}
	return paths, nil
}

// Build has fill make a store out of sight, and then moves it into a folder that has none.
func Build(dir string, fill func(*store.Store) error) error {
	path := filepath.Join(dir, store.FileName)
	if err := checkEmpty(dir); err != nil {
		return err
	}
	draft := files.DraftOf(path)
	defer os.RemoveAll(draft) //nolint:errcheck // A draft that stays behind does no harm.
	s, err := store.Open(draft)
	if err != nil {
		return err
	}
	if err := errors.Join(fill(s), s.Close()); err != nil {
		return err
	}
	if err = files.Publish(filepath.Join(draft, store.FileName), path, false); errors.Is(err, fs.ErrExist) {
		return errTaken(dir)
	}
	return errors.Join(err, files.SyncDir(filepath.Dir(dir)))
}

// mendHead completes the head of a world that ends within a block, and has the compactor look at it again.
func mendHead(s *store.Store, name string) error {
	if s.Head(name) == nil {
		return nil
	}
	rebuilt, err := history.New(s, slog.New(slog.DiscardHandler)).Rebuild(name, s.Head(name).Seq)
	if err != nil {
		return err
	}
	run := s.NewRun(name)
	head := run.Head()
	head.Epoch, head.Manifest = rebuilt.World.Epoch, rebuilt.World.Manifest.Hash().Bytes()
	head.Owed, head.Decided = head.Seq, min(head.Decided, head.Seq-1)
	head.Leased = 0
	if rebuilt.World.Leases.Len() > 0 {
		head.Leased = head.Seq
	}
	return s.Commit([]*store.Run{run})
}
