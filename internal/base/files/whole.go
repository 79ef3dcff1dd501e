// Package files writes files that appear whole or not at all, and measures folders and their disks.
package files

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Write has fill write a draft beside path, and gives it that name once it is on disk.
// Unless replace is set, a file that is already there stays, and the error wraps [fs.ErrExist].
func Write(path string, mode fs.FileMode, replace bool, fill func(*os.File) error) error {
	switch info, err := os.Lstat(path); {
	case err != nil:
	case info.IsDir():
		return fmt.Errorf("%s is a folder; name a file", path)
	case !replace:
		return fmt.Errorf("%s: %w", path, fs.ErrExist)
	case !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0:
		return fmt.Errorf("%s is no ordinary file; name one that is", path)
	}
	name := DraftOf(path)
	draft, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(name) //nolint:errcheck // It is gone if all went well.
	if err = fill(draft); err == nil {
		err = draft.Sync()
	}
	if err := errors.Join(err, draft.Close()); err != nil {
		return err
	}
	return Publish(name, path, replace)
}

// DraftOf returns a new hidden name beside path.
func DraftOf(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".part-"+rand.Text()[:8])
}

// Publish gives a synced draft its name, durably. The caller removes the draft, which may remain.
func Publish(draft, path string, replace bool) error {
	// Unlike a rename, a link never replaces the file of a process that was quicker.
	if err := os.Link(draft, path); errors.Is(err, fs.ErrExist) && !replace {
		return fmt.Errorf("%s: %w", path, fs.ErrExist)
	} else if err != nil { // Some file systems have no links.
		if err := os.Rename(draft, path); err != nil {
			return err
		}
	}
	return SyncDir(filepath.Dir(path))
}

// SyncDir makes a folder's names durable.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" { // It can't sync a folder, and doesn't need to.
		return nil
	}
	f, err := os.Open(dir)
	if errors.Is(err, os.ErrPermission) {
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
