package source

import (
	"fmt"
	"strconv"
)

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
	place := e.File
	for _, n := range []int{e.Line, e.Column} {
		if n > 0 {
			place += ":" + strconv.Itoa(n)
		}
	}
	return place + ": " + e.Text
}
