package importer

import (
	"bytes"
	"path/filepath"
	"strings"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer/document"
	"github.com/coppice/coppice/internal/app/cli/importer/table"
	"github.com/coppice/coppice/internal/base/source"
	"github.com/coppice/coppice/internal/wire/codec"
)

// Options say what a design's file doesn't say itself. Only Frame applies to JSON.
type Options = table.Options

// Design reads a JSON design or a table. The result is checked, and in Coppice's space.
func Design(file File, options Options) (*events.Design, error) {
	return MendedDesign(file, options, func(*events.Design) {})
}

// MendedDesign is [Design], but lets mend change a JSON design before it is
// checked. A table's rows are checked as they are read.
func MendedDesign(file File, options Options, mend func(*events.Design)) (*events.Design, error) {
	design := new(events.Design)
	err := file.parse(func(text *source.Reader) (err error) {
		if file.isJSON(text) {
			return jsonDesign(text, design, options, mend)
		}
		var notes []string
		design, notes, err = table.Read(text, options)
		for _, note := range notes {
			file.note(note)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return design, nil
}

func jsonDesign(text *source.Reader, design *events.Design, options Options, mend func(*events.Design)) error {
	outline, err := document.JSON(text, document.Target{Message: design})
	if err != nil {
		return err
	}
	if len(design.Parts) > 0 {
		return outline.Locate(events.Errorf(events.Invalid, "parts: is for staging; put the whole design in the file"))
	}
	options.Frame.Convert(design)
	mend(design)
	return outline.Locate(design.Check())
}

// MarshalDesign writes a design so that [Design] reads the same one back: as a
// table if that is name's extension, and otherwise as JSON.
func MarshalDesign(name string, design *events.Design) ([]byte, error) {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".csv":
		return table.Marshal(design, ',')
	case ".tsv":
		return table.Marshal(design, '\t')
	}
	text, err := codec.JSON.Marshal(design)
	if err != nil {
		return nil, err
	}
	// An item a line suits diff and grep. No string holds these, since it escapes its quotes.
	for _, start := range []string{`{"name":`, `{"at":`} {
		text = bytes.ReplaceAll(text, []byte(start), []byte("\n"+start))
	}
	return append(text, '\n'), nil
}
