package store

import (
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/internal/base/clock"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Confirmation is the key of a time that the service has trusted, in Unix microseconds. Such a time is this file's own,
// and is in no backup.
type Confirmation string

const (
	// ForRetention is the time by which history, designs and backups grow old.
	ForRetention Confirmation = "retention"
	// ForRealTime is the time from which real_time goes on after a start.
	ForRealTime Confirmation = "confirmed"
)

// LatestTime returns the latest time in any world's log, and that world. The time is zero if there is no world.
func (s *Store) LatestTime() (latest time.Time, world string) {
	s.catalog.mu.Lock()
	defer s.catalog.mu.Unlock()
	for name, e := range s.catalog.worlds {
		at := time.UnixMicro(e.head.Time)
		if at.After(latest) {
			latest = at
			world = name
		}
	}
	return latest, world
}

// TimeConfirmedByLog returns as much of [Store.LatestTime] as the logs bear out: see [clock.ConfirmedByLog].
func (s *Store) TimeConfirmedByLog() (time.Time, error) {
	latest, _ := s.LatestTime()
	return clock.ConfirmedByLog(latest, s.lastTimeBy)
}

// lastTimeBy returns the last time up to a limit in any world's log, or zero.
func (s *Store) lastTimeBy(limit time.Time) (time.Time, error) {
	var last int64
	for _, head := range s.Heads() {
		micros, err := s.lastTimeIn(head, limit.UnixMicro())
		if err != nil {
			return time.Time{}, err
		}
		last = max(last, micros)
	}
	if last == 0 {
		return time.Time{}, nil
	}
	return time.UnixMicro(last), nil
}

// lastTimeIn is lastTimeBy for one world, in Unix microseconds.
func (s *Store) lastTimeIn(head *stored.Head, limit int64) (int64, error) {
	if head.Time <= limit {
		return head.Time, nil
	}
	seq, err := s.SeqAt(head.World, limit)
	if err != nil || seq <= head.Base {
		return 0, err
	}
	for record, err := range s.Records(head.World, seq, seq) {
		return record.GetTime(), err
	}
	return 0, nil
}

// ConfirmedTime returns the time of the last [Store.SetConfirmedTime], or zero.
func (s *Store) ConfirmedTime(use Confirmation) (time.Time, error) {
	var micros uint64
	err := s.view(func(tx *bolt.Tx) (err error) {
		micros, err = getNumber(tx.Bucket(metaBucket), []byte(use))
		return err
	})
	if err != nil || micros == 0 {
		return time.Time{}, err
	}
	return time.UnixMicro(int64(micros)), nil
}

// SetConfirmedTime stores a time that is known to have been reached.
func (s *Store) SetConfirmedTime(use Confirmation, confirmed time.Time) error {
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	if err := s.recover(); err != nil {
		return err
	}
	return s.update(func(tx *bolt.Tx) error {
		return put(tx.Bucket(metaBucket), []byte(use), number(uint64(confirmed.UnixMicro())))
	})
}
