package inspect

import (
	"cmp"
	"fmt"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/coppice/coppice/events"
	"github.com/coppice/coppice/internal/model/design"
	"github.com/coppice/coppice/internal/model/world"
	"github.com/coppice/coppice/projection"
)

// Level explains what is in one level of a frozen world.
type Level struct {
	world *world.World
	name  string
	// design is nil for a level that has only what play put there.
	design *design.Level
	// state lacks the components.
	state *events.LevelState
}

// Explain fails for a level that has neither a design nor a record.
func Explain(w *world.World, source projection.Source, level string) (*Level, error) {
	designed, err := w.Manifest.Level(level)
	if err != nil {
		return nil, err
	}
	if designed == nil && !w.Levels.Has(world.Name(level)) {
		return nil, notFound("level", level, w.Manifest.Levels())
	}
	state, err := besideInstances(w, source, level)
	return &Level{w, level, designed, state}, err
}

// mostOffered is how many names an error offers in the place of a wrong one.
const mostOffered = 10

func notFound(kind, name string, known []string) error {
	switch {
	case len(known) == 0:
		return fmt.Errorf("there is no %s %q, nor any other; push a design that has it", kind, name)
	case len(known) > mostOffered:
		return fmt.Errorf("there is no %s %q; name one of the %d, such as %q", kind, name, len(known), known[:mostOffered])
	}
	return fmt.Errorf("there is no %s %q; name one of %q", kind, name, known)
}

// Setting is one effective value, and where it comes from.
type Setting struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Source string `json:"source"`
}

const byDefault = "default"

// sheet lists the settings of a message that one source gave.
type sheet struct {
	given    proto.Message
	source   string
	settings []Setting
}

func (s *sheet) add(field protoreflect.Name, value string) { s.addOr(field, value, byDefault) }

// addOr names what fills the field in if the message leaves it out.
func (s *sheet) addOr(field protoreflect.Name, value, otherwise string) {
	m, source := s.given.ProtoReflect(), otherwise
	if m.Has(m.Descriptor().Fields().ByName(field)) {
		source = s.source
	}
	s.settings = append(s.settings, Setting{string(field), cmp.Or(value, "none"), source})
}
