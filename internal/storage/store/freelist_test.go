package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/internal/test/long"
)

// freeMuch leaves twice as many pages free as a commit lists.
func freeMuch(t *testing.T, s *Store) {
	t.Helper()
	ballast := make([]byte, 2*maxListedPages*s.db.Info().PageSize)
	must(t, s.update(func(tx *bolt.Tx) error { return put(tx.Bucket(partsBucket), []byte("ballast"), ballast) }))
	must(t, s.update(func(tx *bolt.Tx) error { return tx.Bucket(partsBucket).Delete([]byte("ballast")) }))
}

// commitOne commits a batch, and returns the bytes of the pages that were written for it.
func commitOne(t *testing.T, s *Store, l ledger, random *rand.Rand) int64 {
	t.Helper()
	before := s.db.Stats().TxStats
	run := s.NewRun("a")
	l.add(t, run, random, 20)
	must(t, s.Commit([]*Run{run}))
	after := s.db.Stats().TxStats
	return after.GetPageAlloc() - before.GetPageAlloc()
}

func TestACommitCostsTheSameHoweverMuchIsFree(t *testing.T) {
	dir, l, random := t.TempDir(), ledger{}, rand.New(rand.NewPCG(1, 1))
	s := openStore(t, dir)
	usual := commitOne(t, s, l, random)
	freeMuch(t, s)
	size := fileSize(t, s)
	for _, stop := range []func(){func() {}, func() { abandon(t, s) }, func() { must(t, s.Close()) }} {
		stop()
		if s.db == nil {
			s = openStore(t, dir)
		}
		if wrote := commitOne(t, s, l, random); wrote > 3*usual {
			t.Errorf("a commit wrote %d bytes, and %d before", wrote, usual)
		}
		if !freelistIsLong(s.db) || fileSize(t, s) != size {
			t.Errorf("the free pages are lost: %+v", s.db.Stats())
		}
	}
	must(t, s.VerifyRest())
}

func fileSize(t *testing.T, s *Store) int64 {
	t.Helper()
	size, _, err := s.Sizes()
	must(t, err)
	return size
}

// A failure here ends the test's process, in bbolt's own goroutine.
func TestDamageIsNamedWhenFreePagesMustBeFound(t *testing.T) {
	long.Test(t)
	dir, l, random := t.TempDir(), ledger{}, rand.New(rand.NewPCG(2, 2))
	s := openStore(t, dir)
	for range 300 {
		commitOne(t, s, l, random)
	}
	s.db.NoFreelistSync = true
	must(t, s.db.Update(func(*bolt.Tx) error { return nil }))
	var pages []int64
	pageSize := int64(s.db.Info().PageSize)
	must(t, s.view(func(tx *bolt.Tx) error {
		for id := range tx.Size() / pageSize {
			if info, _ := tx.Page(int(id)); info.Type == "branch" || info.Type == "leaf" {
				pages = append(pages, id)
			}
		}
		return nil
	}))
	abandon(t, s)

	path := filepath.Join(dir, FileName)
	sound, err := os.ReadFile(path)
	must(t, err)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	refused := 0
	for range 3000 {
		// Most of a page's structure is at its start.
		at := pages[random.IntN(len(pages))]*pageSize + random.Int64N(1+random.Int64N(pageSize))/4
		_, err = file.WriteAt([]byte{sound[at] ^ 1<<random.IntN(8)}, at)
		must(t, err)
		opened, err := OpenExisting(dir, true)
		switch {
		case err == nil:
			must(t, opened.Close())
		case errors.Is(err, ErrDamaged):
			refused++
		default:
			t.Logf("byte %d: %v", at, err)
		}
		_, err = file.WriteAt(sound[at:at+1], at)
		must(t, err)
	}
	must(t, file.Close())
	if refused < 100 {
		t.Errorf("only %d flipped bits were noticed", refused)
	}
	must(t, openStore(t, dir).VerifyRest())
}

// One flipped bit does this to a bucket whose root is page 4, 8 or 16.
func TestABucketThatHasLostItsRootIsDamage(t *testing.T) {
	dir, l, random := t.TempDir(), ledger{}, rand.New(rand.NewPCG(3, 3))
	s := openStore(t, dir)
	for range 20 {
		commitOne(t, s, l, random)
	}
	s.db.NoFreelistSync = true
	must(t, s.db.Update(func(*bolt.Tx) error { return nil }))
	var pair []byte
	must(t, s.view(func(tx *bolt.Tx) error {
		root := tx.Bucket(blocksBucket).Root()
		if root == 0 {
			t.Fatal("the bucket has no pages of its own")
		}
		pair = binary.NativeEndian.AppendUint64(slices.Clone(blocksBucket), uint64(root))
		return nil
	}))
	abandon(t, s)

	path := filepath.Join(dir, FileName)
	sound, err := os.ReadFile(path)
	must(t, err)
	rootless := binary.NativeEndian.AppendUint64(slices.Clone(blocksBucket), 0)
	must(t, os.WriteFile(path, bytes.ReplaceAll(sound, pair, rootless), 0o600))
	_, err = OpenExisting(dir, true)
	if !errors.Is(err, ErrDamaged) {
		t.Fatalf("got %v, want damage", err)
	}
}
