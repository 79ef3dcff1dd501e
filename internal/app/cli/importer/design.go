package importer

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"path/filepath"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer/document"
	"github.com/coppice/coppice/internal/app/cli/importer/gltf"
	"github.com/coppice/coppice/internal/app/cli/importer/godot"
	"github.com/coppice/coppice/internal/app/cli/importer/scene"
	"github.com/coppice/coppice/internal/app/cli/importer/space"
	"github.com/coppice/coppice/internal/app/cli/importer/table"
	"github.com/coppice/coppice/internal/base/source"
	"github.com/coppice/coppice/internal/wire/codec"
)

// Options say what a design's file doesn't say itself.
type Options struct {
	// Columns and Decimal are for tables.
	Columns table.Columns
	Decimal table.Decimal
	// Mesh is for a table's rows and a scene's meshes that have no name.
	Mesh string
	// Frame is for tables and JSON. A scene knows its own.
	Frame space.Frame
	// Filter is for scenes.
	Filter scene.Filter
	// Map, if set, is the map that the level is part of.
	Map string
}

// Design reads a JSON design, a table or a scene. The result is checked, and in Coppice's space.
func Design(file File, options Options) (*events.Design, error) {
	return MendedDesign(file, options, func(*events.Design) {})
}

// MendedDesign is [Design], but lets mend change a JSON design before it is
// checked. A table's rows are checked as they are read.
func MendedDesign(file File, options Options, mend func(*events.Design)) (*events.Design, error) {
	format, err := file.designFormat()
	if err != nil {
		return nil, file.locate(err)
	}
	var design *events.Design
	if format.isScene() {
		design, err = file.scene(format, options)
	} else {
		design, err = file.textDesign(options, mend)
	}
	if err != nil {
		return nil, err
	}
	if design.Map != "" && options.Map != "" && design.Map != options.Map {
		file.note(fmt.Sprintf("its map %q gives way to --in-map", design.Map))
	}
	design.Map = cmp.Or(options.Map, design.Map)
	return design, nil
}

func (f File) scene(format format, options Options) (*events.Design, error) {
	content, err := io.ReadAll(f.Content)
	if err != nil {
		return nil, err
	}
	if len(content) == 0 {
		return nil, f.locate(source.Position{}.Errorf("the file is empty; copy or export it again"))
	}
	sceneOptions := scene.Options{Filter: options.Filter, Mesh: options.Mesh, Folder: f.Folder}
	var result *scene.Result
	if format == godotFormat {
		result, err = godot.Read(filepath.Base(f.Name), content, sceneOptions)
	} else {
		result, err = gltf.Read(content, sceneOptions)
	}
	if err != nil {
		return nil, f.locate(err)
	}
	for _, note := range result.Notes {
		f.note(note)
	}
	if f.Summarize != nil {
		f.Summarize(result.Summary)
	}
	return result.Design, nil
}

func (f File) textDesign(options Options, mend func(*events.Design)) (*events.Design, error) {
	design := new(events.Design)
	err := f.parse(func(text *source.Reader) (err error) {
		readRows := table.Read
		if f.isJSON(text) {
			if text.SkipSpace() != '[' {
				return jsonDesign(text, design, options, mend)
			}
			readRows = table.ReadJSON
		}
		var notes []string
		design, notes, err = readRows(text, table.Options{
			Columns: options.Columns,
			Mesh:    options.Mesh,
			Decimal: options.Decimal,
			Frame:   options.Frame,
		})
		for _, note := range notes {
			f.note(note)
		}
		return err
	})
	return design, err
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
	switch extensionOf(name) {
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
