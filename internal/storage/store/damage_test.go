package store

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/test/long"
)

// killedFile returns the used part of a file with indexed blocks and later ones, and what it holds.
func killedFile(t *testing.T) ([]byte, ledger) {
	dir, random, want := t.TempDir(), rand.New(rand.NewPCG(3, 0)), ledger{}
	s := openStore(t, dir)
	for round := range 8 {
		run := s.NewRun(fmt.Sprint("w", round%4/(1+round/4)))
		want.add(t, run, random, 2)
		must(t, s.Commit([]*Run{run}))
	}
	var size int64
	must(t, s.view(func(tx *bolt.Tx) error { size = tx.Size(); return nil }))
	abandon(t, s)
	file, err := os.ReadFile(filepath.Join(dir, FileName))
	must(t, err)
	return file[:size], want
}

// readBack returns the error that opening and reading a file ends in, or how it differs from what was written.
func readBack(t *testing.T, dir string, file []byte, want ledger) (string, error) {
	must(t, os.WriteFile(filepath.Join(dir, FileName), file, 0o600))
	s, err := Open(dir)
	if err != nil {
		return "", err
	}
	defer abandon(t, s)
	return want.compare(s)
}

func TestAFlippedByteNeverGivesAWrongLog(t *testing.T) {
	long.Test(t)
	file, want := killedFile(t)
	keys := [][]byte{number(8), []byte("w3"), versionKey, indexedKey, outcomesBucket, metaBucket}
	for _, records := range want {
		keys = append(keys, records[0].BatchId, records[len(records)-1].BatchId)
	}
	var places []int
	for at := range headerBytes + 8 {
		places = append(places, at, os.Getpagesize()+at)
	}
	for _, key := range keys {
		for at := range file {
			if bytes.HasPrefix(file[at:], key) {
				places = append(places, at+len(key)-1)
			}
		}
	}
	for random := rand.New(rand.NewPCG(4, 0)); len(places) < 500; {
		if at := random.IntN(len(file)); file[at] != 0 {
			places = append(places, at)
		}
	}
	noticed, root := 0, t.TempDir()
	for i, at := range places {
		dir := filepath.Join(root, fmt.Sprint(i)) // A panic while bbolt opens a file leaves it locked.
		must(t, os.Mkdir(dir, 0o700))
		file[at] ^= 8
		difference, err := readBack(t, dir, file, want)
		file[at] ^= 8
		switch {
		case difference != "":
			t.Errorf("byte %d: %s", at, difference)
		case errors.Is(err, ErrDamaged):
			noticed++
		case err != nil && !strings.Contains(err.Error(), "damaged"):
			t.Errorf("byte %d: %v", at, err)
		}
	}
	if noticed < 20 {
		t.Errorf("only %d flips were noticed", noticed)
	}
}

func TestAFileCutShortIsRefused(t *testing.T) {
	file, want := killedFile(t)
	page := os.Getpagesize()
	for _, size := range []int{0, 10, page, 2 * page, 3*page + 7, len(file) - page, len(file) - 1} {
		_, err := readBack(t, t.TempDir(), file[:size], want)
		if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "backup") {
			t.Errorf("%d bytes of %d: %v; want the damage and the way back", size, len(file), err)
		}
	}
}

func TestEntriesThatWentMissingAreNoticed(t *testing.T) {
	file, _ := killedFile(t)
	for bucket, key := range map[string][]byte{"blocks": number(8), "heads": []byte("w3"), "meta": versionKey} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, FileName), file, 0o600))
		s := openStore(t, dir)
		must(t, s.update(func(tx *bolt.Tx) error { return tx.Bucket([]byte(bucket)).Delete(key) }))
		abandon(t, s)
		if _, err := Open(dir); !errors.Is(err, ErrDamaged) {
			t.Errorf("without %q of %s: %v", key, bucket, err)
		}
	}
}

func TestStagingAgainMendsADamagedDesign(t *testing.T) {
	s, blob := openStore(t, t.TempDir()), Blob{Kind: DesignBlob, Data: []byte("a forest")}
	hash := design.HashOf(blob.Data)
	must(t, s.update(func(tx *bolt.Tx) error {
		return tx.Bucket(blobsBucket).Put(BlobID{hash, blob.Kind}.key(), []byte("rotten"))
	}))
	if _, err := s.Blob(hash); !errors.Is(err, ErrDamaged) {
		t.Errorf("reading it: %v", err)
	}
	if has, err := s.HasBlob(hash, blob.Kind); has || err != nil {
		t.Errorf("it counts as staged: %v, %v", has, err)
	}
	run := s.NewRun("")
	run.AddBlob(blob)
	must(t, s.Commit([]*Run{run}))
	if got, err := s.Blob(hash); !bytes.Equal(got, blob.Data) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestACopyMadeByBboltOpens(t *testing.T) {
	file, want := killedFile(t)
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, FileName), file, 0o600))
	var copied bytes.Buffer
	must(t, openStore(t, dir).view(func(tx *bolt.Tx) error {
		_, err := tx.WriteTo(&copied)
		return err
	}))
	if difference, err := readBack(t, t.TempDir(), copied.Bytes(), want); difference != "" || err != nil {
		t.Error(difference, err)
	}
}
