package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/coppice/coppice/internal/base/files"
	"github.com/coppice/coppice/internal/storage/store"
)

// folder is a place in the file system.
type folder string

func (f folder) describe(name string) string {
	return filepath.Join(string(f), filepath.FromSlash(name))
}

func (folder) close() {}

func (f folder) put(ctx context.Context, name string, content body) error {
	path := f.describe(name)
	return f.attempt(ctx, func() error {
		// The folders above the root aren't made: if they are missing, their disk is probably not mounted.
		if err := errors.Join(makeDir(f.describe("")), makeDir(filepath.Dir(path))); err != nil {
			return err
		}
		return files.Write(path, 0o600, false, func(file *os.File) error {
			_, err := io.Copy(file, content.Reader)
			return errors.Join(err, ctx.Err())
		})
	})
}

func makeDir(dir string) error {
	err := os.Mkdir(dir, 0o700)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return files.SyncDir(filepath.Dir(dir))
}

func (f folder) get(ctx context.Context, name string) (io.ReadCloser, error) {
	var file *os.File
	err := f.attempt(ctx, func() (err error) {
		file, err = os.Open(f.describe(name))
		return err
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (f folder) list(ctx context.Context, dir string) ([]listed, error) {
	var found []listed
	err := f.attempt(ctx, func() error {
		entries, err := os.ReadDir(f.describe(dir))
		if errors.Is(err, fs.ErrNotExist) {
			_, err = os.Stat(filepath.Dir(f.describe("")))
		}
		for _, entry := range entries {
			info, gone := entry.Info()
			if gone == nil {
				found = append(found, listed{name: entry.Name(), bytes: info.Size()})
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

func (f folder) remove(ctx context.Context, dir string, names []string) error {
	return f.attempt(ctx, func() error {
		for _, name := range names {
			err := os.Remove(f.describe(dir + "/" + name))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		_ = os.Remove(f.describe(dir)) // It fails unless the folder is empty.
		return nil
	})
}

// attempt leaves work behind when ctx ends, since nothing can interrupt a call to a network disk that hangs.
func (f folder) attempt(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return f.explain(err)
	case <-ctx.Done():
		return fmt.Errorf("%s did not answer in time: %w", f, context.Cause(ctx))
	}
}

func (f folder) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case store.IsFull(err):
		return fmt.Errorf("%s is full: %w; %s", f, err, remedyForFull)
	default:
		return fmt.Errorf("cannot use %s: %w; check that it is a folder, on a mounted disk, that this user may use",
			f, err)
	}
}

const remedyForFull = "make room there, or shorten --backup-keep"
