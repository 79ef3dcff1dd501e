package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/stored"
)

// auditBucket holds the audit list, which no trim or deletion touches. It is made with its first action.
//
// Each action has two entries. One is under its [ActionKey]. The other is empty, and its key is byCommit, the last
// block before the action's commit, and the ActionKey. By those, an incremental backup finds the new actions.
var auditBucket = []byte("audit")

// byCommit sorts after every ActionKey, which begins with a time that is not negative.
const byCommit = 0x80

// ActionKeyBytes is the length of an [ActionKey].
const ActionKeyBytes = 24

// ActionKey orders actions by time, alike on every node of a cluster.
func ActionKey(action *events.Action) []byte {
	key := number(uint64(max(action.Time.AsTime().UnixNano(), 0)))
	key = binary.BigEndian.AppendUint64(key, action.Seq)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{action.World, action.BatchId, action.Type, action.User}))
	return append(key, sum[:]...)[:ActionKeyBytes]
}

// Note adds an action to the audit list.
func (r *Run) Note(action *events.Action) error {
	value, err := action.MarshalVT()
	if err != nil {
		return err
	}
	r.actions = append(r.actions, &stored.Pair{Key: ActionKey(action), Value: value})
	r.size += len(value)
	return nil
}

func (c *commit) writeActions(tx *bolt.Tx) error {
	if len(c.actions) == 0 {
		return nil
	}
	bucket, err := tx.CreateBucketIfNotExists(auditBucket)
	if err != nil {
		return err
	}
	for _, action := range c.actions {
		if err := put(bucket, action.Key, slices.Clone(action.Value)); err != nil {
			return err
		}
		if err := put(bucket, append(byCommitFrom(c.after), action.Key...), nil); err != nil {
			return err
		}
	}
	return nil
}

func byCommitFrom(block uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{byCommit}, block)
}

// Actions yields the audit list backwards, from the last action whose key is less than before. nil is past them all.
// It holds no transaction while the caller works.
func (s *Store) Actions(before []byte) iter.Seq2[*events.Action, error] {
	if before == nil {
		before = []byte{byCommit}
	}
	return func(yield func(*events.Action, error) bool) {
		for {
			stretch, err := s.actionsBefore(before)
			if err != nil {
				yield(nil, fmt.Errorf("in %s: %w", auditBucket, err))
			}
			if err != nil || len(stretch) == 0 {
				return
			}
			before = ActionKey(stretch[len(stretch)-1])
			for _, action := range stretch {
				if !yield(action, nil) {
					return
				}
			}
		}
	}
}

// actionsBefore reads as many as one transaction of a walk does.
func (s *Store) actionsBefore(before []byte) (stretch []*events.Action, err error) {
	err = s.view(func(tx *bolt.Tx) error {
		if tx.Bucket(auditBucket) == nil {
			return nil
		}
		cursor := tx.Bucket(auditBucket).Cursor()
		cursor.Seek(before) // It always finds a key, since those that begin with byCommit come last.
		size := 0
		for key, sealed := cursor.Prev(); key != nil && size < walkBytes; key, sealed = cursor.Prev() {
			action := new(events.Action)
			if err := decode(key, sealed, action); err != nil {
				return err
			}
			stretch = append(stretch, action)
			size += len(sealed)
		}
		return nil
	})
	return stretch, err
}

// actions writes those that were committed since the dump's mark. Some may be in the next backup too, or be later than
// this one's commit. To store an action twice changes nothing.
func (d *dump) actions() error {
	for entry, err := range d.walkFrom(auditBucket, []byte{byCommit}, byCommitFrom(d.since)) {
		if err != nil {
			return err
		}
		key, value, err := d.copyOf(auditBucket, withKey(entry.Key[len(byCommitFrom(0)):]))
		if err != nil {
			return err
		}
		if key == nil {
			return fmt.Errorf("%w: the audit list lacks the action %x", ErrDamaged, entry.Key)
		}
		pair := &stored.Pair{Key: key, Value: value}
		if err := d.out.Write(&stored.Entry{Item: &stored.Entry_Action{Action: pair}}); err != nil {
			return err
		}
	}
	return nil
}

// actionOf returns the action that a pair holds, or nil if it holds none.
func actionOf(pair *stored.Pair) *events.Action {
	action := new(events.Action)
	if len(pair.Key) != ActionKeyBytes || action.UnmarshalVT(pair.Value) != nil {
		return nil
	}
	if !bytes.Equal(pair.Key, ActionKey(action)) {
		return nil
	}
	return action
}

// action takes an action even from after the time that the loader ends at, since somebody did take it.
func (l *Loader) action(pair *stored.Pair) error {
	action := actionOf(pair)
	if action == nil {
		return fmt.Errorf("%w: the action %x can't be read", ErrDamaged, pair.Key)
	}
	if !l.wants(action.World) {
		return nil
	}
	l.size += len(pair.Value)
	return l.run("").Note(action)
}
