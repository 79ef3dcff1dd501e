package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Copy makes a data folder from another follower's backup, with that one's place in the stream. It checks the hash chains, and replays nothing.
func Copy(ctx context.Context, dir string, backup io.Reader) error {
	return Build(dir, func(s *store.Store) error {
		loader, cursor := s.NewLoader(), []byte(nil)
		for entry, err := range store.ArchiveEntries(backup) {
			if err = cmp.Or(err, ctx.Err()); err == nil {
				err = loader.Add(entry)
			}
			if err != nil {
				return err
			} else if begin := entry.GetBegin(); begin != nil {
				cursor = begin.Cursor
			}
		}
		worlds, err := loader.Finish(cursor)
		for _, world := range worlds {
			err = errors.Join(err, world.Fault)
		}
		return err
	})
}

// Seed is [Restore] to the folder of a new cluster's first node.
func Seed(ctx context.Context, dir string, partitions int, r Restoring) (*Report, error) {
	if err := checkEmpty(dir); err != nil {
		return nil, err
	}
	sum := new(Report)
	pieces := r.Pieces
	for p := range partitions {
		r.Pieces = piecesOf(pieces, p, partitions)
		r.Wants = func(world string) bool { return store.PartitionOf(world, partitions) == p }
		report, err := Restore(ctx, store.PartitionDir(dir, p), r)
		if err != nil {
			return nil, err
		}
		sum.add(report)
	}
	return sum, store.Marker{Partitions: partitions}.Write(dir)
}

func checkEmpty(dir string) error {
	if marker, err := store.ReadMarker(dir); err != nil || marker != nil || store.HasFile(dir) {
		return cmp.Or(err, errTaken(dir))
	}
	return nil
}

func errTaken(dir string) error {
	return fmt.Errorf("%s holds data already; name a new folder, and move it into place afterwards", dir)
}

func (r *Report) add(other *Report) {
	r.Worlds, r.Events, r.Snapshots = r.Worlds+other.Worlds, r.Events+other.Events, r.Snapshots+other.Snapshots
	r.Rebuilt = append(r.Rebuilt, other.Rebuilt...)
	r.WrongTimes = append(r.WrongTimes, other.WrongTimes...)
}

// Stores lists the folders with a data file: that of a service alone, or those of the partitions that a node has.
func Stores(dir string) (dirs []string, partitions int, err error) {
	marker, err := store.ReadMarker(dir)
	if err != nil || marker == nil {
		return []string{dir}, 0, err
	}
	for p := range marker.Partitions {
		if store.HasFile(store.PartitionDir(dir, p)) {
			dirs = append(dirs, store.PartitionDir(dir, p))
		}
	}
	return dirs, marker.Partitions, nil
}

// Dump writes a whole backup of a folder that no service has open. A node's must have every partition.
func Dump(dir string, out io.Writer) error {
	dirs, partitions, err := Stores(dir)
	if err == nil && len(dirs) < partitions {
		err = fmt.Errorf("%s has %d partitions of %d; copy the others' folders there from their nodes", dir, len(dirs), partitions)
	}
	for p := 0; p < len(dirs) && err == nil; p++ {
		var s *store.Store
		if s, err = store.OpenExisting(dirs[p], true); err == nil {
			err = errors.Join(s.Dump(out, &stored.Begin{Partition: uint32(p), Partitions: uint32(partitions)}), s.Close())
		}
	}
	return err
}
