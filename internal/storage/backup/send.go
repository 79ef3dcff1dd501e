package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/base/files"
	"github.com/coppice/coppice/internal/storage/store"
)

const (
	spoolPrefix = ".backup-spool-"
	// reserveBytes of the data folder's disk are never taken by a spool, which looks again after each checkBytes.
	reserveBytes = 1 << 30
	checkBytes   = 16 << 20
	// longestHold is how long a backup without a spool may keep trimmed history from being freed.
	longestHold = 5 * time.Minute
)

var (
	errNoSpool     = errors.New("the data folder has no room for a copy of the backup")
	errHoldsUpTrim = fmt.Errorf("%w, and sending it directly has held up a trim for %v; make room on that disk",
		errNoSpool, longestHold)
)

// shipment is a file that is to be sent.
type shipment struct {
	store *store.Store
	cut   *store.Cut
	dir   string
	file  file
}

func (s *shipment) name() string { return s.dir + "/" + s.file.name() }

// send closes the shipment's cut. An open cut may keep trimmed history in the data file, so the backup is first
// written to a spool on the same disk, and the cut is closed at that disk's pace, whatever the place's is.
func (f *Follower) send(ctx context.Context, s *shipment) error {
	defer s.cut.Close()
	fileBytes, err := s.store.FileBytes()
	if err != nil {
		return err
	}
	var expected int64
	if s.file.isWhole {
		expected = fileBytes
	}
	spool, err := newSpool(ctx, f.service.Data, expected)
	if err != nil {
		return f.stream(ctx, s, fileBytes)
	}
	defer spool.discard()
	err = s.cut.Write(ctx, spool)
	if errors.Is(err, errNoSpool) {
		spool.discard()
		return f.stream(ctx, s, fileBytes)
	}
	if err != nil {
		return err
	}
	s.cut.Close()
	content := io.NewSectionReader(spool.file, 0, spool.bytes)
	return f.place.put(ctx, s.name(), body{Reader: content, bytes: spool.bytes, isExact: true})
}

// stream sends a backup as it is read, and gives up rather than hold a trim up for long.
func (f *Follower) stream(ctx context.Context, s *shipment, atMost int64) error {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	in, out := io.Pipe()
	defer in.Close() //nolint:errcheck // It can't fail.

	helpers.Go(func() { out.CloseWithError(s.cut.Write(ctx, out)) })
	helpers.Go(func() {
		began := time.Now()
		for clock.Pause(ctx, time.Second) {
			if min(s.store.FreeingHeldFor(), time.Since(began)) > longestHold {
				cancel(errHoldsUpTrim)
			}
		}
	})
	err := f.place.put(ctx, s.name(), body{Reader: in, bytes: atMost})
	if err != nil && errors.Is(context.Cause(ctx), errHoldsUpTrim) {
		return errHoldsUpTrim
	}
	return err
}

// spool is a temporary file that leaves the service room to write.
type spool struct {
	file *os.File
	dir  string
	// interrupted returns an error once the backup is no longer wanted.
	interrupted      func() error
	bytes, checkedAt int64
}

func newSpool(ctx context.Context, dir string, expected int64) (*spool, error) {
	if !hasRoom(dir, expected) {
		return nil, errNoSpool
	}
	file, err := os.CreateTemp(dir, spoolPrefix)
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // Then a kill leaves nothing behind. Windows refuses, and removeSpools sees to that.
	return &spool{file: file, dir: dir, interrupted: ctx.Err}, nil
}

func hasRoom(dir string, bytes int64) bool {
	free, err := files.Free(dir)
	return err == nil && free > uint64(bytes)+reserveBytes
}

func (s *spool) Write(data []byte) (int, error) {
	if s.bytes-s.checkedAt >= checkBytes {
		s.checkedAt = s.bytes
		if !hasRoom(s.dir, 0) {
			return 0, errNoSpool
		}
	}
	n, err := s.file.Write(data)
	s.bytes += int64(n)
	if err != nil {
		err = fmt.Errorf("%w: %w", errNoSpool, err)
	}
	return n, cmp.Or(err, s.interrupted())
}

// discard may be called twice. Nothing is lost if it fails.
func (s *spool) discard() {
	_ = s.file.Close()
	_ = os.Remove(s.file.Name())
}

// removeSpools removes what a killed process has left, as far as it can.
func removeSpools(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), spoolPrefix) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
