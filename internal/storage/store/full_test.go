package store

import (
	"errors"
	"io/fs"
	"syscall"
	"testing"
)

func TestAFullDiskIsKnownByEachSystemsNumbers(t *testing.T) {
	for _, number := range []syscall.Errno{39, 112} {
		wrapped := &fs.PathError{Op: "write", Path: FileName, Err: number}
		// bbolt passes a failure to grow the file on as text.
		for _, err := range []error{wrapped, errors.New("file resize error: " + wrapped.Error())} {
			if !isFullOn("windows", err) || isFullOn("linux", err) {
				t.Errorf("error %d should be a full disk on Windows alone", number)
			}
		}
	}
}
