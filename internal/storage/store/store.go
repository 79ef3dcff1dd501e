// Package store keeps the log, batch outcomes, designs and snapshots in one bbolt file.
//
// All worlds share one log of compressed blocks, since a commit that touched a
// bucket for each world would be several times slower. Each block carries the
// heads of its worlds; the per-world index follows lazily, and is rebuilt from
// the last blocks at a start.
package store

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/coppice/coppice/internal/base/files"
)

const (
	// FileName is the file within a data folder.
	FileName = "coppice.db"
	// Version is the format of that file.
	Version = 2

	lockTimeout = time.Second
)

var (
	metaBucket      = []byte("meta")
	blocksBucket    = []byte("blocks")
	headsBucket     = []byte("heads")
	indexBucket     = []byte("index")
	outcomesBucket  = []byte("outcomes")
	blobsBucket     = []byte("blobs")
	snapshotsBucket = []byte("snapshots")
	partsBucket     = []byte("parts")

	buckets = [][]byte{metaBucket, blocksBucket, headsBucket, indexBucket, outcomesBucket, blobsBucket, snapshotsBucket, partsBucket, basesBucket}

	versionKey = []byte("version")
	// idKey holds a random name for the file, which a restored one doesn't share.
	idKey = []byte("id")
	// indexedKey holds the last block that the heads and the index cover.
	indexedKey = []byte("indexed")
)

// ErrDamaged is wrapped by every error for stored bytes that aren't what was written.
var ErrDamaged = errors.New("the data is damaged")

// Store is safe for concurrent use.
type Store struct {
	path     string
	id       string
	readOnly bool
	// dumping is shared by the backups that are being read, which dumps counts, and keeps Reclaim off.
	dumping sync.RWMutex
	dumps   atomic.Int32
	// trail is nil unless a backup follows the store.
	trail atomic.Pointer[Trail]
	// freeingHeldSince is set while Reclaim waits for a backup to end.
	freeingHeldSince atomic.Pointer[time.Time]

	// mu guards the handle, which a failed commit replaces.
	mu sync.RWMutex
	db *bolt.DB

	catalog  catalog
	editions editions
	blocks   blockCache
	places   placeLists
	writer   writerState
}

func newStore(dir string, readOnly bool) *Store {
	s := &Store{path: filepath.Join(dir, FileName), readOnly: readOnly}
	s.writer.maxBlocks = maxUnindexedBlocks
	s.places = newPlaceLists(s.Blob)
	return s
}

// Open opens a data folder, and makes it if it is new.
func Open(dir string) (*Store, error) {
	s := newStore(dir, false)
	if err := create(s.path); err != nil {
		return nil, fmt.Errorf("cannot make a data folder at %s: %w", dir, err)
	}
	if err := s.open(); err != nil {
		return nil, err
	}
	return s, nil
}

// OpenExisting opens a data folder that must be there.
func OpenExisting(dir string, readOnly bool) (*Store, error) {
	s := newStore(dir, readOnly)
	if _, err := os.Stat(s.path); errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s; name a data folder or, in a cluster, one of its partitions", dir, FileName)
	}
	if err := s.open(); err != nil {
		return nil, err
	}
	return s, nil
}

// ID tells this file from every other but its copies.
func (s *Store) ID() string { return s.id }

const remedy = "restore it from a backup, or save what is sound with `coppice salvage`"

// WithRemedy adds the way back to an error that is about damage.
func WithRemedy(err error) error {
	if errors.Is(err, ErrDamaged) && !strings.Contains(err.Error(), remedy) {
		return fmt.Errorf("%w; %s", err, remedy)
	}
	return err
}

// IsFull reports whether an error is for want of room. bbolt passes some on only as text.
func IsFull(err error) bool {
	return isFullOn(runtime.GOOS, err)
}

// Windows has numbers of its own, which mean other things elsewhere.
const (
	windowsHandleDiskFull = syscall.Errno(39)
	windowsDiskFull       = syscall.Errno(112)
)

func isFullOn(system string, err error) bool {
	causes := []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}
	if system == "windows" {
		causes = append(causes, windowsHandleDiskFull, windowsDiskFull)
	}
	return slices.ContainsFunc(causes, func(full error) bool {
		return errors.Is(err, full) || strings.Contains(err.Error(), full.Error())
	})
}

// create gives the file its name only once it is whole: bbolt doesn't survive a power cut while it makes one.
func create(path string) error {
	dir := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	draft := files.DraftOf(path)
	defer os.Remove(draft) //nolint:errcheck // A draft that stays behind does no harm.
	db, err := bolt.Open(draft, 0o600, nil)
	if err != nil {
		return err
	}
	if err := errors.Join(db.Update(initialize), db.Close()); err != nil {
		return err
	}
	if err := files.Publish(draft, path, false); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	return files.SyncDir(filepath.Dir(dir))
}

func initialize(tx *bolt.Tx) error {
	for _, name := range append(buckets, marksBucket) {
		if _, err := tx.CreateBucket(name); err != nil {
			return err
		}
	}
	return errors.Join(put(tx.Bucket(metaBucket), versionKey, number(Version)), put(tx.Bucket(metaBucket), idKey, []byte(rand.Text())))
}

// open needs s.mu, or a store that nobody else has yet.
func (s *Store) open() error {
	options := &bolt.Options{
		Timeout:         lockTimeout,
		ReadOnly:        s.readOnly,
		FreelistType:    bolt.FreelistMapType,
		PreLoadFreelist: true,
		// Each transaction decides this anew. Without it, opening could write, and so fail on a full disk.
		NoFreelistSync: true,
	}
	if runtime.GOOS != "windows" { // There the file would grow to the size of its map.
		options.InitialMmapSize = 1 << 30
	}
	var db *bolt.DB
	err := guarded(func() (err error) {
		if info, err := os.Stat(s.path); err != nil {
			return err
		} else if info.Size() == 0 { // bbolt would take it for a new file.
			return fmt.Errorf("%w: the file is empty", ErrDamaged)
		}
		if err := checkBeforeScan(s.path); err != nil {
			return err
		}
		if db, err = bolt.Open(s.path, 0o600, options); err != nil {
			return err
		}
		db.NoFreelistSync = freelistIsLong(db)
		if s.readOnly {
			return db.View(s.load)
		}
		// What a failed or killed writer left in the page cache must be on disk before it is acknowledged.
		if err := rewriteHeaders(db); err != nil && !IsFull(err) {
			return err
		}
		if err := db.Sync(); err != nil {
			return err
		}
		return db.View(s.load)
	})
	switch {
	case err == nil:
		s.db = db
		return nil
	case db != nil:
		_ = guarded(db.Close) // The first error is the one to tell.
	}
	switch {
	case errors.Is(err, bolterrors.ErrTimeout):
		return fmt.Errorf("%s is in use by another process; stop that one, or choose another --data folder", filepath.Dir(s.path))
	case errors.Is(err, ErrDamaged):
		return WithRemedy(fmt.Errorf("%s: %w", s.path, err))
	case errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrChecksum), strings.Contains(err.Error(), "file size too small"):
		return WithRemedy(fmt.Errorf("%s: %w (%w)", s.path, ErrDamaged, err))
	default:
		return fmt.Errorf("cannot open %s: %w", s.path, err)
	}
}

func (s *Store) load(tx *bolt.Tx) error {
	if info, err := os.Stat(s.path); err == nil && info.Size() < tx.Size() {
		return fmt.Errorf("%w: the file has %d bytes of %d", ErrDamaged, info.Size(), tx.Size())
	}
	if tx.Bucket(metaBucket) == nil && tx.Bucket(blocksBucket) == nil {
		return errors.New("it is not a Coppice file, or a damaged one; choose another --data folder, or restore it from a backup")
	}
	version, err := getNumber(tx.Bucket(metaBucket), versionKey)
	switch {
	case err != nil:
		return err
	case version > Version:
		return fmt.Errorf("it has format %d, and this version of Coppice reads up to %d; upgrade Coppice", version, Version)
	case version == 0:
		return fmt.Errorf("%w: it has lost its format's version", ErrDamaged)
	}
	for _, name := range buckets {
		if tx.Bucket(name) == nil {
			return fmt.Errorf("%w: the bucket %s is missing", ErrDamaged, name)
		}
	}
	id, err := unseal(idKey, tx.Bucket(metaBucket).Get(idKey))
	if err := errors.Join(err, checkHeaders(tx)); err != nil {
		return err
	} else if s.id == "" {
		s.id = string(id)
	}
	s.writer.version = version
	return s.loadLog(tx)
}

// Close writes what the index lacks and the list of free pages, which speed up the next start, and closes the file.
func (s *Store) Close() error {
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	var err error
	if s.writer.lastBlock > s.writer.indexed && !s.writer.suspect.Load() && !s.readOnly {
		err = s.update(s.writeIndex)
		s.writer.indexed = s.writer.lastBlock // Closing again has nothing to write.
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db == nil {
		return err
	}
	if !s.writer.suspect.Load() && !s.readOnly {
		err = errors.Join(err, s.writeFreelist())
	}
	err = errors.Join(err, s.db.Close())
	s.db = nil
	return err
}

// guarded turns the panics and memory faults that bbolt meets a damaged page with into errors.
func guarded(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
	}()
	return f()
}

var errClosed = errors.New("the data file is not open")

// view must be quick: while it runs, the writer can't grow the file's map.
func (s *Store) view(f func(*bolt.Tx) error) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.db == nil {
		return errClosed
	}
	return guarded(func() error { return s.db.View(f) })
}

func (s *Store) update(f func(*bolt.Tx) error) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.db == nil {
		return errClosed
	}
	err := guarded(func() error {
		return transact(s.db, func(tx *bolt.Tx) error {
			s.db.NoFreelistSync = freelistIsLong(s.db)
			return f(tx)
		})
	})
	if err != nil {
		s.writer.suspect.Store(true)
	}
	return err
}

// reopen makes memory agree with the file again: a commit that failed may be there all the same.
func (s *Store) reopen() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.db != nil {
		_ = guarded(s.db.Close) // Opening tells whether the file is usable.
		s.db = nil
	}
	s.blocks.clear()
	if err := s.open(); err != nil {
		return err
	}
	s.writer.suspect.Store(false)
	return nil
}

func number(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

// worldKey sorts a world's keys together.
func worldKey(world string, rest []byte) []byte { return append(append([]byte(world), 0), rest...) }
