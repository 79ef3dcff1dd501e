package document

import (
	"regexp"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// protojson tells positions and causes only in its errors' text.
var (
	positioned = regexp.MustCompile(`(?s)\(line (\d+):(\d+)\): (.*)`)
	badChoice  = regexp.MustCompile(`^invalid value for enum field (\w+): (.*)`)
	badValue   = regexp.MustCompile(`^invalid value for (\w+) field (\w+): (.*)`)
)

// explain moves protojson's error from its place in the value to its place in
// the file. skip is the length of what was put before the value.
func (v value) explain(err error, skip int, m protoreflect.MessageDescriptor) error {
	at, cause := v.at, "malformed JSON"
	match := positioned.FindStringSubmatch(err.Error())
	if match != nil {
		line, _ := strconv.Atoi(match[1])
		column, _ := strconv.Atoi(match[2])
		if at.Line += line - 1; line == 1 {
			column = at.Column + max(column-skip-1, 0)
		}
		at.Column, cause = column, match[3]
	}
	// What follows an unclosed value is drawn into it, and is not to blame.
	if v.open && (match == nil || at.Line > v.at.Line) {
		return v.unclosed()
	}
	return at.Errorf("%.300s", withRemedy(cause, m))
}

func withRemedy(cause string, m protoreflect.MessageDescriptor) string {
	if match := badChoice.FindStringSubmatch(cause); match != nil {
		if field := findField(m, match[1], map[protoreflect.FullName]bool{}); field != nil {
			return string(field.Name()) + ": " + match[2] + " is not a choice; use " + names(field.Enum().Values())
		}
	}
	if match := badValue.FindStringSubmatch(cause); match != nil {
		wanted := "a whole number in range"
		switch match[1] {
		case "double", "float":
			wanted = "a number"
		case "string":
			wanted = "a text in quotes"
		case "bool":
			wanted = "true or false"
		}
		return snakeCase(match[2]) + ": expected " + wanted + ", found " + match[3]
	}
	switch {
	case strings.HasPrefix(cause, "unknown field"):
		return cause + "; check its spelling, and that it is in the right object"
	case strings.HasSuffix(cause, "NaN"), strings.HasSuffix(cause, "Infinity"):
		return cause + "; give a finite number"
	case strings.HasPrefix(cause, "duplicate"):
		return cause + "; keep one"
	}
	return cause + "; look for a missing or stray comma, quote or bracket"
}

var capital = regexp.MustCompile(`[A-Z]`)

func snakeCase(camel string) string {
	return strings.ToLower(capital.ReplaceAllString(camel, "_$0"))
}

// findField looks for a field of choices in m and below it.
func findField(m protoreflect.MessageDescriptor, name string, seen map[protoreflect.FullName]bool) protoreflect.FieldDescriptor {
	if field := fieldNamed(m, name); field != nil && field.Enum() != nil {
		return field
	}
	seen[m.FullName()] = true
	for i := range m.Fields().Len() {
		if inner := m.Fields().Get(i).Message(); inner != nil && !seen[inner.FullName()] {
			if field := findField(inner, name, seen); field != nil {
				return field
			}
		}
	}
	return nil
}

// names lists a message's fields or an enum's choices.
func names[D protoreflect.Descriptor](list interface {
	Len() int
	Get(int) D
},
) string {
	var all []string
	for i := range list.Len() {
		if name := string(list.Get(i).Name()); name != "unspecified" {
			all = append(all, name)
		}
	}
	return strings.Join(all, ", ")
}
