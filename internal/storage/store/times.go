package store

import (
	"time"

	bolt "go.etcd.io/bbolt"
)

// confirmedKey holds the latest time that retention has trusted, in Unix microseconds. It is this file's own, and is
// in no backup.
var confirmedKey = []byte("confirmed")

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

// ConfirmedTime returns the time of the last [Store.SetConfirmedTime], or zero.
func (s *Store) ConfirmedTime() (time.Time, error) {
	var micros uint64
	err := s.view(func(tx *bolt.Tx) (err error) {
		micros, err = getNumber(tx.Bucket(metaBucket), confirmedKey)
		return err
	})
	if err != nil || micros == 0 {
		return time.Time{}, err
	}
	return time.UnixMicro(int64(micros)), nil
}

// SetConfirmedTime stores a time that is known to have been reached.
func (s *Store) SetConfirmedTime(confirmed time.Time) error {
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	if err := s.recover(); err != nil {
		return err
	}
	return s.update(func(tx *bolt.Tx) error {
		return put(tx.Bucket(metaBucket), confirmedKey, number(uint64(confirmed.UnixMicro())))
	})
}
