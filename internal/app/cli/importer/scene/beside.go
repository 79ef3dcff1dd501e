package scene

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A checkout without Git LFS has a short text in place of each large file.
const (
	// PointerStart is how such a text begins.
	PointerStart = "version https://git-lfs"
	// MaxPointerBytes is the most that Git LFS allows it.
	MaxPointerBytes = 1024
)

// ErrPointer follows the name of a file that is such a text.
var ErrPointer = errors.New("is a pointer of Git LFS, not the file; run git lfs pull")

// Folder holds the files that a scene refers to. Nothing outside it can be reached, even through a link,
// so a file from a stranger can't have this machine's other files sent as a design.
// The empty Folder is that of standard input.
type Folder string

// Size returns a file's length. name has slashes. The error gives the cause and the remedy.
func (f Folder) Size(name string) (int64, error) {
	if f == "" {
		return 0, errors.New("can't be found from standard input; give the scene by its path")
	}
	if !filepath.IsLocal(filepath.FromSlash(name)) {
		return 0, errors.New("is outside the file's folder; move it beside the file, and export again")
	}
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return 0, unreadable(err)
	}
	defer root.Close() //nolint:errcheck // It was only read.
	info, err := root.Stat(filepath.FromSlash(name))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return 0, errors.New("is missing; put it beside the file, under that name and in that letter case")
	case err != nil:
		return 0, unreadable(err)
	case !info.Mode().IsRegular():
		// A pipe or a device might never end.
		return 0, errors.New("is not a plain file; put the file itself there")
	}
	return info.Size(), nil
}

// Read returns a file's content, and fails as [Folder.Size] does, or with [ErrPointer].
func (f Folder) Read(name string) ([]byte, error) {
	if _, err := f.Size(name); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return nil, unreadable(err)
	}
	defer root.Close() //nolint:errcheck // It was only read.
	content, err := root.ReadFile(filepath.FromSlash(name))
	if err != nil {
		return nil, unreadable(err)
	}
	if bytes.HasPrefix(content, []byte(PointerStart)) {
		return nil, ErrPointer
	}
	return content, nil
}

func unreadable(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("can't be read (%w); put a readable copy beside the file, not a link", err)
}
