package source

import "fmt"

// Position is a place in a text. Lines and columns count from 1, columns in
// characters; 0 is unknown.
type Position struct{ Line, Column int }

// Errorf returns an *Error at p. The text gives the cause, and then the remedy.
func (p Position) Errorf(format string, args ...any) error {
	return &Error{Position: p, Text: fmt.Sprintf(format, args...)}
}

// Error is a fault in a file's content.
type Error struct {
	// File is filled in by whoever knows the name.
	File string
	Position
	Text string
}

// Error writes the place as compilers do, so that editors can jump to it.
func (e *Error) Error() string {
	switch {
	case e.Line == 0:
		return fmt.Sprintf("%s: %s", e.File, e.Text)
	case e.Column == 0:
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Text)
	}
	return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Text)
}
