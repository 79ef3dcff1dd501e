package verbs

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coppice/coppice/bus"
	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/storage/store"
	"github.com/coppice/coppice/internal/wire/stored"
)

const (
	// maxBackups bounds those being read at once, each of which holds a page and keeps trimmed space from being freed.
	maxBackups = 8
	// backupPatience is how long a backup waits for its reader to ask for more.
	backupPatience = time.Minute
)

// backups are those being read. A stalled reader blocks only its own pipe, and no transaction.
type backups struct {
	mu   sync.Mutex
	open map[string]*backup
	// reading counts those that aren't written to their end.
	reading int
	writing sync.WaitGroup
}

type backup struct {
	pipe *io.PipeReader
	idle *time.Timer

	mu sync.Mutex
	// last is page number given, kept for a request that is sent again.
	last  *events.BackupPage
	given int
}

func (c *call) backup(request *events.BackupRequest) (*events.BackupPage, error) {
	id, number, _ := strings.Cut(request.Page, "/")
	if request.Page == "" {
		var err error
		if id, err = c.beginBackup(request); err != nil {
			return nil, err
		}
		number = "1"
	}
	c.backups.mu.Lock()
	b := c.backups.open[id]
	c.backups.mu.Unlock()
	if b == nil {
		return nil, events.Errorf(events.NotFound, "page: the backup is over, since the service was restarted or its reader paused for %v; begin again", backupPatience)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	// The time that a page takes to make is not the reader's.
	b.idle.Stop()
	defer b.idle.Reset(backupPatience)
	if number == fmt.Sprint(b.given) {
		return b.last, nil
	} else if number != fmt.Sprint(b.given+1) {
		return nil, events.Errorf(events.Invalid, "page: %.80q is not the next of the last answer", request.Page)
	}
	data := make([]byte, fetchBytes)
	n, err := io.ReadFull(b.pipe, data)
	b.given, b.last = b.given+1, &events.BackupPage{Data: data[:n], Partitions: c.partitions}
	if err == nil {
		b.last.Next = fmt.Sprintf("%s/%d", id, b.given+1)
		return b.last, nil
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		c.backups.end(id, b.given > 1)
		return b.last, nil
	}
	c.backups.end(id, false)
	if refusal, ok := err.(*events.Error); ok { //nolint:errorlint // As in Service.failure.
		return nil, refusal
	}
	if errors.Is(err, store.ErrRestoredSince) {
		return nil, events.Errorf(events.Invalid, "since: %v; make a whole backup", err)
	}
	c.log.Error("cannot make a backup", "cause", err)
	return nil, events.Errorf(events.NotFound, "the backup broke off: %v; begin again", err)
}

func (c *call) beginBackup(request *events.BackupRequest) (id string, err error) {
	write := func(out io.Writer) error {
		return c.store.Dump(out, &stored.Begin{Since: request.Since, Partition: request.Partition, Partitions: c.partitions})
	}
	switch {
	case c.world != bus.NoWorld:
		if _, err := c.head(); err != nil {
			return "", err
		}
		write = func(out io.Writer) error { return c.store.DumpWorld(out, c.world, c.proveExport) }
	case request.Since != "" && !c.store.Owns(request.Since):
		return "", events.Errorf(events.Invalid, "since: %v, which may have been restored since; make a whole backup", store.ErrForeignMark)
	}
	// A full disk must not bar a backup, so the service's log stands in for the audit list then.
	if err := c.note("backup", request); err != nil {
		c.log.Warn("cannot note a backup in the audit list", "user", c.user, "world", c.world, "cause", err)
	}
	all := &c.backups
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.reading >= maxBackups {
		return "", events.Errorf(events.Overloaded, "%d backups are being read; wait for one to end", maxBackups)
	}
	reader, writer := io.Pipe()
	id = c.store.ID() + "-" + rand.Text()
	all.open[id], all.reading = &backup{pipe: reader, idle: time.AfterFunc(backupPatience, func() { all.end(id, false) })}, all.reading+1
	all.writing.Go(func() {
		writer.CloseWithError(write(writer))
		all.mu.Lock()
		defer all.mu.Unlock()
		all.reading--
	})
	return id, nil
}

// proveExport folds the call's world up to a seq, and returns the blobs that an export of it needs.
func (c *call) proveExport(through uint64) ([]store.BlobID, error) {
	log, err := c.history.LogOf(c.world, through)
	if err != nil {
		return nil, err
	}
	_, blobs, err := log.Prove(c.history.Designs())
	if errors.Is(err, store.ErrNoBlob) {
		return nil, events.Errorf(events.NotFound, "world %s can't be exported, since it lacks a design (%v); "+
			"if it was imported, import a new export of its source under another name, which brings the design", c.world, err)
	}
	return blobs, err
}

// end lets a backup go, at once or, if its last page may be asked for again, when it has been idle.
func (all *backups) end(id string, linger bool) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if b := all.open[id]; b != nil && !linger {
		b.idle.Stop()
		b.pipe.CloseWithError(errors.New("its reader has gone"))
		delete(all.open, id)
	}
}

// Close ends the backups that are being read. It must follow the last answer.
func (s *Service) Close() {
	s.backups.mu.Lock()
	ids := slices.Collect(maps.Keys(s.backups.open))
	s.backups.mu.Unlock()
	for _, id := range ids {
		s.backups.end(id, false)
	}
	s.backups.writing.Wait()
}
