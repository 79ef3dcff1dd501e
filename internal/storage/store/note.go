package store

import (
	"slices"

	bolt "go.etcd.io/bbolt"
)

// noteKey holds what the backup that follows knows of its place. It is this file's own, and is in no backup.
var noteKey = []byte("backup note")

// BackupNote returns that of the last [Store.SetBackupNote], or nil.
func (s *Store) BackupNote() ([]byte, error) {
	_, note, err := s.copyOf(metaBucket, withKey(noteKey))
	return note, err
}

// SetBackupNote stores a note, which means nothing to the store.
func (s *Store) SetBackupNote(note []byte) error {
	s.writer.mu.Lock()
	defer s.writer.mu.Unlock()
	if err := s.recover(); err != nil {
		return err
	}
	return s.update(func(tx *bolt.Tx) error { return put(tx.Bucket(metaBucket), noteKey, slices.Clone(note)) })
}
