package design

import (
	"cmp"
	"fmt"

	"google.golang.org/protobuf/proto"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/wire/stored"
)

// Outline is what of a level's design concerns the other levels of its map. It
// is read without the level's actors, so a map's cells needn't all be in memory.
type Outline struct {
	Map   string
	Areas []*events.Area
}

// Area returns the area of that name, or nil.
func (o Outline) Area(name string) *events.Area {
	for _, area := range o.Areas {
		if area.Name == name {
			return area
		}
	}
	return nil
}

// Outline returns that of a level, which is empty if the manifest has no design for it.
func (m *Manifest) Outline(level string) (Outline, error) {
	e := m.entry(level)
	if e == nil {
		return Outline{}, nil
	}
	if outline := e.outline.Load(); outline != nil {
		return *outline, nil
	}
	outline, err := m.library.outlines.get(e.hash, func() (*Outline, error) { return m.library.readOutline(e.hash) })
	if err != nil {
		return Outline{}, err
	}
	e.outline.Store(outline)
	return *outline, nil
}

func (l *Library) readOutline(hash Hash) (*Outline, error) {
	if level := l.levels.peek(hash); level != nil {
		return &Outline{Map: level.Map, Areas: level.Areas}, nil
	}
	whole := new(events.Design)
	err := l.eachPage(hash, func(data []byte) ([]string, error) {
		var page stored.DesignOutline
		err := proto.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(data, &page)
		whole.Map = cmp.Or(page.Map, whole.Map)
		whole.Areas = append(whole.Areas, page.Areas...)
		return page.Parts, err
	})
	if err != nil {
		return nil, err
	}
	if err := whole.Check(); err != nil {
		return nil, fmt.Errorf("design %s %w: %w", hash, ErrMalformed, err)
	}
	return &Outline{Map: whole.Map, Areas: whole.Areas}, nil
}

// MapOf returns the map that a level belongs to: the one its design names, or else itself.
func (m *Manifest) MapOf(level string) (string, error) {
	outline, err := m.Outline(level)
	return cmp.Or(outline.Map, level), err
}
