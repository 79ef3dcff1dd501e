// Package table reads a design from CSV, TSV or JSON rows, one instance a row, as people,
// spreadsheets, Houdini and Unreal's DataTables save it; and writes one back.
//
// It finds out the separator, the header's line and the decimal mark by itself.
// Where a table can be read in two ways, it refuses and says how to choose.
package table

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/app/cli/importer/space"
	"github.com/coppice/coppice/internal/base/source"
)

// DefaultActor holds the instances that their file gives no actor.
const DefaultActor = "Foliage"

const ifEmpty = "if the level is meant to be empty, push a JSON file that holds {}"

// Options say what a table doesn't say itself.
type Options struct {
	Columns Columns
	// Mesh is the mesh of the rows that name none.
	Mesh    string
	Decimal Decimal
	Frame   space.Frame
}

// Read returns the design in Coppice's space, and notes on what it left unread.
func Read(text *source.Reader, options Options) (design *events.Design, notes []string, err error) {
	layout, titles, err := findHeader(text, options)
	if err != nil {
		return nil, nil, err
	}
	b := newBuilder(layout)
	for rows := (splitter{text: text, separator: layout.separator}); ; {
		cells, err := rows.row()
		if err != nil {
			return nil, nil, err
		}
		if cells == nil {
			break
		}
		if err := b.add(cells); err != nil {
			return nil, nil, err
		}
	}
	return b.finish(titles)
}

func (l *layout) notes(titles []line) []string {
	var notes []string
	if len(titles) > 0 {
		notes = append(notes, fmt.Sprintf("the text above the header on line %d was not read", l.header[0].at.Line))
	}
	if unused := l.unused(); len(unused) > 0 {
		notes = append(notes, "columns not read: "+quoteAll(unused))
	}
	if l.Mesh != "" && l.has(roleMesh) {
		notes = append(notes, "the table has a column of meshes, so --mesh only fills its empty cells")
	}
	return append(notes, l.heightNotes()...)
}

// lookalikes notes names that a typist may have meant to be one. They are kept
// apart all the same, since shards send names exactly as their engine has them.
func lookalikes(design *events.Design) []string {
	var notes []string
	compare := func(seen map[string]string, name string) {
		key := strings.TrimRight(strings.ToLower(norm.NFKC.String(name)), ".")
		if first, ok := seen[key]; ok {
			notes = append(notes, fmt.Sprintf("%+q and %+q look alike, but are two names", first, name))
		}
		seen[key] = name
	}
	actors := map[string]string{}
	for _, actor := range design.Actors {
		compare(actors, actor.Name)
		components := map[string]string{}
		for _, component := range actor.Components {
			compare(components, component.Name)
		}
	}
	return notes
}

type componentName struct{ actor, component string }

type firstUse struct {
	*events.Component
	line int
}

// builder gathers rows into actors and components, in the order that they first appear.
type builder struct {
	rowReader
	design     *events.Design
	actors     map[string]*events.Actor
	components map[componentName]firstUse
}

func newBuilder(l *layout) *builder {
	return &builder{
		rowReader:  rowReader{layout: l, numbers: numbers{given: l.Decimal}, customColumns: l.numberedCustom()},
		design:     new(events.Design),
		actors:     map[string]*events.Actor{},
		components: map[componentName]firstUse{},
	}
}

func (b *builder) finish(titles []line) (design *events.Design, notes []string, err error) {
	if err := b.numbers.settle(b.separator); err != nil {
		return nil, nil, err
	}
	if len(b.design.Actors) == 0 {
		return nil, nil, b.errorf("the header has no rows under it; %s", ifEmpty)
	}
	b.Frame.Convert(b.design)
	return b.design, append(b.notes(titles), lookalikes(b.design)...), nil
}

func (b *builder) add(cells []cell) error {
	// Joining two exports leaves the second one's header among the rows.
	if isBlank(cells) || slices.EqualFunc(cells, b.header, func(c, heading cell) bool { return c.text == heading.text }) {
		return nil
	}
	if err := b.checkShape(cells); err != nil {
		return err
	}
	return b.addInstance(cells)
}

func (b *builder) addInstance(cells []cell) error {
	b.cells = cells
	instance := b.instance()
	component := b.component()
	component.Instances = append(component.Instances, instance)
	return b.err
}

// checkShape refuses a row whose cells may have slipped out from under their headings.
func (b *builder) checkShape(cells []cell) error {
	width := b.width()
	if len(cells) < width {
		return cells[len(cells)-1].at.Errorf("the row ends after %d of the header's %d columns; complete it, or remove it", len(cells), width)
	}
	for i, c := range cells {
		if i >= width && c.text != "" {
			return c.at.Errorf("%.40q lies beyond the header's %d columns; put quotes around any cell that holds %q, or give this column a heading",
				c.text, width, string(b.separator))
		}
		if _, below, ok := strings.Cut(c.text, "\n"); ok && strings.Count(c.text, string(b.separator)) >= width-1 && strings.ContainsAny(below, "0123456789") {
			return c.at.Errorf("this quote runs on over what looks like another row; close it on its own line")
		}
	}
	return nil
}

func (b *builder) component() *events.Component {
	mesh := b.name(roleMesh, b.Mesh)
	if mesh == "" {
		b.fail(roleMesh, errors.New("the row has no mesh; name one, or give such rows one with --mesh"))
	}
	actor, kind := b.actor(), b.kind()
	name := componentName{actor.Name, b.name(roleComponent, mesh)}
	first, known := b.components[name]
	switch {
	case !known:
		first = firstUse{&events.Component{Name: name.component, Mesh: mesh, Kind: kind}, b.cells[0].at.Line}
		b.components[name], actor.Components = first, append(actor.Components, first.Component)
	case first.Mesh != mesh:
		b.fail(roleMesh, fmt.Errorf("component %q shows %q here but %q on line %d; give each mesh a component of its own",
			name.component, mesh, first.Mesh, first.line))
	case first.Kind != kind:
		b.fail(roleComponentKind, fmt.Errorf("component %q is %s here but %s on line %d; keep to one", name.component, kind, first.Kind, first.line))
	}
	return first.Component
}

func (b *builder) actor() *events.Actor {
	name, class := b.name(roleActor, DefaultActor), b.name(roleActorClass, "")
	actor := b.actors[name]
	if actor == nil {
		actor = &events.Actor{Name: name, Class: class}
		b.actors[name], b.design.Actors = actor, append(b.design.Actors, actor)
	}
	if actor.Class != class {
		b.fail(roleActorClass, fmt.Errorf("actor %q is of class %q here but %q above; keep to one", name, class, actor.Class))
	}
	return actor
}

func (b *builder) kind() events.ComponentKind_Value {
	text := b.text(roleComponentKind)
	if text == "" {
		return events.ComponentKind_foliage
	}
	kind, known := events.ComponentKind_Value_value[strings.ToLower(text)]
	if !known {
		b.fail(roleComponentKind, fmt.Errorf("%.40q is not a kind of component; use one such as foliage, static or skinned", text))
	}
	return events.ComponentKind_Value(kind)
}
