package events

import (
	"cmp"
	"fmt"
)

// fault is a failed check. The path to its field grows as it is passed up, so
// a check that passes builds no text.
type fault struct {
	code  string
	field string
	text  string
}

func faultf(field, format string, args ...any) *fault {
	return &fault{field: field, text: fmt.Sprintf(format, args...)}
}

func tooLargef(field, format string, args ...any) *fault {
	f := faultf(field, format, args...)
	f.code = TooLarge
	return f
}

// in puts a fault, if there is one, under its parent field.
func (f *fault) in(parent string) *fault {
	switch {
	case f == nil:
	case f.field == "":
		f.field = parent
	default:
		f.field = parent + "." + f.field
	}
	return f
}

func (f *fault) at(list string, index int) *fault {
	if f == nil {
		return nil
	}
	return f.in(fmt.Sprintf("%s[%d]", list, index))
}

func (f *fault) asError() *Error {
	if f.field == "" {
		return Errorf(cmp.Or(f.code, Invalid), "%s", f.text)
	}
	return Errorf(cmp.Or(f.code, Invalid), "%s: %s", f.field, f.text)
}

func (f *fault) err() error {
	if f == nil {
		return nil
	}
	return f.asError()
}

// each returns the first fault among a list's items.
func each[T any](list string, items []T, check func(T) *fault) *fault {
	for i, item := range items {
		if f := check(item); f != nil {
			return f.at(list, i)
		}
	}
	return nil
}

// known adds the issue code by which the docs and `coppice check` list this fault.
func (f *fault) known(issue string) *fault {
	if f != nil {
		f.text += " (" + issue + ")"
	}
	return f
}
