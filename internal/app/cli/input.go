package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/coppice/coppice/internal/app/cli/importer"
	"github.com/coppice/coppice/internal/app/cli/importer/scene"
)

// standardInput is the path that stands for it.
const standardInput = "-"

// input is a file that the user named.
type input struct {
	path string
	// advance, if set, is told of the bytes read.
	advance func(int)
	// note, if set, takes the importer's notes, which are otherwise warnings.
	note func(string)
	// summarize, if set, is told what was taken from a scene.
	summarize func(*scene.Summary)
}

func (in input) name() string {
	if in.path == standardInput {
		return "stdin"
	}
	return in.path
}

func (in input) folder() scene.Folder {
	if in.path == standardInput {
		return ""
	}
	return scene.Folder(filepath.Dir(in.path))
}

// size is negative if it isn't known.
func (in input) size() int64 {
	if info, err := os.Stat(in.path); err == nil && in.path != standardInput && info.Mode().IsRegular() {
		return info.Size()
	}
	return -1
}

// read opens an input for one of the importer's readers.
func read[T any](ctx context.Context, a *app, in input, reader func(importer.File) (T, error)) (T, error) {
	var nothing T
	content := a.stdin
	if in.path != standardInput {
		file, err := os.Open(in.path)
		if err != nil {
			return nothing, err
		}
		defer file.Close() //nolint:errcheck // It was only read.
		content = file
	}
	if in.note == nil {
		in.note = func(text string) { a.warnf("%s: %s", in.name(), text) }
	}

	// Going through a pipe lets an interrupt end a read that waits on a terminal.
	piped, pipe := io.Pipe()
	defer piped.Close() //nolint:errcheck // Closing a pipe can't fail.
	defer context.AfterFunc(ctx, func() {
		pipe.CloseWithError(fmt.Errorf("reading %s: %w", in.name(), context.Cause(ctx)))
	})()
	go func() {
		_, err := io.Copy(pipe, content)
		pipe.CloseWithError(err)
	}()
	return reader(importer.File{
		Name:      in.name(),
		Content:   countingReader{piped, in.advance},
		Note:      in.note,
		Folder:    in.folder(),
		Summarize: in.summarize,
	})
}

type countingReader struct {
	io.Reader
	advance func(int)
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if r.advance != nil {
		r.advance(n)
	}
	return n, err
}
