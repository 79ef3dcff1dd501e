package access

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/coppice/coppice/internal/base/source"
)

var (
	lineOfError = regexp.MustCompile(`line (\d+)`)
	// quotedValue finds the only fields that aren't texts.
	quotedValue = regexp.MustCompile(`\b(format|control|require_user)["']?\s*:\s*["'](?:\s*\d+\s*|(?i:true|false))["']`)
)

// decode reads an access file's YAML. The parser's errors quote the file, so only their line is passed on.
func decode(content []byte) (*File, error) {
	reader := source.NewReader(bytes.NewReader(content))
	text := reader.Rest()
	if err := cmp.Or(reader.Err(), source.CheckYAMLSpaces(text)); err != nil {
		return nil, err
	}
	f := &File{bySecret: map[[sha256.Size]byte]*User{}, byName: map[string]*User{}}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	err := decoder.Decode(f)
	switch {
	case f.Format > format:
		return nil, fmt.Errorf("it has format %d, and this version reads up to %d; upgrade Coppice", f.Format, format)
	case err != nil && !errors.Is(err, io.EOF):
		return nil, explain(text, err)
	}
	return f, nil
}

func explain(text string, err error) error {
	var at source.Position
	if match := lineOfError.FindStringSubmatch(err.Error()); match != nil {
		at.Line, _ = strconv.Atoi(match[1]) // These are digits.
	}
	cause := source.BlameYAMLTab(text, at.Line)
	if _, parsed := errors.AsType[*yaml.TypeError](err); parsed {
		cause = blameQuotes(text, at)
	}
	return cmp.Or(cause, at.Errorf("this is not as an access file has it: the fields are format, require_user, "+
		"tls (certificate, key) and users (name, role, secret, second_secret, worlds, control); "+
		"check them, and their indentation"))
}

func blameQuotes(text string, at source.Position) error {
	lines := strings.Split(text, "\n")
	if at.Line < 1 || at.Line > len(lines) {
		return nil
	}
	switch match := quotedValue.FindStringSubmatch(lines[at.Line-1]); {
	case match == nil:
		return nil
	case match[1] == "format":
		return at.Errorf("format is a number in quotes, which make it a text; remove them")
	default:
		return at.Errorf("the value of %s is in quotes, which make it a text; remove them", match[1])
	}
}
