// Package importer reads the files that studios have: designs as JSON, tables, glTF or
// Godot scenes, folders of them, events, rules and renames.
//
// A file as any editor or spreadsheet saves it gives the same result as a clean
// one. One that is broken or ambiguous is refused with a *source.Error, which
// has the file, line and column, the cause and the remedy.
package importer

import (
	"cmp"
	"errors"
	"io"

	"github.com/coppice/coppice/internal/app/cli/importer/scene"
	"github.com/coppice/coppice/internal/base/source"
)

// File is an input. Unless it is a scene, it is read as a stream.
type File struct {
	// Name appears in errors. Its extension, if it is a known one, gives the format.
	Name    string
	Content io.Reader
	// Note, if set, is told of whatever was left unread or had to be assumed.
	Note func(text string)
	// Folder is where the files are that a scene refers to. It is empty for standard input.
	Folder scene.Folder
	// Summarize, if set, is told what was taken from a scene.
	Summarize func(*scene.Summary)
}

// parse decodes the file's text for parser, and puts the file's name to its error.
func (f File) parse(parser func(*source.Reader) error) error {
	text := source.NewReader(f.Content)
	err := parser(text)
	err = f.locate(cmp.Or(text.Err(), err))
	if err == nil && text.Guessed() {
		f.note(source.GuessNote)
	}
	return err
}

// locate puts the file's name to a fault, unless that is in a file that this one refers to.
func (f File) locate(err error) error {
	if fault, ok := errors.AsType[*source.Error](err); ok {
		fault.File = cmp.Or(fault.File, f.Name)
	}
	return err
}

func (f File) note(text string) {
	if f.Note != nil {
		f.Note(text)
	}
}

// isJSON goes by the extension, and failing that by the first character.
func (f File) isJSON(text *source.Reader) bool {
	if format := formatOf(f.Name); format != unknownFormat {
		return format == jsonFormat
	}
	// Only whole lines are skipped: in a table or YAML, what a line starts with counts.
	for text.Peek() == '\n' {
		text.Next()
	}
	return text.Peek() == '{' || text.Peek() == '['
}
